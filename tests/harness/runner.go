// Package harness starts the runner as Bazel and people do.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/corpus"
)

// A Runner is the file of a runner. One that ends in ".exe" runs under Wine.
type Runner string

var binaries string

// Main runs a package's tests, and removes the programs that they built.
func Main(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "binaries"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(binaries)
	os.Exit(code)
}

// compile builds a main package within its own Go module.
func compile(pkg string, forWindows bool) string {
	file, env := filepath.Join(binaries, filepath.Base(pkg)), []string{"CGO_ENABLED=0"}
	if forWindows {
		file, env = file+".exe", append(env, "GOOS=windows")
	}
	if _, err := checkout.Output(checkout.Command(checkout.Path(pkg), env, "go", "build", "-o", file, ".")); err != nil {
		panic(err)
	}
	return file
}

// Plain returns the runner as "go build" makes it, without the speed patches.
var Plain = sync.OnceValue(func() Runner { return Runner(compile("./tools/krm", false)) })

// Tested returns the runner that KRM_RUNNER names, or else the plain one.
func Tested() Runner {
	if file := os.Getenv("KRM_RUNNER"); file != "" {
		return Runner(file)
	}
	return Plain()
}

// Stub returns tests/stub, built for the tested runner's OS.
var Stub = sync.OnceValue(func() string { return compile("./tests/stub", Tested().IsWindows()) })

// Lock returns the lock tool.
var Lock = sync.OnceValue(func() string { return compile("./tools/lock", false) })

// Kube returns the kube tool that KRM_KUBE names, or else one that is built.
var Kube = sync.OnceValue(func() Runner {
	if file := os.Getenv("KRM_KUBE"); file != "" {
		return Runner(file)
	}
	return Runner(compile("./tools/kube", false))
})

// IsWindows reports whether this is a Windows build.
func (r Runner) IsWindows() bool { return strings.HasSuffix(string(r), ".exe") }

// Path returns an absolute path of this machine as the runner would spell it.
func (r Runner) Path(name string) string {
	if r.IsWindows() {
		return "Z:" + strings.ReplaceAll(name, "/", `\`)
	}
	return name
}

// Command returns a call of the runner.
func (r Runner) Command(dir string, env []string, args ...string) *exec.Cmd {
	if r.IsWindows() {
		return checkout.Command(dir, append(env, "WINEDEBUG=-all", "LC_ALL=C.UTF-8"), "wine", append([]string{string(r)}, args...)...)
	}
	return checkout.Command(dir, env, string(r), args...)
}

// A Result is how a call ended.
type Result struct {
	Code             int
	Output, Messages string
	State            *os.ProcessState
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Code, r.Messages, r.Output) }

// Run runs a command to its end.
func Run(t testing.TB, command *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{command.ProcessState.ExitCode(), stdout.String(), stderr.String(), command.ProcessState}
}

// namedDir returns the directory that a variable names, and skips the test if there is none.
func namedDir(t testing.TB, variable, content string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("%s does not name %s", variable, content)
	}
	if !filepath.IsAbs(dir) {
		dir = checkout.Path(dir)
	}
	return dir
}

// Corpus returns the corpus, and skips the test if there is none.
func Corpus(t testing.TB) *corpus.Corpus {
	t.Helper()
	loaded, err := corpus.Load(namedDir(t, corpus.Variable, "a corpus"))
	Must(t, err)
	return loaded
}

// Upstream returns the inputs of kustomize's own tests, and skips the test if there are none.
func Upstream(t testing.TB) (dir string, rows []corpus.Row) {
	t.Helper()
	dir = namedDir(t, corpus.UpstreamVariable, "the inputs of kustomize's own tests")
	rows, err := corpus.LoadUpstream(dir)
	Must(t, err)
	return dir, rows
}

// Archive returns the release archive, and skips the test if there is none.
func Archive(t testing.TB) string {
	t.Helper()
	file := os.Getenv("KRM_ARCHIVE")
	if file == "" {
		t.Skip("KRM_ARCHIVE does not name an archive from tools/release")
	}
	return file
}

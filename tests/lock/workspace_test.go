// Package lock tests the lock tool as a process, against servers on loopback.
package lock

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
	"rules_krm/tools/dev/checkout"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	lockName = "krm.lock.json"
	module   = `krm = use_extension("@rules_krm//rules:extensions.bzl", "krm")
krm.lock(file = "//:krm.lock.json")
use_repo(krm, "krm")
`
)

// A workspace is a repository, and the home and temporary directories of its user.
type workspace struct {
	t               testing.TB
	dir, home, temp string
}

func newWorkspace(t testing.TB, archive string) workspace {
	w := workspace{t, t.TempDir(), t.TempDir(), t.TempDir()}
	w.write("-- MODULE.bazel --\n" + module + archive)
	return w
}

// withResources returns a workspace whose app/kustomization.yaml has an entry on each line from the second.
func withResources(t testing.TB, entries ...string) workspace {
	w := newWorkspace(t, "")
	w.setResources(entries...)
	return w
}

func (w workspace) setResources(entries ...string) {
	w.write("-- app/kustomization.yaml --\nresources:\n- " + strings.Join(entries, "\n- "))
}

// withChart takes the other fields of the entry in YAML's flow style.
func withChart(t testing.TB, repo, fields string) workspace {
	return newWorkspace(t, fmt.Sprintf("-- app/kustomization.yaml --\nhelmCharts:\n- {repo: %q, %s}\n", repo, fields))
}

func (w workspace) write(archive string) { harness.Write(w.t, w.dir, archives.Unpack(archive)) }

func (w workspace) writeHome(name, content string) {
	harness.Write(w.t, w.home, map[string]string{name: content})
}

func (w workspace) setLock(text string) { harness.Write(w.t, w.dir, map[string]string{lockName: text}) }

// text returns the lock file, or nothing if there is none.
func (w workspace) text() string {
	content, _ := os.ReadFile(filepath.Join(w.dir, lockName))
	return string(content)
}

// command starts where "bazel run" does, outside the repository.
func (w workspace) command(args ...string) *exec.Cmd {
	command := checkout.Command(w.home, nil, harness.Lock(), args...)
	command.Env = []string{
		"BUILD_WORKSPACE_DIRECTORY=" + w.dir, "HOME=" + w.home, "TMPDIR=" + w.temp, "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + filepath.Join(w.home, "bin") + ":" + os.Getenv("PATH"),
	}
	return command
}

// expect runs the tool, and checks its exit code and what it says. No run may show the password or leave a file behind.
func (w workspace) expect(code int, args string, parts ...string) {
	w.t.Helper()
	result := harness.Run(w.t, w.command(strings.Fields(args)...))
	if result.Code != code {
		w.t.Fatalf("lock %s: want exit %d, got %s", args, code, result)
	}
	harness.Expect(w.t, result.Messages, parts...)
	harness.Expect(w.t, result.String()+w.text(), "!"+servers.Password)
	if left, _ := os.ReadDir(w.temp); len(left) > 0 {
		w.t.Errorf("the tool left %v", left)
	}
}

// lock runs the tool, which must succeed and then pass its own check. The file must hold the parts.
func (w workspace) lock(args string, parts ...string) {
	w.t.Helper()
	w.expect(0, args)
	harness.Expect(w.t, w.text(), parts...)
	w.expect(0, "-check", "is up to date")
}

// expectSame runs a step that must leave the lock file as it is.
func (w workspace) expectSame(step func()) {
	w.t.Helper()
	before := w.text()
	if step(); w.text() != before {
		w.t.Errorf("the lock file was:\n%s\nand is:\n%s", before, w.text())
	}
}

func checksum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

// base returns a txtar archive of a kustomization with one resource, and with further lines.
func base(dir, name string, lines ...string) string {
	return fmt.Sprintf("-- %[1]s/map.yaml --\n%[2]s-- %[1]s/kustomization.yaml --\nresources:\n- map.yaml\n%[3]s\n", dir, configMap(name), strings.Join(lines, "\n"))
}

func manifests(names ...string) (archive string) {
	for _, name := range names {
		archive += "-- " + name + ".yaml --\n" + configMap(name)
	}
	return archive
}

func expectNoRequests(t testing.TB, all ...*servers.Server) {
	t.Helper()
	for _, server := range all {
		if asked := server.Requests(); len(asked) > 0 {
			t.Errorf("a server was asked for %q", asked)
		}
	}
}

//go:build unix

package runner

import (
	"bufio"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rules_krm/tests/harness"
)

// A gitops is a directory that bundles are written into.
type gitops struct {
	t   *testing.T
	dir string
	// workspace is the one that the bundle is built in, or empty.
	workspace string
	unstamped []map[string]string
}

const recordFile = ".krm-bundles/shop=app.txt"

// command takes the bundle's files.
func (g gitops) command(label string, files map[string]string, flags ...string) *exec.Cmd {
	runfiles := map[string]string{}
	for name, text := range files {
		runfiles["app/"+name] = text
	}
	settings := map[string]any{"bundle": label, "unstamped": g.unstamped}
	target := harness.Tested().AsTarget(g.t, "write", map[string]any{"files": harness.Runfiles("bundle", "app"), "settings": settings}, runfiles)
	env := []string{"BUILD_WORKSPACE_DIRECTORY=" + g.workspace}
	return target.Command(filepath.Dir(g.dir), env, append([]string{filepath.Base(g.dir)}, flags...)...)
}

// write returns all that the target printed.
func (g gitops) write(label string, files map[string]string, flags ...string) string {
	g.t.Helper()
	return harness.Run(g.t, g.command(label, files, flags...)).String()
}

func (g gitops) from(workspace string) gitops {
	g.workspace = workspace
	return g
}

// state has each entry with its mode, and each file with its time and its content too.
func (g gitops) state() map[string]string {
	entries := map[string]string{}
	harness.Must(g.t, filepath.Walk(filepath.Dir(g.dir), func(name string, info fs.FileInfo, err error) error {
		if entries[name] = info.Mode().String(); info.Mode().IsRegular() {
			entries[name] += fmt.Sprint(info.ModTime(), harness.Read(g.t, name))
		}
		return err
	}))
	return entries
}

func (g gitops) expectUntouched(files map[string]string, flags []string, parts ...string) {
	g.t.Helper()
	before := g.state()
	harness.Expect(g.t, g.write("//shop:app", files, flags...), parts...)
	if after := g.state(); !maps.Equal(before, after) {
		g.t.Errorf("%q became %q", before, after)
	}
}

func newGitops(t *testing.T, files map[string]string) gitops {
	g := gitops{t: t, dir: filepath.Join(t.TempDir(), "checkout")}
	harness.Write(t, g.dir, files)
	return g
}

func TestWriteRemovesOnlyWhatItWrote(t *testing.T) {
	g, check := newGitops(t, map[string]string{"README.md": "theirs", "prod/notes.yaml": "theirs"}), []string{"-check"}
	first := map[string]string{"prod/a.yaml": "a\n", "prod/b.yaml": "b\n", "dev/deep/a.yaml": "a\n"}
	g.expectUntouched(first, check, "exit 1", "add    prod/a.yaml", "is out of date")
	harness.Expect(t, g.write("//shop:app", first), "exit 0", "add    dev/deep/a.yaml\nadd    prod/a.yaml\nadd    prod/b.yaml\nadd    "+recordFile)
	harness.Expect(t, g.write("//shop:other", map[string]string{"prod/other.yaml": "other"}), "exit 0")
	g.expectUntouched(first, nil, "exit 0", "checkout is up to date")
	g.expectUntouched(first, check, "exit 0")

	second := map[string]string{"prod/a.yaml": "new\n"}
	harness.Must(t, os.Link(filepath.Join(g.dir, "prod/a.yaml"), filepath.Join(g.dir, "twin")))
	g.expectUntouched(second, check, "exit 1", "remove prod/b.yaml")
	harness.Expect(t, g.write("//shop:app", second), "exit 0", "remove dev/deep/a.yaml\nupdate prod/a.yaml\nremove prod/b.yaml\n")
	for name, want := range map[string]string{"README.md": "theirs", "prod/notes.yaml": "theirs", "prod/other.yaml": "other", "prod/a.yaml": "new\n", "twin": "a\n"} {
		if got := harness.Read(t, g.dir, name); got != want {
			t.Errorf("%s has %q", name, got)
		}
	}
	if state := g.state(); state[filepath.Join(g.dir, "dev")]+state[filepath.Join(g.dir, "prod/b.yaml")] != "" || !strings.HasPrefix(state[filepath.Join(g.dir, "prod/a.yaml")], "-rw-") {
		t.Errorf("it left %q", state)
	}

	// What it has once removed is no longer its own.
	harness.Write(t, g.dir, map[string]string{"prod/b.yaml": "b\n", "dev": "a file"})
	g.expectUntouched(first, nil, "exit 1", "nothing was written", "| prod/b.yaml is there already", "| dev is not a directory")
}

func TestWriteFollowsNoLink(t *testing.T) {
	if harness.Tested().IsWindows() {
		t.Skip("Wine shows a link as what it points to")
	}
	files := map[string]string{"prod/a.yaml": "a", "dev/a.yaml": "a"}
	for _, name := range []string{"prod", "prod/a.yaml", "dev", ".krm-bundles", recordFile} {
		g := newGitops(t, map[string]string{"README.md": ""})
		harness.Expect(t, g.write("//shop:app", files), "exit 0")
		outside := filepath.Join(g.dir, "..", "outside")
		harness.Must(t, os.Rename(filepath.Join(g.dir, name), outside))
		harness.Must(t, os.Symlink(outside, filepath.Join(g.dir, name)))
		g.expectUntouched(map[string]string{"prod/a.yaml": "new"}, nil, "exit 1", name+" is a symbolic link")
	}
}

func TestWriteReadsARecordAsGitAndEditorsLeaveIt(t *testing.T) {
	// This is version 1, which every later release must read.
	const record = "# These files are written by a kustomize_bundle, which removes no others. Format: rules_krm bundle 1\nprod/a.yaml\n"
	files := map[string]string{"prod/a.yaml": "a\n"}
	for text, want := range map[string]string{
		record: "up to date", "\ufeff" + strings.ReplaceAll(record, "\n", "\r\n"): "up to date", strings.TrimSpace(record): "up to date",
		strings.Replace(record, "bundle 1", "bundle 3", 1): "Upgrade", "": "not the heading",
		record + "<<<<<<< HEAD\n": ".txt:3: ", record + "../outside.yaml\n": "no file that a bundle", record + ".git/a.yaml\n": "no file that a bundle", record + "README.md\n": "no file",
	} {
		newGitops(t, map[string]string{recordFile: text, "prod/a.yaml": "a\r\n", "README.md": "", "../outside.yaml": ""}).expectUntouched(files, nil, want)
	}

	// A run that was killed has recorded more than it wrote.
	g := newGitops(t, map[string]string{recordFile: record + "prod/b.yaml\n", "prod/a.yaml": ""})
	harness.Expect(t, g.write("//shop:app", files), "exit 0", "update prod/a.yaml")
	// This is version 2, which every later release must read.
	if got := harness.Read(t, g.dir, recordFile); got != strings.Replace(record, "bundle 1\n", "bundle 2\n# Repository:\n", 1) {
		t.Errorf("the record is:\n%s", got)
	}
}

func keyWith(key string, names ...string) map[string]string {
	files := map[string]string{key + "/kustomization.yaml": strings.Join(names, "\n")}
	for _, name := range names {
		files[key+"/"+name+".yaml"] = name
	}
	return files
}

func TestWriteLeavesTheFilesOfAnotherRepository(t *testing.T) {
	if harness.Tested().IsWindows() {
		t.Skip("git is a program of this system")
	}
	withRemote := func(dir, address string) string {
		harness.Git(t, dir, "config", "remote.origin.url", address)
		return dir
	}
	one := withRemote(harness.NewRepository(t), "https://user:word@example.com/team/cart.git")
	g := newGitops(t, map[string]string{"README.md": ""})
	harness.Expect(t, g.from(one).write("//shop:app", keyWith("prod", "common", "cart")), "exit 0")
	harness.Expect(t, harness.Read(t, g.dir, recordFile), "# Repository: commit=", "remote=team%2Fcart\n", "!word")

	beside := filepath.Join(one, "other")
	harness.Write(t, beside, map[string]string{"MODULE.bazel": ""})
	shallowOther := withRemote(harness.Clone(t, harness.NewRepository(t), "--depth=1"), "git@example.com:team/web")
	for _, other := range []string{harness.NewRepository(t), shallowOther, beside} {
		g.from(other).expectUntouched(keyWith("prod", "common", "web"), nil,
			"exit 1", "it is from the repository team/cart", "| remove prod/cart.yaml", "another name", "-adopt")
	}
	g.from(t.TempDir()).expectUntouched(keyWith("prod", "web"), nil, "exit 1", "none of this bundle's resources")
	g.from(one).expectUntouched(keyWith("web", "web"), nil, "exit 1", "none of this bundle's keys")

	shallow := withRemote(harness.Clone(t, one, "--depth=1"), "git@alias:Team/Cart")
	for i, same := range []string{shallow, harness.Clone(t, one)} {
		harness.Expect(t, g.from(same).write("//shop:app", keyWith("prod", fmt.Sprint("cart-", i))), "exit 0", "remove prod/cart")
		g.from(one).expectUntouched(keyWith("prod", fmt.Sprint("cart-", i)), []string{"-check"}, "exit 0")
	}
	harness.Expect(t, g.from(shallowOther).write("//shop:app", keyWith("web", "web"), "-adopt"), "exit 0", "remove prod/cart-1.yaml")
	g.from(one).expectUntouched(keyWith("web", "cart"), nil, "exit 1", "it is from the repository team/web")
}

func TestWriteTellsWorkspacesWithoutGitApart(t *testing.T) {
	g, one := newGitops(t, map[string]string{"README.md": ""}), t.TempDir()
	harness.Expect(t, g.from(one).write("//shop:app", keyWith("prod/cart", "a")), "exit 0")
	g.from(t.TempDir()).expectUntouched(keyWith("prod/web", "web"), nil, "exit 1", "| remove prod/cart/a.yaml")
	g.from(t.TempDir()).expectUntouched(keyWith("prod/cart", "web"), nil, "exit 1", "| remove prod/cart/a.yaml")
	harness.Expect(t, g.from(one).write("//shop:app", keyWith("prod/cart", "b")), "exit 0", "remove prod/cart/a.yaml")
}

func TestWriteShipsNothingHalfMade(t *testing.T) {
	built, _ := makeBundle(t, "", map[string]string{"prod": ""})
	empty := map[string]string{"prod/kustomization.yaml": harness.Read(t, built, "prod/kustomization.yaml"), "dev/a.yaml": "a"}
	g := newGitops(t, map[string]string{"README.md": ""})
	harness.Expect(t, g.write("//shop:app", keyWith("prod", "web")), "exit 0")
	g.expectUntouched(empty, nil, "exit 1", `the build of "prod" is empty`, "-allow-empty", "!dev")
	empty["prod/web.yaml"] = "web"
	harness.Expect(t, g.write("//shop:app", empty, "-allow-empty"), "exit 0", "update prod/kustomization.yaml")

	g.unstamped = []map[string]string{{"label": "//shop:web", "name": "example.com/commit", "value": "{STABLE_COMMIT} {other}"}}
	g.expectUntouched(map[string]string{"prod/web.yaml": "commit: '{STABLE_COMMIT}'"}, nil, "exit 1", "example.com/commit of //shop:web", "--stamp")
	harness.Expect(t, g.write("//shop:app", map[string]string{"prod/web.yaml": "note: '{other} {STABLE_OWN}'"}), "exit 0")
}

func TestWritesTakeTurns(t *testing.T) {
	var names []string
	for i := range 3000 {
		names = append(names, fmt.Sprint("first-", i))
	}
	g := newGitops(t, map[string]string{"README.md": ""})
	// No one reads what the first run lists, so it hangs before its end for as long as the test likes.
	first := g.command("//shop:app", keyWith("prod", names...))
	listed, err := first.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, first.Start())
	_, err = listed.Read(make([]byte, 1))
	harness.Must(t, err)

	second := g.command("//shop:app", keyWith("prod", "second"))
	messages, err := second.StderrPipe()
	harness.Must(t, err)
	harness.Must(t, second.Start())
	line, _ := bufio.NewReader(messages).ReadString('\n')
	harness.Expect(t, line, "Waiting for another run")
	harness.Expect(t, harness.Read(t, g.dir, "prod/kustomization.yaml"), "first-0")

	harness.Must(t, first.Process.Signal(syscall.SIGKILL))
	_ = first.Wait()
	harness.Must(t, second.Wait())
	left, err := filepath.Glob(filepath.Join(g.dir, "*/*"))
	harness.Must(t, err)
	if top, _ := os.ReadDir(g.dir); len(left) != 3 || len(top) != 3 {
		t.Errorf("there are %v, with %d files below them", top, len(left))
	}
}

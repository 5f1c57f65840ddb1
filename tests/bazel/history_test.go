//go:build bazel

package bazel

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
)

const diffTool = "@rules_krm//tools/diff"

// A history is a git repository with a workspace in its directory "platform".
type history struct {
	workspace
	root, cache string
}

// newHistory returns an empty one. The tests that take turns in it share the diff tool's two servers.
func newHistory(t *testing.T) history {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file:http", "NO_COLOR": "", "TERM": "xterm",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		t.Setenv(name, value)
	}
	dir := t.TempDir()
	h := history{root: filepath.Join(dir, "repository"), cache: filepath.Join(dir, "cache")}
	h.workspace = workspace{Workspace: bazel.Workspace{Dir: filepath.Join(h.root, "platform")}, t: t}
	h.begin(t, nil)
	t.Cleanup(func() {
		h.t = t
		h.begin(t, nil)
		h.diff(0, "-clean")
		if left, _ := filepath.Glob(filepath.Join(h.cache, "*", "*")); len(left) > 0 {
			t.Errorf("-clean left %q", left)
		}
	})
	return h
}

// begin starts the repository anew. main has the builds of diff.txtar and the given files, and the branch "change" is checked out.
func (h history) begin(t *testing.T, files map[string]string) history {
	t.Helper()
	h.t = t
	// A Bazel server does not outlive the directory of its workspace.
	for _, dir := range []string{h.root, h.Dir} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := filepath.Join(dir, entry.Name()); name != h.Dir {
				harness.Must(t, os.RemoveAll(name))
			}
		}
	}
	h.write(archive(t, "testdata/diff.txtar"))
	h.write(map[string]string{"MODULE.bazel": releaseModule(t), "BUILD.bazel": "", "../.gitignore": "bazel-*\n"})
	h.write(files)
	h.git("init", "--quiet", "--initial-branch=main")
	h.commit()
	h.git("switch", "--quiet", "--create", "change")
	return h
}

func (h history) git(args ...string) string {
	h.t.Helper()
	return command(h.t, h.root, "git", args...)
}

func (h history) commit() {
	h.t.Helper()
	h.git("add", "--all")
	h.git("commit", "--quiet", "--allow-empty", "--message=Test")
}

// land commits all to main too.
func (h history) land() {
	h.t.Helper()
	h.commit()
	h.git("branch", "--force", "main")
}

func (h history) remove(name string) {
	h.t.Helper()
	harness.Must(h.t, os.RemoveAll(filepath.Join(h.Dir, name)))
}

// toolFlags has the diff tool use the tests' Bazel and their own directory.
func (h history) toolFlags(args ...string) []string {
	return slices.Concat([]string{"-bazel", checkout.Path("tools/bazel"), "-cache-dir", h.cache}, args)
}

func (h history) tool(args ...string) *exec.Cmd {
	tool := checkout.Command(h.Dir, nil, releasedTool(h.t, "diff"), h.toolFlags(args...)...)
	tool.Env = h.Command("version").Env
	return tool
}

// diff runs the release's diff tool, which must exit with a status.
func (h history) diff(status int, args ...string) harness.Result {
	h.t.Helper()
	start := time.Now()
	result := harness.Run(h.t, h.tool(args...))
	if h.t.Logf("%.1f s: diff %s", time.Since(start).Seconds(), args); result.Code != status {
		h.t.Fatalf("want exit %d, got %s", status, result)
	}
	return result
}

// expectTable compares the rows that a report starts with, whatever their alignment.
func (h history) expectTable(report string, want ...string) {
	h.t.Helper()
	table, _, _ := strings.Cut(report, "Compared with")
	var rows []string
	for line := range strings.Lines(strings.TrimSpace(table)) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	if len(rows) > 0 {
		rows = rows[1:]
	}
	if !slices.Equal(rows, want) {
		h.t.Errorf("want the rows %q in:\n%s", want, report)
	}
}

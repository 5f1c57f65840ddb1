//go:build bazel

package bazel

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rules_krm/tests/harness"
)

// slowBuild makes //solo wait until it is interrupted, after it has written a file.
func slowBuild(started string) string {
	return loadRules + `genrule(name = "slow", outs = ["slow.txt"], cmd = "touch ` + started + ` && sleep 300", tags = ["local"])
kustomize_build(name = "solo", srcs = glob(["*.yaml"]), data = [":slow"])`
}

func diffLeavesAllAsItWas(t *testing.T, h history) {
	h = h.begin(t, nil)
	t.Cleanup(func() {
		_, err := h.Run("clean", "--expunge")
		harness.Must(t, err)
	})
	_, h.flags = servedFrom(t, filepath.Dir(harness.Archive(t)))
	h.edit("base/web.yaml", "web:v1", "web:stashed")
	h.git("stash", "--quiet")
	h.edit("base/web.yaml", "web:v1", "web:staged")
	h.git("add", "--all")
	h.edit("base/web.yaml", "web:staged", "web:edited")
	h.write(map[string]string{"untracked.txt": "mine"})
	for _, hook := range []string{"post-checkout", "post-index-change"} {
		harness.Must(t, os.WriteFile(filepath.Join(h.root, ".git/hooks", hook), []byte("#!/bin/sh\ntouch "+h.root+"/hooked\n"), 0o755))
	}
	// Git sets this for a hook.
	t.Setenv("GIT_INDEX_FILE", filepath.Join(h.root, ".git", "index"))
	h.must("run", diffTool, "--", "-help")
	h.must("build", "//...", diffTool)
	links := func() string { return command(t, h.root, "find", ".", "-type", "l", "-printf", "%p %l\n") }
	expectNoTrace := func(run func()) {
		t.Helper()
		before, linksBefore := snapshot(t, h.root), links()
		run()
		after := snapshot(t, h.root)
		if !maps.Equal(before, after) || links() != linksBefore {
			maps.DeleteFunc(after, func(name, text string) bool { return before[name] == text })
			t.Errorf("%d files became %q, and the links are:\n%s", len(before), after, links())
		}
	}
	// With this flag, Bazel writes MODULE.bazel.lock. The other one would cost the user's server its analysis cache.
	flags := []string{"-bazel-flag=--lockfile_mode=update", "-bazel-flag=--define=other=1", "main"}
	expectNoTrace(func() {
		harness.Expect(t, h.must("run", append([]string{diffTool, "--"}, h.toolFlags(flags...)...)...).Output, "image: web:edited", "!web:staged")
	})
	harness.Expect(t, h.must("build", "//...", diffTool).Messages, "(0 packages loaded, 0 targets configured)", "!discarding")

	started := filepath.Join(t.TempDir(), "started")
	h.write(map[string]string{"solo/BUILD.bazel": slowBuild(started), "MODULE.bazel.lock": "{}"})
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		expectNoTrace(func() {
			var output, messages strings.Builder
			tool := h.tool(flags...)
			tool.Stdout, tool.Stderr = &output, &messages
			harness.Must(t, tool.Start())
			for deadline := time.Now().Add(3 * time.Minute); os.Remove(started) != nil && time.Now().Before(deadline); {
				time.Sleep(50 * time.Millisecond)
			}
			harness.Must(t, tool.Process.Signal(signal))
			if _ = tool.Wait(); tool.ProcessState.ExitCode() != 2 || output.Len() > 0 || !strings.Contains(messages.String(), "comparison was interrupted") {
				t.Errorf("%s: %s%s", tool.ProcessState, &messages, &output)
			}
		})
	}

	// Two at once take turns, also after an interruption.
	first := h.tool("main", "//envs/prod")
	var output strings.Builder
	first.Stdout = &output
	harness.Must(t, first.Start())
	h.expectTable(h.diff(0, "main", "//envs/staging").Output, "//envs/staging:staging 0 1 0")
	harness.Must(t, first.Wait())
	h.expectTable(output.String(), "//envs/prod:prod 0 1 0")
}

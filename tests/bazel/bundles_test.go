//go:build bazel

package bazel

import (
	"testing"

	"rules_krm/tests/harness"
)

func TestBundles(t *testing.T) {
	w := enter(t, archive(t, "testdata/bundles.txtar"))
	for name, story := range map[string]func(workspace){"Before": beforeIsBazelRun, "Unstamped": unstampedBundles, "Hooks": hooksOfBundles} {
		t.Run(name, func(t *testing.T) { story(workspace{Workspace: w.Workspace, t: t}) })
	}
}

func beforeIsBazelRun(w workspace) {
	t, dir := w.t, w.t.TempDir()
	t.Setenv("LOGIN", "from-the-caller")
	t.Setenv("FIXED", "from-the-caller")
	// This comes first, so that only the bundle can have had Bazel lay out the programs' runfiles.
	written := w.must("run", "//before:fleet.write", "--", dir).Messages
	for _, name := range []string{"first", "second"} {
		want := w.must("run", "//before:"+name).Output
		harness.Expect(t, want, "[two words] [own] [made before/tool _main/before/tool] [of the "+name+"] login=[from-the-caller] fixed default")
		harness.Expect(t, written, "Running //before:"+name+"\n"+want)
	}
}

func unstampedBundles(w workspace) {
	t, dir := w.t, w.t.TempDir()
	for _, target := range []string{"//stamp:direct.write", "//stamp:nested.write"} {
		harness.Expect(t, w.mustFail("run", target, "--", dir), "the annotation example.com/commit of //stamp:web", "--stamp")
	}
	if files := snapshot(t, dir); len(files) > 0 {
		t.Errorf("it wrote %q", files)
	}
	w.must("run", "--stamp", "//stamp:nested.write", "--", dir)
	harness.Expect(t, harness.Read(t, dir, "outer/configmap_app.yaml"), "example.com/commit", "!BUILD_USER", "{STABLE_OWN}")
}

func hooksOfBundles(w workspace) {
	harness.Expect(w.t, w.mustFail("build", "--keep_going", "//hooks:all"), "//hooks:unset: ", "Job wipe, a pre-delete hook", `hooks = "drop"`)
	harness.Expect(w.t, w.read("bazel-bin/hooks/drop/kustomization.yaml"), "configmap_app", "!wipe")
	harness.Expect(w.t, w.read("bazel-bin/hooks/keep/kustomization.yaml"), "configmap_app", "wipe")
}

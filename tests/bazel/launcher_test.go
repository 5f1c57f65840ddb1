//go:build bazel

package bazel

import (
	"os"
	"path/filepath"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

const scripts = `
-- BUILD.bazel --
load("@rules_shell//shell:sh_binary.bzl", "sh_binary")

[sh_binary(
    name = name,
    testonly = True,
    srcs = [name + ".sh"],
    args = ["$({} //deploy:overlay_test.update)".format(path), "$({} //deploy:overlay.print)".format(path)],
    data = ["//deploy:overlay.print", "//deploy:overlay_test.update"],
) for name, path in [("in_tree", "rootpath"), ("by_manifest", "rlocationpath")]]
-- in_tree.sh --
#!/bin/sh
"$1" >&2 && "$2"
-- by_manifest.sh --
#!/bin/sh
export RUNFILES_MANIFEST_FILE="$0.runfiles_manifest"
locate() { sed -n "s|^$1 ||p" "$RUNFILES_MANIFEST_FILE"; }
"$(locate "$1")" >&2 && "$(locate "$2")"
`

const overlayGolden = "deploy/overlay.golden.yaml"

func TestRunTargetsWorkAsAScriptsData(t *testing.T) {
	files := overlayOnly(t, testedModule(t)+`bazel_dep(name = "rules_shell", version = "0.3.0")`+"\n")
	w := enter(t, files)
	w.write(archives.Unpack(scripts))
	for _, args := range [][]string{{"//:in_tree"}, {"--noenable_runfiles", "//:by_manifest"}} {
		// Neither target has runfiles of its own to fall back on.
		own, _ := filepath.Glob(filepath.Join(w.Dir, "bazel-bin/deploy/*.runfiles*"))
		for _, name := range own {
			harness.Must(t, os.RemoveAll(name))
		}
		w.write(map[string]string{overlayGolden: ""})
		got := w.must("run", append(args, "--nocheck_visibility")...).Output
		if want := files[overlayGolden]; got != want || w.read(overlayGolden) != want {
			t.Errorf("%v printed:\n%s\nand the golden is:\n%s", args, got, w.read(overlayGolden))
		}
	}
}

func TestRunTargetsWorkFromBazelBinAndTakeArguments(t *testing.T) {
	w := enter(t, overlayOnly(t, testedModule(t)))
	want, elsewhere := w.read(overlayGolden), t.TempDir()
	w.must("build", "//deploy:overlay.print", "//deploy:overlay_test.update", "//deploy:overlay_test")
	start := func(name string, args ...string) string {
		// The variable is that of some other program.
		env := []string{"RUNFILES_DIR=" + elsewhere}
		return harness.Run(t, checkout.Command(w.Dir, env, name, args...)).String()
	}
	const printer, updater, test = "bazel-bin/deploy/overlay.print.krm", "bazel-bin/deploy/overlay_test.update.krm", "bazel-bin/deploy/overlay_test.krm"
	link := filepath.Join(elsewhere, "show")
	harness.Must(t, os.Symlink(filepath.Join(w.Dir, printer), link))
	for _, name := range []string{printer, link} {
		harness.Expect(t, start(name), "exit 0\n"+want)
	}
	w.write(map[string]string{overlayGolden: ""})
	harness.Expect(t, start(test), "exit 1", "the manifest differs")
	harness.Expect(t, start(updater), "exit 0", "Updated "+overlayGolden)
	harness.Expect(t, start(test, "--for-another-test"), "exit 0")

	harness.Expect(t, start(printer, "--help"), "exit 0", "Usage: bazel run //deploy:overlay.print", "!kind:")
	harness.Expect(t, start(updater, "-workspace=nowhere"), "exit 2", "nowhere is not a directory")
	harness.Expect(t, w.mustFail("run", "//deploy:overlay.print", "--", "two words"), `"two words" means nothing here`, "!kind:")
	relative, err := filepath.Rel(w.Dir, elsewhere)
	harness.Must(t, err)
	w.must("run", "//deploy:overlay_test.update", "--", "-workspace", relative)
	if got := harness.Read(t, elsewhere, overlayGolden); got != want {
		t.Errorf("-workspace wrote:\n%s", got)
	}
}

//go:build bazel

package bazel

import (
	"maps"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/stock"
	"rules_krm/tools/dev/checkout"
)

func TestExamples(t *testing.T) {
	w := enter(t, examples(t))
	w.must("build", "//deploy:overlay")
	want, err := stock.Build(checkout.Path("examples/deploy"), false)
	harness.Must(t, err)
	if got := w.read("bazel-bin/deploy/overlay.yaml"); got != want {
		t.Errorf("got:\n%s\nkustomize gives:\n%s", got, want)
	}
	// The slow tests compile Kubernetes for the example of validation.
	harness.Expect(t, w.must("test", "--", "//...", "-//validation/...").Output, "//helm:helm_test", "//functions:functions_test", "//locked:locked_test", "!SKIPPED")
	if got := w.must("run", "//deploy:overlay.print").Output; got != want {
		t.Errorf("overlay.print gave:\n%s", got)
	}
	harness.Expect(t, w.read("bazel-bin/pipeline/pipeline.split/deployment_apps_staging_storefront.yaml"), "mirror.example.com/storefront@sha256:")
}

func TestKustomizeIsCompiledOnce(t *testing.T) {
	w := enter(t, examples(t))
	const targets = "//deploy:overlay + //deploy:overlay_test + //deploy:overlay_test.update + //deploy:overlay.print"
	actions := w.must("aquery", `outputs(".*kustomize_api/resmap/resmap\.a", deps(`+targets+"))").Output
	if count := strings.Count(actions, "Mnemonic: GoCompilePkg"); count != 1 {
		t.Errorf("kustomize is compiled %d times:\n%.2000s", count, actions)
	}
}

func TestGazelleKeepsTheExamples(t *testing.T) {
	w := enter(t, examples(t))
	before := snapshot(t, w.Dir)
	harness.Expect(t, w.must("run", lockTool, "--", "-check").Messages, "krm.lock.json is up to date")
	harness.Expect(t, w.must("run", "//:gazelle").Messages, "!gazelle: ")
	if after := snapshot(t, w.Dir); !maps.Equal(before, after) {
		t.Error("gazelle changed the examples. In examples, run: ../tools/bazel run //:gazelle")
	}
}

//go:build bazel

package bazel

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
)

func TestGoldenFromMissingToUpdated(t *testing.T) {
	const golden, test = "deploy/overlay.golden.yaml", "//deploy:overlay_test"
	w := enter(t, overlayOnly(t, testedModule(t)))
	want := w.read(golden)
	harness.Must(t, os.Remove(filepath.Join(w.Dir, golden)))
	w.must("build", "//...")
	harness.Expect(t, w.mustFail("test", "--test_output=errors", test), golden+" does not exist", "bazel run "+test+".update")

	w.must("run", test+".update")
	if got := w.read(golden); got != want {
		t.Fatalf("the update wrote:\n%s", got)
	}
	w.write(map[string]string{golden: strings.ReplaceAll(want, "\n", "\r\n")})
	w.must("test", test)

	w.edit("deploy/replicas.yaml", "replicas: 3", "replicas: 5")
	w.edit("deploy/base/service.yaml", "metadata:\n  name: storefront", "metadata:\n  name: front")
	harness.Expect(t, w.mustFail("test", "--test_output=errors", test),
		"added:   Service shop/prod-front", "removed: Service shop/prod-storefront", "changed: Deployment shop/prod-storefront",
		"-  replicas: 3\n+  replicas: 5\n", "bazel run "+test+".update")
	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	harness.Must(t, xml.Unmarshal([]byte(w.read("bazel-testlogs/deploy/overlay_test/test.xml")), &report))
	if report.Suite.Tests != 4 || report.Suite.Failures != 3 {
		t.Errorf("the JUnit report has %+v", report.Suite)
	}

	w.write(map[string]string{"BUILD.bazel": loadRules + `kustomize_update(name = "update_goldens", tests = ["` + test + `"])`})
	w.must("run", "//:update_goldens")
	w.must("test", test)
}

// On Windows, Bazel gives tests and run targets a runfiles manifest and no tree.
func TestTargetsRunFromARunfilesManifest(t *testing.T) {
	w := enter(t, overlayOnly(t, testedModule(t)))
	w.must("test", "--noenable_runfiles", "--strategy=TestRunner=local", "--nocache_test_results", "//deploy:overlay_test")
	if got := w.must("run", "--noenable_runfiles", "//deploy:overlay.print").Output; got != w.read("deploy/overlay.golden.yaml") {
		t.Errorf("overlay.print gave:\n%s", got)
	}
}

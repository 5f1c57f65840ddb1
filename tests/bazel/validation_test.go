//go:build bazel

package bazel

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
)

const (
	kubeTool     = "@rules_krm//tools/kube"
	validateTest = "//validation:validation_validate_test"
)

func checkValidationExample(w workspace) {
	t := w.t
	harness.Expect(t, w.must("test", "--test_output=all", validateTest).Output, "Kubernetes 1.34: 4 valid, 0 rejected, 0 unchecked, 0 skipped.")

	w.edit("deploy/replicas.yaml", "replicas:", "replcias:")
	w.edit("validation/backup.yaml", "keepDays: 30", "keepDays: 3")
	wanted := []string{
		`deploy/replicas.yaml:6: Deployment `, `: unknown field "spec.replcias". Did you mean "replicas"?`,
		"validation/backup.yaml:5: Backup orders: spec: Invalid value", "a backup must be verified before it expires",
	}
	harness.Expect(t, w.mustFail("test", "--test_output=errors", validateTest), wanted...)
	harness.Expect(t, w.read("bazel-testlogs/validation/validation_validate_test/test.xml"), `tests="4" failures="2"`, `<testcase name="Backup orders"`)

	byHand := w.try("run", kubeTool, "--", "validate", "-kube-version=1.37", "validation/backup.yaml", "deploy/replicas.yaml")
	harness.Expect(t, byHand.String(), "exit 1", "validation/backup.yaml:2: unchecked: Backup orders", wanted[0])
}

func TestValidationFromSource(t *testing.T) {
	w := enter(t, examples(t))
	checkValidationExample(w)
	actions := w.must("aquery", `outputs(".*apis/core/validation/validation\.a", deps(`+validateTest+" + "+kubeTool+"))").Output
	if count := strings.Count(actions, "Mnemonic: GoCompilePkg"); count != 1 {
		t.Errorf("Kubernetes is compiled %d times:\n%.2000s", count, actions)
	}
}

func TestValidationFromARelease(t *testing.T) {
	file := harness.Archive(t)
	server, flags := servedFrom(t, filepath.Dir(file))
	files := overlayOnly(t, releaseModule(t))
	for name, text := range filesBelow(t, "examples/validation") {
		files["validation/"+name] = text
	}
	w := enterNew(t, files)
	w.flags = flags
	w.write(archive(t, "testdata/validation.txtar"))
	checkValidationExample(w)
	want := bazel.TopFolder(file) + "-kube-linux_" + runtime.GOARCH
	if asked, compiled := server.requests(), w.fetched("*_modules*"); len(compiled) > 0 || !slices.Equal(asked, []string{want}) {
		t.Errorf("Bazel asked for %q, and fetched %q", asked, compiled)
	}

	failure := func(name string) string { return w.mustFail("test", "--test_output=errors", "//checks:"+name) }
	w.must("test", "//checks:crds_of_a_build", "//checks:skipping", "//checks:newer")
	harness.Expect(t, failure("missing_crd"), "checks/backup.yaml:2: Backup nightly: no CRD defines Backup.ops.example.com")
	harness.Expect(t, failure("stale_skip"), `skip: "ConfigMap/gone-*" matches no resource`)
	harness.Expect(t, failure("older"), `checks/job.yaml:`, "Kubernetes 1.35 adds it")
	harness.Expect(t, w.mustFail("test", "//checks/version:unknown"), "1.33", "1.34", "1.37")

	// The manifest has no Secret with this value, so only the build knows that it is one.
	harness.Expect(t, failure("sensitive"), `metadata.labels: Invalid value: "<secret>"`, "!correct horse")
	harness.Expect(t, w.read("bazel-testlogs/checks/sensitive/test.xml"), "failure", "!correct horse")
	harness.Expect(t, w.must("aquery", "mnemonic(TestRunner, //checks:sensitive)").Output, "no-cache", "no-remote")
	harness.Expect(t, w.must("aquery", "mnemonic(TestRunner, //checks:skipping)").Output, "!no-remote")
}

func TestValidationForWindowsGetsThatPlatformsProgram(t *testing.T) {
	_, flags := servedFrom(t, filepath.Dir(harness.Archive(t)))
	w := enterWindows(t, releaseModule(t))
	harness.Expect(t, w.must("aquery", append(flags, "--platforms=//:windows", kubeTool)...).Output, "krm_kube_windows_amd64", "kube.exe")
}

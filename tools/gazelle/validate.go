package gazelle

import (
	"slices"

	"github.com/bazelbuild/bazel-gazelle/rule"
)

const validateSuffix = "_validate_test"

// tools/kube/internal/versions has the same list.
var kubeVersions = []string{"1.34", "1.35", "1.36", "1.37"}

// generateValidation gives a build a test if it has none. The one that is named after it follows the directive, and any other is the user's.
func (d *directory) generateValidation(out *output, build string) {
	name := build + validateSuffix
	tests := d.testsOf(build, validateKind)
	switch named := d.ruleNamed(name); {
	case d.kubeVersion == "":
		return
	case len(tests) == 0:
		name = d.freeName(build, validateSuffix)
	case !slices.Contains(tests, named):
		return
	}
	test := rule.NewRule(validateKind, name)
	test.SetAttr("build", ":"+build)
	test.SetAttr("kube_version", d.kubeVersion)
	out.add(test, nil)
}

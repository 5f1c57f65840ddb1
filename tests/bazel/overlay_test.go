//go:build bazel

package bazel

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/stock"
)

func TestOverlaysGiveWhatTheirKustomizationsWould(t *testing.T) {
	w := enter(t, archive(t, "testdata/overlays.txtar"))
	w.must("build", "//...")
	for _, output := range []string{"apps/web/inside/inside", "fleet/whole", "fleet/nested/one", "fleet/both", "flux/flux"} {
		want, err := stock.Build(filepath.Join(w.Dir, "same", path.Base(output)), true)
		harness.Must(t, err)
		if got := w.read("bazel-bin/" + output + ".yaml"); got != want {
			t.Errorf("%s is:\n%s\nwant:\n%s", output, got, want)
		}
	}
	harness.Expect(t, w.must("run", "//empty:function.print").Output, "name: in-empty")
}

func TestOverlaysAreNamedInErrorsFindingsAndBlame(t *testing.T) {
	w := enter(t, archive(t, "testdata/overlays.txtar"))
	w.write(map[string]string{"apps/web/web.yaml": w.read("apps/web/web.yaml") + nonce()})
	findings := w.must("build", "//fleet:unmatched", "//fleet:allowed").Messages
	if harness.Expect(t, findings, "warning: //fleet:unmatched: ", "!warning: //fleet:allowed"); strings.Count(findings, "[unmatched]") != 2 {
		t.Errorf("the findings are:\n%s", findings)
	}
	w.must("build", "--output_groups=blame", "//fleet:nested/one")
	harness.Expect(t, w.read("bazel-bin/fleet/nested/one.blame"), "//fleet:nested/one:1\t  name: one-web", "//fleet:whole:1\t  replicas: 1000000", "parts/paused.yaml:5\t  paused: true")

	for target, want := range map[string]string{
		"typo":                  `\n//fleet:typo: unknown field "namespce"`,
		"above_typo":            `//fleet:above_typo: //fleet:typo: unknown field "namespce"`,
		"undeclared":            `//fleet:undeclared: resources: "hostname.yaml" is not an input.\nAdd fleet/hostname.yaml to srcs`,
		"component_as_resource": `//fleet:component_as_resource: resources: "../parts/monitored" is a Component`,
		"above_pinned":          "//fleet:pinned has images or annotations",
		"leaking":               `//fleet:above_secret for "a" is sensitive`,
		"overlapping":           `//fleet:overlapping: builds: the keys "a" and "a/b" overlap`,
		"nowhere":               "context: it is empty",
		"unprepared":            "before: //fleet:own is not a target that bazel run could start",
	} {
		harness.Expect(t, w.mustFail("build", "//fleet:"+target), strings.ReplaceAll(want, `\n`, "\n"))
	}
}

func TestExamplesFleetIsWrittenToACheckout(t *testing.T) {
	w := enter(t, examples(t))
	dir := t.TempDir()
	relative, err := filepath.Rel(w.Dir, dir)
	harness.Must(t, err)
	harness.Expect(t, w.must("run", "//fleet:fleet.write", "--", relative).Output, "add    prod/storefront/kustomization.yaml")
	w.must("build", "//fleet:all")
	for key, target := range map[string]string{"prod/storefront": "storefront-prod", "staging/cache": "cache-staging"} {
		if got, err := stock.Build(filepath.Join(dir, key), false); err != nil || got != w.read("bazel-bin/fleet/"+target+".yaml") {
			t.Errorf("%s gives %v:\n%s", key, err, got)
		}
	}
	if odd := command(t, dir, "find", ".", "-type", "l", "-o", "!", "-perm", "-u+w", "-o", "-type", "f", "-perm", "/a+x"); odd != "" {
		t.Errorf("these are no ordinary files:\n%s", odd)
	}
	w.edit("deploy/base/settings.env", "EUR", "USD")
	harness.Expect(t, w.mustFail("run", "//fleet:fleet.write", "--", "-check", relative), "remove prod/storefront/configmap_", "!/cache/", "is out of date")
	w.must("run", "//fleet:fleet.write", "--", relative)
	w.must("run", "//fleet:fleet.write", "--", "-check", relative)
}

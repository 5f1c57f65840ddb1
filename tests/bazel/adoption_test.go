//go:build bazel

package bazel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
)

func TestAdoptionOfOddNamesLinksAndPrivateDeclarations(t *testing.T) {
	files := archives.Unpack(harness.Read(t, "testdata/adoption.txtar"))
	files["BUILD.bazel"] = strings.Replace(gazelleRoot, "kustomize_render all", "kustomize_golden roots", 1)
	files["declarations/helm_program.link"] = servers.Helm(t)
	w := adopting(t, "", files)
	harness.MakeLinks(t, w.Dir, files)

	// The user follows each warning that has advice.
	const tracking, marker = "startup --host_jvm_args=-DBAZEL_TRACK_SOURCE_DIRECTORIES=1", "links/DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN"
	harness.Expect(t, w.must("run", "//:gazelle").Messages, "Add to .bazelrc: "+tracking, "links/old is a link to links/new", "Create the empty file "+marker)
	harness.Expect(t, w.mustFail("build", "//links/..."), "//links/old/overlay")
	w.write(map[string]string{".bazelrc": tracking + "\n", marker: ""})
	if messages := w.must("run", "//:gazelle", "--", "-mode=diff").Messages; strings.Count(messages, "gazelle: ") != 1 {
		t.Errorf("want only the warning that a directory gets no target, got:\n%s", messages)
	}
	w.must("run", "//:update_goldens")
	harness.Expect(t, w.must("test", "//...").Output, "//rbac/app:app_test", "!//rbac/common", "!//links/new")
	for _, dir := range []string{"rbac/app", "helm", "links/user"} {
		w.expectManifest(dir, w.byTheCLI(dir), "--strategy=KustomizeBuild=sandboxed")
	}

	// An edit to such a file is seen, and a chart gains a template with no run of gazelle.
	w.edit("rbac/roles/team:reader/deep/er:still/reader.env", "first", "other")
	w.edit("charts/shared/templates/system:metrics.yaml", `"system:metrics"`, `"system:changed"`)
	w.write(map[string]string{"charts/shared/templates/new.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}"})
	for dir, changes := range map[string][]string{"rbac/app": {"LEVEL: other"}, "helm": {"system:changed", "name: new"}} {
		want := w.byTheCLI(dir)
		harness.Expect(t, want, changes...)
		w.expectManifest(dir, want)
	}

	// A package in the chart would hide templates from its glob.
	harness.Must(t, os.Remove(filepath.Join(w.Dir, "charts/shared/templates/system:metrics.yaml")))
	w.write(map[string]string{"charts/shared/templates/more/BUILD.bazel": "", "charts/shared/templates/more/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}"})
	harness.Expect(t, w.mustFail("build", "//helm"), "hides files of the chart", "bazel run //:gazelle")
	w.must("run", "//:gazelle")
	w.must("build", "//helm")
	harness.Expect(t, w.read("bazel-bin/helm/helm.yaml"), "name: more", "name: own", "name: new")
}

//go:build bazel

package bazel

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/corpus"
)

const gazelleDependency = `bazel_dep(name = "gazelle", version = "0.47.0")` + "\n"

const gazelleRoot = `load("@gazelle//:def.bzl", "gazelle")

# gazelle:kustomize_render all
gazelle(name = "gazelle", gazelle = "@rules_krm//tools/gazelle:binary")
`

func TestGazelleAdoptsTheCorpus(t *testing.T) {
	all := harness.Corpus(t)
	w := enter(t, map[string]string{
		"MODULE.bazel": bazel.LocalModule() + ownGo + gazelleDependency,
		"BUILD.bazel":  gazelleRoot,
	})
	harness.Must(t, os.CopyFS(w.Dir, os.DirFS(all.Dir)))
	w.must("run", "//:gazelle")
	targets := map[string]string{}
	for label := range strings.FieldsSeq(w.must("query", `kind("kustomize_build rule", //...)`).Output) {
		dir, _, _ := strings.Cut(strings.TrimPrefix(label, "//"), ":")
		targets[dir] = label
	}

	messages := w.mustFail("build", "--keep_going", "--strategy=KustomizeBuild=sandboxed", uncached, "//...")
	for _, row := range all.Rows {
		_, name, _ := strings.Cut(targets[row.Dir], ":")
		manifest, err := os.ReadFile(filepath.Join(w.Dir, "bazel-bin", row.Dir, name+".yaml"))
		if corpus.Hash(string(manifest)) != row.SHA256 {
			t.Errorf("%s has another hash: %v\n%s", row.Dir, err, messageOf(targets[row.Dir], messages))
		}
	}
	for _, failure := range all.Failures {
		if label, rendered := targets[failure.Dir]; rendered {
			harness.Expect(t, messageOf(label, messages), wordsFor(failure.Cause)...)
		}
	}

	generated := snapshot(t, w.Dir)
	w.must("run", "//:gazelle")
	if !maps.Equal(generated, snapshot(t, w.Dir)) {
		t.Error("a second run of gazelle changed something")
	}
}

// wordsFor returns what an error must say, for a cause in failing.tsv.
func wordsFor(cause string) []string {
	words := strings.Fields(cause)
	switch last := words[len(words)-1]; {
	case cause == "remote":
		return []string{"kustomize_remote"}
	case last == "(helmCharts)":
		return []string{"helmCharts"}
	case last == "empty":
		return []string{"is empty"}
	case strings.HasPrefix(cause, "missing path"):
		return []string{last, "is not an input"}
	case strings.HasPrefix(cause, "no resource matches patch"):
		kind, _, _ := strings.Cut(last, ".")
		name, _, _ := strings.Cut(path.Base(last), ".")
		return []string{"patch", kind, name}
	case strings.HasPrefix(cause, "generator has no"):
		return words[3:5]
	}
	return []string{cause}
}

func TestGazelleKeepsRendersMinimal(t *testing.T) {
	files := examples(t)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return !strings.HasPrefix(name, "deploy/") || path.Base(name) == "BUILD.bazel"
	})
	files["MODULE.bazel"] = bazel.LocalModule() + ownGo + gazelleDependency
	files["BUILD.bazel"] = strings.Replace(gazelleRoot, "kustomize_render all", "kustomize_golden on", 1)
	files["staging/kustomization.yaml"] = "namespace: staging\nresources: [../deploy/base]\n"
	files["staging/notes.yaml"] = "# No kustomization reads this.\n"
	w := enter(t, files)
	w.must("run", "//:gazelle")
	w.must("run", "//:update_goldens")
	w.must("test", "//...", uncached)

	builds := []string{"//deploy", "//deploy/base", "//staging"}
	w.rendered(builds...)
	for file, want := range map[string][]string{
		"deploy/metrics/port.yaml": {"//deploy:deploy"},
		"deploy/base/service.yaml": {"//deploy/base:base", "//deploy:deploy", "//staging:staging"},
		"staging/notes.yaml":       nil,
	} {
		w.write(map[string]string{file: w.read(file) + nonce()})
		if got := w.rendered(builds...); !slices.Equal(got, want) {
			t.Errorf("an edit to %s rendered %v, want %v", file, got, want)
		}
	}
	// This is the query that docs/ci.md gives.
	affected := w.must("query", "--noimplicit_deps",
		`kind("kustomize_(build|overlay) rule", rdeps(kind("kustomize_(build|overlay) rule", //...), set(deploy/metrics/port.yaml)))`).Output
	if affected != "//deploy:deploy\n" {
		t.Errorf("the query lists %q", affected)
	}

	w.must("run", "//:gazelle", "--", "-mode=diff")
	w.edit("staging/kustomization.yaml", "base]", "base, notes.yaml]")
	harness.Expect(t, w.mustFail("run", "//:gazelle", "--", "-mode=diff"), `+        "notes.yaml",`)
}

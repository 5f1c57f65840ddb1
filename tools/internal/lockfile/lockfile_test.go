package lockfile

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tools/internal/source"
)

// version1 has every field of the first format. Users have stored such files, so it is never edited.
//
//go:embed version1.json
var version1 string

func inWorkspace(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestVersion1OpensWholeAndServesItsReferences(t *testing.T) {
	stored, err := Read(inWorkspace(t, map[string]string{"lock": version1}), "lock")
	if err != nil || string(stored.Format()) != version1 {
		t.Fatalf("%v:\n%s", err, stored.Format())
	}
	for reference, want := range map[Reference]string{
		{Chart: source.Chart{Repo: "https://charts.example.com/", Name: "queue", Version: "^1.0"}}:   "chart_queue_1.0_98df59bd",
		{Chart: source.Chart{Repo: "oci://registry.example.com/charts", Name: "cache", Devel: true}}: "chart_cache_2a6d03d4",
		{Chart: source.Chart{Repo: "oci://registry.example.com/charts", Name: "cache"}}:              "",
		{File: "https://files.example.com/v1/operator.yaml"}:                                         "file_operator.yaml_7c47e82e",
		{Base: "https://files.example.com/v1/operator.yaml"}:                                         "file_operator.yaml_7c47e82e",
		{Base: "git@git.example.com:shop/platform//plain?version=v1"}:                                "git_platform_v1_564f36fc",
		{Base: "git@git.example.com:shop/platform//other?version=v1"}:                                "",
		{Base: "https://git.example.com/shop/policies?submodules=false"}:                             "git_policies_78b96830",
		{Base: "https://git.example.com/shop/policies"}:                                              "",
	} {
		if pin, found := stored.Find(reference); found != (want != "") || found && pin.Name != want {
			t.Errorf("%v gave %v, %t", reference, pin, found)
		}
	}
}

func TestAnEditedFileIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range [][3]string{
		{`"ref": "v1"`, `"ref": "v2"`, "the entry git_platform_v1_564f36fc has been edited"},
		{`"version": "^1.0"`, `"version": "^2.0"`, "the entry chart_queue_1.0_98df59bd has been edited"},
		{strings.Repeat("2", 40), "--upload-pack=true", "the entry git_platform_v1_564f36fc has been edited"},
		{strings.Repeat("e", 64), "", "the entry file_operator.yaml_7c47e82e has been edited"},
		{`"resolved"`, `"resolve"`, `unknown field "resolve"`},
		{`"version": 1,`, ``, "has no format version"},
		{`"version": 1,`, `"version": 1`, "lock:3: this is not a lock file"},
		{version1, `{"version": 1, "git": null}`, "this is not a lock file"},
	} {
		_, err := Read(inWorkspace(t, map[string]string{"lock": strings.Replace(version1, c[0], c[1], 1)}), "lock")
		if !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s gave: %v", c[1], err)
		}
	}
}

func TestSettingsAreReadAsBazelReadsThem(t *testing.T) {
	const extension = `pins = use_extension("@krm_rules//rules:extensions.bzl", "krm", dev_dependency = True)` + "\n"
	got, err := ReadSettings(inWorkspace(t, map[string]string{
		"MODULE.bazel": "pins = use_extension(\"//:own.bzl\", \"pins\")\npins.lock(file = \"other\")\ninclude(\"//:krm.MODULE.bazel\")\n" +
			"bazel_dep(name = \"rules_krm\")\nlocal_path_override(module_name = \"shared\", path = \"../shared\")",
		"krm.MODULE.bazel": extension + "HELM = \"v4.2.0\"\npins.lock(file = \"@//deploy:krm.lock.json\")\npins.helm(version = HELM)\nuse_repo(pins, own = \"krm\")",
	}))
	if text := fmt.Sprint(got, err); text != "{true map[shared:../shared] deploy/krm.lock.json own 4.2.0  krm.MODULE.bazel:4} <nil>" {
		t.Errorf("got %s", text)
	}
	_, err = ReadSettings(inWorkspace(t, map[string]string{"MODULE.bazel": extension + `pins.lock(file = "//:" + NAME)`}))
	if !strings.Contains(fmt.Sprint(err), "MODULE.bazel:2: the lock tool and gazelle cannot work out the file of pins.lock") {
		t.Errorf("got %v", err)
	}
}

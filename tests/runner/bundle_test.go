//go:build unix

package runner

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/stock"
)

// makeBundle runs the action on manifests by their keys, and returns its directory.
func makeBundle(t *testing.T, hooks string, manifests map[string]string) (string, harness.Result) {
	dir, files := t.TempDir(), map[string]string{}
	for key, text := range manifests {
		name := fmt.Sprint(len(files), ".yaml")
		line, err := json.Marshal(map[string]string{"key": key, "manifest": name})
		harness.Must(t, err)
		files[name], files["params"] = text, files["params"]+string(line)+"\n"
	}
	harness.Write(t, dir, files)
	return filepath.Join(dir, "out"), harness.Run(t, harness.Tested().Command(dir, nil, "bundle", "//shop:app", "out", "--hooks="+hooks, "@params"))
}

func namedMap(name, value string) string {
	return "apiVersion: v1\ndata:\n  key: " + value + "\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func TestTheCLIBuildsABundleToTheSameBytes(t *testing.T) {
	manifests := map[string]string{
		"empty": "", "unsorted/ü x": namedMap("z", `"on"`) + "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n",
		"names": strings.Join([]string{namedMap("a:B", "a"), namedMap("a:b", "a"), namedMap("a..b", "|\n    ---\n    a"), namedMap("kustomization", "a")}, "---\n"),
	}
	dir, result := makeBundle(t, "", manifests)
	for key, want := range manifests {
		if got, err := stock.Build(filepath.Join(dir, key), false); got != want || err != nil {
			t.Errorf("%s gives %v:\n%s%s", key, err, got, result)
		}
	}
}

func TestABundleRefusesKeysThatOverlapOrLeave(t *testing.T) {
	for keys, want := range map[string]string{
		"a,a/b/c": `"a" and "a/b/c" overlap`, ".,a": "overlap", "Prod/a,prod/b": "ignore case",
		"../a": "no directory inside", "a/../../b": "no directory inside", "/a": "no directory inside", "": "no directory inside", "a/": "no directory inside",
		`a\..\..`: "on every system", "C:/a": "on every system", "a/.GIT": "on every system", "nul": "on every system", ".krm-bundles": "on every system",
	} {
		manifests := map[string]string{}
		for key := range strings.SplitSeq(keys, ",") {
			manifests[key] = namedMap("a", "a")
		}
		dir, result := makeBundle(t, "", manifests)
		harness.Expect(t, result.String(), "exit 1", "//shop:app: builds: ", want)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: it wrote something", keys)
		}
	}
}

func hookOf(name, events string) string {
	return namedMap(name, "a") + "  annotations:\n    helm.sh/hook: " + events + "\n"
}

func TestABundleHasHooksThatNoInstallRunsOnlyIfAsked(t *testing.T) {
	manifests := map[string]string{"prod": strings.Join([]string{
		hookOf("wipe", "pre-delete"), hookOf("check", "test"), hookOf("undo", "pre-rollback,post-rollback"),
		hookOf("migrate", "pre-upgrade,pre-rollback"), namedMap("settings", "a"),
	}, "---\n")}
	_, result := makeBundle(t, "", manifests)
	harness.Expect(t, result.String(), "exit 1", `"prod"`, "| ConfigMap wipe, a pre-delete hook", "| ConfigMap check", "| ConfigMap undo",
		`hooks = "drop"`, `hooks = "keep"`, "!migrate")
	for choice, want := range map[string][]string{"drop": {"!wipe", "!check", "!undo"}, "keep": {"wipe", "check", "undo"}} {
		dir, _ := makeBundle(t, choice, manifests)
		built, err := stock.Build(filepath.Join(dir, "prod"), false)
		harness.Must(t, err)
		harness.Expect(t, built, append(want, "migrate", "settings")...)
	}
}

func TestABundleTakesEncryptedValuesOnlyInWholeResources(t *testing.T) {
	const value = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
	const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n"
	_, result := makeBundle(t, "", map[string]string{"prod": secret + "data:\n  PASSWORD: " + base64.StdEncoding.EncodeToString([]byte(value)) + "\n"})
	harness.Expect(t, result.String(), "exit 1", "still encrypted", "| Secret db: data.PASSWORD")
	_, result = makeBundle(t, "", map[string]string{"prod": secret + "stringData:\n  PASSWORD: " + value + "\nsops:\n  mac: " + value + "\n"})
	harness.Expect(t, result.String(), "exit 0")
}

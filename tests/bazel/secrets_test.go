//go:build bazel

package bazel

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

// readers take the example's secret in each way that there is, and give it to Secrets and ConfigMaps with hashes.
const readers = `
-- readers/BUILD.bazel --
filegroup(name = "between", srcs = ["//shop"])

kustomize_build(name = "embeds", kustomization = "embeds/kustomization.yaml", mounts = {"embeds/shop.yaml": ":between"})

kustomize_library(name = "library", deps = ["//shop"])

kustomize_build(name = "overlay", kustomization = "overlay/kustomization.yaml", deps = [":library"])

[kustomize_test(name = name + "_test", build = name, golden = name + ".golden.yaml") for name in ["embeds", "overlay"]]

kustomize_update(name = "update", tests = ["//shop:shop_test", ":embeds_test", ":overlay_test"])
-- readers/embeds/kustomization.yaml --
configMapGenerator: [{name: rendered, files: [shop.yaml]}]
-- readers/overlay/kustomization.yaml --
resources: [../../shop]
configMapGenerator: [{name: copy, literals: [url=db:TBD, mode=fast]}]
replacements:
- source: {kind: Secret, fieldPath: stringData.password}
  targets: [{select: {kind: ConfigMap}, fieldPaths: [data.url], options: {delimiter: ":", index: 1}}]
`

var codeBlock = regexp.MustCompile("(?s)```\\w+\n(.*?)```")

// A vault is the example of docs/secrets.md, with real sops and age.
type vault struct {
	workspace
	// encrypt is the page's command, and golden the one that it shows.
	encrypt, golden string
	passwords       []string
}

func enterVault(t *testing.T) *vault {
	sops, err := exec.LookPath("sops")
	harness.Must(t, err)
	files := archives.Unpack(readers)
	files["readers/BUILD.bazel"] = loadRules + files["readers/BUILD.bazel"]
	files["MODULE.bazel"] = testedModule(t) +
		fmt.Sprintf(`use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")(name = "sops", executable = True, url = %q)`, "file://"+sops)
	v := &vault{}
	var commands []string
	for _, block := range codeBlock.FindAllStringSubmatch(harness.Read(t, checkout.Path("docs/secrets.md")), -1) {
		switch first, _, _ := strings.Cut(block[1], "\n"); {
		case strings.HasPrefix(first, "age-keygen"):
			commands = strings.Split(block[1], "\n")
		case strings.HasPrefix(first, "# The build"):
			v.golden = block[1]
		case strings.HasPrefix(first, "# "):
			files[first[2:]] = block[1]
		}
	}
	v.workspace, v.encrypt = enter(t, files), commands[1]
	v.edit("shop/BUILD.bazel", `plugins = [":sops"],`, `plugins = [":sops"], visibility = ["//visibility:public"],`)
	t.Setenv("SOPS_AGE_KEY_FILE", filepath.Join(t.TempDir(), "key.txt"))
	command(t, v.Dir, "sh", "-c", commands[0])
	// The runner comes from the cache that all tests share.
	v.must("build", "//shop:sops", "@rules_krm//tools/krm")
	return v
}

// store encrypts a Secret that has a new password under each key, and returns the password.
func (v *vault) store(keys ...string) string {
	password, secret := rand.Text(), "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n"
	for _, key := range keys {
		secret += "  " + key + ": " + password + "\n"
	}
	v.write(map[string]string{"db.yaml": secret})
	command(v.t, v.Dir, "sh", "-c", v.encrypt)
	harness.Must(v.t, os.Remove(filepath.Join(v.Dir, "db.yaml")))
	v.passwords = append(v.passwords, password)
	return password
}

// leaks returns the names of the texts that hold any of the passwords, or a form of one.
func (v *vault) leaks(places ...map[string]string) (names []string) {
	for _, password := range v.passwords {
		for _, form := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))[:32], fmt.Sprintf("%x", sha256.Sum256([]byte(password)))} {
			for _, texts := range places {
				for name, text := range texts {
					if strings.Contains(text, form) {
						names = append(names, name)
					}
				}
			}
		}
	}
	return names
}

func TestADecryptedValueReachesNoCacheGoldenOrLog(t *testing.T) {
	v := enterVault(t)
	cache, logs := t.TempDir(), map[string]string{}
	run := func(wantCode int, verb string, args ...string) string {
		t.Helper()
		result := v.try(verb, append([]string{"--disk_cache=" + cache}, args...)...)
		if logs[fmt.Sprint(len(logs), verb, args)] = result.String(); result.Code != wantCode {
			t.Fatal(result)
		}
		return result.String()
	}
	password := v.store("password")
	harness.Expect(t, run(1, "build", "--action_env=SOPS_AGE_KEY_FILE=/no/such/key", "//shop"), "//shop:sops", "$SOPS_AGE_KEY_FILE")
	run(0, "build", "--output_groups=+split,+blame", "//...")
	harness.Expect(t, run(0, "run", "//readers:update"), "!warning")
	harness.Expect(t, v.must("run", "--disk_cache="+cache, "//shop:shop.print").Output, "password: "+password)
	goldens := func() string { return v.read("readers/embeds.golden.yaml") + v.read("readers/overlay.golden.yaml") }
	harness.Expect(t, goldens(), "name: rendered-<hash>", "name: copy-<hash>", "url: db:<secret>", "mode: fast")
	if got := v.read("shop/shop.golden.yaml"); got != v.golden {
		t.Errorf("the golden is not the one in the docs:\n%s", got)
	}

	v.store("password")
	run(0, "test", "//...")
	v.store("password", "token")
	harness.Expect(t, run(3, "test", "--test_output=all", "//..."), "+  token: <secret>")
	testLogs := snapshot(t, filepath.Join(v.Dir, "bazel-testlogs")+"/")
	harness.Expect(t, testLogs["shop/shop_test/test.xml"], "token")
	if found := v.leaks(snapshot(t, cache), snapshot(t, v.Dir), testLogs, logs); len(found) > 0 {
		t.Errorf("a password is in %q", found)
	}

	// Without the mark, the same search finds it, and an update warns the first time.
	v.edit("shop/BUILD.bazel", "sensitive = True", `data = ["key.txt"], env = {"SOPS_AGE_KEY_FILE": "$(abspath key.txt)"}`)
	v.edit("shop/BUILD.bazel", `env_inherit = ["SOPS_AGE_KEY_FILE"],`, "")
	v.write(map[string]string{"shop/key.txt": harness.Read(t, os.Getenv("SOPS_AGE_KEY_FILE"))})
	harness.Expect(t, run(3, "test", "--test_output=all", "//shop:shop_test"), "no longer sensitive")
	harness.Expect(t, run(0, "run", "//shop:shop_test.update"), "warning: shop/shop.golden.yaml now holds secret values that a program made, in Secret shop/db")
	v.edit("shop/kustomization.yaml", "namespace: shop", "namespace: moved")
	harness.Expect(t, run(0, "run", "//shop:shop_test.update"), "Updated", "!warning")
	if len(v.leaks(snapshot(t, cache))) == 0 || len(v.leaks(snapshot(t, v.Dir))) == 0 || len(v.leaks(logs)) > 0 {
		t.Errorf("want the password in the cache and the golden, and in none of %q", v.leaks(logs))
	}
}

func TestRemoteExecutorGetsNothingSensitive(t *testing.T) {
	v, store := enterVault(t), t.TempDir()
	v.store("password")
	v.must("run", "//readers:update")
	v.store("password")
	result, spawns := v.logged("test", startExecutor(t, store), "--disk_cache=", "--output_groups=+split", "//...")
	local := map[string]int{}
	for _, entry := range spawns {
		if !strings.HasPrefix(entry.Runner, "remote") {
			local[entry.Mnemonic]++
		}
	}
	if result.Code != 0 || local["KustomizeBuild"] != 3 || local["KustomizeSplit"] != 3 || local["TestRunner"] != 3 {
		t.Errorf("these ran: %v\n%s", spawns, result)
	}
	if found := v.leaks(snapshot(t, store)); len(found) > 0 {
		t.Errorf("a password is in %q", found)
	}
}

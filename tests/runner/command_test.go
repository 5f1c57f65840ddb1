//go:build unix

package runner

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"rules_krm/tests/harness"
)

var shop = map[string]string{
	"app/kustomization.yaml":  "resources:\n- ../base\n- web.yaml\npatches:\n- path: patch.yaml\nconfigMapGenerator:\n- name: env\n  envs: [site.env]\n",
	"app/web.yaml":            "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n---\napiVersion: v1\nkind: Service\nmetadata:\n  name: db\n",
	"app/patch.yaml":          "apiVersion: v1\nkind: Service\nmetadata:\n  name: db\n  annotations:\n    note: |\n      café\n      menu\n",
	"app/site.env":            "CITY=Zürich\nZONE=1\n",
	"base/kustomization.yaml": "configMapGenerator:\n- name: base\n",
}

func krm(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return harness.Run(t, harness.Tested().Command(dir, nil, args...)).String()
}

func TestExitCodes(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, dir, shop)
	for args, want := range map[string][]string{
		"build app":                          {"exit 0", "name: web"},
		"build app --root .":                 {"exit 0", "name: web"},
		"--help":                             {"exit 0", "Usage: krm build"},
		"build --root app app":               {"exit 1", `"../base" leads out of the root directory`, "--root"},
		"build --root base app":              {"exit 1", "app is not below the root"},
		"build nowhere":                      {"exit 1", "nowhere does not exist"},
		"build .":                            {"exit 1", "has no kustomization.yaml"},
		"":                                   {"exit 2", "Usage"},
		"bake app":                           {"exit 2", `no verb "bake"`},
		"build":                              {"exit 2", "one directory"},
		"build app base":                     {"exit 2", "one directory"},
		"build --enable-exec app":            {"exit 2", "enable-exec"},
		"build --load-restrictor=Little app": {"exit 2", "LoadRestrictionsNone"},
	} {
		harness.Expect(t, krm(t, dir, strings.Fields(args)...), want...)
	}
}

func TestEverySpellingOfADirectoryIsTheSame(t *testing.T) {
	dir := t.TempDir()
	root := dir
	if harness.Tested().IsWindows() {
		home, _ := os.UserHomeDir()
		var err error
		dir, err = os.MkdirTemp(filepath.Join(cmp.Or(os.Getenv("WINEPREFIX"), filepath.Join(home, ".wine")), "drive_c"), "krm")
		harness.Must(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		root = "C:/" + filepath.Base(dir)
		harness.Expect(t, krm(t, dir, "build", "/c/"+filepath.Base(dir)), "exit 1", "/c/"+filepath.Base(dir), "drive letter")
	}
	for _, name := range []string{"plain", "my café"} {
		harness.Write(t, filepath.Join(dir, name), shop)
		want := krm(t, filepath.Join(dir, name), "build", "app")
		harness.Expect(t, want, "exit 0", "name: web")
		slashed := root + "/" + name
		urlPath := "/" + strings.TrimPrefix(slashed, "/")
		spellings := []string{slashed, "file://" + urlPath, (&url.URL{Scheme: "file", Path: urlPath}).String()}
		if harness.Tested().IsWindows() {
			spellings = append(spellings, strings.ReplaceAll(slashed, "/", `\`), "c"+slashed[1:])
		}
		for _, spelling := range spellings {
			for _, got := range []string{krm(t, dir, "build", spelling+"/app"), krm(t, t.TempDir(), "build", "--root", spelling, slashed+"/app")} {
				if got != want {
					t.Errorf("%s gave %s", spelling, got)
				}
			}
		}
	}
}

func TestAbsolutePathsInAKustomizationAreRefused(t *testing.T) {
	for _, reference := range []string{`C:\x`, "C:/x", "file:///C:/x", "/c/x", `\\server\share\x`} {
		for _, field := range []string{"resources: ['%']", "components: ['%']", "patches: [{path: '%'}]", "configMapGenerator: [{name: a, files: ['k=%']}]"} {
			a := newAction(t, map[string]string{"app/kustomization.yaml": strings.Replace(field, "%", reference, 1)})
			harness.Expect(t, a.run().String(), "exit 1", "app/kustomization.yaml:1", `"`+reference+`" is an absolute path`, "!URL")
		}
	}
}

func inUTF16(text string, bigEndian bool) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		if bigEndian {
			unit = unit>>8 | unit<<8
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	want := newAction(t, shop).run().String()
	harness.Expect(t, want, "exit 0", "CITY: Zürich", "café")
	for form, save := range map[string]func(string) string{
		"CRLF":         func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":           func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"UTF-8 mark":   func(text string) string { return "\ufeff" + text },
		"UTF-16 LE":    func(text string) string { return inUTF16(strings.ReplaceAll(text, "\n", "\r\n"), false) },
		"UTF-16 BE":    func(text string) string { return inUTF16(text, true) },
		"with a blank": func(text string) string { return "\n" + text + "\n" },
	} {
		files := map[string]string{}
		for name, content := range shop {
			files[name] = save(content)
		}
		if got := newAction(t, files).run().String(); got != want {
			t.Errorf("%s gave %s", form, got)
		}
	}
	a := newAction(t, shop)
	harness.Write(t, a.path("src"), map[string]string{"app/site.env": "ZONE=1\nCITY=Z\xfcrich\n"})
	harness.Expect(t, a.run().String(), "exit 1", "app/site.env:2", "Save it as UTF-8")
}

func TestControlCharactersReachNoTerminal(t *testing.T) {
	const role = "apiVersion: v1\nkind: Role\nmetadata:\n  name: \"a\\e[2J\\nb\"\n"
	shown := []string{`a\x1b[2J`, "!\x1b"}
	dir := t.TempDir()
	harness.Write(t, dir, map[string]string{
		"twice/kustomization.yaml": "resources: [a.yaml, b.yaml]\n", "twice/a.yaml": role, "twice/b.yaml": role,
		"lost/kustomization.yaml": "resources: [\"a\\e[2J.yaml\"]\n",
	})
	harness.Expect(t, krm(t, dir, "build", "twice"), append(shown, `2J\nb`)...)
	harness.Expect(t, krm(t, dir, "build", "lost"), shown...)

	item := map[string]string{"label": "//shop:app", "name": "golden.yaml", "built": "_main/app.yaml", "golden": "_main/golden.yaml"}
	test := harness.Tested().AsTarget(t, "test", map[string]any{"items": []any{item}}, map[string]string{"app.yaml": role, "golden.yaml": ""})
	harness.Expect(t, harness.Run(t, test.Command(dir, nil)).String(), append(shown, "exit 1", `Role a\x1b[2J\nb`)...)
}

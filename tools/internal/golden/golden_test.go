package golden

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func service(name, port string) string {
	return "apiVersion: v1\nkind: Service\nmetadata:\n  name: " + name + "\n  namespace: shop\nspec:\n  port: " + port + "\n"
}

func secret(password string) string {
	return "apiVersion: v1\ndata:\n  password: " + password + "\n  user: c2FtZQ==\nkind: Secret\nmetadata:\n  name: db\n"
}

func join(documents ...string) string { return strings.Join(documents, "---\n") }

func newTest(t *testing.T, golden, built string) Test {
	dir := t.TempDir()
	test := Test{Label: "//app:test", Name: "golden.yaml", Golden: filepath.Join(dir, "golden.yaml"), Built: filepath.Join(dir, "built.yaml")}
	if err := errors.Join(os.WriteFile(test.Golden, []byte(golden), 0o644), os.WriteFile(test.Built, []byte(built), 0o644)); err != nil {
		t.Fatal(err)
	}
	return test
}

func TestFailureListsEachResourceAndHidesSecrets(t *testing.T) {
	test := newTest(t,
		join(secret("b2xk"), service("gone", "1"), service("same", "1"), service("web", "80")),
		join(secret("bmV3"), service("new", "1"), service("same", "1"), service("web", "81")))
	junit := filepath.Join(t.TempDir(), "test.xml")
	message := test.Run(junit).Error()
	for _, want := range []string{
		"added:   Service shop/new", "removed: Service shop/gone", "changed: Service shop/web", "-  port: 80\n+  port: 81\n",
		"+  password: <secret, as built>", "bazel run //app:test.update",
	} {
		if !strings.Contains(message, want) {
			t.Errorf("missed %q in:\n%s", want, message)
		}
	}
	text, err := os.ReadFile(junit)
	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	if err := errors.Join(err, xml.Unmarshal(text, &report)); err != nil || report.Suite.Tests != 5 || report.Suite.Failures != 4 {
		t.Errorf("%v in:\n%s", err, text)
	}
	if all := message + string(text); slices.ContainsFunc([]string{"b2xk", "bmV3", "c2FtZQ"}, func(value string) bool { return strings.Contains(all, value) }) {
		t.Errorf("a secret is shown in:\n%s", all)
	}
}

func TestGoldenFromAWindowsCheckoutPassesAndIsLeftAlone(t *testing.T) {
	built := join(service("a", "1"), service("b", "2"))
	saved := "\ufeff" + strings.ReplaceAll(built, "\n", "\r\n")
	test := newTest(t, saved, built)
	err := errors.Join(test.Run(""), test.Update(filepath.Dir(test.Golden), io.Discard, io.Discard))
	if after, _ := os.ReadFile(test.Golden); err != nil || string(after) != saved {
		t.Errorf("%v, and the golden is now %q", err, after)
	}
}

func TestFailedUpdateLeavesNothing(t *testing.T) {
	test := newTest(t, "", service("a", "1"))
	workspace := t.TempDir()
	if err := os.MkdirAll(filepath.Join(workspace, test.Name, "in the way"), 0o755); err != nil {
		t.Fatal(err)
	}
	err := test.Update(workspace, io.Discard, io.Discard)
	if entries, _ := os.ReadDir(workspace); err == nil || len(entries) != 1 {
		t.Errorf("got %v, with %v", err, entries)
	}
}

func TestNoFailureShowsACopyOfASecret(t *testing.T) {
	const stored = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  pw: SEKRET-%[1]s\n"
	const copied = "apiVersion: v1\ndata:\n  url: db://me/SEKRET-%s\n  mode: %[1]s-mode\nkind: ConfigMap\nmetadata:\n  name: copy\n"
	exported := strings.Replace(stored, "metadata:\n", "metadata:\n  annotations:\n    last-applied: |\n      "+`{"stringData":{"pw":"SEKRET-before-%[1]s"}}`+"\n", 1)
	old, built := fmt.Sprintf(stored, "old"), fmt.Sprintf(stored, "new")
	for name, c := range map[string]struct{ golden, built, shown string }{
		"in an annotation":    {fmt.Sprintf(exported, "old"), fmt.Sprintf(exported, "new"), "+  pw: <secret, as built>"},
		"in another resource": {join(fmt.Sprintf(copied, "old"), old), join(fmt.Sprintf(copied, "new"), built), "+  mode: new-mode"},
		"in a comment":        {built + "  # pw: SEKRET-old\n", built, "comments or formatting differ"},
		"commented out":       {service("a", "1") + "# stringData: {pw: SEKRET-old}\n", service("a", "2"), "+  port: 2"},
		"with no separator":   {service("a", "1") + old, join(service("a", "1"), built), `a missing "---"`},
		"in a merge conflict": {"<<<<<<< ours\n" + old + "=======\n" + built + ">>>>>>> theirs\n", built, "a merge conflict"},
		"in lower case":       {strings.Replace(old, "Secret", "secret", 1), built, "-  pw: <secret>"},
		"in a List":           {"kind: List\nitems:\n- {kind: Secret, stringData: {pw: SEKRET-old}}\n", built, "pw: <secret>"},
	} {
		junit := filepath.Join(t.TempDir(), "test.xml")
		message := fmt.Sprint(newTest(t, c.golden, c.built).Run(junit))
		report, err := os.ReadFile(junit)
		if err != nil || !strings.Contains(message, c.shown) || strings.Contains(message+string(report), "SEKRET") {
			t.Errorf("%s: %v\n%s\n%s", name, err, message, report)
		}
	}
}

func TestUpdateWarnsOnlyOfNewValuesFromPrograms(t *testing.T) {
	for _, c := range []struct {
		golden, fromPrograms string
		warns                bool
	}{
		{"", "Secret db\n", true},
		{secret("b2xk"), "Secret db\n", true},
		{secret("bmV3"), "Secret db\n", false},
		{"", "Secret other\n", false},
	} {
		test := newTest(t, c.golden, join(secret("bmV3"), service("a", "1")))
		test.ProgramSecrets = filepath.Join(t.TempDir(), "list")
		var warnings strings.Builder
		err := errors.Join(os.WriteFile(test.ProgramSecrets, []byte(c.fromPrograms), 0o644), test.Update(filepath.Dir(test.Golden), io.Discard, &warnings))
		if err != nil || strings.Contains(warnings.String(), "in Secret db.") != c.warns {
			t.Errorf("%+v: %v: %s", c, err, &warnings)
		}
	}
}

package review

import (
	"fmt"
	"strings"
	"testing"
)

// expect takes the parts that a text must have, and after "!" those that it must not.
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if wanted, isNegated := strings.CutPrefix(part, "!"); strings.Contains(text, wanted) == isNegated {
			t.Errorf("%q does not hold for:\n%.3000s", part, text)
		}
	}
}

func resource(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s", apiVersion, kind, name, rest)
}

func configMap(name, value string) string {
	return resource("v1", "ConfigMap", name, "data:\n  key: "+value+"\n")
}

func deployment(selector, pod string) string {
	return resource("apps/v1", "Deployment", "web", "spec:\n"+selector+"  template:\n    spec:\n"+pod)
}

func rendered(documents ...string) *Render {
	return &Render{Manifest: strings.Join(documents, "---\n")}
}

func TestTheReportStartsWithATableOfWhatDiffers(t *testing.T) {
	r := Report{Base: "main", BasesLeftOut: 2}
	r.Add("//a:same", rendered(configMap("a", "1")), rendered(configMap("a", "1")))
	r.Add("//a:edited", rendered(configMap("a", "1"), configMap("b", "1")), rendered(configMap("a", "2"), configMap("c", "1"), configMap("d", "2")))
	r.Add("//a:new", nil, rendered(configMap("a", "3")))
	r.Add("//a:gone", rendered(configMap("a", "4")), nil)
	r.Add("//a:empty", nil, rendered())
	r.Add("//a:broken", rendered(configMap("a", "1")), &Render{Failure: "a.yaml:1: wrong"})
	r.Add("//a:mended", &Render{Failure: "b.yaml:2: wrong"}, rendered())
	const want = `Overlay     Added  Changed  Removed  Note
//a:broken      -        -        -  broken in the working tree
//a:mended      -        -        -  broken at the base
//a:edited      2        1        1
//a:new         1        0        0  new
//a:gone        0        0        1  gone
//a:empty       0        0        0  new

Compared with main: 6 overlays differ, and 1 is unchanged. Left out, unless you pass -bases: 2 builds that only serve as bases.

Broken in the working tree (//a:broken)
    a.yaml:1: wrong

Broken at the base (//a:mended)
    b.yaml:2: wrong

Changed: ConfigMap a (//a:edited)
--- base: ConfigMap a
+++ working tree: ConfigMap a
`
	if got := r.Text(false); !strings.HasPrefix(got, want) || !r.Differs() {
		t.Errorf("got:\n%s", got)
	}
	expect(t, r.Text(true), "\x1b[31m-  key: 1\x1b[0m\n\x1b[32m+  key: 2\x1b[0m\n")
}

func TestNoDifferenceIsOneLine(t *testing.T) {
	r := Report{Base: "main"}
	r.Add("//a", rendered(configMap("a", "1")), rendered(configMap("a", "1")))
	const want = "Compared with main: 0 overlays differ, and 1 is unchanged.\n"
	if r.Differs() || r.Text(true) != want || strings.ReplaceAll(r.Markdown(), "`", "") != want {
		t.Errorf("got %q and %q", r.Text(true), r.Markdown())
	}
}

func TestOnlyTheSameChangeIsShownOnce(t *testing.T) {
	pod := func(containers ...string) string {
		return deployment("", "      containers:\n      - "+strings.Join(containers, "\n      - ")+"\n")
	}
	container := func(name, image string) string { return "image: " + image + "\n        name: " + name }
	mounting := func(name string) string {
		return deployment("", "      volumes:\n      - configMap:\n          name: "+name+"\n")
	}
	role := func(first, second string) string {
		return resource("v1", "Role", "a", "rules:\n- resources: [pods]\n  verbs: "+first+"\n- resources: [secrets]\n  verbs: "+second+"\n")
	}
	for name, c := range map[string]struct {
		// These are before and after in one overlay, and then in the other.
		texts  [4]string
		isSame bool
	}{
		"other names":         {[4]string{configMap("prod-a", "1"), configMap("prod-a", "2"), configMap("dev-a", "1"), configMap("dev-a", "2")}, true},
		"other hashes":        {[4]string{configMap("a-2222222222", "1"), configMap("a-4444444444", "2"), configMap("b-5555555555", "1"), configMap("b-6666666666", "2")}, true},
		"references to those": {[4]string{mounting("a-2222222222"), mounting("a-4444444444"), mounting("b-5555555555"), mounting("b-6666666666")}, true},
		"added":               {[4]string{"", configMap("prod-a", "1"), "", configMap("dev-a", "1")}, true},
		"another position":    {[4]string{pod(container("a", "v1")), pod(container("a", "v2")), pod(container("z", "z"), container("a", "v1")), pod(container("z", "z"), container("a", "v2"))}, true},
		"other new values":    {[4]string{configMap("a", "1"), configMap("a", "2"), configMap("a", "1"), configMap("a", "3")}, false},
		"other old values":    {[4]string{configMap("a", "1"), configMap("a", "3"), configMap("a", "2"), configMap("a", "3")}, false},
		"added with others":   {[4]string{"", configMap("a", "1"), "", configMap("a", "2")}, false},
		"another reference":   {[4]string{mounting("a-2222222222"), mounting("a-4444444444"), mounting("a-2222222222"), mounting("b-4444444444")}, false},
		"another container":   {[4]string{pod(container("a", "v1")), pod(container("a", "v2")), pod(container("b", "v1")), pod(container("b", "v2"))}, false},
		"another rule":        {[4]string{role("[]", "[]"), role("[get]", "[]"), role("[]", "[]"), role("[]", "[get]")}, false},
		"another kind":        {[4]string{"", resource("v1", "A", "a", ""), "", resource("v1", "B", "a", "")}, false},
	} {
		var r Report
		r.Add("//one", rendered(c.texts[0]), rendered(c.texts[1]))
		r.Add("//two", rendered(c.texts[2]), rendered(c.texts[3]))
		text := r.Text(false)
		if isSame := strings.Count(text, "\n--- base") == 1 && strings.Contains(text, "\n  in //one") && strings.Contains(text, "\n  in //two"); isSame != c.isSame {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestDangerComesFirst(t *testing.T) {
	selector := func(value string) string { return "  selector:\n    app: " + value + "\n" }
	service := func(value string) string { return resource("v1", "Service", "web", "spec:\n"+selector(value)) }
	for name, c := range map[string]struct{ before, after, want string }{
		"a namespace":        {resource("v1", "Namespace", "shop", ""), "", "Danger: removed with all that it holds: Namespace shop"},
		"a claim":            {resource("v1", "PersistentVolumeClaim", "db", ""), "", "Danger: removed"},
		"a definition":       {resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", ""), "", "Danger: removed"},
		"a selector":         {deployment(selector("a"), ""), deployment(selector("b"), ""), "Danger: the selector of a workload changed: Deployment web"},
		"a first selector":   {deployment("", ""), deployment(selector("b"), ""), "Danger: the selector"},
		"another's kind":     {resource("example.com/v1", "Namespace", "shop", ""), "", "Changed: ConfigMap first"},
		"an added one":       {"", resource("v1", "Namespace", "shop", ""), "Changed: ConfigMap first"},
		"a Service":          {service("a"), service("b"), "Changed: ConfigMap first"},
		"a pod's own change": {deployment(selector("a"), ""), deployment(selector("a"), "      hostname: a\n"), "Changed: ConfigMap first"},
	} {
		var r Report
		r.Add("//a", rendered(configMap("first", "1")), rendered(configMap("first", "2")))
		r.Add("//b", rendered(c.before), rendered(c.after))
		if parts := strings.Split(r.Text(false), "\n\n"); !strings.HasPrefix(parts[2], c.want) {
			t.Errorf("%s: the first change is:\n%s", name, parts[2])
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	secret := func(name, value string) string {
		return resource("v1", "Secret", name, "stringData:\n  password: "+value+"\n")
	}
	var r Report
	r.Add("//plain", rendered(secret("db", "hidden-0ld"), configMap("url", "db://hidden-0ld")), rendered(secret("db", "hidden-n3w"), configMap("url", "db://hidden-n3w")))
	r.Add("//new", nil, rendered(secret("db", "hidden-first")))
	// One side is enough, since the other may hold the same values.
	r.Add("//decrypted", rendered(secret("key-2222222222", "a"), configMap("b", "hidden-1")),
		&Render{Sensitive: true, Manifest: rendered(secret("key-4444444444", "b"), configMap("b", "hidden-2")).Manifest})
	for _, report := range []string{r.Text(false), r.Markdown()} {
		expect(t, report, "!hidden-", "!2222222222", "!4444444444", "+  password: <secret, as working tree>", "Changed, in a sensitive build", "ConfigMap b", "Secret key-")
	}
}

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	var r Report
	r.Add("//a", nil, rendered(configMap(`"a\e[2J\nb"`, "x\u202ey")))
	r.Add("//b", nil, &Render{Failure: "one\rtwo\x1b[1A"})
	expect(t, r.Text(false), "!\x1b", "!\r", "!\u202e", `ConfigMap a\x1b[2J\nb`, `x\u202ey`, `one\rtwo`)
}

package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func service(name, port string) string {
	return "apiVersion: v1\nkind: Service\nmetadata:\n  name: " + name + "\nspec:\n  port: " + port + "\n"
}

func join(documents ...string) string { return strings.Join(documents, "---\n") }

func compared(before, after string) []Result {
	return Manifests(Side{"old", before}, Side{"new", after})
}

func TestEachResourceGetsAVerdict(t *testing.T) {
	results := compared(
		join(service("gone", "1"), service("web", "80"), service("same", "1")),
		join(service("same", "1"), service("web", "81"), service("fresh", "1")))
	var got []string
	for _, result := range results {
		got = append(got, fmt.Sprint(result.Subject, " ", result.Verdict))
	}
	want := []string{"Service same same", "Service web changed", "Service fresh added", "Service gone removed", "the order of the resources changed"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	if diff := results[1].Diff; !strings.HasPrefix(diff, "--- old: Service web\n+++ new: Service web\n") || !strings.Contains(diff, "-  port: 80\n+  port: 81\n") {
		t.Errorf("the diff is:\n%s", diff)
	}
}

func TestAResourceIsPairedWithItsPredecessor(t *testing.T) {
	resource := func(apiVersion, name string) string {
		return "apiVersion: " + apiVersion + "\nkind: Thing\nmetadata:\n  name: " + name + "\n"
	}
	for name, c := range map[string]struct {
		before, after string
		want          []Verdict
	}{
		"a new hash":     {resource("v1", "a-2456789bcd"), resource("v1", "a-fghkmt2456"), []Verdict{Changed}},
		"a first hash":   {resource("v1", "a"), resource("v1", "a-fghkmt2456"), []Verdict{Changed}},
		"a new version":  {resource("x.io/v1beta1", "a"), resource("x.io/v1", "a"), []Verdict{Changed}},
		"another group":  {resource("x.io/v1", "a"), resource("y.io/v1", "a"), []Verdict{Added, Removed}},
		"another name":   {resource("v1", "a-2456789bcd"), resource("v1", "b-2456789bcd"), []Verdict{Added, Removed}},
		"a word":         {resource("v1", "a-production"), resource("v1", "a-playground"), []Verdict{Added, Removed}},
		"a longer one":   {resource("v1", "a-2456789bcdf"), resource("v1", "a-fghkmt24567"), []Verdict{Added, Removed}},
		"the exact name": {resource("v1", "a-2456789bcd"), join(resource("v1", "a-fghkmt2456"), resource("v1", "a-2456789bcd")), []Verdict{Added, Same}},
	} {
		var got []Verdict
		for _, result := range compared(c.before, c.after) {
			got = append(got, result.Verdict)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestASecretShowsOnlyWhichValuesDiffer(t *testing.T) {
	const secret = "kind: Secret\nmetadata:\n  name: db\nstringData:\n  password: %s\n  user: hidden-same\n"
	diff := compared(fmt.Sprintf(secret, "hidden-old"), fmt.Sprintf(secret, "hidden-new"))[0].Diff
	if want := "-  password: <secret, as old>\n+  password: <secret, as new>\n   user: <secret>\n"; !strings.HasSuffix(diff, want) || strings.Contains(diff, "hidden") {
		t.Errorf("the diff is:\n%s", diff)
	}
}

func FuzzEveryDifferenceShows(f *testing.F) {
	a, b := service("a", "1"), service("b", "2")
	for _, before := range []string{join(a, b), join(b, a), join(a, b, b), join(a, b, ""), "# note\n" + join(a, b), "", "<<<<<<< HEAD\n"} {
		f.Add(before, join(a, b))
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if differs := slices.ContainsFunc(compared(before, after), Result.Differs); differs != (before != after) {
			t.Errorf("a difference was found: %t", differs)
		}
	})
}

// Package compare tells how two manifests differ, resource by resource, and shows no Secret's value.
package compare

import (
	"cmp"
	"slices"

	udiff "github.com/aymanbagabas/go-udiff"

	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/secrets"
)

// A Verdict says how a resource differs between two manifests.
type Verdict string

// The verdicts.
const (
	Same    Verdict = "same"
	Added   Verdict = "added"
	Removed Verdict = "removed"
	Changed Verdict = "changed"
)

// A Result is the verdict on one resource, with a unified diff unless it is the same.
type Result struct {
	Subject string
	Verdict Verdict
	Diff    string
	// ID is zero if the subject is no resource.
	ID manifest.ID
	// Before and After are the texts that Diff compares, with their secrets hidden.
	Before, After string
}

// A Side is a manifest, with the name that diffs call it by.
type Side struct{ Name, Text string }

// Manifests judges every resource of either side. If the texts differ, so does some result.
func Manifests(before, after Side) []Result {
	c := comparison{before.Name, after.Name, &secrets.Set{}}
	wanted, built := manifest.Documents(before.Text), manifest.Documents(after.Text)
	if before.Text != after.Text {
		c.learnSecrets(slices.Concat(wanted, built))
	}
	predecessors, isPaired := pair(wanted, built)
	var results []Result
	var newOrder []int
	for i, got := range built {
		if predecessor, found := predecessors[i]; found {
			results, newOrder = append(results, c.judge(Changed, wanted[predecessor], got)), append(newOrder, predecessor)
		} else {
			results = append(results, c.judge(Added, manifest.Document{}, got))
		}
	}
	for i, want := range wanted {
		if !isPaired[i] {
			results = append(results, c.judge(Removed, want, manifest.Document{}))
		}
	}
	if !slices.IsSorted(newOrder) {
		list := func(order []int) (names string) {
			for _, i := range order {
				names += wanted[i].String() + "\n"
			}
			return names
		}
		diff := udiff.Unified(before.Name, after.Name, list(slices.Sorted(slices.Values(newOrder))), list(newOrder))
		results = append(results, Result{Subject: "the order of the resources", Verdict: Changed, Diff: diff})
	}
	if before.Text != after.Text && !slices.ContainsFunc(results, Result.Differs) {
		results = append(results, Result{Subject: `the "---" lines`, Verdict: Changed, Diff: "Only one side ends with one.\n"})
	}
	return results
}

// Differs reports whether the two sides are not the same.
func (r Result) Differs() bool { return r.Verdict != Same }

// A comparison holds the names of the two sides, and the secrets of both.
type comparison struct {
	before, after string
	secrets       *secrets.Set
}

func (c comparison) judge(verdict Verdict, want, got manifest.Document) Result {
	id := cmp.Or(got.ID, want.ID)
	if want.Text == got.Text {
		return Result{Subject: id.String(), Verdict: Same, ID: id}
	}
	before, after, masked := c.shown(want, got)
	diff := udiff.Unified(c.before+": "+cmp.Or(want.ID, id).String(), c.after+": "+id.String(), before, after)
	switch {
	case diff != "":
	case masked:
		diff = "Only secret values, comments or formatting differ, and those are not shown.\n"
	default:
		diff = "Only comments or formatting differ, and those are not shown.\n"
	}
	return Result{id.String(), verdict, diff, id, before, after}
}

// Package golden compares a manifest with a checked-in copy, and updates the copy.
package golden

import (
	"fmt"
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/yamltext"
)

// A Verdict says how a resource differs from the golden's.
type Verdict string

// The verdicts.
const (
	Same    Verdict = "same"
	Added   Verdict = "added"
	Removed Verdict = "removed"
	Changed Verdict = "changed"
)

// A Finding is the verdict on one resource, with a unified diff unless it is the same.
type Finding struct {
	Subject string
	Verdict Verdict
	Diff    string
}

// Compare judges every resource of either text. If the texts differ, so does some finding.
func Compare(golden, built string) []Finding {
	wanted := manifest.Documents(golden)
	unmatched := map[manifest.ID][]int{}
	for i, document := range wanted {
		unmatched[document.ID] = append(unmatched[document.ID], i)
	}
	var findings []Finding
	var builtOrder []int
	for _, got := range manifest.Documents(built) {
		indexes := unmatched[got.ID]
		if len(indexes) == 0 {
			findings = append(findings, judge(got.ID, Added, manifest.Document{}, got))
			continue
		}
		unmatched[got.ID], builtOrder = indexes[1:], append(builtOrder, indexes[0])
		findings = append(findings, judge(got.ID, Changed, wanted[indexes[0]], got))
	}
	for i, want := range wanted {
		if slices.Contains(unmatched[want.ID], i) {
			findings = append(findings, judge(want.ID, Removed, want, manifest.Document{}))
		}
	}
	if !slices.IsSorted(builtOrder) {
		list := func(order []int) (names string) {
			for _, i := range order {
				names += wanted[i].String() + "\n"
			}
			return names
		}
		diff := udiff.Unified("golden", "built", list(slices.Sorted(slices.Values(builtOrder))), list(builtOrder))
		findings = append(findings, Finding{"the order of the resources", Changed, diff})
	}
	if golden != built && !slices.ContainsFunc(findings, Finding.differs) {
		findings = append(findings, Finding{`the "---" lines`, Changed, "The golden ends with one.\n"})
	}
	return findings
}

func (f Finding) differs() bool { return f.Verdict != Same }

func judge(id manifest.ID, verdict Verdict, want, got manifest.Document) Finding {
	if want.Text == got.Text {
		return Finding{Subject: id.String(), Verdict: Same}
	}
	before, after := want.Text, got.Text
	if id.Kind == "Secret" {
		before, after = withoutValues(want.Node, got.Node, "golden"), withoutValues(got.Node, want.Node, "built")
	} else if want.Node == nil && strings.Contains(before, "kind: Secret") {
		before = "A Secret that is not valid YAML.\n"
	}
	diff := udiff.Unified("golden: "+id.String(), "built: "+id.String(), before, after)
	if diff == "" {
		diff = "Only its formatting differs.\n"
	}
	return Finding{id.String(), verdict, diff}
}

// withoutValues prints a Secret for a test log: only whether each value equals the other side's.
func withoutValues(secret, other *yaml.Node, side string) string {
	if secret == nil {
		return ""
	}
	masked := yaml.CopyYNode(secret)
	for _, field := range []string{"data", "stringData"} {
		for key, value := range yamltext.Fields(yamltext.Field(masked, field)) {
			text := "<secret>"
			if counterpart := yamltext.Field(yamltext.Field(other, field), key.Value); counterpart != nil && counterpart.Value != value.Value {
				text = fmt.Sprintf("<secret, as %s>", side)
			}
			*value = yaml.Node{Kind: yaml.ScalarNode, Value: text}
		}
	}
	text, _ := yaml.NewRNode(masked).String() // It was parsed from YAML, so it can be printed.
	return text
}

package review

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/compare"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/yamltext"
)

var verdictTitles = map[compare.Verdict]string{compare.Added: "Added", compare.Changed: "Changed", compare.Removed: "Removed"}

// addChanges returns how many resources have each verdict.
func (r *Report) addChanges(label, before, after string, sensitive bool) map[compare.Verdict]int {
	counts := map[compare.Verdict]int{compare.Added: 0, compare.Changed: 0, compare.Removed: 0}
	for _, result := range compare.Manifests(compare.Side{Name: "base", Text: before}, compare.Side{Name: "working tree", Text: after}) {
		if !result.Differs() {
			continue
		}
		old, current := resourceIn(result.Before), resourceIn(result.After)
		s := section{rank: ordinary, what: verdictTitles[result.Verdict], subject: result.Subject}
		if risk := riskOf(result, old, current); risk != "" {
			s.rank, s.what = risky, risk
		}
		if result.ID != (manifest.ID{}) {
			counts[result.Verdict]++
		}
		var likeness string
		if sensitive {
			s.subject, s.what = sensitiveSubject(result), s.what+", in a sensitive build"
			likeness = s.subject
		} else {
			s.body, s.isDiff, likeness = result.Diff, true, fingerprint(result, old, current)
		}
		r.join(strings.Join([]string{s.what, result.ID.Group(), result.ID.Kind, likeness}, "\x00"), s, place{label, s.subject})
	}
	return counts
}

func resourceIn(text string) *yaml.Node {
	if documents := manifest.Documents(text); len(documents) == 1 {
		return documents[0].Node
	}
	return nil
}

// sensitiveSubject leaves out a name's hash, against which a guess at a secret could be tested.
func sensitiveSubject(result compare.Result) string {
	if name, hasHash := result.ID.CutHash(); hasHash {
		result.ID.Name = name + "-<hash>"
		return result.ID.String()
	}
	return result.Subject
}

// riskOf returns the title of a change that a reviewer must see first, or "".
func riskOf(result compare.Result, before, after *yaml.Node) string {
	if result.Verdict == compare.Removed && manifest.HoldsData(result.ID.Group(), result.ID.Kind) {
		return "Danger: removed with all that it holds"
	}
	old, current := yamltext.Field(before, "spec"), yamltext.Field(after, "spec")
	selector := func(spec *yaml.Node) *yaml.Node { return cmp.Or(yamltext.Field(spec, "selector"), &yaml.Node{}) }
	// A pod template tells a workload from a Service, also where it is a custom resource.
	isWorkload := yamltext.Field(old, "template") != nil && yamltext.Field(current, "template") != nil
	if isWorkload && !yamltext.Equal(selector(old), selector(current)) {
		return "Danger: the selector of a workload changed"
	}
	return ""
}

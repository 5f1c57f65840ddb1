package reslist

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/lazy"
)

// An aspect is something that resources are selected by. Names, kinds and namespaces include the former ones.
type aspect int

const (
	byName aspect = iota
	byNamespace
	byKind
	// A label or an annotation has two texts, KEY and KEY=VALUE.
	byLabel
	byAnnotation
	byImage
	aspects
)

// A term asks for one of some texts, or for a text that a regular expression matches.
type term struct {
	aspect     aspect
	texts      []string
	expression string
}

// A Query holds for at least those resources that kustomize will then select. An empty one holds for all.
type Query []term

// Named asks for a name. An empty one is any.
func Named(name string) Query { return Query{}.exactly(byName, name) }

// Identifying asks for the name of an ID, and for its namespace if it has one.
func Identifying(id resid.ResId) Query {
	if id.Namespace == "" {
		return Named(id.Name)
	}
	return Named(id.Name).In(id.EffectiveNamespace())
}

// OfKind also asks for a kind.
func (q Query) OfKind(kind string) Query { return q.exactly(byKind, kind) }

// In also asks for a namespace.
func (q Query) In(namespace string) Query { return q.exactly(byNamespace, namespace) }

func (q Query) exactly(a aspect, text string) Query {
	if text == "" {
		return q
	}
	return append(q, term{aspect: a, texts: []string{text}})
}

// Selecting returns the query for a target. If that is not valid it is empty, so that kustomize will say so.
func Selecting(selector *types.Selector) (q Query) {
	if selector == nil || !IsValid(selector) {
		return nil
	}
	for a, pattern := range []string{byName: selector.Name, byNamespace: selector.Namespace, byKind: selector.Kind} {
		if regexp.QuoteMeta(pattern) == pattern {
			q = q.exactly(aspect(a), pattern)
		} else {
			q = append(q, term{aspect: aspect(a), expression: "^(?:" + pattern + ")$"})
		}
	}
	return slices.Concat(q, requirements(byLabel, selector.LabelSelector), requirements(byAnnotation, selector.AnnotationSelector))
}

// IsValid reports whether a selector's selectors of labels and annotations can be parsed.
func IsValid(selector *types.Selector) bool {
	for _, text := range []string{selector.LabelSelector, selector.AnnotationSelector} {
		if text == "" {
			continue
		}
		if _, err := yaml.NewMapRNode(nil).MatchesLabelSelector(text); err != nil {
			return false
		}
	}
	return true
}

var (
	requirement = lazy.Regexp(`(?:[^,(]|\([^)]*\))+`)
	// positive matches KEY, KEY=VALUE and KEY in (VALUES).
	positive = lazy.Regexp(`^\s*([\w./-]+)\s*(?:==?\s*([\w.-]+)|\sin\s*\(([\w.,\s-]+)\))?\s*$`)
)

// requirements returns a term for each part of a selector that asks for something to be there.
func requirements(a aspect, selector string) (q Query) {
	if selector == "" {
		return nil
	}
	for _, part := range requirement().FindAllString(selector, -1) {
		match := positive().FindStringSubmatch(part)
		if match == nil {
			continue
		}
		t := term{aspect: a, texts: match[1:2]}
		if values := match[2] + match[3]; values != "" {
			t.texts = nil
			for value := range strings.SplitSeq(values, ",") {
				t.texts = append(t.texts, match[1]+"="+strings.TrimSpace(value))
			}
		}
		q = append(q, t)
	}
	return q
}

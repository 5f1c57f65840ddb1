package secrets

import (
	"iter"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/yamltext"
)

// copyOfData matches an annotation in which a tool has kept an earlier state of a Secret.
var copyOfData = lazy.Regexp(`\b(data|stringData)\\*"?\s*:`)

// Mask hides the values of the Secrets in a resource that has no aliases, and known values anywhere in its content.
// It reports whether there were any.
func (s *Set) Mask(resource *yaml.Node) (masked bool) {
	done := map[*yaml.Node]bool{}
	replace := func(value *yaml.Node, text string) {
		*value, done[value], masked = yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: text}, true, true
	}
	for node := range yamltext.Descendants(resource) {
		if node.Kind != yaml.MappingNode || !IsSecret(node) {
			continue
		}
		for _, field := range DataFields(node) {
			for _, value := range valuesOf(field) {
				replace(value, Placeholder)
			}
		}
		for _, value := range yamltext.Fields(yamltext.Annotations(node)) {
			if copyOfData().MatchString(value.Value) {
				replace(value, Placeholder)
			}
		}
	}
	for value := range Content(resource) {
		if hidden := s.Hide(value.Value); hidden != value.Value && !done[value] {
			replace(value, hidden)
		}
	}
	return masked
}

// Content yields the scalar values of a resource, without those that identify it and those that kustomize keeps on it.
func Content(resource *yaml.Node) iter.Seq[*yaml.Node] {
	metadata := yamltext.Field(resource, yaml.MetadataField)
	left := []*yaml.Node{
		yamltext.Field(resource, yaml.APIVersionField), yamltext.Field(resource, yaml.KindField),
		yamltext.Field(metadata, yaml.NameField), yamltext.Field(metadata, yaml.NamespaceField),
	}
	for key, value := range yamltext.Fields(yamltext.Field(metadata, yaml.AnnotationsField)) {
		if group, _, _ := strings.Cut(key.Value, "/"); strings.HasSuffix(group, "config.kubernetes.io") || strings.HasSuffix(group, "config.k8s.io") {
			left = append(left, value)
		}
	}
	return func(yield func(*yaml.Node) bool) {
		for node := range yamltext.Descendants(resource) {
			for i, child := range node.Content {
				isKey := node.Kind == yaml.MappingNode && i%2 == 0
				if child.Kind == yaml.ScalarNode && !isKey && !slices.Contains(left, child) && !yield(child) {
					return
				}
			}
		}
	}
}

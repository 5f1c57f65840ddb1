package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"rules_krm/tools/kube/internal/versions"
)

// dropUnknownFields rejects the fields that the server's version lacks, which the linked types may well have.
func (s *Server) dropUnknownFields(verdict *Verdict, value any, definition, path string) {
	fieldWalk{s.version, verdict}.visit(value, s.version.Schema(definition), definition, path, nil)
}

type fieldWalk struct {
	version *versions.Version
	verdict *Verdict
}

// holdsAnything tells the objects with no fields that take any from those that take none.
func holdsAnything(definition string) bool {
	return strings.HasSuffix(definition, ".RawExtension") || strings.HasSuffix(definition, ".FieldsV1")
}

// visit takes the schema of the nearest object above as parent.
func (w fieldWalk) visit(value any, schema *spec.Schema, definition, path string, parent *spec.Schema) {
	if name := versions.Reference(schema); name != "" {
		schema, definition = w.version.Schema(name), name
	}
	element := versions.Element(schema)
	if items, ok := value.([]any); ok && schema.Items != nil {
		for i, item := range items {
			w.visit(item, element, "", fmt.Sprintf("%s[%d]", path, i), parent)
		}
	}
	object, ok := value.(map[string]any)
	if !ok || !schema.Type.Contains("object") || holdsAnything(definition) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if element != nil {
			w.visit(object[key], element, "", childPath(path, key), parent)
		} else if property, known := schema.Properties[key]; !known {
			w.verdict.reject(unknownField(childPath(path, key), w.hint(key, definition, schema, parent)))
			delete(object, key)
		} else if isCollection(object[key]) {
			w.visit(object[key], new(property), "", childPath(path, key), schema)
		}
	}
}

func isCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func unknownField(path, hint string) Problem {
	return Problem{Field: path, Text: fmt.Sprintf("unknown field %q", path), Hint: hint}
}

func (w fieldWalk) hint(key, definition string, schema, parent *spec.Schema) string {
	has := func(s *spec.Schema) bool {
		_, found := s.Properties[key]
		return found
	}
	if later := w.version.FirstLater(func(v *versions.Version) bool { return has(v.Schema(definition)) }); later != "" {
		return fmt.Sprintf("Kubernetes %s adds it.", later)
	}
	siblings := slices.Sorted(maps.Keys(schema.Properties))
	if hint := didYouMean(key, siblings); hint != "" {
		return hint
	}
	if parent != nil && has(parent) {
		return "It belongs one level up."
	}
	for _, sibling := range siblings {
		inner := new(schema.Properties[sibling])
		if inner.Items != nil {
			inner = inner.Items.Schema
		}
		if has(w.version.Schema(versions.Reference(inner))) {
			return fmt.Sprintf("Does it belong below %q?", sibling)
		}
	}
	return ""
}

func didYouMean(word string, candidates []string) string {
	if near := nearest(word, candidates); near != "" {
		return fmt.Sprintf("Did you mean %q?", near)
	}
	return ""
}

// nearest returns the first of the closest candidates, or "" if none is close enough to be what was meant.
func nearest(word string, candidates []string) (best string) {
	least := min(len(word)/2, 2) + 1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

package fields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Lookup returns the value at a path of an object's content.
func Lookup(content any, path fieldpath.Path) (found any, isThere bool) {
	if len(path) == 0 {
		return content, true
	}
	switch parent := content.(type) {
	case map[string]any:
		if child, isThere := parent[nameOf(path[0])]; isThere {
			return Lookup(child, path[1:])
		}
	case []any:
		if i := indexOf(parent, path[0]); i >= 0 {
			return Lookup(parent[i], path[1:])
		}
	}
	return nil, false
}

// Remove takes the value at a path out of an object's content, if it is there.
func Remove(content map[string]any, path fieldpath.Path) { without(content, path) }

func without(content any, path fieldpath.Path) any {
	isLast := len(path) == 1
	switch parent := content.(type) {
	case map[string]any:
		name := nameOf(path[0])
		child, isThere := parent[name]
		if isLast {
			delete(parent, name)
		} else if isThere {
			parent[name] = without(child, path[1:])
		}
	case []any:
		i := indexOf(parent, path[0])
		if i >= 0 && isLast {
			return slices.Delete(parent, i, i+1)
		}
		if i >= 0 {
			parent[i] = without(parent[i], path[1:])
		}
	}
	return content
}

// nameOf returns "" for an element that picks an item of a list.
func nameOf(element fieldpath.PathElement) string {
	if element.FieldName == nil {
		return ""
	}
	return *element.FieldName
}

func indexOf(list []any, element fieldpath.PathElement) int {
	return slices.IndexFunc(list, func(item any) bool {
		if element.Value != nil {
			return value.Equals(*element.Value, value.NewValueInterface(item))
		}
		return element.Key != nil && hasKey(item, *element.Key)
	})
}

// hasKey lets an item lack a part of its key, which the server then gives a default, such as a port's protocol.
func hasKey(item any, key value.FieldList) bool {
	mapping, _ := item.(map[string]any)
	matches := 0
	for _, part := range key {
		own, isThere := mapping[part.Name]
		if !isThere {
			continue
		}
		if !value.Equals(part.Value, value.NewValueInterface(own)) {
			return false
		}
		matches++
	}
	return matches > 0
}

// isKey reports whether a path leads to a field by which a list tells its items apart.
func isKey(path fieldpath.Path) bool {
	if len(path) < 2 || path[len(path)-2].Key == nil {
		return false
	}
	name := nameOf(path[len(path)-1])
	return slices.ContainsFunc(*path[len(path)-2].Key, func(part value.Field) bool { return part.Name == name })
}

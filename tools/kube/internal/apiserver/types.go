package apiserver

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
)

// mendTypes rejects each value that cannot be decoded. It puts what was meant in its place, or drops it, so that the rest can be checked.
//
// The decoder names only its first failure, and not where that is. So each part is decoded alone, within the keys that lead to it.
func mendTypes(verdict *Verdict, object map[string]any, decode func(body []byte) error) {
	mend(verdict, object, "", func(value any) error {
		body, _ := json.Marshal(value) // It came from JSON.
		return decode(body)
	})
}

func mend(verdict *Verdict, value any, path string, try func(any) error) any {
	err := try(value)
	if err == nil {
		return value
	}
	rejected := len(verdict.Errors)
	if object, ok := value.(map[string]any); ok && try(map[string]any{}) == nil {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			object[key] = mend(verdict, object[key], childPath(path, key), func(inner any) error { return try(map[string]any{key: inner}) })
		}
	}
	if items, ok := value.([]any); ok && try([]any{}) == nil {
		for i := range items {
			items[i] = mend(verdict, items[i], fmt.Sprintf("%s[%d]", path, i), func(inner any) error { return try([]any{inner}) })
		}
	}
	if len(verdict.Errors) > rejected {
		return value
	}
	meant, hint := retyped(value)
	if meant == nil || try(meant) != nil {
		meant, hint, verdict.dropped = nil, "", append(verdict.dropped, path)
	}
	verdict.reject(Problem{Field: path, Text: path + ": " + err.Error(), Hint: hint})
	return meant
}

// retyped returns what a scalar would be with quotes, or without them.
func retyped(value any) (meant any, hint string) {
	switch value := value.(type) {
	case bool, int64, float64:
		return fmt.Sprint(value), "Put it in quotes."
	case string:
		if json.Unmarshal([]byte(value), &meant) == nil && !isCollection(meant) {
			return meant, "Take away its quotes."
		}
	}
	return nil, ""
}

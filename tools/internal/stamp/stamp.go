// Package stamp fills values from Bazel's stable workspace status into annotations.
package stamp

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lazy"
)

// placeholder also matches BUILD_ keys: Bazel has three stable ones, and a volatile one should fail and not stay as text.
var placeholder = lazy.Regexp(`\{((?:STABLE|BUILD)_[^{}\s]+)\}`)

// Expand returns annotations with each {KEY} replaced from the text of a status file.
func Expand(annotations map[string]string, status string) (map[string]string, error) {
	values := map[string]string{}
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		values[key] = value
	}
	expanded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		for _, match := range placeholder().FindAllStringSubmatch(annotations[name], -1) {
			if _, known := values[match[1]]; !known {
				return nil, diag.Errorf("annotations: %s uses %s, which is not in the stable workspace status", name, match[0]).
					WithCure("Have --workspace_status_command print a line for it. Its name must start with STABLE_.")
			}
		}
		expanded[name] = placeholder().ReplaceAllStringFunc(annotations[name], func(match string) string {
			return values[strings.Trim(match, "{}")]
		})
	}
	return expanded, nil
}

// An Unstamped is an entry of a build's annotations that has stayed as it is written.
type Unstamped struct {
	Label string `json:"label"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Check refuses a manifest that still has a placeholder of those entries. Such text from any other source is the user's own.
func Check(entries []Unstamped, manifest []byte) error {
	for _, entry := range entries {
		for _, text := range placeholder().FindAllString(entry.Value, -1) {
			if bytes.Contains(manifest, []byte(text)) {
				return diag.Errorf("the annotation %s of %s still has the placeholder %s", entry.Name, entry.Label, text).
					WithCure("Give Bazel --stamp and a --workspace_status_command, and see that the build has no stamp = 0.")
			}
		}
	}
	return nil
}

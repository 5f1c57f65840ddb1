package blame

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/secrets"
)

// onlyLineFeeds takes out the other characters that YAML counts as line ends.
var onlyLineFeeds = strings.NewReplacer("\u0085", "?", "\u2028", "?", "\u2029", "?")

// Annotate appends each line of a resource's part of the manifest, after its place and a tab.
func (t *Tracker) Annotate(out []byte, item *resource.Resource, text []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(onlyLineFeeds.Replace(string(text))), &document); err != nil {
		return nil, fmt.Errorf("reading the manifest again: %w", err)
	}
	top := t.shadows[item]
	places := make([]place, bytes.Count(text, []byte("\n"))+2)
	if bytes.HasPrefix(text, []byte(emit.Separator)) {
		places[1] = top.place
	}
	assign(places, document.Content[0], top, top.place)

	number, current := 0, top.place
	var names []string
	for line := range bytes.Lines(text) {
		if number++; places[number] != 0 {
			current = places[number]
		}
		file := int(current>>fileShift) - 1
		for len(names) <= file {
			names = append(names, "")
		}
		if names[file] == "" {
			names[file] = printable(t.files[file])
		}
		at := max(current.line(), 1)
		if diag.IsLabel(names[file]) {
			at = 1
		}
		out = append(strconv.AppendInt(append(append(out, names[file]...), ':'), int64(at), 10), '\t')
		out = append(out, line...)
	}
	return out, nil
}

// printable keeps a place to one field of one line.
func printable(file string) string {
	if file = secrets.HideCredentials(file); strings.ContainsAny(file, "\t\n\r") {
		return strconv.Quote(file)
	}
	return file
}

// assign gives each line the place of the last node that starts on it.
func assign(places []place, printed *yaml.Node, s *shadow, above place) {
	if s == nil {
		s = &shadow{place: above}
	}
	if len(printed.Content) == 0 {
		places[printed.Line] = s.place
	}
	if s.place&spansLines != 0 && printed.Style&yaml.LiteralStyle != 0 {
		for i := range strings.Count(strings.TrimSuffix(printed.Value, "\n"), "\n") + 1 {
			places[printed.Line+1+i] = s.place + place(1+i)<<lineShift
		}
	}
	if printed.Kind != yaml.MappingNode {
		for i, item := range printed.Content {
			var own *shadow
			if s.kind == yaml.SequenceNode && i < len(s.content) {
				own = s.content[i]
			}
			assign(places, item, own, s.place)
		}
		return
	}
	var index map[string]int
	if len(s.content) > 32 && s.kind == yaml.MappingNode {
		index = map[string]int{}
		for i := 1; i < len(s.content); i += 2 {
			index[s.content[i-1].text] = i
		}
	}
	for i := 1; i < len(printed.Content); i += 2 {
		key := printed.Content[i-1]
		var value *shadow
		places[key.Line] = s.place
		if at := s.field(key.Value, max(index[key.Value], 1)); at >= 0 {
			places[key.Line], value = s.content[at-1].place, s.content[at]
		}
		assign(places, printed.Content[i], value, s.place)
	}
}

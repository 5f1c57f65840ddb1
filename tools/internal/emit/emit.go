// Package emit prints resources with the CLI's bytes.
//
// The CLI prints a resource as YAML, parses that, prints JSON, parses that and prints YAML again.
// This package writes the structure and the everyday scalars directly, and sends all else the CLI's way.
package emit

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"

	yaml2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Separator stands between the documents of a manifest.
const Separator = "---\n"

// A Printer builds a manifest.
type Printer struct {
	// One growing slice would copy a large manifest five times, so each resource is printed to out and then kept apart.
	printed [][]byte
	out     []byte
	entries []entry
	// words remembers how the library spells scalars.
	words map[word]string
	// isUncommented tells about the resource that is being printed.
	isUncommented func() bool
}

type entry struct{ key, value *yaml.Node }

// errUnusual sends a whole document the CLI's way.
var errUnusual = errors.New("unusual YAML")

// Bytes returns all that was printed.
func (p *Printer) Bytes() []byte { return bytes.Join(p.printed, nil) }

// Last returns the last resource that was printed, with the separator before it.
func (p *Printer) Last() []byte { return p.printed[len(p.printed)-1] }

// Print appends one resource.
func (p *Printer) Print(resource *yaml.RNode) error {
	if p.out = p.out[:0]; len(p.printed) > 0 {
		p.out = append(p.out, Separator...)
	}
	err := p.resource(resource)
	p.printed = append(p.printed, bytes.Clone(p.out))
	return err
}

func (p *Printer) resource(resource *yaml.RNode) error {
	start := len(p.out)
	root := resource.YNode()
	p.isUncommented = sync.OnceValue(func() bool { return !hasComment(resource.Document()) })
	if root != nil && root.Kind == yaml.MappingNode && len(root.Content) > 0 && p.mapping(root, 0, true, false) == nil {
		return nil
	}
	p.out, p.entries = p.out[:start], p.entries[:0]
	value, err := throughJSON(resource)
	if err != nil {
		return err
	}
	text, err := yaml2.Marshal(ordered(value))
	p.out = append(p.out, text...)
	return err
}

// Document returns one resource as YAML.
func Document(resource *yaml.RNode) ([]byte, error) {
	var p Printer
	err := p.resource(resource)
	return p.out, err
}

func hasComment(node *yaml.Node) bool {
	return node != nil && (node.HeadComment+node.LineComment+node.FootComment != "" || slices.ContainsFunc(node.Content, hasComment))
}

func throughJSON(resource *yaml.RNode) (any, error) {
	text, err := resource.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var value any
	err = yaml2.Unmarshal(text, &value)
	return value, err
}

func ordered(value any) any {
	switch value := value.(type) {
	case map[any]any:
		items := make(yaml2.MapSlice, 0, len(value))
		for key, inner := range value {
			items = append(items, yaml2.MapItem{Key: key, Value: ordered(inner)})
		}
		sortByKey(items, func(item yaml2.MapItem) string {
			key, _ := item.Key.(string) // JSON has no other keys.
			return key
		})
		return items
	case []any:
		for i := range value {
			value[i] = ordered(value[i])
		}
	}
	return value
}

func isOrdinary(collection *yaml.Node, tag string) bool {
	return collection.Tag == "" || collection.Tag == tag
}

// mapping writes a mapping that is not empty. With onLine, the line of its first key is already begun.
func (p *Printer) mapping(node *yaml.Node, indent int, onLine, inFlow bool) error {
	if !isOrdinary(node, yaml.NodeTagMap) || len(node.Content)%2 != 0 {
		return errUnusual
	}
	inFlow = inFlow || node.Style&yaml.FlowStyle != 0
	base := len(p.entries)
	for pair := range slices.Chunk(node.Content, 2) {
		p.entries = append(p.entries, entry{pair[0], pair[1]})
	}
	entries := p.entries[base:]
	sortByKey(entries, func(e entry) string { return e.key.Value })
	if hasRepeatedKey(entries) {
		return errUnusual
	}
	for i, e := range entries {
		if i > 0 || !onLine {
			p.indent(indent)
		}
		width, err := p.key(e.key)
		if err != nil {
			return err
		}
		if err := p.value(e.value, position{indent, width, inFlow}); err != nil {
			return err
		}
	}
	p.entries = p.entries[:base]
	return nil
}

func hasRepeatedKey(sorted []entry) bool {
	for i := 1; i < len(sorted); i++ {
		if sorted[i].key.Value == sorted[i-1].key.Value {
			return true
		}
	}
	return false
}

func (p *Printer) sequence(node *yaml.Node, indent int, onLine, inFlow bool) error {
	if !isOrdinary(node, yaml.NodeTagSeq) {
		return errUnusual
	}
	for i, item := range node.Content {
		if i > 0 || !onLine {
			p.indent(indent)
		}
		p.out = append(p.out, '-')
		if err := p.value(item, position{indent: indent, inFlow: inFlow || node.Style&yaml.FlowStyle != 0}); err != nil {
			return err
		}
	}
	return nil
}

// A position is where a value stands: after "key:" or, with keyWidth 0, after "-".
type position struct {
	indent, keyWidth int
	// inFlow tells that the input had the value inside {} or [].
	inFlow bool
}

func (p *Printer) value(node *yaml.Node, at position) error {
	if node == nil || node.Anchor != "" {
		return errUnusual
	}
	afterDash := at.keyWidth == 0
	switch {
	case node.Kind == yaml.ScalarNode:
		return p.scalar(node, at)
	case len(node.Content) == 0 && node.Kind == yaml.MappingNode && isOrdinary(node, yaml.NodeTagMap):
		p.out = append(p.out, " {}\n"...)
		return nil
	case len(node.Content) == 0 && node.Kind == yaml.SequenceNode && isOrdinary(node, yaml.NodeTagSeq):
		p.out = append(p.out, " []\n"...)
		return nil
	case afterDash:
		p.out = append(p.out, ' ')
	default:
		p.out = append(p.out, '\n')
	}
	switch {
	case node.Kind == yaml.MappingNode:
		return p.mapping(node, at.indent+2, afterDash, at.inFlow)
	case node.Kind == yaml.SequenceNode && afterDash:
		return p.sequence(node, at.indent+2, true, at.inFlow)
	case node.Kind == yaml.SequenceNode:
		return p.sequence(node, at.indent, false, at.inFlow)
	}
	return errUnusual
}

var blanks = strings.Repeat(" ", 64)

func (p *Printer) indent(width int) {
	for ; width > len(blanks); width -= len(blanks) {
		p.out = append(p.out, blanks...)
	}
	p.out = append(p.out, blanks[:width]...)
}

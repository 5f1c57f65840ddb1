package emit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	yaml2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	// foldColumn is the column after which the CLI breaks a line at the next space.
	foldColumn = 80
	// maxKeyLength is the longest key that the CLI writes without a "? " before it.
	maxKeyLength = 128
)

var quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

// A word is a scalar as the input had it. Only one that can be broken into lines has a column.
type word struct {
	tag, value string
	style      yaml.Style
	at         position
}

func (p *Printer) key(node *yaml.Node) (width int, err error) {
	name := node.Value
	if node.Kind != yaml.ScalarNode || node.Anchor != "" || len(name) > maxKeyLength || name == "<<" {
		return 0, errUnusual
	}
	plain := isPlain(name)
	if !isString(node, plain) || !plain && isFragile(node) {
		return 0, errUnusual
	}
	if !plain {
		text, err := yaml2.Marshal(yaml2.MapSlice{{Key: name, Value: 0}})
		if name = strings.TrimSuffix(string(text), ": 0\n"); err != nil || strings.Contains(name, "\n") {
			return 0, errUnusual
		}
	}
	p.out = append(append(p.out, name...), ':')
	if width = utf8.RuneCountInString(name); width > maxKeyLength {
		return 0, errUnusual
	}
	return width, nil
}

// isString reports whether the CLI would surely print the node as the string that it holds.
func isString(node *yaml.Node, plain bool) bool {
	if !plain && (!utf8.ValidString(node.Value) || node.Style&yaml.FoldedStyle != 0) {
		return false
	}
	return node.Tag == yaml.NodeTagString ||
		node.Tag == "" && (plain || node.Style&quoted != 0 || strings.Contains(node.Value, "\n"))
}

// isFragile reports whether the CLI's round trips may change a scalar, or treat it by the nesting or comments around it.
func isFragile(node *yaml.Node) bool {
	text := node.Value
	isBlock := node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.Contains(text, "\n")
	blankEdge := strings.IndexAny(text, " \t\n") == 0 || strings.HasSuffix(text, "\n\n")
	return isBlock && blankEdge || strings.ContainsFunc(text, func(c rune) bool {
		return 0x7F <= c && c <= 0x9F || c == '\u2028' || c == '\u2029' || c == 0xFFFE || c == 0xFFFF
	})
}

// startsWithEmptyLine holds for a field's block that is fragile only in that way. Without comments, its nesting does not matter.
func startsWithEmptyLine(node *yaml.Node, at position) bool {
	rest := strings.TrimLeft(node.Value, "\n")
	return at.keyWidth > 0 && !at.inFlow && node.Style == yaml.LiteralStyle && node.Tag == yaml.NodeTagString &&
		!strings.HasSuffix(rest, "\n\n") && isLiteral(strings.TrimSuffix(rest, "\n")+"\n")
}

func (p *Printer) scalar(node *yaml.Node, at position) error {
	text := node.Value
	plain := isPlain(text)
	str := isString(node, plain)
	switch {
	case str && plain:
		p.plain(text, at)
		return nil
	case str && isLiteral(text):
		p.literal(text, at)
		return nil
	case isFragile(node):
		if !startsWithEmptyLine(node, at) || !p.isUncommented() {
			return errUnusual
		}
		str = false
	}
	anywhere, here := word{node.Tag, text, node.Style, position{inFlow: at.inFlow}}, word{node.Tag, text, node.Style, at}
	spelling, known := p.words[anywhere]
	if !known {
		spelling, known = p.words[here]
	}
	if !known {
		var value any = text
		var err error
		if !str {
			value, err = resolve(node, at.inFlow)
		}
		if err == nil {
			spelling, err = spell(value, at)
		}
		if err != nil {
			return errUnusual
		}
		if p.words == nil {
			p.words = map[word]string{}
		}
		if len(text) <= foldColumn && !strings.ContainsAny(spelling[1:len(spelling)-1], " \n\u2028\u2029") && !strings.Contains(text, " ") {
			p.words[anywhere] = spelling
		} else if at.keyWidth > 0 {
			p.words[here] = spelling
		}
	}
	p.out = append(p.out, spelling...)
	return nil
}

// resolve returns the value that the CLI makes of a scalar.
func resolve(node *yaml.Node, inFlow bool) (any, error) {
	scalar := &yaml.Node{Kind: yaml.ScalarNode, Tag: node.Tag, Style: node.Style, Value: node.Value}
	holder := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "k"}, scalar}}
	if inFlow {
		holder.Style = yaml.FlowStyle
	}
	value, err := throughJSON(yaml.NewRNode(holder))
	fields, _ := value.(map[any]any)
	return fields["k"], err
}

// spell has the library print a value at the same indentation and column, and returns what follows the ":" or "-".
func spell(value any, at position) (string, error) {
	levels, skip := at.indent/2, at.indent+at.keyWidth+1
	if at.keyWidth == 0 {
		value, levels = yaml2.MapSlice{{Key: "k", Value: []any{value}}}, levels+1
	} else {
		value = yaml2.MapSlice{{Key: strings.Repeat("k", at.keyWidth), Value: value}}
	}
	for range at.indent / 2 {
		value = yaml2.MapSlice{{Key: "k", Value: value}}
	}
	text, err := yaml2.Marshal(value)
	if err != nil {
		return "", err
	}
	for range levels {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return string(text[skip:]), nil
}

// isPlain reports whether text surely needs no quotes and cannot be read as anything but a string.
func isPlain(text string) bool {
	if text == "" {
		return false
	}
	first, last := text[0], text[len(text)-1]
	if lower := first | 0x20; (lower < 'a' || lower > 'z') && first != '/' && first != '$' || last == ' ' || last == ':' {
		return false
	}
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	var previous rune
	for _, c := range text {
		if !isPrintable(c) || c == ' ' && previous == ':' || c == '#' && previous == ' ' {
			return false
		}
		previous = c
	}
	return true
}

// isLiteral reports whether the CLI surely prints text as a "|" or "|-" block.
func isLiteral(text string) bool {
	if strings.IndexByte(text, '\n') <= 0 || text[0] == ' ' || strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\n\n") {
		return false
	}
	var previous rune
	for _, c := range text {
		if !isPrintable(c) && (c != '\n' || previous == ' ') {
			return false
		}
		previous = c
	}
	return true
}

func isPrintable(c rune) bool {
	return ' ' <= c && c <= '~' || 0xA0 <= c && c <= 0xD7FF && c != '\u2028' && c != '\u2029'
}

func (p *Printer) plain(text string, at position) {
	p.out = append(p.out, ' ')
	column := at.indent + at.keyWidth + 2
	for column+len(text) > foldColumn {
		space := strings.IndexByte(text, ' ')
		if space < 0 {
			break
		}
		next := len(text) - len(strings.TrimLeft(text[space:], " "))
		column += utf8.RuneCountInString(text[:space])
		if column > foldColumn && next == space+1 {
			p.out = append(append(p.out, text[:space]...), '\n')
			column = at.indent + 2
			p.indent(column)
		} else {
			p.out = append(p.out, text[:next]...)
			column += next - space
		}
		text = text[next:]
	}
	p.out = append(append(p.out, text...), '\n')
}

func (p *Printer) literal(text string, at position) {
	body, ended := strings.CutSuffix(text, "\n")
	if ended {
		p.out = append(p.out, " |\n"...)
	} else {
		p.out = append(p.out, " |-\n"...)
	}
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			p.indent(at.indent + 2)
		}
		p.out = append(append(p.out, line...), '\n')
	}
}

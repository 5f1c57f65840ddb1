package yamltext

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
)

// A Parser reads the YAML of one build. Its limits on aliases hold for all that it reads together.
type Parser struct{ aliased extent }

// A Stream is the parsed form of one text.
type Stream struct {
	// Documents holds the document node of each document that is not empty. Lines count from the text's start.
	Documents []*yaml.Node
	// Parts is how many pieces the text's "---" lines make, empty ones included.
	Parts int
}

// A SyntaxError is text that is not YAML, as opposed to YAML that is refused.
type SyntaxError struct{ Diagnostic *diag.Error }

func (e SyntaxError) Error() string { return e.Diagnostic.Error() }
func (e SyntaxError) Unwrap() error { return e.Diagnostic }

// Parse splits text into documents as kustomize does, and refuses what kustomize would drop or choke on.
func (p *Parser) Parse(file string, text []byte) (Stream, error) {
	var stream Stream
	for linesBefore := 0; ; {
		part, separator, rest := cutPart(text)
		document, err := p.parsePart(file, part, linesBefore)
		if err != nil {
			return Stream{}, err
		}
		stream.Parts++
		if document != nil {
			stream.Documents = append(stream.Documents, document)
		}
		if separator == nil {
			return stream, nil
		}
		linesBefore += bytes.Count(part, []byte("\n")) + 1
		if after := bytes.TrimSpace(separator[len("---"):]); len(after) > 0 && after[0] != '#' {
			return Stream{}, diag.Site{File: file, Line: linesBefore}.Errorf(`text follows "---" on the same line`).
				WithCure(`Put "---" on a line of its own.`)
		}
		text = rest
	}
}

// cutPart cuts text at its first "---" line, other than the first line or an unended last one.
func cutPart(text []byte) (part, separator, rest []byte) {
	if at := bytes.Index(text, []byte("\n---")); at >= 0 {
		if separator, rest, ok := bytes.Cut(text[at+1:], []byte("\n")); ok {
			return text[:at+1], separator, rest
		}
	}
	return text, nil, nil
}

func (p *Parser) parsePart(file string, part []byte, linesBefore int) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(part))
	var first *yaml.Node
	for index := 0; ; index++ {
		document := &yaml.Node{}
		err := decoder.Decode(document)
		switch {
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			return nil, syntaxError(file, part, linesBefore, err)
		case len(document.Content) == 0 || document.Content[0].Tag == yaml.NodeTagNull:
			continue
		case index > 0:
			return nil, diag.Site{File: file, Line: linesBefore + document.Line}.
				Errorf("kustomize would drop the document that starts here").
				WithCure(`Put "---" on a line of its own before it.`)
		}
		if err := p.checkLimits(file, document, linesBefore); err != nil {
			return nil, err
		}
		first = document
	}
}

var (
	parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

func syntaxError(file string, part []byte, linesBefore int, err error) error {
	site, cause := diag.Site{File: file, Line: linesBefore + 1}, err.Error()
	if match := parserMessage.FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		if line, err := strconv.Atoi(match[1]); err == nil {
			site.Line = linesBefore + line
		}
	}
	cure := "Mend the YAML at or near that line."
	switch anchor := unknownAnchor.FindStringSubmatch(cause); {
	case strings.Contains(cause, "exceeded max depth"):
		return tooDeep(site)
	case anchor != nil:
		// The name is left out, since it is often a password that starts with "*".
		before, _, _ := bytes.Cut(part, []byte("*"+anchor[1]))
		site.Line += bytes.Count(before, []byte("\n"))
		cause, cure = "an alias has no anchor in this document", `Define the anchor, or quote a value that starts with "*".`
	case strings.Contains(cause, "<document start>"):
		cure = `Check the indentation, and put "---" on a line of its own between documents.`
	case bytes.Contains(part, []byte("\n\t")) || strings.Contains(cause, "tab"):
		cure = "Indent with spaces: YAML does not allow tabs there."
	}
	return SyntaxError{site.Errorf("invalid YAML: %s", cause).WithCure("%s", cure)}
}

// Field returns the value of a mapping's key, or nil. It looks through a document node and an alias.
func Field(node *yaml.Node, key string) *yaml.Node {
	for name, value := range Fields(node) {
		if name.Value == key {
			return value
		}
	}
	return nil
}

// Text returns the scalar value of a mapping's key, or "".
func Text(node *yaml.Node, key string) string {
	if value := Field(node, key); value != nil {
		return value.Value
	}
	return ""
}

// Fields yields the keys and values of a mapping, and nothing for any other node.
func Fields(node *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		mapping := Value(node)
		if mapping == nil || mapping.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], Value(mapping.Content[i+1])) {
				return
			}
		}
	}
}

// Value returns what a document node holds or an alias stands for, and any other node as it is.
func Value(node *yaml.Node) *yaml.Node {
	switch {
	case node != nil && node.Kind == yaml.DocumentNode && len(node.Content) > 0:
		return node.Content[0]
	case node != nil && node.Kind == yaml.AliasNode:
		return node.Alias
	}
	return node
}

package yamltext

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/size"

	"rules_krm/tools/internal/lazy"
)

// A Parser reads the YAML of one build. Its limits on aliases hold for all that it reads together.
type Parser struct {
	// Budget may be nil.
	Budget  *size.Budget
	aliased extent
	// read is the size of the text that is being parsed, so far.
	read size.Size
	// keys is nil unless they may be shared.
	keys map[string]*yaml.Node
}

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

// ParseWhole reads text as any YAML parser does. Kustomize reads all files in this way but those that hold resources.
func (p *Parser) ParseWhole(file string, text []byte) (Stream, error) {
	var stream Stream
	defer p.settle()
	for document, err := range documents(text) {
		if err != nil {
			return Stream{}, syntaxError(file, text, 0, err)
		}
		if stream.Parts++; isEmpty(document) {
			continue
		}
		if err := p.checkLimits(file, document, 0); err != nil {
			return Stream{}, err
		}
		stream.Documents = append(stream.Documents, document)
	}
	return stream, nil
}

// documents yields each document of a text, or the error that ends it.
func documents(text []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
			document := &yaml.Node{}
			if err := decoder.Decode(document); errors.Is(err, io.EOF) || !yield(document, err) || err != nil {
				return
			}
		}
	}
}

func isEmpty(document *yaml.Node) bool {
	return len(document.Content) == 0 || document.Content[0].Tag == yaml.NodeTagNull
}

// Parse reads resources as kustomize does: it cuts the text at each line that starts with "---", and parses the parts.
// It refuses what kustomize would drop or choke on.
func (p *Parser) Parse(file string, text []byte) (Stream, error) {
	return p.parse(file, text, func(*yaml.Node) {})
}

func (p *Parser) parse(file string, text []byte, each func(document *yaml.Node)) (Stream, error) {
	var stream Stream
	defer p.settle()
	for linesBefore := 0; ; {
		part, separator, rest := cutPart(text)
		document, err := p.parsePart(file, part, linesBefore)
		if err != nil {
			return Stream{}, err
		}
		stream.Parts++
		if document != nil {
			each(document)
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
	var first *yaml.Node
	index := -1
	for document, err := range documents(part) {
		switch index++; {
		case err != nil && index > 0 && endsInDirectives(part):
			return first, nil
		case err != nil:
			return nil, syntaxError(file, part, linesBefore, err)
		case isEmpty(document):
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
	return first, nil
}

// endsInDirectives reports whether all that follows a part's first document is lines such as "%YAML 1.1",
// which the cut has parted from the next document. Kustomize never reads them.
func endsInDirectives(part []byte) bool {
	count := 0
	for document, err := range documents(slices.Concat(part, []byte("\n---\n"))) {
		if count++; err != nil || count > 1 && !isEmpty(document) {
			return false
		}
	}
	return true
}

var (
	parserMessage = lazy.Regexp(`^yaml: (?:line (\d+): )?`)
	directive     = lazy.Regexp(`\A(\s|#.*\n)*%(YAML|TAG) .*\n(\s|[#%].*\n)*\z`)
	unknownAnchor = lazy.Regexp(`^unknown anchor '(.*)' referenced`)
)

func syntaxError(file string, part []byte, linesBefore int, err error) error {
	site, cause := diag.Site{File: file, Line: linesBefore + 1}, err.Error()
	if match := parserMessage().FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		if line, err := strconv.Atoi(match[1]); err == nil {
			site.Line = linesBefore + line
		}
	}
	cure := "Mend the YAML at or near that line."
	switch anchor := unknownAnchor().FindStringSubmatch(cause); {
	case strings.Contains(cause, "exceeded max depth"):
		return tooDeep(site)
	case anchor != nil:
		// The name is left out, since it is often a password that starts with "*".
		before, _, _ := bytes.Cut(part, []byte("*"+anchor[1]))
		site.Line += bytes.Count(before, []byte("\n"))
		cause, cure = "an alias has no anchor in this document", `Define the anchor, or quote a value that starts with "*".`
	case strings.Contains(cause, "<document start>") && directive().Match(part):
		cure = `Remove the line that starts with "%": kustomize cannot read resources that begin with a directive.`
	case strings.Contains(cause, "<document start>"):
		cure = `Check the indentation, and put "---" on a line of its own between documents.`
	case bytes.Contains(part, []byte("\n\t")) || strings.Contains(cause, "tab"):
		cure = "Indent with spaces: YAML does not allow tabs there."
	}
	return SyntaxError{site.Errorf("invalid YAML: %s", cause).WithCure("%s", cure)}
}

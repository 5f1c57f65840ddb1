// Package input reads manifests as kubectl does, and finds the line that set a field.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/yamltext"
)

const (
	maxFile = 256 << 20
	// maxDocument is far above what a server takes, also with deep indentation and comments.
	maxDocument = 32 << 20
)

// A File is a manifest.
type File struct {
	Name      string
	Resources []*Resource

	text []byte
	// blame is a path until places has been read from it.
	blame  string
	places []string
}

// A Resource is one object, or a document that should have been one.
type Resource struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
	// JSON is nil if the document cannot be sent to a server.
	JSON []byte
	// Faults are what is wrong with the document itself.
	Faults []*diag.Error

	*document
	// path leads from the document to an item of a list.
	path string
}

type document struct {
	file        *File
	text        []byte
	linesBefore int
	// root is parsed only to find a line.
	root *yaml.Node
}

func (r *Resource) String() string {
	if r.Kind.Kind == "" {
		return "a document"
	}
	return strings.TrimSpace(r.Kind.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/"))
}

// Text returns the YAML that the resource came from.
func (r *Resource) Text() string { return string(r.text) }

// Read takes a manifest apart. A document that is broken becomes a resource with faults. blame is the path of its blame, or empty.
func Read(name, blame string, from io.Reader) (*File, error) {
	content, err := io.ReadAll(io.LimitReader(from, maxFile+1))
	if err == nil && len(content) > maxFile {
		err = diag.Errorf("the file is larger than %d MB", maxFile>>20).WithCure("Split it.")
	}
	if err == nil {
		content, err = yamltext.Decode(name, content)
	}
	if err != nil {
		return nil, diag.Site{File: name}.Wrap(err)
	}
	f := &File{Name: name, blame: blame, text: content}
	start, end, linesBefore, lines := 0, 0, 0, 0
	for line := range bytes.Lines(content) {
		lines++
		if after, isSeparator := bytes.CutPrefix(line, []byte("---")); isSeparator {
			f.add(&document{file: f, text: content[start:end], linesBefore: linesBefore})
			start, linesBefore = end+len(line), lines
			if after = bytes.TrimSpace(after); len(after) > 0 && after[0] != '#' {
				fault := diag.Site{File: name, Line: lines}.Errorf(`text follows "---" on the same line`).WithCure(`Put "---" on a line of its own.`)
				f.Resources = append(f.Resources, &Resource{Faults: []*diag.Error{fault}, document: &document{file: f}})
			}
		}
		end += len(line)
	}
	f.add(&document{file: f, text: content[start:], linesBefore: linesBefore})
	return f, nil
}

// quotation is where a message of the YAML library starts to quote the input, which may be secret.
var quotation = regexp.MustCompile("(?s)[ ,:]*([`'\"]|map\\[|\\[\\]interface|key:).*")

func (f *File) add(d *document) {
	r := &Resource{document: d}
	if len(d.text) > maxDocument {
		f.refuse(r, d.site(1).Errorf("the document is larger than %d MB, and no server would take it", maxDocument>>20).WithCure("Split the resource."))
		return
	}
	body, err := k8syaml.YAMLToJSONStrict(d.text)
	if err != nil {
		root, syntaxErr := d.parse()
		if syntaxErr != nil {
			f.refuse(r, syntaxErr)
			return
		}
		// The strict reading also fails on a key that overrides a merged one, which kubectl allows.
		r.Faults = d.repeatedKeys(root)
		if body, err = k8syaml.YAMLToJSON(d.text); err != nil {
			f.refuse(r, d.site(1).Errorf("it cannot be sent as JSON: %s", quotation.ReplaceAllString(err.Error(), "")).
				WithCure("Look for a template's {{ }} or another value that needs quotes."))
			return
		}
	}
	if string(body) != "null" {
		f.addObject(r, body)
	}
}

func (f *File) refuse(r *Resource, fault *diag.Error) {
	r.Faults = append(r.Faults, fault)
	f.Resources = append(f.Resources, r)
}

// A header takes values of any type, since it is for the server to refuse a wrong one.
type header struct {
	APIVersion any `json:"apiVersion"`
	Kind       any `json:"kind"`
	Metadata   any `json:"metadata"`
	Items      any `json:"items"`
}

func (f *File) addObject(r *Resource, body []byte) {
	const cure = "Every document needs apiVersion, kind and metadata.name. Check its indentation."
	var h header
	if json.Unmarshal(body, &h) != nil {
		f.refuse(r, r.Site("", "").Errorf("it is not a resource, since it is not a mapping").WithCure(cure))
		return
	}
	apiVersion, _ := h.APIVersion.(string)
	kind, _ := h.Kind.(string)
	metadata, _ := h.Metadata.(map[string]any)
	r.Namespace, _ = metadata["namespace"].(string)
	if r.Name, _ = metadata["name"].(string); r.Name == "" {
		r.Name, _ = metadata["generateName"].(string)
	}
	// The items of a typed list need no kind of their own.
	if apiVersion == "" && kind == "" && r.Kind.Kind != "" {
		apiVersion, kind = r.Kind.ToAPIVersionAndKind()
		body = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,%s`, apiVersion, kind, body[1:])
	}
	version, err := schema.ParseGroupVersion(apiVersion)
	r.Kind = version.WithKind(kind)
	items, hasItems := h.Items.([]any)
	switch {
	case kind == "":
		f.refuse(r, r.Site("kind", "").Errorf("kind is not set").WithCure(cure))
	case err != nil || version.Version == "":
		f.refuse(r, r.Site("apiVersion", "").Errorf("apiVersion is not set to GROUP/VERSION or VERSION").WithCure(cure))
	case strings.HasSuffix(kind, "List") && hasItems || kind == "List" && h.Items == nil:
		for i, item := range items {
			body, _ := json.Marshal(item) // It came from JSON.
			own := &Resource{Kind: version.WithKind(strings.TrimSuffix(kind, "List")), document: r.document, path: fmt.Sprintf("%sitems[%d].", r.path, i)}
			own.Faults, r.Faults = r.Faults, nil
			f.addObject(own, body)
		}
	default:
		r.JSON = body
		f.Resources = append(f.Resources, r)
	}
}

// parse returns the document's nodes, whose lines count from its own start.
func (d *document) parse() (*yaml.Node, *diag.Error) {
	stream, err := new(yamltext.Parser).ParseWhole(d.file.Name, d.text)
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.Site = d.site(fault.Site.Line)
		return nil, fault
	}
	if len(stream.Documents) == 0 {
		return &yaml.Node{Line: 1}, nil
	}
	return yamltext.Value(stream.Documents[0]), nil
}

func (d *document) repeatedKeys(root *yaml.Node) (faults []*diag.Error) {
	for node := range yamltext.Descendants(root) {
		if key := yamltext.RepeatedKey(node); key != nil {
			faults = append(faults, d.site(key.Line).Errorf("duplicate field %q", key.Value).WithCure("Remove one of the two."))
		}
	}
	return faults
}

package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/yamltext"
)

// A format says how kustomize will read a file, and so what must be checked first.
type format int

const (
	// patchText is strategic-merge patches, or one list of JSON 6902 operations.
	patchText format = iota
	singleDocument
	typeDefinitions
	schemaDefinitions
	// generatorSources is env files followed by files to embed.
	generatorSources
)

// A reader gives one builtin plugin the files that it asks for.
type reader struct {
	layer  *layer
	site   diag.Site
	format format
	// envFiles is how many env files a generator has yet to load. It loads them before the others.
	envFiles int
	secret   bool

	// last is the file loaded last. failure is kept because plugins reword or swallow errors.
	last    string
	failure error
}

var _ ifc.Loader = (*reader)(nil)

func (l *layer) newReader(site diag.Site, format format) *reader {
	return &reader{layer: l, site: site, format: format}
}

func (r *reader) helpers() *resmap.PluginHelpers {
	return resmap.NewPluginHelpers(r, r.layer.provider.GetFieldValidator(), r.layer.factory, nil)
}

// attempt runs the plugin's work, and lays a failure at the file that it was reading.
func (r *reader) attempt(work func() error) error {
	err := r.layer.attempt(r.site, work)
	if r.failure != nil {
		return r.failure
	}
	if err == nil {
		return nil
	}
	failure := r.site.Wrap(err)
	if r.last != "" && failure.Site.File == r.site.File && failure.Site.Line == r.site.Line {
		failure.Cause = r.last + ": " + failure.Cause
	}
	return failure
}

// Load implements ifc.Loader.
func (r *reader) Load(reference string) ([]byte, error) {
	file, err := r.layer.Resolver.File(r.layer.dir, reference)
	var content []byte
	if err == nil {
		r.last = file.String()
		content, err = r.read(file)
	}
	if err != nil {
		r.failure = diag.Via(err, r.site.Narrow(reference))
	}
	return content, err
}

func (r *reader) read(file source.Location) ([]byte, error) {
	if r.format == generatorSources && r.envFiles == 0 {
		content, err := file.Bytes()
		if r.secret {
			r.layer.secrets.add(string(content))
		}
		return content, err
	}
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	if r.format != generatorSources {
		return text, r.check(file.String(), text)
	}
	r.envFiles--
	site := diag.Site{File: file.String()}
	for line := range bytes.Lines(text) {
		if site.Line++; len(bytes.TrimSuffix(line, []byte("\n"))) >= bufio.MaxScanTokenSize {
			return nil, site.Errorf("the line has 64 KB or more, and kustomize would drop it and all that follows").
				WithCure("Move the value to a file of its own, and list that under files.")
		}
		if r.secret {
			r.layer.secrets.addPairs([]string{string(line)})
		}
	}
	return text, nil
}

// check refuses YAML that would crash kustomize, or of which it would read only a part.
func (r *reader) check(name string, text []byte) error {
	stream, err := r.layer.parser.Parse(name, text)
	if errors.As(err, new(yamltext.SyntaxError)) && json.Valid(text) {
		return nil // Kustomize reads JSON with a JSON parser, which allows escapes that YAML lacks.
	}
	if err != nil {
		return err
	}
	if len(stream.Documents) == 0 {
		if r.format == typeDefinitions && len(text) == 0 {
			return diag.Site{File: name}.Errorf("the file is empty").WithCure("Fill it in, or take it out of crds.")
		}
		return nil
	}
	first := yamltext.Value(stream.Documents[0])
	if r.format == patchText && first.Kind != yaml.SequenceNode {
		for _, document := range stream.Documents {
			r.layer.secrets.addResource(document)
		}
		return yamltext.CheckResources(name, stream)
	}
	if len(stream.Documents) > 1 {
		return diag.Site{File: name, Line: yamltext.Value(stream.Documents[1]).Line}.
			Errorf("kustomize reads one document here, and would drop this second one").
			WithCure("Join the documents, or give each a file of its own.")
	}
	switch r.format {
	case typeDefinitions:
		return checkTypeCycles(name, first)
	case schemaDefinitions:
		return checkReferenceLoops(name, first)
	default:
		return nil
	}
}

// checkInline checks YAML that a config holds as a string.
func (r *reader) checkInline(texts ...string) error {
	for _, text := range texts {
		if text == "" {
			continue
		}
		if err := r.check("", bytes.TrimSpace([]byte(text))); err != nil && r.check("", []byte(text)) != nil {
			return inInlineText(err, r.site.Narrow(text))
		}
	}
	return nil
}

// inInlineText moves an error in YAML that was a string to the site of that string.
func inInlineText(err error, site diag.Site) error {
	var inner *diag.Error
	if errors.As(err, &inner) && inner.Site.Line > 0 {
		inner.Cause = fmt.Sprintf("line %d of the inline text: %s", inner.Site.Line, inner.Cause)
	}
	return site.Wrap(err)
}

// Root implements ifc.Loader. ValueAddTransformer takes its default value from the last element.
func (r *reader) Root() string { return r.layer.dirName() }

// Repo implements ifc.Loader.
func (r *reader) Repo() string { return "" }

// Cleanup implements ifc.Loader.
func (r *reader) Cleanup() error { return nil }

// New implements ifc.Loader.
func (r *reader) New(string) (ifc.Loader, error) {
	return nil, errors.New("a builtin plugin cannot load a base")
}

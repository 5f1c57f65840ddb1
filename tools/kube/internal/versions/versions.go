// Package versions knows which kinds and fields each supported version of Kubernetes has.
//
// The facts are those of the OpenAPI documents of Kubernetes (Apache-2.0, by the Kubernetes Authors), without their descriptions.
package versions

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Supported lists the versions, oldest first. The last is the one that is linked.
var Supported = []string{"1.34", "1.35", "1.36", "1.37"}

//go:embed *.json.gz
var files embed.FS

// A Kind is a kind in one API version.
type Kind struct {
	schema.GroupVersionKind
	// Definition names its schema. It is empty for an alpha or beta API, which a server leaves off unless told otherwise.
	Definition string `json:",omitempty"`
}

// A Version is the API of one minor version.
type Version struct {
	Name string
	// Kinds has all that can be created.
	Kinds       []Kind
	Definitions map[string]json.RawMessage

	parsed map[string]*spec.Schema
}

// Load returns a version by a name such as "1.34".
func Load(name string) (*Version, error) {
	if !slices.Contains(Supported, name) {
		return nil, fmt.Errorf("the Kubernetes version %q is not supported. Use one of: %s", name, strings.Join(Supported, ", "))
	}
	file, err := files.Open(name + ".json.gz")
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	v := &Version{parsed: map[string]*spec.Schema{}}
	return v, json.NewDecoder(text).Decode(v)
}

var loaded = map[string]*Version{}

// FirstLater returns the name of the first later version for which a condition holds, or "".
func (v *Version) FirstLater(holds func(*Version) bool) string {
	for _, name := range Supported[slices.Index(Supported, v.Name)+1:] {
		if loaded[name] == nil {
			loaded[name], _ = Load(name) // A test loads each.
		}
		if holds(loaded[name]) {
			return name
		}
	}
	return ""
}

// Served returns the kinds that a server has by default.
func (v *Version) Served() []Kind {
	return slices.DeleteFunc(slices.Clone(v.Kinds), func(kind Kind) bool { return kind.Definition == "" })
}

// Find returns a kind, and whether the version has it.
func (v *Version) Find(wanted schema.GroupVersionKind) (Kind, bool) {
	if at := slices.IndexFunc(v.Kinds, func(kind Kind) bool { return kind.GroupVersionKind == wanted }); at >= 0 {
		return v.Kinds[at], true
	}
	return Kind{}, false
}

// Schema returns a definition. An unknown one is empty.
func (v *Version) Schema(definition string) *spec.Schema {
	if v.parsed[definition] == nil {
		v.parsed[definition] = &spec.Schema{}
		if text := v.Definitions[definition]; text != nil {
			_ = v.parsed[definition].UnmarshalJSON(text) // A test parses each.
		}
	}
	return v.parsed[definition]
}

// Reference returns the definition that a schema stands for, or "".
func Reference(s *spec.Schema) string {
	if len(s.AllOf) == 1 {
		s = &s.AllOf[0]
	}
	if url := s.Ref.GetURL(); url != nil && url.Fragment != "" {
		return path.Base(url.Fragment)
	}
	return ""
}

// Closure returns a definition with all that it refers to.
func (v *Version) Closure(definition string) map[string]*spec.Schema {
	found := map[string]*spec.Schema{definition: v.Schema(definition)}
	var visit func(*spec.Schema)
	visit = func(s *spec.Schema) {
		if name := Reference(s); name != "" && found[name] == nil {
			found[name] = v.Schema(name)
			visit(found[name])
		}
		for _, property := range s.Properties {
			visit(&property)
		}
		if inner := Element(s); inner != nil {
			visit(inner)
		}
	}
	visit(found[definition])
	return found
}

// Element returns the schema of a list's items or of a map's values, or nil.
func Element(s *spec.Schema) *spec.Schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

// Package kustfile reads a kustomization file, and knows which of its fields name other files.
package kustfile

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/yamltext"

	"rules_krm/tools/internal/lazy"
)

// A File is a kustomization, with its deprecated fields folded into their successors.
type File struct {
	types.Kustomization
	// Name is what messages call the file.
	Name string
	// Deprecations are kustomize's own warnings about the file.
	Deprecations []string
	root         *yaml.Node
}

// Parse reads a kustomization from decoded text.
func Parse(parser *yamltext.Parser, name string, text []byte) (*File, error) {
	stream, err := parser.ParseWhole(name, text)
	if err != nil {
		return nil, err
	}
	file := &File{Name: name}
	if len(stream.Documents) > 1 {
		return nil, diag.Site{File: name, Line: yamltext.Value(stream.Documents[1]).Line}.
			Errorf("kustomize would drop this second document").
			WithCure(`Remove the "---" before it, or move it to a file that resources lists.`)
	}
	if len(stream.Documents) == 1 {
		file.root = yamltext.Value(stream.Documents[0])
	}
	if err := file.Unmarshal(text); err != nil {
		return nil, file.explain(err)
	}
	file.Deprecations = *file.CheckDeprecatedFields()
	file.FixKustomization()
	if err := file.check(); err != nil {
		return nil, err
	}
	return file, nil
}

func (f *File) check() error {
	if f.CheckEmpty() != nil {
		return diag.Site{File: f.Name}.Errorf("the kustomization is empty").
			WithCure(`List its resources, or write "resources: []". Nothing may come before its first "---" but comments.`)
	}
	if faults := f.EnforceFields(); len(faults) > 0 {
		return f.Field("kind").Errorf("%s", strings.Join(faults, "; ")).WithCure("Correct apiVersion and kind, or leave both out.")
	}
	if err := f.findLostResources(); err != nil {
		return err
	}
	if err := f.findEmptyEntries(); err != nil {
		return err
	}
	for i, patch := range f.PatchesJson6902 {
		if patch.Target == nil {
			return f.Entry("patchesJson6902", i).Errorf("the patch has no target").WithCure("Add a target with a name.")
		}
	}
	return nil
}

// findEmptyEntries covers the lists in which a null entry would fail far from its place.
func (f *File) findEmptyEntries() error {
	lists := []diag.Site{f.Field("vars"), f.Field("patchesJson6902")}
	for i := range f.Replacements {
		lists = append(lists, diag.Site{File: f.Name, Field: "replacements.targets", Node: yamltext.Field(f.Entry("replacements", i).Node, "targets")})
	}
	for _, list := range lists {
		if list.Node == nil {
			continue
		}
		for _, entry := range list.Node.Content {
			if list.Line = entry.Line; yamltext.Value(entry).Tag == yaml.NodeTagNull {
				return list.Errorf("an entry is empty").WithCure("Fill it in, or remove its dash.")
			}
		}
	}
	return nil
}

// resourceFields are those whose loss takes whole resources out of the manifest.
var resourceFields = []string{"resources", "bases", "components", "generators", "configmapgenerator", "secretgenerator", "helmcharts"}

func (f *File) findLostResources() error {
	for key, value := range yamltext.Fields(f.root) {
		last := f.Field(key.Value)
		if last.Line == key.Line {
			continue
		}
		site := diag.Site{File: f.Name, Line: key.Line, Field: key.Value}
		lost := slices.ContainsFunc(value.Content, func(entry *yaml.Node) bool {
			return !slices.ContainsFunc(last.Node.Content, func(kept *yaml.Node) bool {
				return entry.Kind == yaml.ScalarNode && kept.Value == entry.Value
			})
		})
		if lost && slices.Contains(resourceFields, strings.ToLower(key.Value)) {
			return site.Errorf("the field comes again on line %d, so kustomize would drop these entries", last.Line).
				WithCure("Join the two lists.")
		}
	}
	return nil
}

var (
	unknownField = lazy.Regexp(`unknown field "(.*)"`)
	wrongType    = lazy.Regexp(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
	structPrefix = lazy.Regexp(`\b[A-Z]\w*\.`)
)

// explain restates an error of the JSON decoder that kustomize reads the file with.
func (f *File) explain(err error) error {
	if match := unknownField().FindStringSubmatch(err.Error()); match != nil {
		return diag.Site{File: f.Name, Node: f.root}.Narrow(match[1]).Errorf("unknown field %q", match[1]).
			WithCure("Check its spelling and its indentation.")
	}
	if match := wrongType().FindStringSubmatch(err.Error()); match != nil {
		field := structPrefix().ReplaceAllString(match[2], "")
		top, _, _ := strings.Cut(field, ".")
		site := f.Field(top)
		site.Field = field
		return site.Errorf("found %s where %s is needed", nameOfType(match[1]), nameOfType(match[3])).
			WithCure("Check the indentation and dashes, and quote text that looks like a number or a boolean.")
	}
	if f.root != nil && f.root.Kind != yaml.MappingNode {
		return diag.Site{File: f.Name, Line: f.root.Line}.Errorf("a kustomization must be a mapping").
			WithCure(`Start it with a field, such as "resources:".`)
	}
	cause, _, _ := strings.Cut(err.Error(), ", value: ")
	return diag.Site{File: f.Name}.Errorf("%s", cause).WithCure("Mend the kustomization.")
}

func nameOfType(name string) string {
	switch {
	case name == "array" || strings.HasPrefix(name, "[]"):
		return "a list"
	case name == "string" || name == "types.PatchStrategicMerge":
		return "text"
	case name == "bool":
		return "a boolean"
	case name == "number" || strings.HasPrefix(name, "int"):
		return "a number"
	}
	return "a mapping"
}

// Whole returns the site of the kustomization itself.
func (f *File) Whole() diag.Site { return diag.Site{File: f.Name, Node: f.root} }

// Field returns the site of a top-level field. As in kustomize, case is ignored and the last one counts.
func (f *File) Field(name string) diag.Site {
	site := diag.Site{File: f.Name, Field: name}
	for key, value := range yamltext.Fields(f.root) {
		if strings.EqualFold(key.Value, name) {
			site.Line, site.Node = key.Line, value
		}
	}
	return site
}

// predecessors maps a list to the deprecated one whose entries are appended to it.
var predecessors = map[string]string{"resources": "bases", "images": "imageTags", "helmCharts": "helmChartInflationGenerator"}

// Entry returns the site of an entry of a top-level list.
func (f *File) Entry(name string, index int) diag.Site {
	site := f.Field(name)
	var entries []*yaml.Node
	if site.Node != nil {
		entries = site.Node.Content
	}
	if index < len(entries) {
		site.Line, site.Node = entries[index].Line, entries[index]
	} else if older, ok := predecessors[name]; ok {
		return f.Entry(older, index-len(entries))
	}
	return site
}

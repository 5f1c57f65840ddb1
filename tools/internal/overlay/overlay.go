// Package overlay writes the kustomization of a kustomize_overlay.
package overlay

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/tree"
)

// Write returns the kustomization as it would lie in the overlay's package. It lists another overlay by its label.
func Write(o *request.Overlay, inputs *tree.Tree) ([]byte, error) {
	fields := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(o.Fields))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, diag.Errorf("fields: %v", err)
	}
	w := writer{o.Package, inputs}
	resources, err := w.entries("resources", o.Resources)
	if err != nil {
		return nil, err
	}
	components, err := w.entries("components", o.Components)
	if err != nil {
		return nil, err
	}
	var patches []any
	for _, listed := range o.Patches {
		for _, file := range w.expand(listed.Files) {
			patches = append(patches, map[string]any{"path": file.RelativeTo(o.Package)})
		}
	}
	for name, first := range map[string][]any{"resources": resources, "components": components, "patches": patches} {
		// What is no list stays, for the reader of the kustomization to refuse.
		if more, isList := fields[name].([]any); isList || fields[name] == nil {
			fields[name] = append(first, more...)
		}
	}
	return yaml.Marshal(nodeOf(fields))
}

// nodeOf quotes every text, so that none is read as anything else.
func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		node.Value, node.Style = value, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}

type writer struct {
	dir    tree.Path
	inputs *tree.Tree
}

func isKustomization(file tree.Path) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), file.Base())
}

// expand puts in the place of a generated directory its YAML files.
func (w writer) expand(files []tree.Path) (expanded []tree.Path) {
	for _, file := range files {
		for _, found := range w.inputs.Files(file) {
			if extension := path.Ext(string(found)); w.inputs.IsFile(file) || extension == ".yaml" || extension == ".yml" || isKustomization(found) {
				expanded = append(expanded, found)
			}
		}
	}
	return expanded
}

// entries returns a list of the kustomization. As in Flux, the files at and below a kustomization count as that base.
func (w writer) entries(field string, targets []request.Listed) (entries []any, err error) {
	var loose []tree.Path
	for _, target := range targets {
		if !target.IsLibrary {
			loose = append(loose, w.expand(target.Files)...)
		}
	}
	looseBases, isListed := basesAmong(loose), map[tree.Path]bool{}
	for _, target := range targets {
		var paths []tree.Path
		switch files := w.expand(target.Files); {
		case diag.IsLabel(string(target.Root)):
			entries = append(entries, string(target.Root))
		case w.inputs.IsFile(target.Root) && !isKustomization(target.Root):
			return nil, diag.Errorf("%s: the kustomization of %s is %s, and kustomize knows a base only by the usual names", field, target.Label, target.Root).
				WithCure("Rename it to kustomization.yaml, or list a filegroup that holds the build's output.")
		case w.inputs.IsFile(target.Root):
			paths = []tree.Path{target.Root.Dir()}
		case target.Root != "":
			paths = []tree.Path{target.Root}
		case target.IsLibrary && len(files) == 0:
			return nil, diag.Errorf("%s: %s has no srcs of its own", field, target.Label).WithCure("List the target that has the kustomization or the files.")
		case target.IsLibrary:
			if paths = basesAmong(files); len(paths) == 0 {
				paths = files
			}
		default:
			for _, file := range files {
				if i := slices.IndexFunc(looseBases, func(base tree.Path) bool { return base.Contains(file) }); i < 0 {
					paths = append(paths, file)
				} else if !isListed[looseBases[i]] {
					paths, isListed[looseBases[i]] = append(paths, looseBases[i]), true
				}
			}
		}
		for _, p := range paths {
			entries = append(entries, p.RelativeTo(w.dir))
		}
	}
	return entries, nil
}

// basesAmong returns the outermost directories that have a kustomization among the files.
func basesAmong(files []tree.Path) []tree.Path {
	var dirs []tree.Path
	for _, file := range files {
		if isKustomization(file) && !slices.Contains(dirs, file.Dir()) {
			dirs = append(dirs, file.Dir())
		}
	}
	return slices.DeleteFunc(slices.Clone(dirs), func(dir tree.Path) bool {
		return slices.ContainsFunc(dirs, func(other tree.Path) bool { return other != dir && other.Contains(dir) })
	})
}

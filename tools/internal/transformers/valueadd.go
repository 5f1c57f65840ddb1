package transformers

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/valueadd"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/reslist"

	"rules_krm/tools/internal/lazy"
)

// UnnamedDir stands for the name of a kustomization's directory where that depends on the checkout.
const UnnamedDir = "\x00"

// PortableValueAdd takes over the targets with a filePathPosition. Kustomize splits those
// values as OS paths, which on Windows overflows the stack.
func PortableValueAdd(stock *bridge.ValueAddTransformer) (resmap.Transformer, error) {
	if stock.Value == UnnamedDir {
		return nil, diag.Errorf("the value would be the name of the checkout's directory, which differs between machines").WithCure("Set value.")
	}
	return reslist.Transformer(func(resources resmap.ResMap) (err error) {
		for i, target := range stock.Targets {
			if target.FilePathPosition == 0 || target.FieldPath == types.MetadataNamespacePath {
				one := bridge.ValueAddTransformer{Value: stock.Value, Targets: stock.Targets[i : i+1]}
				if err := one.Transform(resources); err != nil {
					return err
				}
				continue
			}
			selected := resources.Resources()
			if target.Selector != nil {
				if selected, err = resources.Select(*target.Selector); err != nil {
					return err
				}
			}
			for _, item := range selected {
				if err := addToPath(item, target.FieldPath, target.FilePathPosition-1, stock.Value); err != nil {
					return err
				}
			}
		}
		return nil
	}), nil
}

// fieldName matches an element of a field path, in which a backslash escapes a slash.
var fieldName = lazy.Regexp(`(?:\\/|[^/])+`)

func addToPath(item *resource.Resource, fieldPath string, position int, element string) error {
	names := fieldName().FindAllString(fieldPath, -1)
	for i := range names {
		names[i] = strings.ReplaceAll(names[i], `\/`, "/")
	}
	field, err := item.Pipe(yaml.LookupCreate(yaml.ScalarNode, names...))
	if err != nil {
		return err
	}
	var current string
	if field != nil {
		current = field.YNode().Value
	}
	return item.ApplyFilter(valueadd.Filter{FieldPath: fieldPath, Value: insertElement(current, position, element)})
}

func insertElement(filePath string, position int, element string) string {
	relative, rooted := strings.CutPrefix(filePath, "/")
	// Kustomize counts a second slash at the start as part of the first.
	relative = strings.TrimPrefix(relative, "/")
	var elements []string
	if relative != "" {
		elements = strings.Split(relative, "/")
	}
	joined := path.Join(slices.Insert(elements, min(position, len(elements)), element)...)
	if rooted {
		return "/" + joined
	}
	return joined
}

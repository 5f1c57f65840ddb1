package yamltext

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
)

// Resources returns the resources in text, as kustomize reads them: aliases expanded and lists inlined.
func (p *Parser) Resources(file string, text []byte) ([]*resource.Resource, error) {
	stream, err := p.parse(file, text, func(document *yaml.Node) {
		if p.keys != nil && len(text) >= largeText {
			p.shareKeys(Value(document), 0)
		} else if p.keys != nil && Text(document, yaml.KindField) == "CustomResourceDefinition" {
			p.shareKeys(Value(document), 2)
		}
	})
	if err != nil {
		return nil, err
	}
	resources, err := stream.Resources(file)
	if err != nil || !slices.ContainsFunc(resources, func(item *resource.Resource) bool { return isList(item.YNode()) }) {
		return resources, err
	}
	written := map[string]*yaml.Node{}
	for _, item := range resources {
		for _, node := range Inlined(item.YNode()) {
			written[resid.FromRNode(yaml.NewRNode(node)).String()] = node
		}
	}
	// How items are inlined and ordered has many corners, so the rare text with a list is read again by kustomize.
	resources, err = resource.NewFactory(&hasher.Hasher{}).SliceFromBytes(text)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), " in object ")
		return nil, diag.Site{File: file}.Errorf("a list cannot be inlined: %s", cause).WithCure("Mend the list's items.")
	}
	for _, inlined := range resources {
		takeLines(inlined.YNode(), written[resid.FromRNode(&inlined.RNode).String()], 0)
	}
	return resources, nil
}

// Inlined returns the items of a list of resources, at any depth, or else the resource itself.
func Inlined(document *yaml.Node) (nodes []*yaml.Node) {
	items := Field(document, "items")
	if !isList(document) || items == nil {
		return []*yaml.Node{Value(document)}
	}
	for _, item := range items.Content {
		nodes = append(nodes, Inlined(item)...)
	}
	return nodes
}

// takeLines gives a node that has been through JSON the lines of the one that was written, or else the line above.
func takeLines(node, written *yaml.Node, above int) {
	if node.Line = above; written != nil {
		node.Line = written.Line
	}
	for i, child := range node.Content {
		at := i
		if node.Kind == yaml.MappingNode {
			at = IndexOf(written, node.Content[i&^1].Value, i|1) - 1 + i%2
		}
		if written != nil && written.Kind == node.Kind && at >= 0 && at < len(written.Content) {
			takeLines(child, written.Content[at], node.Line)
		} else {
			takeLines(child, nil, node.Line)
		}
	}
}

// Resources expands the aliases of the documents, and checks that each is a resource or a list of them.
func (s Stream) Resources(file string) ([]*resource.Resource, error) {
	var resources []*resource.Resource
	for _, document := range s.Documents {
		node := yaml.NewRNode(document)
		site := diag.Site{File: file, Line: Value(document).Line}
		if err := node.DeAnchor(); err != nil {
			return nil, site.Wrap(err).WithCure("Mend the anchors and merge keys of this document.")
		}
		if node.IsNilOrEmpty() {
			continue
		}
		if err := checkResource(site, node.YNode()); err != nil {
			return nil, err
		}
		resources = append(resources, &resource.Resource{RNode: *node})
	}
	return resources, nil
}

func isList(node *yaml.Node) bool { return strings.HasSuffix(Text(node, yaml.KindField), "List") }

func checkResource(site diag.Site, node *yaml.Node) error {
	const cure = "Every document needs apiVersion, kind and metadata.name. Check its indentation."
	if node.Kind != yaml.MappingNode {
		return site.Errorf("this document is not a resource, since it is not a mapping").WithCure(cure)
	}
	if !IsSet(Field(node, yaml.KindField)) {
		return site.Errorf("this document is not a resource: it has no kind").WithCure(cure)
	}
	if !isList(node) {
		if !IsSet(Field(Field(node, yaml.MetadataField), yaml.NameField)) {
			return site.Errorf("this %s has no metadata.name", Text(node, yaml.KindField)).WithCure(cure)
		}
		return CheckMetadata(site, node)
	}
	items := Field(node, "items")
	if items == nil || items.Tag == yaml.NodeTagNull {
		return nil
	}
	if items.Kind != yaml.SequenceNode {
		return site.Errorf("the items of this %s are not a list", Text(node, yaml.KindField)).WithCure(`Start each item with "- ".`)
	}
	for _, item := range items.Content {
		site.Line = item.Line
		if !yaml.IsYNodeNilOrEmpty(item) {
			if err := checkResource(site, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckMetadata refuses annotations that kustomize would replace with nothing.
func CheckMetadata(site diag.Site, node *yaml.Node) error {
	annotations := Annotations(node)
	if annotations != nil && annotations.Kind == yaml.SequenceNode && len(annotations.Content) > 0 {
		site.Line = annotations.Line
		return site.Errorf("metadata.annotations is a list").WithCure(`Write each annotation as "key: value", with no dash.`)
	}
	return nil
}

// IsSet reports whether a node is a scalar that is neither null nor empty.
func IsSet(node *yaml.Node) bool {
	return node != nil && node.Tag != yaml.NodeTagNull && node.Value != ""
}

// Annotations returns the annotations of a resource, or nil.
func Annotations(resource *yaml.Node) *yaml.Node {
	return Field(Field(resource, yaml.MetadataField), yaml.AnnotationsField)
}

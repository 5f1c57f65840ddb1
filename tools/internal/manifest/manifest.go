// Package manifest takes a rendered manifest apart into its resources, with their text unchanged.
package manifest

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/visible"
	"rules_krm/tools/internal/yamltext"
)

// An ID tells a resource from the others in a manifest. It is zero for text that is no resource.
type ID struct{ APIVersion, Kind, Namespace, Name string }

func (id ID) String() string {
	if id == (ID{}) {
		return "text that is no resource"
	}
	return visible.Line(id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/"))
}

// Group returns the API group, which is empty for the core one.
func (id ID) Group() string { return id.APIVersion[:max(strings.Index(id.APIVersion, "/"), 0)] }

// HoldsData reports whether the removal of a resource of a kind takes other resources, or the content of a volume, with it.
func HoldsData(group, kind string) bool {
	return slices.Contains([]string{"/Namespace", "/PersistentVolume", "/PersistentVolumeClaim", "apiextensions.k8s.io/CustomResourceDefinition"}, group+"/"+kind)
}

// NameHash matches the suffix that a generator gives a name, wherever it stands in a text.
var NameHash = lazy.Regexp(`-[2456789bcdfghkmt]{10}`)

// CutHash returns the name without a generator's suffix, and whether it has one.
func (id ID) CutHash() (name string, found bool) {
	start := max(strings.LastIndex(id.Name, "-"), 0)
	if suffix := id.Name[start:]; start > 0 && NameHash().FindString(suffix) == suffix {
		return id.Name[:start], true
	}
	return id.Name, false
}

// A Document is one resource.
type Document struct {
	ID
	Text string
	// Line is where Text starts in the manifest.
	Line int
	// Node is the resource with its aliases expanded, or nil if Text is not exactly one.
	Node *yaml.Node
}

// Annotations returns those of the resource.
func (d Document) Annotations() map[string]string {
	annotations := map[string]string{}
	for key, value := range yamltext.Fields(yamltext.Annotations(d.Node)) {
		annotations[key.Value] = value.Value
	}
	return annotations
}

// Documents returns the parts of a manifest that its "---" lines make.
func Documents(text string) []Document {
	var documents []Document
	for line := 1; text != ""; {
		document := Document{Line: line}
		before, after, found := strings.Cut(text, "\n"+emit.Separator)
		if document.Text, text = before, after; found {
			document.Text += "\n"
		}
		line += strings.Count(document.Text, "\n") + 1
		if document.Node = resourceIn(document.Text); document.Node != nil {
			metadata := yamltext.Field(document.Node, yaml.MetadataField)
			document.ID = ID{
				APIVersion: yamltext.Text(document.Node, yaml.APIVersionField),
				Kind:       yamltext.Text(document.Node, yaml.KindField),
				Namespace:  yamltext.Text(metadata, yaml.NamespaceField),
				Name:       yamltext.Text(metadata, yaml.NameField),
			}
		}
		documents = append(documents, document)
	}
	return documents
}

func resourceIn(text string) *yaml.Node {
	stream, err := new(yamltext.Parser).Parse("", []byte(text))
	if err != nil || len(stream.Documents) != 1 {
		return nil
	}
	resource := yaml.NewRNode(stream.Documents[0])
	// Two resources with no "---" between them read as one with repeated keys.
	if yamltext.RepeatedKey(resource.YNode()) != nil || resource.DeAnchor() != nil || yamltext.Text(resource.YNode(), yaml.KindField) == "" {
		return nil
	}
	return resource.YNode()
}

// Package manifest takes a rendered manifest apart into its resources, with their text unchanged.
package manifest

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/yamltext"
)

// An ID tells a resource from the others in a manifest. It is zero for text that is no resource.
type ID struct{ APIVersion, Kind, Namespace, Name string }

func (id ID) String() string {
	if id == (ID{}) {
		return "text that is no resource"
	}
	return id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// A Document is one resource.
type Document struct {
	ID
	Text string
	// Node is nil if Text is not YAML.
	Node *yaml.Node
}

// Documents returns the parts of a manifest that its "---" lines make.
func Documents(text string) []Document {
	var documents []Document
	for text != "" {
		var document Document
		before, after, found := strings.Cut(text, "\n"+emit.Separator)
		if document.Text, text = before, after; found {
			document.Text += "\n"
		}
		if stream, err := new(yamltext.Parser).Parse("", []byte(document.Text)); err == nil && len(stream.Documents) == 1 {
			document.Node = stream.Documents[0]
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

package golden

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/yamltext"

	"rules_krm/tools/internal/lazy"
)

// redactedHeading starts the golden of a sensitive build.
const redactedHeading = "# The build is sensitive, so this golden holds no secret values. Format: rules_krm redacted 1\n"

// Hidden can redact a manifest.
type Hidden secrets.Hidden

var hexDigest = lazy.Regexp(`^(\w+[:-])?[[:xdigit:]]{32,}$`)

// Redact returns the golden of a sensitive build, which stays the same when only secret values change. It adds the hashes that it finds.
func (h *Hidden) Redact(built string) (string, error) {
	var known secrets.Set
	for _, value := range h.Values {
		known.Add(string(value))
	}
	documents := manifest.Documents(built)
	for _, document := range documents {
		if document.Node == nil {
			known.AddBroken(document.Text)
		}
		known.AddNested(document.Node)
	}
	for i := range documents {
		document := &documents[i]
		if document.Node == nil {
			document.Text = secrets.Placeholder + "\n"
			continue
		}
		masked := known.Mask(document.Node)
		if masked {
			h.Hashes = append(h.Hashes, manifest.NameHash().FindAllString(document.Name, -1)...)
		}
		if maskDigests(document.Node) || masked {
			text, err := emit.Document(yaml.NewRNode(document.Node))
			if err != nil {
				return "", err
			}
			document.Text = string(text)
		}
	}
	h.Hashes = slices.Compact(slices.Sorted(slices.Values(h.Hashes)))
	return redactedHeading + h.joinWithoutHashes(documents), nil
}

// maskDigests hides labels and annotations such as a chart's checksum/secret, since nothing tells what they are a digest of.
func maskDigests(resource *yaml.Node) (masked bool) {
	for node := range yamltext.Descendants(resource) {
		for _, field := range []string{yaml.AnnotationsField, yaml.LabelsField} {
			for _, value := range yamltext.Fields(yamltext.Field(node, field)) {
				if hexDigest().MatchString(value.Value) {
					*value, masked = *yaml.NewStringRNode("<digest>").YNode(), true
				}
			}
		}
	}
	return masked
}

func (h *Hidden) joinWithoutHashes(documents []manifest.Document) string {
	withoutHashes := func(text string) string {
		return manifest.NameHash().ReplaceAllStringFunc(text, func(suffix string) string {
			if _, isHidden := slices.BinarySearch(h.Hashes, suffix); isHidden {
				return "-<hash>"
			}
			return suffix
		})
	}
	var texts []string
	for len(documents) > 0 {
		first, count := documents[0], 1
		for count < len(documents) && documents[count].Kind == first.Kind && documents[count].Namespace == first.Namespace {
			count++
		}
		// Kustomize orders these by name, in which a hash has a say.
		if run := documents[:count]; slices.ContainsFunc(run, func(d manifest.Document) bool { return withoutHashes(d.Name) != d.Name }) {
			slices.SortStableFunc(run, func(a, b manifest.Document) int { return cmp.Compare(withoutHashes(a.Name), withoutHashes(b.Name)) })
		}
		for _, document := range documents[:count] {
			texts = append(texts, withoutHashes(document.Text))
		}
		documents = documents[count:]
	}
	return strings.Join(texts, emit.Separator)
}

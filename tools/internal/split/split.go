// Package split writes each resource of a manifest to a file of its own.
package split

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"rules_krm/tools/internal/manifest"

	"rules_krm/tools/internal/lazy"
)

// maxStem leaves room for the directory within the 260 characters that many Windows programs allow.
const maxStem = 100

var unsafeRun = lazy.Regexp(`[^a-z0-9.-]+`)

// Write fills dir with a file for each resource, and returns their names.
func Write(documents []manifest.Document, dir string) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	names := Names(documents)
	for i, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(documents[i].Text), 0o644); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Names returns KIND_GROUP_NAMESPACE_NAME.yaml for each document, without the parts that are empty.
// Where that loses something, a hash of the resource's identity comes before the extension.
func Names(documents []manifest.Document) []string {
	names, exact := make([]string, len(documents)), make([]bool, len(documents))
	uses := map[string]int{}
	for i, document := range documents {
		if names[i], exact[i] = stem(document.ID); exact[i] {
			uses[names[i]]++
		}
	}
	for i, document := range documents {
		if !exact[i] || uses[names[i]] > 1 {
			id := document.ID
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", id.APIVersion, id.Kind, id.Namespace, id.Name))
			names[i] += fmt.Sprintf("__%x", sum[:8])
		}
		names[i] += ".yaml"
	}
	return names
}

func stem(id manifest.ID) (text string, exact bool) {
	group, _ := resid.ParseGroupVersion(id.APIVersion)
	// The kind has no dot and is followed by "_", so Windows never sees a device name such as "con.x".
	kind := strings.ToLower(id.Kind)
	text = unsafeRun().ReplaceAllString(strings.ReplaceAll(kind, ".", "-"), "-")
	exact = text == kind
	for _, part := range []string{group, id.Namespace, id.Name} {
		if part != "" {
			safe := unsafeRun().ReplaceAllString(strings.ToLower(part), "-")
			text, exact = text+"_"+safe, exact && safe == part
		}
	}
	return text[:min(len(text), maxStem)], exact && len(text) <= maxStem && id.Name != ""
}

// Package digest finds the digest of a container image that Bazel built.
package digest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/tree"
	"rules_krm/tools/internal/yamltext"

	"rules_krm/tools/internal/lazy"
)

var wellFormed = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)

// Of returns the digest that an image target's files give: one OCI layout directory, or one file that holds it.
func Of(files []request.File) (string, error) {
	var layouts []request.File
	for _, file := range files {
		if tree.OnDisk(file.Real).IsFile("index.json") {
			layouts = append(layouts, file)
		}
	}
	switch {
	case len(layouts) == 1:
		return ofLayout(layouts[0])
	case len(files) != 1:
		return "", fmt.Errorf("it has %d files", len(files))
	case files[0].IsDir:
		return "", fmt.Errorf("the directory %s has no index.json", files[0].Path)
	}
	content, err := tree.OnDisk(files[0].Real).Read(tree.Root)
	if err == nil {
		content, err = yamltext.Decode(string(files[0].Path), content)
	}
	value := strings.TrimSpace(string(content))
	if err != nil || !wellFormed().MatchString(value) {
		return "", fmt.Errorf("%s does not hold sha256: and 64 lower-case hex digits", files[0].Path)
	}
	return value, nil
}

func ofLayout(layout request.File) (string, error) {
	var index struct{ Manifests []struct{ Digest string } }
	content, err := tree.OnDisk(layout.Real).Read("index.json")
	if err == nil {
		err = json.Unmarshal(content, &index)
	}
	digests := map[string]bool{}
	for _, manifest := range index.Manifests {
		digests[manifest.Digest] = true // One image is listed once for each of its tags.
	}
	switch {
	case err != nil:
	case len(digests) != 1:
		err = fmt.Errorf("it lists %d images, and a pin needs one image or one image index", len(digests))
	case !wellFormed().MatchString(index.Manifests[0].Digest):
		err = errors.New("its digest is not sha256:<hex>")
	default:
		return index.Manifests[0].Digest, nil
	}
	return "", fmt.Errorf("%s/index.json: %w", layout.Path, err)
}

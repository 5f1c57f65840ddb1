// Package bundle lays manifests out as directories for a GitOps tool, and keeps a copy of them up to date.
package bundle

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/split"
)

// Format is the version of the layout.
const Format = "1"

// A Part is a manifest's OS path, and its directory in the bundle.
type Part struct {
	Key      string `json:"key"`
	Manifest string `json:"manifest"`
}

const kustomizationFile = "kustomization.yaml"

// The order is the build's own, which need not be kustomize's.
const kustomizationHead = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nsortOptions:\n  order: fifo\nresources:"

// emptyList ends the kustomization of a build that has no resources.
const emptyList = " []\n"

// Build fills an OS directory.
func Build(dir string, parts []Part, choice HookChoice) error {
	if err := checkKeys(parts); err != nil {
		return err
	}
	for _, part := range parts {
		text, err := os.ReadFile(part.Manifest)
		if err != nil {
			return err
		}
		documents, err := publishable(part.Key, manifest.Documents(string(text)), choice)
		if err != nil {
			return err
		}
		own := filepath.Join(dir, filepath.FromSlash(part.Key))
		names, err := split.Write(documents, own)
		if err != nil {
			return err
		}
		list := emptyList
		if len(names) > 0 {
			list = "\n- " + strings.Join(names, "\n- ") + "\n"
		}
		if err := os.WriteFile(filepath.Join(own, kustomizationFile), []byte(kustomizationHead+list), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// unportable matches an element that Windows cannot have, or that is git's or the record's.
var unportable = lazy.Regexp(`(?i)[\x00-\x1f\x7f<>:"|?*\\]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^(\.git|git~1|\` + recordDir + `)$`)

func isPortable(name string) bool {
	return fs.ValidPath(name) && !slices.ContainsFunc(strings.Split(name, "/"), unportable().MatchString)
}

func checkKeys(parts []Part) error {
	// Many file systems take letters of either case for the same.
	spellings := map[string]string{}
	isKey := map[string]bool{}
	for _, part := range parts {
		switch {
		case !fs.ValidPath(part.Key):
			return diag.Errorf("builds: the key %q is no directory inside the bundle", part.Key).
				WithCure(`Write a relative path such as "prod/web", with no "..", and no slash at its start or its end.`)
		case part.Key != "." && !isPortable(part.Key):
			return diag.Errorf("builds: the key %q cannot be a directory of a git checkout on every system", part.Key).
				WithCure("Use letters, digits, dashes and forward slashes.")
		}
		isKey[part.Key] = true
	}
	for _, part := range parts {
		for dir := part.Key; dir != "."; dir = path.Dir(dir) {
			if other := path.Dir(dir); isKey[other] {
				return diag.Errorf("builds: the keys %q and %q overlap", other, part.Key).WithCure("Give each build a directory that holds no other's.")
			}
			if other, isKnown := spellings[strings.ToLower(dir)]; isKnown && other != dir {
				return diag.Errorf("builds: the directories %q and %q overlap on macOS and Windows, which ignore case", other, dir).WithCure("Rename one.")
			}
			spellings[strings.ToLower(dir)] = dir
		}
	}
	return nil
}

// Files holds the content of each file, by its slash-separated path.
type Files map[string][]byte

func read(dir string) (Files, error) {
	files, root := Files{}, os.DirFS(dir)
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
}

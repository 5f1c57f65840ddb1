package bundle

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/yamltext"
)

// recordDir holds a record for each bundle that writes into a directory. No GitOps tool reads a file that ends as those do.
const recordDir = ".krm-bundles"

const recordHeading = "# These files are written by a kustomize_bundle, which removes no others. Format: rules_krm bundle "

// recordName is readable, and differs for any two labels.
func recordName(label string) string {
	name := url.QueryEscape(strings.TrimPrefix(label, "//"))
	return recordDir + "/" + strings.NewReplacer("%2F", ",", "%3A", "=").Replace(name) + ".txt"
}

func formatRecord(paths map[string]bool) []byte {
	return []byte(strings.Join(append([]string{recordHeading + Format}, slices.Sorted(maps.Keys(paths))...), "\n") + "\n")
}

// readRecord returns no paths if there is no record.
func readRecord(root *os.Root, name string) (map[string]bool, error) {
	paths, site := map[string]bool{}, diag.Site{File: filepath.Join(root.Name(), name), Line: 1}
	content, err := root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return paths, nil
	} else if err != nil {
		return nil, err
	}
	if content, err = yamltext.Decode(site.File, content); err != nil {
		return nil, err
	}
	lines := strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	const restore = "Restore the file from git. In a merge, keep the lines of both sides."
	switch format, isRecord := strings.CutPrefix(strings.TrimSpace(lines[0]), recordHeading); {
	case !isRecord:
		return nil, site.Errorf("this is not the heading of a bundle's record").WithCure(restore)
	case format != Format:
		return nil, site.Errorf("the record has the format %s, and this release knows only %s", format, Format).WithCure("Upgrade rules_krm.")
	}
	for _, line := range lines[1:] {
		site.Line++
		if line = strings.TrimRight(line, " \t"); line == "" {
			continue
		}
		if !isPortable(line) || !strings.HasSuffix(line, ".yaml") {
			return nil, site.Errorf("%q is no file that a bundle can have written", line).WithCure(restore)
		}
		paths[line] = true
	}
	return paths, nil
}

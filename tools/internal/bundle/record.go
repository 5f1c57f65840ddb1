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
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/internal/yamltext"
)

// recordDir holds a record for each bundle that writes into a directory. No GitOps tool reads a file that ends as those do.
const recordDir = ".krm-bundles"

const (
	recordHeading = "# These files are written by a kustomize_bundle, which removes no others. Format: rules_krm bundle "
	// recordFormat differs from version 1 only in the line that starts with markHeading.
	recordFormat = "2"
	markHeading  = "# Repository:"
)

// A record lists the files that a bundle has written, and tells which repository that bundle is of.
type record struct {
	mark  repository.Mark
	paths map[string]bool
}

// recordName is readable, and differs for any two labels.
func recordName(label string) string {
	name := url.QueryEscape(strings.TrimPrefix(label, "//"))
	return recordDir + "/" + strings.NewReplacer("%2F", ",", "%3A", "=").Replace(name) + ".txt"
}

func (r record) text() []byte {
	lines := []string{recordHeading + recordFormat, strings.TrimSpace(markHeading + " " + r.mark.Encode())}
	lines = append(lines, slices.Sorted(maps.Keys(r.paths))...)
	return []byte(strings.Join(lines, "\n") + "\n")
}

// readRecord returns no paths if there is no record.
func readRecord(root *os.Root, name string) (record, error) {
	found := record{paths: map[string]bool{}}
	site := diag.Site{File: filepath.Join(root.Name(), name), Line: 1}
	content, err := root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	if err == nil {
		content, err = yamltext.Decode(site.File, content)
	}
	if err != nil {
		return found, err
	}
	const restore = "Restore the file from git. In a merge, keep the lines of both sides."
	lines := strings.Split(string(content), "\n")
	format, isRecord := strings.CutPrefix(strings.TrimSpace(lines[0]), recordHeading)
	if !isRecord {
		return found, site.Errorf("this is not the heading of a bundle's record").WithCure(restore)
	}
	if format != "1" && format != recordFormat {
		return found, site.Errorf("the record has the format %s, and this release knows only 1 and %s", format, recordFormat).
			WithCure("Upgrade rules_krm.")
	}
	for _, line := range lines[1:] {
		site.Line++
		line = strings.TrimRight(line, " \t\r")
		mark, isMark := strings.CutPrefix(line, markHeading)
		switch {
		case line == "":
		case isMark:
			found.mark, err = repository.Parse(strings.TrimSpace(mark))
			if err != nil {
				return found, site.Errorf("%q names no repository", line).WithCure(restore)
			}
		case isPortable(line) && strings.HasSuffix(line, ".yaml"):
			found.paths[line] = true
		default:
			return found, site.Errorf("%q is no file that a bundle can have written", line).WithCure(restore)
		}
	}
	return found, nil
}

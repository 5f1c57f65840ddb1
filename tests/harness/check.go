package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tools/dev/checkout"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Expect checks that text holds each of the parts, and lacks those that start with "!".
func Expect(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); negated && strings.Contains(text, unwanted) {
			t.Errorf("found %q in:\n%s", unwanted, text)
		} else if !negated && !strings.Contains(text, part) {
			t.Errorf("missed %q in:\n%s", part, text)
		}
	}
}

// Read returns the content of the file whose path the elements make.
func Read(t testing.TB, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	Must(t, err)
	return string(content)
}

// Write puts files below dir.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	Must(t, checkout.WriteFiles(dir, files))
}

// MakeLinks replaces each of the files NAME.link below dir with a link NAME to the path that it holds.
func MakeLinks(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for file, target := range files {
		if name, isLink := strings.CutSuffix(file, ".link"); isLink {
			Must(t, os.Remove(filepath.Join(dir, file)))
			Must(t, os.Symlink(strings.TrimSpace(target), filepath.Join(dir, name)))
		}
	}
}

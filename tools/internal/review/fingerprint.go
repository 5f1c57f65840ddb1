package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/compare"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/yamltext"
)

// fingerprint is the same for changes that remove and add the same lines in the same fields. It leaves out what
// overlays give to a resource and the report lists anyway: the name, the namespace, and the hashes of generated names.
func fingerprint(result compare.Result, before, after *yaml.Node) string {
	if result.Before == result.After {
		return result.Diff
	}
	old, current := linesOf(result.Before, before), linesOf(result.After, after)
	var text strings.Builder
	offset, oldAt, currentAt := 0, 0, 0
	for _, edit := range udiff.Lines(result.Before, result.After) {
		same := lineCount(result.Before[offset:edit.Start])
		removed := old[oldAt+same:][:lineCount(result.Before[edit.Start:edit.End])]
		added := current[currentAt+same:][:lineCount(edit.New)]
		offset, oldAt, currentAt = edit.End, oldAt+same+len(removed), currentAt+same+len(added)
		for i := range min(len(removed), len(added)) {
			if removed[i].text != added[i].text && removed[i].withoutHashes() == added[i].withoutHashes() {
				removed[i].text, added[i].text = "a hash", "a hash"
			}
		}
		fmt.Fprintf(&text, "-%q+%q", slices.DeleteFunc(removed, line.isIdentity), slices.DeleteFunc(added, line.isIdentity))
	}
	return text.String()
}

// A line is the text of one line, and the path of the field that it lies in.
type line struct{ path, text string }

func (l line) withoutHashes() string { return manifest.NameHash().ReplaceAllString(l.text, "") }

func (l line) isIdentity() bool { return l.path == "/metadata/name" || l.path == "/metadata/namespace" }

func lineCount(text string) (count int) {
	for range strings.Lines(text) {
		count++
	}
	return count
}

func linesOf(text string, resource *yaml.Node) (lines []line) {
	paths := map[int]string{}
	notePaths(paths, resource, "")
	path := ""
	for content := range strings.Lines(text) {
		path = cmp.Or(paths[len(lines)+1], path)
		lines = append(lines, line{path, content})
	}
	return lines
}

// notePaths gives each line the path of the last key on it. An item of a list goes by its name, or else by its index.
func notePaths(paths map[int]string, node *yaml.Node, path string) {
	for key, value := range yamltext.Fields(node) {
		paths[key.Line] = path + "/" + key.Value
		notePaths(paths, value, paths[key.Line])
	}
	if node != nil && node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			notePaths(paths, item, path+"/"+cmp.Or(yamltext.Text(item, yaml.NameField), strconv.Itoa(i)))
		}
	}
}

package input

import (
	"bytes"
	"os"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/yamltext"
)

// site returns the place that set a line of the document, which without blame is that line itself.
func (d *document) site(line int) diag.Site {
	line = d.linesBefore + max(line, 1)
	if places := d.file.blamed(); line <= len(places) {
		return diag.Site{File: places[line-1]}
	}
	return diag.Site{File: d.file.Name, Line: line}
}

// blamed returns the place of each line. A program may print something else on each run, so it ends where the blame differs from the manifest.
func (f *File) blamed() []string {
	if f.blame != "" {
		blame, _ := os.ReadFile(f.blame) // Without it, the manifest's own lines serve.
		rest := f.text
		for line := range bytes.Lines(blame) {
			place, text, _ := bytes.Cut(line, []byte("\t"))
			own, after, _ := bytes.Cut(rest, []byte("\n"))
			if !bytes.Equal(keyOf(own), keyOf(text)) {
				break
			}
			f.places, rest = append(f.places, string(place)), after
		}
		f.blame = ""
	}
	return f.places
}

// keyOf leaves out a line's value, so that a random password or a date alone does not end the blame.
func keyOf(line []byte) []byte {
	key, _, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(": "))
	return key
}

// The server names some fields as its internal types do.
var internalNames = strings.NewReplacer(
	"spec.validation.", "spec.versions[0].schema.", "spec.subresources.", "spec.versions[0].subresources.",
	"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns", "spec.selectableFields", "spec.versions[0].selectableFields",
)

var quotedValue = regexp.MustCompile(`value: ("(?:[^"\\]|\\.)*"|-?\d+)`)

// Site returns the place that set a field, or else the nearest one above it. A message may tell which value of a list or map is meant.
func (r *Resource) Site(field, message string) diag.Site {
	if r.root == nil {
		if r.root, _ = r.parse(); r.root == nil {
			r.root = &yaml.Node{}
		}
	}
	if r.Kind.Kind == "CustomResourceDefinition" {
		field = internalNames.Replace(field)
	}
	node, line := r.root, lineOf(r.root)
	for path := r.path + field; path != ""; {
		key, inner, rest := step(node, strings.TrimPrefix(path, "."))
		if inner == nil {
			break
		}
		if node, path, line = yamltext.Value(inner), rest, lineOf(inner); key != nil {
			line = key.Line
		}
	}
	if match := quotedValue.FindStringSubmatch(message); match != nil && match[1] != `""` {
		value, err := strconv.Unquote(match[1])
		if err != nil {
			value = match[1]
		}
		if holder := (diag.Site{Node: node}).Holder(value); holder != nil {
			line = holder.Line
		}
	}
	return r.site(line)
}

// lineOf prefers the line that names a resource or an item, since its first line may be a field that a patch added.
func lineOf(node *yaml.Node) int {
	for _, naming := range []*yaml.Node{yamltext.Field(yamltext.Field(node, "metadata"), "name"), yamltext.Field(node, "name")} {
		if naming != nil {
			return naming.Line
		}
	}
	return node.Line
}

// step follows the start of a path. Keys may hold dots and brackets, so it takes the longest that fits.
func step(node *yaml.Node, path string) (key, inner *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		choice, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		return nil, itemOf(node, choice), rest
	}
	for k, value := range yamltext.Fields(node) {
		for _, written := range []string{k.Value, "[" + k.Value + "]"} {
			after, fits := strings.CutPrefix(path, written)
			if fits && (after == "" || after[0] == '.' || after[0] == '[') && (key == nil || len(after) <= len(rest)) {
				key, inner, rest = k, value, after
			}
		}
	}
	return key, inner, rest
}

// itemOf takes a position, or the name="web" by which server-side apply picks an item.
func itemOf(list *yaml.Node, choice string) *yaml.Node {
	if i, err := strconv.Atoi(choice); err == nil && 0 <= i && i < len(list.Content) {
		return list.Content[i]
	}
	first, _, _ := strings.Cut(choice, ",")
	key, value, _ := strings.Cut(first, "=")
	for _, item := range list.Content {
		if value != "" && yamltext.Text(item, key) == strings.Trim(value, `"`) {
			return item
		}
	}
	return nil
}

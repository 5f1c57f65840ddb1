package emit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"rules_krm/tools/internal/yamltext"
)

func asTheCLI(node *yaml.RNode) (string, error) {
	text, err := node.MarshalJSON()
	if err == nil {
		text, err = k8syaml.JSONToYAML(text)
	}
	return string(text), err
}

// hasKeyCycle reports whether the CLI has more than one order for some mapping.
func hasKeyCycle(node *yaml.Node) bool {
	var keys []string
	for key := range yamltext.Fields(node) {
		keys = append(keys, key.Value)
	}
	sortByKey(keys, func(key string) string { return key })
	for i, key := range keys {
		if slices.ContainsFunc(keys[:i], func(earlier string) bool { return precedes(key, earlier) }) {
			return true
		}
	}
	return slices.ContainsFunc(node.Content, hasKeyCycle)
}

func checkAgainstTheCLI(t interface{ Fatalf(string, ...any) }, node *yaml.RNode) {
	if hasKeyCycle(node.YNode()) {
		return
	}
	want, wantErr := asTheCLI(node.Copy())
	got, err := Document(node)
	if (err == nil) != (wantErr == nil) || err == nil && string(got) != want {
		t.Fatalf("got %v\n%q\nwant %v\n%q", err, got, wantErr, want)
	}
}

var pieces = []string{
	"a", "word", "Z", "0", "7", "10", "1e3", "0x", ".", "-", " ", " ", "  ", "\n", "\n", "\t", "\r", ":", ": ", "#", " #", "'", `"`, `\`, "/", "$", "é", "設",
	"\u0085", "\u00a0", "\u2028", "\ufeff", "😀", "\x7f", "\x01", "---", "...", "~", "null", "true", "y", "<<", "=", "[", "{", ",", "&", "*", "!", "|", ">", "%", "@", "?",
	"2001-12-14", "1:30", "_", strings.Repeat("long", 10), strings.Repeat("some words ", 5),
}

func drawText(t *rapid.T, most int) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most).Draw(t, "text"), "")
}

func drawScalar(t *rapid.T, most int) *yaml.Node {
	return &yaml.Node{
		Kind:  yaml.ScalarNode,
		Value: drawText(t, most),
		Tag:   rapid.SampledFrom([]string{yaml.NodeTagString, yaml.NodeTagString, ""}).Draw(t, "tag"),
		Style: rapid.SampledFrom([]yaml.Style{0, 0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}).Draw(t, "style"),
	}
}

func drawCollection(t *rapid.T, kind yaml.Kind, depth int) *yaml.Node {
	node := &yaml.Node{Kind: kind, Style: rapid.SampledFrom([]yaml.Style{0, 0, 0, yaml.FlowStyle}).Draw(t, "flow")}
	for range rapid.IntRange(0, 3).Draw(t, "size") {
		if kind == yaml.MappingNode {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: drawText(t, 3)})
		}
		inner := rapid.SampledFrom([]yaml.Kind{yaml.ScalarNode, yaml.ScalarNode, yaml.MappingNode, yaml.SequenceNode}).Draw(t, "kind")
		if inner == yaml.ScalarNode || depth == 0 {
			node.Content = append(node.Content, drawScalar(t, 8))
		} else {
			node.Content = append(node.Content, drawCollection(t, inner, depth-1))
		}
	}
	return node
}

func printsAsTheCLI(t *rapid.T) {
	checkAgainstTheCLI(t, yaml.NewRNode(drawCollection(t, yaml.MappingNode, 3)))
}

// TestNodesPrintAsInTheCLI covers nodes as transformers make them, which no parser would.
func TestNodesPrintAsInTheCLI(t *testing.T) {
	for seed := range 5000 {
		node := rapid.Custom(func(t *rapid.T) *yaml.Node { return drawCollection(t, yaml.MappingNode, 3) }).Example(seed)
		checkAgainstTheCLI(t, yaml.NewRNode(node))
	}
}

func TestABlockThatStartsWithEmptyLinesPrintsAsInTheCLI(t *testing.T) {
	for _, before := range []string{"", "a:\n", "a:\n- b:\n", "a: # why\n", "a:\n- - b:\n", "# head\na:\n"} {
		for _, block := range []string{"|2-\n\n\n  text\n", "|\n\n  text\n  more\n", "| # why\n\n  text\n", "|+\n\n  text\n\n", "|2\n\n    deeper\n"} {
			indent := "\n" + strings.Repeat(" ", 2*strings.Count(before, "- ")+2*min(len(before), 1))
			text := before + strings.ReplaceAll("\nkey: "+block+"next: "+block, "\n", indent)
			checkAgainstTheCLI(t, yaml.MustParse(text))
		}
	}
}

func FuzzNodes(f *testing.F) {
	f.Add([]byte(strings.Repeat("some seed bytes ", 40)))
	f.Fuzz(rapid.MakeFuzz(printsAsTheCLI))
}

func FuzzText(f *testing.F) {
	f.Add("a: [1, 1.0, 0o7, 1_000, .inf, ~, yes, '1', 2001-12-14, !!binary aGk=]\nb:\n- - x\n  - {}\n- k: >\n    folded\n    text\n")
	f.Add("a: |+\n  kept\n\nb: |2\n    indented\n# comment\nc: \"" + strings.Repeat("word ", 30) + "\" # comment\n")
	f.Add("a: |+\n  the CLI adds a line here\n\n# comment")
	f.Add("# head\na: # line\n  # inner\n  - b: 'x' # end\n\n    # foot\n  - [c, # flow\n    d]\n  - |- # block\n    e\n\n  # last\nf: {g: , h: \"\"} # i\n")
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := new(yamltext.Parser).Parse("", []byte(text))
		if err != nil || len(stream.Documents) == 0 || yamltext.Value(stream.Documents[0]).Kind != yaml.MappingNode {
			return
		}
		if node := yaml.NewRNode(stream.Documents[0]); node.DeAnchor() == nil {
			checkAgainstTheCLI(t, node)
		}
	})
}

func TestKeyOrderDependsOnlyOnTheKeys(t *testing.T) {
	keys := rapid.SliceOfNDistinct(rapid.StringMatching(`p[0-2a]{1,3}`), 2, 30, rapid.ID)
	for seed := range 300 {
		want := keys.Example(seed)
		got := rapid.Permutation(want).Example(seed)
		sortByKey(want, rapid.ID)
		sortByKey(got, rapid.ID)
		if !slices.Equal(got, want) {
			t.Fatalf("got %q and %q", got, want)
		}
	}
}

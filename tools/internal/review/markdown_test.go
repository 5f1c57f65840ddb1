package review

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"rules_krm/tools/internal/visible"
)

const githubLimit = 65536

func page(t *testing.T, markdown string) string {
	var out strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe())).Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var tag = regexp.MustCompile(`<[^>]*>`)

// withText returns a report with a text in each place that users can fill.
func withText(text string) string {
	r := Report{Base: "x" + text}
	added := configMap(strconv.Quote("x"+text), strconv.Quote(text))
	r.Add("//a:"+text, nil, rendered(added))
	r.Add("//b", nil, rendered(configMap("b", strconv.Quote(text))))
	r.Add("//c", nil, &Render{Failure: "x\n" + text})
	return r.Markdown()
}

func FuzzUsersTextStaysTextInMarkdown(f *testing.F) {
	for _, text := range []string{
		"a|b", `a\|b\`, "`", "```", "\n```\n# heading\n", "\n````````\n<b>", "\r```\r", "</summary></details>", "</code><img src=x>", "\n\n</details>", "~~~",
		"|**bold** _a_ ~~b~~ [c](d) ![e](f) <https://example.com> www.example.com a@example.com", "<!--", "|&lt;",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 100 || strings.ToValidUTF8(text, "") != text {
			t.Skip()
		}
		got := page(t, withText(text))
		if want := tag.FindAllString(page(t, withText("plain")), -1); !slices.Equal(tag.FindAllString(got, -1), want) {
			t.Errorf("the page is:\n%s", got)
		}
		expect(t, html.UnescapeString(got), "<td><code>//a:"+visible.Line(text)+"</code></td>")
	})
}

func TestMarkdownFoldsEachDiff(t *testing.T) {
	r := Report{Base: "main"}
	for _, label := range []string{"//a:one", "//a:two"} {
		r.Add(label, rendered(configMap("a", "1")), rendered(configMap("a", "2")))
	}
	got := page(t, r.Markdown())
	expect(t, got, "<details><summary>Changed: <code>ConfigMap a</code> (2 overlays)</summary>\n<ul>\n<li><code>//a:one</code></li>",
		`<pre><code class="language-diff">--- base`, "+  key: 2\n</code></pre>\n</details>", "!Cut", "!cut")
	if !strings.HasPrefix(got, "<table>") {
		t.Errorf("the page is:\n%s", got)
	}
}

func TestMarkdownFitsInACommentAndSaysWhatItCut(t *testing.T) {
	long := "|" + strings.Repeat("\n    ein größeres ``` Stück", 10000)
	for name, c := range map[string]struct {
		overlays int
		value    func(int) string
		want     []string
	}{
		"one long diff":     {1, func(int) string { return long }, []string{"more lines.", "Stück", "!more change", "!from the table"}},
		"one long line":     {1, func(int) string { return strings.Repeat("`x", 50000)[1:] }, []string{"Cut: 1 more line.", "!more change"}},
		"many long diffs":   {30, func(i int) string { return long + fmt.Sprint(i) }, []string{"//overlays:number_29</code>)", "more lines.", "!more change"}},
		"many changes":      {2000, strconv.Itoa, []string{"more overlays.", "more changes or failures."}},
		"one shared change": {5000, func(int) string { return "2" }, []string{"(5000 overlays)", "more places.", "+  key: 2", "!more change"}},
	} {
		var r Report
		for i := range c.overlays {
			r.Add(fmt.Sprint("//overlays:number_", i), rendered(configMap("a", "old")), rendered(configMap("a", c.value(i))))
		}
		r.Add("//z:last", rendered(resource("v1", "Namespace", strings.Repeat("n", 100000), "")), nil)
		r.Add("//z:broken", nil, &Render{Failure: "the cause"})
		markdown := r.Markdown()
		got := page(t, markdown)
		if len(markdown) >= githubLimit || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Errorf("%s: %d bytes, which end with:\n%s", name, len(markdown), got[len(got)-500:])
		}
		expect(t, got, append(c.want, "Danger: removed", "the cause", "<td><code>//z:broken", "<p>This report was cut")...)
	}
}

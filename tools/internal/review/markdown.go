package review

import (
	"fmt"
	"html"
	"sort"
	"strings"

	"rules_krm/tools/internal/visible"
)

const (
	// markdownLimit is in bytes, which are never fewer than characters. It leaves a job 1,000 of GitHub's 65,536 for its own words.
	markdownLimit = 64_500
	tableLimit    = markdownLimit / 3
	// leastShare is the room that a list or a diff keeps before whole sections are cut.
	leastShare = 600
	// nameLimit is in characters. Kubernetes' names have up to 253.
	nameLimit = 400
)

// Markdown returns the report for a comment on a pull request. Where it is too long, the longest parts are cut first.
func (r *Report) Markdown() string {
	r.sort()
	head := r.table() + r.summary(code)
	folds := make([]fold, min(len(r.sections), markdownLimit/len("<details></details>")))
	for i := range folds {
		s := r.sections[i]
		folds[i] = fold{s, s.title(htmlCode), s.placeLines(code), s.bodyLines()}
	}
	var text strings.Builder
	fits := func(count, share int) bool {
		text.Reset()
		text.WriteString(head)
		isCut := false
		for _, f := range folds[:count] {
			if isCut = f.write(&text, share) || isCut; text.Len() > markdownLimit {
				return false
			}
		}
		if left := len(r.sections) - count; left > 0 {
			fmt.Fprintf(&text, "\nCut: %s.\n", counted(left, "more change or failure", "more changes or failures"))
		}
		if isCut || count < len(r.sections) {
			text.WriteString("\nThis report was cut to fit in a comment. With `-format=text`, it is whole.\n")
		}
		return text.Len() <= markdownLimit
	}
	if fits(len(folds), markdownLimit) {
		return text.String()
	}
	count := sort.Search(len(folds), func(i int) bool { return !fits(i+1, leastShare) })
	fits(count, leastShare+sort.Search(markdownLimit, func(more int) bool { return !fits(count, leastShare+more+1) }))
	return text.String()
}

func (r *Report) table() string {
	if !r.Differs() {
		return ""
	}
	var rows []string
	for _, row := range r.rows {
		rows = append(rows, "| "+code(row.label)+" | "+strings.Join(row.cells(), " | ")+" |")
	}
	shown, left := within(rows, tableLimit)
	text := "| " + strings.Join(headings, " | ") + " |\n|---|--:|--:|--:|---|\n" + strings.Join(shown, "\n") + "\n\n"
	if left > 0 {
		text += fmt.Sprintf("Cut from the table: %s.\n\n", counted(left, "more overlay", "more overlays"))
	}
	return text
}

// A fold is a section with its texts made safe.
type fold struct {
	*section
	title        string
	places, body []string
}

// write gives the list of places and the body a share of bytes each.
func (f fold) write(text *strings.Builder, share int) (isCut bool) {
	title := f.title
	if f.rank != ordinary {
		title = "<b>" + title + "</b>"
	}
	if len(f.places)+len(f.body) == 0 {
		fmt.Fprintf(text, "\n<div>%s</div>\n", title)
		return false
	}
	fmt.Fprintf(text, "\n<details><summary>%s</summary>\n", title)
	places, placesLeft := within(f.places, share)
	if len(places) > 0 {
		text.WriteString("\n- " + strings.Join(places, "\n- ") + "\n")
	}
	if placesLeft > 0 {
		fmt.Fprintf(text, "\nCut: %s.\n", counted(placesLeft, "more place", "more places"))
	}
	lines, linesLeft := within(f.body, share)
	if len(lines) > 0 {
		body, language := strings.Join(lines, "\n"), "text"
		if f.isDiff {
			language = "diff"
		}
		fmt.Fprintf(text, "\n%[1]s%[2]s\n%[3]s\n%[1]s\n", fenceFor(body), language, body)
	}
	if linesLeft > 0 {
		fmt.Fprintf(text, "\nCut: %s.\n", counted(linesLeft, "more line", "more lines"))
	}
	text.WriteString("\n</details>\n")
	return placesLeft+linesLeft > 0
}

// within returns the first lines that fit in a number of bytes, and how many do not.
func within(lines []string, room int) (shown []string, left int) {
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			return lines[:i], len(lines) - i
		}
	}
	return lines, 0
}

// fenceFor returns a fence that nothing in the body can close.
func fenceFor(body string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(body, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}

func shortened(name string) string {
	if short := fmt.Sprintf("%.*s", nameLimit, name); short != name {
		return visible.Line(short) + "... (cut)"
	}
	return visible.Line(name)
}

// htmlCode quotes a name where Markdown is not read.
func htmlCode(name string) string { return "<code>" + html.EscapeString(shortened(name)) + "</code>" }

// code quotes a name where Markdown is read. What could end a code span or a table's cell is written as character references.
func code(name string) string {
	if name = shortened(name); name != "" && !strings.ContainsAny(name, "`|\\") {
		return "`" + name + "`"
	}
	var text strings.Builder
	for _, c := range name {
		if strings.ContainsRune("`|\\<>&*_~[]!@#$:.", c) {
			fmt.Fprintf(&text, "&#%d;", c)
		} else {
			text.WriteRune(c)
		}
	}
	return "<code>" + text.String() + "</code>"
}

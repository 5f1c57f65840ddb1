package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"rules_krm/tools/internal/visible"
)

// A colour is the parameter of a terminal's escape sequence.
type colour string

const (
	plain   colour = ""
	bold    colour = "1"
	red     colour = "31"
	green   colour = "32"
	cyan    colour = "36"
	boldRed colour = "1;31"
)

var (
	rankColours = map[rank]colour{risky: boldRed, failure: boldRed, ordinary: bold}
	diffColours = map[byte]colour{'-': red, '+': green, '@': cyan}
)

// Text returns the whole report for a terminal or a log.
func (r *Report) Text(coloured bool) string {
	r.sort()
	var text strings.Builder
	write := func(c colour, line string) {
		if coloured && c != plain {
			line = "\x1b[" + string(c) + "m" + line + "\x1b[0m"
		}
		text.WriteString(line + "\n")
	}
	if r.Differs() {
		width := len(headings[0])
		for _, row := range r.rows {
			width = max(width, utf8.RuneCountInString(visible.Line(row.label)))
		}
		align := func(label string, cells []string) string {
			return strings.TrimSpace(fmt.Sprintf("%-*s  %5s  %7s  %7s  %s", width, label, cells[0], cells[1], cells[2], cells[3]))
		}
		write(bold, align(headings[0], headings[1:]))
		for _, row := range r.rows {
			write(plain, align(visible.Line(row.label), row.cells()))
		}
		write(plain, "")
	}
	text.WriteString(r.summary(visible.Line))
	for _, s := range r.sections {
		write(plain, "")
		write(rankColours[s.rank], s.title(visible.Line))
		for _, at := range s.placeLines(visible.Line) {
			write(plain, "  in "+at)
		}
		for _, line := range s.bodyLines() {
			if s.isDiff && line != "" {
				write(diffColours[line[0]], line)
			} else {
				write(plain, "    "+line)
			}
		}
	}
	return text.String()
}

func (s *section) bodyLines() (lines []string) {
	for line := range strings.Lines(s.body) {
		lines = append(lines, visible.Line(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

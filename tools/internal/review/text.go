package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
			width = max(width, utf8.RuneCountInString(visible(row.label)))
		}
		align := func(label string, cells []string) string {
			return strings.TrimSpace(fmt.Sprintf("%-*s  %5s  %7s  %7s  %s", width, label, cells[0], cells[1], cells[2], cells[3]))
		}
		write(bold, align(headings[0], headings[1:]))
		for _, row := range r.rows {
			write(plain, align(visible(row.label), row.cells()))
		}
		write(plain, "")
	}
	text.WriteString(r.summary(visible))
	for _, s := range r.sections {
		write(plain, "")
		write(rankColours[s.rank], s.title(visible))
		for _, at := range s.placeLines(visible) {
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
		lines = append(lines, visible(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// visible writes as escapes the characters that would end a line, steer a terminal, or hide or reorder text.
func visible(text string) string {
	var shown strings.Builder
	for _, c := range text {
		if c == '\t' || unicode.IsGraphic(c) {
			shown.WriteRune(c)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return shown.String()
}

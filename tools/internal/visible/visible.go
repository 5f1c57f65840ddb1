// Package visible writes as escapes the characters that would steer a terminal, or hide or reorder text.
package visible

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
)

// Stdout and Stderr are for all that the tools say. Only a manifest is printed as it is.
var (
	Stdout io.Writer = writer{os.Stdout}
	Stderr io.Writer = writer{os.Stderr}
)

// Line escapes line ends too, so that a name cannot pose as a line of its own.
func Line(text string) string {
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

// Text keeps the lines of a message.
func Text(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// A writer needs whole characters in each write, as fmt and log give them.
type writer struct{ to io.Writer }

func (w writer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(w.to, Text(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

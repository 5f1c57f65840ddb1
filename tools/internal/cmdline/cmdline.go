// Package cmdline writes Windows command lines for the two interpreters that would expand an ordinary one.
package cmdline

import (
	"strings"

	"rules_krm/tools/internal/diag"

	"rules_krm/tools/internal/lazy"
)

var drive = lazy.Regexp(`^[A-Za-z]:`)

// ForShell returns the line for a shell of MSYS2, Git or Cygwin, which takes *, {}, ' and @ as text only in quotes.
func ForShell(shell string, args []string) string {
	words := []string{`"` + shell + `"`}
	for _, argument := range args {
		words = append(words, quoteForShell(argument))
	}
	return strings.Join(words, " ")
}

func quoteForShell(argument string) string {
	var escaped strings.Builder
	closed := argument + `"`
	for i := range len(argument) {
		// A backslash is plain text, unless another one or a quote follows it.
		if argument[i] == '"' || argument[i] == '\\' && strings.ContainsRune(`"\`, rune(closed[i+1])) {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(argument[i])
	}
	text := escaped.String()
	if text != argument && drive().MatchString(text) {
		// The shell would take this for a path, in which a backslash escapes nothing. A quote after the letter prevents that.
		return text[:1] + `"` + text[1:] + `"`
	}
	return `"` + text + `"`
}

// plainWord needs no quotes, which a batch file would see in its %1.
var plainWord = lazy.Regexp(`^[\w./\\:+@#$*?-]+$`)

// ForBatch returns the line with which cmd.exe runs a batch file. Quotes cannot protect every character there.
func ForBatch(file string, args []string) (string, error) {
	words := []string{`"` + file + `"`}
	for i, argument := range args {
		if strings.ContainsAny(argument, "\"%\r\n") {
			return "", diag.Errorf("is a batch file, and cmd.exe would change the quote, percent sign or line break in argument %d", i+1).
				WithCure("Pass that text in env, or declare a compiled binary.")
		}
		if !plainWord().MatchString(argument) {
			argument = `"` + argument + `"`
		}
		words = append(words, argument)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

package visible

import "testing"

func TestOnlyWhatCannotBeSeenIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"plain ü 名\t'\\": "plain ü 名\t'\\",
		"a\x1b[2J":       `a\x1b[2J`,
		"a\rb\a\x7f":     `a\rb\a\x7f`,
		"\u009b2J":       `\u009b2J`,
		"\u202egpj":      `\u202egpj`,
		"\x9b":           "\ufffd",
		"one\r\ntwo\n":   "one\ntwo\n",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := Line("one\ntwo"); got != `one\ntwo` {
		t.Errorf("a line became %q", got)
	}
}

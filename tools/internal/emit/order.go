package emit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sortByKey puts entries in the order in which the CLI prints map keys.
//
// The CLI's comparison is not transitive ("pier10" < "pier1a" < "pier2" < "pier10"), and it sorts
// from Go's random map order. Starting from byte order makes the result depend on the keys alone,
// and it is the CLI's result wherever the CLI has only one.
func sortByKey[E any](entries []E, key func(E) string) {
	slices.SortFunc(entries, func(a, b E) int { return strings.Compare(key(a), key(b)) })
	slices.SortFunc(entries, func(a, b E) int {
		if precedes(key(a), key(b)) {
			return -1
		}
		return 1
	})
}

// precedes compares at the first difference: letters come last, and runs of digits count as numbers.
func precedes(a, b string) bool {
	at := 0
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	if at == len(a) || at == len(b) {
		return len(a) < len(b)
	}
	for at > 0 && !utf8.RuneStart(a[at]) {
		at--
	}
	inA, _ := utf8.DecodeRuneInString(a[at:])
	inB, _ := utf8.DecodeRuneInString(b[at:])
	if letterA, letterB := unicode.IsLetter(inA), unicode.IsLetter(inB); letterA || letterB {
		return letterB && (!letterA || inA < inB)
	}
	// A zero that continues a number is significant, which a leading 1 on both sides expresses.
	var lead int64
	shared := a[len(strings.TrimRightFunc(a[:at], unicode.IsDigit)):at]
	if (inA == '0' || inB == '0') && strings.Trim(shared, "0") != "" {
		lead = 1
	}
	valueA, digitsA := leadingNumber(a[at:], lead)
	valueB, digitsB := leadingNumber(b[at:], lead)
	switch {
	case valueA != valueB:
		return valueA < valueB
	case digitsA != digitsB:
		return digitsA < digitsB
	}
	return inA < inB
}

func leadingNumber(text string, lead int64) (value int64, digits int) {
	value = lead
	for _, c := range text {
		if !unicode.IsDigit(c) {
			break
		}
		value, digits = value*10+int64(c-'0'), digits+1
	}
	return value, digits
}

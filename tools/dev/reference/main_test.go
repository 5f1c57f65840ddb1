package main

import (
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

func TestTheReferenceIsCurrentAndWhole(t *testing.T) {
	want, err := generate()
	harness.Must(t, err)
	if harness.Read(t, checkout.Path(page)) != want {
		t.Errorf("%s is stale. Run: tools/dev/run reference", page)
	}
	for line := range strings.Lines(want) {
		if strings.Contains(line, "|  |") {
			t.Errorf("this row lacks a type or a doc string: %s", line)
		}
	}
}

package main

import (
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

const sample = `
-- go.mod --
module sample
-- a/a_test.go --
package a

import "testing"

func TestQuiet(t *testing.T)  { t.Log("chatter") }
func TestBroken(t *testing.T) { t.Error("wrong value") }
func TestOne(t *testing.T)    { t.Log("first this"); t.Skip("no Helm") }
func TestOther(t *testing.T)  { t.Skip("no Helm") }
-- b/b_test.go --
package b

import (
	"os"
	"testing"
)

func TestDies(t *testing.T) { println("last words"); os.Exit(3) }
-- c/c_test.go --
package c

var _ = undeclared
`

func TestFailuresAreShownAndSkipsAreNoted(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, dir, archives.Unpack(sample))
	events := harness.Run(t, checkout.Command(dir, nil, "go", "test", "-json", "./...")).Output
	var out, notes strings.Builder
	harness.Must(t, digest(strings.NewReader(events), &out, &notes))
	harness.Expect(t, out.String(), "--- FAIL: TestBroken", "wrong value", "last words", "undefined: undeclared", "FAIL\tsample/a", "!chatter", "!no Helm")
	if want := "TestOne, TestOther: no Helm\n"; notes.String() != want {
		t.Errorf("the notes are %q, want %q", &notes, want)
	}
}

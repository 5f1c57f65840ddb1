package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFlagsStandAnywhereAndAnExclusionIsNone(t *testing.T) {
	o, err := parseOptions(strings.Fields("-bazel-flag --//a:b main //... -//a/... -format=markdown -b/c:d -bazel=/bin/x -:e -bazel-flag=--config=ci"))
	if got := fmt.Sprint(o.revision, o.patterns, o.bazelFlags, o.format, " ", o.bazel); err != nil || got != "main[//... -//a/... -b/c:d -:e] [--//a:b --config=ci]markdown /bin/x" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTheVariableNamesBazelUnlessTheFlagDoes(t *testing.T) {
	t.Setenv("BAZEL", "own")
	for args, want := range map[string]string{"main": "own", "-bazel=other main": "other"} {
		if o, err := parseOptions(strings.Fields(args)); err != nil || o.bazel != want {
			t.Errorf("%s: got %q, %v", args, o.bazel, err)
		}
	}
}

func TestAWrongCallSaysWhy(t *testing.T) {
	for args, want := range map[string]string{
		"": "name the revision", "//deploy/...": "name the revision", "-format=html main": "text or markdown",
		"--config=ci main": "goes in -bazel-flag", "-bazel-flag=-c main": "long form", "-clean main": "takes no revision",
	} {
		if _, err := parseOptions(strings.Fields(args)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v", args, err)
		}
	}
}

func TestPatternsMeanWhatTheyMeanToBazel(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"a/b/BUILD": {}}); err != nil {
		t.Fatal(err)
	}
	labels := []label{"//:top", "//a:a", "//a:x", "//a/b:b", "//a/b:y", "//ab:ab"}
	for written, want := range map[string]string{
		"": "//:top //a:a //a:x //a/b:b //a/b:y //ab:ab", "//:all": "//:top", "//a/...": "//a:a //a:x //a/b:b //a/b:y", "@//a/b/...:*": "//a/b:b //a/b:y",
		"//a": "//a:a", "@@//a:x": "//a:x", "...": "//a:a //a:x //a/b:b //a/b:y", ":all": "//a:a //a:x", "x": "//a:x", "b": "//a/b:b", "b:y :a": "//a:a //a/b:y",
		"b/...": "//a/b:b //a/b:y", "-//a/...": "//:top //ab:ab", "//a/... -//a/b:all //a/b:y -:x": "//a:a //a/b:y",
	} {
		wanted, err := parsePatterns(strings.Fields(written), root, "a")
		if err != nil {
			t.Fatal(err)
		}
		chosen := slices.DeleteFunc(slices.Clone(labels), func(l label) bool {
			isChosen, _ := wanted.choose(l)
			return !isChosen
		})
		if got := fmt.Sprint(chosen); got != "["+want+"]" {
			t.Errorf("%q chooses %s", written, got)
		}
	}
	for _, written := range []string{"@other//...", "//a/.../b", "//a/...:x", "//a:", "../../x/...", "//", `//a:"`} {
		if _, err := parsePatterns([]string{written}, root, "a"); err == nil {
			t.Errorf("%q was taken", written)
		}
	}
}

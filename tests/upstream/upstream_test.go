//go:build upstream

// Package upstream runs the test suites of the patched modules. tools/check --all runs it.
package upstream

import (
	"encoding/json"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/patched"
)

// outside matches the tests that reach for the network or for Docker.
const outside = `Remote|LoaderHTTP|Container|Helm|ChartInflator|^Test(ResourcesRepoNotFile|BadArgs|ExistingCacheDir|Cmd_Execute.*|RunFns_getFilters)$`

type test struct{ Package, Test string }

// run returns the tests that passed, and what each test printed. A package itself is a test without a name.
func run(t *testing.T, source *patched.Source, packages []string) (passed map[test]bool, printed map[test]string) {
	args := append([]string{"test", "-json", "-vet=off", "-mod=mod", "-skip", outside}, packages...)
	// Many tests of builtins insist on a plugin directory, and never read it.
	result := harness.Run(t, source.Go([]string{"KUSTOMIZE_PLUGIN_HOME=" + source.Dir}, args...))
	t.Log(result.Messages)
	passed, printed = map[test]bool{}, map[test]string{}
	for events := json.NewDecoder(strings.NewReader(result.Output)); events.More(); {
		var event struct {
			test
			Action, Output string
		}
		harness.Must(t, events.Decode(&event))
		printed[event.test] += event.Output
		if event.Action == "pass" || event.Action == "skip" && event.Test == "" {
			passed[event.test] = true
		}
	}
	return passed, printed
}

// Some tests need files that the Go modules leave out, so the unpatched source says which ones can pass.
func TestPatchesBreakNoneOfKustomizesTests(t *testing.T) {
	var all, failing []string
	for _, module := range patched.Modules {
		all = append(all, module+"/...")
	}
	source, err := patched.Prepare(t.TempDir())
	harness.Must(t, err)
	after, printed := run(t, source, all)
	passing := 0
	for name := range printed {
		switch {
		case name.Test != "" && after[name]:
			passing++
		case name.Package != "" && name.Test == "" && !after[name]:
			failing = append(failing, name.Package)
		}
	}
	if t.Logf("%d tests pass with the patches", passing); passing < 2500 {
		t.Fatal("too few tests passed for the comparison to mean much")
	}
	if len(failing) == 0 {
		return
	}
	source, err = patched.Unpatched(t.TempDir())
	harness.Must(t, err)
	before, _ := run(t, source, failing)
	if t.Logf("%d pass without the patches in %q", len(before), failing); len(before) == 0 {
		t.Fatal("the unpatched source does not run")
	}
	for name := range before {
		if !after[name] {
			t.Errorf("%v does not pass with the patches:\n%s", name, printed[name])
		}
	}
}

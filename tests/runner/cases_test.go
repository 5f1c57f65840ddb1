//go:build unix

package runner

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

func caseAction(t *testing.T, name string, generatorArguments ...string) *action {
	a := newAction(t, nil)
	harness.Must(t, os.CopyFS(a.path("src"), os.DirFS(filepath.Join("../testdata/cases", name))))
	if _, ok := a.expectation("generate.sh"); ok {
		_, err := checkout.Output(checkout.Command(a.path("src"), nil, "sh", append([]string{"generate.sh"}, generatorArguments...)...))
		harness.Must(t, err)
	}
	return a
}

func TestCases(t *testing.T) {
	entries, err := os.ReadDir("../testdata/cases")
	harness.Must(t, err)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			a := caseAction(t, entry.Name())
			a.check(a.run())
		})
	}
}

// TestScenarios runs each top directory of each archive as a case. Every one also gets the files of "common".
func TestScenarios(t *testing.T) {
	packed, err := filepath.Glob("../testdata/scenarios/*.txtar")
	harness.Must(t, err)
	for _, archive := range packed {
		scenarios := map[string]map[string]string{"common": {}}
		for name, content := range archives.Unpack(harness.Read(t, archive)) {
			scenario, file, _ := strings.Cut(name, "/")
			if scenarios[scenario] == nil {
				scenarios[scenario] = map[string]string{}
			}
			scenarios[scenario][file] = content
		}
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			if name == "common" {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar")+"/"+name, func(t *testing.T) {
				t.Parallel()
				a := newAction(t, scenarios["common"])
				harness.Write(t, a.path("src"), scenarios[name])
				a.check(a.run())
			})
		}
	}
}

func TestDiamondBelowTheLimitBuilds(t *testing.T) {
	a := caseAction(t, "diamond-bases", "8")
	harness.Must(t, os.Remove(a.path("src/want-error.txt")))
	a.check(a.run())
}

func TestKeyOrderIsTheSameOnFiftyRuns(t *testing.T) {
	t.Parallel()
	a := caseAction(t, "key-order")
	for range 50 {
		a.check(a.run())
	}
}

func TestInputOrderAndSurroundingsDoNotMatter(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, env := range []string{"TZ=Asia/Tokyo", "LANG=tr_TR.UTF-8", "KUSTOMIZE_ENABLE_MANAGEDBY_LABEL=on", "GOMAXPROCS=1"} {
		a := caseAction(t, "refs-every-field")
		arguments := a.request()
		random.Shuffle(len(arguments), func(i, j int) { arguments[i], arguments[j] = arguments[j], arguments[i] })
		command := a.command(arguments)
		command.Env = append(command.Env, env)
		a.check(a.finished(harness.Run(t, command)))
	}
}

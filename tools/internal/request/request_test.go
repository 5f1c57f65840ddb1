package request

import (
	"strings"
	"testing"

	"rules_krm/tools/internal/tree"
)

const nestedMounts = `--label="//app"
--file={"path": "app/a.yaml", "real": "x"}
--moves=[{"from": "charts", "to": "./lib/inner"}, {"from": "lib", "to": "./app/../vendor"}]
--file={"path": "charts/web/b.yaml", "real": "y"}
--program={"package": "charts", "script": "charts/fn.sh"}`

func TestMovesApplyInnermostFirst(t *testing.T) {
	build, err := Parse(strings.Split(nestedMounts, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := [...]tree.Path{build.Files[0].Path, build.Files[1].Path, build.Programs[0].Package, build.Programs[0].Script}
	if want := [...]tree.Path{"app/a.yaml", "vendor/inner/web/b.yaml", "vendor/inner", "vendor/inner/fn.sh"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzNothingLandsOutsideTheTree(f *testing.F) {
	f.Add(nestedMounts)
	f.Add(`--moves=[{"from": "a", "to": "./.."}]` + "\n" + `--file={"path": "a/b"}`)
	f.Add(`--moves=[{"from": "a/b", "to": "c"}]` + "\n" + `--program={"package": "x"}`)
	f.Fuzz(func(t *testing.T, text string) {
		build, err := Parse(strings.Split(text, "\n"))
		if err != nil {
			return
		}
		var paths []tree.Path
		for _, file := range build.Files {
			paths = append(paths, file.Path)
		}
		for _, program := range build.Programs {
			paths = append(paths, program.Package, tree.Root.Child(string(program.Script)))
		}
		for _, p := range paths {
			if clean, inside := tree.Root.Join(string(p)); !inside || clean != p {
				t.Errorf("an input lies at %q", p)
			}
		}
	})
}

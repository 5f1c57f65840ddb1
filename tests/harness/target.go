package harness

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// AsTarget returns the program as the run target //shop:app.VERB, laid out as Bazel would. runfiles are by their paths in the
// main repository, and task has what the rule gives beside its label and its verb.
func (r Runner) AsTarget(t testing.TB, verb string, task map[string]any, runfiles map[string]string) Runner {
	t.Helper()
	link := filepath.Join(t.TempDir(), "app.krm")
	if r.IsWindows() {
		link += ".exe"
	}
	whole := map[string]any{"label": "//shop:app." + verb, "verb": verb, "runfile": "_main/app.krm.json"}
	maps.Copy(whole, task)
	text, err := json.Marshal(whole)
	Must(t, err)
	for _, dir := range []string{filepath.Dir(link), link + ".runfiles/_main"} {
		Write(t, dir, map[string]string{"app.krm.json": string(text)})
	}
	Write(t, link+".runfiles/_main", runfiles)
	Must(t, os.Symlink(string(r), link))
	return Runner(link)
}

// Runfiles returns the "files" of a task that has one for a role.
func Runfiles(role, name string) map[string]any {
	return map[string]any{role: []map[string]string{{"name": name, "path": "_main/" + name}}}
}

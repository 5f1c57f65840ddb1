// Package gazelle tests the gazelle language in a real gazelle, beside the Go language.
package gazelle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

const languages = `package main

import (
	"github.com/bazelbuild/bazel-gazelle/language"
	golang "github.com/bazelbuild/bazel-gazelle/language/go"
	"github.com/bazelbuild/bazel-gazelle/language/proto"

	"rules_krm/tools/gazelle"
)

var languages = []language.Language{proto.NewLanguage(), gazelle.NewLanguage(), golang.NewLanguage()}
`

// buildGazelle does what gazelle_binary does: it compiles gazelle's main package with another list of languages.
func buildGazelle(t testing.TB) string {
	const upstream = "github.com/bazelbuild/bazel-gazelle"
	const module = upstream + "/with_kustomize" // Below gazelle's own path, its internal packages are visible.
	run := func(args ...string) string {
		output, err := checkout.Output(checkout.Command(checkout.Root(), nil, "go", args...))
		harness.Must(t, err)
		return strings.TrimSpace(output)
	}
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(filepath.Join(dir, "main"), os.DirFS(run("list", "-f", "{{.Dir}}", upstream+"/cmd/gazelle"))))
	harness.Write(t, dir, map[string]string{
		"main/langs.go": languages,
		"main/go.mod":   "module " + module + "\ngo 1.24\n",
		"go.mod":        harness.Read(t, checkout.Path("go.mod")),
		"go.sum":        harness.Read(t, checkout.Path("go.sum")),
	})
	modfile, binary := "-modfile="+filepath.Join(dir, "go.mod"), filepath.Join(dir, "gazelle.exe")
	run("mod", "edit", modfile, "-require="+module+"@v0.0.0", "-replace="+module+"="+filepath.Join(dir, "main"))
	run("build", modfile, "-o", binary, module)
	return binary
}

func runGazelle(t testing.TB, binary, workspace string, args ...string) harness.Result {
	t.Helper()
	return harness.Run(t, checkout.Command(workspace, nil, binary, args...))
}

package lockfile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
)

// ModuleLines are what MODULE.bazel needs for a lock file.
const ModuleLines = `krm = use_extension("@rules_krm//rules:extensions.bzl", "krm")
krm.lock(file = "//:krm.lock.json")
use_repo(krm, "krm")`

// Settings are what the tools take from the root module: above all its tags of the extension.
type Settings struct {
	// UsesRules means that the module has a bazel_dep on rules_krm.
	UsesRules bool
	// LocalPaths has the path of each local_path_override, by the module's name.
	LocalPaths map[string]string
	// File is empty if the module has no lock file.
	File tree.Path
	// Repository is what the module calls @krm, or empty if it lacks the use_repo.
	Repository string
	// HelmVersion is empty without krm.helm, and HelmURL without a mirror.
	HelmVersion, HelmURL string
	HelmSite             diag.Site
}

// ReadSettings reads the MODULE.bazel at the OS path root, and the files that it includes.
func ReadSettings(root string) (Settings, error) {
	reader := moduleReader{Settings: Settings{LocalPaths: map[string]string{}}, root: root}
	err := reader.read("MODULE.bazel")
	return reader.Settings, err
}

type moduleReader struct {
	Settings
	root string
	seen []tree.Path
}

// A moduleFile holds the variables of one file. An included file has its own.
type moduleFile struct {
	path   tree.Path
	values map[string]build.Expr
}

func (r *moduleReader) read(p tree.Path) error {
	if slices.Contains(r.seen, p) {
		return nil
	}
	r.seen = append(r.seen, p)
	content, err := os.ReadFile(p.Under(r.root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	parsed, err := build.ParseModule(string(p), content)
	if err != nil {
		return err
	}
	file := moduleFile{path: p, values: map[string]build.Expr{}}
	for _, statement := range parsed.Stmt {
		switch statement := statement.(type) {
		case *build.AssignExpr:
			file.values[build.FormatString(statement.LHS)] = file.value(statement.RHS)
		case *build.CallExpr:
			if err := r.readCall(file, statement); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *moduleReader) readCall(file moduleFile, call *build.CallExpr) (err error) {
	var label string
	tag, isTag := call.X.(*build.DotExpr)
	switch function := build.FormatString(call.X); {
	case function == "include" && len(call.List) == 1:
		return r.read(labelPath(file.literal(call.List[0])))
	case function == "bazel_dep" && file.literal(build.NewRule(call).Attr("name")) == "rules_krm":
		r.UsesRules = true
	case function == "local_path_override":
		if rule := build.NewRule(call); file.literal(rule.Attr("path")) != "" {
			r.LocalPaths[file.literal(rule.Attr("module_name"))] = file.literal(rule.Attr("path"))
		}
	case function == "use_repo" && len(call.List) > 0 && file.isExtension(call.List[0]):
		for _, argument := range call.List[1:] {
			if renamed, ok := argument.(*build.AssignExpr); ok && file.literal(renamed.RHS) == "krm" {
				r.Repository = build.FormatString(renamed.LHS)
			} else if file.literal(argument) == "krm" {
				r.Repository = "krm"
			}
		}
	case isTag && tag.Name == "lock" && file.isExtension(tag.X):
		label, err = file.attribute(call, "file")
		r.File = labelPath(label)
	case isTag && tag.Name == "helm" && file.isExtension(tag.X):
		if r.HelmVersion, err = file.attribute(call, "version"); err == nil {
			r.HelmURL, err = file.attribute(call, "url")
		}
		r.HelmVersion, r.HelmSite = strings.TrimPrefix(r.HelmVersion, "v"), file.site(call)
	}
	return err
}

func labelPath(label string) tree.Path {
	if _, inRepository, isAbsolute := strings.Cut(label, "//"); isAbsolute {
		label = inRepository
	}
	return tree.Root.Child(strings.Replace(label, ":", "/", 1))
}

func (f moduleFile) site(expr build.Expr) diag.Site {
	start, _ := expr.Span()
	return diag.Site{File: string(f.path), Line: start.Line}
}

func (f moduleFile) value(expr build.Expr) build.Expr {
	if name, ok := expr.(*build.Ident); ok && f.values[name.Name] != nil {
		return f.values[name.Name]
	}
	return expr
}

func (f moduleFile) literal(expr build.Expr) string {
	if text, ok := f.value(expr).(*build.StringExpr); ok {
		return text.Value
	}
	return ""
}

func (f moduleFile) isExtension(expr build.Expr) bool {
	call, ok := f.value(expr).(*build.CallExpr)
	return ok && build.FormatString(call.X) == "use_extension" && len(call.List) > 1 &&
		strings.HasSuffix(f.literal(call.List[0]), "//rules:extensions.bzl") && f.literal(call.List[1]) == "krm"
}

func (f moduleFile) attribute(call *build.CallExpr, name string) (string, error) {
	expr := build.NewRule(call).Attr(name)
	if _, isText := f.value(expr).(*build.StringExpr); expr != nil && !isText {
		return "", f.site(expr).Errorf("the lock tool and gazelle cannot work out the %s of %s", name, build.FormatString(call.X)).
			WithCure("Write it as a string, or as a variable that holds one.")
	}
	return f.literal(expr), nil
}

// Package source resolves a kustomization's references to declared files. It never fetches anything.
package source

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
	"rules_krm/tools/internal/yamltext"
)

// A Location is a file or directory, in the build's own tree or in a remote's.
type Location struct {
	Tree *tree.Tree
	Path tree.Path
	// Remote is nil in the build's own tree.
	Remote *Remote
	// Overlay is the label of the kustomize_overlay that has this directory as its own, which many may have.
	Overlay string
}

// String is what messages call the location.
func (l Location) String() string {
	switch {
	case l.Overlay != "":
		return l.Overlay
	case l.Remote == nil:
		return string(l.Path)
	case l.Path == urlFile:
		return l.Remote.name
	}
	return l.Remote.name + "//" + string(l.Path)
}

// At returns another path of the same tree.
func (l Location) At(p tree.Path) Location {
	l.Path, l.Overlay = p, ""
	return l
}

// Bytes returns the file's content as it is.
func (l Location) Bytes() ([]byte, error) {
	content, err := l.Tree.Read(l.Path)
	if err != nil {
		return nil, diag.Site{File: l.String()}.Wrap(err)
	}
	return content, nil
}

// Text returns the file's content decoded.
func (l Location) Text() ([]byte, error) {
	content, err := l.Bytes()
	if err != nil {
		return nil, err
	}
	return yamltext.Decode(l.String(), content)
}

// A Resolver finds what references stand for.
type Resolver struct {
	Remotes Remotes
	// AnyFile lifts the rule that a kustomization reads only files in or below its directory.
	AnyFile bool
	// ByHand words the cures for "krm build" and not for Bazel.
	ByHand bool
}

// A Target is what a reference came to.
type Target struct {
	Location
	Kind tree.Kind
	// Repo is set if the reference itself was a URL that kustomize can read as a git repository.
	Repo *Repo
}

// Find resolves a reference from the directory dir, without the load restrictor.
func (r *Resolver) Find(dir Location, reference string) (Target, error) {
	if strings.TrimSpace(reference) == "" {
		return Target{}, diag.Errorf("an entry is empty").WithCure("Fill it in, or remove its dash.")
	}
	if tree.IsAbsolute(reference) {
		return Target{}, diag.Errorf(`"%s" is an absolute path`, reference).
			WithCure("Write it relative to the kustomization, so that it means the same on every machine.")
	}
	local, inside := findLocal(dir, reference)
	if local.Kind == tree.File {
		return local, nil
	}
	// A declared remote wins over a directory of the same name, since the CLI would clone.
	if remote, found, err := r.Remotes.find(reference); found || err != nil {
		return remote, err
	}
	switch {
	case local.Kind == tree.Directory:
		return local, nil
	case IsURL(reference):
		return Target{}, r.undeclaredURL(reference)
	case !inside:
		return Target{}, r.outside(dir, reference)
	}
	return Target{}, r.missing(local.Location, reference)
}

func findLocal(dir Location, reference string) (target Target, inside bool) {
	if strings.Contains(reference, "://") {
		return Target{}, false
	}
	for _, spelling := range slices.Compact([]string{reference, strings.ReplaceAll(reference, `\`, "/")}) {
		var joined tree.Path
		if joined, inside = dir.Path.Join(spelling); inside {
			target.Location = dir.At(joined)
			if target.Path, target.Kind = dir.Tree.Lookup(joined); target.Kind != tree.Missing {
				break
			}
		}
	}
	return target, inside
}

// Entry resolves a reference that may be a file or a base.
func (r *Resolver) Entry(dir Location, reference string) (Target, error) {
	target, err := r.Find(dir, reference)
	switch {
	case err != nil:
		return target, err
	case target.Kind == tree.File:
		return target, r.Restrict(dir, target.Location, reference)
	case target.Repo == nil && slices.ContainsFunc(strings.FieldsFunc(reference, isSeparator), isMangled):
		return target, diag.Errorf("%q looks like two entries run together, and would mean only %q", reference, path.Clean(reference)).
			WithCure(`Check the indentation of the list. Kustomize allows ".." only as a whole path element.`)
	}
	return target, nil
}

func isSeparator(c rune) bool { return c == '/' || c == '\\' }

func isMangled(element string) bool { return element != ".." && strings.Contains(element, "..") }

// File resolves a reference that must be a file.
func (r *Resolver) File(dir Location, reference string) (Location, error) {
	target, err := r.Find(dir, reference)
	if err != nil {
		return Location{}, err
	}
	if target.Kind != tree.File {
		return Location{}, diag.Errorf(`"%s" is a directory, and this field takes a file`, reference).WithCure("Name each file.")
	}
	return target.Location, r.Restrict(dir, target.Location, reference)
}

// Restrict applies the load restrictor to a file that the kustomization in dir reads.
func (r *Resolver) Restrict(dir, file Location, reference string) error {
	if file.Tree != dir.Tree || dir.Path.Contains(file.Path) || dir.Overlay != "" || r.AnyFile && dir.Remote == nil {
		return nil
	}
	err := diag.Errorf(`"%s" is not in or below %s, which the load restrictor forbids`, reference, dir)
	switch {
	case dir.Remote != nil:
		return err.WithCure("Kustomize always restricts a remote base: move the file, or vendor the base.")
	case r.ByHand:
		return err.WithCure("Move the file, or pass --load-restrictor=LoadRestrictionsNone.")
	}
	return err.WithCure(`Move the file, or set load_restrictor = "none" on the kustomize_build.`)
}

// Kustomizations returns the files in dir that have a name that kustomize looks for.
func Kustomizations(dir Location) (files []Location) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if dir.Tree.IsFile(dir.Path.Child(name)) {
			files = append(files, dir.At(dir.Path.Child(name)))
		}
	}
	return files
}

// Kustomization returns the one kustomization file in dir.
func (r *Resolver) Kustomization(dir Location) (Location, error) {
	switch files := Kustomizations(dir); len(files) {
	case 1:
		return files[0], nil
	case 0:
		return Location{}, r.noKustomization(dir)
	default:
		return Location{}, diag.Errorf("%s has two kustomization files, %s and %s", dir, files[0].Path.Base(), files[1].Path.Base()).
			WithCure("Keep one.")
	}
}

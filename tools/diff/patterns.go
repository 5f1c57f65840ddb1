package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A label names a target of the main repository, as //PACKAGE:NAME.
type label string

// labelOf takes any spelling that Bazel prints.
func labelOf(printed string) label {
	if plain := strings.TrimLeft(printed, "@"); strings.HasPrefix(plain, "//") {
		return label(plain)
	}
	return label(printed)
}

func (l label) split() (pkg, name string) {
	pkg, name, _ = strings.Cut(strings.TrimPrefix(string(l), "//"), ":")
	return pkg, name
}

// A pattern is one of Bazel's target patterns. It is matched here, since Bazel refuses one that only the other side has.
type pattern struct {
	written string
	pkg     string
	// name is empty for all targets.
	name                 string
	isRecursive, removes bool
}

// parsePattern reads a pattern that was written in dir, a path of the workspace at root.
func parsePattern(written, root, dir string) (pattern, error) {
	p := pattern{written: written}
	rest, removes := strings.CutPrefix(written, "-")
	rest, isAbsolute := strings.CutPrefix(string(labelOf(rest)), "//")
	pkg, name, hasName := strings.Cut(rest, ":")
	switch {
	case strings.HasPrefix(pkg, "@"):
		return p, fmt.Errorf("%s is in another repository, and only this one's builds are compared", written)
	case isAbsolute:
		dir = ""
	case !hasName && !strings.HasSuffix(pkg, "...") && !isPackage(filepath.Join(root, dir, pkg)):
		pkg, name = "", pkg
	}
	p.removes, p.isRecursive = removes, path.Base(pkg) == "..."
	if p.isRecursive {
		pkg = strings.TrimSuffix(pkg, "...")
	}
	if p.pkg = path.Join(dir, pkg); p.pkg == "." {
		p.pkg = ""
	}
	isWildcard := slices.Contains([]string{"all", "*", "all-targets"}, name)
	switch {
	case rest == "" || !fs.ValidPath(cmp.Or(p.pkg, ".")) || strings.Contains(p.pkg, "...") || strings.Contains(rest, `"`),
		hasName && (name == "" || p.isRecursive && !isWildcard):
		return p, fmt.Errorf("%q is no target pattern. Write one such as //deploy/..., //deploy:all or //deploy:prod", written)
	case !p.isRecursive && !isWildcard:
		p.name = cmp.Or(name, path.Base(p.pkg))
	}
	return p, nil
}

func (p pattern) covers(pkg string) bool {
	return pkg == p.pkg || p.isRecursive && (p.pkg == "" || strings.HasPrefix(pkg, p.pkg+"/"))
}

func (p pattern) matches(l label) bool {
	pkg, name := l.split()
	return p.covers(pkg) && (p.name == "" || p.name == name)
}

// packages returns the pattern for the whole packages of this one, or "" if the workspace at root has none.
func (p pattern) packages(root string) (found string) {
	dir := filepath.Join(root, p.pkg)
	if !p.isRecursive && isPackage(dir) {
		return "//" + p.pkg + ":all"
	} else if !p.isRecursive {
		return ""
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && isPackage(filepath.Join(dir, name)) {
			found = "//" + path.Join(p.pkg, "...")
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func isPackage(dir string) bool {
	return isFile(filepath.Join(dir, "BUILD.bazel")) || isFile(filepath.Join(dir, "BUILD"))
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// In patterns, a later one overrules an earlier one.
type patterns []pattern

func parsePatterns(written []string, root, dir string) (all patterns, err error) {
	if len(written) == 0 || strings.HasPrefix(written[0], "-") {
		all = patterns{{written: "//...", isRecursive: true}}
	}
	for _, one := range written {
		p, err := parsePattern(one, root, dir)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func (all patterns) choose(l label) (isChosen, isNamed bool) {
	for _, p := range all {
		if p.matches(l) {
			isChosen, isNamed = !p.removes, !p.removes && (isNamed || p.name != "")
		}
	}
	return isChosen, isNamed
}

// reach reports whether any target of a package can be chosen.
func (all patterns) reach(pkg string) (isReached bool) {
	for _, p := range all {
		if p.covers(pkg) && (!p.removes || p.name == "") {
			isReached = !p.removes
		}
	}
	return isReached
}

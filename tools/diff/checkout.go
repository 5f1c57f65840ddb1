package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rules_krm/tools/internal/diag"
)

// checkOut makes dir hold exactly a commit, and rewrites only the files that differ.
//
// The copy is a linked working tree that the repository does not know of: it reads the objects and the settings there, and keeps its
// HEAD and its index in gitDir. So filters such as LFS work as they do for the user, and so does a status command that calls git.
func (r repository) checkOut(ctx context.Context, commit, dir, gitDir string) error {
	common, err := r.path(ctx, "--git-common-dir")
	if err != nil {
		return err
	}
	for name, line := range map[string]string{
		filepath.Join(gitDir, "commondir"): filepath.ToSlash(common),
		filepath.Join(gitDir, "HEAD"):      commit,
		filepath.Join(dir, ".git"):         "gitdir: " + filepath.ToSlash(gitDir),
	} {
		if err := writeFile(name, []byte(line+"\n")); err != nil {
			return err
		}
	}
	// The cache's lock is held, so this can only be left from a run that was killed.
	_ = os.Remove(filepath.Join(gitDir, "index.lock"))
	settings, err := r.copySparseness(ctx, gitDir)
	if err != nil {
		return err
	}
	var args []string
	for _, setting := range append(settings, "core.hooksPath="+filepath.Join(gitDir, "no-hooks"), "core.fsmonitor=", "core.splitIndex=false", "submodule.recurse=false") {
		args = append(args, "-c", setting)
	}
	// Naming both keeps any setting from pointing these commands at the user's files.
	args = append(args, "--git-dir="+gitDir, "--work-tree="+dir)
	copied := repository{dir}
	for _, command := range [][]string{{"read-tree", "--reset", "-u", commit}, {"clean", "-ffdxq"}} {
		if _, err := copied.git(ctx, append(args, command...)...); err != nil {
			return err
		}
	}
	return r.checkOutSubmodules(ctx, copied, gitDir)
}

func writeFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}

// copySparseness returns the settings that leave out of the base what a sparse checkout leaves out, which would else seem gone.
func (r repository) copySparseness(ctx context.Context, gitDir string) (settings []string, err error) {
	for _, name := range []string{"core.sparseCheckout", "core.sparseCheckoutCone"} {
		value, _ := r.git(ctx, "config", "--bool", name)
		settings = append(settings, name+"="+cmp.Or(value, "false"))
	}
	file, err := r.path(ctx, "--git-path", "info/sparse-checkout")
	if err != nil {
		return nil, err
	}
	rules, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || strings.HasSuffix(settings[0], "=false") {
		// Only a sparse checkout of everything brings back what an earlier run left out.
		rules, settings, err = []byte("/*\n"), []string{"core.sparseCheckout=true", "core.sparseCheckoutCone=false"}, nil
	}
	return append(settings, "index.sparse=false"), errors.Join(err, writeFile(filepath.Join(gitDir, "info", "sparse-checkout"), rules))
}

// checkOutSubmodules fills those that the user has checked out, and empties the others.
func (r repository) checkOutSubmodules(ctx context.Context, copied repository, gitDir string) error {
	entries, err := copied.git(ctx, "-c", "core.fsmonitor=", "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		commit, name, _ := strings.Cut(link, " 0\t")
		submodule, dir := repository{filepath.Join(r.root, name)}, filepath.Join(copied.root, name)
		if _, absent := os.Stat(filepath.Join(submodule.root, ".git")); absent != nil {
			err = os.RemoveAll(dir)
		} else if submodule.commit(ctx, commit) == "" {
			err = diag.Errorf("the submodule %s lacks %.12s, its commit at the base", name, commit).WithCure("Run in it: git fetch origin %s", commit)
		} else {
			err = submodule.checkOut(ctx, commit, dir, filepath.Join(gitDir, "submodules", shortHash(name)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

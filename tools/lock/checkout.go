package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lockfile"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
)

// maxCheckoutSize is the most that the files of a commit and its submodules may come to.
const maxCheckoutSize = 1 << 30

// A checkout is the files of a commit and its submodules.
type checkout struct {
	commit     string
	submodules []lockfile.Submodule
	files      *tree.Tree
	size       int64
}

// checkout fetches a repository at a commit, or at its ref if that is empty.
func (f *fetcher) checkout(ctx context.Context, repo *source.Repo, commit string) (*checkout, error) {
	return f.checkouts.get(repo.EntryName(), func() (*checkout, error) {
		say("Fetching %s", lockfile.Git{URL: repo.CloneURL, Ref: repo.Ref})
		c, err := f.newClone(ctx, false)
		if err == nil && commit != "" {
			err = c.fetchCommit(ctx, repo.CloneURL, commit)
		} else if err == nil {
			commit, err = c.fetchRef(ctx, repo.CloneURL, cmp.Or(repo.Ref, "HEAD"))
		}
		if err != nil {
			return nil, err
		}
		result := &checkout{commit: commit, files: tree.New()}
		return result, result.add(ctx, c, lockfile.Submodule{URL: repo.CloneURL, Commit: commit}, repo.Submodules)
	})
}

// add adds the files of a repository that has been fetched, and then fetches and adds its submodules.
func (k *checkout) add(ctx context.Context, c clone, at lockfile.Submodule, withSubmodules bool) error {
	listing, err := c.output(ctx, "ls-tree", "-r", "-l", "-z", at.Commit)
	if err != nil {
		return err
	}
	size, links := readListing(listing)
	if k.size += size; k.size > maxCheckoutSize {
		return tooLarge(maxCheckoutSize)
	}
	archive := filepath.Join(c.dir, "files.tar")
	if err := c.run(ctx, io.Discard, io.Discard, "archive", "--format=tar", "--output="+archive, "--", at.Commit); err != nil {
		return err
	}
	if err := k.files.AddTar(tree.Root.Child(at.Path), archive); err != nil || !withSubmodules {
		return err
	}
	submodules, err := c.submodules(ctx, at, links)
	if err != nil {
		return err
	}
	_ = os.RemoveAll(filepath.Join(c.dir, "clone"))
	for _, submodule := range submodules {
		submodule.Path = path.Join(at.Path, submodule.Path)
		public := submodule
		public.URL = source.WithoutUser(public.URL)
		k.submodules = append(k.submodules, public)
		inner, err := c.newClone(ctx, true)
		if err = cmp.Or(err, checkPublic(public.URL)); err == nil {
			err = inner.fetchCommit(ctx, submodule.URL, submodule.Commit)
		}
		if problem, ok := errors.AsType[*diag.Error](err); ok {
			problem.Cure = strings.TrimSpace(problem.Cure + "\nIf the base does not need it, add submodules=false to the query of its URL.")
		}
		if err != nil {
			return about("its submodule "+submodule.Path, err)
		}
		if err := k.add(ctx, inner, submodule, true); err != nil {
			return err
		}
	}
	return nil
}

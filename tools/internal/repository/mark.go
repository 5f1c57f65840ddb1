// Package repository tells whether something was written from this workspace's repository, or from another with the
// same labels.
package repository

import (
	"net/url"
	"path"
	"slices"
)

// A Mark is what a bundle or a deploy stores of its repository. No part is known in every checkout.
type Mark struct {
	// Remote is the path of the git remote, without its host, which differs between ways of cloning.
	Remote string
	// Commit is the first commit, which a shallow clone lacks.
	Commit string
	// Folder is the place of the workspace in the repository.
	Folder string
	// Checkout is a hash of the workspace's path. It is stored only where git tells nothing.
	Checkout string
}

func (m *Mark) parts() map[string]*string {
	return map[string]*string{"remote": &m.Remote, "commit": &m.Commit, "folder": &m.Folder, "checkout": &m.Checkout}
}

// Parse reads what Encode has written.
func Parse(text string) (Mark, error) {
	var mark Mark
	values, err := url.ParseQuery(text)
	for name, part := range mark.parts() {
		*part = values.Get(name)
	}
	return mark, err
}

// Encode returns one word.
func (m Mark) Encode() string {
	values := url.Values{}
	for name, part := range m.parts() {
		if *part != "" {
			values.Set(name, *part)
		}
	}
	return values.Encode()
}

// String is for messages.
func (m Mark) String() string {
	name := "another checkout"
	switch {
	case m.Remote != "":
		name = "the repository " + m.Remote
	case m.Commit != "":
		name = "the repository whose first commit is " + m.Commit
	}
	if m.Folder != "" {
		return "the folder " + m.Folder + " of " + name
	}
	return name
}

func (m Mark) isFromGit() bool { return m.Remote != "" || m.Commit != "" }

// A Relation is what a mark is to a workspace.
type Relation int

// The relations. Where it is Unsure, the caller must judge by what the two have in common.
const (
	Same Relation = iota
	Unsure
	Other
)

// RelationTo compares the workspace with a stored mark.
func (w *Workspace) RelationTo(stored Mark) Relation {
	git := w.git()
	if git.folder == stored.Folder && slices.Contains(git.remotes, stored.Remote) {
		return Same
	}
	own := w.Mark()
	haveCommits := own.Commit != "" && stored.Commit != ""
	haveRemotes := own.Remote != "" && stored.Remote != ""
	switch {
	case !own.isFromGit() || !stored.isFromGit():
		return sameIf(!stored.isFromGit() && stored.Checkout == w.checkout())
	case own.Folder != stored.Folder:
		return Other
	case haveCommits && own.Commit != stored.Commit:
		return Other
	case haveCommits:
		// Under another name it may be a fork, or a new repository that began as a clone.
		return sameIf(!haveRemotes)
	case haveRemotes && path.Base(own.Remote) != path.Base(stored.Remote):
		return Other
	}
	return Unsure
}

func sameIf(isSure bool) Relation {
	if isSure {
		return Same
	}
	return Unsure
}

// Renew returns the mark to store in place of an earlier one. It keeps that where it can, so that clones do not take
// turns to change it.
func (w *Workspace) Renew(stored Mark) Mark {
	if stored.isFromGit() && w.RelationTo(stored) != Other {
		return stored
	}
	own := w.Mark()
	if own.isFromGit() || stored.Checkout == "" {
		return own
	}
	return stored
}

package source

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
)

// urlFile is where a remote's tree holds the file that stands for a plain URL. No real file has this name.
const urlFile tree.Path = "\x00"

// A Remote is the files that stand for a git repository at one ref, for a chart, or for the URL of one file.
type Remote struct {
	Label string
	// name is what messages call it.
	name     string
	files    *tree.Tree
	isLocked bool
}

// cure returns what to do about a file that the remote lacks. What is locked has all the files that there are.
func (r *Remote) cure(ifDeclared string) string {
	if r.isLocked {
		return "Check the path and the ref. If a branch has gained it since it was locked, run: bazel run @rules_krm//tools/lock -- -update " + r.name
	}
	return ifDeclared
}

// A RemoteFile is a real file and its path in the remote.
type RemoteFile struct {
	Path tree.Path
	Real string
	// IsDir marks a directory artifact.
	IsDir bool
}

// A declaration is a kustomize_remote.
type declaration struct {
	label, url string
	// repo is nil for the URL of one file.
	repo  *Repo
	files []RemoteFile
}

// Remotes is all the remotes of a build.
type Remotes struct {
	declared []declaration
	locked   map[string]lockedEntry
	// opened holds each remote that has been used, so that one place is one Location.
	opened map[string]*Remote
}

// Declare adds a kustomize_remote.
func (rs *Remotes) Declare(label, url string, files []RemoteFile) error {
	isFile := len(files) == 1 && !files[0].IsDir && strings.HasPrefix(strings.ToLower(url), "http") &&
		(NamesFile(url) || !slices.Contains(konfig.RecognizedKustomizationFileNames(), files[0].Path.Base()))
	declared := declaration{label: label, url: url, files: files}
	if isFile {
		declared.files = []RemoteFile{{Path: urlFile, Real: files[0].Real}}
	} else if declared.repo = ParseRepo(url); declared.repo == nil || NamesFile(url) {
		return diag.Errorf("%s: %q is not a git URL", label, url).
			WithCure("Copy the URL from the kustomization. The URL of one file takes exactly one file in srcs.")
	}
	rs.declared = append(rs.declared, declared)
	return nil
}

// urls returns the URL of each remote by its label.
func (rs *Remotes) urls() map[string]string {
	urls := map[string]string{}
	for name, entry := range rs.locked {
		urls[lockedLabel(name)] = entry.url
	}
	for _, declared := range rs.declared {
		urls[declared.label] = declared.url
	}
	return urls
}

// open fills a remote's tree when it is first needed.
func (rs *Remotes) open(key string, remote *Remote, fill func(*tree.Tree) error) (*Remote, error) {
	if known, ok := rs.opened[key]; ok {
		return known, nil
	}
	remote.files = tree.New()
	if err := fill(remote.files); err != nil {
		return nil, err
	}
	if rs.opened == nil {
		rs.opened = map[string]*Remote{}
	}
	rs.opened[key] = remote
	return remote, nil
}

// join gives declarations of the same thing one tree.
func (rs *Remotes) join(name string, same []declaration) (*Remote, error) {
	var key strings.Builder
	for _, declared := range same {
		key.WriteString(declared.label + "\n")
	}
	return rs.open(key.String(), &Remote{Label: same[0].label, name: name}, func(files *tree.Tree) error {
		for _, declared := range same {
			for _, file := range declared.files {
				if files.Add(file.Path, file.Real) != nil {
					return diag.Errorf("%s and %s give different files for %s", same[0].label, declared.label, declared.url).
						WithCure("Declare each remote once, and let both targets use it.")
				}
			}
		}
		return nil
	})
}

func (rs *Remotes) find(reference string) (target Target, found bool, err error) {
	if len(rs.declared)+len(rs.locked) == 0 {
		return Target{}, false, nil
	}
	repo := ParseRepo(reference)
	remote, err := rs.findRemote(reference, repo)
	switch {
	case remote == nil:
		return Target{}, false, err
	case remote.files.IsFile(urlFile):
		return Target{Location{Tree: remote.files, Path: urlFile, Remote: remote}, tree.File, repo}, true, nil
	}
	dir, err := remote.Directory(reference, repo)
	return Target{dir, tree.Directory, repo}, err == nil, err
}

// Directory returns the directory of a git repository that a reference asks for.
func (r *Remote) Directory(reference string, repo *Repo) (Location, error) {
	subdir, kind := r.files.Lookup(tree.Path(repo.Subdir))
	if kind != tree.Directory {
		return Location{}, diag.Errorf(`"%s" needs the directory %s, which %s lacks`, reference, subdir, r.Label).
			WithCure("%s", r.cure("Check its srcs and strip_prefix."))
	}
	return Location{Tree: r.files, Path: subdir, Remote: r}, nil
}

// findRemote prefers what is declared by hand to what is locked.
func (rs *Remotes) findRemote(reference string, repo *Repo) (*Remote, error) {
	if same := rs.matching(func(d declaration) bool { return d.repo == nil && d.url == reference }); len(same) > 0 {
		return rs.join(reference, same)
	}
	if repo == nil || NamesFile(reference) {
		return rs.findLocked(reference, nil)
	}
	related := rs.matching(func(d declaration) bool { return d.repo != nil && d.repo.closenessTo(repo) != unrelated })
	for _, wanted := range []closeness{samePort, otherPort} {
		if same := rs.matching(func(d declaration) bool {
			return d.repo != nil && d.repo.Ref == repo.Ref && d.repo.closenessTo(repo) == wanted
		}); len(same) > 0 {
			return rs.join(repo.Name(), same)
		}
	}
	if remote, err := rs.findLocked(reference, repo); remote != nil || err != nil || len(related) == 0 {
		return remote, err
	}
	return nil, diag.Errorf(`"%s" asks for ref %s, but %s holds ref %s`, reference,
		cmp.Or(repo.Ref, "HEAD"), related[0].label, cmp.Or(related[0].repo.Ref, "HEAD")).
		WithCure("Make the two agree, and update the files that Bazel fetches for it.\n" + LockAdvice)
}

func (rs *Remotes) matching(matches func(declaration) bool) (found []declaration) {
	for _, declared := range rs.declared {
		if matches(declared) {
			found = append(found, declared)
		}
	}
	return found
}

package source

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/tree"
)

// A Chart is a chart of a repository or a registry, as a kustomization asks for it.
type Chart struct {
	Repo string `json:"repo,omitempty"`
	Name string `json:"chart,omitempty"`
	// Version may be a range, or empty for the latest.
	Version string `json:"version,omitempty"`
	// Devel lets the latest be a prerelease.
	Devel bool `json:"devel,omitempty"`
}

// EntryName returns the chart's name in the lock file.
func (c Chart) EntryName() string {
	return entryName("chart", path.Base(c.Name)+" "+c.Version, strings.TrimRight(WithoutUser(c.Repo), "/"), c.Name, c.Version, strconv.FormatBool(c.Devel))
}

// EntryName returns the name in the lock file of the repository at its ref.
func (r *Repo) EntryName() string {
	return entryName("git", path.Base(r.Name())+" "+r.Ref, r.Name(), r.Ref, strconv.FormatBool(r.Submodules))
}

// FileEntryName returns the name in the lock file of the URL of one file.
func FileEntryName(url string) string {
	return entryName("file", path.Base(addressOf(url).path), WithoutUser(url))
}

// maxReadable keeps the paths of Bazel's repositories short enough for Windows.
const maxReadable = 40

var notInNames = lazy.Regexp(`[^a-z0-9.-]+`)

// entryName depends on the reference alone, so that branches agree on it. Lock files and BUILD files store it, so it must never change.
func entryName(kind, readable string, identity ...string) string {
	readable = notInNames().ReplaceAllString(strings.ToLower(readable), "_")
	readable = strings.Trim(readable[:min(len(readable), maxReadable)], "_.-")
	digest := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return fmt.Sprintf("%s_%s_%x", kind, readable, digest[:4])
}

var userInfo = lazy.Regexp(`^(?:(?i:(ssh://[^/:@]+):[^/]*(@))|((?i:git::)?(?i:https?|oci)://)[^/?]*@)`)

// WithoutUser returns a URL without its user and password. The user of ssh is no secret, and stays.
func WithoutUser(url string) string { return userInfo().ReplaceAllString(url, "$1$2$3") }

type lockedEntry struct {
	url string
	// fetched holds the OS path of a file or a packed chart, or those of the tar files of a git repository and its submodules.
	fetched []string
}

func lockedLabel(name string) string { return "@krm//:" + name }

// AddLocked adds an entry of the lock file, with the OS paths of what Bazel has fetched for it.
func (rs *Remotes) AddLocked(name, url string, fetched []string) {
	if rs.locked == nil {
		rs.locked = map[string]lockedEntry{}
	}
	rs.locked[name] = lockedEntry{url, fetched}
}

// openLocked returns nil if there is no such entry.
func (rs *Remotes) openLocked(entry, name string, add func(files *tree.Tree, osPath string) error) (*Remote, error) {
	locked, found := rs.locked[entry]
	if !found {
		return nil, nil
	}
	return rs.open(entry, &Remote{Label: lockedLabel(entry), name: name, isLocked: true}, func(files *tree.Tree) error {
		for _, osPath := range locked.fetched {
			if err := add(files, osPath); err != nil {
				return diag.Errorf("%s: %v", lockedLabel(entry), err).WithCure("Use another version, or tell whoever publishes it.")
			}
		}
		return nil
	})
}

func (rs *Remotes) findLocked(reference string, repo *Repo) (*Remote, error) {
	file, err := rs.openLocked(FileEntryName(reference), reference, func(files *tree.Tree, osPath string) error { return files.Add(urlFile, osPath) })
	if file != nil || err != nil || repo == nil {
		return file, err
	}
	return rs.openLocked(repo.EntryName(), repo.Name(), func(files *tree.Tree, osPath string) error { return files.AddTar(tree.Root, osPath) })
}

// Chart returns the directory of a locked chart.
func (rs *Remotes) Chart(chart Chart) (dir Location, found bool, err error) {
	top := tree.Path("chart")
	if name := tree.Root.Child(path.Base(chart.Name)); name.HasLabel() && !strings.HasPrefix(string(name), ".") {
		top = name
	}
	remote, err := rs.openLocked(chart.EntryName(), strings.TrimRight(chart.Repo, "/"), func(files *tree.Tree, osPath string) error {
		packed, err := os.ReadFile(osPath)
		if err != nil {
			return err
		}
		return files.AddChart(top, packed)
	})
	if remote == nil {
		return Location{}, err != nil, err
	}
	return Location{Tree: remote.files, Path: top, Remote: remote}, true, nil
}

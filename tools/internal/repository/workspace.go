package repository

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"rules_krm/tools/internal/lazy"
)

// A Workspace asks git about a directory, and only when it must. It works without git too.
type Workspace struct {
	dir         string
	git         func() gitFacts
	firstCommit func() string
}

type gitFacts struct {
	folder string
	// remotes starts with origin.
	remotes    []string
	hasHistory bool
}

// At takes "" for a workspace that is unknown.
func At(dir string) *Workspace {
	w := &Workspace{dir: dir}
	w.git = sync.OnceValue(w.readFacts)
	w.firstCommit = sync.OnceValue(w.readFirstCommit)
	return w
}

// Mark returns all that is known of the workspace.
func (w *Workspace) Mark() Mark {
	mark := Mark{Commit: w.firstCommit(), Folder: w.git().folder}
	if len(w.git().remotes) > 0 {
		mark.Remote = w.git().remotes[0]
	}
	if !mark.isFromGit() {
		return Mark{Checkout: w.checkout()}
	}
	return mark
}

func (w *Workspace) checkout() string {
	if w.dir == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(w.dir)))
}

func (w *Workspace) readFacts() gitFacts {
	shallowness, folder, _ := strings.Cut(w.ask("rev-parse", "--is-shallow-repository", "--show-prefix"), "\n")
	facts := gitFacts{folder: strings.TrimSuffix(folder, "/"), hasHistory: shallowness == "false"}
	for line := range strings.Lines(w.ask("config", "--local", "--get-regexp", `^remote\..*\.url$`)) {
		key, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		remote := remotePath(address)
		switch {
		case remote == "":
		case key == "remote.origin.url":
			facts.remotes = slices.Insert(facts.remotes, 0, remote)
		default:
			facts.remotes = append(facts.remotes, remote)
		}
	}
	return facts
}

func (w *Workspace) readFirstCommit() string {
	if !w.git().hasHistory {
		return ""
	}
	commit := w.ask("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
	return commit[:min(len(commit), 12)]
}

// remoteAddress matches a URL or HOST:PATH. A host has two letters or more, unlike a drive of Windows.
var remoteAddress = lazy.Regexp(`^(?:[\w+]+://[^/]+/|[^/\\:]{2,}:/?)([^/@][^?#@]*)(?:[?#].*)?$`)

// remotePath returns "" for a remote on the disk, whose path means nothing to others.
func remotePath(address string) string {
	match := remoteAddress().FindStringSubmatch(address)
	if match == nil {
		return ""
	}
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(match[1]), "/"), ".git")
}

// ofAHook matches the variables by which a git hook would point git at its own repository.
var ofAHook = lazy.Regexp(`^GIT_(DIR|WORK_TREE|COMMON_DIR)=`)

// ask returns "" if git is missing or fails.
func (w *Workspace) ask(args ...string) string {
	if w.dir == "" {
		return ""
	}
	command := exec.Command("git", args...)
	command.Dir = w.dir
	command.Env = slices.DeleteFunc(os.Environ(), ofAHook().MatchString)
	output, err := command.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

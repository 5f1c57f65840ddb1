package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
)

// A repository is a git checkout, by its top directory.
type repository struct{ root string }

// ofTheCaller matches what git sets for a hook, and "bazel run" for this tool. Neither is meant for the programs that it starts.
var ofTheCaller = regexp.MustCompile(`^(GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)|RUNFILES_\w+|JAVA_RUNFILES|BUILD_WORK\w+_DIRECTORY)=`)

func environment() []string { return slices.DeleteFunc(os.Environ(), ofTheCaller.MatchString) }

// git returns what the command printed, without the last line's end.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.Env = r.root, append(environment(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	output, err := command.Output()
	if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		err = &diag.Error{Cause: "git failed in " + r.root, Detail: string(exit.Stderr)}
	} else if errors.Is(err, exec.ErrNotFound) {
		err = diag.Errorf("the comparison needs git, which is not on PATH").WithCure("Install git.")
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// path returns an absolute path that "git rev-parse" knows.
func (r repository) path(ctx context.Context, args ...string) (string, error) {
	found, err := r.git(ctx, append([]string{"rev-parse"}, args...)...)
	return absolute(r.root, found), err
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func repositoryOf(ctx context.Context, dir string) (repository, error) {
	root, err := repository{dir}.path(ctx, "--show-toplevel")
	if failure, ok := errors.AsType[*diag.Error](err); ok && failure.Cure == "" {
		err = failure.WithCure("The workspace must lie in a git checkout that git can read.")
	}
	return repository{root}, err
}

// commit returns "" for a revision that git does not know.
func (r repository) commit(ctx context.Context, revision string) string {
	// A search such as ":/text" would take the suffix for part of its text.
	object, _ := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
	if object == "" || strings.ContainsAny(object, "^\n") {
		return ""
	}
	commit, _ := r.git(ctx, "rev-parse", "--verify", "--quiet", object+"^{commit}")
	return commit
}

const deepen = "Run: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\nIn GitHub Actions, give actions/checkout \"fetch-depth: 0\"."

func (r repository) mergeBase(ctx context.Context, revision string) (string, error) {
	shallow, err := r.git(ctx, "rev-parse", "--is-shallow-repository")
	other, head := r.commit(ctx, revision), r.commit(ctx, "HEAD")
	switch {
	case err != nil:
		return "", err
	case head == "":
		return "", diag.Errorf("the branch has no commit yet, so it has no merge base").WithCure("Make a first commit.")
	case other == "" && strings.Contains(revision, ".."):
		return "", diag.Errorf("%q is a range", revision).WithCure("Name one revision, such as origin/main. The other side is always the working tree.")
	case other == "" && r.commit(ctx, "origin/"+revision) != "":
		return "", diag.Errorf("git knows no revision %q", revision).WithCure("Write origin/%s.", revision)
	case other == "" && shallow == "true":
		return "", diag.Errorf("git knows no revision %q in this shallow clone", revision).WithCure(deepen)
	case other == "":
		return "", diag.Errorf("git knows no revision %q", revision).WithCure("Check its spelling with \"git branch --all\", or run \"git fetch\".")
	}
	args := []string{"merge-base", other, head}
	// During a merge, the working tree already has the other side's changes.
	if merging := r.commit(ctx, "MERGE_HEAD"); merging != "" {
		args = append(args, merging)
	}
	switch base, err := r.git(ctx, args...); {
	case err == nil:
		return base, nil
	case shallow == "true":
		return "", diag.Errorf("this shallow clone does not reach back to the merge base with %s", revision).WithCure(deepen)
	}
	return "", diag.Errorf("HEAD and %s have no commit in common", revision).WithCure("Name the branch that this one will be merged into.")
}

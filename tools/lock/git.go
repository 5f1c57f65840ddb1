package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rules_krm/tools/internal/diag"
)

// These are the attributes and settings of rules/private/lock/git.bzl, so that the files seen here are those of a build.
const gitAttributes = "* -export-ignore -export-subst -filter\n"

var gitSettings = []string{"core.attributesFile=clone/info/attributes", "core.autocrlf=false", "core.eol=lf", "core.protectNTFS=false", "gc.auto=0", "maintenance.auto=false"}

// A clone is a bare repository in a directory of its own.
type clone struct {
	*fetcher
	dir string
	// isSubmodule means that its URL is a stranger's, so that git must allow it fewer protocols.
	isSubmodule bool
}

func (f *fetcher) newClone(ctx context.Context, isSubmodule bool) (clone, error) {
	c := clone{fetcher: f, isSubmodule: isSubmodule}
	scratch, err := f.scratch()
	if err == nil {
		c.dir, err = os.MkdirTemp(scratch, "")
	}
	if err == nil {
		_, err = c.output(ctx, "init", "--bare", "--template=")
	}
	info := filepath.Join(c.dir, "clone", "info")
	if err == nil {
		err = errors.Join(os.MkdirAll(info, 0o755), os.WriteFile(filepath.Join(info, "attributes"), []byte(gitAttributes), 0o644))
	}
	return c, err
}

// ofAnotherRepository matches what git sets for a hook, from which this tool may be run.
var ofAnotherRepository = regexp.MustCompile(`^GIT_(WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)=`)

func (c clone) run(ctx context.Context, stdout, progress io.Writer, args ...string) error {
	command := exec.CommandContext(ctx, "git", "--git-dir=clone")
	for _, setting := range gitSettings {
		command.Args = append(command.Args, "-c", setting)
	}
	command.Args = append(command.Args, args...)
	command.Env = append(slices.DeleteFunc(os.Environ(), ofAnotherRepository.MatchString), "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	if c.isSubmodule {
		command.Env = append(command.Env, "GIT_PROTOCOL_FROM_USER=0")
	}
	var said bytes.Buffer
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = c.dir, stdout, io.MultiWriter(&said, progress), time.Second
	detach(command)
	switch err := command.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // A daemon of ssh or of a credential cache may stay.
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return diag.Errorf("it needs git, which is not on PATH").WithCure("Install git.")
	case ctx.Err() != nil:
		return c.stopped(ctx, err)
	}
	return &diag.Error{Cause: "git " + args[0] + " failed", Detail: withoutProgress(said.String())}
}

var progressLine = regexp.MustCompile(`(?m)^(.*\r.*|remote: (Enumerating|Counting|Compressing|Total) .*)\n?`)

func withoutProgress(said string) string {
	said = progressLine.ReplaceAllString(strings.ReplaceAll(said, "\r\n", "\n"), "")
	return said[max(len(said)-2000, 0):]
}

func (c clone) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := c.run(ctx, &stdout, io.Discard, args...)
	return stdout.String(), err
}

// A watchdog is a timer that starts again whenever something is written to it.
type watchdog struct {
	*time.Timer
	timeout time.Duration
}

func (w watchdog) Write(data []byte) (int, error) {
	w.Reset(w.timeout)
	return len(data), nil
}

var isBusy = regexp.MustCompile(`(?:error: |HTTP )(?:429|5\d\d)\b`)

// fetch ends git once it has reported no progress for the time-out.
func (c clone) fetch(ctx context.Context, args ...string) error {
	for attempt := 0; ; attempt++ {
		watched, kill := context.WithCancel(ctx)
		dog := watchdog{time.AfterFunc(c.timeout, kill), c.timeout}
		// With --keep, git reports progress for a pack of any size.
		err := c.run(watched, io.Discard, dog, append([]string{"fetch", "--progress", "--keep", "--no-tags"}, args...)...)
		dog.Stop()
		kill()
		failure, isFailure := errors.AsType[*diag.Error](err)
		switch {
		case errors.Is(err, context.Canceled):
			return c.stopped(ctx, os.ErrDeadlineExceeded)
		case !isFailure || failure.Cure != "":
			return err
		case !isBusy.MatchString(failure.Detail):
			return refusedFetch{failure.WithCure("Check the URL and the ref. If the server wants a login, give git one that needs no prompt.")}
		case attempt == retries:
			return failure.WithCure("It was asked %d times. Try again later.", 1+retries)
		}
		select {
		case <-time.After(backoff(attempt, nil)):
		case <-ctx.Done():
		}
	}
}

// A refusedFetch is one that the server has answered.
type refusedFetch struct{ error }

func (e refusedFetch) Unwrap() error { return e.error }

// fetchRef returns the commit of a ref, which it asks for as the CLI does.
func (c clone) fetchRef(ctx context.Context, url, ref string) (string, error) {
	if err := c.fetch(ctx, "--depth=1", "--", url, ref); err != nil {
		return "", err
	}
	commit, err := c.output(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return strings.TrimSpace(commit), err
}

func (c clone) fetchCommit(ctx context.Context, url, commit string) error {
	err := c.fetch(ctx, "--depth=1", "--", url, commit)
	if !errors.As(err, new(refusedFetch)) {
		return err
	}
	// Some servers give out only what a ref names.
	if err := c.fetch(ctx, "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"); err != nil {
		return err
	}
	if _, err := c.output(ctx, "cat-file", "-e", commit+"^{commit}"); err != nil {
		return diag.Errorf("the server does not have the commit %s", commit).WithCure("If you trust what the ref has now, pin it anew with -update.")
	}
	return nil
}

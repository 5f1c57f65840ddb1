package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"rules_krm/tools/internal/diag"
)

// A cache is the directory that one workspace's comparisons keep their checkout and their two output bases in.
type cache struct {
	dir  string
	lock *flock.Flock
}

// openCache waits for any other comparison of the same workspace. parent may be empty.
func openCache(ctx context.Context, parent, workspace string) (c cache, err error) {
	const cure = "Name a writable directory outside the workspace with -cache-dir."
	if parent == "" {
		if parent, err = os.UserCacheDir(); err != nil {
			return c, diag.Errorf("there is no cache directory: %v", err).WithCure(cure)
		}
		parent = filepath.Join(parent, "rules_krm", "diff")
	}
	if _, isInside := below(workspace, parent); isInside {
		return c, diag.Errorf("%s lies in the workspace, where Bazel would take the base for a part of it", parent).WithCure(cure)
	}
	// The renders of sensitive builds lie here.
	if c.dir = filepath.Join(parent, shortHash(workspace)); os.MkdirAll(c.dir, 0o700) != nil {
		return c, diag.Errorf("%s cannot be made", c.dir).WithCure(cure)
	}
	if c.dir, err = filepath.EvalSymlinks(c.dir); err != nil {
		return c, err
	}
	c.lock = flock.New(c.dir + ".lock")
	isLocked, err := c.lock.TryLock()
	if err == nil && !isLocked {
		say("Waiting for another comparison of this workspace.")
		_, err = c.lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return c, err
}

// below returns a path relative to a directory, and whether it lies in there.
func below(dir, name string) (string, bool) {
	relative, err := filepath.Rel(dir, name)
	return relative, err == nil && filepath.IsLocal(relative)
}

// shortHash is short for the sake of Windows' limit on paths.
func shortHash(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

func (c cache) remove() error {
	// Bazel takes the write permission from the directories of its outputs.
	_ = filepath.WalkDir(c.dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(c.dir)
}

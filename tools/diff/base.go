package main

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_krm/tools/internal/lockfile"
)

// prepareBase checks out the commit, and gives it what the working tree has from outside git.
// It reports whether the base can have any build.
func (c *comparison) prepareBase(ctx context.Context, commit string) (bool, error) {
	gitDir := filepath.Join(c.cache.dir, "git")
	err := c.repository.checkOut(ctx, commit, c.baseRoot(), gitDir)
	// What an earlier run left may be damaged, or may refer to a submodule that is gone.
	if err != nil && ctx.Err() == nil && errors.Join(os.RemoveAll(c.baseRoot()), os.RemoveAll(gitDir)) == nil {
		err = c.repository.checkOut(ctx, commit, c.baseRoot(), gitDir)
	}
	if err != nil {
		return false, err
	}
	// What is wrong with either file is for Bazel to say.
	current, _ := lockfile.ReadSettings(c.working.workspace)
	old, unread := lockfile.ReadSettings(c.base.workspace)
	if !isFile(filepath.Join(c.base.workspace, "MODULE.bazel")) || unread == nil && current.UsesRules && !old.UsesRules {
		return false, nil
	}
	c.base.flags = append(c.localModules(old.LocalPaths), c.base.flags...)
	return true, c.copyLocalRCs(ctx, ".bazelrc", map[string]bool{})
}

// localModules returns the flags that mend the paths which lead out of the checkout, or back into the user's.
func (c *comparison) localModules(paths map[string]string) (flags []string) {
	for _, module := range slices.Sorted(maps.Keys(paths)) {
		dir := absolute(c.working.workspace, paths[module])
		if relative, isInside := below(c.repository.root, dir); isInside && c.isAtTheBase(relative) {
			dir = filepath.Join(c.baseRoot(), relative)
		}
		if dir != absolute(c.base.workspace, paths[module]) {
			flags = append(flags, "--override_module="+module+"="+dir)
		}
	}
	return flags
}

func (c *comparison) isAtTheBase(relative string) bool {
	_, err := os.Lstat(filepath.Join(c.baseRoot(), relative))
	return err == nil
}

var rcImport = regexp.MustCompile(`(?m)^\s*(?:try-)?import\s+["']?%workspace%/([^"'#\r\n]+)`)

// copyLocalRCs gives the base the rc files that git does not track, such as a user.bazelrc. name is relative to the workspace.
func (c *comparison) copyLocalRCs(ctx context.Context, name string, seen map[string]bool) error {
	own, copied := filepath.Join(c.working.workspace, name), filepath.Join(c.base.workspace, name)
	relative, isInside := below(c.repository.root, own)
	if seen[own] || !isInside {
		return nil
	}
	seen[own] = true
	if isFile(own) && !c.isAtTheBase(relative) {
		if tracked, err := c.repository.git(ctx, "--literal-pathspecs", "-c", "core.fsmonitor=", "ls-files", "--", relative); err != nil {
			return err
		} else if tracked == "" {
			if err := copyFile(own, c.baseRoot(), relative); err != nil {
				return err
			}
		}
	}
	content, _ := os.ReadFile(copied)
	for _, match := range rcImport.FindAllStringSubmatch(string(content), -1) {
		if err := c.copyLocalRCs(ctx, strings.TrimSpace(match[1]), seen); err != nil {
			return err
		}
	}
	return nil
}

// copyFile follows no link out of the directory that it writes in.
func copyFile(from, dir, name string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(name), fs.ModePerm); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o600)
}

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"rules_krm/tools/internal/atomicfile"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/review"
)

// A comparison is one run in one workspace.
type comparison struct {
	options
	// dir is where the user stands, as a path of the workspace.
	dir           string
	repository    repository
	cache         cache
	base, working side
}

func (c *comparison) baseRoot() string { return filepath.Join(c.cache.dir, "tree") }

func run(ctx context.Context, o options) (status int, err error) {
	c, err := open(ctx, o)
	if err != nil {
		return exitFailure, err
	}
	defer func() { err = errors.Join(err, c.cache.lock.Unlock()) }()
	if o.clean {
		return exitSame, c.removeAll(ctx)
	}
	restore := keep(filepath.Join(c.working.workspace, "MODULE.bazel.lock"))
	report, hasFailed, err := c.compare(ctx)
	if err = errors.Join(err, restore()); err != nil {
		return exitFailure, err
	}
	if o.format == markdown {
		_, err = fmt.Print(report.Markdown())
	} else {
		_, err = fmt.Print(report.Text(takesColour(os.Stdout)))
	}
	switch {
	case hasFailed:
		return exitFailure, err
	case o.exitCode && report.Differs():
		return exitDifferent, err
	}
	return exitSame, err
}

func open(ctx context.Context, o options) (*comparison, error) {
	dir, err := filepath.Abs(os.Getenv("BUILD_WORKING_DIRECTORY"))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	workspace := dir
	for !isFile(filepath.Join(workspace, "MODULE.bazel")) {
		if workspace == filepath.Dir(workspace) {
			return nil, diag.Errorf("there is no MODULE.bazel in or above %s", dir).WithCure("Run the tool in a Bazel workspace.")
		}
		workspace = filepath.Dir(workspace)
	}
	c := &comparison{options: o}
	c.dir, _ = below(workspace, dir)
	if c.repository, err = repositoryOf(ctx, workspace); err != nil {
		return nil, err
	}
	if c.bazel, err = findBazel(o.bazel, dir, workspace, c.repository.root); err != nil {
		return nil, err
	}
	if o.cacheDir != "" {
		c.cacheDir = absolute(dir, o.cacheDir)
	}
	if c.cache, err = openCache(ctx, c.cacheDir, workspace); err != nil {
		return nil, err
	}
	prefix, err := repository{workspace}.git(ctx, "rev-parse", "--show-prefix")
	newSide := func(name review.Side, tag, root string) side {
		return side{name, tag, root, filepath.Join(c.cache.dir, tag), c.bazel, o.startupFlags, o.bazelFlags}
	}
	c.base, c.working = newSide(review.AtTheBase, "base", filepath.Join(c.baseRoot(), prefix)), newSide(review.InTheWorkingTree, "work", workspace)
	return c, err
}

// keep returns the function that puts a file back as it is now, if Bazel has written to it.
func keep(name string) (restore func() error) {
	before, readErr := os.ReadFile(name)
	return func() error {
		after, err := os.ReadFile(name)
		switch {
		case err == nil && errors.Is(readErr, fs.ErrNotExist):
			return os.Remove(name)
		case readErr == nil && !bytes.Equal(before, after):
			return atomicfile.Write(name, before)
		}
		return nil
	}
}

func (c *comparison) removeAll(ctx context.Context) error {
	for _, s := range []side{c.base, c.working} {
		if !isFile(filepath.Join(s.outputBase(), "server", "server.pid.txt")) {
			continue
		}
		// A server is known by its output base, and the base's tree may be no workspace by now.
		s.workspace = c.working.workspace
		if result, err := s.run(ctx, "shutdown"); err != nil {
			return err
		} else if result.status != 0 {
			return fmt.Errorf("the Bazel server of %s does not stop", s.outputBase())
		}
	}
	if err := c.cache.remove(); err != nil {
		return err
	}
	say("Removed %s.", c.cache.dir)
	return nil
}

// compare also reports whether something failed that the user can mend. What was already broken at the base is only a difference.
func (c *comparison) compare(ctx context.Context) (report *review.Report, hasFailed bool, err error) {
	wanted, err := parsePatterns(c.patterns, c.working.workspace, filepath.ToSlash(c.dir))
	if err != nil {
		return nil, false, err
	}
	commit, err := c.repository.mergeBase(ctx, c.revision)
	if err != nil {
		return nil, false, err
	}
	var old, current listing
	err = both(func() error {
		mayHaveBuilds, err := c.prepareBase(ctx, commit)
		if mayHaveBuilds && err == nil {
			old, err = c.base.list(ctx, wanted)
		}
		return err
	}, func() (err error) {
		current, err = c.working.list(ctx, wanted)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	if p, found := unmatched([]listing{old, current}, wanted); found {
		return nil, false, diag.Errorf("%s matches no kustomize_build, in the working tree or at the base", p.written).
			WithCure("To list them, run: bazel query 'kind(\"kustomize_(build|overlay)\", //...)'")
	}
	report = &review.Report{Base: fmt.Sprintf("%s (merge base %.10s)", c.revision, commit)}
	overlays, leftOut := overlaysOf([]listing{old, current}, wanted, c.bases)
	report.BasesLeftOut = leftOut

	var before, after map[label]*product
	var oldFailure, currentFailure string
	err = both(func() (err error) {
		before, oldFailure, err = c.base.render(ctx, old, overlays)
		return err
	}, func() (err error) {
		after, currentFailure, err = c.working.render(ctx, current, overlays)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	addProblems(report, review.InTheWorkingTree, current, overlays)
	addProblems(report, review.AtTheBase, old, overlays)
	hasFailed = cmp.Or(oldFailure, currentFailure) != "" || len(current.broken) > 0
	for _, name := range overlays {
		was, oldErr := before[name].read()
		is, currentErr := after[name].read()
		if err := errors.Join(oldErr, currentErr); err != nil {
			return nil, false, err
		}
		if was != nil || is != nil {
			report.Add(string(name), was, is)
		}
		hasFailed = hasFailed || is != nil && is.Failure != ""
	}
	return report, hasFailed, nil
}

func both(first, second func() error) error {
	var group errgroup.Group
	group.Go(first)
	group.Go(second)
	return group.Wait()
}

// addProblems reports the failures of a side that no overlay shows, since they may hide overlays.
func addProblems(report *review.Report, name review.Side, l listing, overlays []label) {
	if l.failure != "" && len(overlays) == 0 {
		report.AddProblem("Bazel failed "+string(name), l.failure)
	}
	unshown := maps.Clone(l.broken)
	for _, overlay := range overlays {
		pkg, _ := overlay.split()
		delete(unshown, pkg)
	}
	var messages []string
	for _, pkg := range slices.Sorted(maps.Keys(unshown)) {
		messages = append(messages, unshown[pkg]...)
	}
	if len(messages) > 0 {
		report.AddProblem("Packages that may have overlays do not load "+string(name), strings.Join(messages, "\n"))
	}
}

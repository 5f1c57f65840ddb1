package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"rules_krm/tools/internal/bundle"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/internal/visible"
)

const writeUsage = `Usage: bazel run %s -- [FLAG...] DIR

Makes DIR hold the bundle, and removes only files that it wrote there earlier.

  -check        Only lists what it would do, and fails if that is anything.
  -allow-empty  Lets the build of a key be empty.
  -adopt        Takes the files on the record of this label, whichever repository wrote them.`

// A write is one run of a bundle's target NAME.write.
type write struct {
	task                  *launcher.Task
	writer                bundle.Writer
	onlyCheck, allowEmpty bool
	dir                   string
	root                  *os.Root
	files                 bundle.Files
}

func writeTarget(task *launcher.Task, args []string) error {
	w := &write{task: task}
	if err := cmp.Or(w.parse(args), launcher.EnterUsersDir()); err != nil {
		return err
	}
	if err := w.open(); err != nil {
		return err
	}
	defer func() { _ = w.root.Close() }()
	if w.onlyCheck {
		return w.check()
	}
	return interruptibly(w.run)
}

func (w *write) parse(args []string) error {
	usage := fmt.Sprintf(writeUsage, w.task.Label)
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.BoolVar(&w.onlyCheck, "check", false, "")
	flags.BoolVar(&w.allowEmpty, "allow-empty", false, "")
	flags.BoolVar(&w.writer.Adopt, "adopt", false, "")
	i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if i >= 0 {
		w.dir = args[i]
		args = slices.Concat(args[:i], args[i+1:])
	}
	if err := parseTargetFlags(flags, args, usage); err != nil {
		return err
	}
	if w.dir == "" {
		return usageError{"Name the directory to write.", usage}
	}
	return nil
}

// open makes the directory, but not its parent, whose absence is more likely a typing error.
func (w *write) open() (err error) {
	var settings bundle.Settings
	if err := json.Unmarshal(w.task.Settings, &settings); err != nil {
		return err
	}
	w.writer.Label = settings.Label
	w.writer.Workspace = repository.At(w.task.Workspace())
	w.files, err = settings.ReadFinished(w.task.Files["bundle"][0].Path, w.allowEmpty)
	if err != nil {
		return fmt.Errorf("%s: %w", w.task.Label, err)
	}
	if !w.onlyCheck {
		if err := os.Mkdir(w.dir, 0o777); errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf("the directory that should hold %s does not exist", w.dir).
				WithCure("Check the path, or create that directory.")
		}
	}
	w.root, err = os.OpenRoot(w.dir)
	if err != nil {
		return diag.Errorf("%s is no directory that can be read: %v", w.dir, err).WithCure("Check the path.")
	}
	return nil
}

func (w *write) check() error {
	sync, err := bundle.Plan(w.root, w.writer, w.files)
	if err != nil {
		return err
	}
	w.report(sync)
	if len(sync.Changes) > 0 {
		return diag.Errorf("%s is out of date", w.dir).WithCure("To make these changes, run %s without -check.", w.task.Label)
	}
	return nil
}

func (w *write) run(ctx context.Context) error {
	if len(w.task.Before) > 0 {
		// This plan spares the programs a run that would be refused. They may take long, so they run without the lock.
		if err := w.inTurn(ctx, func(*bundle.Sync) error { return nil }); err != nil {
			return err
		}
		if err := w.task.RunBefore(ctx); err != nil {
			return err
		}
	}
	return w.inTurn(ctx, func(sync *bundle.Sync) error {
		if err := sync.Apply(); err != nil {
			return err
		}
		w.report(sync)
		return nil
	})
}

// inTurn plans, and calls work, while no other run can write.
func (w *write) inTurn(ctx context.Context, work func(*bundle.Sync) error) error {
	lock, err := bundle.Lock(ctx, w.dir, func() {
		_, _ = fmt.Fprintf(visible.Stderr, "Waiting for another run that writes into %s.\n", w.dir)
	})
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	sync, err := bundle.Plan(w.root, w.writer, w.files)
	if err != nil {
		return err
	}
	return work(sync)
}

func (w *write) report(sync *bundle.Sync) {
	for _, change := range sync.Changes {
		fmt.Printf("%-6s %s\n", change.Action, visible.Line(change.Path))
	}
	if len(sync.Changes) == 0 {
		fmt.Printf("%s is up to date.\n", visible.Line(w.dir))
	}
}

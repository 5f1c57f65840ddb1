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
)

// bundleAction takes the label, the directory, and a file with a line of JSON for each part.
func bundleAction(args []string) error {
	lines, err := readParams(args[min(len(args), 2):])
	if err != nil {
		return err
	}
	var parts []bundle.Part
	if err = json.Unmarshal([]byte("["+strings.Join(lines, ",")+"]"), &parts); err == nil {
		err = bundle.Build(args[1], parts)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	return nil
}

func writeTarget(task *launcher.Task, args []string) error {
	usage := fmt.Sprintf("Usage: bazel run %s -- [-check] DIR\n\nMakes DIR hold the bundle, and removes only files that it wrote there earlier.\n"+
		"With -check it only lists what it would do, and fails if that is anything.", task.Label)
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	onlyCheck := flags.Bool("check", false, "")
	var dir string
	if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		dir, args = args[i], slices.Concat(args[:i], args[i+1:])
	}
	if err := cmp.Or(parseTargetFlags(flags, args, usage), launcher.EnterUsersDir()); err != nil {
		return err
	}
	if dir == "" {
		return usageError{"Name the directory to write.", usage}
	}
	var settings struct{ Bundle string }
	files, err := bundle.Read(task.Files["bundle"][0].Path)
	if err := cmp.Or(err, json.Unmarshal(task.Settings, &settings)); err != nil {
		return err
	}
	root, err := openDestination(dir, *onlyCheck)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	sync, err := bundle.Plan(root, settings.Bundle, files)
	if err == nil && !*onlyCheck && len(task.Before) > 0 {
		// The first plan spares the programs a run that would be refused. They may take long, so it is made again.
		if err = interruptibly(task.RunBefore); err == nil {
			sync, err = bundle.Plan(root, settings.Bundle, files)
		}
	}
	if err == nil && !*onlyCheck {
		err = interruptibly(func(context.Context) error { return sync.Apply() })
	}
	if err != nil {
		return err
	}
	for _, change := range sync.Changes {
		fmt.Printf("%-6s %s\n", change.Action, change.Path)
	}
	switch {
	case len(sync.Changes) == 0:
		fmt.Printf("%s is up to date.\n", dir)
	case *onlyCheck:
		return diag.Errorf("%s is out of date", dir).WithCure("To make these changes, run %s without -check.", task.Label)
	}
	return nil
}

// openDestination makes the directory, but not its parent, whose absence is more likely a typing error.
func openDestination(dir string, onlyCheck bool) (*os.Root, error) {
	if !onlyCheck {
		if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrNotExist) {
			return nil, diag.Errorf("the directory that should hold %s does not exist", dir).WithCure("Check the path, or create that directory.")
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, diag.Errorf("%s is no directory that can be read: %v", dir, err).WithCure("Check the path.")
	}
	return root, nil
}

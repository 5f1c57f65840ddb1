package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/render"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
	"rules_krm/tools/internal/visible"
)

// build is the verbs for people, build and blame. It writes nothing but its output, so a signal may end it at once.
func build(verb string, args []string) error {
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	root := flags.String("root", ".", "")
	restrictor := flags.String("load-restrictor", "LoadRestrictionsRootOnly", "")
	strict, noFindings := flags.Bool("strict", false, ""), flags.Bool("no-findings", false, "")
	// Flags may follow the directory, as with kustomize.
	var dirs []string
	for ; ; args = flags.Args()[1:] {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return helpRequest(usage)
		} else if err != nil {
			return wrongCall(err.Error())
		}
		if flags.NArg() == 0 {
			break
		}
		dirs = append(dirs, flags.Arg(0))
	}
	if len(dirs) != 1 {
		return wrongCall("krm " + verb + " takes one directory.")
	}
	if *strict && *noFindings {
		return wrongCall("--strict and --no-findings exclude each other.")
	}
	anyFile := *restrictor == "LoadRestrictionsNone"
	if !anyFile && *restrictor != "LoadRestrictionsRootOnly" {
		return wrongCall("--load-restrictor must be LoadRestrictionsRootOnly or LoadRestrictionsNone.")
	}
	if err := launcher.EnterUsersDir(); err != nil {
		return err
	}
	rootDir, err := tree.ParseOSPath(*root)
	if err != nil {
		return err
	}
	dir, err := tree.Locate(rootDir, dirs[0])
	if err != nil {
		return err
	}
	result, err := render.Build(context.Background(), render.Options{
		Inputs:   tree.OnDisk(rootDir),
		Root:     dir,
		RootName: filepath.Base(rootDir),
		Resolver: source.Resolver{AnyFile: anyFile, ByHand: true},
		Findings: render.Policy{Off: *noFindings, Strict: *strict},
		Blame:    verb == "blame",
	})
	for _, message := range result.Messages {
		_, _ = fmt.Fprintln(visible.Stderr, message)
	}
	if err != nil {
		return err
	}
	if verb == "blame" {
		result.Manifest = result.Blame
	}
	_, err = os.Stdout.Write(result.Manifest)
	return err
}

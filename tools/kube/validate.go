package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/visible"
	"rules_krm/tools/kube/internal/input"
	"rules_krm/tools/kube/internal/validate"
	"rules_krm/tools/kube/internal/versions"
)

// A validation is what a test or a command line asks for.
type validation struct {
	validate.Settings
	manifests, crds, secrets []launcher.File
	blame, junit, suite      string
}

func validateTarget(task *launcher.Task) error {
	v := validation{
		manifests: task.Files["manifest"], crds: task.Files["crds"], secrets: task.Files["secrets"],
		junit: os.Getenv("XML_OUTPUT_FILE"), suite: task.Label,
	}
	for _, blame := range task.Files["blame"] {
		v.blame = blame.Path
	}
	if err := json.Unmarshal(task.Settings, &v.Settings); err != nil {
		return err
	}
	return v.run()
}

func validateFiles(args []string) error {
	v := validation{suite: "validate"}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&v.KubeVersion, "kube-version", "", "")
	flags.StringVar(&v.MissingCRDs, "missing-crds", "warn", "")
	flags.StringVar(&v.junit, "junit", "", "")
	flags.Func("crds", "", func(file string) error {
		v.crds = append(v.crds, launcher.File{Name: file, Path: file})
		return nil
	})
	flags.Func("skip", "", func(entry string) error {
		v.Skip = append(v.Skip, entry)
		return nil
	})
	// Flags may follow files.
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return err
		} else if err != nil {
			return wrongCall("%v", err)
		}
		if args = flags.Args(); len(args) > 0 {
			v.manifests, args = append(v.manifests, launcher.File{Name: args[0], Path: args[0]}), args[1:]
		}
	}
	if v.KubeVersion == "" {
		return wrongCall("validate needs -kube-version, which is one of: %s", strings.Join(versions.Supported, ", "))
	}
	if len(v.manifests) == 0 {
		return wrongCall("validate needs a file")
	}
	if err := launcher.EnterUsersDir(); err != nil {
		return err
	}
	return v.run()
}

func (v validation) run() error {
	run, err := validate.New(v.Settings)
	if err != nil {
		return fmt.Errorf("%s: %w", v.suite, err)
	}
	for _, file := range v.secrets {
		if _, err := run.Secrets.AddFile(file.Path); err != nil {
			return err
		}
	}
	crds, crdsErr := readAll(v.crds, "")
	manifests, err := readAll(v.manifests, v.blame)
	if err := errors.Join(crdsErr, err); err != nil {
		return err
	}
	if err := run.AddCRDs(crds); err != nil {
		return err
	}
	report := run.Check(manifests)
	fmt.Print(visible.Text(report.String()))
	if v.junit != "" {
		err = report.WriteJUnit(v.junit, v.suite)
	}
	if err == nil && report.Failed() {
		return errReported
	}
	return err
}

func readAll(files []launcher.File, blame string) (all []*input.File, err error) {
	for _, file := range files {
		read, failure := readOne(file, blame)
		all, err = append(all, read), errors.Join(err, failure)
	}
	return all, err
}

func readOne(file launcher.File, blame string) (*input.File, error) {
	if file.Path == "-" {
		return input.Read("<stdin>", blame, os.Stdin)
	}
	if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
		return nil, diag.Site{File: file.Name}.Errorf("this is a directory").WithCure("Name its files, or the manifest that it is rendered to.")
	}
	opened, err := os.Open(file.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return input.Read(file.Name, blame, opened)
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"rules_krm/tools/internal/action"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/split"
	"rules_krm/tools/internal/stamp"
	"rules_krm/tools/internal/visible"
	"rules_krm/tools/internal/worker"
)

func readParams(args []string) ([]string, error) {
	if len(args) != 1 || !strings.HasPrefix(args[0], "@") {
		return nil, wrongCall("This verb is for the rules, and takes one @FILE.")
	}
	text, err := os.ReadFile(args[0][1:])
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), err
}

func renderAction(args []string) error {
	if len(args) == 1 && args[0] == "--persistent_worker" {
		return worker.Serve(os.Stdin, os.Stdout, func(arguments []string, messages io.Writer) error {
			return action.Render(context.Background(), arguments, messages)
		})
	}
	arguments, err := readParams(args)
	if err != nil {
		return err
	}
	return interruptibly(func(ctx context.Context) error { return action.Render(ctx, arguments, visible.Stderr) })
}

func packAction(args []string) error {
	if len(args) != 2 {
		return wrongCall("This verb is for the rules, and takes a directory and a file.")
	}
	return action.Pack(args[0], args[1])
}

func splitAction(args []string) error {
	if len(args) != 2 {
		return wrongCall("This verb is for the rules, and takes a manifest and a directory.")
	}
	text, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	_, err = split.Write(manifest.Documents(string(text)), args[1])
	return err
}

// stampAction reads the status file that --stamp names, and writes the annotations with its values.
func stampAction(args []string) error {
	arguments, err := readParams(args)
	if err != nil {
		return err
	}
	build, err := request.Parse(arguments)
	if err != nil {
		return err
	}
	status, err := os.ReadFile(build.Stamp)
	if err != nil {
		return err
	}
	annotations, err := stamp.Expand(build.Annotations, string(status))
	if err != nil {
		return fmt.Errorf("%s: %w", build.Label, err)
	}
	text, err := json.Marshal(annotations)
	if err != nil {
		return err
	}
	return os.WriteFile(build.Output, text, 0o644)
}

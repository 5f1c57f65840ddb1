package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/bazelbuild/rules_go/go/runfiles"

	"rules_krm/tools/internal/golden"
)

// targetVariable holds the request of a test or run target, which is a link to the runner and so has no arguments.
const targetVariable = "KRM_TARGET"

// A target says what to do, and which of its runfiles lists the manifests to do it with.
type target struct {
	Verb  string `json:"verb"`
	Items string `json:"items"`
}

// An item is a manifest with its golden. Built and Golden are paths in the runfiles.
type item struct {
	Label  string `json:"label"`
	Name   string `json:"name"`
	Built  string `json:"built"`
	Golden string `json:"golden"`
}

func runTarget(request string) error {
	var t target
	if err := json.Unmarshal([]byte(request), &t); err != nil {
		return fmt.Errorf("%s: %w", targetVariable, err)
	}
	tests, err := t.load()
	if err != nil {
		return err
	}
	var failures []error
	for _, test := range tests {
		switch t.Verb {
		case "test":
			err = test.Run(os.Getenv("XML_OUTPUT_FILE"))
		case "update":
			err = interruptibly(func(ctx context.Context) error {
				return errors.Join(test.Update(os.Getenv("BUILD_WORKSPACE_DIRECTORY"), os.Stdout), ctx.Err())
			})
		case "print":
			err = printFile(test.Built)
		default:
			return fmt.Errorf("%s has no verb %q", targetVariable, t.Verb)
		}
		if failures = append(failures, err); errors.Is(err, context.Canceled) {
			break
		}
	}
	return errors.Join(failures...)
}

func (t target) load() ([]golden.Test, error) {
	files, err := runfiles.New(runfiles.SourceRepo(""))
	if err != nil {
		return nil, err
	}
	list, err := files.Rlocation(t.Items)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	var items []item
	if err := json.Unmarshal(text, &items); err != nil {
		return nil, err
	}
	tests := make([]golden.Test, len(items))
	for i, it := range items {
		tests[i] = golden.Test{Label: it.Label, Name: it.Name}
		if tests[i].Built, err = files.Rlocation(it.Built); err == nil && it.Golden != "" {
			tests[i].Golden, err = files.Rlocation(it.Golden)
		}
		if err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func printFile(name string) error {
	content, err := os.ReadFile(name)
	if err == nil {
		_, err = os.Stdout.Write(content)
	}
	return err
}

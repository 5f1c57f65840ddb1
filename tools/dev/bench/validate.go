//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/corpus"
)

// tool has Bazel supply a program as a user gets it. Only the rows that need it call this, since it may compile for minutes.
func (b *bench) tool(label string) (string, error) {
	if _, err := b.workspace.Run("build", label); err != nil {
		return "", err
	}
	file, err := b.workspace.Run("cquery", "--output=files", label)
	return filepath.Join(b.workspace.Dir, strings.TrimSpace(file)), err
}

// validationRow compares the validation of a manifest with its build.
func (b *bench) validationRow(w work, flags ...string) row {
	var validate side
	prepare := func() error {
		kube, err := b.tool("@rules_krm//tools/kube")
		if err != nil {
			return err
		}
		manifest, err := checkout.Output(checkout.Command(w.root, nil, b.runner, "build", w.builds[0].Dir))
		if err != nil {
			return err
		}
		validate = processes(append([]string{kube, "validate", "-kube-version=1.34"}, flags...), b.scratch, []corpus.Row{{Dir: "manifest.yaml"}}, w.repeats)
		return os.WriteFile(filepath.Join(b.scratch, "manifest.yaml"), []byte(manifest), 0o644)
	}
	return row{
		name: "validation over build, " + w.name, aim: w.aim, needsCorpus: w.root == "", prepare: prepare,
		slower: func() (sample, error) { return validate() },
		faster: processes([]string{b.runner, "build"}, w.root, w.builds, w.repeats),
	}
}

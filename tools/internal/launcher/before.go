package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Step is a program that runs before a verb. Path is in the runfiles.
type Step struct {
	Label string            `json:"label"`
	Path  string            `json:"path"`
	Args  []string          `json:"args"`
	Env   map[string]string `json:"env"`
}

// RunBefore starts each step as "bazel run" would, and stops at the first that fails. All that they print goes to standard error.
func (t *Task) RunBefore(ctx context.Context) error {
	for _, step := range t.Before {
		program, err := t.runfiles.Rlocation(step.Path)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Running %s\n", step.Label)
		command := exec.CommandContext(ctx, program, step.Args...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stderr, os.Stderr
		command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 10*time.Second
		command.Env = slices.Concat(os.Environ(), t.runfiles.Env())
		for _, variable := range t.runfiles.Env() {
			if dir, isTree := strings.CutPrefix(variable, "RUNFILES_DIR="); isTree && exists(filepath.Join(dir, "_main")) {
				command.Dir = filepath.Join(dir, "_main")
				command.Env = append(command.Env, "PWD="+command.Dir)
			}
		}
		for name, value := range step.Env {
			command.Env = append(command.Env, name+"="+value)
		}
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s has changed nothing, since %s, which runs before it, failed: %w", t.Label, step.Label, err)
		}
	}
	return nil
}

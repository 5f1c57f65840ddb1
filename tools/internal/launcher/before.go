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

	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/visible"
)

// A Step is a program that runs before a verb.
type Step struct {
	Label string `json:"label"`
	// Path is in the runfiles, and ExecPath in Bazel's execution root.
	Path     string            `json:"path"`
	ExecPath string            `json:"exec_path"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	// Inherited names the variables of Env whose value is the caller's, where the caller has one.
	Inherited []string `json:"inherited"`
}

// RunBefore starts each step as "bazel run" would, and stops at the first that fails. All that they print goes to standard error.
func (t *Task) RunBefore(ctx context.Context) error {
	for _, step := range t.Before {
		_, _ = fmt.Fprintf(visible.Stderr, "Running %s\n", step.Label)
		program, err := t.programOf(step)
		if err == nil {
			err = t.command(ctx, program, step).Run()
		}
		if err != nil {
			return fmt.Errorf("%s has changed nothing, since %s, which runs before it, failed: %w", t.Label, step.Label, err)
		}
	}
	return nil
}

// ofRunfiles matches the variables that "bazel run" clears, so that a program finds its own runfiles beside it.
var ofRunfiles = lazy.Regexp(`^(RUNFILES_(DIR|MANIFEST_FILE|MANIFEST_ONLY)|JAVA_RUNFILES|TEST_SRCDIR)=`)

// programOf returns the program where Bazel has built it, with its own runfiles beside it.
// If the verb was packed with its runfiles and runs elsewhere, those have the program too.
func (t *Task) programOf(step Step) (string, error) {
	task, err := t.runfiles.Rlocation(t.Runfile)
	if err != nil {
		return "", err
	}
	execRoot, isInPlace := strings.CutSuffix(filepath.Clean(resolved(task)), filepath.FromSlash(t.ExecPath))
	if !isInPlace {
		return t.runfiles.Rlocation(step.Path)
	}
	return filepath.Join(execRoot, step.ExecPath), nil
}

func (t *Task) command(ctx context.Context, program string, step Step) *exec.Cmd {
	command := exec.CommandContext(ctx, program, step.Args...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stderr, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	command.Dir = t.workingDirOf(program)

	// Of two values for a variable, the later one holds.
	here, _ := os.Getwd()
	command.Env = []string{"BUILD_WORKSPACE_DIRECTORY=" + t.Workspace(), "BUILD_WORKING_DIRECTORY=" + here}
	command.Env = append(command.Env, slices.DeleteFunc(os.Environ(), ofRunfiles().MatchString)...)
	if command.Dir != "" {
		command.Env = append(command.Env, "PWD="+command.Dir)
	}
	if !exists(program + ".runfiles") {
		command.Env = append(command.Env, t.runfiles.Env()...)
	}
	for name, value := range step.Env {
		_, callerHasIt := os.LookupEnv(name)
		if !callerHasIt || !slices.Contains(step.Inherited, name) {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return command
}

// workingDirOf prefers the program's own runfiles. With --nobuild_runfile_links, Bazel lays out only the verb's, which hold its files too.
func (t *Task) workingDirOf(program string) string {
	trees := []string{program + ".runfiles"}
	for _, variable := range t.runfiles.Env() {
		if tree, isTree := strings.CutPrefix(variable, "RUNFILES_DIR="); isTree {
			trees = append(trees, tree)
		}
	}
	for _, tree := range trees {
		if !exists(tree) {
			continue
		}
		// Without --enable_runfiles, a tree has only its manifest.
		main := filepath.Join(tree, "_main")
		if entries, _ := os.ReadDir(main); len(entries) == 0 {
			return tree
		}
		return main
	}
	return ""
}

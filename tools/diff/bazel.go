package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/review"
	"rules_krm/tools/internal/secrets"
)

// findBazel looks for the program that the user typed, which Bazel does not tell a tool.
func findBazel(named, dir string, roots ...string) (string, error) {
	var wrappers []string
	for _, root := range roots {
		wrappers = append(wrappers, filepath.Join(root, "tools", "bazel"))
	}
	candidates := append([]string{"bazel", "bazelisk"}, wrappers...)
	switch {
	case named != "" && filepath.Base(named) != named:
		candidates = []string{absolute(dir, named)}
	case named != "":
		candidates = []string{named}
	case os.Getenv("BAZEL_REAL") != "":
		// Bazelisk has run the workspace's wrapper, and has put the plain Bazel first on PATH.
		candidates = append(wrappers[:1], candidates[:2]...)
	}
	for _, candidate := range candidates {
		if program, err := exec.LookPath(candidate); err == nil {
			return program, nil
		}
	}
	return "", diag.Errorf("Bazel was not found as %s", strings.Join(candidates, ", ")).WithCure("Name it with -bazel PROGRAM.")
}

// A side is one of the two trees, with a Bazel server of its own.
type side struct {
	name review.Side
	// tag starts the lines that its Bazel prints.
	tag string
	// workspace is the Bazel root. dir holds the output base, and the files that pass between Bazel and the tool.
	workspace, dir      string
	bazel               string
	startupFlags, flags []string
}

func (s side) outputBase() string { return filepath.Join(s.dir, "out") }

// An outcome is how a Bazel command ended.
type outcome struct {
	status int
	output []byte
	// errors are the messages that start with ERROR, or the last lines if a failure had none.
	errors []string
}

// The statuses of Bazel that leave a result.
const (
	buildFailed   = 1
	partialResult = 3
)

// run gives an error only if Bazel did not run to its end.
func (s side) run(ctx context.Context, verb string, args ...string) (result outcome, err error) {
	rc := filepath.Join(s.dir, "bazelrc")
	if err := writeFile(rc, []byte(s.rcFor(verb))); err != nil {
		return result, err
	}
	command := exec.CommandContext(ctx, s.bazel, slices.Concat(
		[]string{"--max_idle_secs=1800"}, s.startupFlags, []string{"--bazelrc=" + rc, "--output_base=" + s.outputBase(), verb},
		args, []string{"--color=no", "--curses=no", "--noshow_timestamps", "--show_progress_rate_limit=10"})...)
	var output bytes.Buffer
	messages, writer := io.Pipe()
	command.Dir, command.Stdout, command.Stderr = s.workspace, &output, writer
	command.Env = append(environment(), "PWD="+s.workspace)
	// Bazel gets the time to stop its actions.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 15*time.Second
	ended := make(chan error)
	go func() {
		err := command.Run()
		ended <- errors.Join(err, writer.Close())
	}()
	lines := s.relay(messages)
	if err = <-ended; command.ProcessState == nil || ctx.Err() != nil {
		return result, errors.Join(err, ctx.Err())
	}
	return outcome{command.ProcessState.ExitCode(), output.Bytes(), errorsIn(lines)}, nil
}

// rcFor passes the user's flags to a query as "common" ones, of which Bazel takes those that apply.
// It also defines their configs, which a query or the base may not know.
func (s side) rcFor(verb string) string {
	var rc strings.Builder
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, flag := range s.flags {
		if verb == "query" {
			fmt.Fprintf(&rc, "common \"%s\"\n", quoted.Replace(flag))
		}
		if config, isConfig := strings.CutPrefix(flag, "--config="); isConfig && (verb == "query" || s.name == review.AtTheBase) {
			fmt.Fprintf(&rc, "common:%s --color=no\n", config)
		}
	}
	return rc.String()
}

// relay shows Bazel's messages as they come, and returns them.
func (s side) relay(messages io.Reader) (lines []string) {
	for reader := bufio.NewReader(messages); ; {
		line, err := reader.ReadString('\n')
		if line = s.tidy(line); line != "" {
			say("[%s] %s", s.tag, line)
			lines = append(lines, line)
		}
		if err != nil {
			return lines
		}
	}
}

// tidy makes a message the same on both sides, and on every machine.
func (s side) tidy(message string) string {
	for _, dir := range []string{s.workspace, s.outputBase()} {
		message = strings.ReplaceAll(message, filepath.ToSlash(dir)+"/", "")
	}
	return secrets.HideCredentials(strings.TrimRight(message, " \r\n"))
}

var (
	startsMessage = regexp.MustCompile(`^((ERROR|FATAL|WARNING|INFO|DEBUG|FAILED|Loading|Analyzing|Computing main repo mapping):|\[[\d,]+ / |Use --)`)
	startsError   = regexp.MustCompile(`^(ERROR|FATAL):`)
)

func errorsIn(lines []string) (found []string) {
	inError := false
	for _, line := range lines {
		switch {
		case startsError.MatchString(line):
			found, inError = append(found, line), true
		case startsMessage.MatchString(line):
			inError = false
		case inError:
			found[len(found)-1] += "\n" + line
		}
	}
	if len(found) == 0 {
		return lines[max(len(lines)-10, 0):]
	}
	return found
}

func (o outcome) failure() string {
	if len(o.errors) == 0 {
		return fmt.Sprintf("Bazel ended with status %d.", o.status)
	}
	return strings.Join(o.errors, "\n")
}

// firstErrorOf returns "" if no error names the target.
func (o outcome) firstErrorOf(target label) string {
	for _, message := range o.errors {
		if strings.Contains(message, string(target)+"'") {
			return message
		}
	}
	return ""
}

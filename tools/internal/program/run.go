// Package program runs declared programs in a scratch copy of the tree, with nothing of the host's environment.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/request"
)

const (
	// MaxOutput is the most that a program may print to standard output.
	MaxOutput = 256 << 20
	// keptStderr is how much of the end of standard error is kept for messages.
	keptStderr = 16 << 10
	// pipeGrace is how long a child that outlives its program may hold the output open.
	pipeGrace = time.Second
)

// A Call is one run of a program.
type Call struct {
	Program *request.Program
	// Dir is the working directory, as an OS path in scratch.
	Dir  string
	Args []string
	// Env overrides the declaration's.
	Env   map[string]string
	Stdin []byte
}

// Output is what a program printed.
type Output struct {
	Stdout []byte
	Stderr string
}

var errTooMuchOutput = errors.New("too much output")

// Run starts the program and waits for it. No process that it started is left running.
// An error's cause continues a sentence that begins with the program's name.
func (s *Scratch) Run(ctx context.Context, call Call) (Output, error) {
	installed, err := s.install(call.Program)
	if err != nil {
		return Output{}, err
	}
	argv, err := s.commandLine(installed.binary, slices.Concat(call.Program.Args, call.Args))
	if err != nil {
		return Output{}, err
	}
	timeout := time.Duration(call.Program.Timeout) * time.Second
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	stdout, stderr := &cappedBuffer{overflow: func() { abort(errTooMuchOutput) }}, &tailBuffer{}
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.WaitDelay = call.Dir, pipeGrace
	command.Env = environment(installed.env, call.Program.Env, call.Env)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(call.Stdin), stdout, stderr

	// Linux ties the signal that a child gets at its parent's death to the starting thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	killAll, err := startGroup(command)
	if err != nil {
		return Output{}, notStarted(installed.binary, err)
	}
	disarm := context.AfterFunc(ctx, killAll)
	err = command.Wait()
	disarm()
	killAll()

	output := Output{Stderr: s.Hide(stderr.String())}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errTooMuchOutput):
		return output, diag.Errorf("printed more than the limit of %d MB", MaxOutput>>20).WithCure("Look for a loop in the program.")
	case errors.Is(cause, context.DeadlineExceeded):
		return output, diag.Errorf("timed out after %d s", call.Program.Timeout).WithCure("If it needs longer, raise its timeout attribute.")
	case cause != nil:
		return output, errors.New("was interrupted")
	}
	output.Stdout = bytes.Join(stdout.chunks, nil)
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return output, fmt.Errorf("failed with %w", err)
	}
	return output, nil
}

func notStarted(binary string, err error) error {
	var withPath *fs.PathError
	if errors.As(err, &withPath) {
		err = withPath.Err
	}
	failure := diag.Errorf("could not be started: %v", err)
	switch line := interpreterLine(binary); {
	case strings.HasSuffix(line, "\r"):
		return failure.WithCure(`Its "#!" line ends in CRLF. Save it with LF, and add "*.sh eol=lf" to .gitattributes.`)
	case line != "":
		return failure.WithCure("Check that the interpreter of %q is installed where the build runs.", line)
	}
	return failure.WithCure(`It must be built for the execution platform, or be a script that starts with "#!".`)
}

func environment(layers ...map[string]string) []string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	entries := make([]string, 0, len(merged))
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		entries = append(entries, name+"="+merged[name])
	}
	return entries
}

// A cappedBuffer keeps chunks, since growing one slice would hold twice the limit.
type cappedBuffer struct {
	chunks   [][]byte
	size     int
	overflow func()
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if b.size += len(data); b.size > MaxOutput {
		b.overflow()
		return 0, errTooMuchOutput
	}
	b.chunks = append(b.chunks, bytes.Clone(data))
	return len(data), nil
}

type tailBuffer struct {
	tail []byte
	cut  bool
}

func (b *tailBuffer) Write(data []byte) (int, error) {
	if b.tail = append(b.tail, data...); len(b.tail) > keptStderr {
		b.tail, b.cut = b.tail[len(b.tail)-keptStderr:], true
	}
	return len(data), nil
}

func (b *tailBuffer) String() string {
	if b.cut {
		return "..." + string(b.tail)
	}
	return string(b.tail)
}

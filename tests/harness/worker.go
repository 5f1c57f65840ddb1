package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// A Worker is a runner that serves requests as it does for Bazel.
type Worker struct {
	PID       int
	runner    Runner
	output    string
	requests  *json.Encoder
	responses *json.Decoder
}

// StartWorker starts a worker that ends with the test.
func (r Runner) StartWorker(t testing.TB) *Worker {
	t.Helper()
	dir := t.TempDir()
	command := r.Command(dir, nil, "render", "--persistent_worker")
	command.Stderr = os.Stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	Must(t, errors.Join(inErr, outErr, command.Start()))
	t.Cleanup(func() { Must(t, errors.Join(in.Close(), command.Wait())) })
	return &Worker{command.Process.Pid, r, filepath.Join(dir, "output.yaml"), json.NewEncoder(in), json.NewDecoder(out)}
}

// Argument returns one argument of a request.
func Argument(name string, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("--%s=%s", name, text)
}

// Build renders the kustomization in dir, with every file below root declared.
func (w *Worker) Build(root, dir string, anyFile bool) (Result, error) {
	if err := os.Remove(w.output); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	err := w.requests.Encode(map[string]any{"arguments": []string{
		Argument("label", "//"+dir), Argument("root", dir), Argument("any-file", anyFile), Argument("output", w.runner.Path(w.output)),
		Argument("file", map[string]any{"path": ".", "real": w.runner.Path(root), "is_dir": true}),
	}})
	var response struct {
		ExitCode int
		Output   string
	}
	if err := errors.Join(err, w.responses.Decode(&response)); err != nil {
		return Result{}, fmt.Errorf("the worker is gone: %w", err)
	}
	manifest, err := os.ReadFile(w.output)
	if (err == nil) != (response.ExitCode == 0) {
		return Result{}, fmt.Errorf("exit code %d does not fit the state of the output: %w", response.ExitCode, err)
	}
	return Result{Code: response.ExitCode, Output: string(manifest), Messages: response.Output}, nil
}

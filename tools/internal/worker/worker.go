// Package worker serves Bazel's persistent worker protocol, in its JSON form, one request at a time.
package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"rules_krm/tools/internal/visible"
)

// idleHeap is the most that a worker keeps from the OS between requests.
const idleHeap = 128 << 20

type workRequest struct {
	Arguments []string `json:"arguments"`
	RequestID int      `json:"requestId"`
}

type workResponse struct {
	ExitCode  int    `json:"exitCode"`
	Output    string `json:"output"`
	RequestID int    `json:"requestId"`
}

// Serve answers requests until Bazel closes the input.
func Serve(in io.Reader, out io.Writer, handle func(arguments []string, messages io.Writer) error) error {
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	for {
		var request workRequest
		if err := decoder.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a work request: %w", err)
		}
		var messages strings.Builder
		response := workResponse{RequestID: request.RequestID}
		if err := handle(request.Arguments, &messages); err != nil {
			response.ExitCode = 1
			messages.WriteString(err.Error() + "\n")
		}
		response.Output = visible.Text(messages.String())
		if err := encoder.Encode(response); err != nil {
			return err
		}
		releaseLargeHeap()
	}
}

func releaseLargeHeap() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.Sys-memory.HeapReleased > idleHeap {
		debug.FreeOSMemory()
	}
}

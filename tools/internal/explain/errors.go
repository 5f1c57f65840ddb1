// Package explain turns kustomize's errors, panics and log lines into short messages that name a place and say what to do.
package explain

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/size"
)

// crashed starts the cause of an error that was a panic.
const crashed = "kustomize cannot handle this input"

// A Guard stands around each call of kustomize in one build.
type Guard struct {
	ctx context.Context
	// SchemaFile is the custom OpenAPI schema in effect. Kustomize parses it on first use, and panics if it cannot.
	SchemaFile string
	// Schemas and FieldSpecs hold the YAML of the files that are read in one step, and fail in another.
	Schemas, FieldSpecs []diag.Site
}

// NewGuard returns a guard that starts no more work once ctx is done.
func NewGuard(ctx context.Context) *Guard { return &Guard{ctx: ctx} }

// Attempt runs work, and turns an error or panic of kustomize's into a short error at site.
func (g *Guard) Attempt(site diag.Site, work func() error) (err error) {
	if err := g.ctx.Err(); err != nil {
		return err
	}
	size.Working.Store(&site)
	defer func() {
		switch value := recover(); {
		case value == nil:
		case g.SchemaFile != "" && strings.Contains(string(debug.Stack()), "/kyaml/openapi."):
			err = EmptyEntry(diag.Site{File: g.SchemaFile}.Errorf("%s: %s", badSchema, Shorten(fmt.Sprint(value))).
				WithCure("Mend it, or make a new one with: kustomize openapi fetch"), g.Schemas...)
		default:
			err = EmptyEntry(site.Errorf("%s (%s)", crashed, Shorten(fmt.Sprint(value))).
				WithCure("Look for an empty list entry, or a field of the wrong type."), site)
		}
	}()
	if err = work(); err == nil {
		return nil
	}
	if errors.As(err, new(*diag.Error)) {
		return site.Wrap(err)
	}
	cause := Shorten(err.Error())
	failure := site.Errorf("%s", cause).WithCure("%s", cureFor(cause))
	if strings.Contains(cause, emptyFieldSpec) {
		failure = EmptyEntry(failure, g.FieldSpecs...)
	}
	return EmptyEntry(failure, site)
}

// CaptureLog gives what kustomize logs to warn, until restore is called.
func CaptureLog(warn func(*diag.Error)) (restore func()) {
	output, flags := log.Writer(), log.Flags()
	log.SetFlags(0)
	log.SetOutput(libraryLog(warn))
	return func() {
		log.SetOutput(output)
		log.SetFlags(flags)
	}
}

type libraryLog func(*diag.Error)

func (warn libraryLog) Write(message []byte) (int, error) {
	if strings.Contains(string(debug.Stack()), "\nlog.Fatal") {
		panic(string(message)) // log.Fatal would exit next, and leave the scratch directory behind.
	}
	warn(diag.Errorf("%s", Shorten(TrimWarning(string(message)))))
	return len(message), nil
}

// TrimWarning takes off what kustomize puts before a warning.
func TrimWarning(message string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(message), "# "), "Warning: ")
}

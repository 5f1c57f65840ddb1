// Command krm is the runner behind every rule of rules_krm. People run its verbs build and blame by hand.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/program"
	"rules_krm/tools/internal/render"
	"rules_krm/tools/internal/visible"
)

const usage = `Usage: krm build|blame [--root DIR] [--load-restrictor=LoadRestrictionsNone] [--strict | --no-findings] KUSTOMIZATION_DIR

build prints what kustomize ` + render.KustomizeVersion + ` prints, and blame puts before each line the place that set it.
Findings are warnings, and with --strict errors. It reads only files below --root (default: the
current directory), runs no programs and never uses the network.`

// A usageError is a wrong call.
type usageError struct{ fault, usage string }

func (e usageError) Error() string { return e.fault + "\n\n" + e.usage }

func wrongCall(fault string) error { return usageError{fault, usage} }

// A helpRequest ends a call that asked for this text.
type helpRequest string

func (h helpRequest) Error() string { return string(h) }

func main() {
	tuneGC()
	switch err := run(os.Args[0], os.Args[1:]); {
	case err == nil:
	case errors.As(err, new(helpRequest)):
		fmt.Println(err)
	case errors.As(err, new(usageError)):
		_, _ = fmt.Fprintln(visible.Stderr, err)
		os.Exit(2)
	default:
		_, _ = fmt.Fprintln(visible.Stderr, err)
		os.Exit(1)
	}
}

func run(name string, args []string) error {
	task, err := launcher.Find(name)
	if err != nil {
		return err
	}
	if task != nil {
		return runTarget(task, args)
	}
	if len(args) == 0 {
		return wrongCall("krm needs a verb.")
	}
	switch verb, rest := args[0], args[1:]; verb {
	case "build", "blame":
		return build(verb, rest)
	case "render":
		return renderAction(rest)
	case "pack":
		return packAction(rest)
	case "split":
		return splitAction(rest)
	case "bundle":
		return bundleAction(rest)
	case "stamp":
		return stampAction(rest)
	case program.WatchVerb:
		return program.Watch()
	case "help", "-h", "--help":
		return helpRequest(usage)
	default:
		return wrongCall(fmt.Sprintf("krm has no verb %q.", verb))
	}
}

// interruptibly holds off the signals that end the runner, so that work can clean up first.
func interruptibly(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return work(ctx)
}

// Command krm is the runner behind every rule of rules_krm. People run its build verb by hand.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rules_krm/tools/internal/render"
)

const usage = `Usage: krm build [--root DIR] [--load-restrictor=LoadRestrictionsNone] KUSTOMIZATION_DIR

Prints what kustomize ` + render.KustomizeVersion + ` prints. It reads only files below --root (default: the
current directory), runs no programs and never uses the network.`

// A usageError is a wrong call.
type usageError string

func (e usageError) Error() string { return string(e) + "\n\n" + usage }

func main() {
	tuneGC()
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		if errors.As(err, new(usageError)) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if request, ok := os.LookupEnv(targetVariable); ok {
		return runTarget(request)
	}
	if len(args) == 0 {
		return usageError("krm needs a verb.")
	}
	switch verb, rest := args[0], args[1:]; verb {
	case "build":
		return build(rest)
	case "render":
		return renderAction(rest)
	case "split":
		return splitAction(rest)
	case "stamp":
		return stampAction(rest)
	case "help", "-h", "--help":
		_, err := fmt.Println(usage)
		return err
	default:
		return usageError(fmt.Sprintf("krm has no verb %q.", verb))
	}
}

// interruptibly holds off the signals that end the runner, so that work can clean up first.
func interruptibly(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return work(ctx)
}

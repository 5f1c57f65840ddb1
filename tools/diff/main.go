// Command diff reports what the working tree changes in every overlay, against the merge base with a revision.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/visible"
)

// The exit statuses are those of diff(1).
const (
	exitSame      = 0
	exitDifferent = 1
	exitFailure   = 2
)

func main() {
	o, err := parseOptions(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Println(usage)
		return
	case err != nil:
		say("%v\n\n%s", err, usage)
		os.Exit(exitFailure)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A reader that goes away must not end the tool before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	status, err := run(ctx, o)
	if ctx.Err() != nil {
		err = errors.New("the comparison was interrupted")
	}
	if stop(); err != nil {
		say("%v", err)
		status = exitFailure
	}
	os.Exit(status)
}

func say(format string, args ...any) {
	_, _ = fmt.Fprintln(visible.Stderr, secrets.HideCredentials(fmt.Sprintf(format, args...)))
}

// Command lock pins the remote bases, URLs and charts of a repository's kustomizations in its lock file.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"rules_krm/tools/internal/lockfile"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/visible"
)

const usage = `Usage: ` + lockfile.Command + ` -- [-timeout DURATION] [-check | -update [TEXT...]]

Pins the remote bases, URLs and charts of the repository's kustomizations.
Without a flag it adds what is new, drops what is unused, and moves nothing.

  -check    Fails if the lock file is stale. It uses no network, and writes nothing.
  -update   Resolves branches, tags, ranges and URLs again: all of them, or those whose name or URL holds a TEXT.
  -timeout  How long a server may stay silent. The default is 30s.`

type options struct {
	check, update bool
	// texts limit an update.
	texts   []string
	timeout time.Duration
}

func main() {
	o, err := parseOptions(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Println(usage)
		return
	case err != nil:
		say("%v\n\n%s", err, usage)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err = run(ctx, o)
	if stop(); err != nil {
		say("%v", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("lock", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.check, "check", false, "")
	flags.BoolVar(&o.update, "update", false, "")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "")
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		o.texts = append(o.texts, flags.Arg(0))
	}
	switch {
	case err != nil:
	case o.check && o.update:
		err = errors.New("-check and -update exclude each other")
	case len(o.texts) > 0 && !o.update:
		err = fmt.Errorf("%q means nothing without -update", o.texts[0])
	case o.timeout <= 0:
		err = errors.New("-timeout must be more than 0")
	}
	return o, err
}

// say prints a line. All that the tool prints goes through here.
func say(format string, args ...any) {
	_, _ = fmt.Fprintln(visible.Stderr, secrets.HideCredentials(fmt.Sprintf(format, args...)))
}

// Command kube holds the verbs that link Kubernetes. People run its verb validate by hand.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/visible"
)

const usage = `Usage: kube validate -kube-version=VERSION [-crds FILE]... [-missing-crds=warn|error] [-skip KIND/NAME]... [-junit FILE] FILE...

validate checks manifests as kube-apiserver would on a create, with no cluster and no network. A FILE of - is standard input.
It exits with 1 if a resource is rejected, and with 2 if it is called wrongly or cannot read a file.`

// errReported ends with the status 1 a run that has said why.
var errReported = errors.New("reported")

func wrongCall(format string, args ...any) error {
	return fmt.Errorf("%s.\n\n%s", fmt.Sprintf(format, args...), usage)
}

func main() {
	// Little of what is allocated stays live, so Go's default would collect all the time.
	debug.SetGCPercent(200)
	switch err := run(os.Args[0], os.Args[1:]); {
	case err == nil:
	case errors.Is(err, flag.ErrHelp):
		fmt.Println(usage)
	case errors.Is(err, errReported):
		os.Exit(1)
	default:
		_, _ = fmt.Fprintln(visible.Stderr, err)
		os.Exit(2)
	}
}

func run(name string, args []string) error {
	task, err := launcher.Find(name)
	switch {
	case err != nil:
		return err
	case task != nil && targetUsages[task.Verb] != "":
		return shipTarget(task, args)
	case task != nil:
		// Arguments are left alone, since --test_arg reaches every test that a pattern matches.
		return validateTarget(task)
	case len(args) == 0:
		return wrongCall("kube needs a verb")
	}
	switch args[0] {
	case "validate":
		return validateFiles(args[1:])
	case "help", "-h", "--help":
		return flag.ErrHelp
	default:
		return wrongCall("kube has no verb %q", args[0])
	}
}

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"rules_krm/tools/internal/golden"
	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/visible"
)

// runTarget does the task of a test or run target.
func runTarget(task *launcher.Task, args []string) error {
	switch task.Verb {
	case "test":
		// Arguments are left alone, since --test_arg reaches every test that a pattern matches.
		return eachItem(task, func(test golden.Test) error { return test.Run(os.Getenv("XML_OUTPUT_FILE")) })
	case "update":
		return updateTarget(task, args)
	case "write":
		return writeTarget(task, args)
	case "print":
		usage := fmt.Sprintf("Usage: bazel run %s\n\nPrints the manifest.", task.Label)
		if err := parseTargetFlags(flag.NewFlagSet("", flag.ContinueOnError), args, usage); err != nil {
			return err
		}
		return eachItem(task, func(test golden.Test) error { return printFile(test.Built) })
	default:
		return fmt.Errorf("%s has the unknown verb %q", task.Label, task.Verb)
	}
}

func updateTarget(task *launcher.Task, args []string) error {
	usage := fmt.Sprintf("Usage: bazel run %s [-- -workspace DIR]\n\nWrites goldens into the workspace that built the target, or into DIR.", task.Label)
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	given := flags.String("workspace", "", "")
	if err := cmp.Or(parseTargetFlags(flags, args, usage), launcher.EnterUsersDir()); err != nil {
		return err
	}
	workspace := cmp.Or(*given, task.Workspace())
	if workspace == "" {
		return usageError{"The workspace is unknown here. Name it with -workspace.", usage}
	}
	if info, err := os.Stat(workspace); err != nil || !info.IsDir() {
		return usageError{fmt.Sprintf("The workspace %s is not a directory.", workspace), usage}
	}
	return eachItem(task, func(test golden.Test) error {
		return interruptibly(func(ctx context.Context) error {
			return errors.Join(test.Update(workspace, visible.Stdout, visible.Stderr), ctx.Err())
		})
	})
}

func parseTargetFlags(flags *flag.FlagSet, args []string, usage string) error {
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return helpRequest(usage)
	case err != nil:
		return usageError{err.Error(), usage}
	case flags.NArg() > 0:
		return usageError{fmt.Sprintf("The argument %q means nothing here.", flags.Arg(0)), usage}
	}
	return nil
}

// eachItem goes on after a failure, unless that was an interrupt.
func eachItem(task *launcher.Task, work func(golden.Test) error) error {
	var failures []error
	for _, item := range task.Items {
		err := work(golden.Test(item))
		if failures = append(failures, err); errors.Is(err, context.Canceled) {
			break
		}
	}
	return errors.Join(failures...)
}

func printFile(name string) error {
	content, err := os.ReadFile(name)
	if err == nil {
		_, err = os.Stdout.Write(content)
	}
	return err
}

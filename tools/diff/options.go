package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

const usage = `Usage: bazel run @rules_krm//tools/diff -- [FLAG...] REVISION [PATTERN...]

Renders each kustomize_build under the patterns (by default //...) in the working tree and at
the merge base with REVISION, and prints what differs.

  -format FORMAT      text (the default) or markdown.
  -exit-code          Exits with 1 if anything differs. A failure always gives 2.
  -bases              Also compares the builds that only serve as bases of others.
  -bazel PROGRAM      The Bazel to run. The default is $BAZEL, bazel or bazelisk on PATH, or else tools/bazel.
  -bazel-flag FLAG    A flag for its commands, such as --config=ci. It can be repeated.
  -startup-flag FLAG  A startup flag for it. It can be repeated.
  -cache-dir DIR      Where the base is checked out, and both sides are built.
  -clean              Stops this workspace's two Bazel servers, and deletes what was kept for it. It takes no revision.`

type format string

const (
	text     format = "text"
	markdown format = "markdown"
)

type options struct {
	revision                 string
	patterns                 []string
	format                   format
	exitCode, bases, clean   bool
	bazel, cacheDir          string
	bazelFlags, startupFlags []string
}

// exclusion matches a pattern such as -//apps/..., which would otherwise be taken for a flag.
var exclusion = regexp.MustCompile(`^-([/:@.]|[^-=][^=]*[/:][^=]*$)`)

func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("diff", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar((*string)(&o.format), "format", string(text), "")
	flags.BoolVar(&o.exitCode, "exit-code", false, "")
	flags.BoolVar(&o.bases, "bases", false, "")
	flags.BoolVar(&o.clean, "clean", false, "")
	flags.StringVar(&o.bazel, "bazel", os.Getenv("BAZEL"), "")
	flags.StringVar(&o.cacheDir, "cache-dir", "", "")
	flags.Func("bazel-flag", "", appendTo(&o.bazelFlags))
	flags.Func("startup-flag", "", appendTo(&o.startupFlags))

	// No argument can hold this character.
	const shield = "\x00"
	var shielded, words []string
	for _, arg := range args {
		shielded = append(shielded, exclusion.ReplaceAllString(arg, shield+"$0"))
	}
	for err = flags.Parse(shielded); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		words = append(words, strings.TrimPrefix(flags.Arg(0), shield))
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "not defined"):
		err = fmt.Errorf("%w. A flag for Bazel goes in -bazel-flag", err)
	case err != nil:
	case o.format != text && o.format != markdown:
		err = fmt.Errorf("-format takes text or markdown, not %q", o.format)
	case o.clean && len(words) > 0:
		err = errors.New("-clean takes no revision")
	case o.clean:
	case len(words) == 0 || words[0] == "" || strings.HasPrefix(strings.TrimLeft(words[0], "-@"), "//"):
		err = errors.New("name the revision to compare with, such as origin/main, before any pattern")
	default:
		o.revision, o.patterns = words[0], words[1:]
	}
	return o, err
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		if !strings.HasPrefix(value, "--") || strings.ContainsAny(value, "\r\n") {
			return errors.New("write one flag in its long form, as --NAME or --NAME=VALUE")
		}
		*list = append(*list, value)
		return nil
	}
}

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"rules_krm/tools/internal/bundle"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/oci"
	"rules_krm/tools/kube/internal/deploy"
)

const pruningFlags = `
  -force-conflicts  Takes over the fields that another manager has set.
  -prune-data       Also prunes Namespaces, CRDs, volumes and their claims, with all that they hold.
  -allow-empty      Prunes everything if the build is empty.`

// targetUsages has what follows the label in the usage of each verb of a run target.
var targetUsages = map[string]string{
	"push": "REGISTRY/REPOSITORY:TAG\n\nUploads the bundle as an OCI artifact with Docker's credentials, and prints its digest.",
	"apply": "[FLAG...]\n\nApplies the build, and prunes what it no longer has.\n" + pruningFlags + `
  -wait             Waits until all objects are ready, and prunes only then.
  -timeout          How long to wait. The default is 5m.
  -dry-run          Has the server try it all, and changes nothing.`,
	"diff":   "[FLAG...]\n\nShows what an apply with the same flags would do. It exits with 1 if that is anything, and with 2 on a failure.\n" + pruningFlags,
	"delete": "[-yes]\n\nLists all that the deploy owns, asks unless -yes is given, and deletes it.",
}

// A shipment is one run of the target of a bundle or a deploy.
type shipment struct {
	*launcher.Task
	deploy    deploy.Deploy
	isAgreed  bool
	reference string
}

func shipTarget(task *launcher.Task, args []string) error {
	s := &shipment{Task: task, deploy: deploy.Deploy{Out: os.Stdout, Messages: os.Stderr}}
	usage := fmt.Sprintf("Usage: bazel run %s -- %s", task.Label, targetUsages[task.Verb])
	if err := s.parse(args); errors.Is(err, flag.ErrHelp) {
		fmt.Println(usage)
		return nil
	} else if err != nil {
		return fmt.Errorf("%w.\n\n%s", err, usage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := s.run(ctx)
	switch {
	case err == nil || errors.Is(err, errReported):
		return err
	case ctx.Err() != nil:
		err = diag.Errorf("it was interrupted").WithCure("To finish it, run it again.")
	}
	if task.Verb == "diff" {
		return fmt.Errorf("%s: %w", task.Label, err)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", task.Label, err)
	return errReported
}

func (s *shipment) parse(args []string) error {
	flags, options := flag.NewFlagSet("", flag.ContinueOnError), &s.deploy.Options
	flags.SetOutput(io.Discard)
	switch s.Verb {
	case "delete":
		flags.BoolVar(&s.isAgreed, "yes", false, "")
	case "apply":
		flags.BoolVar(&options.DryRun, "dry-run", false, "")
		flags.BoolVar(&options.Wait, "wait", false, "")
		flags.DurationVar(&options.Timeout, "timeout", 5*time.Minute, "")
		fallthrough
	case "diff":
		flags.BoolVar(&options.ForceConflicts, "force-conflicts", false, "")
		flags.BoolVar(&options.PruneData, "prune-data", false, "")
		flags.BoolVar(&options.AllowEmpty, "allow-empty", false, "")
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	hasTimeout := false
	flags.Visit(func(f *flag.Flag) { hasTimeout = hasTimeout || f.Name == "timeout" })
	switch s.reference = flags.Arg(0); {
	case s.Verb == "push" && flags.NArg() != 1:
		return errors.New("name one place to push to")
	case s.Verb != "push" && flags.NArg() > 0:
		return fmt.Errorf("the argument %q means nothing here", flags.Arg(0))
	case hasTimeout && (!options.Wait || options.Timeout <= 0):
		return errors.New("-timeout goes with -wait, and must be more than 0")
	}
	return nil
}

func (s *shipment) run(ctx context.Context) error {
	// A relative KUBECONFIG or DOCKER_CONFIG is meant from there.
	if err := launcher.EnterUsersDir(); err != nil {
		return err
	}
	if s.Verb == "push" {
		return s.push(ctx)
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	switch s.Verb {
	case "apply":
		return s.deploy.Apply(ctx, s.RunBefore)
	case "delete":
		return s.deploy.Delete(ctx, func() error { return s.confirm(ctx) })
	}
	differs, err := s.deploy.Diff(ctx)
	if differs {
		return errReported
	}
	return err
}

func (s *shipment) push(ctx context.Context) error {
	destination, err := oci.Parse(s.reference)
	if err != nil {
		return err
	}
	files, err := bundle.Read(s.Files["bundle"][0].Path)
	if err == nil {
		err = s.RunBefore(ctx)
	}
	if err != nil {
		return err
	}
	digest, err := destination.Push(ctx, files)
	if err == nil {
		_, err = fmt.Println(digest)
	}
	return err
}

func (s *shipment) open(ctx context.Context) error {
	for _, file := range s.Files["secrets"] {
		if _, err := s.deploy.Secrets.AddFile(file.Path); err != nil {
			return err
		}
	}
	manifest, err := os.ReadFile(s.Files["manifest"][0].Path)
	if err := errors.Join(err, json.Unmarshal(s.Settings, &s.deploy.Settings)); err != nil {
		return err
	}
	return s.deploy.Open(ctx, string(manifest))
}

func (s *shipment) confirm(ctx context.Context) error {
	if s.isAgreed {
		return nil
	}
	fmt.Fprint(os.Stderr, "Delete them? Type yes: ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if answer == "yes" || answer == "y" {
			return nil
		}
	}
	fmt.Fprintln(os.Stderr)
	return diag.Errorf("nothing was deleted").WithCure("Answer yes, or pass -yes.")
}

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
	"slices"
	"strings"
	"syscall"
	"time"

	"rules_krm/tools/internal/bundle"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/launcher"
	"rules_krm/tools/internal/oci"
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/internal/visible"
	"rules_krm/tools/kube/internal/deploy"
)

const (
	applyFlags = `
  -adopt            Takes the objects that others manage, and an inventory that another deploy has.
  -allow-empty      Prunes everything if the build is empty.
  -force-conflicts  Takes over the fields that another manager has set.
  -no-hooks         Runs none of Helm's hooks.
  -prune-data       Also deletes what takes data with it, such as a Namespace, a CRD or a claim.
  -recreate         Deletes and creates an object whose change the server refuses.`
	timeoutFlag = `
  -timeout          How long each wait may take. The default is 5m.`
)

// targetUsages has what follows the label in the usage of each verb of a run target.
var targetUsages = map[string]string{
	"push": `[-allow-empty] REGISTRY/REPOSITORY:TAG

Uploads the bundle as an OCI artifact with Docker's credentials, and prints its digest.

  -allow-empty  Lets the build of a key be empty.`,
	"apply": `[FLAG...]

Applies the build, and prunes what it no longer has.
` + applyFlags + `
  -dry-run          Has the server try it all, and changes nothing.
  -wait             Waits until all objects are ready, and prunes only then.` + timeoutFlag,
	"diff": `[FLAG...]

Shows what an apply with the same flags would do. It exits with 1 if that is anything, and with 2 on a failure.
` + applyFlags,
	"delete": `[FLAG...]

Lists all that the deploy owns, asks, and deletes it.

  -yes              Does not ask.
  -adopt            Takes an inventory that another deploy has.
  -no-hooks         Runs none of Helm's hooks.` + timeoutFlag,
}

// A shipment is one run of the target of a bundle or a deploy.
type shipment struct {
	*launcher.Task
	deploy    deploy.Deploy
	isAgreed  bool
	reference string
}

func shipTarget(task *launcher.Task, args []string) error {
	s := &shipment{Task: task, deploy: deploy.Deploy{Out: visible.Stdout, Messages: visible.Stderr}}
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
	_, _ = fmt.Fprintf(visible.Stderr, "%s: %v\n", task.Label, err)
	return errReported
}

func (s *shipment) parse(args []string) error {
	options := &s.deploy.Options
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, f := range []struct {
		name  string
		value *bool
		verbs []string
	}{
		{"adopt", &options.Adopt, []string{"apply", "diff", "delete"}},
		{"allow-empty", &options.AllowEmpty, []string{"apply", "diff", "push"}},
		{"dry-run", &options.DryRun, []string{"apply"}},
		{"force-conflicts", &options.ForceConflicts, []string{"apply", "diff"}},
		{"no-hooks", &options.NoHooks, []string{"apply", "diff", "delete"}},
		{"prune-data", &options.PruneData, []string{"apply", "diff"}},
		{"recreate", &options.Recreate, []string{"apply", "diff"}},
		{"wait", &options.Wait, []string{"apply"}},
		{"yes", &s.isAgreed, []string{"delete"}},
	} {
		if slices.Contains(f.verbs, s.Verb) {
			flags.BoolVar(f.value, f.name, false, "")
		}
	}
	options.Timeout = 5 * time.Minute
	if s.Verb == "apply" || s.Verb == "delete" {
		flags.DurationVar(&options.Timeout, "timeout", options.Timeout, "")
	}
	// Flags may follow the place to push to.
	place := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if s.Verb == "push" && place >= 0 {
		s.reference = args[place]
		args = slices.Concat(args[:place], args[place+1:])
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	switch {
	case s.Verb == "push" && (s.reference == "" || flags.NArg() > 0):
		return errors.New("name one place to push to")
	case flags.NArg() > 0:
		return fmt.Errorf("the argument %q means nothing here", flags.Arg(0))
	case options.Timeout <= 0:
		return errors.New("-timeout must be more than 0")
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
	var settings bundle.Settings
	if err := json.Unmarshal(s.Settings, &settings); err != nil {
		return err
	}
	files, err := settings.ReadFinished(s.Files["bundle"][0].Path, s.deploy.AllowEmpty)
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
	if err := json.Unmarshal(s.Settings, &s.deploy.Settings); err != nil {
		return err
	}
	s.deploy.Workspace = repository.At(s.Workspace())
	build, err := s.readBuild()
	if err != nil {
		return err
	}
	return s.deploy.Open(ctx, build)
}

func (s *shipment) readBuild() (build deploy.Build, err error) {
	for _, file := range s.Files["releases"] {
		text, err := os.ReadFile(file.Path)
		if err == nil {
			err = json.Unmarshal(text, &build.Releases)
		}
		if err != nil {
			return build, err
		}
	}
	build.Manifest, err = os.ReadFile(s.Files["manifest"][0].Path)
	return build, err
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

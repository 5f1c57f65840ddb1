// Package deploy applies a manifest to a cluster, prunes what it no longer has, and shows either beforehand.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/secrets"
)

// Settings are the attributes of a kustomize_deploy.
type Settings struct {
	Context string `json:"context"`
	// Inventory is NAMESPACE/NAME, or empty.
	Inventory string `json:"inventory"`
	Sensitive bool   `json:"sensitive"`
}

// Options are the flags of a verb.
type Options struct {
	DryRun, ForceConflicts, Wait bool
	Timeout                      time.Duration
	// PruneData allows the pruning of the kinds that hold data, and AllowEmpty that of everything.
	PruneData, AllowEmpty bool
}

// A Deploy is one run of one verb.
type Deploy struct {
	Settings
	Options
	// Secrets has those that only the build knows, and gains those of the manifest.
	Secrets secrets.Set
	// Out gets what happens to objects, and Messages the progress and the warnings.
	Out, Messages io.Writer

	cluster   *cluster
	inventory *inventory
	objects   []*object
	byRef     map[ref]*object
	// hiding guards Secrets, which builds its index at its first use.
	hiding sync.Mutex
	warned sync.Map
}

// Open reads the manifest, and what the cluster knows of it. It changes nothing.
func (d *Deploy) Open(ctx context.Context, text string) (err error) {
	if err := d.read(text); err != nil {
		return err
	}
	if d.cluster, err = connect(ctx, d.Context, d); err != nil {
		return err
	}
	d.say("Using the context %s, at %s.", d.Context, secrets.HideCredentials(d.cluster.server))
	if err := d.resolve(ctx); err != nil {
		return err
	}
	if d.Inventory == "" {
		return nil
	}
	if d.inventory, err = openInventory(ctx, d.cluster, d.Inventory); err == nil && d.byRef[d.inventory.ref] != nil {
		return diag.Errorf("the build has the %s, which is also its inventory", d.inventory.ref).WithCure("Give the inventory another name.")
	}
	return err
}

func (d *Deploy) say(format string, args ...any) {
	_, _ = fmt.Fprintf(d.Messages, format+"\n", args...)
}

func (d *Deploy) print(format string, args ...any) { _, _ = fmt.Fprintf(d.Out, format+"\n", args...) }

// hide is for all that the server says, since it quotes the values that it rejects.
func (d *Deploy) hide(text string) string {
	d.hiding.Lock()
	defer d.hiding.Unlock()
	return d.Secrets.Hide(text)
}

// HandleWarningHeader shows each of the server's warnings once.
func (d *Deploy) HandleWarningHeader(_ int, _, text string) {
	if _, isOld := d.warned.LoadOrStore(text, true); !isOld {
		d.say("warning: %s", d.hide(text))
	}
}

// failureOf words an error of a request for an object.
func (d *Deploy) failureOf(r ref, err error) *diag.Error {
	failure := &diag.Error{Cause: fmt.Sprintf("%s: %s", r, d.hide(err.Error()))}
	switch {
	case isFieldConflict(err):
		failure.Cure = "To take these fields over, pass -force-conflicts. To leave them to the other manager, take them out of the build."
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		failure.Cure = "The context's user needs that permission."
	}
	return failure
}

// isAnswer tells a refusal by the server from a failure to reach it.
func isAnswer(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) || errors.As(err, new(*diag.Error))
}

// requestsAtOnce is well within what a server's flow control gives one user.
const requestsAtOnce = 8

// each does work for the items side by side, and returns all failures in the items' order. It gives up once the server is out of reach.
func each[T interface{ name() ref }](ctx context.Context, d *Deploy, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	failures := make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			err := ctx.Err()
			if err == nil {
				err = work(ctx, item)
			}
			if err != nil && !isAnswer(err) {
				return err
			} else if err != nil {
				failures[i] = d.failureOf(item.name(), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		failures = append(failures, d.cluster.unreachable(errors.New(d.hide(err.Error()))))
	}
	return errors.Join(failures...)
}

package deploy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
)

// A subject is an object that a run makes requests for.
type subject struct {
	cluster.Ref
	// api is nil as long as the server does not serve the kind.
	api *cluster.API
	// failure is the first thing that went wrong for it.
	failure error
}

func (s *subject) self() *subject { return s }

func (s *subject) runsOnce() bool { return s.GroupKind == cluster.Job || s.GroupKind == cluster.Pod }

type hasSubject interface{ self() *subject }

func (d *Deploy) client(s hasSubject) dynamic.ResourceInterface {
	return d.cluster.Client(s.self().api, s.self().Namespace)
}

// merge sends a merge patch, which is never a dry run.
func (d *Deploy) merge(ctx context.Context, s hasSubject, patch []byte) (*unstructured.Unstructured, error) {
	options := metav1.PatchOptions{FieldManager: cluster.Manager}
	return d.client(s).Patch(ctx, s.self().Name, types.MergePatchType, patch, options)
}

func (d *Deploy) dryRun() []string {
	if d.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// each does work side by side for the items that have not failed, and notes a failure on its item.
// It returns an error only if the server is out of reach.
func each[T hasSubject](ctx context.Context, d *Deploy, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cluster.RequestsAtOnce)
	for _, item := range items {
		s := item.self()
		if s.failure != nil {
			continue
		}
		group.Go(func() error {
			err := ctx.Err()
			if err == nil {
				err = work(ctx, item)
			}
			// An aggregated API that hangs says nothing about the rest of the cluster.
			hangs := os.IsTimeout(err) && cluster.IsCustom(s.GroupKind)
			if err == nil || cluster.IsAnswer(err) || errors.As(err, new(*diag.Error)) {
				s.failure = err
				return nil
			}
			d.isCutOff.Store(true)
			if hangs {
				s.failure = err
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return d.unreachable(err)
	}
	return nil
}

// one is each for a single item, whose failure it returns.
func one[T hasSubject](ctx context.Context, d *Deploy, item T, work func(context.Context, T) error) error {
	items := []T{item}
	return errors.Join(each(ctx, d, items, work), failuresOf(d, items))
}

func (d *Deploy) unreachable(err error) error {
	d.isUnreachable.Store(true)
	return d.cluster.Unreachable(errors.New(d.hide(err.Error())))
}

// failuresOf words the failures, in the items' order.
func failuresOf[T hasSubject](d *Deploy, items []T) error {
	var failures []error
	for _, item := range items {
		if s := item.self(); s.failure != nil {
			failures = append(failures, d.explain(s.Ref, s.failure))
		}
	}
	return errors.Join(failures...)
}

func (d *Deploy) explain(ref cluster.Ref, err error) *diag.Error {
	failure := &diag.Error{Cause: err.Error()}
	if own, isOwn := errors.AsType[*diag.Error](err); isOwn {
		*failure = *own
	}
	failure.Cause = fmt.Sprintf("%s: %s", ref, d.hide(failure.Cause))
	failure.Detail = d.hide(failure.Detail)
	switch {
	case cluster.IsFieldConflict(err):
		failure.Cure = "To take these fields over, pass -force-conflicts. " +
			"To leave them to the other manager, take them out of the build."
	case cluster.IsDenied(err):
		failure.Cure = "The context's user needs that permission."
	}
	return failure
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// only returns the items that match, and leaves the list as it is.
func only[T any](items []T, matches func(T) bool) (matching []T) {
	for _, item := range items {
		if matches(item) {
			matching = append(matching, item)
		}
	}
	return matching
}

package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
)

// removeOwn deletes the very state of an object of the build that was last read, and waits until it is gone.
func (d *Deploy) removeOwn(ctx context.Context, o *object) error {
	if err := d.confirm(ctx); err != nil {
		return err
	}
	if o.current.GetDeletionTimestamp() == nil {
		if err := d.remove(ctx, o, o.current); err != nil && !cluster.IsGone(err) {
			return err
		}
	}
	o.isTouched = true
	if err := d.awaitRemoval(ctx, o, o.current.GetUID()); err != nil {
		return err
	}
	o.current, o.takeover = nil, fields.Takeover{}
	return d.owner.Mark(o.desired, nil, d.Adopt)
}

// remove deletes only the state that it is given.
func (d *Deploy) remove(ctx context.Context, s hasSubject, live *unstructured.Unstructured) error {
	if err := d.noticePause(ctx); err != nil {
		return err
	}
	return d.client(s).Delete(ctx, live.GetName(), metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		DryRun:            d.dryRun(),
	})
}

func (d *Deploy) awaitRemoval(ctx context.Context, s hasSubject, uid types.UID) error {
	for waited := 0 * quickPoll; ; waited += quickPoll {
		live, err := cluster.Get(ctx, d.client(s), s.self().Name)
		if err != nil || live == nil || live.GetUID() != uid {
			return err
		}
		if waited >= d.Timeout {
			return diag.Errorf("it is still there after %s, with the finalizers %q", d.Timeout, live.GetFinalizers()).
				WithCure("Once it is gone, run this again.")
		}
		if err := sleep(ctx, quickPoll); err != nil {
			return err
		}
	}
}

// deleteAll goes through the stages backwards, and stops after one in which a deletion fails.
func (d *Deploy) deleteAll(ctx context.Context, leftovers []*leftover, word string) error {
	leftovers = only(leftovers, isDoomed)
	if len(leftovers) == 0 {
		return nil
	}
	if err := d.confirm(ctx); err != nil {
		return err
	}
	for _, staged := range slices.Backward(inStages(leftovers)) {
		// The other stages took time, in which an object may have come to stay, or come into a Namespace.
		if !d.DryRun {
			if err := errors.Join(d.holdUsed(ctx, staged), d.holdContainers(ctx, staged)); err != nil {
				return err
			}
		}
		err := each(ctx, d, only(staged, isDoomed), d.deleteOne)
		for _, l := range staged {
			if l.fate == deleted {
				d.print("%s %s", word, l.Ref)
			} else if l.live != nil {
				delete(d.plan.Going, l.live.GetUID())
			}
		}
		if err := errors.Join(failuresOf(d, staged), err); err != nil {
			return err
		}
	}
	return nil
}

// deleteOne deletes only the very state that it has judged.
func (d *Deploy) deleteOne(ctx context.Context, l *leftover) (err error) {
	uid, data := l.live.GetUID(), holds.OwnData(l.live, fields.Takeover{})
	for tries := 0; l.fate == doomed && tries < maxTries; tries++ {
		err = d.remove(ctx, l, l.live)
		switch {
		case err == nil:
			l.fate = deleted
			return nil
		// After a 404, only a second look tells whether it is gone.
		case !cluster.IsStale(err) && !cluster.IsGone(err):
			return err
		}
		if err := cmp.Or(d.refresh(ctx, l), d.confirm(ctx)); err != nil {
			return err
		}
		if l.fate == doomed && (l.live.GetUID() != uid || holds.OwnData(l.live, fields.Takeover{}) != data) {
			l.fate, l.why = held, diag.Errorf("it has changed during this run").WithCure("The next run judges it anew.")
		}
	}
	if l.fate != doomed {
		return nil
	}
	return err
}

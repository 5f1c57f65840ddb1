package deploy

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/owners"
	"rules_krm/tools/kube/internal/readiness"
)

// refusesChange reports whether the server may take as a new object what it has refused as a change.
func refusesChange(err error) bool {
	isByAdmission := apierrors.IsForbidden(err) && !cluster.IsDenied(err) || apierrors.IsBadRequest(err)
	return apierrors.IsInvalid(err) || isByAdmission
}

// recreate deletes and creates an object whose change the server has refused, if it may.
func (d *Deploy) recreate(ctx context.Context, o *object, refusal error) error {
	if d.tryCreate(ctx, o, o.current) != nil {
		return refusal
	}
	held, err := d.holdOnOwn(ctx, o, false)
	if err != nil {
		return err
	}
	needsFlag := !d.Recreate && o.hook == nil && !readiness.HasEnded(o.current) && !owners.AsksToBeRecreated(o.desired)
	failure := &diag.Error{Cause: refusal.Error(), Cure: "To delete it and create it anew, pass -recreate."}
	if held != nil {
		failure.Detail = held.Detail
		failure.Cure = fmt.Sprintf("Not even -recreate deletes it and creates it anew, since %s. %s", held.Cause, held.Cure)
	}
	if needsFlag || held != nil {
		return failure
	}
	if d.DryRun {
		o.after = o.takeover.Foresee(o.current, o.desired)
		o.verdict = recreated
		return nil
	}
	if err := d.removeOwn(ctx, o); err != nil {
		return err
	}
	if err := d.send(ctx, o); err != nil {
		return err
	}
	o.verdict = recreated
	return nil
}

// tryCreate has the server check the resource as a new object, without what the one that gives way still holds.
// Nothing is deleted for a resource that would be refused anyway.
func (d *Deploy) tryCreate(ctx context.Context, o *object, givesWay ...*unstructured.Unstructured) error {
	trial := o.desired.DeepCopy()
	for _, holder := range givesWay {
		dropAddressesOf(trial, holder)
	}
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	_, err := d.client(o).Create(ctx, trial, options)
	// The quota comes last of all checks, and still counts the old Job or Pod.
	runsOnce := o.GroupKind == cluster.Job || o.GroupKind == cluster.Pod
	if err == nil || apierrors.IsAlreadyExists(err) || runsOnce && strings.Contains(err.Error(), "exceeded quota") {
		return nil
	}
	return err
}

// holdOnOwn says why an object of the build must not be deleted, and is nil if it may be.
// isScratch tells that it has only what a hook of this run has put there.
func (d *Deploy) holdOnOwn(ctx context.Context, o *object, isScratch bool) (*diag.Error, error) {
	live := o.current
	runsOnce := o.hook != nil && (o.GroupKind == cluster.Job || o.GroupKind == cluster.Pod)
	wish, appliers := owners.KeptBy(live), owners.Appliers(live)
	switch {
	case wish != "" && !runsOnce:
		return diag.Errorf("it has %s", wish).WithCure("Take that off the live object first."), nil
	case !d.Adopt && owners.WasFound(live):
		return diag.Errorf("it was there before this deploy applied it").WithCure("To allow that, pass -adopt too."), nil
	case !d.Adopt && len(appliers) > 0:
		return diag.Errorf("the field manager %s has applied it too", appliers[0]).WithCure("To allow that, pass -adopt too."), nil
	case isScratch && !holds.IsContainer(o.GroupKind):
		return nil, nil
	}
	plan, err := d.newPlan(ctx, nil)
	if err != nil {
		return nil, err
	}
	held, err := d.holdOfData(ctx, plan, live, o.takeover)
	if held != nil {
		return held.WithCure("To allow that, pass -prune-data too."), nil
	}
	if err != nil {
		return nil, err
	}
	plan.Going[live.GetUID()] = true
	return d.holdOfContents(ctx, plan, live), nil
}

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
			return diag.Errorf("it was deleted, but is still there after %s, with the finalizers %q", d.Timeout, live.GetFinalizers()).
				WithCure("Once it is gone, run this again.")
		}
		if err := sleep(ctx, quickPoll); err != nil {
			return err
		}
	}
}

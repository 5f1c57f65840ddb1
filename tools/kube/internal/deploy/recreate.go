package deploy

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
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
	if err == nil || apierrors.IsAlreadyExists(err) || o.runsOnce() && strings.Contains(err.Error(), "exceeded quota") {
		return nil
	}
	return err
}

package deploy

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
)

// maxTries is how often a write may come too late, on an object that a controller keeps changing.
const maxTries = 20

// applyOne changes only a state of the object whose owner it has checked.
func (d *Deploy) applyOne(ctx context.Context, o *object) (err error) {
	if o.api == nil && d.DryRun {
		o.guess()
		return nil
	}
	if o.api == nil {
		if err := d.awaitKind(ctx, o); err != nil {
			return err
		}
	}
	for range maxTries {
		err = d.attempt(ctx, o)
		if !cluster.IsStale(err) {
			break
		}
		if err := d.lookAgain(ctx, o); err != nil {
			return err
		}
	}
	return err
}

func (d *Deploy) attempt(ctx context.Context, o *object) error {
	// The server takes a moment to use a CRD's new schema, and in a dry run it never does.
	mayBeOldSchema := func(err error) bool {
		isNew := o.definition != nil && o.definition.verdict != "" && o.definition.verdict != unchanged
		return isNew && cluster.IsAnswer(err) && !apierrors.IsConflict(err) && !apierrors.IsForbidden(err)
	}
	err := retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 6},
		func(err error) bool { return !d.DryRun && mayBeOldSchema(err) },
		func() error { return d.send(ctx, o) })
	home := d.byRef[cluster.Ref{GroupKind: cluster.Namespace, Name: o.Namespace}]
	lacksHome := apierrors.IsNotFound(err) && home != nil && home.verdict == created
	switch {
	case d.DryRun && (mayBeOldSchema(err) || lacksHome):
		o.guess()
		return nil
	case o.current == nil || !refusesChange(err) || isTaken(err):
		return err
	}
	withDefaults := o.takeover
	withDefaults.Defaults = fields.DefaultsInTheWay(o.current, o.desired, err)
	if len(withDefaults.Defaults) > 0 {
		if _, refusal := d.foresee(ctx, o, withDefaults); refusal == nil {
			o.takeover = withDefaults
			return d.send(ctx, o)
		}
	}
	return d.recreate(ctx, o, err)
}

// send takes over what is to be taken, and applies the object.
func (d *Deploy) send(ctx context.Context, o *object) error {
	if !o.takeover.IsEmpty() && !d.DryRun {
		if err := d.takeOver(ctx, o); err != nil {
			return err
		}
	}
	after, err := d.patch(ctx, o, false)
	if cluster.IsFieldConflict(err) {
		if err := d.settle(ctx, o, err); err != nil {
			return err
		}
		after, err = d.patch(ctx, o, true)
	}
	if d.DryRun && !o.takeover.IsEmpty() && (err == nil || apierrors.IsInvalid(err)) {
		after, err = d.foresee(ctx, o, o.takeover)
	}
	if err == nil {
		o.current, o.after = after, after
		o.judge()
	}
	return err
}

func (d *Deploy) takeOver(ctx context.Context, o *object) error {
	patch, err := o.takeover.Patch(o.current)
	if err != nil {
		return err
	}
	if err := d.noticePause(ctx); err != nil {
		return err
	}
	taken, err := d.merge(ctx, o, patch)
	if err != nil {
		return err
	}
	o.current, o.takeover, o.isTouched = taken, fields.Takeover{}, true
	return d.confirm(ctx)
}

// foresee has the server try the state that a takeover and an apply would give.
func (d *Deploy) foresee(ctx context.Context, o *object, takeover fields.Takeover) (*unstructured.Unstructured, error) {
	now, err := o.current.MarshalJSON()
	if err != nil {
		return nil, err
	}
	next, err := takeover.Foresee(o.current, o.desired).MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(now, next, now)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: cluster.Manager, DryRun: []string{metav1.DryRunAll}}
	return d.client(o).Patch(ctx, o.Name, types.MergePatchType, patch, options)
}

// neverAVersion is that of no object. The server ignores it in a create, so an apply with it can do nothing else.
const neverAVersion = "1"

func (d *Deploy) patch(ctx context.Context, o *object, force bool) (*unstructured.Unstructured, error) {
	if err := d.noticePause(ctx); err != nil {
		return nil, err
	}
	sent := o.desired.DeepCopy()
	sent.SetResourceVersion(neverAVersion)
	if o.current != nil {
		sent.SetResourceVersion(o.current.GetResourceVersion())
		sent.SetUID(o.current.GetUID())
	}
	options := metav1.PatchOptions{
		FieldManager:    cluster.Manager,
		Force:           &force,
		DryRun:          d.dryRun(),
		FieldValidation: metav1.FieldValidationStrict,
	}
	apply := func() (*unstructured.Unstructured, error) {
		body, err := cluster.Encode(sent.Object)
		if err != nil {
			return nil, err
		}
		return d.client(o).Patch(ctx, o.Name, types.ApplyPatchType, body, options)
	}
	after, err := apply()
	switch {
	case err == nil || cluster.IsStale(err):
	case o.current == nil && !cluster.IsFieldConflict(err) && strings.Contains(err.Error(), "resourceVersion"):
		// An aggregated API with a storage of its own may refuse a version in a create.
		sent.SetResourceVersion("")
		after, err = apply()
	case o.current == nil && cluster.IsFieldConflict(err), isReplaced(err):
		err = apierrors.NewConflict(schema.GroupResource{Resource: o.Kind}, o.Name, err)
	}
	return after, err
}

// isReplaced reports whether the server has another object of that name by now.
func isReplaced(err error) bool {
	return slices.ContainsFunc(cluster.Causes(err), func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" })
}

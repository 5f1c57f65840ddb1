package deploy

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"rules_krm/tools/internal/diag"
)

// fieldManager is the same for all deploys, so that an object can move between them and leave no field behind.
const fieldManager = "rules_krm"

// Apply brings the cluster to the build. prepare runs once nothing is known to stand in the way, and not in a dry run.
func (d *Deploy) Apply(ctx context.Context, prepare func(context.Context) error) error {
	if err := d.checkEmpty(); err != nil {
		return err
	}
	if !d.DryRun {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	doomed, err := d.converge(ctx, false)
	if err != nil {
		return err
	}
	d.summarize(len(doomed))
	return nil
}

// converge returns what it has pruned. In a diff, a conflict is only noted on its object.
func (d *Deploy) converge(ctx context.Context, isDiff bool) ([]*leftover, error) {
	if d.inventory != nil {
		// What other runs did before this point is no reason not to prune.
		if err := d.inventory.load(ctx); err != nil {
			return nil, d.inventory.explain(err)
		}
		d.inventory.isContended = false
	}
	err := d.applyAll(ctx, isDiff)
	if err == nil && d.Wait && !d.DryRun {
		err = d.awaitReadiness(ctx)
	}
	switch {
	case err != nil && d.DryRun:
		return nil, errors.Join(err, errors.New("an apply would stop here, and prune nothing"))
	case err != nil:
		return nil, errors.Join(err, errors.New("the apply is incomplete, and nothing was pruned. Once this is mended, run it again"))
	}
	return d.prune(ctx)
}

func (d *Deploy) dryRun() []string {
	if d.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// refs returns the objects that can be applied.
func (d *Deploy) refs() (refs []ref) {
	for _, o := range d.objects {
		if o.api != nil || o.definition != nil {
			refs = append(refs, o.ref)
		}
	}
	return refs
}

// record lists objects before they are applied, so that a run which ends midway orphans none.
func (d *Deploy) record(ctx context.Context, objects []*object) error {
	var refs []ref
	for _, o := range objects {
		refs = append(refs, o.ref)
	}
	if d.inventory == nil || len(refs) == 0 {
		return nil
	}
	err := d.inventory.update(ctx, refs, nil, d.dryRun())
	if home := d.byRef[ref{namespaceKind, "", d.inventory.ref.Namespace}]; apierrors.IsNotFound(err) && home != nil && home.isRead {
		if d.DryRun {
			return nil
		}
		if err := d.applyOne(ctx, home, false); err != nil {
			return d.failureOf(home.ref, err)
		}
		err = d.inventory.update(ctx, refs, nil, nil)
	}
	return d.inventory.explain(err)
}

// applyAll starts no stage after one that has failed, so that no workload rolls out without its settings. A dry run tries them all.
func (d *Deploy) applyAll(ctx context.Context, isDiff bool) error {
	var failures []error
	for s, objects := range inStages(d.objects) {
		// The operator that would install such a kind may be in the build, so the others go ahead.
		objects = slices.DeleteFunc(objects, func(o *object) bool {
			isUnknown := o.api == nil && o.definition == nil
			if isUnknown {
				failures = append(failures, notServed(o))
			}
			return isUnknown
		})
		// An object that this user cannot read stays off the inventory, where it would fail every later pruning.
		err := each(ctx, d, objects, d.look)
		objects = slices.DeleteFunc(objects, func(o *object) bool { return !o.isRead })
		if unrecorded := d.record(ctx, objects); unrecorded != nil {
			return errors.Join(append(failures, err, unrecorded)...)
		}
		err = errors.Join(err, each(ctx, d, objects, func(ctx context.Context, o *object) error { return d.applyOne(ctx, o, isDiff) }))
		for _, o := range objects {
			d.report(o)
		}
		if err == nil && stage(s) == containers && !d.DryRun {
			err = d.awaitKinds(ctx)
		}
		if failures = append(failures, err); err != nil && (!d.DryRun || ctx.Err() != nil) {
			break
		}
	}
	return errors.Join(failures...)
}

func notServed(o *object) error {
	return diag.Errorf("%s: the cluster serves no %s in %s", o.ref, o.Kind, o.desired.GetAPIVersion()).
		WithCure("Check the apiVersion, or install its CRD, which the build may hold too.")
}

// awaitKinds waits until the server serves what the build's CRDs define.
func (d *Deploy) awaitKinds(ctx context.Context) error {
	var waiting *object
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		clear(d.cluster.served)
		for _, waiting = range d.objects {
			if waiting.api != nil || waiting.definition == nil || !waiting.isDefined() {
				continue
			}
			if waiting.api, err = d.cluster.apiOf(ctx, waiting.desired.GroupVersionKind()); waiting.api == nil {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil {
		return diag.Errorf("the cluster does not serve the kind of %s: %v", waiting.ref, err).WithCure("Look at the status of the %s.", waiting.definition.ref)
	}
	return nil
}

// isDefined reports whether the object's CRD serves its version.
func (o *object) isDefined() bool {
	versions, _, _ := unstructured.NestedFieldNoCopy(o.definition.desired.Object, "spec", "versions")
	list, _ := versions.([]any)
	return slices.ContainsFunc(list, func(item any) bool {
		version, _ := item.(map[string]any)
		return version["name"] == o.desired.GroupVersionKind().Version && version["served"] == true
	})
}

// look reads the state that an object has before the apply.
func (d *Deploy) look(ctx context.Context, o *object) (err error) {
	if o.api != nil {
		o.before, err = get(ctx, d.cluster.client(o.api, o.ref), o.Name)
	} else if !o.isDefined() {
		err = diag.Errorf("the %s does not serve %s", o.definition.ref, o.desired.GetAPIVersion())
	}
	if err == nil && o.before != nil && o.before.GetDeletionTimestamp() != nil {
		err = diag.Errorf("it is being deleted, so wait until it is gone")
	}
	o.isRead = err == nil
	return err
}

func (d *Deploy) applyOne(ctx context.Context, o *object, isDiff bool) (err error) {
	if o.verdict != "" {
		return nil
	} else if o.api == nil {
		o.guess()
		return nil
	}
	// The server takes a moment to use a CRD's new schema, and in a dry run it never does.
	mayBeOldSchema := func(err error) bool {
		return o.definition != nil && o.definition.verdict != unchanged && isAnswer(err) && !isFieldConflict(err) && !apierrors.IsForbidden(err)
	}
	err = retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 6},
		func(err error) bool { return !d.DryRun && mayBeOldSchema(err) },
		func() error { return d.patch(ctx, o, d.ForceConflicts) })
	if isDiff && isFieldConflict(err) {
		o.conflict, err = err, d.patch(ctx, o, true)
	}
	if home := d.byRef[ref{namespaceKind, "", o.Namespace}]; d.DryRun && (mayBeOldSchema(err) || apierrors.IsNotFound(err) && home != nil && home.verdict == created) {
		o.guess()
		return nil
	}
	return err
}

func (d *Deploy) patch(ctx context.Context, o *object, force bool) error {
	body, err := o.desired.MarshalJSON()
	if err != nil {
		return err
	}
	o.after, err = d.cluster.client(o.api, o.ref).Patch(ctx, o.Name, types.ApplyPatchType, body,
		metav1.PatchOptions{FieldManager: fieldManager, Force: &force, DryRun: d.dryRun(), FieldValidation: metav1.FieldValidationStrict})
	if err == nil {
		o.judge()
	}
	return err
}

func isFieldConflict(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

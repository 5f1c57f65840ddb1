package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/readiness"
)

// runEarlyHooks first creates what they need and the cluster lacks. It changes nothing that is there, as Helm does not.
func (d *Deploy) runEarlyHooks(ctx context.Context, early []*object) error {
	lacking := only(d.neededBy(early), func(o *object) bool { return o.before == nil })
	for _, objects := range inStages(lacking) {
		if err := d.applyStage(ctx, objects); err != nil {
			return err
		}
	}
	return d.runHooks(ctx, early)
}

// runHooks runs one after the other in Helm's order, and ends at the first that fails.
func (d *Deploy) runHooks(ctx context.Context, running []*object) error {
	slices.SortStableFunc(running, func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.hook.Weight, b.hook.Weight), cmp.Compare(a.Name, b.Name), cmp.Compare(a.stage(), b.stage()))
	})
	var succeeded []*object
	var failure error
	for _, o := range running {
		hasSucceeded, err := d.runHook(ctx, o)
		if hasSucceeded {
			succeeded = append(succeeded, o)
		}
		if err != nil {
			failure = err
			break
		}
	}
	// A later hook may need an earlier one, so none is deleted before the end.
	for _, o := range slices.Backward(succeeded) {
		failure = errors.Join(failure, d.cleanUp(ctx, o, hooks.AfterSuccess))
	}
	return failure
}

func (d *Deploy) runHook(ctx context.Context, o *object) (hasSucceeded bool, err error) {
	if d.DryRun {
		if err := one(ctx, d, o, d.applyOne); err != nil {
			return false, err
		}
		d.print("would run the hook %s", o.Ref)
		return false, nil
	}
	if err := one(ctx, d, o, d.startHook); err != nil {
		return false, err
	}
	if o.runsOnce() {
		err = d.awaitHook(ctx, o)
	}
	switch {
	case errors.Is(err, errNoControllers):
		d.say("warning: %s cannot run, since this cluster has never had controllers. The apply goes on without its end.", o.Ref)
		d.print("created the hook %s", o.Ref)
		return false, nil
	case err != nil:
		return false, errors.Join(err, d.cleanUp(ctx, o, hooks.AfterFailure))
	}
	d.print("ran the hook %s", o.Ref)
	return true, nil
}

func (d *Deploy) startHook(ctx context.Context, o *object) error {
	// A Job that has ended must go whatever its policy, or it would not run.
	err := d.removeHook(ctx, o, false, func() bool {
		return o.hook.IsDeleted(hooks.BeforeCreation) || readiness.HasEnded(o.current) || o.current.GetDeletionTimestamp() != nil
	})
	if err != nil {
		return err
	}
	return d.applyOne(ctx, o)
}

func (d *Deploy) cleanUp(ctx context.Context, o *object, when hooks.Policy) error {
	if !o.hook.IsDeleted(when) {
		return nil
	}
	o.failure = nil
	return one(ctx, d, o, func(ctx context.Context, o *object) error {
		return d.removeHook(ctx, o, true, func() bool { return true })
	})
}

// removeHook deletes a hook's object if that is due, unless it holds what Helm would lose.
func (d *Deploy) removeHook(ctx context.Context, o *object, hasRun bool, isDue func() bool) (err error) {
	for range maxTries {
		// Helm never deletes a CRD either.
		if o.current == nil || o.GroupKind == cluster.Definition || !isDue() {
			return nil
		}
		held, holdErr := d.holdOnOwn(ctx, o, hasRun && o.before == nil)
		if held != nil {
			d.sayOnce("The hook %s is not deleted, since %s.", o.Ref, held.Cause)
		}
		if held != nil || holdErr != nil {
			return holdErr
		}
		if !hasRun {
			if err := d.tryCreate(ctx, o, o.current); err != nil {
				return err
			}
		}
		err = d.removeOwn(ctx, o)
		if !cluster.IsStale(err) {
			break
		}
		if err := d.lookAgain(ctx, o); err != nil {
			return err
		}
	}
	return err
}

// errNoControllers ends the wait for a hook on a bare API server, as tests start one. Nothing can run there, before or
// after the hook.
var errNoControllers = diag.Errorf("the cluster has no controllers")

// noControllersAfter leaves time to whatever stands in for them.
const noControllersAfter = 20 * time.Second

func (d *Deploy) awaitHook(ctx context.Context, o *object) error {
	start, version := time.Now(), o.current.GetResourceVersion()
	isBare := false
	err := d.await(ctx, []*object{o}, quickPoll, func(o *object) (string, error) {
		isUntouched := o.current.GetResourceVersion() == version
		if !d.Wait && isUntouched && time.Since(start) > noControllersAfter && d.neverHadControllers(ctx) {
			isBare = true
			return "", errNoControllers
		}
		return readiness.LackOfEnd(o.current)
	})
	if isBare {
		return errNoControllers
	}
	return err
}

// neverHadControllers looks for the ConfigMap that they put into each namespace as soon as they start.
func (d *Deploy) neverHadControllers(ctx context.Context) bool {
	api, _ := d.cluster.APIOf(ctx, cluster.ConfigMap.WithVersion("v1")) // Connect has seen it.
	found, err := cluster.Get(ctx, d.cluster.Client(api, "default"), "kube-root-ca.crt")
	return found == nil && err == nil
}

package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/inventory"
)

// Apply brings the cluster to the build. prepare runs once nothing is known to stand in the way, and not in a dry run.
func (d *Deploy) Apply(ctx context.Context, prepare func(context.Context) error) error {
	if err := d.check(ctx); err != nil {
		return err
	}
	if !d.DryRun {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	work := func(ctx context.Context, isOutdated bool) error {
		if isOutdated {
			if err := errors.Join(d.check(ctx), d.confirm(ctx)); err != nil {
				return err
			}
		}
		return d.converge(ctx)
	}
	err := d.inTurn(ctx, work)
	if home := d.home(); errors.Is(err, inventory.ErrNoNamespace) && home != nil {
		err = d.applyStage(ctx, []*object{home})
		if err == nil {
			err = d.inTurn(ctx, work)
		}
	}
	if err == nil {
		d.summarize()
	}
	return err
}

// home returns the Namespace of the inventory, if this run applies it.
func (d *Deploy) home() *object {
	if d.inventory == nil {
		return nil
	}
	home := d.byRef[cluster.Ref{GroupKind: cluster.Namespace, Name: d.inventory.Ref.Namespace}]
	if !slices.Contains(d.applied(), home) {
		return nil
	}
	return home
}

// applied returns the ordinary objects, and the hooks that run.
func (d *Deploy) applied() []*object {
	return only(d.all, func(o *object) bool { return o.hook == nil || o.runsBefore() || o.runsAfter() })
}

// check finds all that can be held against an apply before anything is changed.
func (d *Deploy) check(ctx context.Context) error {
	if d.unfinished != nil {
		return d.unfinished
	}
	if err := d.admit(); err != nil {
		return err
	}
	if err := d.checkEmpty(); err != nil {
		return err
	}
	if err := d.survey(ctx, d.objects); err != nil {
		return err
	}
	d.planHooksOfApply()
	return d.survey(ctx, only(d.applied(), func(o *object) bool { return o.hook != nil }))
}

func (d *Deploy) checkEmpty() error {
	dropped := d.dropped()
	isApplied := func(o *object) bool { return o.hook == nil || o.hook.RunsInApply() }
	if d.AllowEmpty || len(dropped) == 0 || slices.ContainsFunc(d.all, isApplied) {
		return nil
	}
	return diag.Errorf("the build is empty, so all %d objects of the inventory would be pruned", len(dropped)).
		WithCure("If that is intended, pass -allow-empty.")
}

func (d *Deploy) converge(ctx context.Context) error {
	d.noteReleases()
	err := d.record(ctx, d.applied())
	if err == nil {
		err = d.applyAll(ctx)
	}
	if err == nil && d.Wait && !d.DryRun {
		err = d.awaitReadiness(ctx)
	}
	if err == nil {
		err = d.runHooks(ctx, only(d.all, (*object).runsAfter))
	}
	d.tellOfOldInventories(ctx)
	switch {
	case err != nil && d.DryRun:
		return errors.Join(err, errors.New("an apply would stop here, and prune nothing"))
	case err != nil:
		return errors.Join(err, errors.New("the apply is incomplete, and nothing was pruned. Once this is mended, run it again"))
	}
	d.noteInstalled()
	return d.prune(ctx)
}

// record lists objects before they are applied, so that a run which ends midway orphans none.
func (d *Deploy) record(ctx context.Context, objects []*object) error {
	if d.inventory == nil {
		return nil
	}
	for _, o := range objects {
		// An object that this user cannot read stays off the inventory, where it would fail every later pruning.
		if o.failure == nil {
			d.inventory.Objects[o.Ref] = inventory.Listed
		}
	}
	if d.isLocked {
		return d.inventory.Save(ctx)
	}
	if !d.DryRun {
		return nil
	}
	err := d.inventory.Try(ctx)
	if errors.Is(err, inventory.ErrNoNamespace) && d.home() != nil {
		return nil
	}
	return err
}

// applyAll starts no stage after one that has failed, so that no workload rolls out without its settings. A dry run
// tries them all.
func (d *Deploy) applyAll(ctx context.Context) error {
	staged := inStages(d.objects)
	early := only(d.all, (*object).runsBefore)
	var failures []error
	goesOn := func(objects []*object, err error) bool {
		failures = append(failures, err)
		isReachable := ctx.Err() == nil && !d.isUnreachable.Load()
		return err == nil || isReachable && (d.DryRun || onlyLackTheirAPI(objects))
	}
	if !goesOn(staged[containers], d.applyStage(ctx, staged[containers])) {
		return errors.Join(failures...)
	}
	if err := d.runEarlyHooks(ctx, early); !goesOn(nil, err) {
		return errors.Join(failures...)
	}
	for _, objects := range staged[containers+1:] {
		if !goesOn(objects, d.applyStage(ctx, objects)) {
			break
		}
	}
	return errors.Join(failures...)
}

// onlyLackTheirAPI reports whether the rest of the build must go ahead, since it may hold what serves or mends those
// kinds.
func onlyLackTheirAPI(objects []*object) bool {
	failed := only(objects, func(o *object) bool { return o.failure != nil })
	return len(failed) > 0 && !slices.ContainsFunc(failed, func(o *object) bool {
		// A workload that is refused may be the server of a webhook, which must not come without it.
		isDown := o.stage() >= workloads && strings.Contains(o.Group, ".") && cluster.IsDown(o.failure)
		return o.api != nil && !isDown
	})
}

// applyStage passes over the objects that are done.
func (d *Deploy) applyStage(ctx context.Context, objects []*object) error {
	objects = only(objects, func(o *object) bool { return o.verdict == "" })
	err := each(ctx, d, objects, d.applyOne)
	for _, o := range objects {
		// These go one by one and last, since another object of the stage may have given way meanwhile.
		if err == nil && isTaken(o.failure) {
			o.failure = nil
			err = each(ctx, d, []*object{o}, d.applyInPlaceOfHolder)
		}
		d.report(o)
	}
	return errors.Join(failuresOf(d, objects), err)
}

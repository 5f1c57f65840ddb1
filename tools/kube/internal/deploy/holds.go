package deploy

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/owners"
)

func (d *Deploy) newPlan(ctx context.Context, staying []*unstructured.Unstructured) (*holds.Plan, error) {
	catalogue, err := d.cluster.Catalogue(ctx)
	if err != nil {
		return nil, d.unreachable(err)
	}
	return holds.NewPlan(d.cluster, catalogue, staying), nil
}

// staying returns the objects of the build as this run has left them, and the leftovers that are meant to stay.
func (d *Deploy) staying(leftovers []*leftover) (objects []*unstructured.Unstructured) {
	for _, l := range leftovers {
		if l.fate == kept {
			objects = append(objects, l.live)
		}
	}
	for _, o := range d.objects {
		if o.after != nil {
			objects = append(objects, cmp.Or(o.current, o.after))
		}
	}
	return objects
}

// sort reads objects, and dooms those that nothing speaks for.
func (d *Deploy) sort(ctx context.Context, refs []cluster.Ref) ([]*leftover, error) {
	leftovers, err := d.find(ctx, refs)
	if err != nil {
		return nil, err
	}
	isApplied := map[types.UID]bool{}
	for _, o := range d.all {
		if o.after != nil {
			isApplied[o.after.GetUID()] = true
		}
	}
	for _, l := range leftovers {
		switch {
		case l.live == nil:
		case isApplied[l.live.GetUID()] && d.byRef[l.Ref] == nil:
			l.fate, l.why = twin, nil
		case l.fate != doomed:
		case !d.isDeletion && isHook(l.live):
			// Helm leaves the object of a hook that the chart no longer has.
			l.fate = held
		case d.shown != nil:
			d.holdUnlessAgreed(l)
		}
	}
	if !slices.ContainsFunc(leftovers, isDoomed) {
		return leftovers, nil
	}
	if d.plan, err = d.newPlan(ctx, d.staying(leftovers)); err != nil {
		return nil, err
	}
	// What stays at one step may keep more at the next, as a StatefulSet keeps its settings, and those their Namespace.
	for _, step := range []func(context.Context, []*leftover) error{d.holdOwners, d.holdUsed, d.holdContainers} {
		clear(d.plan.Going)
		for _, l := range leftovers {
			if l.fate == doomed {
				d.plan.Going[l.live.GetUID()] = true
			}
		}
		if err := step(ctx, leftovers); err != nil {
			return nil, err
		}
	}
	return leftovers, nil
}

// holdWhere asks about one doomed object at a time, since a plan is not for several goroutines.
func (d *Deploy) holdWhere(ctx context.Context, leftovers []*leftover, why func(*leftover) (*diag.Error, error)) error {
	for _, l := range leftovers {
		if l.fate != doomed {
			continue
		}
		err := each(ctx, d, []*leftover{l}, func(context.Context, *leftover) (err error) {
			l.why, err = why(l)
			return err
		})
		switch {
		case err != nil:
			return err
		case l.failure != nil:
			l.fate = unknown
		case l.why != nil:
			l.fate = held
		}
	}
	return nil
}

func (d *Deploy) holdOwners(ctx context.Context, leftovers []*leftover) error {
	return d.holdWhere(ctx, leftovers, func(l *leftover) (*diag.Error, error) {
		if dependents := d.plan.Dependents(l.live); len(dependents) > 0 {
			return diag.Errorf("it owns objects that must stay, and would go with it: %s", joined(dependents)).
				WithCure("Take it out of their ownerReferences."), nil
		}
		// A deletion lists the data that goes, and asks.
		if d.isDeletion {
			return nil, nil
		}
		return d.holdOfData(ctx, d.plan, l.live, fields.Takeover{})
	})
}

func (d *Deploy) holdOfData(
	ctx context.Context, plan *holds.Plan, live *unstructured.Unstructured, takeover fields.Takeover,
) (*diag.Error, error) {
	if d.PruneData {
		return nil, nil
	}
	data, err := plan.Data(ctx, live, takeover)
	if data == "" || err != nil {
		return nil, err
	}
	return diag.Errorf("%s", data).WithCure("To prune it, pass -prune-data."), nil
}

func (d *Deploy) holdUsed(ctx context.Context, leftovers []*leftover) error {
	return d.holdWhere(ctx, leftovers, func(l *leftover) (*diag.Error, error) {
		users, err := d.plan.Users(ctx, l.Ref)
		if len(users) == 0 {
			return nil, err
		}
		return diag.Errorf("it is still in use by %s", joined(users)).
			WithCure("A later run deletes it, once that has ended."), nil
	})
}

func (d *Deploy) holdContainers(ctx context.Context, leftovers []*leftover) error {
	return d.holdWhere(ctx, leftovers, func(l *leftover) (*diag.Error, error) {
		why := d.holdOfContents(ctx, d.plan, l.live)
		l.holdsOnlyKept = why != nil && why.Cure == ""
		return why, nil
	})
}

// holdOfContents names what a Namespace or a CRD would take with it. It has no cure if all of that is meant to stay.
func (d *Deploy) holdOfContents(ctx context.Context, plan *holds.Plan, live *unstructured.Unstructured) *diag.Error {
	if !holds.IsContainer(cluster.RefOf(live).GroupKind) {
		return nil
	}
	contents, err := plan.Contents(ctx, live)
	if err != nil {
		return diag.Errorf("what it holds cannot be listed: %v", err).WithCure("Mend that, or delete it by hand.")
	}
	var names []string
	cure := ""
	for _, content := range contents {
		// A build may have changed the default account, which is no reason to keep its Namespace.
		isOwnFurniture := holds.IsFurniture(content.Ref) && d.owner.HasApplied(content.Meta)
		if isOwnFurniture || d.goesWithDeletion(content) {
			continue
		}
		name := content.Ref.String()
		owner := cmp.Or(d.owner.OtherDeploy(content.Meta), owners.Since(content.Meta))
		if owner != "" {
			name += ", of " + owner
		}
		if !d.owner.HasApplied(content.Meta) || owners.KeptBy(content.Meta) == "" {
			cure = "Once those are gone or have moved, a later run deletes it."
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil
	}
	return diag.Errorf("these would go with it").WithList(names).WithCure("%s", cure)
}

// holdOnOwn says why an object of the build must not be deleted, and is nil if it may be.
// isScratch tells that it has only what a hook of this run has put there.
func (d *Deploy) holdOnOwn(ctx context.Context, o *object, isScratch bool) (*diag.Error, error) {
	live := o.current
	mustRunAgain := o.hook != nil && o.runsOnce()
	wish, appliers := owners.KeptBy(live), owners.Appliers(live)
	switch {
	case wish != "" && !mustRunAgain:
		return diag.Errorf("it has %s", wish).WithCure("Take that off the live object first."), nil
	case !d.Adopt && owners.WasFound(live):
		return diag.Errorf("it was there before this deploy applied it").WithCure("To allow that, pass -adopt too."), nil
	case !d.Adopt && len(appliers) > 0:
		return diag.Errorf("the field manager %s has applied it too", appliers[0]).
			WithCure("To allow that, pass -adopt too."), nil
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

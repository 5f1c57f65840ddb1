package deploy

import (
	"context"
	"errors"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/inventory"
)

// Delete lists all that the deploy owns of the build and of the inventory, and removes it if the user agrees.
func (d *Deploy) Delete(ctx context.Context, confirm func() error) error {
	d.isDeletion = true
	if err := errors.Join(checkNamespaces(d.objects), d.admit()); err != nil {
		return err
	}
	leftovers, err := d.sort(ctx, d.candidates())
	if err != nil {
		return err
	}
	d.planHooksOfDeletion(leftovers)
	running := only(d.all, func(o *object) bool { return o.runsBefore() || o.runsAfter() })
	if err := d.survey(ctx, running); err != nil {
		return err
	}
	d.tellOf(leftovers)
	agreed := only(leftovers, isDoomed)
	incomplete := d.checkDeleted(leftovers)
	withInventory := d.inventory != nil && d.inventory.Exists() && incomplete == nil
	if len(agreed)+len(running) == 0 && !withInventory {
		d.print("There is nothing to delete.")
		return incomplete
	}
	d.announce(ctx, agreed, running, withInventory)
	if err := confirm(); err != nil {
		return err
	}
	d.shown = map[cluster.Ref]*leftover{}
	for _, l := range leftovers {
		d.shown[l.Ref] = l
	}
	work := func(ctx context.Context, _ bool) error { return d.deleteAgreed(ctx, running) }
	err = d.inTurn(ctx, work)
	if errors.Is(err, inventory.ErrNoNamespace) {
		// No other run can have an inventory there either.
		err = work(ctx, false)
	}
	return err
}

func (d *Deploy) candidates() []cluster.Ref {
	refs := d.dropped()
	for _, o := range d.all {
		if !o.lacksNamespace {
			refs = append(refs, o.Ref)
		}
	}
	return refs
}

func (d *Deploy) announce(ctx context.Context, agreed []*leftover, running []*object, withInventory bool) {
	d.print("These will be deleted from the context %s:", d.Context)
	for _, l := range agreed {
		data, _ := d.plan.Data(ctx, l.live, fields.Takeover{}) // The line is right without it too.
		if data != "" {
			d.print("  %s (%s)", l.Ref, data)
		} else {
			d.print("  %s", l.Ref)
		}
	}
	if withInventory {
		d.print("  %s, the inventory", d.inventory.Ref)
	}
	if len(running) > 0 {
		d.print("These hooks will run:")
	}
	for _, o := range running {
		d.print("  %s, a %s hook", o.Ref, o.hook)
	}
}

func (d *Deploy) holdUnlessAgreed(l *leftover) {
	shown, o := d.shown[l.Ref], d.byRef[l.Ref]
	switch {
	case shown != nil && shown.fate == doomed:
	case shown != nil && shown.fate == held:
		l.fate, l.why, l.holdsOnlyKept = held, shown.why, shown.holdsOnlyKept
	case o != nil && o.after != nil:
		// Helm too leaves the object of a hook of the deletion, unless its policy says otherwise.
		l.fate = kept
	default:
		l.fate, l.why = held, diag.Errorf("it was not on the list that was agreed to")
	}
}

// deleteAgreed judges each object anew, since the question may have been open for long.
func (d *Deploy) deleteAgreed(ctx context.Context, running []*object) error {
	if len(running) > 0 {
		if err := d.deleteBetweenHooks(ctx, running); err != nil {
			return errors.Join(err, errIncomplete)
		}
	}
	clear(d.recordedReleases())
	leftovers, err := d.sort(ctx, d.candidates())
	if err != nil {
		return err
	}
	// The inventory must outlive all that it lists, and so must its Namespace.
	isHome := func(l *leftover) bool {
		return d.inventory != nil && l.Ref == cluster.Ref{GroupKind: cluster.Namespace, Name: d.inventory.Ref.Namespace}
	}
	err = d.deleteAll(ctx, only(leftovers, func(l *leftover) bool { return !isHome(l) }), "deleted")
	if err == nil && d.checkDeleted(leftovers) == nil {
		if d.isLocked {
			d.inventory.StopRenewing()
		}
		err = d.deleteAll(ctx, only(leftovers, isHome), "deleted")
	}
	if err != nil {
		return errors.Join(err, d.conclude(ctx, leftovers), errIncomplete)
	}
	if err := errors.Join(d.conclude(ctx, leftovers), d.checkDeleted(leftovers)); err != nil || !d.isLocked {
		return err
	}
	if err := d.inventory.Remove(ctx); err != nil {
		return err
	}
	d.print("deleted %s", d.inventory.Ref)
	return nil
}

var errIncomplete = errors.New("the deletion is incomplete. Once this is mended, run it again")

// deleteBetweenHooks leaves the Namespaces, the CRDs and the objects of other hooks, which the last hooks may need.
func (d *Deploy) deleteBetweenHooks(ctx context.Context, running []*object) error {
	if err := errors.Join(d.survey(ctx, running), d.record(ctx, running), d.confirm(ctx)); err != nil {
		return err
	}
	if err := d.runHooks(ctx, only(running, (*object).runsBefore)); err != nil {
		return err
	}
	leftovers, err := d.sort(ctx, d.candidates())
	if err != nil {
		return err
	}
	first := only(leftovers, func(l *leftover) bool {
		return isDoomed(l) && !holds.IsContainer(l.GroupKind) && !isHook(l.live)
	})
	if err := d.deleteAll(ctx, first, "deleted"); err != nil {
		return err
	}
	last := only(running, (*object).runsAfter)
	if len(last) == 0 {
		return nil
	}
	gone := only(first, isDeleted)
	err = each(ctx, d, gone, func(ctx context.Context, l *leftover) error { return d.awaitRemoval(ctx, l, l.live.GetUID()) })
	if err := errors.Join(failuresOf(d, gone), err); err != nil {
		return err
	}
	return d.runHooks(ctx, last)
}

// goesWithDeletion is true of the inventory, and of what the hooks of the deletion have left.
func (d *Deploy) goesWithDeletion(content cluster.Header) bool {
	if !d.isDeletion {
		return false
	}
	isInventory := d.inventory != nil && content.Ref == d.inventory.Ref
	o := d.byRef[content.Ref]
	return isInventory || o != nil && (o.runsBefore() || o.runsAfter()) && d.owner.HasApplied(content.Meta)
}

// checkDeleted fails if an object stays that is not meant to.
func (d *Deploy) checkDeleted(leftovers []*leftover) error {
	if err := failuresOf(d, leftovers); err != nil {
		return errors.Join(err, errIncomplete)
	}
	var rest []string
	for _, l := range leftovers {
		if l.fate == held && !l.holdsOnlyKept {
			rest = append(rest, l.String())
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return diag.Errorf("the deletion is incomplete, since these must stay for now").WithList(rest).
		WithCure("The warnings above say why. Once that is mended, run it again.")
}

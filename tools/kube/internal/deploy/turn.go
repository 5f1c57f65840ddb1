package deploy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/inventory"
)

// admit refuses an inventory that another deploy has, and otherwise puts this deploy's name on the record.
func (d *Deploy) admit() error {
	v := d.inventory
	if v == nil {
		return nil
	}
	if d.Adopt {
		for ref, state := range v.Objects {
			if state == inventory.Inherited {
				v.Objects[ref] = inventory.Listed
			}
		}
		v.Deploy, v.Repository = d.Label, d.Workspace.Mark()
		return nil
	}
	if other := d.otherDeploy(); other != "" {
		return diag.Errorf("nothing was changed, since the inventory %s belongs to %s", d.Inventory, other).
			WithCure("Give this deploy an inventory of its own. If it is that deploy, moved or renamed, pass -adopt once. " +
				"It then takes all that the inventory lists, and prunes what its build lacks.")
	}
	v.Deploy, v.Repository = d.Label, d.Workspace.Renew(v.Repository)
	return nil
}

func (d *Deploy) otherDeploy() string {
	v := d.inventory
	if v.Deploy == "" {
		return ""
	}
	if v.Deploy != d.Label {
		return "the deploy " + v.Deploy
	}
	relation := d.Workspace.RelationTo(v.Repository)
	if relation == repository.Same {
		return ""
	}
	// Deploys that have nothing to do with each other may still both have a Namespace.
	listed := only(v.Refs(), func(ref cluster.Ref) bool { return !holds.IsContainer(ref.GroupKind) })
	shared := only(listed, func(ref cluster.Ref) bool { return d.byRef[ref] != nil })
	if relation == repository.Unsure && (len(listed) == 0 || len(shared) > 0) {
		return ""
	}
	return fmt.Sprintf("the deploy %s of %s", v.Deploy, v.Repository)
}

// inTurn does work while no other run has the inventory. It tells work whether another has had it since it was read.
func (d *Deploy) inTurn(ctx context.Context, work func(ctx context.Context, isOutdated bool) error) error {
	if d.inventory == nil || d.DryRun {
		return work(ctx, false)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	isOutdated := false
	err := d.inventory.Lock(ctx, inventory.Request{
		Patience: d.Timeout,
		Admit: func(hasChanged bool) error {
			isOutdated = isOutdated || hasChanged
			return d.admit()
		},
		OnWait: func(holder string) { d.say("Waiting for another run, which has the inventory's lock: %s.", holder) },
		OnLoss: cancel,
	})
	if err != nil {
		return err
	}
	d.isLocked = true
	if d.inventory.NeedsFence {
		isOutdated = true
		err = d.fence(ctx)
	}
	if err == nil {
		err = work(ctx, isOutdated)
	}
	if errors.Is(context.Cause(ctx), inventory.ErrLost) {
		return inventory.ErrLost
	}
	if d.isCutOff.Load() || ctx.Err() != nil {
		d.inventory.NeedsFence = true
	}
	return errors.Join(err, d.inventory.Unlock(ctx))
}

// confirm must come between the reading of an object and a write that relies on it.
func (d *Deploy) confirm(ctx context.Context) error {
	if !d.isLocked {
		return nil
	}
	return d.inventory.Confirm(ctx)
}

// noticePause comes before each write.
func (d *Deploy) noticePause(ctx context.Context) error {
	if !d.isLocked {
		return nil
	}
	return d.inventory.NoticePause(ctx)
}

// fence gives each listed object a new version. A request of the run that had the lock before then fails its
// precondition, where it could otherwise delete an object that this run has found unchanged.
func (d *Deploy) fence(ctx context.Context) error {
	d.say("The last run did not end properly, so its requests are shut out first.")
	listed, err := d.find(ctx, d.inventory.Refs())
	if err != nil {
		return err
	}
	mark := fmt.Sprintf("%q", rand.Text())
	err = each(ctx, d, listed, func(ctx context.Context, l *leftover) error {
		if l.live == nil || !d.owner.HasApplied(l.live) {
			return nil
		}
		for _, value := range []string{mark, "null"} {
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"rules-krm/fence": %s}}}`, value)
			_, err := d.merge(ctx, l, patch)
			if err != nil && !cluster.IsGone(err) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// An object that cannot be written, such as one whose webhook is down, may need this very apply. The next run tries
	// again.
	failures := failuresOf(d, listed)
	d.inventory.NeedsFence = failures != nil
	if failures != nil {
		d.say("warning: %v", failures)
	}
	return nil
}

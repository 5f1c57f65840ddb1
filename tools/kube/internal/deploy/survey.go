package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/inventory"
	"rules_krm/tools/kube/internal/owners"
)

const adoptCure = "Take them out of the build, or pass -adopt to make them this deploy's. " +
	"Stop the other owner first, since it may still change or delete them."

// survey reads the objects, and refuses the run if it may not apply one of them. It changes nothing.
func (d *Deploy) survey(ctx context.Context, objects []*object) error {
	if err := checkNamespaces(objects); err != nil {
		return err
	}
	objects = only(objects, func(o *object) bool { return o.verdict == "" })
	for _, o := range objects {
		o.wasListed = d.inventory == nil || d.inventory.Objects[o.Ref] != ""
	}
	if err := each(ctx, d, objects, d.look); err != nil {
		return err
	}
	var foreign []string
	for _, o := range only(objects, d.isRefused) {
		foreign = append(foreign, fmt.Sprintf("%s belongs to %s", o.Ref, o.rival))
	}
	if len(foreign) > 0 {
		return diag.Errorf("nothing was changed, since others manage these objects").WithList(foreign).WithCure(adoptCure)
	}
	for _, o := range objects {
		if err := d.checkScale(o); err != nil {
			return d.explain(o.Ref, err)
		}
	}
	return nil
}

func (d *Deploy) isRefused(o *object) bool { return o.rival != "" && !d.Adopt }

// look reads the state of an object, and finds out who has it.
func (d *Deploy) look(ctx context.Context, o *object) (err error) {
	o.current = nil
	if o.api != nil {
		o.current, err = cluster.Get(ctx, d.client(o), o.Name)
	}
	// A stray 404 does no harm here, since an object that seems new is only ever created.
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if !o.isTouched {
		o.before = o.current
	}
	o.rival, o.takeover = "", fields.Takeover{}
	switch {
	case o.current == nil:
	case inventory.Is(o.current):
		return diag.Errorf("it is the inventory of a deploy").WithCure("Give the resource another name.")
	case o.current.GetDeletionTimestamp() != nil && o.hook == nil:
		return diag.Errorf("it is being deleted, so wait until it is gone")
	default:
		d.findRival(o)
	}
	return d.owner.Mark(o.desired, o.current, d.Adopt)
}

func (d *Deploy) findRival(o *object) {
	live := o.current
	tool, appliers := owners.Tool(live, o.desired), owners.Appliers(live)
	controller := owners.Controller(live)
	if len(o.desired.GetOwnerReferences()) > 0 {
		controller = ""
	}
	o.rival = cmp.Or(d.owner.OtherDeploy(live), tool.Name)
	// On an object of this deploy, another manager's fields are a matter for conflicts.
	if !o.wasListed || !d.owner.HasApplied(live) {
		if len(appliers) > 0 {
			o.rival = cmp.Or(o.rival, "the field manager "+appliers[0])
		}
		o.rival = cmp.Or(o.rival, controller)
	}
	if o.rival != "" {
		o.takeover = tool.Takeover
		o.takeover.Managers = append(o.takeover.Managers, appliers...)
		o.takeover.Controller = controller != ""
	}
	o.takeover.Managers = append(o.takeover.Managers, fields.ClientSide(live)...)
	o.takeover.Shared = fields.SharedByHand(live, o.desired)
}

// lookAgain follows a write that came too late.
func (d *Deploy) lookAgain(ctx context.Context, o *object) error {
	if err := d.look(ctx, o); err != nil {
		return err
	}
	if err := d.confirm(ctx); err != nil {
		return err
	}
	if d.isRefused(o) {
		return diag.Errorf("it has come to belong to %s during this run", o.rival).
			WithCure("Take it out of the build, or pass -adopt.")
	}
	return d.checkScale(o)
}

// checkScale refuses to shrink a StatefulSet that deletes the claims of the pods which it loses.
func (d *Deploy) checkScale(o *object) error {
	if d.PruneData || o.current == nil || o.GroupKind != cluster.StatefulSet {
		return nil
	}
	next := o.takeover.Foresee(o.current, o.desired)
	replicas := cluster.Field[int64](o.current.Object, "spec", "replicas")
	wanted := cluster.Field[int64](next.Object, "spec", "replicas")
	if _, isSet := fields.Lookup(next.Object, fields.Replicas); !isSet {
		wanted = 1
	}
	// What an autoscaler has set is left to it, or is a conflict.
	isScaled := slices.ContainsFunc(o.current.GetManagedFields(), func(entry fields.Entry) bool {
		return entry.Subresource == "scale"
	})
	if wanted >= replicas || !holds.DeletesClaims(next, "whenScaled") || isScaled && !d.ForceConflicts {
		return nil
	}
	return diag.Errorf("it would go from %d replicas to %d, and delete the claims of the others", replicas, wanted).
		WithCure("If that is intended, pass -prune-data.")
}

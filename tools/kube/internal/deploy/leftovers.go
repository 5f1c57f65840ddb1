package deploy

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/inventory"
	"rules_krm/tools/kube/internal/owners"
)

// A fate is what becomes of an object that may have to go.
type fate int

const (
	// unknown objects could not be read, or their kind is not served. They stay on the inventory, as held ones do.
	unknown fate = iota
	held
	// missing objects are gone, or on their way.
	missing
	// foreign objects are not this deploy's, handedOver ones no longer only that, and kept ones are meant to stay.
	foreign
	handedOver
	kept
	// A twin is an object of the build under another name.
	twin
	doomed
	deleted
)

// A leftover is an object that may have to go.
type leftover struct {
	subject
	live *unstructured.Unstructured
	fate fate
	// why is the reason for it to stay, if that is worth telling.
	why *diag.Error
	// holdsOnlyKept is true of a Namespace or a CRD that stays only for objects which are meant to.
	holdsOnlyKept bool
}

func isDoomed(l *leftover) bool { return l.fate == doomed }

func isDeleted(l *leftover) bool { return l.fate == deleted }

// find reads objects in whatever version the server has them now.
func (d *Deploy) find(ctx context.Context, refs []cluster.Ref) ([]*leftover, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	catalogue, err := d.cluster.Catalogue(ctx)
	if err != nil {
		return nil, d.unreachable(err)
	}
	leftovers := make([]*leftover, len(refs))
	for i, ref := range refs {
		leftovers[i] = &leftover{subject: subject{Ref: ref}}
	}
	definitions := sync.OnceValue(func() []*unstructured.Unstructured {
		// Without the permission, the list of groups must do.
		all, _ := d.cluster.List(ctx, cluster.Definition.WithVersion("v1"), "")
		return all
	})
	return leftovers, each(ctx, d, leftovers, func(ctx context.Context, l *leftover) (err error) {
		l.api, err = catalogue.Find(ctx, l.GroupKind)
		switch {
		case l.api == nil && err == nil && d.isDeletion:
			return checkUndefined(l, definitions)
		case l.api == nil:
			return err
		case l.api.IsNamespaced != (l.Namespace != ""):
			l.fate = missing
			return nil
		}
		return d.refresh(ctx, l)
	})
}

// checkUndefined keeps a deletion from forgetting the objects of a kind that is only not served for now.
func checkUndefined(l *leftover, definitions func() []*unstructured.Unstructured) error {
	for _, definition := range definitions() {
		if cluster.DefinedKind(definition) == l.GroupKind && cluster.IsEstablished(definition) {
			return diag.Errorf("the cluster does not serve its kind, although it has the %s", cluster.RefOf(definition)).
				WithCure("Have that serve a version again.")
		}
	}
	return nil
}

// refresh reads an object, and judges whose it is.
func (d *Deploy) refresh(ctx context.Context, l *leftover) error {
	l.fate, l.why = unknown, nil
	live, err := cluster.Get(ctx, d.client(l), l.Name)
	if err != nil {
		return err
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		l.live, l.fate = nil, missing
		return nil
	}
	l.live = live
	other, since, wish := d.owner.OtherDeploy(live), owners.Since(live), owners.KeptBy(live)
	switch {
	case other != "" && d.inventory == nil:
		l.fate, l.why = foreign, diag.Errorf("this deploy has not applied it, and it belongs to %s", other)
	case other != "":
		l.fate, l.why = foreign, diag.Errorf("it belongs to %s", other)
	case !d.owner.HasApplied(live):
		l.fate, l.why = foreign, diag.Errorf("this deploy has not applied it")
	case since != "":
		l.fate, l.why = handedOver, diag.Errorf("%s has it too by now", since)
	case wish != "":
		l.fate, l.why = kept, diag.Errorf("it has %s", wish)
	case owners.WasFound(live):
		l.fate, l.why = kept, diag.Errorf("it was there before this deploy applied it")
	case d.inventory != nil && d.inventory.Objects[l.Ref] == inventory.Inherited && d.byRef[l.Ref] == nil:
		l.fate = held
		l.why = diag.Errorf("it is from an inventory of version 1, which another deploy may have shared").
			WithCure("If it is this deploy's, pass -adopt once. If not, give the other deploy an inventory of its own.")
	default:
		l.fate = doomed
	}
	return nil
}

// conclude says what stays, and brings the record up to date.
func (d *Deploy) conclude(ctx context.Context, leftovers []*leftover) error {
	d.tellOf(leftovers)
	if d.DryRun {
		return nil
	}
	for _, l := range leftovers {
		switch {
		case d.inventory == nil || d.inventory.Objects[l.Ref] == "" || slices.Contains([]fate{unknown, held, doomed}, l.fate):
		// One that is inherited must not come back as this deploy's.
		case l.fate == missing && d.inventory.Objects[l.Ref] == inventory.Listed:
			d.inventory.Objects[l.Ref] = inventory.Missing
		default:
			delete(d.inventory.Objects, l.Ref)
		}
	}
	return each(ctx, d, only(leftovers, func(l *leftover) bool { return l.fate == handedOver }), d.letGo)
}

// letGo gives up the deploy's share in an object's fields, which would keep the other manager from ever removing one.
func (d *Deploy) letGo(ctx context.Context, l *leftover) error {
	patch, err := fields.ReleasePatch(l.live, owners.Annotations)
	if err == nil {
		err = d.confirm(ctx)
	}
	if err == nil {
		_, err = d.merge(ctx, l, patch)
	}
	if cluster.IsAnswer(err) {
		d.say("warning: %s keeps this deploy's annotation: %s", l.Ref, d.hide(err.Error()))
		return nil
	}
	return err
}

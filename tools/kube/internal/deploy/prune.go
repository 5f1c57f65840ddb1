package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/manifest"
)

const (
	// ownerAnnotation has the inventory of the deploy that applied an object last, or noInventory.
	ownerAnnotation = "rules-krm/inventory"
	noInventory     = "none"
	onlyAnnotation  = `{"f:metadata":{"f:annotations":{"f:` + ownerAnnotation + `":{}}}}`
)

func (d *Deploy) owner() string { return cmp.Or(d.Inventory, noInventory) }

func ownerOf(live *unstructured.Unstructured) string { return live.GetAnnotations()[ownerAnnotation] }

// otherOwner says why an object is not this deploy's to delete, and is empty if it is.
func (d *Deploy) otherOwner(live *unstructured.Unstructured) string {
	var own, other string
	for _, entry := range live.GetManagedFields() {
		switch {
		case entry.Subresource != "" || entry.FieldsV1 == nil:
		case entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply:
			own = entry.FieldsV1.String()
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			other = entry.Manager
		}
	}
	switch owner := ownerOf(live); {
	case owner != d.owner() && owner != "" && owner != noInventory:
		return "it belongs to the inventory " + owner
	case owner != d.owner() || own == "":
		return "it is not this deploy's"
	case own == onlyAnnotation && other != "":
		return other + " has taken all its fields"
	}
	return ""
}

// A leftover is an object that may have to go.
type leftover struct {
	ref
	api *api
	// live is nil if it is gone, or on its way.
	live      *unstructured.Unstructured
	isDeleted bool
}

// survey returns those of the objects that are there, and are this deploy's. It says which others it leaves.
func (d *Deploy) survey(ctx context.Context, refs []ref) (owned []*leftover, err error) {
	apis := map[schema.GroupKind]*api{}
	for _, r := range refs {
		if _, isKnown := apis[r.GroupKind]; !isKnown {
			if apis[r.GroupKind], err = d.cluster.apiInAnyVersion(ctx, r.GroupKind); err != nil {
				return nil, d.failureOf(r, err)
			}
		}
		if found := apis[r.GroupKind]; found != nil && found.isNamespaced == (r.Namespace != "") {
			owned = append(owned, &leftover{ref: r, api: found})
		}
	}
	if err := each(ctx, d, owned, d.refresh); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(owned, func(l *leftover) bool {
		if l.live == nil {
			return true
		}
		why := d.otherOwner(l.live)
		if why != "" {
			d.say("Leaving %s, since %s.", l.ref, why)
		}
		return why != ""
	}), nil
}

func (d *Deploy) refresh(ctx context.Context, l *leftover) (err error) {
	if l.live, err = get(ctx, d.cluster.client(l.api, l.ref), l.Name); l.live != nil && l.live.GetDeletionTimestamp() != nil {
		l.live = nil
	}
	return err
}

func (d *Deploy) checkEmpty() error {
	if len(d.objects) > 0 || d.inventory == nil || len(d.inventory.listed) == 0 || d.AllowEmpty {
		return nil
	}
	return diag.Errorf("the build is empty, so all %d objects of the inventory would be pruned", len(d.inventory.listed)).
		WithCure("If that is intended, pass -allow-empty.")
}

// holdOn says why an object must stay for now, and is empty if it may go.
func (d *Deploy) holdOn(l *leftover) string {
	holds := func(r ref) bool { return l.GroupKind == namespaceKind && r.Namespace == l.Name }
	if l.GroupKind == definitionKind {
		group, _, _ := unstructured.NestedString(l.live.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(l.live.Object, "spec", "names", "kind")
		holds = func(r ref) bool { return r.GroupKind == schema.GroupKind{Group: group, Kind: kind} }
	}
	needed := append(d.refs(), d.inventory.ref)
	if i := slices.IndexFunc(needed, holds); i >= 0 {
		return "the " + needed[i].String() + " would go with it"
	}
	if !d.PruneData {
		return "all that it holds would go with it. To prune it, pass -prune-data"
	}
	return ""
}

// prune returns what it has deleted. What it holds back, or fails to delete, stays in the inventory.
func (d *Deploy) prune(ctx context.Context) ([]*leftover, error) {
	if d.inventory == nil {
		return nil, nil
	}
	if err := d.checkAlone(ctx); err != nil {
		return nil, err
	}
	dropped := slices.DeleteFunc(sortedRefs(d.inventory.listed), func(r ref) bool { return d.byRef[r] != nil })
	owned, err := d.survey(ctx, dropped)
	if err != nil {
		return nil, err
	}
	doomed := slices.DeleteFunc(slices.Clone(owned), func(l *leftover) bool {
		if !manifest.HoldsData(l.Group, l.Kind) {
			return false
		}
		why := d.holdOn(l)
		if why != "" {
			d.say("warning: the build no longer has %s, but it is kept, since %s.", l.ref, why)
		}
		return why != ""
	})
	if err = d.deleteAll(ctx, doomed, d.word(pruned)); !d.DryRun {
		isKept := map[ref]bool{}
		for _, l := range owned {
			isKept[l.ref] = !l.isDeleted
		}
		dropped = slices.DeleteFunc(dropped, func(r ref) bool { return isKept[r] })
		err = errors.Join(err, d.inventory.explain(d.inventory.update(ctx, d.refs(), dropped, nil)))
	}
	return slices.DeleteFunc(doomed, func(l *leftover) bool { return !l.isDeleted }), err
}

// checkAlone keeps a run from pruning by a list that another has changed meanwhile. That one may have dropped objects of this one.
func (d *Deploy) checkAlone(ctx context.Context) error {
	if d.DryRun {
		return nil
	}
	if err := d.inventory.update(ctx, d.refs(), nil, nil); err != nil {
		return d.inventory.explain(err)
	}
	if d.inventory.isContended {
		return diag.Errorf("nothing was pruned, since another run has changed the inventory, %s", d.inventory.ref).
			WithCure("Apply the build that should hold once more.")
	}
	return nil
}

// deleteAll goes through the stages backwards, and stops after one that fails.
func (d *Deploy) deleteAll(ctx context.Context, doomed []*leftover, word string) error {
	for _, leftovers := range slices.Backward(inStages(doomed)) {
		err := each(ctx, d, leftovers, d.deleteOne)
		for _, l := range leftovers {
			if l.isDeleted {
				d.print("%s %s", word, l.ref)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteOne deletes only the very state whose owner it has checked.
func (d *Deploy) deleteOne(ctx context.Context, l *leftover) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if l.live == nil || d.otherOwner(l.live) != "" {
			return nil
		}
		err := d.cluster.client(l.api, l.ref).Delete(ctx, l.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(l.live.GetUID()), ResourceVersion: new(l.live.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground), DryRun: d.dryRun(),
		})
		if l.isDeleted = err == nil || apierrors.IsNotFound(err); l.isDeleted {
			return nil
		} else if apierrors.IsConflict(err) {
			return cmp.Or(d.refresh(ctx, l), err)
		}
		return err
	})
}

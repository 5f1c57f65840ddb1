package deploy

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/kube/internal/cluster"
)

// dropped returns what the inventory lists, and the build no longer has.
func (d *Deploy) dropped() []cluster.Ref {
	if d.inventory == nil {
		return nil
	}
	return only(d.inventory.Refs(), func(ref cluster.Ref) bool { return d.byRef[ref] == nil })
}

func isHook(live *unstructured.Unstructured) bool { return hooks.Of(live.GetAnnotations()) != nil }

// prune leaves on the inventory what it holds back, or cannot read or delete.
func (d *Deploy) prune(ctx context.Context) error {
	leftovers, err := d.sort(ctx, d.dropped())
	if err != nil {
		return err
	}
	unread := failuresOf(d, leftovers)
	err = d.deleteAll(ctx, leftovers, d.word(pruned))
	d.pruned = append(d.pruned, only(leftovers, isDeleted)...)
	return errors.Join(unread, err, d.conclude(ctx, leftovers))
}

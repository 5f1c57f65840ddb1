package deploy

import (
	"context"
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_krm/tools/internal/manifest"
)

// Delete lists all that the deploy owns of the build and of the inventory, and removes it if the user agrees.
func (d *Deploy) Delete(ctx context.Context, confirm func() error) error {
	candidates := map[ref]bool{}
	for _, r := range d.refs() {
		candidates[r] = true
	}
	hasInventory := d.inventory != nil && d.inventory.stored != nil
	if hasInventory {
		maps.Copy(candidates, d.inventory.listed)
	}
	doomed, err := d.survey(ctx, sortedRefs(candidates))
	if err != nil {
		return err
	}
	if len(doomed) == 0 && !hasInventory {
		d.print("There is nothing to delete.")
		return nil
	}
	d.print("These will be deleted from the context %s:", d.Context)
	for _, l := range doomed {
		if manifest.HoldsData(l.Group, l.Kind) {
			d.print("  %s, with all that it holds", l.ref)
		} else {
			d.print("  %s", l.ref)
		}
	}
	if hasInventory {
		d.print("  %s, the inventory", d.inventory.ref)
	}
	if err := confirm(); err != nil {
		return err
	}
	if err := d.deleteAll(ctx, doomed, "deleted"); err != nil {
		return errors.Join(err, errors.New("the deletion is incomplete. Once this is mended, run it again"))
	}
	if !hasInventory {
		return nil
	}
	// If an apply has listed more since, the inventory must stay.
	unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &d.inventory.version}}
	if err := d.inventory.client.Delete(ctx, d.inventory.ref.Name, unchanged); err != nil && !apierrors.IsNotFound(err) {
		return d.inventory.explain(err)
	}
	d.print("deleted %s", d.inventory.ref)
	return nil
}

// Package holds finds what the deletion of an object would take with it, or away from others.
package holds

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"rules_krm/tools/kube/internal/cluster"
)

// A Plan is one moment of a run that deletes. It remembers what it has listed, and is not for several goroutines.
type Plan struct {
	// Going has the objects that the run deletes.
	Going map[types.UID]bool

	cluster   *cluster.Cluster
	catalogue cluster.Catalogue
	// knowsAllKinds tells that the catalogue is from after the run's own changes.
	knowsAllKinds bool
	// staying has the deploy's objects as the run leaves them, which in a dry run the server does not.
	staying []*unstructured.Unstructured

	owners map[types.UID]metav1.Object
	claims map[string][]cluster.Header
	usages map[string]*usage
}

// NewPlan takes the objects of the deploy that stay.
func NewPlan(c *cluster.Cluster, catalogue cluster.Catalogue, staying []*unstructured.Unstructured) *Plan {
	return &Plan{
		Going:     map[types.UID]bool{},
		cluster:   c,
		catalogue: catalogue,
		staying:   staying,
		owners:    map[types.UID]metav1.Object{},
		claims:    map[string][]cluster.Header{},
		usages:    map[string]*usage{},
	}
}

// maxDepth ends a circle of owners.
const maxDepth = 8

// owner returns nil for one that is gone.
func (p *Plan) owner(ctx context.Context, namespace string, reference metav1.OwnerReference) (metav1.Object, error) {
	if known, isKnown := p.owners[reference.UID]; isKnown {
		return known, nil
	}
	api, err := p.catalogue.Find(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind())
	if api == nil {
		return nil, err
	}
	live, err := cluster.Get(ctx, p.cluster.Client(api, namespace), reference.Name)
	if err != nil {
		return nil, err
	}
	p.owners[reference.UID] = nil
	if live != nil && live.GetUID() == reference.UID {
		p.owners[reference.UID] = live
	}
	return p.owners[reference.UID], nil
}

// isGoing reports whether an object is deleted, by this run or by the garbage collector. An owner that cannot be read
// stays.
func (p *Plan) isGoing(ctx context.Context, object metav1.Object, depth int) bool {
	if p.Going[object.GetUID()] || object.GetDeletionTimestamp() != nil {
		return true
	}
	stays := func(reference metav1.OwnerReference) bool {
		if p.Going[reference.UID] {
			return false
		}
		owner, err := p.owner(ctx, object.GetNamespace(), reference)
		return err != nil || owner != nil && !p.isGoing(ctx, owner, depth+1)
	}
	references := object.GetOwnerReferences()
	return depth < maxDepth && len(references) > 0 && !slices.ContainsFunc(references, stays)
}

// descendsFrom reports whether the garbage collector would come to an object from another. It does not look past a Pod,
// whose own volumes are made to go with it.
func (p *Plan) descendsFrom(ctx context.Context, object metav1.Object, ancestor types.UID, depth int) (bool, error) {
	for _, reference := range object.GetOwnerReferences() {
		if reference.Kind == cluster.Pod.Kind || depth == maxDepth {
			continue
		}
		if reference.UID == ancestor {
			return true, nil
		}
		owner, err := p.owner(ctx, object.GetNamespace(), reference)
		if err != nil {
			return false, err
		}
		if owner == nil {
			continue
		}
		if descends, err := p.descendsFrom(ctx, owner, ancestor, depth+1); descends || err != nil {
			return descends, err
		}
	}
	return false, nil
}

// Dependents returns those of the staying objects that name an object as their owner.
func (p *Plan) Dependents(live *unstructured.Unstructured) (dependents []cluster.Ref) {
	for _, object := range p.staying {
		isLive := func(reference metav1.OwnerReference) bool { return reference.UID == live.GetUID() }
		if slices.ContainsFunc(object.GetOwnerReferences(), isLive) {
			dependents = append(dependents, cluster.RefOf(object))
		}
	}
	return dependents
}

package holds

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
)

// IsContainer reports whether the deletion of an object of a kind deletes all that is in it, whoever has that.
func IsContainer(kind schema.GroupKind) bool {
	return kind == cluster.Namespace || kind == cluster.Definition
}

// Contents returns what a Namespace or a CRD holds that would not go anyway. It asks the server anew each time.
func (p *Plan) Contents(ctx context.Context, container *unstructured.Unstructured) ([]cluster.Header, error) {
	all, err := p.list(ctx, container)
	// A kind may have gone with its CRD since the server named it.
	for tries := 1; err != nil && !cluster.IsDenied(err) && tries < 3; tries++ {
		time.Sleep(time.Duration(tries) * 500 * time.Millisecond)
		p.knowsAllKinds = false
		all, err = p.list(ctx, container)
	}
	if err != nil {
		return nil, err
	}
	isListed := map[cluster.Ref]bool{}
	for _, header := range all {
		p.owners[header.Meta.UID] = header.Meta
		isListed[header.Ref] = true
	}
	all = slices.DeleteFunc(all, func(header cluster.Header) bool {
		if isApplied(header.Meta) {
			return p.Going[header.Meta.UID] || header.Meta.DeletionTimestamp != nil
		}
		return IsFurniture(header.Ref) || p.isGoing(ctx, header.Meta, 0)
	})
	for _, object := range p.staying {
		ref := cluster.RefOf(object)
		if !isListed[ref] && contains(container, ref) {
			all = append(all, cluster.Header{Ref: ref, Meta: &metav1.ObjectMeta{}})
		}
	}
	// A short list should name the Deployment, and not its Pods.
	slices.SortStableFunc(all, func(a, b cluster.Header) int { return len(a.Meta.OwnerReferences) - len(b.Meta.OwnerReferences) })
	return all, nil
}

func (p *Plan) list(ctx context.Context, container *unstructured.Unstructured) ([]cluster.Header, error) {
	if !p.knowsAllKinds {
		catalogue, err := p.catalogue.Renewed(ctx)
		if err != nil {
			return nil, err
		}
		p.catalogue, p.knowsAllKinds = catalogue, true
	}
	apis, namespace, err := p.scopeOf(ctx, container)
	if err != nil {
		return nil, err
	}
	lists := make([][]cluster.Header, len(apis))
	var group errgroup.Group
	group.SetLimit(cluster.RequestsAtOnce)
	for i, api := range apis {
		group.Go(func() (err error) {
			lists[i], err = p.cluster.Headers(ctx, api, namespace)
			return err
		})
	}
	err = group.Wait()
	return slices.Concat(lists...), err
}

func contains(container *unstructured.Unstructured, ref cluster.Ref) bool {
	if cluster.RefOf(container).GroupKind == cluster.Namespace {
		return ref.Namespace == container.GetName()
	}
	return ref.GroupKind == cluster.DefinedKind(container)
}

// scopeOf returns the kinds to list, and the namespace to list them in.
func (p *Plan) scopeOf(ctx context.Context, container *unstructured.Unstructured) ([]*cluster.API, string, error) {
	if cluster.RefOf(container).GroupKind == cluster.Namespace {
		apis, err := p.catalogue.Stored(ctx)
		return apis, container.GetName(), err
	}
	api, err := p.catalogue.Find(ctx, cluster.DefinedKind(container))
	if api != nil {
		return []*cluster.API{api}, "", nil
	}
	if err == nil && cluster.IsEstablished(container) {
		err = fmt.Errorf("the cluster serves no version of %s", cluster.DefinedKind(container))
	}
	return nil, "", err
}

func isApplied(object metav1.Object) bool {
	return fields.IsApplied(object) || len(fields.ClientSide(object)) > 0
}

// IsFurniture is true of what the cluster puts into a namespace by itself.
func IsFurniture(ref cluster.Ref) bool {
	switch ref.GroupKind.String() {
	case "Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io":
		return true
	case "ServiceAccount":
		return ref.Name == "default"
	case "ConfigMap":
		published := []string{"kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "istio-ca-crl"}
		return slices.Contains(published, ref.Name)
	}
	return false
}

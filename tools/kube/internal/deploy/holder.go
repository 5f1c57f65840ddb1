package deploy

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/kube/internal/cluster"
)

// isTaken reports whether the server has refused an object since another has its port, its address, its host or its
// role.
func isTaken(err error) bool {
	return refusesChange(err) && alreadyTaken().MatchString(err.Error())
}

var alreadyTaken = lazy.Regexp(`already (allocated|defined in|marked as default)`)

// addressesOf returns the node ports and the cluster addresses of a Service.
func addressesOf(service *unstructured.Unstructured) []any {
	spec := cluster.Field[map[string]any](service.Object, "spec")
	addresses := slices.Concat([]any{spec["healthCheckNodePort"], spec["clusterIP"]}, cluster.Field[[]any](spec, "clusterIPs"))
	for _, port := range cluster.Items(spec, "ports") {
		addresses = append(addresses, port["nodePort"])
	}
	return only(addresses, func(address any) bool {
		text, _ := address.(string)
		number, _ := address.(int64)
		return number != 0 || text != "" && text != "None"
	})
}

// dropAddressesOf takes out of a Service what another holds, and reports whether there was any.
func dropAddressesOf(service, holder *unstructured.Unstructured) (shares bool) {
	if cluster.RefOf(service).GroupKind != cluster.Service {
		return false
	}
	held := addressesOf(holder)
	isHeld := func(address any) bool { return slices.Contains(held, address) }
	drop := func(mapping map[string]any, field string, isInTheWay bool) {
		if isInTheWay {
			delete(mapping, field)
			shares = true
		}
	}
	spec := cluster.Field[map[string]any](service.Object, "spec")
	hasAddress := isHeld(spec["clusterIP"]) || slices.ContainsFunc(cluster.Field[[]any](spec, "clusterIPs"), isHeld)
	drop(spec, "clusterIP", hasAddress)
	drop(spec, "clusterIPs", hasAddress)
	drop(spec, "healthCheckNodePort", isHeld(spec["healthCheckNodePort"]))
	for _, port := range cluster.Items(spec, "ports") {
		drop(port, "nodePort", isHeld(port["nodePort"]))
	}
	return shares
}

// holdsAgainst reports whether a live object of the same kind is what a refusal is about.
func holdsAgainst(live *unstructured.Unstructured, o *object, refusal error) bool {
	ref := cluster.RefOf(live)
	if ref == o.Ref {
		return false
	}
	if o.GroupKind == cluster.Service {
		return dropAddressesOf(o.desired.DeepCopy(), live)
	}
	return slices.Contains(strings.Fields(refusal.Error()), strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
}

// applyInPlaceOfHolder applies an object that needs what another has, as after a rename. With -recreate it prunes that
// one first.
func (d *Deploy) applyInPlaceOfHolder(ctx context.Context, o *object) error {
	refusal := d.applyOne(ctx, o)
	if !isTaken(refusal) {
		return refusal
	}
	dropped, err := d.sort(ctx, only(d.dropped(), func(ref cluster.Ref) bool { return ref.GroupKind == o.GroupKind }))
	if err != nil {
		return err
	}
	holders := only(dropped, func(l *leftover) bool { return l.fate == doomed && holdsAgainst(l.live, o, refusal) })
	if len(holders) == 0 {
		return d.nameHolder(ctx, o, refusal)
	}
	var refs []cluster.Ref
	var lives []*unstructured.Unstructured
	for _, l := range holders {
		refs, lives = append(refs, l.Ref), append(lives, l.live)
	}
	// The server stops at the first address that is taken, and so has not yet checked the rest of a Service.
	if o.GroupKind == cluster.Service {
		if err := d.tryCreate(ctx, o, append(lives, o.currentOrNone()...)...); err != nil {
			return err
		}
	}
	if !d.Recreate {
		return diag.Errorf("%v", refusal).WithCure("The %s holds it, and this apply would prune that only at its end. "+
			"To have it pruned first, pass -recreate.", joined(refs))
	}
	if d.DryRun {
		o.guess()
		return nil
	}
	if err := d.pruneNow(ctx, holders); err != nil {
		return err
	}
	return d.applyOne(ctx, o)
}

func (o *object) currentOrNone() []*unstructured.Unstructured {
	if o.current == nil {
		return nil
	}
	return []*unstructured.Unstructured{o.current}
}

func (d *Deploy) pruneNow(ctx context.Context, holders []*leftover) error {
	if err := d.deleteAll(ctx, holders, string(pruned)); err != nil {
		return err
	}
	for _, l := range holders {
		if l.fate != deleted {
			continue
		}
		d.pruned = append(d.pruned, l)
		delete(d.inventory.Objects, l.Ref)
		if err := d.awaitRemoval(ctx, l, l.live.GetUID()); err != nil {
			return err
		}
	}
	return nil
}

// nameHolder words the refusal of an object whose holder is not this run's to prune.
func (d *Deploy) nameHolder(ctx context.Context, o *object, refusal error) error {
	if o.GroupKind != cluster.Service {
		return refusal
	}
	services, err := d.cluster.List(ctx, o.desired.GroupVersionKind(), "")
	if err != nil {
		services, _ = d.cluster.List(ctx, o.desired.GroupVersionKind(), o.Namespace) // The refusal stands without a name too.
	}
	for _, live := range services {
		if !holdsAgainst(live, o, refusal) {
			continue
		}
		// A dry run does not store the change by which another Service of the build gives it up.
		other := d.byRef[cluster.RefOf(live)]
		if d.DryRun && other != nil && other.after != nil && !holdsAgainst(other.after, o, refusal) {
			o.guess()
			return nil
		}
		return diag.Errorf("%v", refusal).
			WithCure("The %s holds it. Choose another, or free it first.", cluster.RefOf(live))
	}
	return refusal
}

package deploy

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
)

// settle leaves to controllers the fields that are theirs, and returns nil if the other conflicts may be forced.
func (d *Deploy) settle(ctx context.Context, o *object, refusal error) error {
	var unsettled []fields.Conflict
	for _, conflict := range fields.Conflicts(o.current, refusal) {
		switch {
		case o.takeover.Settles(conflict):
		case conflict.IsForAController(o.desired):
			fields.Remove(o.desired.Object, conflict.Path)
		case conflict.Path.Equals(fields.Replicas) && d.isAutoscaled(ctx, o):
			d.sayOnce("Leaving the replicas of %s to its autoscaler.", o.Ref)
			fields.Remove(o.desired.Object, conflict.Path)
		default:
			unsettled = append(unsettled, conflict)
		}
	}
	if len(unsettled) == 0 || d.ForceConflicts {
		return nil
	}
	if d.isDiff {
		o.conflict = fields.Refusal(unsettled)
		return nil
	}
	// The server finds conflicts before it checks the version, and so may have seen a later state.
	if slices.ContainsFunc(unsettled, func(conflict fields.Conflict) bool { return conflict.Path == nil }) {
		live, err := cluster.Get(ctx, d.client(o), o.Name)
		if err == nil && (live == nil || live.GetResourceVersion() != o.current.GetResourceVersion()) {
			return apierrors.NewConflict(schema.GroupResource{Resource: o.Kind}, o.Name, refusal)
		}
	}
	return fields.Refusal(unsettled)
}

var autoscalerKind = schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"}

// isAutoscaled reports whether an autoscaler that stays has the object as its target.
func (d *Deploy) isAutoscaled(ctx context.Context, o *object) bool {
	scales := func(autoscaler *unstructured.Unstructured) bool {
		target := cluster.Field[map[string]any](autoscaler.Object, "spec", "scaleTargetRef")
		// KEDA's own resource may leave out the kind.
		hasKind := target["kind"] == o.Kind || target["kind"] == nil
		return autoscaler.GetNamespace() == o.Namespace && hasKind && target["name"] == o.Name
	}
	if slices.ContainsFunc(d.autoscalers, scales) {
		return true
	}
	live, _ := d.cluster.List(ctx, autoscalerKind, o.Namespace) // Without the permission, it stays a conflict.
	return slices.ContainsFunc(live, func(autoscaler *unstructured.Unstructured) bool {
		return scales(autoscaler) && !d.owner.HasApplied(autoscaler)
	})
}

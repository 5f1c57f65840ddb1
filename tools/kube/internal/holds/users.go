package holds

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/readiness"
)

var (
	replicaSet = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	// rolledOut are the kinds whose pods follow a new template only by and by.
	rolledOut = []schema.GroupKind{
		{Group: "apps", Kind: "Deployment"}, cluster.StatefulSet, {Group: "apps", Kind: "DaemonSet"},
	}
	workloadKinds = slices.Concat(rolledOut, []schema.GroupKind{
		{Group: "batch", Kind: "CronJob"}, cluster.Job, replicaSet, {Kind: "ReplicationController"}, cluster.Pod,
	})
)

// A usage is what the workloads of one namespace refer to.
type usage struct {
	users map[cluster.Ref][]*unstructured.Unstructured
	// rollouts has the build's workloads whose old pods may use anything. It is empty if those could be listed.
	rollouts []cluster.Ref
}

// Users returns the live workloads, and the objects of the build, that need a ConfigMap or a Secret.
func (p *Plan) Users(ctx context.Context, used cluster.Ref) ([]cluster.Ref, error) {
	if used.GroupKind != cluster.ConfigMap && used.GroupKind != cluster.Secret {
		return nil, nil
	}
	if p.usages[used.Namespace] == nil {
		found, err := p.usageIn(ctx, used.Namespace)
		if err != nil {
			return nil, err
		}
		p.usages[used.Namespace] = found
	}
	found := p.usages[used.Namespace]
	users := slices.Clone(found.rollouts)
	for _, user := range found.users[used] {
		if !p.isGoing(ctx, user, 0) {
			users = append(users, cluster.RefOf(user))
		}
	}
	return users, nil
}

func (p *Plan) usageIn(ctx context.Context, namespace string) (*usage, error) {
	found := &usage{users: map[cluster.Ref][]*unstructured.Unstructured{}}
	var candidates []*unstructured.Unstructured
	isInBuild := map[cluster.Ref]bool{}
	for _, object := range p.staying {
		if object.GetNamespace() == namespace {
			candidates = append(candidates, object)
			isInBuild[cluster.RefOf(object)] = true
		}
	}
	isPartial := false
	for _, kind := range workloadKinds {
		listed, err := p.cluster.List(ctx, kind.WithVersion("v1"), namespace)
		if cluster.IsDenied(err) {
			isPartial = isPartial || kind == replicaSet || kind == cluster.Pod
		} else if err != nil {
			return nil, err
		}
		for _, object := range listed {
			p.owners[object.GetUID()] = object
			if !isInBuild[cluster.RefOf(object)] {
				candidates = append(candidates, object)
			}
		}
	}
	for _, object := range candidates {
		ref := cluster.RefOf(object)
		if isPartial && isInBuild[ref] && isRollingOut(object) {
			found.rollouts = append(found.rollouts, ref)
		}
		if isIdle(object) {
			continue
		}
		for _, used := range References(object) {
			found.users[used] = append(found.users[used], object)
		}
	}
	return found, nil
}

func isRollingOut(object *unstructured.Unstructured) bool {
	if !slices.Contains(rolledOut, cluster.RefOf(object).GroupKind) {
		return false
	}
	lack, err := readiness.Lack(object, true)
	return lack != "" || err != nil
}

// isIdle is true of what has ended, and of a Deployment's earlier ReplicaSet that has no pods left.
func isIdle(object *unstructured.Unstructured) bool {
	if cluster.RefOf(object).GroupKind != replicaSet || len(object.GetOwnerReferences()) == 0 {
		return readiness.HasEnded(object)
	}
	return cluster.Field[int64](object.Object, "spec", "replicas")+cluster.Field[int64](object.Object, "status", "replicas") == 0
}

// The fields that refer to an object in the same namespace. One may hold a name, a mapping with a name, or a list of
// those.
var referringFields = map[string]schema.GroupKind{
	"configMap":            cluster.ConfigMap,
	"configMapKeyRef":      cluster.ConfigMap,
	"configMapRef":         cluster.ConfigMap,
	"imagePullSecrets":     cluster.Secret,
	"nodePublishSecretRef": cluster.Secret,
	"secret":               cluster.Secret,
	"secretKeyRef":         cluster.Secret,
	"secretName":           cluster.Secret,
	"secretRef":            cluster.Secret,
	"serviceAccountName":   cluster.Account,
	"claimName":            cluster.Claim,
}

// References returns what an object's pods need, wherever in it their template lies.
func References(object *unstructured.Unstructured) []cluster.Ref {
	var refs []cluster.Ref
	var visit func(field string, value any)
	visit = func(field string, value any) {
		name, _ := value.(string)
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(field, item)
			}
		case map[string]any:
			name = cluster.Field[string](value, "name")
			for key, inner := range value {
				visit(key, inner)
			}
		}
		kind, refers := referringFields[field]
		ref := cluster.Ref{GroupKind: kind, Namespace: object.GetNamespace(), Name: name}
		if refers && name != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	for _, field := range []string{"spec", "imagePullSecrets"} {
		visit(field, object.Object[field])
	}
	return refs
}

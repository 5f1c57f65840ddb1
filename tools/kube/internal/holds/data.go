package holds

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
)

// Data says what data would go with an object, and is empty if none would. The fields of a takeover count as the
// deploy's.
func (p *Plan) Data(ctx context.Context, live *unstructured.Unstructured, takeover fields.Takeover) (string, error) {
	if own := OwnData(live, takeover); own != "" {
		return own, nil
	}
	ref := cluster.RefOf(live)
	isCustom := cluster.IsCustom(ref.GroupKind)
	if ref.Namespace == "" && !isCustom {
		return "", nil
	}
	claim, err := p.claimOf(ctx, live)
	switch {
	// Of Kubernetes' own kinds, only those that OwnData knows are made to own claims.
	case cluster.IsDenied(err) && !isCustom:
		return "", nil
	case cluster.IsDenied(err):
		return fmt.Sprintf("it may own claims, which cannot be seen (%v)", err), nil
	}
	return claim, err
}

func (p *Plan) claimOf(ctx context.Context, live *unstructured.Unstructured) (string, error) {
	namespace := live.GetNamespace()
	if _, isListed := p.claims[namespace]; !isListed {
		api, err := p.cluster.APIOf(ctx, cluster.Claim.WithVersion("v1"))
		if api == nil {
			return "", err
		}
		claims, err := p.cluster.Headers(ctx, api, namespace)
		if err != nil {
			return "", err
		}
		p.claims[namespace] = claims
	}
	for _, claim := range p.claims[namespace] {
		descends, err := p.descendsFrom(ctx, claim.Meta, live.GetUID(), 0)
		if descends || err != nil {
			return fmt.Sprintf("the %s would go with it", claim.Ref), err
		}
	}
	return "", nil
}

// OwnData is Data as far as the object itself tells.
func OwnData(live *unstructured.Unstructured, takeover fields.Takeover) string {
	kind := cluster.RefOf(live).GroupKind
	isSnapshot := strings.HasSuffix(kind.Group, "snapshot.storage.k8s.io") && !strings.HasSuffix(kind.Kind, "Class")
	switch {
	case manifest.HoldsData(kind.Group, kind.Kind), isSnapshot, kind.String() == "Project.project.openshift.io":
		return "all that it holds would go with it"
	case DeletesClaims(live, "whenDeleted"):
		return "its claims would go with it"
	case kind == cluster.ConfigMap || kind == cluster.Secret:
		if key := foreignKey(live, takeover); key != "" {
			return fmt.Sprintf("it has the key %q, whose value is not from the build", key)
		}
	case cluster.IsCustom(kind):
		if finalizer := teardownOf(live); finalizer != "" {
			return "its operator may delete what it stands for, through the finalizer " + finalizer
		}
	}
	return ""
}

// DeletesClaims reports whether an object is a StatefulSet that deletes its claims "whenDeleted" or "whenScaled".
func DeletesClaims(object *unstructured.Unstructured, when string) bool {
	return cluster.RefOf(object).GroupKind == cluster.StatefulSet &&
		cluster.Text(object, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete" &&
		len(cluster.Items(object.Object, "spec", "volumeClaimTemplates")) > 0
}

// foreignKey returns a key that a person or a program has written, and that no apply would bring back.
func foreignKey(live *unstructured.Unstructured, takeover fields.Takeover) string {
	// A controller fills this type, and would again.
	if cluster.Text(live, "type") == "kubernetes.io/service-account-token" {
		return ""
	}
	ours := fields.Union(live, func(entry fields.Entry) bool { return fields.IsOwn(entry) || takeover.Takes(entry) })
	for _, field := range []string{"data", "binaryData"} {
		for _, key := range slices.Sorted(maps.Keys(cluster.Field[map[string]any](live.Object, field))) {
			if !ours.Has(fields.Path(field, key)) {
				return key
			}
		}
	}
	return ""
}

// harmlessGroups have finalizers that only undo what the next apply would make again.
var harmlessGroups = []string{
	"cert-manager.io", "keda.sh", "external-secrets.io", "monitoring.coreos.com",
	"source.toolkit.fluxcd.io", "notification.toolkit.fluxcd.io", "image.toolkit.fluxcd.io",
}

// teardownOf returns the finalizer by which an operator acts on a deletion. It may drop a database or uninstall a
// release.
func teardownOf(live *unstructured.Unstructured) string {
	if slices.Contains(harmlessGroups, live.GroupVersionKind().Group) {
		return ""
	}
	for _, finalizer := range live.GetFinalizers() {
		if finalizer != metav1.FinalizerDeleteDependents && finalizer != metav1.FinalizerOrphanDependents {
			return finalizer
		}
	}
	return ""
}

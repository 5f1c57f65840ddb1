package fields

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"rules_krm/tools/kube/internal/cluster"
)

var (
	// overriders change the build's values by design, and would do so again after each apply.
	overriders = []string{
		"admissionsenforcer", // AKS keeps webhooks off its own namespaces.
		"pilot-discovery",    // Istio turns its webhook on once it runs.
	}
	// completers add to objects that others have applied.
	completers = append([]string{
		"cluster-policy-controller",
		"clusterrole-aggregation-controller",
		"openshift.io/image-registry-pull-secrets_service-account-controller",
		"pod-security-admission-label-synchronization-controller",
	}, overriders...)
)

// Replicas is the field that an autoscaler sets.
var Replicas = Path("spec", "replicas")

// OnlyCompletes reports whether an entry adds what controllers add, and so makes no claim to the object.
func OnlyCompletes(entry Entry) bool {
	if slices.Contains(completers, entry.Manager) {
		return true
	}
	for _, path := range Paths(SetOf(entry).Leaves()) {
		isFinalizer := len(path) == 3 && path[:2].Equals(Path("metadata", "finalizers"))
		isStatus := nameOf(path[0]) == "status"
		if !isFinalizer && !isStatus && !isKey(path) && !path.Equals(Replicas) && lastName(path) != "caBundle" {
			return false
		}
	}
	return true
}

func lastName(path fieldpath.Path) string { return nameOf(path[len(path)-1]) }

// DropWhatControllersSet takes out of a resource the fields that a controller would overwrite at once.
func DropWhatControllersSet(desired *unstructured.Unstructured) {
	kind := desired.GroupVersionKind().GroupKind().String()
	if kind == "ClusterRole.rbac.authorization.k8s.io" && desired.Object["aggregationRule"] != nil {
		delete(desired.Object, "rules")
	}
	unstructured.RemoveNestedField(desired.Object, "metadata", "annotations", "deployment.kubernetes.io/revision")
}

// IsForAController reports whether the build only holds a place for the value that the other manager has set.
func (c Conflict) IsForAController(desired *unstructured.Unstructured) bool {
	if c.Path == nil {
		return false
	}
	if slices.Contains(overriders, c.Entry.Manager) {
		return true
	}
	wanted, _ := Lookup(desired.Object, c.Path)
	list, isList := wanted.([]any)
	// Charts write a line end, in base64, where a value may not be empty.
	isBlank := wanted == nil || wanted == "" || wanted == "Cg==" || isList && len(list) == 0
	kind := desired.GroupVersionKind().GroupKind()
	switch {
	case lastName(c.Path) == "caBundle":
		return isBlank || asksForInjection(desired)
	case strings.HasPrefix(c.Entry.Manager, "kubectl"):
		return false
	case kind == cluster.Secret || kind == cluster.ConfigMap:
		return isBlank && nameOf(c.Path[0]) == "data"
	}
	isFilledLater := slices.Contains([]string{"claimRef", "imagePullSecrets", "secrets", "volumeName"}, lastName(c.Path))
	return isBlank && isFilledLater && kind.Group == ""
}

func asksForInjection(desired *unstructured.Unstructured) bool {
	for name := range desired.GetAnnotations() {
		if strings.HasPrefix(name, "cert-manager.io/inject-") || strings.HasSuffix(name, "openshift.io/inject-cabundle") {
			return true
		}
	}
	return false
}

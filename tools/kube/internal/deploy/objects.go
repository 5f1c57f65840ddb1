package deploy

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/manifest"
)

// A ref tells an object from all others in a cluster, whatever its version.
type ref struct {
	schema.GroupKind
	Namespace, Name string
}

func (r ref) String() string {
	return manifest.ID{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}.String()
}

func (r ref) name() ref { return r }

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// An object is one resource of the build.
type object struct {
	ref
	desired *unstructured.Unstructured
	// api is nil as long as the server does not serve the kind.
	api *api
	// definition is its CRD, if the build has that.
	definition *object

	isRead  bool
	verdict verdict
	// before and after are nil where there is no such state. isUnchecked means that after is a guess.
	before, after *unstructured.Unstructured
	isUnchecked   bool
	// conflict is what an apply would fail on, in a diff.
	conflict error
}

func (d *Deploy) read(text string) error {
	for _, document := range manifest.Documents(text) {
		d.Secrets.AddNested(document.Node)
		o := &object{desired: &unstructured.Unstructured{}}
		encoded, err := yaml.YAMLToJSON([]byte(document.Text))
		if err != nil || o.desired.UnmarshalJSON(encoded) != nil || o.desired.GetName() == "" || o.desired.GroupVersionKind().Version == "" {
			return diag.Errorf("%s, at line %d of the manifest, cannot be applied", document.ID, document.Line).
				WithCure("It needs a valid apiVersion, a kind and a name.")
		}
		o.ref = ref{o.desired.GroupVersionKind().GroupKind(), o.desired.GetNamespace(), o.desired.GetName()}
		if faults := append(rest.IsValidPathSegmentName(o.Name), rest.IsValidPathSegmentName(o.Namespace)...); len(faults) > 0 {
			return diag.Errorf("the name and the namespace of %s %s", o.ref, faults[0]).WithCure("Rename it.")
		}
		metadata := o.desired.Object["metadata"].(map[string]any)
		if metadata["annotations"] == nil {
			delete(metadata, "annotations")
		}
		// SetAnnotations would drop all the others if one is no text, and so hide that from the server.
		if unstructured.SetNestedField(metadata, d.owner(), "annotations", ownerAnnotation) != nil {
			return diag.Errorf("the annotations of %s are no mapping", o.ref).WithCure("Check their indentation and dashes.")
		}
		// A manifest that was saved from a cluster has these, and the server would refuse them.
		for _, field := range []string{"managedFields", "resourceVersion", "uid"} {
			delete(metadata, field)
		}
		if o.GroupKind == (schema.GroupKind{Kind: "Secret"}) {
			encodeStringData(o.desired.Object)
		}
		d.objects = append(d.objects, o)
	}
	return nil
}

// encodeStringData moves those values to data. The server does so too, but then never removes a key that the build has lost.
func encodeStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	if secret["data"] == nil {
		delete(secret, "data")
	}
	for key, value := range plain {
		if text, isText := value.(string); isText && unstructured.SetNestedField(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) == nil {
			delete(plain, key)
		}
	}
	if plain != nil && len(plain) == 0 {
		delete(secret, "stringData")
	}
}

func (o *object) text(fields ...string) string {
	text, _, _ := unstructured.NestedString(o.desired.Object, fields...)
	return text
}

// resolve gives each object its API, and the namespace that it will have.
func (d *Deploy) resolve(ctx context.Context) (err error) {
	definitions := map[schema.GroupKind]*object{}
	for _, o := range d.objects {
		if o.GroupKind == definitionKind {
			definitions[schema.GroupKind{Group: o.text("spec", "group"), Kind: o.text("spec", "names", "kind")}] = o
		}
	}
	d.byRef = map[ref]*object{}
	for _, o := range d.objects {
		if o.api, err = d.cluster.apiOf(ctx, o.desired.GroupVersionKind()); err != nil {
			return d.failureOf(o.ref, err)
		}
		// Kustomize gives a namespace to every kind that it does not know.
		if o.definition = definitions[o.GroupKind]; o.api != nil && !o.api.isNamespaced || o.definition != nil && o.definition.text("spec", "scope") == "Cluster" {
			o.Namespace = ""
		} else {
			o.Namespace = cmp.Or(o.Namespace, d.cluster.namespace)
		}
		if o.desired.SetNamespace(o.Namespace); d.byRef[o.ref] != nil {
			return diag.Errorf("the build has two resources that are the %s in the cluster", o.ref).WithCure("Remove or rename one.")
		}
		d.byRef[o.ref] = o
	}
	return nil
}

// A stage is applied whole before the next starts.
type stage int

const (
	containers stage = iota
	foundations
	settings
	workloads
	customResources
	// gatekeepers could refuse or delay the other objects before their own servers run.
	gatekeepers
	stageCount
)

var kindsOfStages = map[stage][]string{
	containers:  {"CustomResourceDefinition", "Namespace"},
	foundations: {"ClusterRole", "IngressClass", "LimitRange", "PriorityClass", "ResourceQuota", "Role", "RuntimeClass", "ServiceAccount", "StorageClass"},
	settings:    {"ClusterRoleBinding", "ConfigMap", "NetworkPolicy", "PersistentVolume", "PersistentVolumeClaim", "RoleBinding", "Secret", "Service"},
	gatekeepers: {"APIService", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"},
}

func (r ref) stage() stage {
	if strings.Contains(r.Group, ".") && !strings.HasSuffix(r.Group, ".k8s.io") {
		return customResources
	}
	for s, kinds := range kindsOfStages {
		if slices.Contains(kinds, r.Kind) {
			return s
		}
	}
	return workloads
}

// inStages keeps the order within each.
func inStages[T interface{ stage() stage }](items []T) [][]T {
	staged := make([][]T, stageCount)
	for _, item := range items {
		staged[item.stage()] = append(staged[item.stage()], item)
	}
	return staged
}

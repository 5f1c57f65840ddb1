package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/manifest"
)

// The kinds that deploys treat in ways of their own.
var (
	Claim       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	ConfigMap   = schema.GroupKind{Kind: "ConfigMap"}
	Definition  = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	Service     = schema.GroupKind{Kind: "Service"}
	Account     = schema.GroupKind{Kind: "ServiceAccount"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// IsCustom reports whether a kind is from outside Kubernetes' own groups.
func IsCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

// A Ref tells an object from all others in a cluster, whatever its version.
type Ref struct {
	schema.GroupKind
	Namespace, Name string
}

// RefOf returns that of an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// DefinedKind returns the kind that a CRD defines.
func DefinedKind(definition *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: Text(definition, "spec", "group"), Kind: Text(definition, "spec", "names", "kind")}
}

// IsEstablished reports whether a CRD can have objects.
func IsEstablished(definition *unstructured.Unstructured) bool {
	return slices.ContainsFunc(Items(definition.Object, "status", "conditions"), func(condition map[string]any) bool {
		return condition["type"] == "Established" && condition["status"] == "True"
	})
}

func (r Ref) String() string {
	return manifest.ID{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}.String()
}

// Text returns a field of an object, or "" if it is no text.
func Text(object *unstructured.Unstructured, fields ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, fields...)
	return text
}

// Field returns a field of an object without a copy, or the zero value if it is of another type.
func Field[T any](object map[string]any, fields ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(object, fields...)
	typed, _ := value.(T)
	return typed
}

// Items returns the mappings in a list of an object.
func Items(object map[string]any, fields ...string) []map[string]any {
	var items []map[string]any
	for _, item := range Field[[]any](object, fields...) {
		if mapping, isMapping := item.(map[string]any); isMapping {
			items = append(items, mapping)
		}
	}
	return items
}

// breaksYAML matches what JSON may hold as it is, and what a reader of YAML refuses or takes for the end of a line.
var breaksYAML = lazy.Regexp(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// Encode returns JSON that is YAML too, which is how the server reads an apply.
func Encode(content map[string]any) ([]byte, error) {
	text, err := json.Marshal(content)
	return breaksYAML().ReplaceAllFunc(text, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(character)[0])
	}), err
}

// Client takes "" for all namespaces.
func (c *Cluster) Client(api *API, namespace string) dynamic.ResourceInterface {
	if !api.IsNamespaced {
		namespace = ""
	}
	return c.dynamic.Resource(api.resource).Namespace(namespace)
}

// Get returns nil for an object that the server says is not there.
func Get(ctx context.Context, client dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
	found, err := client.Get(ctx, name, metav1.GetOptions{})
	if IsGone(err) {
		return nil, nil
	}
	return found, err
}

const pageSize = 500

// List returns nothing for a kind that is not served.
func (c *Cluster) List(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	api, err := c.APIOf(ctx, kind)
	if api == nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := c.Client(api, namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			all = append(all, &page.Items[i])
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return all, nil
		}
	}
}

// A Header is an object without its content.
type Header struct {
	Ref  Ref
	Meta *metav1.ObjectMeta
}

// Headers lists objects, and fetches none of the values of Secrets.
func (c *Cluster) Headers(ctx context.Context, api *API, namespace string) ([]Header, error) {
	var all []Header
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := c.metadata.Resource(api.resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, Header{Ref{api.Kind, item.Namespace, item.Name}, &item.ObjectMeta})
		}
		options.Continue = page.Continue
		if options.Continue == "" {
			return all, nil
		}
	}
}

package deploy

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"rules_krm/tools/internal/diag"
)

const (
	formatName    = "rules_krm inventory "
	formatVersion = "1"
	// maxListBytes is within the limit of a ConfigMap.
	maxListBytes = 1_000_000
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// An inventory is the ConfigMap that lists each object that a deploy may have applied, as GROUP/KIND/NAMESPACE/NAME.
type inventory struct {
	ref    ref
	client dynamic.ResourceInterface
	// stored is nil if there is none yet.
	stored *unstructured.Unstructured
	listed map[ref]bool
	// isContended means that another run has changed it since this one last saw it.
	isContended bool
	version     string
}

func openInventory(ctx context.Context, c *cluster, place string) (*inventory, error) {
	namespace, name, _ := strings.Cut(place, "/")
	if faults := append(validation.IsDNS1123Label(namespace), validation.IsDNS1123Subdomain(name)...); len(faults) > 0 {
		return nil, diag.Errorf("inventory: no ConfigMap can be %q: %s", place, faults[0]).WithCure("Write it as NAMESPACE/NAME.")
	}
	v := &inventory{ref: ref{schema.GroupKind{Kind: "ConfigMap"}, namespace, name}, client: c.dynamic.Resource(configMaps).Namespace(namespace)}
	return v, v.explain(v.load(ctx))
}

func (v *inventory) explain(err error) error {
	switch {
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return diag.Errorf("the inventory, %s, is out of reach: %v", v.ref, err).WithCure("The context's user needs that permission.")
	case apierrors.IsNotFound(err):
		return diag.Errorf("the namespace of the inventory, %s, does not exist", v.ref).WithCure("Create it, add it to the build, or name another.")
	case err != nil:
		return diag.Site{Field: "the inventory, " + v.ref.String()}.Errorf("%v", err)
	}
	return nil
}

func (v *inventory) load(ctx context.Context) (err error) {
	known := v.version
	if v.stored, err = get(ctx, v.client, v.ref.Name); err != nil {
		return err
	}
	v.noteVersion()
	if v.listed, v.isContended = map[ref]bool{}, v.isContended || v.version != known; v.stored == nil {
		return nil
	}
	data, _, _ := unstructured.NestedStringMap(v.stored.Object, "data")
	switch version, isOurs := strings.CutPrefix(data["format"], formatName); {
	case !isOurs:
		return diag.Errorf("it is there already, and is no inventory").WithCure("Give the inventory another name.")
	case version != formatVersion:
		return diag.Errorf("it has the format %s, and this release knows only %s", version, formatVersion).WithCure("Upgrade rules_krm.")
	}
	for line := range strings.FieldsSeq(data["objects"]) {
		parts := strings.Split(line, "/")
		for i := 0; i < len(parts) && err == nil; i++ {
			parts[i], err = url.PathUnescape(parts[i])
		}
		if err != nil || len(parts) != 4 || parts[1] == "" || parts[3] == "" {
			return diag.Errorf("%q is not GROUP/KIND/NAMESPACE/NAME", line).WithCure("Mend that line of its objects.")
		}
		v.listed[ref{schema.GroupKind{Group: parts[0], Kind: parts[1]}, parts[2], parts[3]}] = true
	}
	return nil
}

func (v *inventory) noteVersion() {
	if v.version = ""; v.stored != nil {
		v.version = v.stored.GetResourceVersion()
	}
}

// get returns nil for an object that is not there.
func get(ctx context.Context, client dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
	found, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

func (r ref) line() string {
	return url.PathEscape(r.Group) + "/" + url.PathEscape(r.Kind) + "/" + url.PathEscape(r.Namespace) + "/" + url.PathEscape(r.Name) + "\n"
}

func sortedRefs(refs map[ref]bool) []ref {
	return slices.SortedFunc(maps.Keys(refs), func(a, b ref) int { return strings.Compare(a.line(), b.line()) })
}

// update changes the list as it is now, so that it loses nothing that another run has added. It writes only if there is a change.
func (v *inventory) update(ctx context.Context, add, drop []ref, dryRun []string) error {
	isRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, isRace, func() error {
		if err := v.load(ctx); err != nil {
			return err
		}
		before := maps.Clone(v.listed)
		for _, r := range drop {
			delete(v.listed, r)
		}
		for _, r := range add {
			v.listed[r] = true
		}
		if maps.Equal(before, v.listed) {
			return nil
		}
		if err := v.store(ctx, dryRun); err != nil {
			return err
		}
		v.noteVersion()
		return nil
	})
}

func (v *inventory) store(ctx context.Context, dryRun []string) (err error) {
	var list strings.Builder
	for _, r := range sortedRefs(v.listed) {
		list.WriteString(r.line())
	}
	if list.Len() > maxListBytes {
		return diag.Errorf("the list of %d objects is over the limit of 1 MB", len(v.listed)).WithCure("Split the build over several deploys.")
	}
	data := map[string]any{"format": formatName + formatVersion, "objects": list.String()}
	if v.stored != nil {
		v.stored.Object["data"] = data
		v.stored, err = v.client.Update(ctx, v.stored, metav1.UpdateOptions{DryRun: dryRun, FieldManager: fieldManager})
		return err
	}
	fresh := map[string]any{"apiVersion": "v1", "kind": v.ref.Kind, "metadata": map[string]any{"name": v.ref.Name}, "data": data}
	v.stored, err = v.client.Create(ctx, &unstructured.Unstructured{Object: fresh}, metav1.CreateOptions{DryRun: dryRun, FieldManager: fieldManager})
	return err
}

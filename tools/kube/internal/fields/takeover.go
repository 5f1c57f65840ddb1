package fields

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"rules_krm/tools/kube/internal/cluster"
)

// A Takeover makes fields the deploy's own, so that the next apply removes those that the build lacks.
type Takeover struct {
	// Managers lose all their fields.
	Managers []string
	// Defaults are fields that the server has set, and that no one has.
	Defaults []fieldpath.Path
	// Labels and Annotations are the marks of an earlier owner. They are removed, whoever has them.
	Labels, Annotations []string
	// Controller removes the reference to the owner that controls the object.
	Controller bool
}

// IsEmpty reports whether there is nothing to take.
func (t Takeover) IsEmpty() bool {
	return len(t.Managers)+len(t.Defaults)+len(t.Labels)+len(t.Annotations) == 0 && !t.Controller
}

// Takes reports whether an entry's fields become the deploy's.
func (t Takeover) Takes(entry Entry) bool {
	return entry.Subresource == "" && slices.Contains(t.Managers, entry.Manager)
}

// Patch returns the merge patch that carries it out, on this very state of the object.
func (t Takeover) Patch(live *unstructured.Unstructured) ([]byte, error) {
	entries := live.GetManagedFields()
	version := live.GetAPIVersion()
	if own := slices.IndexFunc(entries, IsOwn); own >= 0 {
		version = entries[own].APIVersion
	}
	// The library takes one entry of a manager, and only if that is an update in the version of ours.
	taken := sets.New[string]()
	take := func(fields *metav1.FieldsV1) Entry {
		name := fmt.Sprint("taken ", len(taken))
		taken.Insert(name)
		return Entry{Manager: name, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: version, FieldsType: "FieldsV1", FieldsV1: fields}
	}
	for i, entry := range entries {
		if t.Takes(entry) {
			entries[i] = take(entry.FieldsV1)
		}
	}
	if len(t.Defaults) > 0 {
		text, err := fieldpath.NewSet(t.Defaults...).ToJSON()
		if err != nil {
			return nil, err
		}
		entries = append(entries, take(metav1.NewFieldsV1(string(text))))
	}
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: entries}}
	if err := csaupgrade.UpgradeManagedFields(upgraded, taken, cluster.Manager); err != nil {
		return nil, err
	}
	metadata := metadataFor(live, upgraded.ManagedFields, t.Labels, t.Annotations)
	if t.Controller {
		metadata["ownerReferences"] = otherOwners(live)
	}
	return json.Marshal(map[string]any{"metadata": metadata})
}

func otherOwners(live *unstructured.Unstructured) []metav1.OwnerReference {
	return slices.DeleteFunc(live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Controller != nil && *owner.Controller
	})
}

// ReleasePatch returns the merge patch by which the deploy gives up its fields and its annotations. All other values stay.
func ReleasePatch(live *unstructured.Unstructured, annotations []string) ([]byte, error) {
	metadata := metadataFor(live, slices.DeleteFunc(live.GetManagedFields(), IsOwn), nil, annotations)
	return json.Marshal(map[string]any{"metadata": metadata})
}

// metadataFor returns the part of a merge patch that sets the managers, and removes some labels and annotations.
func metadataFor(live *unstructured.Unstructured, entries []Entry, labels, annotations []string) map[string]any {
	metadata := map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}
	for field, keys := range map[string][]string{"labels": labels, "annotations": annotations} {
		removals := map[string]any{}
		for _, key := range keys {
			removals[key] = nil
		}
		if len(removals) > 0 {
			metadata[field] = removals
		}
	}
	return metadata
}

// Foresee returns the object as an apply after the takeover would leave it, but for the server's defaults.
// The server cannot tell that in a dry run, which does not store the takeover.
func (t Takeover) Foresee(live, desired *unstructured.Unstructured) *unstructured.Unstructured {
	isOurs := func(entry Entry) bool { return IsOwn(entry) || t.Takes(entry) }
	ours := Union(live, isOurs).Union(fieldpath.NewSet(t.Defaults...))
	theirs := Union(live, func(entry Entry) bool { return !isOurs(entry) })
	leaves := ours.Leaves()
	content := live.DeepCopy().Object
	for _, path := range Paths(ours) {
		_, isWanted := Lookup(desired.Object, path)
		isReplaced := leaves.Has(path) && !isKey(path)
		if (!isWanted && !isKey(path) || isReplaced) && !Reaches(theirs, path) {
			Remove(content, path)
		}
	}
	for field, keys := range map[string][]string{"labels": t.Labels, "annotations": t.Annotations} {
		for _, key := range keys {
			unstructured.RemoveNestedField(content, "metadata", field, key)
		}
	}
	if t.Controller {
		(&unstructured.Unstructured{Object: content}).SetOwnerReferences(otherOwners(live))
	}
	merged, _ := merge(content, runtime.DeepCopyJSON(desired.Object)).(map[string]any)
	return &unstructured.Unstructured{Object: merged}
}

// merge knows no schema. It pairs the items of two lists by their names.
func merge(old, wanted any) any {
	oldMapping, wasMapping := old.(map[string]any)
	oldList, _ := old.([]any)
	switch wanted := wanted.(type) {
	case map[string]any:
		if !wasMapping {
			return wanted
		}
		for key, value := range wanted {
			oldMapping[key] = merge(oldMapping[key], value)
		}
		return oldMapping
	case []any:
		return mergeLists(oldList, wanted)
	}
	return wanted
}

func mergeLists(old, wanted []any) []any {
	nameOfItem := func(item any) string {
		mapping, _ := item.(map[string]any)
		return cluster.Field[string](mapping, "name")
	}
	for _, item := range old {
		name := nameOfItem(item)
		i := slices.IndexFunc(wanted, func(other any) bool { return nameOfItem(other) == name })
		switch {
		case name == "":
		case i < 0:
			wanted = append(wanted, item)
		default:
			wanted[i] = merge(item, wanted[i])
		}
	}
	return wanted
}

package fields

import (
	"encoding/json"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	// Shared are fields that were also written by hand, which would keep them once the build drops them.
	Shared []fieldpath.Path
	// Labels and Annotations are the marks of an earlier owner. They are removed, whoever has them.
	Labels, Annotations []string
	// Controller removes the reference to the owner that controls the object.
	Controller bool
}

// IsEmpty reports whether there is nothing to take.
func (t Takeover) IsEmpty() bool {
	return len(t.Managers)+len(t.Defaults)+len(t.Shared)+len(t.Labels)+len(t.Annotations) == 0 && !t.Controller
}

// Takes reports whether an entry's fields become the deploy's.
func (t Takeover) Takes(entry Entry) bool {
	return entry.Subresource == "" && slices.Contains(t.Managers, entry.Manager)
}

// Settles reports whether a conflict is over a field that is taken anyway.
func (t Takeover) Settles(c Conflict) bool {
	return t.Takes(c.Entry) || isByHand(c.Entry) && slices.ContainsFunc(t.Shared, c.Path.Equals)
}

// singleFields returns those that are taken one by one.
func (t Takeover) singleFields() *fieldpath.Set {
	return fieldpath.NewSet(slices.Concat(t.Defaults, t.Shared)...)
}

// Patch returns the merge patch that carries it out, on this very state of the object.
func (t Takeover) Patch(live *unstructured.Unstructured) ([]byte, error) {
	entries := live.GetManagedFields()
	version := live.GetAPIVersion()
	if own := slices.IndexFunc(entries, IsOwn); own >= 0 {
		version = entries[own].APIVersion
	}
	var next []Entry
	var failure error
	add := func(entry Entry, set *fieldpath.Set) {
		text, err := set.ToJSON()
		failure = errors.Join(failure, err)
		entry.FieldsType, entry.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(text))
		if !set.Empty() {
			next = append(next, entry)
		}
	}
	for _, entry := range entries {
		switch {
		case t.Takes(entry):
		case isByHand(entry):
			add(entry, SetOf(entry).Difference(t.singleFields()))
		default:
			next = append(next, entry)
		}
	}
	// The library takes one entry of a manager, and only if that is an update in the version of ours.
	taken := Entry{Manager: "taken", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: version}
	add(taken, Union(live, t.Takes).Union(t.singleFields()))
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: next}}
	err := csaupgrade.UpgradeManagedFields(upgraded, sets.New(taken.Manager), cluster.Manager)
	if err := errors.Join(failure, err); err != nil {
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

// ReleasePatch returns the merge patch by which the deploy gives up its fields and its annotations. All other values
// stay.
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

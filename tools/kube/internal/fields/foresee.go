package fields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"rules_krm/tools/kube/internal/cluster"
)

// Foresee returns the object as an apply after the takeover would leave it, but for the server's defaults.
// The server cannot tell that in a dry run, which does not store the takeover.
func (t Takeover) Foresee(live, desired *unstructured.Unstructured) *unstructured.Unstructured {
	isOurs := func(entry Entry) bool { return IsOwn(entry) || t.Takes(entry) }
	ours := Union(live, isOurs).Union(t.singleFields())
	theirs := Union(live, func(entry Entry) bool { return !isOurs(entry) }).Difference(t.singleFields())
	leaves := ours.Leaves()
	content := live.DeepCopy().Object
	for _, path := range Paths(ours) {
		_, isWanted := Lookup(desired.Object, path)
		// A wanted leaf goes too, since the build replaces it whole.
		goes := !isWanted || leaves.Has(path)
		if goes && !isKey(path) && !Reaches(theirs, path) {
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

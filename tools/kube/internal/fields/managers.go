// Package fields reads which manager has which field of an object, and hands fields from one to another.
package fields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"rules_krm/tools/kube/internal/cluster"
)

// An Entry is what one manager has of an object.
type Entry = metav1.ManagedFieldsEntry

// SetOf returns the fields of an entry.
func SetOf(entry Entry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = set.FromJSON(entry.FieldsV1.GetRawReader()) // The server stores no entry that it cannot read.
	}
	return set
}

// IsApply reports whether an entry comes from server-side apply of the object itself, and not of its status or its
// scale.
func IsApply(entry Entry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// IsOwn reports whether an entry is that of a deploy.
func IsOwn(entry Entry) bool { return IsApply(entry) && entry.Manager == cluster.Manager }

// IsApplied reports whether some deploy has applied this very object, and not one that it was copied from.
func IsApplied(live metav1.Object) bool { return slices.ContainsFunc(live.GetManagedFields(), IsOwn) }

// Union returns the fields of the entries that match.
func Union(live metav1.Object, matches func(Entry) bool) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		if matches(entry) {
			all = all.Union(SetOf(entry))
		}
	}
	return all
}

// Path returns the path that goes through mappings alone.
func Path(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i] = fieldpath.FieldNameElement(name)
	}
	return path
}

// Paths lists a set. The library's own iterator panics in a loop that ends early.
func Paths(set *fieldpath.Set) (paths []fieldpath.Path) {
	set.Iterate(func(path fieldpath.Path) { paths = append(paths, path.Copy()) })
	return paths
}

// Reaches reports whether a set has a field, or anything below it.
func Reaches(set *fieldpath.Set, path fieldpath.Path) bool {
	below := set
	for _, element := range path {
		below = below.WithPrefix(element)
	}
	return set.Has(path) || !below.Empty()
}

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// beforeTracking stands for all who wrote before the server kept track, controllers too.
	beforeTracking = "before-first-apply"
)

// ClientSide returns the managers that have used client-side apply, which keeps its last manifest in an annotation.
func ClientSide(live metav1.Object) []string {
	entries := live.GetManagedFields()
	var managers []string
	if slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Manager == "kubectl-client-side-apply" }) {
		managers = append(managers, "kubectl-client-side-apply")
	}
	if live.GetAnnotations()[lastApplied] == "" {
		return managers
	}
	annotation := fieldpath.NewSet(Path("metadata", "annotations", lastApplied))
	for _, entry := range csaupgrade.FindFieldsOwners(entries, metav1.ManagedFieldsOperationUpdate, annotation) {
		if entry.Manager != beforeTracking && !slices.Contains(managers, entry.Manager) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// isByHand is true of kubectl's create, edit and the like, and of whatever wrote before the server kept track.
func isByHand(entry Entry) bool {
	isByTool := strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == beforeTracking
	return isByTool && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
}

// collections are the mappings whose keys have nothing to do with each other.
var collections = []string{"annotations", "binaryData", "data", "labels", "metadata"}

// SharedByHand returns the fields that a deploy has applied and someone had also written by hand.
// With those go the defaults within a part that the build drops, such as a probe's, which would be invalid alone.
func SharedByHand(live, desired *unstructured.Unstructured) (shared []fieldpath.Path) {
	byHand := Union(live, isByHand)
	if byHand.Empty() {
		return nil
	}
	own := Union(live, IsOwn)
	isInDroppedPart := func(path fieldpath.Path) bool {
		for length := 1; length <= len(path); length++ {
			part := path[:length]
			if _, isWanted := Lookup(desired.Object, part); !isWanted {
				return Reaches(own, part) && !slices.Contains(collections, lastName(part))
			}
		}
		return false
	}
	for _, path := range Paths(byHand) {
		if own.Has(path) || isInDroppedPart(path) {
			shared = append(shared, path)
		}
	}
	return shared
}

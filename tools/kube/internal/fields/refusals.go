package fields

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"rules_krm/tools/kube/internal/cluster"
)

// A Conflict is a field that another manager has set to another value.
type Conflict struct {
	// Entry and Path are empty if the object does not show that manager.
	Entry Entry
	Path  fieldpath.Path

	cause metav1.StatusCause
}

// Conflicts reads the server's refusal of an apply to an object.
func Conflicts(live *unstructured.Unstructured, err error) []Conflict {
	var conflicts []Conflict
	for _, cause := range cluster.Causes(err) {
		conflict := Conflict{cause: cause}
		for _, entry := range live.GetManagedFields() {
			if !strings.HasPrefix(cause.Message, fmt.Sprintf("conflict with %q", entry.Manager)) {
				continue
			}
			for _, path := range Paths(SetOf(entry)) {
				if path.String() == cause.Field {
					conflict.Entry, conflict.Path = entry, path
				}
			}
		}
		conflicts = append(conflicts, conflict)
	}
	return conflicts
}

// Refusal returns the error for just these conflicts.
func Refusal(conflicts []Conflict) error {
	var causes []metav1.StatusCause
	var parts []string
	for _, conflict := range conflicts {
		causes = append(causes, conflict.cause)
		parts = append(parts, conflict.cause.Message+": "+conflict.cause.Field)
	}
	return apierrors.NewApplyConflict(causes, strings.Join(parts, "; "))
}

// DefaultsInTheWay returns the fields that a refusal names, and that only the server has set.
// One is the rollingUpdate of a Deployment whose strategy becomes Recreate.
func DefaultsInTheWay(live, desired *unstructured.Unstructured, err error) []fieldpath.Path {
	owned := Union(live, func(Entry) bool { return true })
	var defaults []fieldpath.Path
	for _, cause := range cluster.Causes(err) {
		path := Path(strings.Split(cause.Field, ".")...)
		_, isLive := Lookup(live.Object, path)
		_, isWanted := Lookup(desired.Object, path)
		if isLive && !isWanted && !Reaches(owned, path) && !slices.ContainsFunc(defaults, path.Equals) {
			defaults = append(defaults, path)
		}
	}
	return defaults
}

package owners

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_krm/tools/kube/internal/fields"
)

// A tool is known by its field managers, or by the labels and annotations that it puts on its objects.
type tool struct {
	name                          string
	managers, labels, annotations []string
}

// Flux comes before Helm, since a HelmRelease's objects have the marks of both.
var tools = []tool{
	{
		name:     "Flux",
		managers: []string{"kustomize-controller", "helm-controller"},
		labels: []string{
			"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
			"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
		},
	},
	{
		name:        "Helm",
		managers:    []string{"helm"},
		annotations: []string{"meta.helm.sh/release-name", "meta.helm.sh/release-namespace"},
	},
	{
		name:        "Argo CD",
		managers:    []string{"argocd-controller", "argocd-application-controller"},
		labels:      []string{"argocd.argoproj.io/instance"},
		annotations: []string{"argocd.argoproj.io/tracking-id"},
	},
	{name: "kapp", managers: []string{"kapp"}, labels: []string{"kapp.k14s.io/app"}},
	{name: "kpt or Config Sync", annotations: []string{"config.k8s.io/owning-inventory"}},
	{name: "an ApplySet of kubectl", labels: []string{"applyset.kubernetes.io/part-of"}},
	{name: "Terraform", managers: []string{"HashiCorp"}},
}

// A Rival is what else manages an object.
type Rival struct {
	// Name is empty if there is none.
	Name string
	// Takeover ends its claim.
	Takeover fields.Takeover
}

// Tool finds the tools that manage an object. A mark that the resource itself has is none of theirs. desired may be
// nil.
func Tool(live, desired metav1.Object) Rival {
	var rival Rival
	for _, t := range tools {
		managers := t.managersOf(live)
		labels := foreignMarks(live, desired, "labels", t.labels)
		annotations := foreignMarks(live, desired, "annotations", t.annotations)
		rival.Takeover.Managers = append(rival.Takeover.Managers, managers...)
		rival.Takeover.Labels = append(rival.Takeover.Labels, labels...)
		rival.Takeover.Annotations = append(rival.Takeover.Annotations, annotations...)
		switch {
		case rival.Name != "":
		case len(labels) > 0:
			rival.Name = fmt.Sprintf("%s (%s: %s)", t.name, labels[0], live.GetLabels()[labels[0]])
		case len(annotations) > 0:
			rival.Name = fmt.Sprintf("%s (%s: %s)", t.name, annotations[0], live.GetAnnotations()[annotations[0]])
		case len(managers) > 0:
			rival.Name = fmt.Sprintf("%s (the field manager %s)", t.name, managers[0])
		}
	}
	return rival
}

func (t tool) managersOf(live metav1.Object) (managers []string) {
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource == "" && slices.Contains(t.managers, entry.Manager) && !onlyServes(entry) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// onlyServes is true of a tool's controller on the resources that it serves, such as Flux's on a HelmRelease.
func onlyServes(entry fields.Entry) bool {
	if fields.IsApply(entry) {
		return false
	}
	// Argo CD's also tidies the spec of an Application.
	if entry.Manager == "argocd-application-controller" && strings.HasPrefix(entry.APIVersion, "argoproj.io/") {
		return true
	}
	for _, path := range fields.Paths(fields.SetOf(entry).Leaves()) {
		top := path[:1].String()
		isFinalizer := len(path) > 1 && path[:2].String() == ".metadata.finalizers"
		if !isFinalizer && top != ".status" && top != ".operation" {
			return false
		}
	}
	return true
}

func foreignMarks(live, desired metav1.Object, field string, keys []string) (found []string) {
	marksOf := metav1.Object.GetAnnotations
	if field == "labels" {
		marksOf = metav1.Object.GetLabels
	}
	for _, key := range keys {
		value := marksOf(live)[key]
		if value == "" || desired != nil && marksOf(desired)[key] == value {
			continue
		}
		if !fields.Union(live, fields.IsOwn).Has(fields.Path("metadata", field, key)) {
			found = append(found, key)
		}
	}
	return found
}

// Appliers returns the other managers that have used server-side apply on an object, without the controllers that only
// complete it.
func Appliers(live metav1.Object) (managers []string) {
	for _, entry := range live.GetManagedFields() {
		if fields.IsApply(entry) && !fields.IsOwn(entry) && !fields.OnlyCompletes(entry) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// Controller names the object that controls another, unless a deploy has made it so.
func Controller(live metav1.Object) string {
	owner := metav1.GetControllerOf(live)
	if owner == nil || fields.Reaches(fields.Union(live, fields.IsOwn), fields.Path("metadata", "ownerReferences")) {
		return ""
	}
	return "its controller, the " + owner.Kind + " " + owner.Name
}

// Since names whoever has applied or taken an object beside a deploy, and is empty if no one has.
func Since(live metav1.Object) string {
	if name := Tool(live, nil).Name; name != "" {
		return name
	}
	managers := slices.Concat(Appliers(live), fields.ClientSide(live))
	if len(managers) > 0 {
		return "the field manager " + managers[0]
	}
	return Controller(live)
}

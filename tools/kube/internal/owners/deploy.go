// Package owners tells whose an object is, and what other tools' annotations ask for it.
package owners

import (
	"cmp"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/repository"
	"rules_krm/tools/kube/internal/fields"
)

const (
	// inventoryAnnotation has the inventory of the deploy that applied an object last, or noInventory.
	inventoryAnnotation = "rules-krm/inventory"
	noInventory         = "none"
	// With no inventory to know the deploy, each object has its label and the mark of its repository.
	deployAnnotation     = "rules-krm/deploy"
	repositoryAnnotation = "rules-krm/repository"
	// foundAnnotation is on an object that someone had made by hand before a deploy first applied it.
	foundAnnotation = "rules-krm/found"
)

// Annotations are all that a deploy adds to an object.
var Annotations = []string{inventoryAnnotation, deployAnnotation, repositoryAnnotation, foundAnnotation}

// A Deploy is a kustomize_deploy as its objects know it.
type Deploy struct {
	// Inventory is NAMESPACE/NAME, or empty.
	Inventory string
	Label     string
	Workspace *repository.Workspace
}

// Mark gives a resource the deploy's annotations. live is nil for a new object.
func (d Deploy) Mark(desired, live *unstructured.Unstructured, adopt bool) error {
	marks := map[string]string{inventoryAnnotation: cmp.Or(d.Inventory, noInventory)}
	if d.Inventory == "" {
		var earlier repository.Mark
		if live != nil {
			earlier = markOf(live)
		}
		marks[deployAnnotation] = d.Label
		marks[repositoryAnnotation] = d.Workspace.Renew(earlier).Encode()
	}
	if live != nil && !adopt && WasFound(live) {
		marks[foundAnnotation] = "true"
	}
	// SetAnnotations would drop all the others if one is no text, and so hide that from the server.
	var err error
	for _, name := range Annotations {
		unstructured.RemoveNestedField(desired.Object, "metadata", "annotations", name)
		if marks[name] != "" {
			err = errors.Join(err, unstructured.SetNestedField(desired.Object, marks[name], "metadata", "annotations", name))
		}
	}
	return err
}

func markOf(live metav1.Object) repository.Mark {
	mark, _ := repository.Parse(live.GetAnnotations()[repositoryAnnotation]) // One that is broken tells nothing.
	return mark
}

// WasFound reports whether an object was there before any deploy or client-side apply, and was not adopted.
func WasFound(live metav1.Object) bool {
	if fields.IsApplied(live) {
		return live.GetAnnotations()[foundAnnotation] != ""
	}
	return len(fields.ClientSide(live)) == 0
}

// HasApplied reports whether this deploy was the last to apply an object.
func (d Deploy) HasApplied(live metav1.Object) bool {
	annotations := live.GetAnnotations()
	if !fields.IsApplied(live) || d.OtherDeploy(live) != "" {
		return false
	}
	return d.Inventory != "" && annotations[inventoryAnnotation] == d.Inventory || annotations[deployAnnotation] == d.Label
}

// OtherInventory returns NAMESPACE/NAME of the inventory that has an object, unless that is this deploy's.
func (d Deploy) OtherInventory(live metav1.Object) string {
	inventory := live.GetAnnotations()[inventoryAnnotation]
	// Controllers and people copy annotations to objects that no deploy has applied.
	if inventory == d.Inventory || inventory == noInventory || !fields.IsApplied(live) {
		return ""
	}
	return inventory
}

// OtherDeploy names the inventory or the deploy that has an object, unless that is this one.
func (d Deploy) OtherDeploy(live metav1.Object) string {
	if inventory := d.OtherInventory(live); inventory != "" {
		return "the inventory " + inventory
	}
	label := live.GetAnnotations()[deployAnnotation]
	switch {
	case label == "" || !fields.IsApplied(live):
		return ""
	case label != d.Label:
		return "the deploy " + label
	case d.Workspace.RelationTo(markOf(live)) == repository.Other:
		return "the deploy " + label + " of " + markOf(live).String()
	}
	return ""
}

// Package reslist keeps lists of resources with indexes, so that no step has to search them, and knows where each resource was written.
package reslist

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/visible"
)

// Sites tells where each resource was written, or which entry generated it.
type Sites map[*resource.Resource]diag.Site

// Describe names a resource as kubectl users would.
func Describe(item *resource.Resource) string {
	return visible.Line(item.GetKind() + " " + strings.TrimPrefix(item.GetNamespace()+"/"+item.GetName(), "/"))
}

// A Transformer is a function that kustomize can run as a transformer.
type Transformer func(resmap.ResMap) error

// Transform implements resmap.Transformer.
func (f Transformer) Transform(resources resmap.ResMap) error { return f(resources) }

// itemsOf returns the slice inside one of kustomize's lists. Each method that adds to it first searches all of it.
func itemsOf(list resmap.ResMap) *[]*resource.Resource {
	field := reflect.ValueOf(list).Elem().FieldByName("rList")
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface().(*[]*resource.Resource)
}

// Replace fills a list with resources, and does not check that they are distinct.
func Replace(list resmap.ResMap, resources []*resource.Resource) { *itemsOf(list) = resources }

// Of returns a list of the very resources.
func Of(resources []*resource.Resource) resmap.ResMap {
	list := resmap.New()
	Replace(list, slices.Clone(resources))
	return list
}

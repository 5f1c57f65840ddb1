package render

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"

	"rules_krm/tools/internal/diag"
)

// A batch adds resources to an accumulator all at once, since each addition to it costs a pass over all that it has.
// It finds duplicates itself, so that it can name both files.
type batch struct {
	*build
	into    *bridge.Accumulator
	pending []*resource.Resource
	byName  map[string][]*resource.Resource
}

func (b *build) newBatch(into *bridge.Accumulator) *batch { return &batch{build: b, into: into} }

func (t *batch) add(resources []*resource.Resource, site diag.Site) error {
	if t.byName == nil {
		t.byName = map[string][]*resource.Resource{}
		for _, present := range contents(t.into).Resources() {
			t.byName[present.GetName()] = append(t.byName[present.GetName()], present)
		}
	}
	for _, item := range resources {
		id := item.CurId()
		for _, other := range t.byName[id.Name] {
			if other.GetKind() == id.Kind && id.Equals(other.CurId()) {
				return t.duplicate(other, item, site)
			}
		}
		t.byName[id.Name] = append(t.byName[id.Name], item)
		t.pending = append(t.pending, item)
	}
	return nil
}

func (t *batch) flush() error {
	pending := t.pending
	t.pending, t.byName = nil, nil
	if len(pending) == 0 {
		return nil
	}
	return t.into.AppendAll(t.factory.FromResourceSlice(pending))
}

// checkUnique finds resources that a transformer has given the same identity.
func (b *build) checkUnique(resources []*resource.Resource, site diag.Site) error {
	return b.newBatch(bridge.NewAccumulator()).add(resources, site)
}

func (b *build) duplicate(first, second *resource.Resource, site diag.Site) error {
	a, z := b.origins[first].String(), b.origins[second].String()
	err := site.Errorf("%s is there twice", describe(second))
	switch {
	case a == "" || z == "":
	case a == z:
		return site.Errorf("%s from %s is included twice", describe(second), a).
			WithCure("List it once, or give each copy its own namespace or name prefix.")
	default:
		err.Cause += fmt.Sprintf(", from %s and from %s", a, z)
	}
	return err.WithCure("Rename or remove one of the two.")
}

// describe names a resource as kubectl users would.
func describe(item *resource.Resource) string {
	return item.GetKind() + " " + strings.TrimPrefix(item.GetNamespace()+"/"+item.GetName(), "/")
}

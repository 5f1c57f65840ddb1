package reslist

import (
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/diag"
)

// Absorb adds a resource that the generator at site made, or merges or replaces as its behavior says.
// It returns the resource whose place it has taken, or nil.
func (l *List) Absorb(item *resource.Resource, site diag.Site) (*resource.Resource, error) {
	id, behavior := item.CurId(), item.Behavior()
	amends := behavior == types.BehaviorMerge || behavior == types.BehaviorReplace
	earlier := Of(l.Find(Named(id.Name).OfKind(id.Kind).In(id.EffectiveNamespace()))).GetMatchingResourcesByAnyId(id.Equals)
	switch {
	case len(earlier) == 0 && !amends:
		return nil, l.Add([]*resource.Resource{item}, site)
	case len(earlier) == 0:
		return nil, site.Errorf("there is no %s to %s", Describe(item), behavior).
			WithCure("Check the name and namespace against the base, or use behavior: create.")
	case !amends:
		return nil, site.Errorf("%s already exists, from %s", Describe(item), l.sites[earlier[0]]).
			WithCure("Set behavior to merge or replace, or use another name.")
	case len(earlier) > 1:
		return nil, site.Errorf("%s could be the one from %s or from %s", Describe(item), l.sites[earlier[0]], l.sites[earlier[1]]).
			WithCure("Use its current name and namespace.")
	}
	old, generated := earlier[0], new(resmap.Factory).FromResource(item)
	if l.HasClash() {
		return old, l.Whole().AbsorbAll(generated)
	}
	e := l.holders[identityOf(old)][0]
	if err := Of(earlier).AbsorbAll(generated); err != nil {
		return nil, err
	}
	l.Items()[e.position], e.item = item, item
	l.lent = append(l.lent, e)
	l.images.unseen(e)
	return old, nil
}

// TakeOutput makes a list hold what a program printed for it. A resource that was there keeps its position.
func TakeOutput(list resmap.ResMap, printed []*resource.Resource) error {
	byIdentity := make(map[identity]*resource.Resource, len(printed))
	identities := make([]identity, len(printed))
	for i, item := range printed {
		if identities[i] = identityOf(item); byIdentity[identities[i]] != nil {
			return diag.Errorf("printed %s twice", Describe(item)).WithCure("It must print each resource once.")
		}
		byIdentity[identities[i]] = item
	}
	var kept []*resource.Resource
	seen := map[identity]bool{}
	for _, item := range *itemsOf(list) {
		id := identityOf(item)
		if seen[id] {
			return diag.Errorf("was given %s twice", Describe(item)).WithCure("Rename or remove one of the two before it runs.")
		}
		if seen[id] = true; byIdentity[id] != nil {
			item.RNode, kept = byIdentity[id].RNode, append(kept, item)
		}
	}
	for i, item := range printed {
		if !seen[identities[i]] {
			kept = append(kept, item)
		}
	}
	Replace(list, kept)
	return nil
}

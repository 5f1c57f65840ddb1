package reslist

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
)

// A List is an accumulator with indexes of its resources, which it makes when they are first needed.
//
// A step that takes its resources from Find may change or empty those, and the indexes follow.
// Any other step takes Whole, after which they are made anew.
type List struct {
	*bridge.Accumulator
	sites Sites
	// config takes the place of the accumulator's own, which stays empty.
	config  *bridge.TransformerConfig
	configs *Configs

	// entries is nil while nothing is indexed. It is parallel to the accumulator's list, which may hold emptied resources.
	entries []*entry
	holders map[identity][]*entry
	// clashes counts the resources that have the identity of an earlier one.
	clashes int
	// lent holds the entries that a step may have changed.
	lent    []*entry
	indexes [aspects]*index
	images  imageFields
	// steps counts the calls of AddToHistory.
	steps int
}

// An identity is equal for the resources that kustomize takes for the same.
type identity struct{ group, version, kind, namespace, name string }

func identityOf(item *resource.Resource) identity {
	id := item.CurId()
	return identity{id.Group, id.Version, id.Kind, id.EffectiveNamespace(), id.Name}
}

type entry struct {
	item     *resource.Resource
	position int
	identity identity
	// texts is made for the first index.
	texts *[aspects][]string

	history *history
	// historyNode holds the history's text in the resource. It is nil once a step has had the resource.
	historyNode *yaml.Node
}

// NewList returns an empty one.
func NewList(sites Sites, configs *Configs) *List {
	return &List{Accumulator: bridge.NewAccumulator(), sites: sites, config: configs.Empty, configs: configs}
}

func (l *List) resMap() (resources resmap.ResMap) {
	_ = l.Transform(Transformer(func(own resmap.ResMap) error {
		resources = own
		return nil
	}))
	return resources
}

// Items returns the resources only to be looked at. Some may be empty.
func (l *List) Items() []*resource.Resource { return *itemsOf(l.resMap()) }

// Whole returns the accumulator's own list, for a step that may change any resource.
func (l *List) Whole() resmap.ResMap {
	l.DropIndexes()
	return l.resMap()
}

// DropIndexes has the indexes made anew when they are next needed.
func (l *List) DropIndexes() {
	if l.entries != nil {
		l.resMap().DropEmpties()
		*l = List{Accumulator: l.Accumulator, sites: l.sites, config: l.config, configs: l.configs}
	}
}

// refresh brings the indexes up to date.
func (l *List) refresh() {
	if l.entries == nil {
		items := l.Items()
		l.entries, l.holders = make([]*entry, 0, len(items)), make(map[identity][]*entry, len(items))
		for _, item := range items {
			l.enter(item, identityOf(item))
		}
	}
	for _, e := range l.lent {
		var now identity
		if !e.item.IsNilOrEmpty() {
			now = identityOf(e.item)
		}
		if now != e.identity {
			l.release(e)
			l.hold(e, now)
		}
		l.reindex(e)
		e.historyNode = nil
	}
	l.lent = l.lent[:0]
}

func (l *List) enter(item *resource.Resource, id identity) {
	e := &entry{item: item, position: len(l.entries)}
	l.entries = append(l.entries, e)
	l.hold(e, id)
	l.reindex(e)
	l.images.unseen(e)
}

func (l *List) hold(e *entry, id identity) {
	if e.identity = id; id != (identity{}) {
		l.clashes += min(len(l.holders[id]), 1)
		l.holders[id] = append(l.holders[id], e)
	}
}

func (l *List) release(e *entry) {
	if e.identity != (identity{}) {
		l.holders[e.identity] = slices.DeleteFunc(l.holders[e.identity], func(other *entry) bool { return other == e })
		l.clashes -= min(len(l.holders[e.identity]), 1)
	}
}

// HasClash reports whether two resources have one identity, which kustomize lets pass until it next builds a list.
func (l *List) HasClash() bool {
	l.refresh()
	return l.clashes > 0
}

// Add appends the resources of the entry at site. It finds duplicates itself, so that it can name both files.
func (l *List) Add(resources []*resource.Resource, site diag.Site) error {
	l.refresh()
	items := itemsOf(l.resMap())
	for _, item := range resources {
		id := identityOf(item)
		if earlier := l.holders[id]; len(earlier) > 0 {
			return l.sites.duplicate(earlier[0].item, item, site)
		}
		*items = append(*items, item)
		l.enter(item, id)
	}
	return nil
}

// holding runs a method of the accumulator, which meanwhile has only some of the resources.
func (l *List) holding(some []*resource.Resource, method func() error) error {
	items := itemsOf(l.resMap())
	all := *items
	*items = some
	defer func() { *itemsOf(l.resMap()) = all }()
	return method()
}

// MergeSettings takes the configurations and vars of a base, and leaves it its resources.
func (l *List) MergeSettings(base *List) error {
	if err := l.AddConfig(base.config); err != nil {
		return err
	}
	return base.holding(nil, func() error { return l.holding(nil, func() error { return l.MergeAccumulator(base.Accumulator) }) })
}

// Renew does what kustomize does after a component. It merges the result into an empty accumulator,
// which checks the identities and reorders the field specs.
func (l *List) Renew(site diag.Site) (err error) {
	if l.HasClash() {
		return l.sites.CheckUnique(l.Whole().Resources(), site)
	}
	l.config, err = l.configs.merge(l.configs.Empty, l.config)
	return err
}

// AddVars marks the resource that each var reads.
func (l *List) AddVars(vars []types.Var) error {
	for i, v := range vars {
		query := Identifying(resid.NewResIdWithNamespace(v.ObjRef.GVK(), v.ObjRef.Name, v.ObjRef.Namespace))
		if err := l.holding(l.Find(query), func() error { return l.MergeVars(vars[i : i+1]) }); err != nil {
			return err
		}
	}
	return nil
}

// CheckUnique finds resources that a transformer has given the same identity.
func (s Sites) CheckUnique(resources []*resource.Resource, site diag.Site) error {
	seen := make(map[identity]*resource.Resource, len(resources))
	for _, item := range resources {
		id := identityOf(item)
		if seen[id] != nil {
			return s.duplicate(seen[id], item, site)
		}
		seen[id] = item
	}
	return nil
}

func (s Sites) duplicate(first, second *resource.Resource, site diag.Site) error {
	a, z := s[first].String(), s[second].String()
	err := site.Errorf("%s is there twice", Describe(second))
	switch {
	case a == "" || z == "":
	case a == z:
		return site.Errorf("%s from %s is included twice", Describe(second), a).
			WithCure("List it once, or give each copy its own namespace or name prefix.")
	default:
		err.Cause += fmt.Sprintf(", from %s and from %s", a, z)
	}
	return err.WithCure("Rename or remove one of the two.")
}

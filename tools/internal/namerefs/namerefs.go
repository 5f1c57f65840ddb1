// Package namerefs updates references to renamed resources.
//
// Kustomize's own loop offers every resource for every field, and visits the referrers in random order.
package namerefs

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/yamltext"
)

// An Index narrows the resources that a name reference may mean, before kustomize's filter picks one.
type Index struct {
	resources     []*resource.Resource
	config        *bridge.TransformerConfig
	filtersByKind map[resid.Gvk][]nameref.Filter
	// ids and previous hold the current identity and the former ones of each resource.
	ids      []resid.ResId
	previous [][]resid.ResId
	// byOldName lists the resources that once had a name. Only those are ever picked.
	byOldName map[string][]int
	// groups holds those by namespaces and likeness, for the names in grouped.
	groups  map[groupKey]map[string]*class
	grouped map[string]bool
	// moves lists, for each original namespace and each that it became, a resource for each way to write the latter.
	// The filter asks whether any candidate began in a namespace, so one of them has to be among its candidates.
	moves map[string]map[string][]int
}

// NewIndex indexes resources that have their final names. The config says which fields refer to which kinds.
func NewIndex(resources []*resource.Resource, config *bridge.TransformerConfig) *Index {
	x := &Index{
		resources: resources, config: config, ids: make([]resid.ResId, len(resources)), previous: make([][]resid.ResId, len(resources)),
		filtersByKind: map[resid.Gvk][]nameref.Filter{}, byOldName: map[string][]int{}, moves: map[string]map[string][]int{},
		groups: map[groupKey]map[string]*class{}, grouped: map[string]bool{},
	}
	for i, item := range resources {
		x.ids[i], x.previous[i] = item.CurId(), item.PrevIds()
		for _, old := range x.previous[i] {
			if namesakes := x.byOldName[old.Name]; len(namesakes) == 0 || namesakes[len(namesakes)-1] != i {
				x.byOldName[old.Name] = append(namesakes, i)
			}
		}
		from, to := x.original(i).EffectiveNamespace(), x.ids[i].EffectiveNamespace()
		if x.moves[from] == nil {
			x.moves[from] = map[string][]int{}
		}
		if !slices.ContainsFunc(x.moves[from][to], func(other int) bool { return x.ids[other].Namespace == x.ids[i].Namespace }) {
			x.moves[from][to] = append(x.moves[from][to], i)
		}
	}
	return x
}

func (x *Index) original(position int) resid.ResId {
	if len(x.previous[position]) > 0 {
		return x.previous[position][0]
	}
	return x.ids[position]
}

// PreviousIDs returns what the resource at a position of the list has been, oldest first.
func (x *Index) PreviousIDs(position int) []resid.ResId { return x.previous[position] }

// filtersFor returns a filter for each field of a kind that may hold a name.
func (x *Index) filtersFor(kind resid.Gvk) []nameref.Filter {
	filters, known := x.filtersByKind[kind]
	if !known {
		for _, target := range x.config.NameReference {
			for _, field := range target.Referrers {
				if kind.IsSelected(&field.Gvk) {
					filters = append(filters, nameref.Filter{NameFieldToUpdate: field, ReferralTarget: target.Gvk})
				}
			}
		}
		x.filtersByKind[kind] = filters
	}
	return filters
}

// Fix updates the references that the resource at a position of the list holds.
func (x *Index) Fix(position int) error {
	referrer, filters := x.resources[position], x.filtersFor(x.original(position).Gvk)
	if len(filters) == 0 {
		return nil
	}
	v, err := x.viewFrom(position)
	if err != nil {
		return err
	}
	for _, filter := range filters {
		if !yamltext.LacksPath(referrer.YNode(), filter.NameFieldToUpdate.Path) {
			filter.Referrer = referrer
			if err := v.apply(filter); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply runs a filter. It tries each candidate on each value of a field, so several values are given to it one by one.
func (v *view) apply(filter nameref.Filter) error {
	var fields []*yaml.Node
	spec := filter.NameFieldToUpdate
	spec.Gvk = resid.Gvk{}
	err := filter.Referrer.PipeE(fieldspec.Filter{FieldSpec: spec, SetValue: func(value *yaml.RNode) error {
		if node := value.YNode(); node.Kind == yaml.SequenceNode && !yamltext.IsNull(node) {
			for _, item := range node.Content {
				fields = append(fields, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{item}})
			}
		} else {
			fields = append(fields, node)
		}
		return nil
	}})
	if err != nil {
		return err
	}
	if len(fields) < 2 || strings.HasSuffix(spec.Path, "roleRef/name") || strings.Contains(spec.Path, `\`) {
		return v.run(filter, filter.Referrer, fields...)
	}
	key := strings.ReplaceAll(spec.Path, "[]", "")
	filter.NameFieldToUpdate.Path = strings.ReplaceAll(key+"/", "/", `\/`)
	id, holder := v.ids[v.referrer], &resource.Resource{RNode: *yaml.NewMapRNode(nil)}
	holder.SetGvk(id.Gvk)
	holder.YNode().Content = append(holder.YNode().Content, yaml.NewStringRNode(yaml.MetadataField).YNode(),
		yaml.NewMapRNode(&map[string]string{yaml.NameField: id.Name, yaml.NamespaceField: id.Namespace}).YNode(), yaml.NewStringRNode(key+"/").YNode(), nil)
	for _, field := range fields {
		holder.YNode().Content[len(holder.YNode().Content)-1] = field
		if err := v.run(filter, holder, field); err != nil {
			return err
		}
	}
	return nil
}

func (v *view) run(filter nameref.Filter, holder *resource.Resource, fields ...*yaml.Node) error {
	var chosen []int
	for _, field := range fields {
		chosen = v.addCandidates(chosen, field)
	}
	slices.Sort(chosen)
	var candidates []*resource.Resource
	for _, i := range slices.Compact(chosen) {
		candidates = append(candidates, v.resources[i])
		// Each further referrer would copy the list of all before it.
		annotations := yamltext.Annotations(v.resources[i].YNode())
		if referrers := yamltext.Field(annotations, bridge.ReferredToBy); referrers != nil && len(referrers.Value) > 200 {
			referrers.Value = "more"
		}
	}
	filter.ReferralCandidates = reslist.Of(candidates)
	return holder.ApplyFilter(filter)
}

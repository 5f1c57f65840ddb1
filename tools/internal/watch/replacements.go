package watch

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/yamltext"
)

// A Reading comes before a value of a resource is copied elsewhere.
type Reading struct{ Resource *resource.Resource }

// A Replacement is one that has been applied.
type Replacement struct {
	Entry
	// Own is its place in the entry, or in a file.
	Own diag.Site
	// Source is a copy of the node that was read, without its children's. It is nil for a sourceValue.
	Source *yaml.Node
	// Text is what was written, if that is a scalar.
	Text    string
	Targets []Target
}

// A Target is one of a replacement's targets.
type Target struct {
	diag.Site
	*types.TargetSelector
	Resources []*resource.Resource
	// Rejected tells that only reject has kept it from selecting any.
	Rejected bool
	Fields   []Field
}

// A Field is a node of a resource.
type Field struct {
	Resource *resource.Resource
	Node     *yaml.Node
	// Within means that the node is text which holds YAML or JSON, and that only a part of it was set.
	Within bool
}

// replace applies replacements one by one, as the filter itself would.
func (s *Step) replace(all []types.Replacement) error {
	sites := s.replacementSites(len(all))
	for i, r := range all {
		event := Replacement{Entry: s.entry, Own: sites[i]}
		size.Working.Store(&event.Own)
		var source []reslist.Query
		if r.Source != nil {
			source = append(source, reslist.Identifying(r.Source.ResId).OfKind(r.Source.Kind))
		}
		var targets []reslist.Query
		for j, selector := range r.Targets {
			targets = append(targets, queryOf(selector))
			event.Targets = append(event.Targets, Target{Site: item(event.Own, yamltext.Field(event.Own.Node, "targets"), j), TargetSelector: selector})
		}
		holder := s.read(r, s.list.Find(source...), &event)
		// The filter reads the source once, and tries each target on all resources.
		atOnce := max(len(targets), 1)
		if atOnce > 1 && !slices.ContainsFunc(r.Targets, mayRename) && !slices.Contains(s.list.Find(targets...), holder) {
			atOnce = 1
		}
		for j := 0; j == 0 || j < len(targets); j += atOnce {
			part, end := r, min(j+atOnce, len(targets))
			part.Targets = r.Targets[j:end]
			s.find(slices.Concat(source, targets[j:end])...)
			if err := s.applyTargets(part, event, event.Targets[j:end]); err != nil {
				return err
			}
		}
		tell(s.observers, event)
	}
	return nil
}

func queryOf(target *types.TargetSelector) reslist.Query {
	if target == nil || slices.ContainsFunc(target.Reject, func(reject *types.Selector) bool { return reject == nil || !reslist.IsValid(reject) }) {
		return nil
	}
	return reslist.Selecting(target.Select)
}

// mayRename reports whether a target could change which resource a source selects.
func mayRename(target *types.TargetSelector) bool {
	return target == nil || len(target.FieldPaths) == 0 || slices.ContainsFunc(target.FieldPaths, func(path string) bool {
		return !slices.ContainsFunc([]string{"spec.", "data.", "stringData.", "metadata.labels.", "metadata.annotations."}, func(start string) bool {
			return strings.HasPrefix(path, start) && !strings.Contains(path, "config.kubernetes.io")
		})
	})
}

func (s *Step) applyTargets(r types.Replacement, event Replacement, targets []Target) error {
	resources, value := s.Resources(), size.Of(event.Source)+size.Size(len(event.Text))
	before := make([][]Field, len(targets))
	for j := range targets {
		t := &targets[j]
		t.pick(resources)
		// A field that says which item is meant may be the one that is set.
		before[j] = t.lookUp(func(path string) bool { return strings.ContainsAny(path, "=*") })
		if t.TargetSelector != nil {
			if err := s.budget.Spend(value * size.Size(max(len(t.Resources)*len(t.FieldPaths), len(before[j])))); err != nil {
				return diag.Site{File: t.File, Line: t.Line, Field: t.Field}.Wrap(err)
			}
		}
	}
	if err := s.ResMap.ApplyFilter(replacement.Filter{Replacements: []types.Replacement{r}}); err != nil || len(s.observers) == 0 {
		return err
	}
	for j := range targets {
		t := &targets[j]
		if len(t.Resources) == 0 && j > 0 {
			t.pick(resources) // An earlier target may have renamed what this one selects.
		}
		t.Fields = t.lookUp(func(string) bool { return true })
		isKnown := map[Field]bool{}
		for _, field := range t.Fields {
			isKnown[field] = true
		}
		t.Fields = append(t.Fields, slices.DeleteFunc(before[j], func(field Field) bool { return isKnown[field] })...)
	}
	return nil
}

// item returns the site of an item of a list, or else the site above.
func item(above diag.Site, list *yaml.Node, index int) diag.Site {
	if list != nil && list.Kind == yaml.SequenceNode && index < len(list.Content) {
		above.Line, above.Node = list.Content[index].Line, yamltext.Value(list.Content[index])
	}
	return above
}

// replacementSites follows the entries of the list, of which one with a path stands for all that its file has.
func (s *Step) replacementSites(count int) (sites []diag.Site) {
	list, files := cmp.Or(yamltext.Field(s.entry.Node, "replacements"), s.entry.Node, &yaml.Node{}), s.entry.Documents
	for i, entry := range list.Content {
		if yamltext.Text(entry, "path") == "" || len(files) == 0 {
			sites = append(sites, item(s.entry.Site, list, i))
			continue
		}
		root := yamltext.Value(files[0].Node)
		file := diag.Site{File: files[0].File, Line: root.Line, Node: root}
		if files = files[1:]; root.Kind != yaml.SequenceNode {
			sites = append(sites, file)
			continue
		}
		for j := range root.Content {
			sites = append(sites, item(file, root, j))
		}
	}
	if len(sites) != count {
		return slices.Repeat([]diag.Site{{File: s.entry.File, Line: s.entry.Line}}, count)
	}
	return sites
}

// read finds a replacement's source, and returns the resource that has it. Where there is none, the filter will say so.
func (s *Step) read(r types.Replacement, resources []*resource.Resource, event *Replacement) *resource.Resource {
	if r.SourceValue != nil || r.Source == nil {
		event.Text = *cmp.Or(r.SourceValue, new(string))
		return nil
	}
	for _, item := range resources {
		if !slices.ContainsFunc(idsOf(item), func(id resid.ResId) bool { return id.IsSelectedBy(r.Source.ResId) }) {
			continue
		}
		tell(s.observers, Reading{item})
		found, _ := item.Pipe(yaml.Lookup(utils.SmarterPathSplitter(cmp.Or(r.Source.FieldPath, types.DefaultReplacementFieldPath), ".")...))
		if found.IsNil() {
			return item
		}
		event.Source, event.Text = new(*found.YNode()), found.YNode().Value
		if options := r.Source.Options; options != nil && options.Delimiter != "" {
			if parts := strings.Split(event.Text, options.Delimiter); options.Index >= 0 && options.Index < len(parts) {
				event.Text = parts[options.Index]
			}
		}
		return item
	}
	return nil
}

func idsOf(item *resource.Resource) []resid.ResId {
	ids, _ := bridge.MakeResIds(&item.RNode)
	return ids
}

func matchesMetadata(item *resource.Resource, selector *types.Selector) bool {
	if selector.AnnotationSelector != "" {
		if matches, _ := item.MatchesAnnotationSelector(selector.AnnotationSelector); !matches {
			return false
		}
	}
	if selector.LabelSelector != "" {
		if matches, _ := item.MatchesLabelSelector(selector.LabelSelector); !matches {
			return false
		}
	}
	return true
}

// pick selects as the filter does, which reports a target that is not valid.
func (t *Target) pick(resources []*resource.Resource) {
	if t.TargetSelector == nil || t.Select == nil || slices.Contains(t.Reject, nil) {
		return
	}
	patterns, err := types.NewTargetSelectorRegex(t.TargetSelector)
	if err != nil {
		return
	}
	for _, item := range resources {
		switch ids := idsOf(item); {
		case !slices.ContainsFunc(ids, patterns.Selects) || !matchesMetadata(item, t.Select):
		case patterns.RejectsAny(ids) || slices.ContainsFunc(t.Reject, func(reject *types.Selector) bool {
			return reject.AnnotationSelector+reject.LabelSelector != "" && matchesMetadata(item, reject)
		}):
			t.Rejected = true
		default:
			t.Resources = append(t.Resources, item)
		}
	}
}

func (t Target) lookUp(include func(path string) bool) (fields []Field) {
	for _, item := range t.Resources {
		for _, path := range t.FieldPaths {
			if !include(path) {
				continue
			}
			fields = append(fields, fieldsAt(item, utils.SmarterPathSplitter(path, "."))...)
		}
	}
	return fields
}

func fieldsAt(item *resource.Resource, path []string) (fields []Field) {
	if found, err := item.Pipe(&yaml.PathMatcher{Path: path}); err == nil && len(found.Content()) > 0 {
		for _, node := range found.Content() {
			fields = append(fields, Field{item, node, false})
		}
		return fields
	}
	for end := 1; end < len(path); end++ {
		if found, _ := item.Pipe(yaml.Lookup(path[:end]...)); !found.IsNil() && found.YNode().Kind == yaml.ScalarNode {
			return []Field{{item, found.YNode(), true}}
		}
	}
	return nil
}

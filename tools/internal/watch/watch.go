// Package watch stands between the resources and those of kustomize's transformers that select some of them.
// It hands a transformer only what it can select, and tells observers what it selects and writes.
package watch

import (
	"slices"

	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/yamltext"
)

// An Observer is told of each event in a build.
type Observer interface{ Observe(Event) }

// An Event is a Selection, a Merge, an Edit, an Images, a Reading, a Replacement or a Substitution.
type Event interface{ isEvent() }

func (Selection) isEvent()    {}
func (Merge) isEvent()        {}
func (Edit) isEvent()         {}
func (Images) isEvent()       {}
func (Reading) isEvent()      {}
func (Replacement) isEvent()  {}
func (Substitution) isEvent() {}

// An Entry is the entry of a kustomization, or the config, that a transformer comes from.
type Entry struct {
	diag.Site
	// Documents holds the YAML that it has read, from files and from its own text.
	Documents   []diag.Site
	InComponent bool
}

// A Selection is what a patch's target has selected, before the patch is applied.
type Selection struct {
	Entry
	Target    types.Selector
	Resources []*resource.Resource
}

// A Merge is a strategic-merge patch that has been applied to one resource.
type Merge struct {
	Entry
	Patch diag.Site
	// Resource is empty if the patch has deleted it.
	Resource *resource.Resource
	// Before is a copy of the resource as it was.
	Before *yaml.Node
}

// An Edit is a JSON 6902 patch that has been applied to one resource.
type Edit struct {
	Entry
	// Patch has no Node if only a JSON parser can read it.
	Patch    diag.Site
	Resource *resource.Resource
}

// A Step is the list of resources as one transformer sees it.
type Step struct {
	// ResMap holds what the transformer can select at the moment.
	resmap.ResMap
	list      *reslist.List
	budget    *size.Budget
	entry     Entry
	observers []Observer
	patches   *patchIndex

	// targets are the resources that the current patch applies to.
	targets []target
	// patch is the current strategic-merge patch, if it is one.
	patch *diag.Site
	// images gathers what the two passes of the image transformer do.
	images               *Images
	isObserved, hadClash bool
	// restoreHistory is set while a JSON patch runs without the history, which it would print and parse.
	restoreHistory func()
}

type target struct {
	*resource.Resource
	// root stays whole when a patch that fails empties the resource.
	root, before *yaml.Node
}

// NewStep returns the list to hand to a transformer, or nil if the transformer may change any resource.
func NewStep(transformer resmap.Transformer, list *reslist.List, entry Entry, budget *size.Budget, observers []Observer) *Step {
	s := &Step{ResMap: resmap.New(), list: list, budget: budget, entry: entry, observers: observers}
	switch transformer := transformer.(type) {
	case *bridge.ImageTransformer:
		s.ResMap = reslist.Of(list.FindImage(transformer.ImageTag.Name, transformer.FieldSpecs))
	case *bridge.ReplicaTransformer:
		s.find(reslist.Named(transformer.Replica.Name))
	case *bridge.PatchTransformer, *bridge.JSONPatchTransformer, *bridge.MergePatchTransformer, *bridge.ReplacementTransformer:
		s.isObserved = true
	default:
		return nil
	}
	return s
}

// Unobserved returns the resources that the transformer may have changed without telling observers where the values came from.
func (s *Step) Unobserved() []*resource.Resource {
	if s.isObserved {
		return nil
	}
	return s.Resources()
}

func (s *Step) find(queries ...reslist.Query) {
	s.hadClash = s.list.HasClash()
	s.ResMap = reslist.Of(s.list.Find(queries...))
}

func tell(observers []Observer, event Event) {
	for _, observer := range observers {
		observer.Observe(event)
	}
}

func (s *Step) aimAt(resources []*resource.Resource) {
	s.targets = s.targets[:0]
	for _, item := range resources {
		s.targets = append(s.targets, target{Resource: item, root: item.YNode()})
	}
}

func (s *Step) beginMerge(patch *diag.Site) {
	s.patch = patch
	for i := range s.targets {
		if t := &s.targets[i]; t.before == nil && len(s.observers) > 0 {
			t.before = yaml.CopyYNode(t.root)
		}
	}
}

// Select implements resmap.ResMap. A patch with a target calls it.
func (s *Step) Select(selector types.Selector) ([]*resource.Resource, error) {
	s.find(reslist.Selecting(&selector))
	selected, err := s.ResMap.Select(selector)
	if err != nil {
		return nil, err
	}
	for _, document := range s.entry.Documents {
		if err := s.budget.Spend(size.Of(document.Node) * size.Size(len(selected))); err != nil {
			return nil, err
		}
	}
	s.aimAt(selected)
	tell(s.observers, Selection{s.entry, selector, selected})
	if len(s.entry.Documents) == 1 && onlyWrites(yamltext.Value(s.entry.Documents[0].Node)) {
		s.restoreHistory = s.list.SetHistoryAside()
	}
	return selected, nil
}

// onlyWrites reports whether a document is a JSON patch that reads no value.
func onlyWrites(patch *yaml.Node) bool {
	return patch != nil && patch.Kind == yaml.SequenceNode && !slices.ContainsFunc(patch.Content, func(operation *yaml.Node) bool {
		return !slices.Contains([]string{"add", "remove", "replace"}, yamltext.Text(operation, "op"))
	})
}

// GetById implements resmap.ResMap. Each strategic-merge patch without a target calls it, once the one before is done.
func (s *Step) GetById(id resid.ResId) (*resource.Resource, error) { //nolint:revive // The interface has this name.
	s.Finish()
	s.find(reslist.Named(id.Name).OfKind(id.Kind).In(id.EffectiveNamespace()))
	found, err := s.ResMap.GetById(id)
	if s.patch = s.index().next(id.Kind, id.Name, nil); err == nil {
		s.aimAt([]*resource.Resource{found})
		s.beginMerge(s.patch)
	}
	return found, err
}

// ApplySmPatch implements resmap.ResMap.
func (s *Step) ApplySmPatch(selected *resource.IdSet, patch *resource.Resource) error {
	s.beginMerge(s.index().next(patch.GetKind(), patch.GetName(), patch.YNode()))
	if s.hadClash {
		return s.list.Whole().ApplySmPatch(selected, patch)
	}
	if err := s.ResMap.ApplySmPatch(selected, patch); err != nil || !s.list.HasClash() {
		return err
	}
	// Kustomize builds the whole list anew after the patch, and so fails on any clash.
	return s.list.Whole().ApplySmPatch(resource.MakeIdSet(nil), patch)
}

// ApplyFilter implements resmap.ResMap.
func (s *Step) ApplyFilter(filter kio.Filter) error {
	if filter, isReplacement := filter.(replacement.Filter); isReplacement {
		return s.replace(filter.Replacements)
	}
	if len(s.observers) > 0 {
		switch filter := filter.(type) {
		case imagetag.LegacyFilter:
			return s.setContainerImages(filter)
		case imagetag.Filter:
			return s.setOtherImages(filter)
		}
	}
	return s.ResMap.ApplyFilter(filter)
}

// Finish reports the last patch. Call it once the transformer has succeeded.
func (s *Step) Finish() {
	if s.restoreHistory != nil {
		s.restoreHistory()
	}
	for _, t := range s.targets {
		switch {
		case s.patch != nil:
			tell(s.observers, Merge{s.entry, *s.patch, t.Resource, t.before})
		case len(s.entry.Documents) > 0:
			tell(s.observers, Edit{s.entry, s.entry.Documents[0], t.Resource})
		default:
			tell(s.observers, Edit{s.entry, diag.Site{File: s.entry.File, Line: s.entry.Line}, t.Resource})
		}
	}
	if s.patch != nil {
		s.index().done(s.patch)
	}
	s.targets, s.patch = s.targets[:0], nil
}

// A Failure is where a patch stood when its transformer failed.
type Failure struct {
	// Resource is nil if the patch did not get as far as one. Root is that resource, which the failure may have emptied.
	Resource *resource.Resource
	Root     *yaml.Node
	// Patch is set for a strategic-merge patch.
	Patch *diag.Site
}

// Failure is for a transformer that has failed. A patch empties the resource that it fails on, unless it crashes.
func (s *Step) Failure() Failure {
	for _, t := range slices.Backward(s.targets) {
		if t.IsNilOrEmpty() || len(s.targets) == 1 {
			return Failure{t.Resource, t.root, s.patch}
		}
	}
	return Failure{Patch: s.patch}
}

// A patchIndex finds a patch's place, from the copy of it that kustomize has read for itself.
type patchIndex struct {
	waiting map[[2]string][]*diag.Site
	unknown *diag.Site
}

func identify(node *yaml.Node) [2]string {
	return [2]string{yamltext.Text(node, yaml.KindField), yamltext.Text(yamltext.Field(node, yaml.MetadataField), yaml.NameField)}
}

func (s *Step) index() *patchIndex {
	if s.patches == nil {
		s.patches = &patchIndex{waiting: map[[2]string][]*diag.Site{}, unknown: &diag.Site{File: s.entry.File, Line: s.entry.Line}}
		for _, document := range s.entry.Documents {
			for _, node := range yamltext.Inlined(document.Node) {
				s.patches.waiting[identify(node)] = append(s.patches.waiting[identify(node)], &diag.Site{File: document.File, Line: node.Line, Node: node})
			}
		}
	}
	return s.patches
}

// next returns the first patch of a kind and a name that is yet to be applied. content tells several apart, and may be nil.
func (x *patchIndex) next(kind, name string, content *yaml.Node) *diag.Site {
	namesakes := x.waiting[[2]string{kind, name}]
	if len(namesakes) == 0 {
		return x.unknown
	}
	return namesakes[max(0, slices.IndexFunc(namesakes, func(site *diag.Site) bool { return content == nil || yamltext.Equal(site.Node, content) }))]
}

func (x *patchIndex) done(patch *diag.Site) {
	x.waiting[identify(patch.Node)] = slices.DeleteFunc(x.waiting[identify(patch.Node)], func(site *diag.Site) bool { return site == patch })
}

package render

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/explain"
	"rules_krm/tools/internal/findings"
	"rules_krm/tools/internal/loader"
	"rules_krm/tools/internal/namerefs"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/transformers"
	"rules_krm/tools/internal/watch"
	"rules_krm/tools/internal/yamltext"
)

// finalize does what only the root kustomization does, and prints the manifest.
func (l *layer) finalize(accumulated *reslist.List, result *Result) error {
	hasher := &bridge.HashTransformer{}
	files := l.files.Loader(l.site(), loader.Patch)
	if err := hasher.Config(l.helpers(files), nil); err != nil {
		return err
	}
	resources, history := accumulated.Whole(), findings.History{}
	followMetadata := func(all []*resource.Resource, site diag.Site) {
		l.tracker.Fix(l.site(), slices.Collect(maps.Keys(l.Annotations))...)
		l.tracker.Leave(nil, all, site)
	}
	for _, step := range []struct {
		run    reslist.Transformer
		follow func([]*resource.Resource, diag.Site)
	}{
		{hasher.Transform, l.tracker.Rename},
		{func(all resmap.ResMap) error {
			return l.fixNameReferences(all.Resources(), accumulated.Config(), history)
		}, l.tracker.Refer},
		{func(all resmap.ResMap) error {
			return l.resolveVars(all.Resources(), accumulated)
		}, nil},
		{l.dropLocalConfigs, nil},
		{l.sort, nil},
		{l.finalizeMetadata, followMetadata},
	} {
		if err := l.apply(transformer{Transformer: step.run, files: files}, resources); err != nil {
			return err
		}
		if step.follow != nil {
			step.follow(resources.Resources(), l.file.Field("buildMetadata"))
		}
	}
	if err := l.print(resources.Resources(), result); err != nil || l.checker == nil {
		return err
	}
	// The CLI may never have needed a custom schema that is broken.
	_ = l.guard.Attempt(l.site(), func() error {
		l.checker.Finish(resources.Resources(), history, l.sites, accumulated.Config())
		return nil
	})
	return nil
}

func (l *layer) print(resources []*resource.Resource, result *Result) (err error) {
	var printer emit.Printer
	for _, item := range resources {
		l.Secrets.AddResource(item.YNode())
		result.Releases = append(result.Releases, l.releases[l.sites[item]])
		if err := l.guard.Attempt(l.sites[item], func() error { return printer.Print(&item.RNode) }); err != nil {
			return explain.Unprintable(err, item, l.sites[item])
		}
		if l.tracker != nil {
			if result.Blame, err = l.tracker.Annotate(result.Blame, item, printer.Last()); err != nil {
				return err
			}
		}
	}
	result.Manifest = printer.Bytes()
	return nil
}

func (l *layer) fixNameReferences(resources []*resource.Resource, config *bridge.TransformerConfig, history findings.History) error {
	index := namerefs.NewIndex(resources, config)
	for i, referrer := range resources {
		history[referrer] = index.PreviousIDs(i)
		if err := l.guard.Attempt(l.sites[referrer], func() error { return index.Fix(i) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) resolveVars(resources []*resource.Resource, accumulated *reslist.List) error {
	vars := accumulated.Vars()
	if len(vars) == 0 {
		return nil
	}
	return watch.Substitute(resources, vars, l.varSites, l.observers, func() error {
		grow := func(bytes int) error { return l.budget.Spend(size.Size(bytes)) }
		unused, err := transformers.ResolveVars(resources, vars, accumulated.Config().VarReference, l.varSites, grow)
		if len(unused) > 0 {
			l.warn(diag.Errorf("well-defined vars that were never replaced: %s", strings.Join(unused, ",")))
		}
		return err
	})
}

func (l *layer) dropLocalConfigs(resources resmap.ResMap) error {
	var kept []*resource.Resource
	for _, item := range resources.Resources() {
		if item.IsNilOrEmpty() {
			continue
		}
		local, err := isLocalConfig(item)
		if err != nil {
			return l.sites[item].Errorf("this resource has lost its kind or its name").WithCure("Check the patches that apply to it.")
		}
		if !local {
			kept = append(kept, item)
		}
	}
	if err := l.sites.CheckUnique(kept, l.site()); err != nil || len(kept) == resources.Size() {
		return err
	}
	reslist.Replace(resources, kept)
	return nil
}

func isLocalConfig(item *resource.Resource) (bool, error) {
	metadata := yamltext.Field(item.YNode(), yaml.MetadataField)
	// This spares most resources the copy of their metadata below.
	if yamltext.IsSet(yamltext.Field(item.YNode(), yaml.KindField)) && yamltext.IsSet(yamltext.Field(metadata, yaml.NameField)) &&
		yamltext.Field(yamltext.Field(metadata, yaml.AnnotationsField), konfig.IgnoredByKustomizeAnnotation) == nil {
		return false, nil
	}
	validated, err := item.GetValidatedMetadata()
	local, marked := validated.Annotations[konfig.IgnoredByKustomizeAnnotation]
	return marked && local != "false", err
}

func (l *layer) sort(resources resmap.ResMap) error {
	options := types.SortOptions{Order: types.LegacySortOrder}
	if l.file.SortOptions != nil {
		options = *l.file.SortOptions
	}
	sorter := bridge.SortTransformer{SortOptions: &options}
	refill := &refill{ResMap: resources}
	if err := l.guard.Attempt(l.file.Field("sortOptions"), func() error { return sorter.Transform(refill) }); err != nil {
		return err
	}
	if refill.pending != nil {
		reslist.Replace(resources, refill.pending)
	}
	return nil
}

// A refill records the order in which the sorter appends, and leaves the list as it is.
type refill struct {
	resmap.ResMap
	pending []*resource.Resource
}

func (*refill) Clear() {}

func (r *refill) Append(item *resource.Resource) error {
	r.pending = append(r.pending, item)
	return nil
}

func (l *layer) finalizeMetadata(resources resmap.ResMap) error {
	asked := func(option string) bool { return slices.Contains(l.file.BuildMetadata, option) }
	if asked(types.ManagedByLabelOption) {
		labeler := bridge.LabelTransformer{
			Labels:     map[string]string{konfig.ManagedbyLabelKey: "kustomize-" + KustomizeVersion},
			FieldSpecs: []types.FieldSpec{{Path: "metadata/labels", CreateIfNotPresent: true}},
		}
		if err := labeler.Transform(resources); err != nil {
			return err
		}
	}
	unwanted := slices.Clone(resource.BuildAnnotations)
	if !asked(types.OriginAnnotations) {
		unwanted = append(unwanted, originAnnotation)
	}
	if !asked(types.TransformerAnnotations) {
		unwanted = append(unwanted, reslist.HistoryAnnotation)
	}
	for _, item := range resources.Resources() {
		annotations := item.GetAnnotations()
		for _, key := range unwanted {
			delete(annotations, key)
		}
		// The CLI sets them again unless both options are on and there are none. Setting makes every value a string.
		if asked(types.OriginAnnotations) && asked(types.TransformerAnnotations) && len(item.GetAnnotations())+len(l.Annotations) == 0 {
			continue
		}
		maps.Copy(annotations, l.Annotations)
		if err := item.SetAnnotations(annotations); err != nil {
			return err
		}
	}
	return nil
}

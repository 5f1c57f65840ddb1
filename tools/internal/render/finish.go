package render

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/emit"
)

// finish does what only the root kustomization does, and prints the manifest.
func (l *layer) finish(accumulated *bridge.Accumulator) ([]byte, error) {
	hasher := &bridge.HashTransformer{}
	files := l.newReader(l.site(), patchText)
	if err := hasher.Config(files.helpers(), nil); err != nil {
		return nil, err
	}
	resources := contents(accumulated)
	for _, step := range []resmap.Transformer{
		hasher,
		transformerFunc(func(all resmap.ResMap) error { return l.fixNames(all.Resources(), accumulated.GetTransformerConfig()) }),
		transformerFunc(func(resmap.ResMap) error { return accumulated.ResolveVars() }),
		transformerFunc(l.dropLocalConfigs),
		transformerFunc(l.sort),
		transformerFunc(l.finishMetadata),
	} {
		if err := l.apply(transformer{Transformer: step, files: files}, resources); err != nil {
			return nil, err
		}
	}
	var printer emit.Printer
	for _, item := range resources.Resources() {
		if err := l.attempt(l.origins[item], func() error { return printer.Print(&item.RNode) }); err != nil {
			return nil, l.unprintable(item, err)
		}
	}
	return printer.Bytes(), nil
}

func (l *layer) dropLocalConfigs(resources resmap.ResMap) error {
	var kept []*resource.Resource
	for _, item := range resources.Resources() {
		if item.IsNilOrEmpty() {
			continue
		}
		metadata, err := item.GetValidatedMetadata()
		if err != nil {
			return l.origins[item].Errorf("this resource has lost its kind or its name").WithCure("Check the patches that apply to it.")
		}
		if local, marked := metadata.Annotations[konfig.IgnoredByKustomizeAnnotation]; !marked || local == "false" {
			kept = append(kept, item)
		}
	}
	if err := l.checkUnique(kept, l.site()); err != nil || len(kept) == resources.Size() {
		return err
	}
	resources.Clear()
	return resources.AppendAll(l.factory.FromResourceSlice(kept))
}

func (l *layer) sort(resources resmap.ResMap) error {
	options := types.SortOptions{Order: types.LegacySortOrder}
	if l.file.SortOptions != nil {
		options = *l.file.SortOptions
	}
	sorter := bridge.SortTransformer{SortOptions: &options}
	refill := &refill{ResMap: resources}
	if err := l.attempt(l.file.Field("sortOptions"), func() error { return sorter.Transform(refill) }); err != nil {
		return err
	}
	return resources.AppendAll(l.factory.FromResourceSlice(refill.pending))
}

// A refill holds back what the sorter appends, since each single addition costs a pass over all the others.
type refill struct {
	resmap.ResMap
	pending []*resource.Resource
}

func (r *refill) Append(item *resource.Resource) error {
	r.pending = append(r.pending, item)
	return nil
}

func (l *layer) finishMetadata(resources resmap.ResMap) error {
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
		unwanted = append(unwanted, transformationsAnnotation)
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

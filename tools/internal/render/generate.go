package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/kustfile"
	"rules_krm/tools/internal/plugin"
)

// A generator is one source of new resources.
type generator struct {
	files  *reader
	origin *resource.Origin
	run    func() (resmap.ResMap, error)
}

func (l *layer) generate(accumulated *bridge.Accumulator) error {
	configured, err := l.configuredGenerators()
	if err != nil {
		return err
	}
	sink := absorber{batch: l.newBatch(accumulated)}
	for _, g := range append(l.fieldGenerators(), configured...) {
		err := g.files.attempt(func() error {
			generated, err := g.run()
			if err != nil {
				return err
			}
			g.files.last = ""
			for _, item := range generated.Resources() {
				l.origins[item] = g.files.site
				l.secrets.addResource(item.YNode())
			}
			if err := generated.AddOriginAnnotation(g.origin); err != nil {
				return err
			}
			return sink.absorb(generated, g.files.site)
		})
		if err != nil {
			return err
		}
	}
	return sink.flush()
}

// fieldGenerators returns the generators that the kustomization's own fields stand for.
func (l *layer) fieldGenerators() (generators []generator) {
	for i, args := range l.file.ConfigMapGenerator {
		args.Options = l.generatorOptions(args.Options)
		files := l.newReader(l.file.Entry("configMapGenerator", i), generatorSources)
		generators = append(generators, generator{files, l.builtinOrigin("ConfigMapGenerator"), func() (resmap.ResMap, error) {
			files.prepare(&args.KvPairSources, false)
			return l.factory.FromConfigMapArgs(kv.NewLoader(files, l.provider.GetFieldValidator()), args)
		}})
	}
	for i, args := range l.file.SecretGenerator {
		args.Options = l.generatorOptions(args.Options)
		files := l.newReader(l.file.Entry("secretGenerator", i), generatorSources)
		generators = append(generators, generator{files, l.builtinOrigin("SecretGenerator"), func() (resmap.ResMap, error) {
			files.prepare(&args.KvPairSources, true)
			return l.factory.FromSecretArgs(kv.NewLoader(files, l.provider.GetFieldValidator()), args)
		}})
	}
	for i, chart := range l.file.Charts() {
		chart.Namespace = cmp.Or(chart.Namespace, l.namespace)
		generators = append(generators, l.chartGenerator(chart, l.file.Entry("helmCharts", i), l.builtinOrigin(kustfile.HelmKind)))
	}
	return generators
}

// generatorOptions leaves the parsed kustomization as it is, since other loads share it.
func (l *layer) generatorOptions(own *types.GeneratorOptions) *types.GeneratorOptions {
	return types.MergeGlobalOptionsIntoLocal(types.MergeGlobalOptionsIntoLocal(nil, own), l.file.GeneratorOptions)
}

func (l *layer) chartGenerator(chart kustfile.Chart, site diag.Site, origin *resource.Origin) generator {
	return generator{l.newReader(site, patchText), origin, func() (resmap.ResMap, error) {
		return l.host.Inflate(l.ctx, chart, plugin.Use{Dir: l.dir, Site: site})
	}}
}

// prepare readies the reader for a generator's sources, and gives a path with backslashes the key that slashes would.
func (r *reader) prepare(sources *types.KvPairSources, secret bool) {
	r.format, r.envFiles, r.secret = generatorSources, len(sources.EnvSources), secret
	if secret {
		r.layer.secrets.addPairs(sources.LiteralSources)
	}
	sources.FileSources = slices.Clone(sources.FileSources)
	for i, file := range sources.FileSources {
		if strings.Contains(file, `\`) && !strings.Contains(file, "=") && !r.layer.dir.Tree.IsFile(r.layer.dir.Path.Child(file)) {
			sources.FileSources[i] = path.Base(strings.ReplaceAll(file, `\`, "/")) + "=" + file
		}
	}
}

// An absorber adds generated resources. Those that cannot meet an earlier one skip kustomize's search for it.
type absorber struct {
	*batch
	// taken holds each kind and name that a resource has or had.
	taken map[[2]string]bool
}

func (a *absorber) absorb(generated resmap.ResMap, site diag.Site) error {
	if a.taken == nil {
		a.taken = map[[2]string]bool{}
		a.take(contents(a.into).Resources())
	}
	resources := generated.Resources()
	met := a.take(resources)
	if !met && !slices.ContainsFunc(resources, amendsAnother) {
		return a.add(resources, site)
	}
	if err := a.flush(); err != nil {
		return err
	}
	for _, item := range resources {
		earlier := contents(a.into).GetMatchingResourcesByAnyId(item.CurId().Equals)
		switch {
		case len(earlier) == 0 && amendsAnother(item):
			return site.Errorf("there is no %s to %s", describe(item), item.Behavior()).
				WithCure("Check the name and namespace against the base, or use behavior: create.")
		case len(earlier) > 0 && !amendsAnother(item):
			return site.Errorf("%s already exists, from %s", describe(item), a.origins[earlier[0]]).
				WithCure("Set behavior to merge or replace, or use another name.")
		case len(earlier) > 1:
			return site.Errorf("%s could be the one from %s or from %s", describe(item), a.origins[earlier[0]], a.origins[earlier[1]]).
				WithCure("Use its current name and namespace.")
		}
		if err := a.into.AbsorbAll(a.factory.FromResource(item)); err != nil {
			return err
		}
	}
	return nil
}

func (a *absorber) take(resources []*resource.Resource) (met bool) {
	for _, item := range resources {
		for _, id := range append(item.PrevIds(), item.CurId()) {
			key := [2]string{id.Kind, id.Name}
			met = met || a.taken[key]
			a.taken[key] = true
		}
	}
	return met
}

func amendsAnother(item *resource.Resource) bool {
	behavior := item.Behavior()
	return behavior == types.BehaviorMerge || behavior == types.BehaviorReplace
}

package render

import (
	"cmp"
	"path"

	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/kustfile"
	"rules_krm/tools/internal/loader"
	"rules_krm/tools/internal/plugin"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
)

// A generator is one source of new resources.
type generator struct {
	files  *loader.Loader
	origin *resource.Origin
	run    func() (resmap.ResMap, error)
	// program is the kustomization's entry for a chart or a program, and empty for a builtin.
	program diag.Site
}

func (l *layer) generate(accumulated *reslist.List) error {
	configured, err := l.configuredGenerators()
	if err != nil {
		return err
	}
	for _, g := range append(l.fieldGenerators(), configured...) {
		err := g.files.Attempt(func() error {
			generated, err := g.run()
			if err != nil {
				return err
			}
			g.files.Last = ""
			for _, item := range generated.Resources() {
				l.sites[item] = g.files.Site
				l.Secrets.AddResource(item.YNode())
				l.observeGenerated(item, g)
			}
			if err := generated.AddOriginAnnotation(g.origin); err != nil {
				return err
			}
			return l.absorb(accumulated, generated.Resources(), g.files.Site)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) absorb(accumulated *reslist.List, generated []*resource.Resource, site diag.Site) error {
	for _, item := range generated {
		if err := l.budget.Spend(size.Of(item.YNode())); err != nil {
			return err
		}
		earlier, err := accumulated.Absorb(item, site)
		if err != nil {
			return err
		}
		if earlier != nil {
			l.tracker.Absorb(item, earlier, site)
		}
	}
	return nil
}

func (l *layer) observeGenerated(item *resource.Resource, g generator) {
	if g.program.File != "" {
		l.tracker.Leave(nil, []*resource.Resource{item}, g.program)
		return
	}
	l.tracker.Generate(item, g.files.Site, l.file.Field("generatorOptions"), g.files.Sources())
	for _, source := range g.files.Sources() {
		if source.IsEnv {
			l.checker.Env(source.File, source.Content, reslist.Describe(item))
		}
	}
}

// fieldGenerators returns the generators that the kustomization's own fields stand for.
func (l *layer) fieldGenerators() (generators []generator) {
	for i, args := range l.file.ConfigMapGenerator {
		args.Options = l.generatorOptions(args.Options)
		files := l.files.Loader(l.file.Entry("configMapGenerator", i), loader.GeneratorSources)
		generators = append(generators, generator{files: files, origin: l.builtinOrigin("ConfigMapGenerator"), run: func() (resmap.ResMap, error) {
			files.Prepare(&args.KvPairSources, false)
			return l.factory.FromConfigMapArgs(kv.NewLoader(files, l.provider.GetFieldValidator()), args)
		}})
	}
	for i, args := range l.file.SecretGenerator {
		args.Options = l.generatorOptions(args.Options)
		files := l.files.Loader(l.file.Entry("secretGenerator", i), loader.GeneratorSources)
		generators = append(generators, generator{files: files, origin: l.builtinOrigin("SecretGenerator"), run: func() (resmap.ResMap, error) {
			files.Prepare(&args.KvPairSources, true)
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
	files := l.files.Loader(site, loader.Patch)
	l.releases[files.Site] = path.Join(chart.Namespace, cmp.Or(chart.ReleaseName, chart.Name))
	return generator{files: files, origin: origin, program: site, run: func() (resmap.ResMap, error) {
		return l.host.Inflate(l.ctx, chart, plugin.Use{Dir: l.dir, Site: site})
	}}
}

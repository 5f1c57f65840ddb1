package render

import (
	"cmp"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/loader"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/source"
)

// A layer is one load of a kustomization.
type layer struct {
	*build
	*plan
	files *loader.Scope
	// route holds the directories from the root to this layer's.
	route []source.Location
	// origin is where the layer lies as seen from the root, or nil if the root asks for no buildMetadata.
	origin *resource.Origin
	// namespace is the nearest one set at or above this layer. Helm releases default to it.
	namespace string
}

func (b *build) rootLayer(root *plan) *layer {
	l := &layer{build: b, plan: root, files: b.scopeOf(root.dir), route: []source.Location{root.dir}, namespace: root.file.Namespace}
	if len(root.file.BuildMetadata) > 0 {
		l.origin = &resource.Origin{}
	}
	return l
}

func (l *layer) isRoot() bool { return len(l.route) == 1 }

func (l *layer) site() diag.Site { return diag.Site{File: l.file.Name} }

// accumulate applies the kustomization to what is there already, which is nothing unless it is a component.
func (l *layer) accumulate(accumulated *reslist.List) error {
	return l.guard.Attempt(l.site(), func() error {
		if err := l.setSchema(); err != nil {
			return err
		}
		for _, stage := range []func(*reslist.List) error{
			func(a *reslist.List) error { return l.collect(a, l.resources, nil) },
			l.mergeConfigurations,
			l.generate,
			l.applyComponents,
			l.transform,
			l.validate,
		} {
			if err := stage(accumulated); err != nil {
				return err
			}
		}
		if len(l.file.Vars) == 0 {
			return nil
		}
		for i, v := range l.file.Vars {
			l.varSites[v.Name] = l.file.Entry("vars", i)
		}
		return l.guard.Attempt(l.file.Field("vars"), func() error { return accumulated.AddVars(l.file.Vars) })
	})
}

// enter returns the layer of a base or component.
func (l *layer) enter(e entry, asComponent bool) (*layer, error) {
	if e.base == nil {
		return nil, e.Site.Errorf("%q is a file, and a component is a directory", e.Value).WithCure("Name its directory.")
	}
	// A plan that routes share was checked only on the first.
	if l.sharesPlans {
		if err := checkCycle(e.base.dir, e.Value, l.route); err != nil {
			return nil, e.Site.Wrap(err)
		}
	}
	switch isComponent := e.base.file.Kind == types.ComponentKind; {
	case isComponent && !asComponent:
		return nil, e.Site.Errorf("%q is a Component", e.Value).WithCure("List it under components.")
	case !isComponent && asComponent:
		return nil, e.Site.Errorf("%q is not a Component", e.Value).WithCure("List it under resources, or give it kind: Component.")
	}
	return &layer{
		build:     l.build,
		plan:      e.base,
		files:     l.scopeOf(e.base.dir),
		route:     append(l.route, e.base.dir), //nolint:gocritic // A base is done before the next takes its place.
		origin:    l.originOf(e),
		namespace: cmp.Or(e.base.file.Namespace, l.namespace),
	}, nil
}

// collect adds the resources of files, bases and inline texts. listed gains the entry of each, unless it is nil.
func (l *layer) collect(accumulated *reslist.List, entries []entry, listed reslist.Sites) error {
	for _, e := range entries {
		err := l.guard.Attempt(e.Site, func() error {
			load := l.loadResources
			if e.base != nil {
				load = func(e entry) ([]*resource.Resource, error) { return l.loadBase(accumulated, e) }
			}
			resources, err := load(e)
			if err != nil {
				return err
			}
			if listed != nil {
				for _, item := range resources {
					listed[item] = e.Site
				}
			}
			return accumulated.Add(resources, e.Site)
		})
		if err != nil {
			return diag.Via(err, e.Site)
		}
	}
	return nil
}

// loadBase returns a base's resources, and merges its configurations and vars into accumulated.
func (l *layer) loadBase(accumulated *reslist.List, e entry) ([]*resource.Resource, error) {
	inner, err := l.enter(e, false)
	if err != nil {
		return nil, err
	}
	base := l.newList()
	defer l.dropList()
	if err := inner.accumulate(base); err != nil {
		return nil, err
	}
	return base.Whole().Resources(), accumulated.MergeSettings(base)
}

func (l *layer) loadResources(e entry) (resources []*resource.Resource, err error) {
	site := e.Site
	if e.inline {
		if resources, err = l.parser.Resources("", []byte(e.Value)); err != nil {
			return nil, loader.InInlineText(err, e.Site)
		}
	} else {
		site = diag.Site{File: e.target.String()}
		size.Working.Store(&diag.Site{File: site.File})
		text, err := e.target.Text()
		if err != nil {
			return nil, err
		}
		if resources, err = l.parser.Resources(site.File, text); err != nil {
			return nil, err
		}
	}
	for _, item := range resources {
		if !e.inline {
			site.Line, site.Node = item.YNode().Line, item.YNode()
		}
		l.sites[item] = site
		l.tracker.Load(item, site)
		l.Secrets.AddResource(item.YNode())
	}
	return resources, l.markOrigin(resources, e)
}

// setSchema applies the openapi field. As in the CLI, the first kustomization that has one decides.
func (l *layer) setSchema() error {
	if len(l.file.OpenAPI) == 0 {
		return nil
	}
	files := l.files.Loader(l.file.Field("openapi"), loader.Schema)
	return files.Attempt(func() (err error) {
		var schema []byte
		if reference, ok := l.file.OpenAPI["path"]; ok {
			if schema, err = files.Load(reference); err != nil {
				return err
			}
			l.guard.SchemaFile = cmp.Or(l.guard.SchemaFile, files.Last)
		}
		// A schema says which kinds have no namespace, which is part of their identities.
		for _, list := range l.lists {
			list.DropIndexes()
		}
		return openapi.SetSchema(l.file.OpenAPI, schema, l.isRoot())
	})
}

func (l *layer) mergeConfigurations(accumulated *reslist.List) error {
	for _, field := range []struct {
		name   string
		paths  []string
		format loader.Format
		load   func(ifc.Loader, []string) (*bridge.TransformerConfig, error)
		config *bridge.TransformerConfig
	}{
		{"configurations", l.file.Configurations, loader.SingleDocument, bridge.LoadConfigurations, l.configs.Default},
		{"crds", l.file.Crds, loader.TypeDefinitions, bridge.LoadCRDs, l.configs.Empty},
	} {
		files := l.files.Loader(l.file.Field(field.name), field.format)
		err := files.Attempt(func() (err error) {
			if len(field.paths) > 0 {
				if field.config, err = field.load(files, field.paths); err != nil {
					return err
				}
			}
			return accumulated.AddConfig(field.config)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) applyComponents(accumulated *reslist.List) error {
	for _, e := range l.components {
		inner, err := l.enter(e, true)
		if err != nil {
			return err
		}
		if err := inner.accumulate(accumulated); err != nil {
			return diag.Via(err, e.Site)
		}
		if err := l.guard.Attempt(e.Site, func() error { return accumulated.Renew(e.Site) }); err != nil {
			return err
		}
	}
	return nil
}

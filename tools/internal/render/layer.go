package render

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/source"
)

// A layer is one load of a kustomization.
type layer struct {
	*build
	*plan
	// route holds the directories from the root to this layer's.
	route []source.Location
	// origin is where the layer lies as seen from the root, or nil if the root asks for no buildMetadata.
	origin *resource.Origin
	// namespace is the nearest one set at or above this layer. Helm releases default to it.
	namespace string
}

func (b *build) rootLayer(root *plan) *layer {
	l := &layer{build: b, plan: root, route: []source.Location{root.dir}, namespace: root.file.Namespace}
	if len(root.file.BuildMetadata) > 0 {
		l.origin = &resource.Origin{}
	}
	return l
}

func (l *layer) isRoot() bool { return len(l.route) == 1 }

func (l *layer) site() diag.Site { return diag.Site{File: l.file.Name} }

// accumulate applies the kustomization to what is there already, which is nothing unless it is a component.
func (l *layer) accumulate(accumulated *bridge.Accumulator) error {
	return l.attempt(l.site(), func() error {
		if err := l.setSchema(); err != nil {
			return err
		}
		for _, stage := range []func(*bridge.Accumulator) error{
			func(a *bridge.Accumulator) error { return l.collect(a, l.resources) },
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
		return l.attempt(l.file.Field("vars"), func() error { return accumulated.MergeVars(l.file.Vars) })
	})
}

// enter returns the layer of a base or component.
func (l *layer) enter(e entry, asComponent bool) (*layer, error) {
	if e.base == nil {
		return nil, e.Site.Errorf("%q is a file, and a component is a directory", e.Value).WithCure("Name its directory.")
	}
	// The plan is shared between routes, and was checked only on the first.
	if err := checkCycle(e.base.dir, e.Value, l.route); err != nil {
		return nil, e.Site.Wrap(err)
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
		route:     append(slices.Clip(l.route), e.base.dir),
		origin:    l.originOf(e),
		namespace: cmp.Or(e.base.file.Namespace, l.namespace),
	}, nil
}

// collect adds the resources of files, bases and inline texts.
func (l *layer) collect(accumulated *bridge.Accumulator, entries []entry) error {
	pending := l.newBatch(accumulated)
	for _, e := range entries {
		err := l.attempt(e.Site, func() error {
			load := l.loadResources
			if e.base != nil {
				load = func(e entry) ([]*resource.Resource, error) { return l.loadBase(accumulated, e) }
			}
			resources, err := load(e)
			if err != nil {
				return err
			}
			return pending.add(resources, e.Site)
		})
		if err != nil {
			return diag.Via(err, e.Site)
		}
	}
	return pending.flush()
}

// loadBase returns a base's resources, and merges its configurations and vars into accumulated.
func (l *layer) loadBase(accumulated *bridge.Accumulator, e entry) ([]*resource.Resource, error) {
	inner, err := l.enter(e, false)
	if err != nil {
		return nil, err
	}
	base := bridge.NewAccumulator()
	if err := inner.accumulate(base); err != nil {
		return nil, err
	}
	resources := base.ResMap().Resources()
	contents(base).Clear()
	return resources, accumulated.MergeAccumulator(base)
}

func (l *layer) loadResources(e entry) (resources []*resource.Resource, err error) {
	site := e.Site
	if e.inline {
		if resources, err = l.parser.Resources("", []byte(e.Value)); err != nil {
			return nil, inInlineText(err, e.Site)
		}
	} else {
		site = diag.Site{File: e.target.String()}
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
		l.origins[item] = site
		l.secrets.addResource(item.YNode())
	}
	return resources, l.markOrigin(resources, e)
}

func (l *layer) mergeConfigurations(accumulated *bridge.Accumulator) error {
	files := l.newReader(l.file.Field("configurations"), singleDocument)
	err := files.attempt(func() error {
		config, err := bridge.LoadConfigurations(files, l.file.Configurations)
		if err != nil {
			return err
		}
		return accumulated.MergeConfig(config)
	})
	if err != nil {
		return err
	}
	files = l.newReader(l.file.Field("crds"), typeDefinitions)
	return files.attempt(func() error {
		config, err := bridge.LoadCRDs(files, l.file.Crds)
		if err != nil {
			return err
		}
		return accumulated.MergeConfig(config)
	})
}

func (l *layer) applyComponents(accumulated *bridge.Accumulator) error {
	for _, e := range l.components {
		inner, err := l.enter(e, true)
		if err != nil {
			return err
		}
		if err := inner.accumulate(accumulated); err != nil {
			return diag.Via(err, e.Site)
		}
		// Kustomize merges the result into an empty accumulator, which checks the names and reorders the field specs.
		merged := bridge.NewAccumulator()
		if err := l.checkUnique(contents(accumulated).Resources(), e.Site); err != nil {
			return err
		}
		if err := l.attempt(e.Site, func() error { return merged.MergeAccumulator(accumulated) }); err != nil {
			return err
		}
		*accumulated = *merged
	}
	return nil
}

type transformerFunc func(resmap.ResMap) error

func (f transformerFunc) Transform(resources resmap.ResMap) error { return f(resources) }

// contents returns the accumulator's own list. Its ResMap method returns a copy.
func contents(accumulated *bridge.Accumulator) (resources resmap.ResMap) {
	_ = accumulated.Transform(transformerFunc(func(own resmap.ResMap) error {
		resources = own
		return nil
	}))
	return resources
}

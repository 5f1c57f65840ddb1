package render

import (
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/kustfile"
	"rules_krm/tools/internal/overlay"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
)

// MaxLoads is how often a build may load a kustomization. One reached by two routes is loaded twice.
const MaxLoads = 10_000

// A plan is a kustomization with its entries resolved. Planning comes first, so that a missing
// base, a cycle or too many loads is found before any work is done.
type plan struct {
	dir      source.Location
	fileName string
	file     *kustfile.File

	resources, components, generators, transformers, validators []entry

	// loads counts this kustomization and all that it loads, directly or not.
	loads int
}

// An entry is an inline config, a file or a base.
type entry struct {
	kustfile.Reference
	inline bool
	target source.Target
	base   *plan
}

func (b *build) planRoot() (*plan, error) {
	if written := b.overlay(string(b.Root)); written != nil {
		return b.planDir(b.dirOf(written), nil)
	}
	root := source.Location{Tree: b.Inputs, Path: b.Root}
	if b.Inputs.IsFile(b.Root) {
		return b.planFile(root, nil)
	}
	return b.planDir(root, nil)
}

// overlay returns nil for any text but the label of one.
func (b *build) overlay(label string) *request.Overlay {
	if i := slices.IndexFunc(b.Overlays, func(o request.Overlay) bool { return o.Label == label }); i >= 0 {
		return &b.Overlays[i]
	}
	return nil
}

func (b *build) dirOf(written *request.Overlay) source.Location {
	return source.Location{Tree: b.Inputs, Path: written.Package, Overlay: written.Label}
}

// planDir takes the directories that led to dir, outermost first.
func (b *build) planDir(dir source.Location, route []source.Location) (planned *plan, err error) {
	if known, ok := b.plans[dir]; ok {
		b.sharesPlans = true
		return known, nil
	}
	defer func() { b.plans[dir] = planned }()
	if dir.Overlay != "" {
		text, err := overlay.Write(b.overlay(dir.Overlay), b.Inputs)
		if err != nil {
			return nil, diag.Site{File: dir.Overlay}.Wrap(err)
		}
		return b.planText(&plan{dir: dir, fileName: dir.Overlay[strings.LastIndex(dir.Overlay, ":")+1:]}, dir.Overlay, text, route)
	}
	file, err := b.Resolver.Kustomization(dir)
	if err != nil {
		return nil, err
	}
	return b.planFile(file, route)
}

func (b *build) planFile(file source.Location, route []source.Location) (*plan, error) {
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	return b.planText(&plan{dir: file.At(file.Path.Dir()), fileName: file.Path.Base()}, file.String(), text, route)
}

// planText fills in a plan that has its place. name is what messages call the text.
func (b *build) planText(p *plan, name string, text []byte, route []source.Location) (_ *plan, err error) {
	if p.file, err = kustfile.Parse(&b.parser, name, text); err != nil {
		return nil, err
	}
	p.loads = 1
	b.checker.Fields(p.file.Whole())
	for _, generator := range p.file.SecretGenerator {
		b.Secrets.AddPairs(generator.LiteralSources)
	}
	b.usesSchema = b.usesSchema || len(p.file.OpenAPI) > 0

	route = append(route, p.dir)
	for _, list := range []struct {
		entries     *[]entry
		references  []kustfile.Reference
		mayBeInline bool
	}{
		{&p.resources, p.file.ResourceEntries(), false},
		{&p.generators, p.file.GeneratorEntries(), true},
		{&p.components, p.file.ComponentEntries(), false},
		{&p.transformers, p.file.TransformerEntries(), true},
		{&p.validators, p.file.ValidatorEntries(), true},
	} {
		for _, reference := range list.references {
			e := entry{Reference: reference, inline: list.mayBeInline && kustfile.IsInline(reference.Value)}
			if err := b.planEntry(p, &e, route); err != nil {
				return nil, diag.Via(err, reference.Site)
			}
			*list.entries = append(*list.entries, e)
		}
	}
	return p, nil
}

func (b *build) planEntry(p *plan, e *entry, route []source.Location) (err error) {
	if e.inline {
		return nil
	}
	if written := b.overlay(e.Value); written != nil && p.dir.Overlay != "" {
		e.target = source.Target{Location: b.dirOf(written), Kind: tree.Directory}
	} else if e.target, err = b.Resolver.Entry(p.dir, e.Value); err != nil || e.target.Kind == tree.File {
		return err
	}
	if err := checkCycle(e.target.Location, e.Value, route); err != nil {
		return err
	}
	if len(route) < MaxLoads {
		if e.base, err = b.planDir(e.target.Location, route); err != nil {
			return err
		}
		p.loads += e.base.loads
	}
	if e.base == nil || p.loads > MaxLoads {
		return diag.Errorf("with %q the build would load kustomizations more than the limit of 10,000 times", e.Value).
			WithCure("A base is loaded once for each route to it. Flatten the layers, or list shared bases once.")
	}
	return nil
}

// checkCycle applies the CLI's rule, which also forbids a base that merely holds its overlay. A kustomize_overlay is in no directory.
func checkCycle(base source.Location, reference string, route []source.Location) error {
	if start := slices.Index(route, base); start >= 0 {
		var names []string
		for _, dir := range route[start:] {
			names = append(names, dir.String())
		}
		return diag.Errorf("%q makes a cycle of bases: %s -> %s", reference, strings.Join(names, " -> "), base).
			WithCure("Remove one of these references.")
	}
	for _, dir := range route {
		if dir.Tree == base.Tree && dir.Overlay == "" && base.Path.Contains(dir.Path) {
			return diag.Errorf("the base %q holds %s, which kustomize takes for a cycle", reference, dir).
				WithCure("Move the base into a directory beside the overlay.")
		}
	}
	return nil
}

package gazelle

import (
	"context"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/resolve"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/kustfile"
	"rules_krm/tools/internal/plugin"
	"rules_krm/tools/internal/render"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/tree"
	"rules_krm/tools/internal/yamltext"
)

// needs is what a kustomization's references come to.
type needs struct {
	files []tree.Path
	bases []base
	// labels holds, by attribute, the targets that declarations and resolve directives supply.
	labels map[string][]targetLabel
	// missing holds the paths that are referred to and are not on disk.
	missing []tree.Path
	// readsOutside means that the load restrictor would refuse a file that it or a base reads.
	readsOutside bool
	// opaque means that some of what it loads cannot be seen before Bazel has built or fetched it.
	opaque, basesAreOpaque bool
}

type base struct {
	*kustomization
	// pkg differs from the base's own where the reference goes through a link.
	pkg  tree.Path
	site diag.Site
}

func (k *kustomization) follow() {
	k.labels = map[string][]targetLabel{}
	for _, file := range source.Kustomizations(k.location()) {
		k.addFile(file.Path, diag.Site{File: file.String()})
	}
	if k.file == nil {
		if k.opaque = true; len(k.files) == 0 {
			k.files = append(k.files, k.dir.path.Child(k.fileName))
		}
		return
	}
	for _, entry := range slices.Concat(k.file.ResourceEntries(), k.file.ComponentEntries()) {
		k.followReference(entry)
	}
	for reference := range k.file.PlainFiles() {
		k.followReference(reference)
	}
	for i, chart := range k.file.Charts() {
		k.followChart(chart, k.file.Entry("helmCharts", i))
	}
	for _, entry := range slices.Concat(k.file.GeneratorEntries(), k.file.TransformerEntries(), k.file.ValidatorEntries()) {
		for _, config := range k.configsOf(entry) {
			k.followConfig(config)
		}
	}
}

func (k *kustomization) warn(err error, site diag.Site) {
	k.warnings = append(k.warnings, site.Wrap(err))
}

// override applies a "gazelle:resolve kustomize KEY LABEL" directive.
func (k *kustomization) override(attribute, key string) bool {
	found, ok := resolve.FindRuleWithOverride(k.dir.config, resolve.ImportSpec{Lang: languageName, Imp: key}, languageName)
	if ok {
		k.labels[attribute] = append(k.labels[attribute], parseLabel(found.String(), k.dir.path))
	}
	return ok
}

// followReference adds what a path or URL stands for, and returns it if it is on disk.
func (k *kustomization) followReference(reference kustfile.Reference) (found source.Target) {
	found, err := k.repository.resolver.Find(k.location(), reference.Value)
	if err != nil && !tree.IsAbsolute(reference.Value) && source.IsURL(reference.Value) {
		k.followURL(reference)
		return source.Target{}
	}
	p, inside := k.dir.path.Join(strings.ReplaceAll(reference.Value, `\`, "/"))
	if err == nil {
		p = found.Path
	} else if !inside || tree.IsAbsolute(reference.Value) || p == k.dir.path {
		k.warn(err, reference.Site)
		return source.Target{}
	}
	isFile := found.Kind == tree.File || found.Kind == tree.Missing && !k.mayBeDirectory(reference, p)
	k.readsOutside = k.readsOutside || isFile && !k.dir.path.Contains(p)
	attribute := "deps"
	if isFile {
		attribute = "srcs"
	}
	switch {
	case k.override(attribute, string(p)) || k.isMounted(p):
		k.opaque = true
	case found.Kind == tree.File:
		k.addFile(p, reference.Site)
	case found.Kind == tree.Directory:
		k.addBase(p, reference)
	default:
		k.addMissing(p, reference)
	}
	return found
}

// mayBeDirectory guesses the kind of something that is not on disk.
func (k *kustomization) mayBeDirectory(reference kustfile.Reference, p tree.Path) bool {
	fields := []string{"resources", "bases", "components", "generators", "transformers", "validators"}
	return slices.Contains(fields, reference.Site.Field) && !strings.Contains(p.Base(), ".") && !k.repository.isGenerated(p)
}

func (k *kustomization) isMounted(p tree.Path) bool {
	for _, r := range k.existing {
		for _, key := range keysIn(r.Attr("mounts")) {
			if at, _ := k.dir.path.Join(key); at.Contains(p) {
				return true
			}
		}
	}
	return false
}

func (k *kustomization) addFile(file tree.Path, site diag.Site) {
	r := k.repository
	switch {
	case !r.isSource(file):
		k.warn(diag.Errorf("%s is excluded from gazelle", file).WithCure(`Add it to srcs with "# keep", or use gazelle:resolve.`), site)
		return
	case strings.ContainsAny(string(file), `:\`):
		k.warn(diag.Errorf("Bazel cannot name the file %s", file).WithCure("Rename it, without a colon or a backslash."), site)
		return
	case k.dir.ignored:
		return
	}
	k.files = append(k.files, file)
	if len(r.readers[file]) == 0 {
		for p := file; p != tree.Root; {
			p = p.Dir()
			if dir := r.dirAt(p); dir != nil {
				r.read[dir.path] = append(r.read[dir.path], file)
			}
		}
	}
	r.readers[file] = append(r.readers[file], k)
}

func (k *kustomization) addBase(p tree.Path, reference kustfile.Reference) {
	dir := k.repository.dirAt(p)
	switch {
	case dir != nil && dir.kustomization != nil && dir.kustomization.hasTarget():
		k.bases = append(k.bases, base{dir.kustomization, p, reference.Site})
	case len(source.Kustomizations(k.location().At(p))) == 0:
		k.warn(diag.Errorf("%s has no kustomization file", p).WithCure("Add one, or name the files in it one by one."), reference.Site)
	default:
		k.opaque = true
		k.warn(diag.Errorf("the base %s has no target, and gazelle may not write one there", p).
			WithCure("Write one, and add: # gazelle:resolve %s %s LABEL", languageName, p), reference.Site)
	}
}

func (k *kustomization) addMissing(p tree.Path, reference kustfile.Reference) {
	k.opaque, k.missing = true, append(k.missing, p)
	if k.repository.isGenerated(p) {
		k.files = append(k.files, p)
		return
	}
	for _, r := range k.existing {
		if len(target{k, r}.handWritten("srcs")) > 0 {
			return // One of those targets may generate it.
		}
	}
	cure := "Correct the reference, or add the target that generates it to srcs or mounts."
	if near, kind := k.repository.files.LookupAnyCase(p); kind != tree.Missing {
		cure = "It differs in letter case from " + string(near) + "."
	}
	k.warn(diag.Errorf("%q does not exist", reference.Value).WithCure("%s", cure), reference.Site)
}

func (k *kustomization) configsOf(entry kustfile.Reference) []render.Config {
	site, text := entry.Site, []byte(entry.Value)
	inline := kustfile.IsInline(entry.Value)
	var err error
	if !inline {
		switch found := k.followReference(entry); found.Kind {
		case tree.Missing:
			return nil
		case tree.Directory:
			return k.renderedConfigs(found.Path, entry.Site)
		case tree.File:
			site = diag.Site{File: found.String()}
			text, err = found.Text()
		}
	}
	var configs []render.Config
	if err == nil {
		resources, parseErr := new(yamltext.Parser).Resources(site.File, text)
		for _, config := range resources {
			if !inline {
				site.Line, site.Node = config.YNode().Line, config.YNode()
			}
			configs = append(configs, render.Config{Resource: config, Site: site})
		}
		err = parseErr
	}
	if err != nil {
		k.opaque = true
		k.warn(err, entry.Site)
	}
	return configs
}

// renderedConfigs builds a directory of configs, since its patches may change the paths in them.
func (k *kustomization) renderedConfigs(dir tree.Path, site diag.Site) []render.Config {
	r := k.repository
	result, known := r.configs[dir]
	if !known {
		result.configs, result.err = render.Configs(context.Background(), render.Options{Inputs: r.files, Root: dir, Resolver: r.resolver})
		r.configs[dir] = result
	}
	if result.err != nil {
		k.opaque = true
		cause := site.Wrap(result.err)
		k.warn(diag.Errorf("the configs in %s cannot be worked out (%s: %s)", dir, cause.Site, cause.Cause).
			WithCure(`Add the files and plugins that they need by hand, with "# keep".`), site)
	}
	return result.configs
}

func (k *kustomization) followConfig(config render.Config) {
	var paths []string
	switch {
	case !kustfile.IsBuiltin(config.Resource):
		if k.followProgram(config) {
			paths = append(paths, kustfile.ArgumentsFile(config.YNode()))
		}
	case config.GetKind() == kustfile.HelmKind:
		var chart kustfile.Chart
		if err := config.Decode(&chart); err != nil {
			k.warn(err, config.Site)
			return
		}
		k.followChart(chart, config.Site)
	default:
		// A field of the wrong type is for the build to report. The others are still read.
		var fields kustfile.ConfigFields
		_ = config.Decode(&fields)
		paths = fields.Files(config.GetKind())
	}
	for _, value := range paths {
		if value != "" {
			site := config.Site.Narrow(value)
			site.Field = config.GetKind()
			k.followReference(kustfile.Reference{Site: site, Value: value})
		}
	}
}

func (k *kustomization) followChart(chart kustfile.Chart, site diag.Site) {
	k.followHelm(site)
	for _, value := range chart.ValuesFiles() {
		k.followReference(kustfile.Reference{Site: site.Narrow(value), Value: value})
	}
	dir, inside := k.dir.path.Join(strings.ReplaceAll(chart.Dir(), `\`, "/"))
	k.readsOutside = k.readsOutside || chart.ReadsOwnValues() && !k.dir.path.Contains(dir)
	switch {
	case inside && (k.override("srcs", string(dir)) || k.isMounted(dir)):
	case inside && k.repository.files.IsFile(dir.Child("Chart.yaml")):
		for _, file := range k.repository.files.Files(dir) {
			if k.repository.isSource(file) && !k.dir.config.IsValidBuildFileName(file.Base()) {
				k.addFile(file, site)
			}
		}
	default:
		k.warn(diag.Errorf("the %s is not in the repository", plugin.DescribeChart(chart)).WithCure("%s", plugin.MountAdvice(chart)), site)
	}
}

// joinBases carries what bases need up to their overlays. It drops a reference that closes a cycle,
// since Bazel would refuse the whole graph.
func (r *repository) joinBases() {
	onRoute, done := map[*kustomization]bool{}, map[*kustomization]bool{}
	var visit func(k *kustomization)
	visit = func(k *kustomization) {
		if k == nil || done[k] {
			return
		}
		onRoute[k] = true
		k.bases = slices.DeleteFunc(k.bases, func(b base) bool {
			if onRoute[b.kustomization] {
				k.warn(diag.Errorf("%s makes a cycle of bases", b.pkg).WithCure("Remove one of the references."), b.site)
				return true
			}
			visit(b.kustomization)
			if len(b.existing) > 0 && isPinned(b.existing[0]) {
				k.warn(diag.Errorf("the only target of %s has images or annotations, so it cannot be in deps", b.pkg).
					WithCure("Add a kustomize_library beside it."), b.site)
			}
			k.readsOutside, k.basesAreOpaque = k.readsOutside || b.readsOutside, k.basesAreOpaque || b.opaque || b.basesAreOpaque
			return false
		})
		onRoute[k], done[k] = false, true
	}
	for _, dir := range r.order {
		visit(dir.kustomization)
	}
}

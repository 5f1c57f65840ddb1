package gazelle

import (
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/rule"

	"rules_krm/tools/internal/tree"
)

const (
	updateTargetName = "update_goldens"
	goldenSuffix     = ".golden.yaml"
)

// An output gathers the rules of one directory.
type output struct {
	language.GenerateResult
	dir *directory
}

func (o *output) add(r *rule.Rule, pending any) {
	o.Gen, o.Imports = append(o.Gen, r), append(o.Imports, pending)
}

// addPublic leaves a rule that is already there with the visibility that it has.
func (o *output) addPublic(r *rule.Rule, pending any) {
	if o.dir.ruleNamed(r.Name()) == nil && (o.dir.File == nil || !o.dir.File.HasDefaultVisibility()) {
		r.SetAttr("visibility", []string{public})
	}
	o.add(r, pending)
}

func (r *repository) generate(args language.GenerateArgs) language.GenerateResult {
	dir := r.dirs[tree.Root.Child(args.Rel)]
	if dir == nil {
		return language.GenerateResult{}
	}
	if dir.visited = true; !canBePackage(dir.path) {
		dir.warnOfUnnameable()
		return language.GenerateResult{}
	}
	dir.isPackage = dir.isPackage || len(args.OtherGen) > 0
	r.warnOfLinks(dir)
	out := &output{dir: dir}
	for _, script := range dir.scripts {
		function := rule.NewRule(functionKind, script.label.name)
		function.SetAttr("binary", targetLabel{pkg: dir.path, name: script.path}.fileIn(dir.path))
		out.addPublic(function, nil)
	}
	for _, planned := range dir.directoryTargets {
		out.addPublic(planned.rule(dir.path), nil)
	}
	if k := dir.kustomization; k != nil {
		for _, warning := range k.warnings {
			r.warnOnce("%v", warning)
		}
		k.generate(out, args.OtherGen)
	}
	for _, existing := range dir.rules() {
		if dir.isStale(existing) {
			existing.Delete()
			if golden := existing.AttrString("golden"); dir.isTestOfBase(existing) && dir.sources[golden] {
				warnf("%s is no longer tested, since other kustomizations use this one. Delete it.", dir.path.Child(golden))
			}
		}
	}
	if dir.path == tree.Root {
		r.generateUpdate(out)
	}
	if dir.isPackage {
		r.generateExports(out)
	}
	if dir.File == nil && len(out.Gen)+len(args.OtherGen) > 0 {
		r.warnOfCutGlobs(dir)
	}
	return out.GenerateResult
}

func (k *kustomization) generate(out *output, others []*rule.Rule) {
	for slices.ContainsFunc(others, func(other *rule.Rule) bool { return other.Name() == k.name }) {
		k.name += "_kustomize"
	}
	if len(k.existing) == 0 {
		out.addPublic(rule.NewRule(k.kind, k.name), target{k, nil})
	} else if k.file != nil { // A broken kustomization tells nothing of what its rule needs.
		k.convert(k.existing[0])
		for _, existing := range k.existing {
			out.add(rule.NewRule(k.dir.kindOf(existing), existing.Name()), target{k, existing})
		}
	}
	if name := k.newTestName(); name != "" {
		test := rule.NewRule(testKind, name)
		test.SetAttr("build", ":"+k.name)
		test.SetAttr("golden", k.name+goldenSuffix)
		out.add(test, nil)
	}
	if k.kind == buildKind && len(k.existing) == 0 {
		k.dir.generateValidation(out, k.name)
	}
	for _, existing := range k.existing {
		if k.dir.kindOf(existing) == buildKind && existing.Name() != "" {
			k.dir.generateValidation(out, existing.Name())
		}
	}
}

// convert gives a rule its new name and kind in place. Gazelle's merge would drop a rule whose kind has changed.
func (k *kustomization) convert(existing *rule.Rule) {
	if existing.ShouldKeep() {
		return
	}
	if existing.Name() != k.name {
		for _, test := range k.dir.testsOf(existing.Name(), testKind, validateKind) {
			test.SetAttr("build", ":"+k.name)
		}
		existing.SetName(k.name)
	}
	if k.dir.kindOf(existing) != k.kind {
		old := existing.Kind()
		existing.SetKind(k.kind)
		existing.DelAttr("load_restrictor")
		k.dir.dropUnusedLoad(old)
	}
}

// dropUnusedLoad is for a kind from map_kind, whose load gazelle mends only while it generates that kind.
func (d *directory) dropUnusedLoad(kind string) {
	if slices.ContainsFunc(d.rules(), func(r *rule.Rule) bool { return r.Kind() == kind }) {
		return
	}
	for _, load := range d.File.Loads {
		if load.Has(kind) {
			if load.Remove(kind); load.IsEmpty() {
				load.Delete()
			}
		}
	}
}

func (d *directory) testsOf(build string, kinds ...string) (tests []*rule.Rule) {
	for _, r := range d.rules() {
		if slices.Contains(kinds, d.kindOf(r)) && parseLabel(r.AttrString("build"), d.path) == (targetLabel{pkg: d.path, name: build}) {
			tests = append(tests, r)
		}
	}
	return tests
}

// newTestName returns the name of the test that the kustomization is to get, or "".
func (k *kustomization) newTestName() string {
	hasTest := len(k.dir.testsOf(k.name, testKind)) > 0 || len(k.existing) > 0 && len(k.dir.testsOf(k.existing[0].Name(), testKind)) > 0
	if k.dir.golden == "off" || k.dir.golden == "roots" && k.isUsed || k.dir.ignored || k.kind != buildKind || hasTest {
		return ""
	}
	return k.dir.freeName(k.name, "_test")
}

// isTestOfBase reports whether a rule is a test as gazelle writes it, for a build that "roots" gives none.
func (d *directory) isTestOfBase(r *rule.Rule) bool {
	k := d.kustomization
	return d.golden == "roots" && k != nil && k.isUsed && len(r.AttrKeys()) == 3 && strings.HasSuffix(r.Name(), "_test") &&
		slices.Contains(d.testsOf(k.name, testKind), r) && r.AttrString("golden") == k.name+goldenSuffix
}

// isStale reports whether what a rule was written for is gone.
func (d *directory) isStale(r *rule.Rule) bool {
	if r.ShouldKeep() || d.ignored {
		return false
	}
	switch d.kindOf(r) {
	case buildKind, libraryKind:
		// A macro may generate the kustomization, and then it is listed with a colon or by the kustomization attribute.
		return d.kustomization == nil && slices.ContainsFunc(stringsIn(r.Attr("srcs")), func(text string) bool {
			return isKustomizationName(text) && !strings.HasPrefix(text, ":")
		})
	case testKind, validateKind:
		l := parseLabel(r.AttrString("build"), d.path)
		build, k := d.ruleNamed(l.name), d.kustomization
		if l.repository != "" || l.pkg != d.path || build == nil || d.kindOf(build) == testKind || d.kindOf(build) == validateKind {
			return false
		}
		return d.isStale(build) || d.isTestOfBase(r) || k != nil && len(k.existing) > 0 && k.existing[0] == build && k.kind == libraryKind
	case chartKind, unlabelledKind:
		return d.directoryTargetIsStale(r)
	case functionKind:
		binary := r.AttrString("binary")
		return r.Name() == scriptStem(binary)+scriptSuffix && d.ruleNamed(binary) == nil && !slices.Contains(d.GenFiles, binary) &&
			!tree.OnDisk(d.path.Under(d.config.RepoRoot)).IsFile(tree.Root.Child(binary))
	}
	return false
}

// allTests returns every kustomize_test that the repository has after a run on all of it, and whether any directory asks for them.
func (r *repository) allTests() (tests []string, wanted bool) {
	for _, dir := range r.order {
		wanted = wanted || dir.golden != "off"
		for _, existing := range dir.rules() {
			if dir.kindOf(existing) == testKind && existing.Name() != "" && !dir.isStale(existing) {
				tests = append(tests, targetLabel{pkg: dir.path, name: existing.Name()}.in(tree.Root))
			}
		}
		if k := dir.kustomization; k != nil && k.newTestName() != "" {
			tests = append(tests, targetLabel{pkg: dir.path, name: k.newTestName()}.in(tree.Root))
		}
	}
	return sortedSet(tests), wanted
}

func (r *repository) generateUpdate(out *output) {
	tests, wanted := r.allTests()
	update := rule.NewRule(updateKind, updateTargetName)
	switch {
	case len(tests) == 0:
		out.Empty = append(out.Empty, update)
	case wanted || out.dir.ruleNamed(updateTargetName) != nil:
		update.SetAttr("tests", tests)
		out.add(update, nil)
	}
}

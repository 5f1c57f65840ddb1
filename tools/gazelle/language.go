// Package gazelle is a gazelle language that writes the targets of kustomizations.
//
// A kustomization may read files of any package, so the whole repository is scanned once, before the
// first directory is generated.
package gazelle

import (
	"cmp"
	"fmt"
	"log"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/repo"
	"github.com/bazelbuild/bazel-gazelle/resolve"
	"github.com/bazelbuild/bazel-gazelle/rule"

	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/visible"
)

const languageName = "kustomize"

// The rules.
const (
	buildKind      = "kustomize_build"
	libraryKind    = "kustomize_library"
	testKind       = "kustomize_test"
	validateKind   = "kustomize_validate_test"
	updateKind     = "kustomize_update"
	functionKind   = "krm_function"
	pluginKind     = "kustomize_plugin"
	helmKind       = "kustomize_helm"
	remoteKind     = "kustomize_remote"
	chartKind      = "kustomize_chart"
	unlabelledKind = "kustomize_unlabelled"
)

var ownKinds = []string{buildKind, libraryKind, testKind, validateKind, updateKind, functionKind, pluginKind, helmKind, remoteKind, chartKind, unlabelledKind}

type kustomizeLanguage struct {
	language.BaseLang
	rootConfig *config.Config
	rootFile   *rule.File
	repository *repository
}

// NewLanguage is what gazelle_binary calls.
func NewLanguage() language.Language { return &kustomizeLanguage{} }

func (*kustomizeLanguage) Name() string { return languageName }

func (*kustomizeLanguage) KnownDirectives() []string {
	return []string{renderDirective, goldenDirective, validateDirective}
}

// Configure keeps only the root's configuration. The scan derives the others, also where gazelle does not go.
func (l *kustomizeLanguage) Configure(c *config.Config, rel string, file *rule.File) {
	if rel == "" {
		l.rootConfig, l.rootFile = c, file
	}
}

func (*kustomizeLanguage) Kinds() map[string]rule.KindInfo {
	// Even srcs waits for the resolve phase, when it is known which packages other languages have created.
	return map[string]rule.KindInfo{
		buildKind:      {ResolveAttrs: setOf("srcs", "deps", "plugins", "remotes", "load_restrictor")},
		libraryKind:    {ResolveAttrs: setOf("srcs", "deps", "plugins", "remotes")},
		updateKind:     {MergeableAttrs: setOf("tests"), NonEmptyAttrs: setOf("tests")},
		validateKind:   {MergeableAttrs: setOf("kube_version")},
		testKind:       {},
		functionKind:   {},
		pluginKind:     {},
		helmKind:       {},
		remoteKind:     {},
		chartKind:      {},
		unlabelledKind: {},
	}
}

func setOf(names ...string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (l *kustomizeLanguage) Loads() []rule.LoadInfo {
	return l.ApparentLoads(func(string) string { return "" })
}

func (*kustomizeLanguage) ApparentLoads(apparentName func(module string) string) []rule.LoadInfo {
	return []rule.LoadInfo{{
		Name:    fmt.Sprintf("@%s//rules:defs.bzl", cmp.Or(apparentName("rules_krm"), "rules_krm")),
		Symbols: ownKinds,
	}}
}

func (l *kustomizeLanguage) GenerateRules(args language.GenerateArgs) language.GenerateResult {
	if l.repository == nil {
		l.repository = scan(l.rootConfig, l.rootFile)
	}
	return l.repository.generate(args)
}

// Resolve fills in the attributes that GenerateRules left for later.
func (*kustomizeLanguage) Resolve(_ *config.Config, _ *resolve.RuleIndex, _ *repo.RemoteCache, r *rule.Rule, pending any, _ label.Label) {
	if t, ok := pending.(target); ok {
		wanted := t.attributes()
		t.warnOfDropped(wanted)
		wanted.setOn(r)
	}
}

func (l *kustomizeLanguage) DoneGeneratingRules() {
	if l.repository == nil {
		return
	}
	for _, dir := range l.repository.order {
		if dir.visited && dir.kustomization != nil {
			dir.kustomization.checkVisibility()
		}
	}
	l.repository.warnOfOtherPackages()
}

// warnOnce is for what several kustomizations may come across.
func (r *repository) warnOnce(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.warned[text] {
		r.warned[text] = true
		warnf("%s", text)
	}
}

func warnf(format string, args ...any) {
	log.Print("warning: ", visible.Text(secrets.HideCredentials(fmt.Sprintf(format, args...))))
}

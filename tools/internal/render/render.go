// Package render performs a kustomize build over a logical tree.
//
// Kustomize's own generators, transformers and accumulator do the work. This package walks the
// kustomizations and calls them in the CLI's order, so that every file, program and failure passes through it.
package render

import (
	"context"
	"errors"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"rules_krm/tools/internal/blame"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/explain"
	"rules_krm/tools/internal/findings"
	"rules_krm/tools/internal/loader"
	"rules_krm/tools/internal/plugin"
	"rules_krm/tools/internal/program"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/transformers"
	"rules_krm/tools/internal/tree"
	"rules_krm/tools/internal/watch"
	"rules_krm/tools/internal/yamltext"
)

// KustomizeVersion is the CLI whose bytes a build gives.
const KustomizeVersion = "v5.8.2"

// maxCopiedBytes limits what the copy operations of one JSON 6902 patch add. Each can double a resource.
const maxCopiedBytes = 8 << 20

// Options is all that a build may depend on.
type Options struct {
	Inputs *tree.Tree
	// Root is the kustomization file, its directory, or the label of one of the Overlays.
	Root     tree.Path
	Overlays []request.Overlay
	// RootName is the name of the tree's top directory, if it has one.
	RootName string
	Resolver source.Resolver
	Programs []request.Program
	// Shell runs scripts on Windows.
	Shell       string
	Pins        []transformers.Pin
	Annotations map[string]string
	// Secrets holds what is known to be secret, and gains what the build learns. It may be nil.
	Secrets  *secrets.Set
	Findings Policy
	// Blame asks for Result.Blame.
	Blame bool
}

// A Result is a manifest, and the messages that came with it. A failed build has only the messages.
type Result struct {
	Manifest []byte
	// Blame has each line of the manifest after the place that set it and a tab.
	Blame []byte
	// Messages start with "error: ", "warning: " or "info: ". Like the build's error, they show no secret.
	Messages []string
	// ProgramSecrets holds the values of the Secrets that programs made.
	ProgramSecrets map[string]bool
	// Releases has the Helm release of each resource, in the manifest's order. It is "" for one that is not known to be a chart's.
	Releases []string
}

type message struct {
	level string
	*diag.Error
}

type build struct {
	Options
	ctx      context.Context
	parser   yamltext.Parser
	provider *provider.DepProvider
	factory  *resmap.Factory
	host     *plugin.Host
	plans    map[source.Location]*plan
	guard    *explain.Guard
	sites    reslist.Sites
	messages []message
	// checker and tracker are nil unless findings and blame are asked for. observers holds those that are not.
	checker   *findings.Checker
	tracker   *blame.Tracker
	observers []watch.Observer
	budget    size.Budget
	configs   *reslist.Configs
	// lists holds those that are being filled: the root's, and that of each base on the way to the current one.
	lists []*reslist.List
	// varSites holds the entry of each var.
	varSites map[string]diag.Site
	// releases holds the release that each entry for a chart makes.
	releases    map[diag.Site]string
	sharesPlans bool
	// usesSchema tells that a kustomization has an openapi field.
	usesSchema bool
}

// Build renders a kustomization. Kustomize keeps its schema in globals, so calls must not overlap.
func Build(ctx context.Context, options Options) (Result, error) {
	var result Result
	b := newBuild(ctx, options)
	err := b.run(func(root *layer) error {
		for _, message := range root.file.Deprecations {
			b.warn(diag.Site{File: root.file.Name}.Errorf("%s", explain.TrimWarning(message)))
		}
		if site := root.file.Field("buildMetadata"); site.Node != nil {
			b.tracker.Fix(site, originAnnotation, reslist.HistoryAnnotation)
		}
		accumulated := b.newList()
		if err := root.accumulate(accumulated); err != nil {
			return err
		}
		return root.finalize(accumulated, &result)
	})
	for _, m := range b.messages {
		if text := m.level + ": " + b.Secrets.HideIn(m.Error).Error(); !slices.Contains(result.Messages, text) {
			result.Messages = append(result.Messages, text)
		}
	}
	if err == nil {
		err = b.report(&result)
	}
	if result.ProgramSecrets = b.host.Made; err != nil {
		result.Manifest, result.Blame = nil, nil
	}
	return result, err
}

// Configs returns the plugin configs that a directory yields when generators, transformers or validators lists it.
func Configs(ctx context.Context, options Options) ([]Config, error) {
	var configs []Config
	options.Findings.Off = true
	b := newBuild(ctx, options)
	err := b.run(func(root *layer) error {
		accumulated := b.newList()
		err := root.accumulate(accumulated)
		configs = b.configsIn(accumulated, nil)
		return err
	})
	return configs, err
}

func newBuild(ctx context.Context, options Options) *build {
	b := &build{
		Options:  options,
		ctx:      ctx,
		provider: provider.NewDepProvider(),
		plans:    map[source.Location]*plan{},
		guard:    explain.NewGuard(ctx),
		sites:    reslist.Sites{},
		configs:  reslist.NewConfigs(),
		varSites: map[string]diag.Site{},
		releases: map[diag.Site]string{},
	}
	if !options.Findings.Off {
		b.checker = findings.NewChecker()
		b.observers = append(b.observers, b.checker)
	}
	if options.Blame {
		b.tracker = blame.NewTracker()
		b.observers = append(b.observers, b.tracker)
	} else {
		b.parser.ShareKeys()
	}
	if b.Secrets == nil {
		b.Secrets = &secrets.Set{}
	}
	b.budget.Measure, b.parser.Budget = b.measure, &b.budget
	b.factory = resmap.NewFactory(b.provider.GetResourceFactory())
	b.host = &plugin.Host{
		Programs: options.Programs,
		Scratch:  &program.Scratch{Inputs: options.Inputs, Shell: options.Shell},
		Resolver: &b.Resolver,
		Parser:   &b.parser,
		Factory:  b.factory,
		Secrets:  b.Secrets,
		Checker:  b.checker,
		Made:     map[string]bool{},
		Warn:     b.warn,
		Inform:   func(note *diag.Error) { b.messages = append(b.messages, message{"info", note}) },
	}
	return b
}

// newList returns a list that counts towards the build's size until it is dropped.
func (b *build) newList() *reslist.List {
	b.lists = append(b.lists, reslist.NewList(b.sites, b.configs))
	return b.lists[len(b.lists)-1]
}

func (b *build) dropList() { b.lists = slices.Delete(b.lists, len(b.lists)-1, len(b.lists)) }

func (b *build) measure() (total size.Size) {
	for _, list := range b.lists {
		for _, item := range list.Items() {
			total += size.Of(item.YNode())
		}
	}
	return total
}

func (b *build) warn(warning *diag.Error) {
	b.messages = append(b.messages, message{"warning", warning})
}

// scopeOf returns what the builtin plugins of the kustomization in dir load files through.
func (b *build) scopeOf(dir source.Location) *loader.Scope {
	name := dir.Path.Base()
	if dir.Path == tree.Root {
		if name = b.RootName; name == "" || dir.Remote != nil {
			name = transformers.UnnamedDir
		}
	}
	return &loader.Scope{Dir: dir, DirName: name, Resolver: &b.Resolver, Parser: &b.parser, Secrets: b.Secrets, Guard: b.guard}
}

func (b *build) helpers(files *loader.Loader) *resmap.PluginHelpers {
	return resmap.NewPluginHelpers(files, b.provider.GetFieldValidator(), b.factory, nil)
}

// run plans the build and calls work, with the process's shared state set up around it.
func (b *build) run(work func(root *layer) error) error {
	defer explain.CaptureLog(b.warn)()
	jsonpatch.AccumulatedCopySizeLimit = maxCopiedBytes

	top := diag.Site{}
	err := b.guard.Attempt(top, func() error {
		root, err := b.planRoot()
		if err != nil {
			return err
		}
		if b.usesSchema {
			// Whether the builtin schema is already loaded changes what a custom one means.
			openapi.ResetOpenAPI()
			defer openapi.ResetOpenAPI()
		}
		return work(b.rootLayer(root))
	})
	if removeErr := b.host.Scratch.Remove(); removeErr != nil {
		b.warn(diag.Errorf("the scratch directory could not be removed: %v", removeErr))
	}
	if b.ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return b.Secrets.HideIn(err)
	}
	return nil
}

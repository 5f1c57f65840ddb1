// Package plugin binds the configs of functions, exec plugins and Helm charts to declared programs.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/findings"
	"rules_krm/tools/internal/kustfile"
	"rules_krm/tools/internal/program"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/yamltext"
)

// idAnnotation is what a transformer is told the identity of each resource in.
const idAnnotation = "kustomize.config.k8s.io/id"

// A Host runs the programs of one build.
type Host struct {
	Programs []request.Program
	Scratch  *program.Scratch
	Resolver *source.Resolver
	Parser   *yamltext.Parser
	Factory  *resmap.Factory
	Secrets  *secrets.Set
	Checker  *findings.Checker
	// Made gains the values of the Secrets that programs make.
	Made map[string]bool
	// Warn and Inform take what a program that succeeded had to say.
	Warn, Inform func(*diag.Error)
}

// A Use is the place where a kustomization calls for a program.
type Use struct {
	// Dir holds the kustomization.
	Dir  source.Location
	Site diag.Site
}

// A Plugin is a function or exec plugin, bound to its config.
type Plugin struct {
	invocation
	config *resource.Resource
	// exchange gives the program resources, or nil, and returns those that it printed, or nil if it printed nothing.
	exchange func(ctx context.Context, resources []byte) ([]byte, error)
}

// An invocation is a declared program at one use.
type invocation struct {
	host     *Host
	declared *request.Program
	use      Use
	// name says what is run, as in "function plugins/labeler".
	name string
	// hideValues is for what only this program's messages must not show. It may be nil.
	hideValues func(stderr string) string
	// asksForNetwork tells that the config gives a container the network.
	asksForNetwork bool
}

// Bind finds the declared program for a config that is not builtin.
func (h *Host) Bind(config *resource.Resource, use Use) (*Plugin, error) {
	spec, err := kustfile.FunctionOf(config)
	if err != nil {
		return nil, err
	}
	text, err := emit.Document(&config.RNode)
	if err != nil {
		return nil, err
	}
	var bound *Plugin
	if spec != nil {
		bound, err = h.bindFunction(spec, text, use)
	} else {
		bound, err = h.bindLegacy(config, text, use)
	}
	if err != nil {
		return nil, err
	}
	bound.config = config
	return bound, bound.checkConfigPaths()
}

// only returns the one declaration that matches, or nil.
func (h *Host) only(name string, matches func(*request.Program) bool) (*request.Program, error) {
	var found *request.Program
	for i := range h.Programs {
		switch candidate := &h.Programs[i]; {
		case !matches(candidate):
		case found == nil:
			found = candidate
		case found.Label != candidate.Label:
			return nil, diag.Errorf("the %s matches two declarations, %s and %s", name, found.Label, candidate.Label).
				WithCure("Take one out of plugins, here or in a dependency.")
		}
	}
	return found, nil
}

func (h *Host) undeclared(name, declaration string) error {
	err := diag.Errorf("the %s is not declared", name)
	if h.Resolver.ByHand {
		return err.WithCure("krm build runs no programs. Build with Bazel, and add to plugins: %s", declaration)
	}
	return err.WithCure("Add to plugins: %s", declaration)
}

func (i invocation) workDir() source.Location {
	if i.declared.RunInPackage {
		return source.Location{Tree: i.host.Scratch.Inputs, Path: i.declared.Package}
	}
	return i.use.Dir
}

// errorf returns a message that goes on from the program's name and working directory.
func (i invocation) errorf(format string, args ...any) *diag.Error {
	return i.use.Site.Errorf("the %s (%s, run in %s) %s", i.name, i.declared.Label, i.workDir(), fmt.Sprintf(format, args...))
}

// run returns the program's standard output, also when it fails.
func (i invocation) run(ctx context.Context, call program.Call) ([]byte, error) {
	dir, err := i.host.Scratch.Place(i.workDir().Tree, i.workDir().Path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, i.errorf("has no working directory, since a file has its name")
	}
	// The package of an overlay may hold no input.
	if i.workDir().Overlay != "" {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	call.Program, call.Dir = i.declared, dir
	output, err := i.host.Scratch.Run(ctx, call)
	if i.learnFromRun(output, err != nil); i.hideValues != nil && output.Stderr != "" {
		output.Stderr = i.hideValues(output.Stderr)
	}
	if err != nil {
		cause := i.use.Site.Wrap(err)
		failure := i.errorf("%s", cause.Cause)
		if failure.Detail, failure.Cure = output.Stderr, cause.Cure; errors.As(err, new(program.ExitError)) {
			failure.Cure = i.advice(output.Stderr)
		}
		return output.Stdout, failure
	}
	if strings.TrimSpace(output.Stderr) != "" {
		warning := i.errorf("wrote to stderr")
		warning.Detail = output.Stderr
		i.host.Warn(warning)
	}
	return output.Stdout, nil
}

// decode returns a program's output as text, with its resources.
func (i invocation) decode(output []byte) ([]byte, []*resource.Resource, error) {
	text, err := yamltext.Decode("stdout", output)
	if err != nil {
		return nil, nil, i.notResources(err)
	}
	resources, err := i.host.Parser.Resources("stdout", text)
	if err != nil {
		return nil, nil, i.notResources(err)
	}
	return text, resources, nil
}

func (i invocation) notResources(err error) error {
	cause := i.use.Site.Wrap(err)
	return i.errorf("printed something that is not resources (%s: %s)", cause.Site, cause.Cause).
		WithCure("It must print only YAML resources to stdout, and all else to stderr.")
}

// Generate runs the plugin as a generator.
func (p *Plugin) Generate(ctx context.Context) (resmap.ResMap, error) {
	output, err := p.exchange(ctx, nil)
	if err != nil {
		return nil, err
	}
	generated, err := p.host.Factory.NewResMapFromBytes(output)
	if err != nil {
		return nil, p.errorf("printed resources that cannot be used: %v", err)
	}
	if generated, err = bridge.ApplyGeneratorOptions(generated); err == nil {
		p.learnFrom(generated, p.given(nil))
	}
	return generated, err
}

// Transform runs the plugin as a transformer.
func (p *Plugin) Transform(ctx context.Context, resources resmap.ResMap) error {
	given := p.given(resources.Resources())
	output, err := p.send(ctx, resources)
	switch {
	case err != nil:
		return err
	case output == nil && resources.Size() > 0:
		return p.errorf("printed nothing, which would delete every resource").
			WithCure("A transformer must print the resources that it is given.")
	}
	return p.apply(output, resources, given)
}

// Validate runs the plugin as a validator, which need not print its input again.
func (p *Plugin) Validate(ctx context.Context, resources resmap.ResMap) error {
	given := p.given(resources.Resources())
	output, err := p.send(ctx, resources)
	if err != nil || len(output) == 0 {
		return err
	}
	return p.apply(output, resources, given)
}

func (p *Plugin) send(ctx context.Context, resources resmap.ResMap) ([]byte, error) {
	marked, err := bridge.CopyWithIDs(resources)
	if err != nil {
		return nil, err
	}
	var input emit.Printer
	for _, item := range marked.Resources() {
		if err := input.Print(&item.RNode); err != nil {
			return nil, fmt.Errorf("%s cannot be printed: %w", item.CurId(), err)
		}
	}
	return p.exchange(ctx, input.Bytes())
}

func (p *Plugin) apply(output []byte, resources resmap.ResMap, given given) error {
	printed, err := p.host.Factory.RF().SliceFromBytes(output)
	for i := 0; i < len(printed) && err == nil; i++ {
		annotations := printed[i].GetAnnotations()
		delete(annotations, idAnnotation)
		err = printed[i].SetAnnotations(annotations)
	}
	if err != nil {
		return err
	}
	p.learnFrom(reslist.Of(printed), given)
	if err := reslist.TakeOutput(resources, printed); err != nil {
		cause := diag.Site{}.Wrap(err)
		return p.errorf("%s", cause.Cause).WithCure("%s", cause.Cure)
	}
	return nil
}

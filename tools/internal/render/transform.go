package render

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/explain"
	"rules_krm/tools/internal/loader"
	"rules_krm/tools/internal/reslist"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/watch"
)

// A transformer is one step that changes or checks the resources.
type transformer struct {
	resmap.Transformer
	files  *loader.Loader
	origin *resource.Origin
	// program is the kustomization's entry for a declared program, and empty for a builtin.
	program diag.Site
}

func (l *layer) transform(accumulated *reslist.List) error {
	steps, err := l.fieldTransformers(accumulated.Config())
	if err != nil {
		return err
	}
	configured, err := l.configuredTransformers(l.transformers, false)
	if err != nil {
		return err
	}
	for _, step := range append(steps, configured...) {
		for _, document := range step.files.Documents() {
			l.checker.Keys(document)
		}
		if err := l.transformBy(step, accumulated); err != nil {
			return err
		}
		if step.origin != nil {
			if err := l.guard.Attempt(step.files.Site, func() error { return accumulated.AddToHistory(step.origin) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// transformBy applies a step of a kustomization, with findings and blame.
func (l *layer) transformBy(step transformer, accumulated *reslist.List) error {
	entry := watch.Entry{Site: step.files.Site, Documents: step.files.Documents(), InComponent: l.file.Kind == types.ComponentKind}
	var watched *watch.Step
	err := step.files.Attempt(func() error {
		if watched = watch.NewStep(step.Transformer, accumulated, entry, &l.budget, l.observers); watched == nil {
			return nil
		}
		if err := step.Transform(watched); err != nil {
			return err
		}
		watched.Finish()
		l.tracker.Transform(watched.Unobserved(), step.files.Site)
		return nil
	})
	switch {
	case err != nil:
		return l.explainSelective(err, step, watched, accumulated.Items())
	case watched != nil:
		return nil
	}
	resources := accumulated.Whole()
	before := resources.Resources()
	// A label or an annotation goes to each resource at least once.
	if step.program.File == "" {
		if err := l.budget.Spend(size.Of(step.files.Site.Node) * size.Size(len(before))); err != nil {
			return step.files.Site.Wrap(err)
		}
	}
	if err := l.apply(step, resources); err != nil {
		return err
	}
	if resources.DropEmpties(); step.program.File != "" {
		l.tracker.Leave(before, resources.Resources(), step.program)
	} else {
		l.tracker.Transform(resources.Resources(), step.files.Site)
	}
	return nil
}

// apply runs a step on all resources.
func (l *layer) apply(step transformer, resources resmap.ResMap) error {
	before := resources.Resources()
	err := step.files.Attempt(func() error { return step.Transform(resources) })
	if step.program.File == "" && err != nil {
		return l.explain(err, step, before)
	}
	// A program is never run a second time to explain a failure.
	if step.program.File != "" {
		for _, item := range resources.Resources() {
			if _, known := l.sites[item]; !known {
				l.sites[item] = step.files.Site
			}
		}
	}
	return err
}

func (l *layer) explain(err error, step transformer, resources []*resource.Resource) error {
	l.learnSecrets(resources)
	return l.guard.Transformation(err, step.files.Site, step, slices.Clone(resources), l.sites)
}

// learnSecrets comes before a failure is reported, since a patch or a replacement may have put values into a Secret.
func (l *layer) learnSecrets(resources []*resource.Resource) {
	for _, item := range resources {
		l.Secrets.AddResource(item.YNode())
	}
}

// explainSelective names the patch and the resource that a step failed on, if it was a patch. watched may be nil.
func (l *layer) explainSelective(err error, step transformer, watched *watch.Step, resources []*resource.Resource) error {
	var failed watch.Failure
	if watched != nil {
		failed = watched.Failure()
	}
	l.Secrets.AddResource(failed.Root)
	if failure := step.files.Site.Wrap(err); failed.Patch != nil && step.files.Last == "" && failed.Patch.File != failure.Site.File {
		failure.Cause = failed.Patch.File + ": " + failure.Cause
	}
	if failed.Resource == nil || explain.IsClash(err) {
		return l.explain(err, step, resources)
	}
	l.learnSecrets(resources)
	return explain.ForResource(err, failed.Root, l.sites[failed.Resource])
}

// validate runs each validator on a copy. The only change that it may make is the validated-by label.
func (l *layer) validate(accumulated *reslist.List) error {
	steps, err := l.configuredTransformers(l.validators, true)
	if err != nil {
		return err
	}
	for _, step := range steps {
		checked := accumulated.Whole().DeepCopy()
		if err := l.apply(step, checked); err != nil {
			return err
		}
		err := step.files.Attempt(func() error { return acceptValidation(step, accumulated.Whole(), checked) })
		if err != nil {
			return err
		}
		l.tracker.Leave(nil, accumulated.Whole().Resources(), cmp.Or(step.program, step.files.Site))
	}
	return nil
}

func acceptValidation(step transformer, originals, checked resmap.ResMap) error {
	const cure = "A validator may not change resources. List it under transformers if it should."
	byID := map[string]*resource.Resource{}
	for _, item := range checked.Resources() {
		byID[item.CurId().String()] = item
	}
	for _, original := range originals.Resources() {
		counterpart, ok := byID[original.CurId().String()]
		if !ok {
			return step.files.Site.Errorf("the validator removed or renamed %s", reslist.Describe(original)).WithCure(cure)
		}
		before, err := withoutMarks(original)
		if err != nil {
			return err
		}
		after, err := withoutMarks(counterpart)
		if err != nil {
			return err
		}
		if !bytes.Equal(before, after) {
			return step.files.Site.Errorf("the validator changed %s", reslist.Describe(original)).WithCure(cure)
		}
		if mark := counterpart.GetLabels(konfig.ValidatedByLabelKey); len(mark) > 0 {
			labels := original.GetLabels()
			maps.Copy(labels, mark)
			if err := original.SetLabels(labels); err != nil {
				return err
			}
		}
	}
	if checked.Size() > originals.Size() {
		return step.files.Site.Errorf("the validator added resources").WithCure(cure)
	}
	return nil
}

// withoutMarks prints a resource without what kustomize and validators write on it in passing.
func withoutMarks(item *resource.Resource) ([]byte, error) {
	bare := item.DeepCopy()
	bare.RemoveBuildAnnotations()
	labels := bare.GetLabels()
	delete(labels, konfig.ValidatedByLabelKey)
	if err := bare.SetLabels(labels); err != nil {
		return nil, err
	}
	if err := bare.SetAnnotations(bare.GetAnnotations()); err != nil {
		return nil, err
	}
	return emit.Document(&bare.RNode)
}

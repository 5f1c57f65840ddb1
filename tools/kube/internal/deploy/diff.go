package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"rules_krm/tools/internal/compare"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/kube/internal/cluster"
)

// Diff shows what Apply would do, and reports whether that is anything.
func (d *Deploy) Diff(ctx context.Context) (differs bool, err error) {
	d.DryRun, d.isDiff = true, true
	if err := d.check(ctx); err != nil {
		return false, err
	}
	failure := d.converge(ctx)
	// The unchanged objects are there for the values of their Secrets, which must be hidden in the others too.
	var before, after []*unstructured.Unstructured
	for _, o := range d.all {
		switch {
		case o.differs():
			before, after = append(before, o.before), append(after, o.after)
		case o.verdict != "" && o.before != nil:
			before, after = append(before, o.before), append(after, o.before)
		default:
			before, after = append(before, o.desired), append(after, o.desired)
		}
		if o.conflict != nil {
			d.say("warning: an apply would fail on %v", d.explain(o.Ref, o.conflict))
		}
	}
	for _, l := range d.pruned {
		before = append(before, l.live)
	}
	if err := d.printDiffs(before, after); err != nil || failure != nil {
		return false, errors.Join(failure, err)
	}
	d.summarize()
	return len(d.pruned) > 0 || slices.ContainsFunc(d.all, (*object).differs), nil
}

// differs is false for a hook that would only run again as it did last time, which every upgrade has it do.
func (o *object) differs() bool {
	switch {
	case o.verdict == "":
		return false
	case o.hook == nil:
		return o.verdict != unchanged
	case o.release.isUnfinished:
		return true
	// Its policy or its time to live has removed the object of its last run.
	case o.verdict == created && (o.hook.IsDeleted(hooks.AfterSuccess) || o.GroupKind == cluster.Job):
		return o.release.hasNewHooks
	}
	return o.verdict != unchanged
}

func (d *Deploy) printDiffs(before, after []*unstructured.Unstructured) error {
	if d.Sensitive {
		d.say("The build is sensitive, so only the names of its objects are shown.")
		return nil
	}
	live, liveErr := manifestOf(before)
	built, builtErr := manifestOf(after)
	for _, result := range compare.Manifests(compare.Side{Name: "live", Text: live}, compare.Side{Name: "built", Text: built}) {
		if result.Differs() && result.ID != (manifest.ID{}) {
			d.print("\n%s", strings.TrimSuffix(result.Diff, "\n"))
		}
	}
	if live != built {
		d.print("")
	}
	return errors.Join(liveErr, builtErr)
}

func manifestOf(objects []*unstructured.Unstructured) (string, error) {
	var documents []string
	for _, o := range objects {
		if o == nil {
			continue
		}
		text, err := cluster.Encode(contentOf(o))
		if err == nil {
			text, err = yaml.JSONToYAML(text)
		}
		if err != nil {
			return "", err
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, emit.Separator), nil
}

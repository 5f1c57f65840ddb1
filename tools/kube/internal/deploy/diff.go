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
	"rules_krm/tools/internal/manifest"
)

// Diff shows what Apply would do, and reports whether that is anything.
func (d *Deploy) Diff(ctx context.Context) (differs bool, err error) {
	d.DryRun = true
	if err := d.checkEmpty(); err != nil {
		return false, err
	}
	doomed, failure := d.converge(ctx, true)
	// The unchanged objects are there for the values of their Secrets, which must be hidden in the others too.
	var before, after []*unstructured.Unstructured
	for _, o := range d.objects {
		if o.verdict == "" {
			before, after = append(before, o.desired), append(after, o.desired)
		} else {
			before, after = append(before, o.before), append(after, o.after)
		}
		if o.conflict != nil {
			d.say("warning: an apply would fail on %v", d.failureOf(o.ref, o.conflict))
		}
	}
	for _, l := range doomed {
		before = append(before, l.live)
	}
	if err := d.printDiffs(before, after); err != nil || failure != nil {
		return false, errors.Join(failure, err)
	}
	d.summarize(len(doomed))
	return len(doomed) > 0 || slices.ContainsFunc(d.objects, func(o *object) bool { return o.verdict != unchanged }), nil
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
		text, err := yaml.Marshal(contentOf(o))
		if err != nil {
			return "", err
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, emit.Separator), nil
}

package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/internal/diag"
)

const (
	pollInterval = time.Second
	// maxOutage is how many polls in a row may fail.
	maxOutage = 10
)

// readiness returns what an object still lacks, or "" if it is ready. An error means that it never will be.
func readiness(o *object) (string, error) {
	isJob := o.GroupKind == schema.GroupKind{Group: "batch", Kind: "Job"}
	if o.after == nil && isJob {
		return "", nil // It may remove itself once it has ended.
	} else if o.after == nil {
		return "it is not there", nil
	}
	result, err := status.Compute(o.after)
	switch {
	case err != nil:
		return "", fmt.Errorf("its status cannot be read: %w", err)
	case result.Status == status.FailedStatus:
		return "", fmt.Errorf("it has failed: %s", result.Message)
	case isJob && isSuspended(o.after):
		return "", nil
	// The library is content with a Job that has started, but what follows a migration needs its end.
	case result.Status != status.CurrentStatus || isJob && !strings.HasPrefix(result.Message, "Job Completed"):
		return cmp.Or(result.Message, string(result.Status)), nil
	}
	return "", nil
}

func isSuspended(job *unstructured.Unstructured) bool {
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	return suspended
}

// awaitReadiness says what each object lacks whenever that changes.
func (d *Deploy) awaitReadiness(ctx context.Context) error {
	pending, lacks, outage := slices.Clone(d.objects), map[ref]string{}, 0
	for deadline := time.Now().Add(d.Timeout); ; {
		var failures []error
		pending = slices.DeleteFunc(pending, func(o *object) bool {
			lack, err := readiness(o)
			switch lack = d.hide(lack); {
			case err != nil:
				failures = append(failures, d.failureOf(o.ref, err))
			case lack == "" && lacks[o.ref] != "":
				d.say("%s is ready.", o.ref)
			case lack != lacks[o.ref]:
				d.say("Waiting for %s: %s", o.ref, lack)
			}
			lacks[o.ref] = lack
			return lack == ""
		})
		if len(failures) > 0 || len(pending) == 0 {
			return errors.Join(failures...)
		}
		if time.Now().After(deadline) {
			late := diag.Errorf("these are not ready after %s", d.Timeout).WithCure("Look at their events, or pass a longer -timeout.")
			for _, o := range pending {
				late.Detail += fmt.Sprintf("%s: %s\n", o.ref, lacks[o.ref])
			}
			return late
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
		if err := each(ctx, d, pending, d.poll); err == nil {
			outage = 0
		} else if outage++; outage == maxOutage {
			return err
		}
	}
}

func (d *Deploy) poll(ctx context.Context, o *object) error {
	live, err := get(ctx, d.cluster.client(o.api, o.ref), o.Name)
	if err == nil {
		o.after = live
	}
	return err
}

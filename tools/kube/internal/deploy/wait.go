package deploy

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/readiness"
)

const (
	// quickPoll is for a single object, and slowPoll for a whole build.
	quickPoll = 200 * time.Millisecond
	slowPoll  = time.Second
	// maxOutage is how long all polls of an object may fail.
	maxOutage = 10 * time.Second
)

func (d *Deploy) awaitReadiness(ctx context.Context) error {
	awaited := only(d.objects, func(o *object) bool { return o.desired.GetAnnotations()[readiness.SkipAnnotation] != "false" })
	return d.await(ctx, awaited, slowPoll, func(o *object) (string, error) { return readiness.Lack(o.current, o.api.HasStatus) })
}

// A lackFunc returns what an object that is there still lacks, or why it will never be ready.
type lackFunc func(*object) (string, error)

// A vigil is the wait for one object.
type vigil struct {
	*object
	lack     string
	lastSeen time.Time
	// end gives the state in which a Job or a Pod has ended. It is closed once there will be none, and nil for other
	// kinds.
	end <-chan *unstructured.Unstructured
}

// await says what each object lacks whenever that changes.
func (d *Deploy) await(ctx context.Context, objects []*object, interval time.Duration, lackOf lackFunc) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var pending []*vigil
	for _, o := range objects {
		v := &vigil{object: o, lastSeen: time.Now()}
		if o.runsOnce() && !readiness.HasEnded(o.current) {
			v.end = readiness.WatchForEnd(ctx, d.client(o), o.current)
		}
		pending = append(pending, v)
	}
	for deadline := time.Now().Add(d.Timeout); ; {
		for _, v := range pending {
			d.assess(v, lackOf)
		}
		if err := failuresOf(d, pending); err != nil {
			return err
		}
		pending = only(pending, func(v *vigil) bool { return v.lack != "" })
		if len(pending) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return d.late(pending)
		}
		if err := sleep(ctx, interval); err != nil {
			return err
		}
		if err := each(ctx, d, pending, d.poll); err != nil {
			return err
		}
	}
}

func (d *Deploy) assess(v *vigil, lackOf lackFunc) {
	if v.failure != nil {
		return
	}
	lack, err := "it is not there", error(nil)
	if v.current != nil {
		lack, err = lackOf(v.object)
	}
	lack = d.hide(lack)
	switch {
	case err != nil:
		v.failure = err
	case lack == "" && v.lack != "":
		d.say("%s is ready.", v.Ref)
	case lack != v.lack:
		d.say("Waiting for %s: %s", v.Ref, lack)
	}
	v.lack = lack
}

func (d *Deploy) late(pending []*vigil) error {
	var lacks []string
	for _, v := range pending {
		lacks = append(lacks, fmt.Sprintf("%s: %s", v.Ref, v.lack))
	}
	cure := "Look at their events, or pass a longer -timeout."
	if pending[0].hook == nil {
		cure += " To wait no more for one, give it the annotation " + readiness.SkipAnnotation + `: "false".`
	}
	return diag.Errorf("these are not ready after %s", d.Timeout).WithList(lacks).WithCure("%s", cure)
}

func (d *Deploy) poll(ctx context.Context, v *vigil) error {
	live, err := cluster.Get(ctx, d.client(v), v.Name)
	if err != nil && time.Since(v.lastSeen) < maxOutage {
		return nil
	}
	if err != nil {
		return err
	}
	v.lastSeen = time.Now()
	if v.end == nil || live != nil && live.GetUID() == v.current.GetUID() {
		v.current = live
		return nil
	}
	// Its time to live may have run out between two polls.
	select {
	case last := <-v.end:
		if last != nil {
			v.current = last
			return nil
		}
	case <-time.After(maxOutage):
	}
	v.current = nil
	return diag.Errorf("it was deleted before it was seen to complete").
		WithCure("Look at its events. If it has a ttlSecondsAfterFinished, raise that, or let the context's user watch its kind.")
}

package readiness

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"rules_krm/tools/kube/internal/cluster"
)

// WatchForEnd gives the state in which a Job or a Pod has ended, however soon that is deleted.
// The channel is closed once there will be no such state, or if the user may not watch.
func WatchForEnd(
	ctx context.Context, client dynamic.ResourceInterface, from *unstructured.Unstructured,
) <-chan *unstructured.Unstructured {
	end := make(chan *unstructured.Unstructured, 1)
	w := &watcher{client: client, last: from, version: from.GetResourceVersion()}
	go func() {
		defer close(end)
		if wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, w.follow) == nil && HasEnded(w.last) {
			end <- w.last
		}
	}()
	return end
}

type watcher struct {
	client dynamic.ResourceInterface
	last   *unstructured.Unstructured
	// version is where the next watch starts.
	version string
}

// follow reads one watch, which the server may end at any time.
func (w *watcher) follow(ctx context.Context) (isOver bool, _ error) {
	name := fields.OneTermEqualSelector("metadata.name", w.last.GetName())
	events, err := w.client.Watch(ctx, metav1.ListOptions{FieldSelector: name.String(), ResourceVersion: w.version})
	if err != nil {
		return cluster.IsDenied(err), nil
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		state, isObject := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !isObject {
			// The server no longer has the history since that version.
			w.version = ""
			return false, nil
		}
		if state.GetUID() != w.last.GetUID() {
			return true, nil
		}
		w.last, w.version = state, state.GetResourceVersion()
		if HasEnded(state) || event.Type == watch.Deleted {
			return true, nil
		}
	}
	return false, nil
}

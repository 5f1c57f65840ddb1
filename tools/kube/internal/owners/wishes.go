package owners

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_krm/tools/internal/hooks"
)

// A wish is an annotation with one of some values. Flux reads labels too.
type wish struct {
	key    string
	values []string
}

const syncOptions = "argocd.argoproj.io/sync-options"

var (
	keepWishes = []wish{
		{"helm.sh/resource-policy", []string{"keep"}},
		{"kustomize.toolkit.fluxcd.io/prune", []string{"disabled"}},
		{"kustomize.toolkit.fluxcd.io/reconcile", []string{"disabled"}},
		{"kustomize.toolkit.fluxcd.io/ssa", []string{"ignore"}},
		{syncOptions, []string{"prune=false", "prune=confirm", "delete=false", "delete=confirm"}},
		{"kapp.k14s.io/delete-strategy", []string{"orphan"}},
		{"cli-utils.sigs.k8s.io/on-remove", []string{"keep"}},
		{"client.lifecycle.config.k8s.io/deletion", []string{"detach"}},
	}
	syncHook       = wish{argoHook, []string{"presync", "sync", "postsync"}}
	recreateWishes = []wish{
		{"kustomize.toolkit.fluxcd.io/force", []string{"enabled"}},
		{syncOptions, []string{"force=true"}},
		syncHook,
		{"kapp.k14s.io/update-strategy", []string{"fallback-on-replace", "always-replace"}},
	}
)

const argoHook = "argocd.argoproj.io/hook"

// granted returns the first wish that an object has, as it is written there.
func granted(object metav1.Object, wishes ...wish) string {
	annotations, labels := object.GetAnnotations(), object.GetLabels()
	for _, w := range wishes {
		for word := range strings.SplitSeq(annotations[w.key]+","+labels[w.key], ",") {
			word = strings.TrimSpace(word)
			if slices.Contains(w.values, strings.ToLower(word)) {
				return w.key + ": " + word
			}
		}
	}
	return ""
}

// KeptBy returns the annotation that asks never to delete an object, or "".
func KeptBy(object metav1.Object) string { return granted(object, keepWishes...) }

// AsksToBeRecreated reports whether a resource may be deleted and created where the server refuses its change.
func AsksToBeRecreated(desired metav1.Object) bool { return granted(desired, recreateWishes...) != "" }

// ArgoHook returns a hook that no deploy runs, for a resource that Argo CD creates only at a deletion or after a
// failure.
func ArgoHook(desired metav1.Object) *hooks.Hook {
	otherHook := wish{argoHook, []string{"predelete", "postdelete", "syncfail"}}
	if granted(desired, syncHook) != "" || granted(desired, otherHook) == "" {
		return nil
	}
	return &hooks.Hook{Events: []hooks.Event{hooks.Event(desired.GetAnnotations()[argoHook])}}
}

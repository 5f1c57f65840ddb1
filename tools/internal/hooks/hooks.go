// Package hooks reads the annotations that make a resource one of Helm's hooks.
package hooks

import (
	"slices"
	"strconv"
	"strings"
)

// An Event is a moment at which Helm runs hooks.
type Event string

// The events that a deploy has. It never rolls back or tests.
const (
	PreInstall  Event = "pre-install"
	PostInstall Event = "post-install"
	PreUpgrade  Event = "pre-upgrade"
	PostUpgrade Event = "post-upgrade"
	PreDelete   Event = "pre-delete"
	PostDelete  Event = "post-delete"
)

// A Policy is a moment at which a hook's object is deleted.
type Policy string

// The policies.
const (
	BeforeCreation Policy = "before-hook-creation"
	AfterSuccess   Policy = "hook-succeeded"
	AfterFailure   Policy = "hook-failed"
)

// A Hook says when a resource is created and deleted.
type Hook struct {
	Events   []Event
	Weight   int
	Policies []Policy
}

// Of returns nil for an ordinary resource.
func Of(annotations map[string]string) *Hook {
	events := words[Event](annotations["helm.sh/hook"])
	// Manifests from the time of Helm 2 have this on their CRDs, which are meant to stay.
	if len(events) == 0 || slices.Contains(events, "crd-install") {
		return nil
	}
	// Helm too takes a weight that is no number for 0.
	weight, _ := strconv.Atoi(annotations["helm.sh/hook-weight"])
	policies := words[Policy](annotations["helm.sh/hook-delete-policy"])
	if len(policies) == 0 {
		policies = []Policy{BeforeCreation}
	}
	return &Hook{Events: events, Weight: weight, Policies: policies}
}

func words[T ~string](list string) []T {
	var found []T
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		word = strings.TrimSpace(word)
		if word != "" {
			found = append(found, T(word))
		}
	}
	return found
}

// RunsAt reports whether the hook has any of the events.
func (h *Hook) RunsAt(events ...Event) bool {
	return slices.ContainsFunc(h.Events, func(event Event) bool { return slices.Contains(events, event) })
}

// RunsInApply is false for the hooks of a deletion, a rollback or a test, and for those whose event is mistyped.
func (h *Hook) RunsInApply() bool { return h.RunsAt(PreInstall, PostInstall, PreUpgrade, PostUpgrade) }

// IsDeleted reports whether the hook has a policy.
func (h *Hook) IsDeleted(when Policy) bool { return slices.Contains(h.Policies, when) }

// String lists the events.
func (h *Hook) String() string {
	names := make([]string, len(h.Events))
	for i, event := range h.Events {
		names[i] = string(event)
	}
	return strings.Join(names, " and ")
}

// Package readiness judges whether an object has succeeded. It starts from kstatus, which takes silence for success.
package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/kube/internal/cluster"
)

// SkipAnnotation has the value "false" on an object that no one waits for.
const SkipAnnotation = "rules-krm/wait"

// Lack returns what an object still lacks, or "" if it is ready. An error means that it never will be.
// hasStatus tells that its kind has a status for a controller to write.
func Lack(live *unstructured.Unstructured, hasStatus bool) (string, error) {
	kind := cluster.RefOf(live).GroupKind
	if kind == cluster.Job || HasEnded(live) {
		return LackOfEnd(live)
	}
	result, err := status.Compute(live)
	switch {
	case err != nil:
		return "", fmt.Errorf("its status cannot be read: %w", err)
	case result.Status == status.FailedStatus:
		return "", fmt.Errorf("it has failed: %s", result.Message)
	case result.Status != status.CurrentStatus:
		return cmp.Or(result.Message, string(result.Status)), nil
	case kind == cluster.StatefulSet:
		return lackOfReplicas(live), nil
	case kind == cluster.Service:
		return lackOfAddress(live), nil
	case status.GetLegacyConditionsFn(live) != nil:
		return "", nil
	case hasStatus && reportsStatus(kind.Group) && len(cluster.Field[map[string]any](live.Object, "status")) == 0:
		return "no controller has given it a status", nil
	}
	return lackInStatus(live), nil
}

// reportsStatus is false for Kubernetes' own groups, and for those whose controllers leave the status of most kinds
// empty.
func reportsStatus(group string) bool {
	isSilent := group == "monitoring.coreos.com" || strings.HasSuffix(group, ".istio.io") || group == "cilium.io"
	isOwn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	return !isSilent && !isOwn || group == "apiregistration.k8s.io" || group == "snapshot.storage.k8s.io"
}

// HasEnded reports whether an object is a Job or a Pod that has run to its end, with success or not.
func HasEnded(live *unstructured.Unstructured) bool {
	kind := cluster.RefOf(live).GroupKind
	if kind != cluster.Job && kind != cluster.Pod {
		return false
	}
	lack, _ := LackOfEnd(live)
	return lack == ""
}

// LackOfEnd is Lack for a Job or a Pod that must complete.
func LackOfEnd(live *unstructured.Unstructured) (string, error) {
	if cluster.RefOf(live).GroupKind == cluster.Pod {
		switch cluster.Text(live, "status", "phase") {
		case "Succeeded":
			return "", nil
		case "Failed":
			return "", fmt.Errorf("it has failed: %s", cmp.Or(cluster.Text(live, "status", "message"), "see its log"))
		}
		return "it has not ended", nil
	}
	for _, c := range conditionsOf(live) {
		switch {
		case c.kind == "Complete" && c.isTrue:
			return "", nil
		case c.kind == "Failed" && c.isTrue:
			return "", fmt.Errorf("it has failed: %s", cmp.Or(c.message, "see the logs of its pods"))
		}
	}
	switch {
	case cluster.Field[bool](live.Object, "spec", "suspend"):
		return "it is suspended", nil
	case cluster.Text(live, "status", "startTime") == "":
		return "it has not started", nil
	}
	return "it is running", nil
}

// lackOfReplicas is for the strategy OnDelete, of which kstatus asks nothing.
func lackOfReplicas(live *unstructured.Unstructured) string {
	wanted := cluster.Field[int64](live.Object, "spec", "replicas")
	ready := cluster.Field[int64](live.Object, "status", "readyReplicas")
	if ready < wanted {
		return fmt.Sprintf("Ready: %d/%d", ready, wanted)
	}
	return ""
}

func lackOfAddress(live *unstructured.Unstructured) string {
	addresses := cluster.Items(live.Object, "status", "loadBalancer", "ingress")
	if cluster.Text(live, "spec", "type") == "LoadBalancer" && len(addresses) == 0 {
		return "its load balancer has no address"
	}
	return ""
}

// successes are the types of condition by which controllers report success. kstatus reads only the first.
var successes = []string{"Ready", "Available", "Accepted", "Programmed", "Healthy", "Synced", "Succeeded", "Established"}

func lackInStatus(live *unstructured.Unstructured) string {
	conditions := conditionsOf(live)
	// Where there is a Ready, it sums up the others.
	if ready := slices.IndexFunc(conditions, func(c condition) bool { return c.kind == "Ready" }); ready >= 0 {
		conditions = conditions[ready : ready+1]
	}
	for _, c := range conditions {
		switch {
		case !slices.Contains(successes, c.kind):
		case c.generation != 0 && c.generation < live.GetGeneration():
			return "its condition " + c.kind + " is about an earlier generation"
		case !c.isTrue:
			return strings.TrimSuffix("it is not "+c.kind+": "+c.message, ": ")
		}
	}
	phase := cluster.Text(live, "status", "phase")
	if slices.Contains([]string{"pending", "progressing", "degraded", "failed", "error"}, strings.ToLower(phase)) {
		return "its phase is " + phase
	}
	return ""
}

type condition struct {
	kind, message string
	isTrue        bool
	generation    int64
}

func conditionsOf(live *unstructured.Unstructured) (conditions []condition) {
	for _, item := range cluster.Items(live.Object, "status", "conditions") {
		conditions = append(conditions, condition{
			kind:       cluster.Field[string](item, "type"),
			message:    cmp.Or(cluster.Field[string](item, "message"), cluster.Field[string](item, "reason")),
			isTrue:     item["status"] == "True",
			generation: cluster.Field[int64](item, "observedGeneration"),
		})
	}
	return conditions
}

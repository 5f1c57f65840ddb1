package deploy

import (
	"slices"

	"rules_krm/tools/kube/internal/cluster"
)

// A stage is applied whole before the next starts.
type stage int

const (
	containers stage = iota
	foundations
	settings
	workloads
	customResources
	// gatekeepers could refuse or delay the other objects before their own servers run.
	gatekeepers
	stageCount
)

var kindsOfStages = map[stage][]string{
	containers: {"CustomResourceDefinition", "Namespace"},
	foundations: {
		"ClusterRole", "IngressClass", "LimitRange", "PriorityClass", "ResourceQuota", "Role", "RuntimeClass", "ServiceAccount",
		"StorageClass",
	},
	settings: {
		"ClusterRoleBinding", "ConfigMap", "NetworkPolicy", "PersistentVolume", "PersistentVolumeClaim", "RoleBinding", "Secret",
		"Service",
	},
	gatekeepers: {
		"APIService", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration",
	},
}

func (s *subject) stage() stage {
	if cluster.IsCustom(s.GroupKind) {
		return customResources
	}
	for found, kinds := range kindsOfStages {
		if slices.Contains(kinds, s.Kind) {
			return found
		}
	}
	return workloads
}

// inStages keeps the order within each.
func inStages[T hasSubject](items []T) [][]T {
	staged := make([][]T, stageCount)
	for _, item := range items {
		own := item.self().stage()
		staged[own] = append(staged[own], item)
	}
	return staged
}

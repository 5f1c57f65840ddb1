package apiserver

import (
	"testing"

	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"rules_krm/tools/kube/internal/versions"
)

func TestEveryServedKindHasItsValidation(t *testing.T) {
	for _, name := range versions.Supported {
		v, err := versions.Load(name)
		if err != nil || len(v.Served()) < 60 {
			t.Fatalf("%s: too few kinds, or %v", name, err)
		}
		for _, kind := range v.Served() {
			if creators[kind.GroupKind().String()] == nil || !legacyscheme.Scheme.Recognizes(kind.GroupVersionKind) {
				t.Errorf("Kubernetes %s serves %s. Add it to kinds.go, and its group to scheme.go.", name, kind)
			}
		}
	}
}

package split

import (
	"regexp"
	"slices"
	"testing"

	"rules_krm/tools/internal/manifest"
)

func namesOf(ids ...manifest.ID) []string {
	documents := make([]manifest.Document, len(ids))
	for i, id := range ids {
		documents[i].ID = id
	}
	return Names(documents)
}

// Users commit these names, so they may never change.
func TestNames(t *testing.T) {
	got := namesOf(
		manifest.ID{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"},
		manifest.ID{APIVersion: "v1", Kind: "Namespace", Name: "shop"},
		manifest.ID{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "system:View"},
	)
	want := []string{"deployment_apps_shop_web.yaml", "namespace_shop.yaml", "clusterrole_rbac.authorization.k8s.io_system-view__5c139cb427d0798d.yaml"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzNamesAreSafeAndDistinct(f *testing.F) {
	f.Add("CON", "", "x", "CON", "", "X")
	f.Add("Role", "a", "b", "Role", "", "a_b")
	f.Add("../..", "..", `\x:*?`, "ROLE", "a", "b.")
	f.Add("Role", "a", "b", "role", "a", "b")
	safe, device := regexp.MustCompile(`^[a-z0-9_-][a-z0-9._-]{0,120}\.yaml$`), regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)\.`)
	f.Fuzz(func(t *testing.T, kind, namespace, name, otherKind, otherNamespace, otherName string) {
		a := manifest.ID{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
		b := manifest.ID{APIVersion: "v1", Kind: otherKind, Namespace: otherNamespace, Name: otherName}
		if names := namesOf(a, b); !safe.MatchString(names[0]) || device.MatchString(names[0]) || a != b && names[0] == names[1] {
			t.Errorf("got %q", names)
		}
	})
}

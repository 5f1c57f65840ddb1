package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"rules_krm/tools/kube/internal/versions"
)

func noMatch(kind schema.GroupVersionKind, path, hint string) Problem {
	return Problem{Field: path, Text: fmt.Sprintf("no matches for kind %q in version %q", kind.Kind, kind.GroupVersion()), Hint: hint}
}

// explainUnknown tells a mistake from a custom resource whose CRD is not known.
func (s *Server) explainUnknown(verdict *Verdict, kind schema.GroupVersionKind) {
	served := s.version.Served()
	if s.mayBeCustom(kind, served) {
		var known []string
		for defined := range s.crds {
			if defined.Group == kind.Group {
				known = append(known, defined.Kind)
			}
		}
		slices.Sort(known)
		verdict.Unchecked = fmt.Sprintf("no CRD defines %s. %s", kind.GroupKind(), cmp.Or(didYouMean(kind.Kind, known), "Add its CRD to crds."))
		return
	}
	var hints, kinds []string
	if _, exists := s.version.Find(kind); exists {
		hints = append(hints, fmt.Sprintf("Kubernetes %s has that API, but leaves it off by default.", s.version.Name))
	}
	if later := s.version.FirstLater(func(v *versions.Version) bool {
		found, _ := v.Find(kind)
		return found.Definition != ""
	}); later != "" {
		hints = append(hints, fmt.Sprintf("It is served from Kubernetes %s on.", later))
	}
	var instead *versions.Kind
	for _, other := range served {
		// A later entry is a later version, and one of the same group is preferred.
		if kinds = append(kinds, other.Kind); other.Kind == kind.Kind && (instead == nil || instead.Group != kind.Group || other.Group == kind.Group) {
			instead = &other
		}
	}
	if instead != nil {
		hints = append(hints, fmt.Sprintf("Use %q.", instead.GroupVersion()))
	}
	if len(hints) > 0 {
		verdict.reject(noMatch(kind, "apiVersion", strings.Join(hints, " ")))
		return
	}
	verdict.reject(noMatch(kind, "kind", cmp.Or(didYouMean(kind.Kind, kinds), fmt.Sprintf("Kubernetes %s cannot create that kind.", s.version.Name))))
}

// mayBeCustom reports whether a CRD could have the group, and the group is no slip for that of a built-in kind.
func (s *Server) mayBeCustom(kind schema.GroupVersionKind, served []versions.Kind) bool {
	if !strings.Contains(kind.Group, ".") || len(validation.IsDNS1123Subdomain(kind.Group)) > 0 || len(validation.IsDNS1035Label(kind.Version)) > 0 ||
		legacyscheme.Scheme.IsGroupRegistered(kind.Group) || slices.ContainsFunc(s.version.Kinds, func(k versions.Kind) bool { return k.Group == kind.Group }) {
		return false
	}
	return !slices.ContainsFunc(served, func(builtin versions.Kind) bool {
		return builtin.Kind == kind.Kind && isSlipFor(kind.Group, cmp.Or(builtin.Group, "core"))
	})
}

// isSlipFor holds for a typo, and for a group that has only labels of the real one, as rbac.k8s.io and apps.k8s.io do.
func isSlipFor(group, builtin string) bool {
	labels := append(strings.Split(builtin, "."), "k8s", "kubernetes", "io")
	return nearest(group, []string{builtin}) != "" ||
		!slices.ContainsFunc(strings.Split(group, "."), func(label string) bool { return !slices.Contains(labels, label) })
}

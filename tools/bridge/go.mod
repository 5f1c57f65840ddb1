// Go lets only importers below sigs.k8s.io/kustomize/api see its internal packages, hence this name.
// The module is never fetched: the go.mod at the top replaces it with this directory.
module sigs.k8s.io/kustomize/api/rules_krm_bridge

go 1.26.0

require sigs.k8s.io/kustomize/api v0.21.2

"""The speed patches, by Go module. docs/speed.md says what a patch may do."""

PATCHES = {
    "sigs.k8s.io/kustomize/api": [
        Label(":api/append-by-name.patch"),
        Label(":api/namespace-by-name.patch"),
    ],
    "sigs.k8s.io/kustomize/kyaml": [
        Label(":kyaml/lazy-openapi.patch"),
        Label(":kyaml/skip-deanchor.patch"),
    ],
}

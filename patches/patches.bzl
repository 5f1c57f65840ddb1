"""The speed patches, by Go module. docs/speed.md says what a patch may do."""

PATCHES = {
    "github.com/Masterminds/semver/v3": [
        Label(":semver/lazy-patterns.patch"),
    ],
    "go.yaml.in/yaml/v2": [
        Label(":yaml2/reuse-events.patch"),
    ],
    "go.yaml.in/yaml/v3": [
        Label(":yaml3/reuse-events.patch"),
        Label(":yaml3/ascii-runs.patch"),
        Label(":yaml3/plain-strings.patch"),
    ],
    "sigs.k8s.io/kustomize/api": [
        Label(":api/append-by-name.patch"),
        Label(":api/namespace-by-name.patch"),
        Label(":api/sort-keys.patch"),
        Label(":api/read-default-specs.patch"),
        Label(":api/append-annotation.patch"),
    ],
    "sigs.k8s.io/kustomize/kyaml": [
        Label(":kyaml/skip-deanchor.patch"),
        Label(":kyaml/lazy-openapi.patch"),
        Label(":kyaml/plain-names.patch"),
        Label(":kyaml/direct-lookup.patch"),
        Label(":kyaml/few-fields.patch"),
        Label(":kyaml/distinct-keys.patch"),
        Label(":kyaml/distinct-data.patch"),
        Label(":kyaml/merge-outline.patch"),
        Label(":kyaml/uncommented-fields.patch"),
    ],
}

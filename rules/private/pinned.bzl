"""Fetches the Go modules of go.mod at exactly those versions, whatever the root module asks for.

With go_deps, a user's own go.mod could move kustomize's version, and with it their manifests.
It also takes patches and directives from the root module only.
"""

load("@gazelle//:deps.bzl", "go_repository")
load("//patches:patches.bzl", "PATCHES")

# The gazelle extension needs the very types that gazelle links.
_FROM_BAZEL_MODULES = "github.com/bazelbuild/"

_DIRECTIVES = {
    "sigs.k8s.io/kustomize/api": ["gazelle:go_visibility {}".format(Label("//tools/bridge:__pkg__"))],
    # These packages embed files across a package boundary, and nothing imports them.
    "sigs.k8s.io/kustomize/kyaml": [
        "gazelle:exclude openapi/kubernetesapi/*.go",
        "gazelle:exclude openapi/kubernetesapi/v1_21_2",
        "gazelle:exclude openapi/kustomizationapi/*.go",
    ],
}

def _repository_name(path):
    host, _, rest = path.partition("/")
    words = reversed(host.split(".")) + rest.split("/")
    return "_".join(words).replace("-", "_").replace(".", "_").lower()

def _index_impl(ctx):
    ctx.file("BUILD.bazel", 'exports_files(["WORKSPACE"])\n')
    lines = ['go_repository(name = "{}", importpath = "{}")\n'.format(_repository_name(path), path) for path in ctx.attr.paths]
    ctx.file("WORKSPACE", "".join(lines))

_index = repository_rule(
    doc = "Tells gazelle which repository holds each import path.",
    implementation = _index_impl,
    attrs = {"paths": attr.string_list(doc = "The module paths.")},
)

def _rows(ctx, label):
    return [line.strip().removeprefix("require ").split(" ") for line in ctx.read(label).splitlines()]

def _pinned_impl(ctx):
    sums = {(row[0], row[1]): row[2] for row in _rows(ctx, Label("//:go.sum")) if len(row) == 3}
    versions = {
        row[0]: row[1]
        for row in _rows(ctx, Label("//:go.mod"))
        if tuple(row[:2]) in sums and not row[0].startswith(_FROM_BAZEL_MODULES)
    }
    _index(name = "pinned_index", paths = versions.keys())
    for path, version in versions.items():
        go_repository(
            name = _repository_name(path),
            importpath = path,
            version = version,
            sum = sums[(path, version)],
            build_config = "@pinned_index//:WORKSPACE",
            # The prefix lets a binary link these copies beside the ones from go_deps.
            build_directives = ["gazelle:importmap_prefix rules_krm/pinned/" + path] + _DIRECTIVES.get(path, []),
            build_file_generation = "clean",
            build_file_proto_mode = "disable_global",
            patches = PATCHES.get(path, []),
            patch_args = ["-p2"],
        )
    return ctx.extension_metadata(reproducible = True)

pinned = module_extension(doc = "The Go modules that the runner links.", implementation = _pinned_impl)

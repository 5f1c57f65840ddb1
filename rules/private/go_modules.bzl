"""Fetches the Go modules of go.mod at exactly those versions, whatever the root module asks for.

With go_deps, a user's own go.mod could move kustomize's version, and with it their manifests.
It also takes patches from the root module only.
"""

load("@go_host_compatible_sdk_label//:defs.bzl", "HOST_COMPATIBLE_SDK")
load("//patches:patches.bzl", "PATCHES")
load(":go_module.bzl", "go_module", "repository_name")

# The gazelle extension needs the very types that gazelle links.
_FROM_BAZEL_MODULES = "github.com/bazelbuild/"

def _rows(ctx, label):
    return [line.strip().removeprefix("require ").split(" ") for line in ctx.read(label).splitlines()]

def _declare(ctx, package, patches, import_prefix):
    sums = {(row[0], row[1]): row[2] for row in _rows(ctx, Label(package + ":go.sum")) if len(row) == 3}
    versions = {
        row[0]: row[1]
        for row in _rows(ctx, Label(package + ":go.mod"))
        if tuple(row[:2]) in sums and not row[0].startswith(_FROM_BAZEL_MODULES)
    }
    for path, version in versions.items():
        go_module(
            name = repository_name(path),
            import_prefix = import_prefix,
            modules = versions.keys(),
            patches = patches.get(path, []),
            path = path,
            sdk = HOST_COMPATIBLE_SDK,
            sum = sums[(path, version)],
            version = version,
        )
    return ctx.extension_metadata(reproducible = True)

def _go_modules_impl(ctx):
    # The prefix lets a binary link these copies beside the ones from go_deps, or from kube_modules.
    return _declare(ctx, "//", PATCHES, "rules_krm/go_modules/")

go_modules = module_extension(doc = "The Go modules that the runner links.", implementation = _go_modules_impl)

def _kube_modules_impl(ctx):
    return _declare(ctx, "//tools/kube", {}, "")

kube_modules = module_extension(doc = "The Go modules of Kubernetes, which must never move the runner's.", implementation = _kube_modules_impl)

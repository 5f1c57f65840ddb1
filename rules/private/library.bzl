"""The kustomize_library rule."""

load("//rules:providers.bzl", "KustomizeInfo")
load(":inputs.bzl", "INPUT_ATTRS", "collect_inputs")

_DOC = """A base, a component or loose files. It runs no action.

```starlark
kustomize_library(
    name = "base",
    srcs = ["deployment.yaml", "kustomization.yaml"],
    visibility = ["//deploy:__subpackages__"],
)
```"""

def _kustomize_library_impl(ctx):
    info = collect_inputs(ctx)
    return [info, DefaultInfo(files = info.files)]

kustomize_library = rule(
    doc = _DOC,
    implementation = _kustomize_library_impl,
    attrs = INPUT_ATTRS,
    provides = [KustomizeInfo],
)

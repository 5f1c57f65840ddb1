"""The kustomize_overlay rule."""

load("//rules:providers.bzl", "KustomizeBuildInfo", "KustomizeInfo")
load(":build.bzl", "BUILD_ATTRS", "build_providers")
load(":inputs.bzl", "INPUT_ASPECTS", "collect_inputs")
load(":names.bzl", "display_label", "helper_attributes")
load(":print.bzl", "kustomize_print")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

_DOC = """A `kustomize_build` whose [kustomization is written for it](fleet.md), so that it needs no directory. Many can share a package.

```starlark
[kustomize_overlay(
    name = "web-" + env,
    fields = {"namespace": env},
    resources = ["//apps/web"],
) for env in ["prod", "staging"]]
```"""

def _files_entry(target):
    return struct(files = target[DefaultInfo].files, label = display_label(target.label), library = False, root = "")

def _entry(target):
    if KustomizeInfo not in target:
        return _files_entry(target)
    if KustomizeBuildInfo in target and target[KustomizeBuildInfo].pinned:
        fail(("{} has images or annotations, which would be lost, since an overlay takes only its sources. " +
              "Move them to this overlay, or list a filegroup that holds its output.").format(display_label(target.label)))

    # A user's own rule may make the provider without these fields.
    info = target[KustomizeInfo]
    return struct(files = getattr(info, "own_files", info.files), label = display_label(target.label), library = True, root = getattr(info, "root", ""))

def _kustomize_overlay_impl(ctx):
    listed = ctx.attr.resources + ctx.attr.components
    overlay = struct(
        allow = tuple(ctx.attr.allow),
        components = tuple([_entry(target) for target in ctx.attr.components]),
        fields = ctx.attr.fields,
        label = display_label(ctx.label),
        package = ctx.label.package or ".",
        patches = tuple([_files_entry(target) for target in ctx.attr.patches]),
        resources = tuple([_entry(target) for target in ctx.attr.resources]),
    )
    return build_providers(ctx, collect_inputs(
        ctx,
        overlay.label,
        sources = [target for target in listed if KustomizeInfo not in target] + ctx.attr.patches,
        bases = [target for target in listed if KustomizeInfo in target],
        overlays = [overlay],
        sensitive = ctx.attr.sensitive,
    ))

_kustomize_overlay = rule(
    doc = _DOC,
    implementation = _kustomize_overlay_impl,
    attrs = BUILD_ATTRS | {
        "resources": attr.label_list(
            doc = "Files, libraries, builds and other overlays, in order. A target that has a kustomization counts as that base, and any other as its files.",
            allow_files = True,
            aspects = INPUT_ASPECTS,
        ),
        "components": attr.label_list(doc = "The libraries that hold Components, in order.", allow_files = True, aspects = INPUT_ASPECTS),
        "patches": attr.label_list(doc = "Files of strategic-merge patches, in order.", allow_files = True, aspects = INPUT_ASPECTS),
        "fields": attr.string(
            doc = """A dict of any other fields of a kustomization. Its `resources`, `components` and `patches` follow those of the attributes.
            A path in it is relative to the package, and its file goes in `srcs`. It cannot hold a `select`.""",
        ),
    },
    provides = [KustomizeInfo, KustomizeBuildInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

def kustomize_overlay(name, fields = {}, **kwargs):
    """Declares the overlay and its `NAME.print` target.

    Args:
      name: the name of the overlay.
      fields: the fields of its kustomization.
      **kwargs: the rule's other attributes.
    """
    if type(fields) != "dict":
        fail("{}: fields must be a dict, not a {}. For a choice, declare an overlay for each case.".format(name, type(fields)))
    _kustomize_overlay(name = name, fields = json.encode(fields), **kwargs)
    kustomize_print(name = name + ".print", build = name, **helper_attributes(kwargs, ["visibility"]))

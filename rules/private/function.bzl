"""The krm_function rule."""

load("//rules:providers.bzl", "KustomizePluginInfo")
load(":names.bzl", "logical_path")
load(":program.bzl", "PROGRAM_ATTRS", "declare_program", "expand", "program_providers", "source_script")

_DOC = """Binds the configs of a KRM function to a program. It goes in `plugins`.

```starlark
krm_function(
    name = "labeler",
    binary = "//functions/labeler",
    path = "plugins/labeler",  # what the config's exec.path refers to
)
```"""

def _default_path(ctx):
    script = source_script(ctx)
    if not script:
        fail("Set path to the config's exec.path, or image to its container.image.")
    path, package = logical_path(script), ctx.label.package
    if not package or path.startswith(package + "/"):
        return path.removeprefix(package + "/")
    return "../" * (package.count("/") + 1) + path

def _krm_function_impl(ctx):
    if ctx.attr.path and ctx.attr.image:
        fail("Set path or image, not both. Two declarations may share a binary.")
    return program_providers(ctx, "function", {
        "args": [expand(ctx, argument) for argument in ctx.attr.args],
        "image": ctx.attr.image,
        "path": "" if ctx.attr.image else ctx.attr.path or _default_path(ctx),
    })

_krm_function = rule(
    doc = _DOC,
    implementation = _krm_function_impl,
    attrs = PROGRAM_ATTRS | {
        "path": attr.string(
            doc = """What the config's `exec.path` refers to. A relative `exec.path` with a slash resolves against the kustomization that
            lists the config, and must come to `<package>/<path>`. A bare or absolute one is only a name, and must equal `path`.
            The default is `binary`, where that is a source file.""",
        ),
        "image": attr.string(doc = "The config's `container.image`, exactly. The binary then runs in place of the container."),
        "args": attr.string_list(doc = "Arguments that come before the config's `exec.args`. They expand as `env` does."),
    },
    provides = [KustomizePluginInfo],
)

def krm_function(name, **kwargs):
    """Declares a function.

    Args:
      name: the name of the declaration.
      **kwargs: the rule's attributes.
    """
    declare_program(_krm_function, name, kwargs)

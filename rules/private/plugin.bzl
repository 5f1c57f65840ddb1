"""The kustomize_plugin rule."""

load("//rules:providers.bzl", "KustomizePluginInfo")
load(":program.bzl", "PROGRAM_ATTRS", "declare_program", "program_providers")

_DOC = """Binds the configs of a legacy exec generator or transformer to a program. It goes in `plugins`.

```starlark
kustomize_plugin(
    name = "policy_generator",
    api_version = "policy.open-cluster-management.io/v1",
    binary = "//plugins/policy",
    kind = "PolicyGenerator",
)
```"""

def _kustomize_plugin_impl(ctx):
    return program_providers(ctx, "plugin", {"api_version": ctx.attr.api_version, "kind": ctx.attr.kind})

_kustomize_plugin = rule(
    doc = _DOC,
    implementation = _kustomize_plugin_impl,
    attrs = PROGRAM_ATTRS | {
        "api_version": attr.string(doc = "The config's `apiVersion`.", mandatory = True),
        "kind": attr.string(doc = "The config's `kind`.", mandatory = True),
    },
    provides = [KustomizePluginInfo],
)

def kustomize_plugin(name, **kwargs):
    """Declares a legacy exec plugin.

    Args:
      name: the name of the declaration.
      **kwargs: the rule's attributes.
    """
    declare_program(_kustomize_plugin, name, kwargs)

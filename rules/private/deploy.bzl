"""The kustomize_deploy rule."""

load("//rules:providers.bzl", "KustomizeBuildInfo")
load(":before.bzl", "before_steps", "reads_call")
load(":sensitive.bzl", "sensitivity")
load(":verb.bzl", "TaskInfo", "declare_verbs")

_DOC = """[Applies a build to one cluster](deploy.md) with server-side apply, and prunes what the build no longer has.

`bazel run :NAME.diff` shows what `bazel run :NAME.apply` would do, and `bazel run :NAME.delete` removes it all.

```starlark
kustomize_deploy(
    name = "prod",
    build = ":web-prod",
    context = "prod-eu",
    inventory = "shop/web",
)
```"""

def _kustomize_deploy_impl(ctx):
    if not ctx.attr.context:
        fail("context: it is empty. Name a context of the kubeconfig, since the current one is never used.")
    parts = ctx.attr.inventory.split("/")
    if ctx.attr.inventory and (len(parts) != 2 or "" in parts):
        fail("inventory: {} must be NAMESPACE/NAME.".format(repr(ctx.attr.inventory)))
    secrecy = sensitivity([ctx.attr.build])
    return [TaskInfo(
        before = before_steps(ctx),
        files = {"manifest": [ctx.attr.build[KustomizeBuildInfo].manifest], "secrets": secrecy.secrets.to_list()},
        settings = {"context": ctx.attr.context, "inventory": ctx.attr.inventory, "sensitive": secrecy.sensitive},
    )]

_kustomize_deploy = rule(
    doc = _DOC,
    implementation = _kustomize_deploy_impl,
    attrs = {
        "build": attr.label(doc = "The build or the overlay.", mandatory = True, providers = [KustomizeBuildInfo]),
        "context": attr.string(doc = "The context of your kubeconfig. No other is ever used.", mandatory = True),
        "inventory": attr.string(
            doc = "`NAMESPACE/NAME` of a ConfigMap that lists what was applied. It turns pruning on. Give each deploy to a cluster its own.",
        ),
        "before": attr.label_list(doc = "Programs that `.apply` runs first, in order, such as the push of an image.", aspects = [reads_call]),
    },
)

def kustomize_deploy(name, **kwargs):
    """Declares the deploy with its `NAME.apply`, `NAME.diff` and `NAME.delete` targets.

    Args:
      name: the name of the deploy.
      **kwargs: the rule's attributes.
    """
    _kustomize_deploy(name = name, **kwargs)
    declare_verbs(name, kwargs, of_kube = ["apply", "delete", "diff"])

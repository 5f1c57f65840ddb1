"""The kustomize_deploy rule."""

load("//rules:providers.bzl", "KustomizeBuildInfo")
load(":before.bzl", "before_steps", "reads_call")
load(":names.bzl", "display_label")
load(":sensitive.bzl", "sensitivity")
load(":stamp.bzl", "unstamped_in")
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
    build = ctx.attr.build[KustomizeBuildInfo]

    # A user's own rule may make the provider without this field.
    releases = getattr(build, "releases", None)
    return [TaskInfo(
        before = before_steps(ctx),
        files = {"manifest": [build.manifest], "releases": [releases] if releases else [], "secrets": secrecy.secrets.to_list()},
        settings = {
            "context": ctx.attr.context,
            "deploy": display_label(ctx.label),
            "inventory": ctx.attr.inventory,
            "namespace": ctx.attr.namespace,
            "sensitive": secrecy.sensitive,
            "unstamped": unstamped_in([ctx.attr.build]).to_list(),
        },
    )]

_kustomize_deploy = rule(
    doc = _DOC,
    implementation = _kustomize_deploy_impl,
    attrs = {
        "build": attr.label(doc = "The build or the overlay.", mandatory = True, providers = [KustomizeBuildInfo]),
        "context": attr.string(doc = "The context of your kubeconfig. No other is ever used.", mandatory = True),
        "inventory": attr.string(
            doc = "`NAMESPACE/NAME` of a ConfigMap that lists what was applied. It turns pruning on, and admits one deploy and one run at a time.",
        ),
        "namespace": attr.string(
            doc = "The namespace of the resources that name none. Without it, such a resource is an error. The kubeconfig's default is never used.",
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

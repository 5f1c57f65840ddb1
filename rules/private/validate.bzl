"""The kustomize_validate_test rule."""

load("//rules:providers.bzl", "KustomizeBuildInfo")
load(":launcher.bzl", "launch")
load(":sensitive.bzl", "KEEP_LOCAL", "finds_secrets", "sensitivity")
load(":toolchain.bzl", "KUBE_TOOLCHAIN_TYPE")

_DOC = """[Checks a build's output](validation.md) as kube-apiserver would on a create, with no cluster and no network.

A failure names each resource and field that the server would reject, and the source line that set it.

```starlark
kustomize_validate_test(
    name = "overlay_validate_test",
    build = ":overlay",
    crds = ["//platform/crds"],
    kube_version = "1.34",
)
```"""

def _kustomize_validate_test_impl(ctx):
    build = ctx.attr.build
    secrecy = sensitivity([build] + ctx.attr.crds)

    # A user's own rule may give the provider without the output group.
    blame = getattr(build[OutputGroupInfo], "blame", depset()) if OutputGroupInfo in build else depset()
    providers = launch(
        ctx,
        ctx.exec_groups["test"].toolchains[KUBE_TOOLCHAIN_TYPE].runner,
        "validate",
        [],
        files = {"blame": blame.to_list(), "crds": ctx.files.crds, "manifest": [build[KustomizeBuildInfo].manifest], "secrets": secrecy.secrets.to_list()},
        settings = {"kube_version": ctx.attr.kube_version, "missing_crds": ctx.attr.missing_crds, "skip": ctx.attr.skip},
    )
    return providers + ([testing.ExecutionInfo(KEEP_LOCAL)] if secrecy.sensitive else [])

_kustomize_validate_test = rule(
    doc = _DOC,
    implementation = _kustomize_validate_test_impl,
    attrs = {
        "build": attr.label(doc = "The `kustomize_build` to check.", mandatory = True, providers = [KustomizeBuildInfo]),
        "kube_version": attr.string(
            doc = """The minor version of the cluster, from `"1.34"` to `"1.37"`. It is required, so that a new release of the rules never moves it.""",
            mandatory = True,
            # tools/kube/internal/versions has the same list.
            values = ["1.34", "1.35", "1.36", "1.37"],
        ),
        "crds": attr.label_list(
            doc = """Files or builds with the CRDs that the cluster already has. Their other resources are passed over, and the
            CRDs themselves are not checked. The CRDs of `build` count too, and take the place of these.""",
            allow_files = True,
            aspects = [finds_secrets],
        ),
        "missing_crds": attr.string(
            doc = """With `"warn"`, a custom resource that has no CRD is listed as unchecked. With `"error"`, it fails the test.""",
            default = "warn",
            values = ["warn", "error"],
        ),
        "skip": attr.string_list(
            doc = """Resources not to check, each as `KIND/NAME` or `KIND/NAMESPACE/NAME`, where `*` stands for any text in one part.
            An entry that matches nothing fails the test.""",
        ),
    },
    # The test runs on an executor and needs that platform's program, whatever the target platform.
    exec_groups = {"test": exec_group(toolchains = [KUBE_TOOLCHAIN_TYPE])},
    test = True,
)

def kustomize_validate_test(name, **kwargs):
    """Declares the test, which is small unless it is said to be otherwise.

    Args:
      name: the name of the test.
      **kwargs: the rule's attributes.
    """
    if "size" not in kwargs and "timeout" not in kwargs:
        kwargs["size"] = "small"
    _kustomize_validate_test(name = name, **kwargs)

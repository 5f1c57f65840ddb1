"""The kustomize_bundle rule."""

load("//rules:providers.bzl", "KustomizeBuildInfo")
load(":before.bzl", "before_steps", "reads_call")
load(":names.bzl", "display_label")
load(":stamp.bzl", "unstamped_in")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")
load(":verb.bzl", "TaskInfo", "declare_verbs")

_DOC = """Builds [a directory for Flux or Argo CD](gitops.md) called `NAME`. It has a directory for each build, with a file for each resource and a `kustomization.yaml`.

`bazel run :NAME.write -- DIR` brings a checkout up to date, and `bazel run :NAME.push -- REGISTRY/REPOSITORY:TAG` uploads an OCI artifact.

```starlark
kustomize_bundle(
    name = "fleet",
    builds = {env + "/web": ":web-" + env for env in ["prod", "staging"]},
)
```"""

def _part_line(key_and_manifest):
    return json.encode({"key": key_and_manifest[0], "manifest": key_and_manifest[1].path})

def _kustomize_bundle_impl(ctx):
    for key, build in ctx.attr.builds.items():
        if getattr(build[KustomizeBuildInfo], "sensitive", False):
            fail(("builds: {} for {} is sensitive, and a bundle would publish its secrets. Apply it with a kustomize_deploy, " +
                  "or bundle a build whose secrets are still encrypted.").format(display_label(build.label), repr(key)))
    parts = [(key, build[KustomizeBuildInfo].manifest) for key, build in ctx.attr.builds.items()]
    directory = ctx.actions.declare_directory(ctx.label.name)
    listed = ctx.actions.args().use_param_file("@%s", use_always = True).set_param_file_format("multiline")
    listed.add_all(parts, map_each = _part_line)
    call = ["bundle", display_label(ctx.label), directory, "--hooks=" + ctx.attr.hooks]
    ctx.actions.run(
        executable = ctx.toolchains[TOOLCHAIN_TYPE].runner,
        arguments = [ctx.actions.args().add_all(call, expand_directories = False), listed],
        inputs = [manifest for _, manifest in parts],
        outputs = [directory],
        execution_requirements = {"supports-path-mapping": "1"},
        mnemonic = "KustomizeBundle",
        progress_message = "Bundling %{label}",
        toolchain = TOOLCHAIN_TYPE,
    )
    settings = {"bundle": display_label(ctx.label), "unstamped": unstamped_in(ctx.attr.builds.values()).to_list()}
    return [
        DefaultInfo(files = depset([directory]), runfiles = ctx.runfiles([directory])),
        TaskInfo(before = before_steps(ctx), files = {"bundle": [directory]}, settings = settings),
    ]

_kustomize_bundle = rule(
    doc = _DOC,
    implementation = _kustomize_bundle_impl,
    attrs = {
        "builds": attr.string_keyed_label_dict(
            doc = """Builds and overlays, by their directory in the bundle. No directory may lie in another, and `"."` is the top. A sensitive build is refused.""",
            mandatory = True,
            allow_empty = False,
            providers = [KustomizeBuildInfo],
        ),
        "hooks": attr.string(
            doc = """What to do with Helm's delete, rollback and test hooks, which Flux would apply as ordinary objects.
            `"drop"` leaves them out, and `"keep"` publishes them. Without it, such a hook is an error.""",
            values = ["", "drop", "keep"],
        ),
        "before": attr.label_list(doc = "Programs that `.write` and `.push` run first, in order, such as the push of an image.", aspects = [reads_call]),
    },
    toolchains = [TOOLCHAIN_TYPE],
)

def kustomize_bundle(name, **kwargs):
    """Declares the bundle with its `NAME.write` and `NAME.push` targets.

    Args:
      name: the name of the bundle.
      **kwargs: the rule's attributes.
    """
    _kustomize_bundle(name = name, **kwargs)
    declare_verbs(name, kwargs, of_runner = ["write"], of_kube = ["push"])

"""The kustomize_build rule."""

load("@bazel_shell//:path.bzl", "SHELL_PATH")
load("//rules:providers.bzl", "KustomizeBuildInfo", "KustomizeInfo")
load(":context.bzl", "BuildContextInfo", "EXEC_CONTEXT_ATTRS")
load(":findings.bzl", "STRICT_ATTRS", "is_strict")
load(":inputs.bzl", "INPUT_ASPECTS", "INPUT_ATTRS", "collect_inputs")
load(":names.bzl", "display_label", "helper_attributes", "logical_path")
load(":print.bzl", "kustomize_print")
load(":request.bzl", "add_inputs", "new_request")
load(":sensitive.bzl", "KEEP_LOCAL")
load(":stamp.bzl", "STAMP_ATTRS", "stamped_annotations", "unstamped_annotations")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

_DOC = """Renders a kustomization to `NAME.yaml`.

`bazel run :NAME.print` prints it. The output group `split` is a directory `NAME.split` with a file for each resource.
The output group `blame` is a file `NAME.blame`, which says [what set each line](findings.md#blame).
The output group `redacted` is what the golden of a [sensitive](secrets.md) build holds, and is empty for any other build.

```starlark
kustomize_build(
    name = "overlay",
    srcs = ["kustomization.yaml", "replicas.yaml"],
    deps = ["//deploy/base"],
)
```"""

def _check_platforms(info, platform):
    # There are only a few platforms, however many programs there are.
    for other in info.platforms.to_list():
        if other != platform:
            names = [display_label(plugin.label) for plugin in info.plugins.to_list() if plugin.platform == other]
            fail(("{} is built to run on {}, but this build runs on {}. " +
                  "Give both the same exec_compatible_with.").format(", ".join(names) or "A mounted library's program", other, platform))

def _image(key, target):
    if key.count("=") > 1 or "" in key.split("="):
        fail("images: the key {} must be NAME or NAME=NEW_NAME.".format(repr(key)))
    has_digest = OutputGroupInfo in target and hasattr(target[OutputGroupInfo], "digest")
    return struct(key = key, label = target.label, files = target[OutputGroupInfo].digest if has_digest else target[DefaultInfo].files)

def _requirements(ctx, info):
    requirements = {"supports-path-mapping": "1"}

    # The tag is Bazel's own way to ask, which block-network would override.
    if info.network or "requires-network" in ctx.attr.tags:
        requirements |= {"no-cache": "1", "requires-network": "1"}
    else:
        requirements["block-network"] = "1"

    # Programs are other people's code, so they get Bazel's sandbox and not a worker.
    if not info.tools:
        requirements |= {"requires-worker-protocol": "json", "supports-workers": "1"}
    return requirements | (KEEP_LOCAL if info.sensitive else {})

def _declare_outputs(ctx, info):
    """Returns the files of a render, by their names in the request."""
    suffixes = {"output": ".yaml"}
    if info.sensitive:
        suffixes |= {"redacted": ".krm-redacted", "secrets-output": ".krm-secrets"}
    elif info.tools:
        suffixes["program-secrets"] = ".krm-program-secrets"
    if info.tools:
        suffixes["releases"] = ".krm-releases"
    return {name: ctx.actions.declare_file(ctx.label.name + suffix) for name, suffix in suffixes.items()}

def _run_runner(ctx, info, stamp, outputs, **description):
    platform = ctx.attr._exec_context[BuildContextInfo].platform
    images = [_image(key, target) for key, target in ctx.attr.images.items()]
    settings = {"annotations": ctx.attr.annotations, "any-file": ctx.attr.load_restrictor == "none", "root": info.root}
    if is_strict(ctx) and "output" in outputs:
        settings["strict"] = True
    if info.tools and SHELL_PATH and platform.startswith("windows/"):
        settings["shell"] = SHELL_PATH
    request = new_request(ctx, settings, outputs | {"stamp": stamp})
    add_inputs(request, info, images)
    ctx.actions.run(
        executable = ctx.toolchains[TOOLCHAIN_TYPE].runner,
        arguments = ["render", request],
        inputs = depset([stamp] if stamp else [], transitive = [info.inputs, info.secrets] + [image.files for image in images]),
        tools = info.tools,
        outputs = outputs.values(),
        execution_requirements = _requirements(ctx, info),
        use_default_shell_env = info.inherits_env,
        toolchain = TOOLCHAIN_TYPE,
        **description
    )

def _blame(ctx, info, stamp):
    file = ctx.actions.declare_file(ctx.label.name + ".blame")
    _run_runner(ctx, info, stamp, {"blame": file}, mnemonic = "KustomizeBlame", progress_message = "Blaming %{label}")
    return file

def _render(ctx, info, stamp):
    outputs = _declare_outputs(ctx, info)
    _run_runner(ctx, info, stamp, outputs, mnemonic = "KustomizeBuild", progress_message = "Rendering %{label}")
    return KustomizeBuildInfo(
        manifest = outputs["output"],
        pinned = bool(ctx.attr.images or ctx.attr.annotations),
        program_secrets = outputs.get("program-secrets"),
        redacted = outputs.get("redacted"),
        releases = outputs.get("releases"),
        secrets = depset([outputs["secrets-output"]] if info.sensitive else []),
        sensitive = info.sensitive,
        unstamped = depset(unstamped_annotations(ctx), transitive = [info.unstamped]),
    )

def _split(ctx, build):
    directory = ctx.actions.declare_directory(ctx.label.name + ".split")
    ctx.actions.run(
        executable = ctx.toolchains[TOOLCHAIN_TYPE].runner,
        arguments = [ctx.actions.args().add_all(["split", build.manifest, directory], expand_directories = False)],
        inputs = [build.manifest],
        outputs = [directory],
        execution_requirements = {"supports-path-mapping": "1"} | (KEEP_LOCAL if build.sensitive else {}),
        mnemonic = "KustomizeSplit",
        progress_message = "Splitting %{label}",
        toolchain = TOOLCHAIN_TYPE,
    )
    return directory

def build_providers(ctx, info):
    """Declares the actions of a rule that has BUILD_ATTRS.

    Args:
      ctx: the rule's context.
      info: its KustomizeInfo.

    Returns:
      The rule's providers.
    """
    _check_platforms(info, ctx.attr._exec_context[BuildContextInfo].platform)
    stamp = stamped_annotations(ctx)
    build = _render(ctx, info, stamp)
    return [
        info,
        build,
        DefaultInfo(files = depset([build.manifest]), runfiles = ctx.runfiles([build.manifest])),
        OutputGroupInfo(
            blame = depset([_blame(ctx, info, stamp)]),
            # tools/diff knows a sensitive build by this group.
            redacted = depset([build.redacted] if build.sensitive else []),
            split = depset([_split(ctx, build)]),
        ),
    ]

BUILD_ATTRS = INPUT_ATTRS | {
    "sensitive": attr.bool(
        doc = """Says that the output holds secrets. It then stays out of caches and off remote executors, and its golden has no
        secret values. A build is also [sensitive](secrets.md) if any of its inputs or programs is.""",
    ),
    "load_restrictor": attr.string(
        doc = """With `"root_only"`, as in the CLI and Argo CD, a kustomization reads only files in or below its directory.
        `"none"` allows `../` files. Logical paths are judged, so Bazel's symlinks never matter.""",
        default = "root_only",
        values = ["root_only", "none"],
    ),
    "images": attr.string_keyed_label_dict(
        doc = """Pins each image name to the digest of a Bazel-built image, after the kustomization's own `images`.
        A key `NAME=NEW_NAME` also renames. The target needs a `digest` output group, an OCI layout directory,
        or a single file that holds `sha256:<hex>`. A name that no resource uses is an error.""",
        allow_files = True,
    ),
} | STAMP_ATTRS | STRICT_ATTRS | EXEC_CONTEXT_ATTRS

def _kustomize_build_impl(ctx):
    named = ctx.attr.kustomization
    root = logical_path(ctx.file.kustomization) if named else ctx.label.package or "."
    return build_providers(ctx, collect_inputs(ctx, root, sources = [named] if named else [], sensitive = ctx.attr.sensitive))

_kustomize_build = rule(
    doc = _DOC,
    implementation = _kustomize_build_impl,
    attrs = BUILD_ATTRS | {
        "kustomization": attr.label(
            doc = "The kustomization file. The default is the one among the inputs that lies in this package's directory.",
            allow_single_file = True,
            aspects = INPUT_ASPECTS,
        ),
    },
    provides = [KustomizeInfo, KustomizeBuildInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

def kustomize_build(name, **kwargs):
    """Declares the build and its `NAME.print` target.

    Args:
      name: the name of the build.
      **kwargs: the rule's attributes.
    """
    _kustomize_build(name = name, **kwargs)
    kustomize_print(name = name + ".print", build = name, **helper_attributes(kwargs, ["visibility"]))

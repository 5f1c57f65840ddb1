"""The toolchains that supply the runner and the kube tool."""

load(":downloads.bzl", "DOWNLOADS")
load(":launcher.bzl", "link_executable")
load(":platforms.bzl", "PLATFORMS")

TOOLCHAIN_TYPE = Label("//rules:toolchain_type")
RUNTIME_TOOLCHAIN_TYPE = Label("//rules:runtime_toolchain_type")
KUBE_TOOLCHAIN_TYPE = Label("//rules:kube_toolchain_type")
KUBE_RUNTIME_TOOLCHAIN_TYPE = Label("//rules:kube_runtime_toolchain_type")

_RUNNER_TYPES = struct(on_exec = TOOLCHAIN_TYPE, on_target = RUNTIME_TOOLCHAIN_TYPE)
_KUBE_TYPES = struct(on_exec = KUBE_TOOLCHAIN_TYPE, on_target = KUBE_RUNTIME_TOOLCHAIN_TYPE)

def _runner_impl(ctx):
    return [platform_common.ToolchainInfo(runner = ctx.file.runner)]

_exec_runner = rule(
    doc = "The runner, built for the execution platform.",
    implementation = _runner_impl,
    attrs = {"runner": attr.label(doc = "The runner.", mandatory = True, allow_single_file = True, cfg = "exec")},
)

_target_runner = rule(
    doc = "The runner, built for the target platform or prebuilt.",
    implementation = _runner_impl,
    attrs = {"runner": attr.label(doc = "The runner.", mandatory = True, allow_single_file = True)},
)

def _runtime_runner_impl(ctx):
    return link_executable(ctx, ctx.toolchains[RUNTIME_TOOLCHAIN_TYPE].runner)

runtime_runner = rule(
    doc = "The runner as a program for people, which is prebuilt wherever the toolchains are.",
    implementation = _runtime_runner_impl,
    executable = True,
    toolchains = [RUNTIME_TOOLCHAIN_TYPE],
)

def _runtime_kube_impl(ctx):
    return link_executable(ctx, ctx.toolchains[KUBE_RUNTIME_TOOLCHAIN_TYPE].runner)

runtime_kube = rule(
    doc = "The kube tool as a program for people, which is downloaded wherever the toolchains are.",
    implementation = _runtime_kube_impl,
    executable = True,
    toolchains = [KUBE_RUNTIME_TOOLCHAIN_TYPE],
)

def source_toolchains(name, runner, types = _RUNNER_TYPES):
    """Declares toolchains that compile the runner.

    Bazel tries a package's toolchains in the order of their names.

    Args:
      name: the prefix of the targets' names.
      runner: the label of the runner's binary.
      types: the toolchain types `on_exec` and `on_target`.
    """
    _exec_runner(name = name + "_for_exec", runner = runner, tags = ["manual"])
    _target_runner(name = name + "_for_target", runner = runner, tags = ["manual"])
    native.toolchain(name = name, toolchain = name + "_for_exec", toolchain_type = types.on_exec)

    # Where the two platforms are equal, run targets share the runner that actions use, and it is compiled once.
    for platform, constraints in PLATFORMS.items():
        native.toolchain(
            name = "{}_runtime_1_{}".format(name, platform),
            exec_compatible_with = constraints,
            target_compatible_with = constraints,
            toolchain = name + "_for_exec",
            toolchain_type = types.on_target,
        )
    native.toolchain(name = name + "_runtime_2_cross", toolchain = name + "_for_target", toolchain_type = types.on_target)

def _file_toolchains(name, files, types):
    for platform, file in files.items():
        runner = "{}_{}_runner".format(name, platform)
        _target_runner(name = runner, runner = file, tags = ["manual"])
        native.toolchain(
            name = "{}_{}".format(name, platform),
            exec_compatible_with = PLATFORMS[platform],
            toolchain = runner,
            toolchain_type = types.on_exec,
        )
        native.toolchain(
            name = "{}_{}_runtime".format(name, platform),
            target_compatible_with = PLATFORMS[platform],
            toolchain = runner,
            toolchain_type = types.on_target,
        )

def prebuilt_toolchains(name):
    """Declares toolchains for the files krm_OS_CPU of a release archive.

    Args:
      name: the prefix of the targets' names.
    """
    files = {platform: "krm_" + platform + (".exe" if platform.startswith("windows") else "") for platform in PLATFORMS}
    _file_toolchains(name, files, _RUNNER_TYPES)

def kube_toolchains(name, binary):
    """Declares toolchains that download the kube tool where a release has it, and after those ones that compile it.

    Args:
      name: the prefix of the targets' names.
      binary: the label of the compiled tool.
    """
    _file_toolchains(name + "_1_prebuilt", DOWNLOADS.get("kube", {}), _KUBE_TYPES)
    source_toolchains(name + "_2_source", binary, _KUBE_TYPES)

"""What the analysis tests share."""

load("@bazel_skylib//rules:write_file.bzl", "write_file")

MANUAL = ["manual"]

def machines(target, executors):
    """Returns the settings of a build for one OS on executors of others.

    Args:
      target: "linux" or "windows".
      executors: a list of those, the preferred one first.

    Returns:
      A dict for the config_settings of an analysis test.
    """
    return {
        "//command_line_option:extra_execution_platforms": [str(Label(":" + os)) for os in executors],
        "//command_line_option:extra_toolchains": ["//rules/tests/toolchains:all"],
        "//command_line_option:platforms": [str(Label(":" + target))],
    }

def empty_file(name):
    """Declares an empty generated file of that name."""
    write_file(name = name + ".write", out = name, tags = MANUAL)

def _program_impl(ctx):
    is_windows = ctx.target_platform_has_constraint(ctx.attr._windows[platform_common.ConstraintValueInfo])
    binary = ctx.actions.declare_file(ctx.label.name + (".exe" if is_windows else ""))
    ctx.actions.write(binary, "", is_executable = True)
    return [DefaultInfo(executable = binary)]

program = rule(
    doc = "An empty executable that is named as a compiled one would be.",
    implementation = _program_impl,
    attrs = {"_windows": attr.label(doc = "Tells when to add .exe.", default = "@platforms//os:windows")},
    executable = True,
)

"""Compiles this module's Go programs in one way, whatever SDK and flags the root module has."""

load("@io_bazel_rules_go//go:def.bzl", "go_reset_target")
load(":launcher.bzl", "link_executable")

# Keep this equal to go_sdk.download in MODULE.bazel.
GO_VERSION = "1.26.8"

# These are our own choices, and the settings that go_reset_target leaves as they are.
_SETTINGS = {
    "@io_bazel_rules_go//go/config:cover_format": "lcov",
    "@io_bazel_rules_go//go/config:export_stdlib": False,
    # Debug information takes an eighth of the time to compile, and stack traces do not need it.
    "@io_bazel_rules_go//go/config:gc_goopts": ["-dwarf=false"],
    "@io_bazel_rules_go//go/config:gc_linkopts": [],
    "@io_bazel_rules_go//go/config:pure": True,
    "@io_bazel_rules_go//go/toolchain:sdk_name": "",
    "@io_bazel_rules_go//go/toolchain:sdk_version": GO_VERSION,
}

def _own_settings_impl(_settings, _attr):
    return _SETTINGS

_own_settings = transition(implementation = _own_settings_impl, inputs = [], outputs = _SETTINGS.keys())

def _with_own_settings_impl(ctx):
    return link_executable(ctx, ctx.executable.binary)

_with_own_settings = rule(
    doc = "A Go binary built without cgo by this module's SDK.",
    implementation = _with_own_settings_impl,
    attrs = {"binary": attr.label(doc = "The Go binary.", mandatory = True, executable = True, cfg = _own_settings)},
    executable = True,
)

def go_tool(name, binary, visibility = None):
    """Declares a Go binary with every setting of rules_go fixed. All such binaries share their compiled packages.

    Args:
      name: the name of the target.
      binary: the label of the Go binary.
      visibility: the target's visibility.
    """
    _with_own_settings(name = name + "_executable", binary = binary, tags = ["manual"])
    go_reset_target(name = name, dep = name + "_executable", tags = ["manual"], visibility = visibility)

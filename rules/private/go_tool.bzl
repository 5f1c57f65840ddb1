"""Builds this module's Go programs with its own Go version, whatever SDK the root module has."""

# Keep this equal to go_sdk.download in MODULE.bazel.
_GO_VERSION = "1.26.8"

_PURE = "@rules_go//go/config:pure"
_SDK_VERSION = "@rules_go//go/toolchain:sdk_version"

def _own_sdk_impl(_settings, _attr):
    return {_PURE: True, _SDK_VERSION: _GO_VERSION}

_own_sdk = transition(implementation = _own_sdk_impl, inputs = [], outputs = [_PURE, _SDK_VERSION])

def _go_tool_impl(ctx):
    binary = ctx.executable.binary
    link = ctx.actions.declare_file(ctx.label.name + (".exe" if binary.extension == "exe" else ""))
    ctx.actions.symlink(output = link, target_file = binary, is_executable = True)
    return [DefaultInfo(executable = link, runfiles = ctx.attr.binary[0][DefaultInfo].default_runfiles)]

go_tool = rule(
    doc = "A Go binary built without cgo by the pinned SDK. All such binaries share their compiled packages.",
    implementation = _go_tool_impl,
    attrs = {"binary": attr.label(doc = "The Go binary.", mandatory = True, executable = True, cfg = _own_sdk)},
    executable = True,
)

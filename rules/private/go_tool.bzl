"""Builds this module's Go programs with its own Go version, whatever SDK the root module has."""

load(":context.bzl", "BuildContextInfo", "EXEC_CONTEXT_ATTRS")

# Keep this equal to go_sdk.download in MODULE.bazel.
GO_VERSION = "1.26.8"

_PURE = "@io_bazel_rules_go//go/config:pure"
_SDK_VERSION = "@io_bazel_rules_go//go/toolchain:sdk_version"

def _own_sdk_impl(_settings, _attr):
    return {_PURE: True, _SDK_VERSION: GO_VERSION}

_own_sdk = transition(implementation = _own_sdk_impl, inputs = [], outputs = [_PURE, _SDK_VERSION])

def _link(ctx, binary):
    link = ctx.actions.declare_file(ctx.label.name + (".exe" if binary.extension == "exe" else ""))
    ctx.actions.symlink(output = link, target_file = binary, is_executable = True)
    return [DefaultInfo(executable = link, runfiles = ctx.runfiles([link]))]

def _go_tool_impl(ctx):
    return _link(ctx, ctx.executable.binary)

go_tool = rule(
    doc = "A Go binary built without cgo by the pinned SDK. All such binaries share their compiled packages.",
    implementation = _go_tool_impl,
    attrs = {"binary": attr.label(doc = "The Go binary.", mandatory = True, executable = True, cfg = _own_sdk)},
    executable = True,
)

def _runnable_impl(ctx):
    platform = ctx.attr._context[BuildContextInfo].platform
    same = "other" not in platform and platform == ctx.attr._exec_context[BuildContextInfo].platform
    return _link(ctx, ctx.executable.for_exec if same else ctx.executable.for_target)

runnable = rule(
    doc = "A go_tool for the target platform, which shares the runner's compiled kustomize where that is also the execution platform.",
    implementation = _runnable_impl,
    attrs = EXEC_CONTEXT_ATTRS | {
        "for_exec": attr.label(doc = "The tool.", mandatory = True, executable = True, cfg = "exec"),
        "for_target": attr.label(doc = "The same tool.", mandatory = True, executable = True, cfg = "target"),
        "_context": attr.label(doc = "Names the target platform.", default = ":context"),
    },
    executable = True,
)

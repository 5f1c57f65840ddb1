"""Tells rules the settings that only select() can read."""

BuildContextInfo = provider(
    doc = "The configuration in which a target is analysed.",
    fields = {
        "platform": "string: `os/cpu`.",
        "stamp": "bool: whether `--stamp` is on.",
    },
)

def _build_context_impl(ctx):
    return [BuildContextInfo(platform = "{}/{}".format(ctx.attr.os, ctx.attr.cpu), stamp = ctx.attr.stamp)]

build_context = rule(
    doc = "Wraps the results of select() in a provider.",
    implementation = _build_context_impl,
    attrs = {
        "cpu": attr.string(doc = "The platform's CPU."),
        "os": attr.string(doc = "The platform's OS."),
        "stamp": attr.bool(doc = "Whether `--stamp` is on."),
    },
)

EXEC_CONTEXT_ATTRS = {
    "_exec_context": attr.label(doc = "Names the execution platform.", default = ":context", cfg = "exec"),
}

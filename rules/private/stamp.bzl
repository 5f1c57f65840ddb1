"""Stamping of annotations."""

load(":context.bzl", "BuildContextInfo")
load(":request.bzl", "new_request")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

STAMP_ATTRS = {
    "annotations": attr.string_dict(
        doc = """Annotations to set in the `metadata` of every resource. Pod templates are left alone, so a new stamp restarts nothing.
        In a stamped build, `{STABLE_KEY}` in a value becomes that key of the workspace status. Otherwise it stays as written.""",
    ),
    "stamp": attr.int(
        doc = "Whether to stamp `annotations`: 1 always, 0 never, and -1 as `--stamp` says.",
        default = -1,
        values = [-1, 0, 1],
    ),
    "_context": attr.label(doc = "Tells whether `--stamp` is on.", default = ":context"),
}

def stamped_annotations(ctx):
    """Expands the annotations in an action of its own, so that a change in an unused key renders nothing again.

    Args:
      ctx: the context of a rule with STAMP_ATTRS.

    Returns:
      A File with the annotations as JSON, or None if there is nothing to stamp.
    """
    stamping = ctx.attr.stamp == 1 or ctx.attr.stamp == -1 and ctx.attr._context[BuildContextInfo].stamp
    if not stamping or not any(["{" in value for value in ctx.attr.annotations.values()]):
        return None
    output = ctx.actions.declare_file(ctx.label.name + ".stamp.json")
    ctx.actions.run(
        executable = ctx.toolchains[TOOLCHAIN_TYPE].runner,
        arguments = ["stamp", new_request(ctx, {"annotations": ctx.attr.annotations}, {"output": output, "stamp": ctx.info_file})],
        inputs = [ctx.info_file],
        outputs = [output],
        mnemonic = "KustomizeStamp",
        progress_message = "Stamping %{label}",
        toolchain = TOOLCHAIN_TYPE,
    )
    return output

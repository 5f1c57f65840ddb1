"""Stamping of annotations."""

load("//rules:providers.bzl", "KustomizeBuildInfo", "KustomizeInfo")
load(":context.bzl", "BuildContextInfo")
load(":names.bzl", "display_label")
load(":request.bzl", "new_request")
load(":sensitive.bzl", "FILE_ATTRS", "file_targets")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

STAMP_ATTRS = {
    "annotations": attr.string_dict(
        doc = """Annotations to set in the `metadata` of every resource. Pod templates are left alone, so a new stamp restarts nothing.
        In a stamped build, `{STABLE_KEY}` in a value becomes that key of the workspace status. Otherwise it stays as written,
        and no deploy or bundle ships the build.""",
    ),
    "stamp": attr.int(
        doc = "Whether to stamp `annotations`: 1 always, 0 never, and -1 as `--stamp` says.",
        default = -1,
        values = [-1, 0, 1],
    ),
    "_context": attr.label(doc = "Tells whether `--stamp` is on.", default = ":context"),
}

def _is_stamping(ctx):
    return ctx.attr.stamp == 1 or ctx.attr.stamp == -1 and ctx.attr._context[BuildContextInfo].stamp

def stamped_annotations(ctx):
    """Expands the annotations in an action of its own, so that a change in an unused key renders nothing again.

    Args:
      ctx: the context of a rule with STAMP_ATTRS.

    Returns:
      A File with the annotations as JSON, or None if there is nothing to stamp.
    """
    if not _is_stamping(ctx) or not any(["{" in value for value in ctx.attr.annotations.values()]):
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

def unstamped_annotations(ctx):
    """Returns a struct for each of the rule's own annotations that may keep a placeholder."""
    if _is_stamping(ctx):
        return []
    return [
        struct(label = display_label(ctx.label), name = name, value = value)
        for name, value in ctx.attr.annotations.items()
        if "{" in value
    ]

_UnstampedInfo = provider(
    doc = "Marks a target whose files may hold a placeholder.",
    fields = {"unstamped": "depset of struct: the `unstamped` of the builds among its inputs."},
)

def unstamped_in(targets):
    """Gathers the annotations that were not stamped.

    Args:
      targets: targets with our providers, or of attributes with the aspect `finds_unstamped`.

    Returns:
      A depset of the structs of `unstamped_annotations`.
    """
    return depset(transitive = [
        # A user's own rule may make these providers without the field.
        getattr(target[kind], "unstamped", depset())
        for target in targets
        for kind in [KustomizeBuildInfo, KustomizeInfo, _UnstampedInfo]
        if kind in target
    ])

def _finds_unstamped_impl(_target, ctx):
    found = unstamped_in(file_targets(ctx.rule))
    return [_UnstampedInfo(unstamped = found)] if found else []

finds_unstamped = aspect(
    doc = "Sees an unstamped build behind other rules, which pass on none of our providers.",
    implementation = _finds_unstamped_impl,
    attr_aspects = FILE_ATTRS,
    apply_to_generating_rules = True,
)

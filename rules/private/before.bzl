"""The programs that run before a bundle is published or a build is applied."""

load(":names.bzl", "display_label", "runfiles_path")

_CallInfo = provider(
    doc = "What `bazel run` would give a program, which no provider of Bazel's tells.",
    fields = {"args": "list of strings: its arguments.", "env": "dict of strings: its variables."},
)

def _reads_call_impl(target, ctx):
    attributes = ctx.rule.attr
    data = [item for item in getattr(attributes, "data", []) if type(item) == "Target"]

    def expand(text):
        # As for "bazel run", a location is a path in the runfiles.
        located = ctx.expand_location(text.replace("$(location", "$(rootpath"), data)
        return ctx.expand_make_variables("args", located, {})

    # A Starlark rule's own env reaches a program through RunEnvironmentInfo, in whatever way that rule expands it.
    env = getattr(attributes, "env", {}) if RunEnvironmentInfo not in target else {}
    return [_CallInfo(
        args = [word for arg in getattr(attributes, "args", []) for word in ctx.tokenize(expand(arg))],
        env = {name: expand(value) for name, value in env.items()} if type(env) == "dict" else {},
    )]

reads_call = aspect(doc = "Reads the `args` and `env` of a program.", implementation = _reads_call_impl)

def before_steps(ctx):
    """Reads a rule's `before`, which has the aspect `reads_call`.

    Args:
      ctx: the rule's context.

    Returns:
      A struct with the `steps` for the task of `launch`, and their `runfiles`.
    """
    steps, runfiles = [], []
    for target in ctx.attr.before:
        executable = target[DefaultInfo].files_to_run.executable
        if not executable or _CallInfo not in target:
            fail("before: {} is not a target that bazel run could start.".format(display_label(target.label)))
        steps.append({
            "args": target[_CallInfo].args,
            "env": target[RunEnvironmentInfo].environment if RunEnvironmentInfo in target else target[_CallInfo].env,
            "label": display_label(target.label),
            "path": runfiles_path(ctx, executable),
        })
        runfiles.extend([ctx.runfiles([executable]), target[DefaultInfo].default_runfiles])
    return struct(steps = steps, runfiles = ctx.runfiles().merge_all(runfiles))

"""The programs that run before a bundle is published or a build is applied."""

load(":names.bzl", "display_label", "runfiles_path")

_CallInfo = provider(
    doc = "What `bazel run` would give a program, which no provider of Bazel's tells.",
    fields = {"args": "list of strings: its arguments.", "env": "dict of strings: its variables."},
)

def _targets_in(attributes, name):
    value = getattr(attributes, name, None)
    return [item for item in value if type(item) == "Target"] if type(value) == "list" else []

def _expand_programs(ctx, text, targets):
    """Has a location stand for a program's executable, as in `args`. `expand_location` refuses one that has other files too."""
    executables = [target[DefaultInfo].files_to_run.executable for target in targets]
    endings = tuple(["/" + file.short_path.removeprefix("../") for file in executables if file and not file.is_source])
    for function in ["execpath", "rlocationpath", "rootpath"]:
        start = "$({} ".format(function)
        for rest in text.split(start)[1:]:
            label = rest.partition(")")[0]
            paths = ctx.expand_location("$({}s {})".format(function, label), targets).split(" ")
            programs = [path for path in paths if ("/" + path).endswith(endings)]
            if len(paths) > 1 and len(programs) == 1:
                text = text.replace(start + label + ")", programs[0])
    return text

def _reads_call_impl(target, ctx):
    attributes = ctx.rule.attr
    named = {
        item.label: item
        for name in ["data", "deps", "srcs", "tools"]
        for item in _targets_in(attributes, name)
    }
    variables = {}
    for toolchain in _targets_in(attributes, "toolchains"):
        if platform_common.TemplateVariableInfo in toolchain:
            variables.update(toolchain[platform_common.TemplateVariableInfo].variables)

    def expand(text):
        # As for "bazel run", a location is a path in the runfiles.
        text = _expand_programs(ctx, text.replace("$(location", "$(rootpath"), named.values())
        located = ctx.expand_location(text, named.values())
        return ctx.expand_make_variables("args", located, variables)

    # A Starlark rule's own env reaches a program through RunEnvironmentInfo, in whatever way that rule expands it.
    env = getattr(attributes, "env", {}) if RunEnvironmentInfo not in target else {}
    return [_CallInfo(
        args = [word for arg in getattr(attributes, "args", []) for word in ctx.tokenize(expand(arg))],
        env = {name: expand(value) for name, value in env.items()} if type(env) == "dict" else {},
    )]

reads_call = aspect(doc = "Reads the `args` and `env` of a program.", implementation = _reads_call_impl)

def _needs(ctx, program):
    """Returns runfiles that have Bazel lay out a program's own. They leave out its links, which could clash with another program's."""
    own = program.default_runfiles or ctx.runfiles()
    linked = [link.target_file for link in own.symlinks.to_list() + own.root_symlinks.to_list()]
    manifest = program.files_to_run.runfiles_manifest
    return ctx.runfiles([program.files_to_run.executable] + linked + ([manifest] if manifest else []), transitive_files = own.files)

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
        environment = target[RunEnvironmentInfo] if RunEnvironmentInfo in target else None
        steps.append({
            "args": target[_CallInfo].args,
            "env": environment.environment if environment else target[_CallInfo].env,
            "exec_path": executable.path,
            "inherited": environment.inherited_environment if environment else [],
            "label": display_label(target.label),
            "path": runfiles_path(ctx, executable),
        })
        runfiles.append(_needs(ctx, target[DefaultInfo]))
    return struct(steps = steps, runfiles = ctx.runfiles().merge_all(runfiles))

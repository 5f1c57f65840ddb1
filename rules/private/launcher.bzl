"""Makes a Go program itself a test or a run target, so that no shell is needed."""

load("//rules:providers.bzl", "KustomizeBuildInfo")
load(":names.bzl", "display_label", "runfiles_path")

def _link(ctx, name, binary):
    link = ctx.actions.declare_file(name + (".exe" if binary.extension == "exe" else ""))
    ctx.actions.symlink(output = link, target_file = binary, is_executable = True)
    return link

def link_executable(ctx, binary):
    """Returns the providers of an executable rule that is only another name for a File."""
    link = _link(ctx, ctx.label.name, binary)
    return [DefaultInfo(executable = link, runfiles = ctx.runfiles([link]))]

def golden_item(ctx, golden = None):
    """Returns the item of `launch` for a rule with `build` and `golden_path`. It never holds the manifest of a sensitive build."""
    build = ctx.attr.build[KustomizeBuildInfo]
    return struct(
        label = display_label(ctx.label),
        name = ctx.attr.golden_path,
        files = {
            "built": getattr(build, "redacted", None) or build.manifest,
            "golden": golden,
            "program_secrets": getattr(build, "program_secrets", None),
        },
    )

def launch(ctx, runner, verb, items, files = {}, settings = None, before = None):
    """Links to a program as NAME.krm. Started by such a name, it does what NAME.krm.json beside the link says.

    Args:
      ctx: the context of an executable rule.
      runner: the runner or the kube tool, for the platform that the target runs on.
      verb: what the program is to do, such as "test" or "print".
      items: structs with a `label`, a `name` (the golden's path), and `files`: a dict of each File or None by its role.
      files: a dict of further lists of File by their role.
      settings: the verb's own settings, as anything that JSON can hold.
      before: the result of `before_steps`, or None.

    Returns:
      The rule's providers.
    """
    link = _link(ctx, ctx.label.name + ".krm", runner)
    task = ctx.actions.declare_file(ctx.label.name + ".krm.json")
    ctx.actions.write(task, json.encode({
        "before": before.steps if before else [],
        "exec_path": task.path,
        "files": {role: [{"name": file.short_path, "path": runfiles_path(ctx, file)} for file in listed] for role, listed in files.items()},
        "items": [
            {"label": item.label, "name": item.name} | {role: runfiles_path(ctx, file) for role, file in item.files.items() if file}
            for item in items
        ],
        "label": display_label(ctx.label),
        "runfile": runfiles_path(ctx, task),
        "settings": settings,
        "verb": verb,
    }))
    needed = [file for item in items for file in item.files.values() if file] + [file for listed in files.values() for file in listed]
    runfiles = ctx.runfiles([link, task] + needed)
    return [DefaultInfo(executable = link, runfiles = runfiles.merge(before.runfiles) if before else runfiles)]

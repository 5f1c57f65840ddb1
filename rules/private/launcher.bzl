"""Makes the runner itself a test or a run target, so that no shell is needed."""

load(":names.bzl", "runfiles_path")

def launch(ctx, runner, verb, items):
    """Links to the runner, and tells it what to do through the environment.

    Args:
      ctx: the context of an executable rule.
      runner: the runner for the platform that the target runs on.
      verb: "test", "update" or "print".
      items: structs with a `label`, a `name` (the golden's path), a `built` File and a `golden` File or None.

    Returns:
      The rule's providers.
    """
    link = ctx.actions.declare_file(ctx.label.name + (".krm.exe" if runner.extension == "exe" else ".krm"))
    ctx.actions.symlink(output = link, target_file = runner, is_executable = True)
    listing = ctx.actions.declare_file(ctx.label.name + ".krm.json")
    ctx.actions.write(listing, json.encode([{
        "built": runfiles_path(ctx, item.built),
        "golden": runfiles_path(ctx, item.golden) if item.golden else "",
        "label": item.label,
        "name": item.name,
    } for item in items]))
    files = [listing] + [item.built for item in items] + [item.golden for item in items if item.golden]
    return [
        DefaultInfo(executable = link, runfiles = ctx.runfiles(files)),
        RunEnvironmentInfo(environment = {"KRM_TARGET": json.encode({"items": runfiles_path(ctx, listing), "verb": verb})}),
    ]

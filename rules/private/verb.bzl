"""The targets NAME.VERB of a bundle and of a deploy."""

load(":launcher.bzl", "launch")
load(":names.bzl", "helper_attributes")
load(":toolchain.bzl", "KUBE_RUNTIME_TOOLCHAIN_TYPE", "RUNTIME_TOOLCHAIN_TYPE")

TaskInfo = provider(
    doc = "What the verbs of a target work on.",
    fields = {
        "before": "struct: the result of `before_steps`.",
        "files": "dict: lists of File by their role.",
        "settings": "dict: what the verbs are told.",
    },
)

# The verbs that change nothing, or only remove, build none of the programs in "before".
_PREPARED_VERBS = ["apply", "push", "write"]

def _verb_rule(toolchain_type):
    def implementation(ctx):
        task = ctx.attr.of[TaskInfo]
        before = task.before if ctx.attr.verb in _PREPARED_VERBS else None
        return launch(ctx, ctx.toolchains[toolchain_type].runner, ctx.attr.verb, [], task.files, task.settings, before)

    return rule(
        doc = "Carries out a verb under `bazel run`.",
        implementation = implementation,
        attrs = {
            "of": attr.label(doc = "The bundle or the deploy.", mandatory = True, providers = [TaskInfo]),
            "verb": attr.string(doc = "The verb.", mandatory = True),
        },
        executable = True,
        toolchains = [toolchain_type],
    )

_runner_verb = _verb_rule(RUNTIME_TOOLCHAIN_TYPE)
_kube_verb = _verb_rule(KUBE_RUNTIME_TOOLCHAIN_TYPE)

def declare_verbs(name, kwargs, of_runner = [], of_kube = []):
    """Declares NAME.VERB for each verb. Wildcards skip them, so that they fetch no tool.

    Args:
      name: the name of the target that has a TaskInfo.
      kwargs: its attributes.
      of_runner: the verbs of the runner.
      of_kube: the verbs of the kube tool.
    """
    for declare, verbs in [(_runner_verb, of_runner), (_kube_verb, of_kube)]:
        for verb in verbs:
            declare(name = name + "." + verb, of = name, verb = verb, **helper_attributes(kwargs, ["visibility"]))

"""Checks which runner and which program each action gets, where Windows is involved."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("//rules:defs.bzl", "krm_function", "kustomize_build", "kustomize_test")
load(":fixtures.bzl", "MANUAL", "empty_file", "machines", "program")

def _runner_impl(ctx):
    env = analysistest.begin(ctx)
    actions = [action for action in analysistest.target_actions(env) if action.mnemonic == ctx.attr.mnemonic]
    asserts.equals(env, 1, len(actions))
    inputs = [file.basename for file in actions[0].inputs.to_list()]
    asserts.equals(env, [ctx.attr.runner], [name for name in inputs if name.startswith("krm_")])
    asserts.equals(env, ctx.attr.output_names, [file.basename for file in actions[0].outputs.to_list()])
    if ctx.attr.program:
        programs = [line for line in actions[0].argv if line.startswith("--program=")]
        asserts.equals(env, 1, len(programs))
        asserts.equals(env, "_main/rules/tests/" + ctx.attr.program, json.decode(programs[0].removeprefix("--program="))["binary"])
    return analysistest.end(env)

_ATTRS = {
    "mnemonic": attr.string(doc = "The action to look at."),
    "output_names": attr.string_list(doc = "The names of all its outputs."),
    "program": attr.string(doc = "The name of the function's binary, if it has one."),
    "runner": attr.string(doc = "The runner that it must use."),
}

_on_windows_test = analysistest.make(_runner_impl, attrs = _ATTRS, config_settings = machines("windows", ["windows"]))
_for_windows_test = analysistest.make(_runner_impl, attrs = _ATTRS, config_settings = machines("windows", ["linux"]))

def platform_tests(name):
    """Declares the tests.

    Args:
      name: the name of their suite.
    """
    empty_file("kustomization.yaml")
    program(name = "compiled", tags = MANUAL)
    krm_function(name = "function", binary = ":compiled", path = "function", tags = MANUAL)
    kustomize_build(name = "app", srcs = ["kustomization.yaml"], plugins = [":function"], tags = MANUAL)
    kustomize_test(name = "golden", build = ":app", golden = "golden.yaml", tags = MANUAL)

    windows, linux = "krm_windows_amd64.exe", "krm_linux_amd64"
    rendered = ["app.yaml", "app.krm-program-secrets", "app.krm-releases"]
    tests = []
    for test_rule, prefix, runner, suffix in [(_on_windows_test, "on_windows", windows, ".exe"), (_for_windows_test, "for_windows", linux, "")]:
        link = "ExecutableSymlink"
        for target, expected in {
            "app": dict(mnemonic = "KustomizeBuild", output_names = rendered, program = "compiled" + suffix, runner = runner),
            "golden": dict(mnemonic = link, output_names = ["golden.krm" + suffix], runner = runner),
            # What "bazel run" starts runs on the user's own machine.
            "app.print": dict(mnemonic = link, output_names = ["app.print.krm.exe"], runner = windows),
            "golden.update": dict(mnemonic = link, output_names = ["golden.update.krm.exe"], runner = windows),
        }.items():
            # Since sh_binary left Bazel, Bazel's own test scripts need a C++ compiler for a Windows executor.
            if (prefix, target) == ("on_windows", "golden") and not hasattr(native, "sh_binary"):
                continue
            tests.append("{}_{}_test".format(prefix, target))
            test_rule(name = tests[-1], size = "small", target_under_test = target, **expected)
    native.test_suite(name = name, tests = tests)

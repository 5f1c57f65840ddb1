"""The attributes that libraries and builds share, and the provider that they make."""

load("//rules:providers.bzl", "KustomizeBuildInfo", "KustomizeInfo", "KustomizePluginInfo", "KustomizeRemoteInfo")
load(":findings.bzl", "own_allowances")
load(":names.bzl", "display_label")
load(":sensitive.bzl", "finds_secrets", "sensitivity")
load(":stamp.bzl", "finds_unstamped", "unstamped_in")

# These follow what is known of a build's output through other rules.
INPUT_ASPECTS = [finds_secrets, finds_unstamped]

INPUT_ATTRS = {
    "srcs": attr.label_list(
        doc = """The kustomization file and the files that it reads. Each lies at its path in its repository,
        whether it is a source, a generated file or a directory. A `kustomize_build` here gives its output.""",
        allow_files = True,
        aspects = INPUT_ASPECTS,
    ),
    "data": attr.label_list(
        doc = "Files that only programs read. They lie in the tree as `srcs` do, and gazelle never edits this list.",
        allow_files = True,
        aspects = INPUT_ASPECTS,
    ),
    "allow": attr.string_list(doc = "The [findings](findings.md) to silence in this target's own files, also for every overlay above it."),
    "deps": attr.label_list(
        doc = "Bases, components and charts. A `kustomize_build` here gives its sources, as a library does.",
        providers = [KustomizeInfo],
    ),
    "mounts": attr.string_keyed_label_dict(
        doc = """Files from elsewhere, by a path relative to this package. A single file or directory lands at that path.
        Any other target's files land below it, relative to that target's package, and a library brings its plugins.""",
        allow_files = True,
        aspects = INPUT_ASPECTS,
    ),
    "plugins": attr.label_list(
        doc = "The `krm_function`, `kustomize_plugin` and `kustomize_helm` targets that may run. They travel through `deps`.",
        providers = [KustomizePluginInfo],
    ),
    "remotes": attr.label_list(
        doc = "The targets of `@krm`, and the `kustomize_remote` targets, that stand for URLs and charts. They travel through `deps`.",
        providers = [KustomizeRemoteInfo],
        aspects = INPUT_ASPECTS,
    ),
}

def _mount(ctx, key, target):
    if not key or key.startswith("/") or "\\" in key or key[1:2] == ":":
        fail("mounts: the key {} must be a path relative to the package, with forward slashes.".format(repr(key)))
    is_library = KustomizeInfo in target and KustomizeBuildInfo not in target
    return struct(
        at = "./{}/{}".format(ctx.label.package, key),
        package = target.label.package,
        files = target[KustomizeInfo].files if is_library else target[DefaultInfo].files,
        library = target[KustomizeInfo] if is_library else None,
    )

def collect_inputs(ctx, root = "", sources = [], bases = [], overlays = [], sensitive = False):
    """Gathers the attributes in INPUT_ATTRS.

    Args:
      ctx: the rule's context.
      root: the `root` of a build.
      sources: targets that count among `srcs`.
      bases: targets that count among `deps`.
      overlays: the target's own entry of `overlays`, if it has one.
      sensitive: whether the target itself is marked so.

    Returns:
      A KustomizeInfo.
    """
    for dep in ctx.attr.deps:
        if KustomizeBuildInfo in dep and dep[KustomizeBuildInfo].pinned:
            fail(("deps: {} has images or annotations, which would be lost, since deps takes only its sources. " +
                  "Move them to this build, or put its output in srcs or mounts.").format(display_label(dep.label)))

    deps = [dep[KustomizeInfo] for dep in bases + ctx.attr.deps]
    plugins = [plugin[KustomizePluginInfo] for plugin in ctx.attr.plugins]
    remotes = [remote[KustomizeRemoteInfo] for remote in ctx.attr.remotes]
    mounts = [_mount(ctx, key, target) for key, target in ctx.attr.mounts.items()]
    libraries = deps + [mount.library for mount in mounts if mount.library]
    sources = sources + ctx.attr.srcs + ctx.attr.data
    own = depset(transitive = [target[DefaultInfo].files for target in sources] + [plugin.files for plugin in plugins])
    found = sensitivity(sources + ctx.attr.mounts.values() + ctx.attr.plugins + ctx.attr.remotes)

    # A user's own rule may make the providers without their later fields.
    with_programs = plugins + libraries
    return KustomizeInfo(
        allowances = depset(own_allowances(ctx.attr.allow, own, mounts), transitive = [getattr(dep, "allowances", depset()) for dep in deps]),
        inherits_env = any([getattr(item, "inherits_env", False) for item in with_programs]),
        network = any([getattr(item, "network", False) for item in with_programs]),
        secrets = depset(transitive = [found.secrets] + [getattr(dep, "secrets", depset()) for dep in deps]),
        sensitive = sensitive or found.sensitive or any([getattr(dep, "sensitive", False) for dep in deps]),
        files = depset(transitive = [own] + [dep.files for dep in deps]),
        inputs = depset(transitive = [own] + [item.files for item in mounts + remotes] + [library.inputs for library in libraries]),
        mounts = depset(mounts, transitive = [dep.mounts for dep in deps]),
        overlays = depset(overlays, transitive = [getattr(dep, "overlays", depset()) for dep in deps]),
        own_files = depset(transitive = [target[DefaultInfo].files for target in ctx.attr.srcs]),
        platforms = depset([plugin.platform for plugin in plugins if plugin.platform], transitive = [library.platforms for library in libraries]),
        plugins = depset(plugins, transitive = [dep.plugins for dep in deps]),
        remotes = depset(remotes, transitive = [library.remotes for library in libraries]),
        root = root,
        tools = depset([plugin.carrier for plugin in plugins], transitive = [library.tools for library in libraries]),
        unstamped = unstamped_in(sources + bases + ctx.attr.deps + ctx.attr.mounts.values() + ctx.attr.remotes),
    )

def files_only(files):
    """Returns the providers of a library that has a depset of files, and nothing else."""
    none = depset()
    return [
        DefaultInfo(files = files),
        KustomizeInfo(
            allowances = none,
            files = files,
            inherits_env = False,
            inputs = files,
            mounts = none,
            network = False,
            overlays = none,
            own_files = files,
            platforms = none,
            plugins = none,
            remotes = none,
            root = "",
            secrets = none,
            sensitive = False,
            tools = none,
            unstamped = none,
        ),
    ]

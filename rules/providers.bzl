"""The providers of rules_krm."""

KustomizeInfo = provider(
    doc = "What a kustomization gives to those that depend on it. `kustomize_library` and `kustomize_build` return it.",
    fields = {
        "files": "depset of File: the transitive files that lie at their own paths in the logical tree.",
        "inputs": "depset of File: every file that a build needs, mounted and remote ones included.",
        "mounts": "depset of struct: the transitive mounts. Each has `at` and `package` (paths), `files` (a depset) and `library` (a KustomizeInfo or None).",
        "plugins": "depset of KustomizePluginInfo: the transitive programs, without those of mounted libraries.",
        "platforms": "depset of string: the `os/cpu` of every program that was built for one.",
        "remotes": "depset of KustomizeRemoteInfo: every remote.",
        "tools": "depset of FilesToRunProvider: the runfiles of every program.",
    },
)

KustomizeBuildInfo = provider(
    doc = "The result of a `kustomize_build`.",
    fields = {
        "manifest": "File: the rendered YAML.",
        "pinned": "bool: whether the target has `images` or `annotations`, which its sources alone do not give.",
    },
)

KustomizePluginInfo = provider(
    doc = "A declared program. `krm_function`, `kustomize_plugin` and `kustomize_helm` return it.",
    fields = {
        "carrier": "FilesToRunProvider: an executable whose runfiles hold the program, its data and its tools.",
        "files": "depset of File: what the program adds to the logical tree.",
        "label": "Label: the declaration.",
        "platform": "string: the `os/cpu` that the program was built for, or empty for a plain script.",
        "settings": "string: the declaration's attributes, as JSON for the runner.",
    },
)

KustomizeRemoteInfo = provider(
    doc = "The files that stand for a URL. `kustomize_remote` returns it.",
    fields = {
        "files": "depset of File: the remote's files.",
        "label": "Label: the declaration.",
        "strip_prefix": "string: what to take off the front of their paths.",
        "url": "string: the git URL with its ref, or the URL of one file.",
    },
)

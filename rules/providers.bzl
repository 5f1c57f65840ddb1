"""The providers of rules_krm."""

KustomizeInfo = provider(
    doc = "What a kustomization gives to those that depend on it. `kustomize_library`, `kustomize_build` and `kustomize_overlay` return it.",
    fields = {
        "allowances": "depset of struct: the transitive values of `allow`. Each has `names`, and the `files` (a depset) and `mounted_at` (paths) that they hold for.",
        "files": "depset of File: the transitive files that lie at their own paths in the logical tree.",
        "inherits_env": "bool: whether any of its programs has `env_inherit`.",
        "inputs": "depset of File: every file that a build needs, mounted and remote ones included.",
        "mounts": "depset of struct: the transitive mounts. Each has `at` and `package` (paths), `files` (a depset) and `library` (a KustomizeInfo or None).",
        "network": "bool: whether any of its programs has `network`.",
        "overlays": "depset of struct: the transitive kustomizations that `kustomize_overlay` targets have written, in a form that only the rules read.",
        "own_files": "depset of File: its own `srcs`, among which an overlay that lists a library looks for the kustomization.",
        "plugins": "depset of KustomizePluginInfo: the transitive programs, without those of mounted libraries.",
        "platforms": "depset of string: the `os/cpu` of every program that was built for one.",
        "remotes": "depset of KustomizeRemoteInfo: every remote.",
        "root": "string: for a build, the path of its kustomization or of the directory that holds it, or an overlay's label. It is empty for a library.",
        "secrets": "depset of File: the `secrets` of the sensitive builds whose output is among its inputs.",
        "sensitive": "bool: whether what is built from it holds secrets.",
        "tools": "depset of FilesToRunProvider: the runfiles of every program.",
        "unstamped": "depset of struct: the `unstamped` of the builds whose output is among its inputs.",
    },
)

KustomizeBuildInfo = provider(
    doc = "The result of a `kustomize_build` or a `kustomize_overlay`.",
    fields = {
        "manifest": "File: the rendered YAML.",
        "pinned": "bool: whether the target has `images` or `annotations`, which its sources alone do not give.",
        "program_secrets": "File or None: for a build with programs that is not sensitive, a line for each Secret that one of them made.",
        "redacted": "File or None: for a sensitive build, the manifest without its secrets, as its golden has it.",
        "releases": "File or None: for a build with programs, the Helm release of each resource, in a format that only a deploy reads.",
        "secrets": "depset of File: for a sensitive build, the values that `redacted` leaves out, in a format that only the runner reads.",
        "sensitive": "bool: whether the manifest holds secrets. Give an action that reads it `no-cache` and `no-remote`.",
        "unstamped": "depset of struct: the `annotations` that may hold a placeholder and were not stamped, also of its inputs. Each has `label`, `name` and `value`.",
    },
)

KustomizePluginInfo = provider(
    doc = "A declared program. `krm_function`, `kustomize_plugin` and `kustomize_helm` return it.",
    fields = {
        "carrier": "FilesToRunProvider: an executable whose runfiles hold the program, its data and its tools.",
        "files": "depset of File: what the program adds to the logical tree.",
        "inherits_env": "bool: whether it has `env_inherit`.",
        "label": "Label: the declaration.",
        "network": "bool: whether it may use the network.",
        "platform": "string: the `os/cpu` that the program was built for, or empty for a plain script.",
        "secrets": "depset of File: the `secrets` of the sensitive builds whose output is in its `data`.",
        "sensitive": "bool: whether its output or its `data` holds secrets.",
        "settings": "string: the declaration's attributes, as JSON for the runner.",
    },
)

KustomizeRemoteInfo = provider(
    doc = "The files that stand for a URL. `kustomize_remote` and the targets of `@krm` return it.",
    fields = {
        "entry": "string: the name in the lock file, or empty. The `files` of an entry are as fetched, so a chart or a git repository is packed.",
        "files": "depset of File: the remote's files.",
        "label": "Label: the declaration.",
        "strip_prefix": "string: what to take off the front of their paths.",
        "url": "string: the git URL with its ref, or the URL of one file.",
    },
)

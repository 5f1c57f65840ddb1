"""Carries the mark of secrets from a target to all that is made from it."""

load("//rules:providers.bzl", "KustomizeBuildInfo", "KustomizeInfo", "KustomizePluginInfo")

# An action or a test with these stays on this machine, and so do its inputs and outputs.
KEEP_LOCAL = {"no-cache": "1", "no-remote": "1"}

_SensitiveInfo = provider(
    doc = "Marks a target whose files may hold secrets.",
    fields = {"secrets": "depset of File: the `secrets` of the sensitive builds among its inputs."},
)

# The attributes through which filegroups, genrules and copying rules take files.
FILE_ATTRS = ["data", "src", "srcs"]

def sensitivity(targets):
    """Tells whether targets hold secrets.

    Args:
      targets: targets with our providers, or of attributes with the aspect `finds_secrets`.

    Returns:
      A struct with the bool `sensitive` and the depset `secrets`.
    """
    found = []
    for target in targets:
        for kind in [KustomizeBuildInfo, KustomizeInfo, KustomizePluginInfo]:
            # A user's own rule may make these providers without the fields.
            if kind in target and getattr(target[kind], "sensitive", False):
                found.append(getattr(target[kind], "secrets", depset()))
                break
        if _SensitiveInfo in target:
            found.append(target[_SensitiveInfo].secrets)
    return struct(sensitive = bool(found), secrets = depset(transitive = found))

def file_targets(visited):
    """Lists the targets whose files a rule takes.

    Args:
      visited: the `ctx.rule` of an aspect.

    Returns:
      The targets in its FILE_ATTRS.
    """
    targets = []
    for name in FILE_ATTRS:
        value = getattr(visited.attr, name, None)
        targets.extend([item for item in (value if type(value) == "list" else [value]) if type(item) == "Target"])
    return targets

def _finds_secrets_impl(_target, ctx):
    found = sensitivity(file_targets(ctx.rule))
    return [_SensitiveInfo(secrets = found.secrets)] if found.sensitive else []

finds_secrets = aspect(
    doc = "Sees a sensitive build behind other rules, which pass on none of our providers.",
    implementation = _finds_secrets_impl,
    attr_aspects = FILE_ATTRS,
    apply_to_generating_rules = True,
)

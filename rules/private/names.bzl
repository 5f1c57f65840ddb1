"""How files and targets are named to the runner and to users."""

def logical_path(file):
    """Returns a file's path in its own repository."""
    path = file.short_path
    return path.split("/", 2)[2] if path.startswith("../") else path

def runfiles_path(ctx, file):
    """Returns the path by which a runfiles library finds a file."""
    path = file.short_path
    return path.removeprefix("../") if path.startswith("../") else ctx.workspace_name + "/" + path

def display_label(label):
    """Returns a label as users type it."""
    return str(label) if label.workspace_name else "//{}:{}".format(label.package, label.name)

def helper_attributes(kwargs, also = []):
    """Returns the attributes that a macro's helper target shares with its main one. Wildcards skip the helper."""
    shared = ["compatible_with", "restricted_to", "target_compatible_with", "testonly"] + also
    return {name: kwargs[name] for name in shared if name in kwargs} | {"tags": ["manual"]}

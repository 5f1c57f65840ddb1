"""Writes the runner's request: a params file of "--name=JSON" lines.

Bazel calls the functions given to map_each when the action runs, so analysis flattens no depset,
and they see paths as path mapping has made them.
"""

load(":names.bzl", "display_label", "logical_path")

# Starlark has no recursion and no while loop.
_MAX_MOUNTS = 1000000

def _line(name, value):
    return "--{}={}".format(name, json.encode(value))

def _describe(file):
    return {"is_dir": file.is_directory, "path": logical_path(file), "real": file.path}

def _file_line(file):
    return _line("file", _describe(file))

def _path_line(name_and_file):
    return _line(name_and_file[0], name_and_file[1].path)

def _secrets_line(file):
    return _line("secrets-input", file.path)

def _entries(listed):
    return [{"files": [logical_path(file) for file in entry.files.to_list()], "label": entry.label, "library": entry.library, "root": entry.root} for entry in listed]

def _overlay_line(overlay):
    return _line("overlay", {
        "allow": overlay.allow,
        "components": _entries(overlay.components),
        "fields": overlay.fields,
        "label": overlay.label,
        "package": overlay.package,
        "patches": _entries(overlay.patches),
        "resources": _entries(overlay.resources),
    })

def _program_line(plugin):
    return _line("program", json.decode(plugin.settings) | {"carrier": plugin.carrier.executable.path})

def _remote_line(remote):
    return _line("remote", {
        # A user's own rule may make the provider without this field.
        "entry": getattr(remote, "entry", ""),
        "files": [_describe(file) for file in remote.files.to_list()],
        "label": display_label(remote.label),
        "strip_prefix": remote.strip_prefix,
        "url": remote.url,
    })

def _allow_line(allowance):
    return _line("allow", {"names": allowance.names, "paths": [logical_path(file) for file in allowance.files.to_list()] + list(allowance.mounted_at)})

def _image_line(image):
    return _line("image", {
        "files": [_describe(file) for file in image.files.to_list()],
        "key": image.key,
        "label": display_label(image.label),
    })

def _mount_lines(outermost):
    lines = []
    pending = [(outermost, [])]
    for _ in range(_MAX_MOUNTS):
        if not pending:
            return lines
        mount, outer_moves = pending.pop()
        files = mount.files.to_list()
        is_single = len(files) == 1 and not mount.library
        moves = [{"from": logical_path(files[0]) if is_single else mount.package, "to": mount.at}] + outer_moves
        lines.append(_line("moves", moves))
        lines.extend([_file_line(file) for file in files])
        if mount.library:
            lines.extend([_program_line(plugin) for plugin in mount.library.plugins.to_list()])
            lines.extend([_allow_line(allowance) for allowance in getattr(mount.library, "allowances", depset()).to_list()])
            pending.extend([(inner, moves) for inner in mount.library.mounts.to_list()])
    fail("mounts: libraries are mounted in each other more than {} times.".format(_MAX_MOUNTS))

def new_request(ctx, values, files):
    """Starts a request.

    Args:
      ctx: the rule's context.
      values: a dict of settings.
      files: a dict of settings that are paths, each a File or None.

    Returns:
      An Args.
    """
    args = ctx.actions.args()
    args.use_param_file("@%s", use_always = True)
    args.set_param_file_format("multiline")
    args.add(_line("label", display_label(ctx.label)))
    args.add_all([_line(name, value) for name, value in values.items()])
    args.add_all([(name, file) for name, file in files.items() if file], map_each = _path_line)
    return args

def add_inputs(args, info, images):
    """Adds the logical tree, the programs, the remotes and the images to a request.

    Args:
      args: the request.
      info: the KustomizeInfo of the build.
      images: structs with a key, a label and files.
    """
    args.add_all(info.files, map_each = _file_line, expand_directories = False)
    args.add_all(info.overlays, map_each = _overlay_line)
    args.add_all(info.plugins, map_each = _program_line)
    args.add_all(info.remotes, map_each = _remote_line)
    args.add_all(info.allowances, map_each = _allow_line)
    args.add_all(images, map_each = _image_line)
    args.add_all(info.secrets, map_each = _secrets_line)

    # These come last, since a line of moves holds for all that follows it.
    args.add_all(info.mounts, map_each = _mount_lines)

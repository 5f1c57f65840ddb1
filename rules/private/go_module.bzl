"""A repository rule that fetches one Go module.

Like gazelle's go_repository it runs the root module's SDK, so that no further one is fetched.
Unlike that rule, it also works where the SDK is too old to compile the module.
"""

load(":go_tool.bzl", "GO_VERSION")

# With these, an older SDK picks the files that ours will compile.
_RELEASE_TAGS = ",".join(["go1.{}".format(minor + 1) for minor in range(int(GO_VERSION.split(".")[1]))])

_SYSTEMS = ["linux", "darwin", "windows"]

_BUILD_FILE = """load({rules}, "go_library")

go_library(
    name = {name},
    srcs = {srcs},
    embedsrcs = {embedsrcs},
    importmap = {importmap},
    importpath = {importpath},
    visibility = ["//visibility:public"],
    deps = {deps},
)
"""

_ALIAS = """
alias(name = {name}, actual = {actual}, visibility = ["//visibility:public"])
"""

def repository_name(path):
    """Returns the name that gazelle gives to a module's repository."""
    host, _, rest = path.partition("/")
    words = reversed(host.split(".")) + rest.split("/")
    return "_".join(words).replace("-", "_").replace(".", "_").lower()

def _library_name(path):
    parent, _, last = path.rpartition("/")
    is_major_version = last.startswith("v") and last[1:].isdigit()
    return (parent.rpartition("/")[2] if is_major_version else last).replace(".", "_")

def _library_label(path, modules):
    owners = [module for module in modules if (path + "/").startswith(module + "/")]
    if not owners:
        return None
    owner = max(owners)
    return "@{}//{}:{}".format(repository_name(owner), path[len(owner) + 1:], _library_name(path))

def _go(ctx, args, environment):
    root = ctx.path(ctx.attr.sdk).dirname
    go = root.get_child("bin", "go.exe" if ctx.os.name.startswith("windows") else "go")
    result = ctx.execute([go] + args, environment = environment | {
        "GO111MODULE": "on",
        "GOCACHE": str(ctx.path("_scratch/cache")),
        "GOFLAGS": "-modcacherw",
        "GOROOT": str(root),
        "GOSUMDB": "off",
        "GOTOOLCHAIN": "local",
        "GOWORK": "off",
    })
    objects = json.decode("[{}]".format(result.stdout.replace("}\n{", "},{")), default = [])

    # An older SDK downloads and hashes a module, and only then fails on the version of Go that it needs.
    if result.return_code and not any(["Sum" in listed for listed in objects]):
        fail("go {} failed:\n{}{}".format(" ".join(args), result.stdout, result.stderr))
    return objects

def _fetch(ctx):
    module = "{}@{}".format(ctx.attr.path, ctx.attr.version)

    # With a go.mod here, Go does not look for one in the directories above.
    ctx.file("go.mod", "module fetch\n")
    uses_host_cache = ctx.getenv("GO_REPOSITORY_USE_HOST_CACHE") == "1" or ctx.getenv("GO_REPOSITORY_USE_HOST_MODCACHE") == "1"
    environment = {} if uses_host_cache else {"GOMODCACHE": str(ctx.path("_scratch/modules")), "GOPATH": str(ctx.path("_scratch"))}
    fetched = _go(ctx, ["mod", "download", "-json", module], environment)[0]
    if fetched["Sum"] != ctx.attr.sum:
        fail("{} has the sum {}, but go.sum of rules_krm says {}. Check GOPROXY.".format(module, fetched["Sum"], ctx.attr.sum))
    ctx.extract(fetched["Zip"], "", module, watch_archive = "no")
    for patch in ctx.attr.patches:
        ctx.patch(patch, strip = 2)

def _packages(ctx):
    # Without requirements, Go lists the module's own packages and fetches nothing.
    ctx.file("go.mod", "module {}\n".format(ctx.attr.path))
    packages = {}
    for system in _SYSTEMS:
        args = ["list", "-e", "-tags=" + _RELEASE_TAGS, "-json=ImportPath,Name,GoFiles,IgnoredGoFiles,SFiles,HFiles,IgnoredOtherFiles,EmbedFiles,Imports", "./..."]
        for listed in _go(ctx, args, {"CGO_ENABLED": "0", "GOARCH": "amd64", "GOOS": system, "GOPROXY": "off"}):
            package = packages.setdefault(listed["ImportPath"], struct(embeds = {}, imports = {}, srcs = {}))
            for field in ["GoFiles", "IgnoredGoFiles", "SFiles", "HFiles", "IgnoredOtherFiles"]:
                package.srcs.update({name: None for name in listed.get(field, []) if name.endswith((".go", ".s", ".h")) and not name.endswith("_test.go")})
            package.embeds.update({name: None for name in listed.get("EmbedFiles", [])})
            package.imports.update({name: None for name in listed.get("Imports", [])})
    return packages

def _without_cgo(ctx, directory, srcs):
    # If any file imports C, even one that no build takes, rules_go leaves out the package's assembly.
    if not any([name.endswith(".s") for name in srcs]):
        return srcs
    return [name for name in srcs if not name.endswith(".go") or 'import "C"' not in ctx.read(directory + "/" + name, watch = "no")]

def _go_module_impl(ctx):
    _fetch(ctx)
    packages = _packages(ctx)

    # A BUILD file would hide the files below it from the package above that embeds them.
    embedded = [(path, "{}/{}".format(path, name)) for path, package in packages.items() for name in package.embeds]
    for path, package in packages.items():
        if any([len(path) > len(embedder) and file.startswith(path + "/") for embedder, file in embedded]):
            continue
        place = "." + path.removeprefix(ctx.attr.path)
        values = {
            "deps": [label for label in [_library_label(name, ctx.attr.modules) for name in package.imports] if label],
            "embedsrcs": package.embeds.keys(),
            "importmap": ctx.attr.import_prefix + path,
            "importpath": path,
            "name": _library_name(path),
            "rules": str(Label("@io_bazel_rules_go//go:def.bzl")),
            "srcs": _without_cgo(ctx, place, package.srcs.keys()),
        }
        text = _BUILD_FILE.format(**{key: repr(value) for key, value in values.items()})

        # A gazelle:resolve_regexp can name only the target that is called as its directory is.
        directory = path.rpartition("/")[2]
        if directory != values["name"]:
            text += _ALIAS.format(name = repr(directory), actual = repr(values["name"]))
        ctx.file(place + "/BUILD.bazel", text, executable = False)
    ctx.delete("_scratch")

go_module = repository_rule(
    doc = "A Go module with a go_library for each package, named as gazelle would name it.",
    implementation = _go_module_impl,
    attrs = {
        "import_prefix": attr.string(doc = "What the linker sees before each package's path."),
        "modules": attr.string_list(doc = "The paths of all modules that imports may resolve to."),
        "patches": attr.label_list(doc = "Patches, applied with -p2."),
        "path": attr.string(doc = "The module's path.", mandatory = True),
        "sdk": attr.label(doc = "A file at the top of a Go SDK for the host.", mandatory = True),
        "sum": attr.string(doc = "The module's hash in go.sum.", mandatory = True),
        "version": attr.string(doc = "The module's version.", mandatory = True),
    },
)

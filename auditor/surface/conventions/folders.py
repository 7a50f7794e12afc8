"""Routes and commands that a framework finds by the places of files."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from auditor.index.exports import exported_names
from auditor.index.names import Space
from auditor.languages.base import HOLE, ROOT
from auditor.model import facts as f
from auditor.model.surface import ANY_METHOD
from auditor.model.symbols import At
from auditor.surface.conventions import Site
from auditor.surface.frameworks import Framework
from auditor.surface.reading import modules, registering
from auditor.surface.reading.values import Arguments, Branch, Closure, Library, Record, Value, flattened, text

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


def _files_below(site: Site, folder: str) -> list[str]:
    """The product's files below a folder, from there on. Where there are none to be found, that is noted."""
    start = posixpath.normpath(folder.removeprefix(ROOT).lstrip("/")) + "/"
    files = site.reader.index.layout.product_files(site.reader.language)
    found = [path for path in files if path.startswith(start) and not path.endswith(".d.ts")]
    is_known = folder.startswith(ROOT) and HOLE not in folder
    if not is_known or not any(path.startswith(start) for path in site.reader.project.tree.paths):
        site.branch().gap = "the folder that is loaded here cannot be found"
    return found if is_known else []


def _module(reader: Reader, path: str) -> Space:
    return Space(reader.index.unit(path).module)


def plugins(site: Site) -> Value:
    """A plugin that loads each file of a folder as a plugin, with the file's own folders as its prefix."""
    reader, arguments, data = site.reader, site.arguments, site.framework.data
    plugin = next(iter(arguments.values), None)
    if not isinstance(plugin, Library) or plugin.name not in data["loaders"]:
        return None

    def option(name: str) -> Value:
        return next(iter(registering.given(reader, arguments, (f".{name}",))), None)

    folder = text(option("dir"))
    for name in data["unread-options"]:
        if option(name) is not None or isinstance(option("dirNameRoutePrefix"), Closure):
            site.branch().gap = "the options that choose or name the loaded files are not applied"
            break
    files = _files_below(site, folder)
    indexed = {posixpath.dirname(path) for path in files if re.fullmatch(data["index"], posixpath.basename(path))}
    options = option("options") or Record()
    for path in files:
        parent, name = posixpath.split(path)
        if (parent in indexed and not re.fullmatch(data["index"], name)) or re.fullmatch(data["hooks"], name):
            continue
        prefix = f"{ROOT}/{parent}".removeprefix(folder) if option("dirNameRoutePrefix") is not False else ""
        if option("routeParams") is True:
            prefix = prefix.replace("__", ":") if "__" in prefix else prefix.replace("/_", "/:")
        _load_plugin(site, _module(reader, path), prefix, options)
    return site.receiver


def _load_plugin(site: Site, module: Space, prefix: str, options: Value) -> None:
    reader = site.reader

    def export(name: str) -> list[Value]:
        return registering.given(reader, Arguments(site.arguments.at, [module]), (f".{name}",))

    if export("autoload") == [False]:
        return
    shared = registering.texts(reader, Arguments(site.arguments.at, [options, *export("autoConfig")]), (".prefix",))
    own = [text(each) for each in export("autoPrefix")] or [prefix]
    branch = site.branch()
    branch.paths = [text(each) for each in export("prefixOverride")] or ["/".join(filter(None, [*shared[:1], *own]))]
    plugin = modules.whole(reader, module)
    if isinstance(plugin, Record) and "method" in plugin.fields:
        at = At(module.module.files[0], *f.NOWHERE)
        registering.call_method(reader, branch, "route", Arguments(at, [plugin]), site.scope)
    else:
        registering.run_plugin(reader, branch, plugin, options, site.arguments.at)


def command_modules(site: Site) -> Value:
    """A call that takes the modules of a folder, or a list of them, each as a command."""
    reader, receiver = site.reader, site.receiver
    source = next(iter(site.arguments.values), None)
    if receiver is None:
        return None
    if site.registration.path:
        if isinstance(source, Record | Space) and not registering.given(reader, site.arguments, (".command",)):
            source = [modules.whole(reader, source)] if modules.whole(reader, source) is not source else None
        if not isinstance(source, list) or all(isinstance(each, str) for each in source):
            return None
        found = [(each, site.arguments.at) for each in flattened(source)]
    else:
        folder = text(source)
        if not folder.startswith(ROOT):
            folder = f"{ROOT}/{posixpath.normpath(posixpath.join(posixpath.dirname(site.scope.unit.path), folder))}"
        is_deep = registering.given(reader, site.arguments, (".recurse",)) == [True]
        paths = [
            path for path in _files_below(site, folder) if is_deep or f"{ROOT}/{posixpath.dirname(path)}" == folder
        ]
        found = [(_module(reader, path), At(path, *f.NOWHERE)) for path in paths]
    for module, at in found:
        is_command = registering.given(reader, Arguments(at, [module, modules.whole(reader, module)]), (".command",))
        if is_command or not isinstance(module, Space):
            registering.call_method(reader, receiver, "command", Arguments(at, [module]), site.scope)
    return receiver


def command_files(site: Site) -> Value:
    """A program whose commands are the files that fit a pattern."""
    reader, data = site.reader, site.framework.data
    program = site.branch()
    program.is_application = True
    for path in reader.index.layout.product_files(reader.language):
        if named := re.search(data["files"], path):
            declared = re.search(data["declaration"].encode(), reader.project.source(path).data)
            command = reader.branch(site.framework, At(path, *(declared.span() if declared else f.NOWHERE)), program)
            command.paths = [named[1]]
    return program


def file_routes(reader: Reader, framework: Framework, package: str, files: list[str]) -> Branch | None:
    """The routes of a package in which each file of some folders is one."""
    data, project = framework.data, reader.project
    top = f"{package}/" if package else ""
    configs = [path for name in data["configs"] if (path := top + name) in project.code]
    manifest = top + data["manifest"]
    if not configs and not (manifest in project.tree.paths and framework.has_signs(project.source(manifest).data)):
        return None
    application = reader.branch(framework, At(configs[0] if configs else manifest, *f.NOWHERE))
    application.is_application = True
    for path in configs[:1]:
        written = (node for node in f.walk(*project.facts(path).body) if isinstance(node, f.Record))
        for key, value in (field for node in written for field in node.fields):
            if isinstance(key, f.Const) and key.value == data["prefix-setting"] and isinstance(value, f.Const):
                application.paths = [text(value.value)]
    for path in files:
        for kind in data["files"]:
            if path.startswith(top) and (found := re.fullmatch(kind["pattern"], path.removeprefix(top))):
                _add_file_route(reader, application, path, found[1] or "", kind.get("method"))
                break
    return application


def _add_file_route(reader: Reader, application: Branch, path: str, place: str, method: str | None) -> None:
    """Without a `method`, the file serves each that it exports a function for."""
    data = application.framework.data
    segments = place.split("/")
    if any(re.match(data["private"], segment) for segment in segments):
        return
    route = "/".join(segment for segment in segments if not re.fullmatch(data["unseen"], segment))
    served = [(method, At(path, *f.NOWHERE))] if method else _exported_verbs(reader, path)
    for verb, at in served:
        branch = reader.branch(application.framework, at, application)
        branch.paths, branch.methods = [route], [verb]


def _exported_verbs(reader: Reader, path: str) -> list[tuple[str, At]]:
    unit = reader.index.unit(path)
    found = []
    for name in exported_names(reader.index, Space(unit.module)):
        if name in registering.VERBS:
            written = [
                each for each in unit.definitions.get(unit.facts.exports.get(name, ""), ()) if isinstance(each, f.Node)
            ]
            found.append((name, unit.at(written[0]) if written else At(path, *f.NOWHERE)))
    return found or [(ANY_METHOD, At(path, *f.NOWHERE))]

"""Routes as decorated methods of classes, which decorated modules list."""

from __future__ import annotations

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import filterfalse
from typing import TYPE_CHECKING

from auditor.model import facts as f
from auditor.model.surface import ANY_METHOD
from auditor.model.symbols import At
from auditor.surface.conventions import Site
from auditor.surface.frameworks import Framework
from auditor.surface.reading import calls, members, registering
from auditor.surface.reading.values import (
    UNKNOWN,
    Arguments,
    Branch,
    ClassValue,
    Closure,
    Library,
    Record,
    Scope,
    Value,
    flattened,
    text,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

_LEADING = ("controllers", "imports")


def application(site: Site) -> Value:
    branch = site.branch()
    branch.is_application = True
    branch.settings["<module>"] = next(iter(site.arguments.values), UNKNOWN)
    return branch


def set_prefix(site: Site) -> Value:
    if site.receiver is not None:
        site.receiver.settings["<prefix>"] = "".join(registering.texts(site.reader, site.arguments, (0,)))
        site.receiver.settings["<excluded>"] = flattened(registering.given(site.reader, site.arguments, (".exclude",)))
    return site.receiver


def set_versioning(site: Site) -> Value:
    """Only versions in the path make routes of their own."""
    reader, arguments = site.reader, site.arguments
    kinds = registering.given(reader, arguments, (".type",))
    if site.receiver and all(isinstance(each, Library) and each.name.endswith(".URI") for each in kinds):
        prefix = next(iter(registering.given(reader, arguments, (".prefix",))), "v")
        site.receiver.settings["<version prefix>"] = "" if prefix is False else text(prefix)
        site.receiver.settings["<versions>"] = registering.given(reader, arguments, (".defaultVersion",))
    return site.receiver


def declared(reader: Reader, framework: Framework, cls: ClassValue) -> Value:
    """The routes of a controller, with nothing known of the application that it is part of."""
    branch = reader.branch(framework, cls.scope.unit.at(cls.node))
    _add_controller(reader, branch, cls, "")
    return branch


def expand(reader: Reader, application: Branch) -> None:
    if "<module>" not in application.settings:
        return
    controllers: dict[ClassValue, ClassValue | None] = {}
    paths: dict[ClassValue, str] = {}
    pending = [(application.settings.pop("<module>"), application.at)]
    seen: set[int] = set()
    for module, at in pending:
        if id(module) in seen and module is not UNKNOWN:
            continue
        seen.add(id(module))
        if isinstance(module, Library):
            if module.name.removesuffix("()") in application.framework.data["module-paths"]:
                _note_paths(module.given, "", paths)
            pending += [(each, at) for each in module.given if isinstance(each, ClassValue)]
        elif module is UNKNOWN:
            registering.note_foreign(reader, application, module, at)
        for owner, arguments in _metadata(reader, application.framework, module, at):
            for each in flattened(registering.given(reader, arguments, (".controllers",))):
                if isinstance(each, ClassValue):
                    controllers.setdefault(each, owner)
                else:
                    registering.note_foreign(reader, application, each, arguments.at)
            imports = flattened([registering.given(reader, arguments, (spot,)) for spot in (".module", ".imports")])
            pending += [(each, arguments.at) for each in imports]
    for controller, owner in controllers.items():
        _add_controller(reader, application, controller, paths.get(owner, "") if owner else "")


def _metadata(reader: Reader, framework: Framework, module: Value, at: At) -> list[tuple[ClassValue | None, Arguments]]:
    """What a module declares, by its decorator or as a record that a function made, and the module's class."""
    if isinstance(module, Record):
        owner = module.fields.get("module")
        return [(owner if isinstance(owner, ClassValue) else None, Arguments(at, [module]))]
    if isinstance(module, ClassValue):
        decorators = [_without_services(reader, framework, node, module.scope) for node in module.node.decorators]
        found = calls.marks(reader, decorators, module.scope, framework.data["module"])
        return [(module, arguments) for _, arguments in found]
    return []


def _without_services(reader: Reader, framework: Framework, decorator: f.Node, scope: Scope) -> f.Node:
    """A module's decorator with only what leads to controllers, which spares parsing all its services."""
    if not (isinstance(decorator, f.Call) and decorator.args and isinstance(options := decorator.args[0], f.Record)):
        return decorator

    def is_settings(node: f.Node) -> bool:
        """Whether it is a library's module that is only given its settings."""
        if not isinstance(node, f.Call) or not all(isinstance(each, f.Record | f.Items) for each in node.args):
            return False
        callee = reader.evaluate(node.callee, scope)
        return isinstance(callee, Library) and callee.name not in framework.data["module-paths"]

    def pruned(node: f.Node) -> f.Node:
        return replace(node, items=list(filterfalse(is_settings, node.items))) if isinstance(node, f.Items) else node

    leading = [each for each in options.fields if not isinstance(each[0], f.Const) or each[0].value in _LEADING]
    fields = [(key, pruned(value)) for key, value in leading]
    return f.Call(decorator.start, decorator.end, decorator.callee, [f.Record(options.start, options.end, fields)])


def _note_paths(routes: Value, above: str, paths: dict[ClassValue, str]) -> None:
    for route in flattened(routes):
        if isinstance(route, ClassValue):
            paths[route] = above
        elif isinstance(route, Record):
            path = f"{above}/{text(route.fields.get('path', ''))}"
            _note_paths([route.fields.get("module"), route.fields.pop("children", None)], path, paths)


def _add_controller(reader: Reader, application: Branch, cls: ClassValue, module_path: str) -> None:
    data = application.framework.data
    for _, marked in calls.marks(reader, cls.node.decorators, cls.scope, data["controller"]):
        has_options = any(isinstance(each, Record) for each in marked.values)
        prefixes = registering.texts(reader, marked, (".path",) if has_options else (0,)) or [""]
        versions = registering.given(reader, marked, (".version",)) or [application.settings.get("<versions>", [])]
        own = [each for each in members.lineage(reader, cls) if isinstance(each, ClassValue)]
        methods: dict[str, Closure] = {}
        for each in (each for base in own for each in members.methods(reader, base)):
            methods.setdefault(each.node.name.id if each.node.name else "", each)
        for method in methods.values():
            decorators = method.node.decorators
            stated = [each.values for _, each in calls.marks(reader, decorators, method.scope, data["version"])]
            for name, arguments in calls.marks(reader, decorators, method.scope, *data["verbs"]):
                ends = registering.texts(reader, arguments, (0,)) or [""]
                for path in (f"{module_path}/{prefix}/{end}" for prefix in prefixes for end in ends):
                    for version in flattened([*stated] or versions) or [None]:
                        _add_route(reader, application, arguments.at, data["verbs"][name], path, version)


def _add_route(reader: Reader, application: Branch, at: At, verb: str, path: str, version: Value) -> None:
    """Tests often build the application from its module alone, without the prefix and the version."""
    settings = application.settings
    prefix = text(settings.get("<prefix>", ""))
    path = "/".join(filter(None, path.split("/")))
    for each in flattened(settings.get("<excluded>", [])):
        fields = each.fields if isinstance(each, Record) else {"path": each}
        pattern = re.sub(r"\(\.\*\)|\{?\*\w*\}?", "*", text(fields.get("path")).strip("/"))
        if fnmatchcase(path, pattern) and registering.method_names([fields.get("method")])[0] in (verb, ANY_METHOD):
            prefix = ""
    is_versioned = "<version prefix>" in settings and isinstance(version, str | int)
    parent = application
    for segment in filter(None, [prefix, text(settings["<version prefix>"]) + text(version) if is_versioned else ""]):
        parent = reader.branch(application.framework, application.at, parent)
        parent.paths, parent.is_optional = [segment], True
    route = reader.branch(application.framework, at, parent)
    route.paths, route.methods = [path], [verb]

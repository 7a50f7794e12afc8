"""Routes in lists that modules publish under one name, starting from the module that the settings name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from auditor.index.names import Space
from auditor.model import facts as f
from auditor.surface.conventions import Site
from auditor.surface.frameworks import Framework
from auditor.surface.reading import members, modules, registering
from auditor.surface.reading.values import (
    UNKNOWN,
    Branch,
    Closure,
    Library,
    Record,
    Scope,
    Value,
    branches_in,
    flattened,
    text,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


def setting(reader: Reader, framework: Framework, name: str) -> Value:
    key = framework, "settings"
    if key not in reader.remembered:
        reader.remembered[key] = []
        reader.remembered[key] = _settings_modules(reader, framework)
    for space in flattened(reader.remembered[key]):
        if (value := members.member(reader, space, name)) is not UNKNOWN:
            return value
    return UNKNOWN


def _settings_modules(reader: Reader, framework: Framework) -> list[Value]:
    """The one that the program names in the environment, then each that sets the root list."""
    index, data = reader.index, framework.data
    naming = re.compile(data["settings-variable"].encode() + rb"""['"]\]?\s*[,=]\s*['"]([\w.]+)""")
    found: list[Value] = []
    for path in sorted(reader.programs):
        for named in naming.findall(reader.project.source(path).data):
            found.append(modules.by_name(reader, index.unit(path), named.decode()))
    for path in index.layout.product_files(reader.language, data["root-setting"]):
        if index.unit(path).declares(data["root-setting"]):
            found.append(Space(index.unit(path).module))
    return [each for each in found if isinstance(each, Space)]


def root(site: Site) -> Value:
    name = setting(site.reader, site.framework, site.framework.data["root-setting"])
    if not isinstance(name, str):
        return UNKNOWN
    branch = _listing(site, name)
    branch.is_application, branch.namespace = True, ""
    return branch


def include(site: Site) -> Value:
    source: Value = next(iter(site.arguments.all()), UNKNOWN)
    stated = registering.texts(site.reader, site.arguments, site.registration.namespace)
    own = ""
    if isinstance(source, list) and len(source) > 1 and isinstance(source[1], str):
        own, source = text(source[1]), source[0]
    branch = _listing(site, source)
    own = branch.namespace or own
    branch.namespace = stated[0] if stated else own
    branch.aliases = [own] if own and own != branch.namespace else []
    return branch


def _listing(site: Site, source: Value) -> Branch:
    """A branch for the routes of a list, or of a module that is given itself or by its name."""
    reader, data = site.reader, site.framework.data
    branch = site.branch()
    if isinstance(source, str):
        source = modules.by_name(reader, site.scope.unit, source)
    if isinstance(source, Space):
        namespace = members.member(reader, source, data["namespace-variable"])
        branch.namespace = namespace if isinstance(namespace, str) else ""
        source = members.member(reader, source, data["list-variable"])
    for each in flattened(source):
        children = branches_in(each)
        for child in children:
            branch.adopt(child)
        if not children and not (isinstance(each, Library) and each.name.removesuffix("()") in data["not-routes"]):
            registering.note_foreign(reader, branch, each, site.arguments.at)
    return branch


def converter(site: Site) -> Value:
    """A class gives the pattern of the parameters that name it."""
    cls, name, *_ = [*site.arguments.all(), UNKNOWN, UNKNOWN]
    site.reader.remembered["converter", text(name)] = members.member(site.reader, cls, "regex")
    return UNKNOWN


def results_of(reader: Reader, method: str) -> list[str]:
    """What each method of a name returns, with nothing known of its object."""
    found = []
    for path in reader.index.layout.product_files(reader.language, f" {method}("):
        unit = reader.index.unit(path)
        for node in f.walk(*unit.declarations()):
            if isinstance(node, f.Function) and node.name and node.name.id == method:
                scope = Scope(unit, modules.load(reader, unit))
                returns = (each for each in f.walk(*node.body) if isinstance(each, f.Return))
                found += [text(reader.evaluate(each.value, scope)) for each in returns]
    return found


def route(site: Site) -> Value:
    """A route whose view is a library's list of routes, to which a product class may add its own."""
    reader, data = site.reader, site.framework.data

    def spelt_out(name: re.Match[str]) -> str:
        pattern = reader.remembered.get(("converter", name[1]))
        return f"<{pattern}:" if isinstance(pattern, str) and set(pattern).isdisjoint("<>(") else name[0]

    if site.arguments.values and isinstance(path := site.arguments.values[0], str):
        site.arguments.values[0] = re.sub(r"<(\w+):", spelt_out, path)
    view = next(iter(registering.given(reader, site.arguments, site.registration.holds)), None)
    if not isinstance(view, Library) or not view.name.endswith(f".{data['list-attribute']}"):
        return None
    branch = site.branch()
    branch.paths = [text(site.arguments.values[0])] if site.arguments.values else []
    branch.syntax = site.registration.syntax or branch.syntax
    branch.namespace = data["library-namespace"]
    for owner in view.given:
        method = members.member(reader, owner, data["list-method"]) if isinstance(owner, Record) else None
        if isinstance(method, Closure):
            for child in branches_in(registering.run(reader, method, [])):
                branch.adopt(child)
    registering.note_foreign(reader, branch, view, site.arguments.at)
    return branch

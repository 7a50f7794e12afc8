"""Imports that are made by calling a library."""

from __future__ import annotations

import posixpath

from auditor.index.units import ImportSite
from auditor.languages.base import HERE, HOLE, ROOT, Resolution
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import join, options
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import UNKNOWN, Invocation, Lit, Opaque, Value
from auditor.linker.models import declarations, module_mocks
from auditor.model import facts as f
from auditor.model.timeline import Spawned


def by_name(host: Host, call: Invocation) -> Value | None:
    if not call.values:
        return None
    if "excuse" in call.kinds:
        declarations.excuse(host, call, Opaque())
    if "mock-like" in call.kinds:  # Some loaders replace the module's own imports.
        module_mocks.unfamiliar(host, call, Opaque())
    host.run_callbacks(call.values[1:], call.tags, call)
    return join([_import(host, call, named, "module") for named in options(call.values[0])])


def by_path(host: Host, call: Invocation) -> Value | None:
    paths = [value for value in call.values if any("/" in (text(option) or "") for option in options(value))]
    if not paths or HOLE in texts(paths[-1])[0]:
        return None
    loaded = join([_import(host, call, named, "path") for named in options(paths[-1]) if HOLE not in texts(named)[0]])
    if "run-file" in call.kinds and call.keywords:
        words = texts(paths[-1])[:1]
        if runs := host.boundaries.launched(words, call.unit.path)[0]:
            host.emit(Spawned(call.at, host.when(), tuple(words), True, given=runs))
            host.take(runs, call.at)
    return loaded


def _import(host: Host, call: Invocation, named: Value, kind: f.ImportKind) -> Value:
    unit, specifier = call.unit, _specifier(call, texts(named)[0], kind)
    site = unit.sites.get((call.node, specifier))
    if site is None:
        written = named.at if isinstance(named, Lit) and named.at and call.at.holds(named.at) else call.at
        binding = f.Binding(written.start, written.end, None)
        node = f.Import(call.node.start, call.node.end, f.Name(written.start, written.end, specifier), [binding], kind)
        if HOLE not in specifier:
            resolution = unit.resolve(specifier, kind)
        else:
            resolution = Resolution(external="" if unit.resolver.may_be_first_party(unit.path, specifier) else "?")
        if kind == "path" and resolution.module is None:
            return UNKNOWN
        site = unit.sites[call.node, specifier] = ImportSite(unit, node, binding, resolution, HOLE in specifier)
    return host.load(site, call)


def _specifier(call: Invocation, written: str, kind: f.ImportKind) -> str:
    """What a resolver would be asked, were this an import statement."""
    unit = call.unit
    if kind == "path":
        if written.startswith("/"):
            return written
        return f"{ROOT}/{unit.resolver.package_of(unit.path)}/{written}".replace("//", "/")
    given = call.given("import-relative.package") if "import-relative" in call.kinds else None
    is_own = isinstance(given, Opaque) and given.name in unit.idioms.words("module-name")
    package = unit.module.name if is_own else text(given)
    if package and written.startswith("."):
        below = written.lstrip(".")
        return f"{package.rsplit('.', len(written) - len(below) - 1)[0]}.{below}".rstrip(".")
    if written.startswith(HERE + "/"):
        return HOLE + written.removeprefix(HERE)
    if written.startswith(ROOT):
        return "./" + posixpath.relpath(written, posixpath.dirname(f"{ROOT}/{unit.path}"))
    return written

"""Imports that are made by calling a library."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE, ROOT, Resolution
from auditor.linker import calls, expressions, modules
from auditor.linker.events import Imported, ImportSite
from auditor.linker.library import mocks
from auditor.linker.operations import join, options, text, texts
from auditor.linker.sites import resolve
from auditor.linker.values import UNKNOWN, Invocation, Lit, Opaque, Value
from auditor.model import facts as f

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def call(m: Machine, call: Invocation) -> Value | None:
    kinds = call.kinds
    if "import" in kinds and call.values:
        mocks.call(m, call, Opaque())  # Some loaders replace the module's own imports.
        calls.run_callbacks(m, call.values[1:], call.tags, call)
        return join(_import(m, call, option, "module") for option in options(call.values[0])[:16])
    if "import-path" in kinds:
        paths = [value for value in call.values for option in options(value) if "/" in (text(option) or "")]
        if paths and HOLE not in texts(paths[-1])[0]:
            loaded = _import(m, call, options(paths[-1])[0], "path")
            if "run-file" in kinds and call.keywords:
                expressions.enter(m, m.boundaries.launched(texts(paths[-1])[:1], call.scope.unit.path)[0], call.at)
            return loaded
    return None


def _import(m: Machine, call: Invocation, named: Value, kind: f.ImportKind) -> Value:
    unit, specifier = call.scope.unit, texts(named)[0]
    package = text(call.arg(1, "package")) if kind == "module" and "import-relative" in call.kinds else None
    if package and specifier.startswith(".") and not specifier.startswith(".."):
        specifier = package + specifier
    if specifier.startswith(ROOT) and kind == "module":
        specifier = _relative(specifier, unit.path)
    elif kind == "path" and not specifier.startswith("/"):
        specifier = f"{ROOT}/{unit.resolver.package_of(unit.path)}/{specifier}".replace("//", "/")
    written = named.at if isinstance(named, Lit) and named.at and call.at.holds(named.at) else call.at
    site = unit.sites.get((call.node, specifier))
    if site is None:
        binding = f.Binding(written.start, written.end, None)
        node = f.Import(call.node.start, call.node.end, f.Name(written.start, written.end, specifier), [binding], kind)
        if HOLE not in specifier:
            resolution = resolve(unit, specifier, kind)
        else:
            resolution = Resolution(external="" if unit.resolver.may_be_first_party(unit.path, specifier) else "?")
        if kind == "path" and resolution.module is None:
            return UNKNOWN
        site = unit.sites[call.node, specifier] = ImportSite(unit, node, binding, resolution, HOLE in specifier)
    m.emit(Imported(call.at, site, used=True))
    modules.load_support(m, site.resolution.module)
    return expressions.use(m, modules.imported(m, site, call.scope), call.node, call.scope)


def _relative(specifier: str, importer: str) -> str:
    return "./" + posixpath.relpath(specifier, posixpath.dirname(f"{ROOT}/{importer}"))

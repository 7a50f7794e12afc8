"""The imports that are written in a file, each resolved once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.languages.base import Resolution
from auditor.linker.events import Imported, ImportSite
from auditor.linker.units import Unit
from auditor.linker.values import Value
from auditor.model import facts as f
from auditor.model.symbols import At

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def site_of(unit: Unit, node: f.Import, binding: f.Binding | None) -> ImportSite:
    site = unit.sites.get(binding or node)
    if site is None:
        resolution = resolve(unit, node.specifier.id, node.kind)
        site = unit.sites[binding or node] = ImportSite(unit, node, binding, resolution)
    return site


def sites_in(unit: Unit) -> list[ImportSite]:
    """Every import that is written in a file, however deep."""
    nodes = (node for node in f.walk(*unit.body) if isinstance(node, f.Import))
    return [site for node in nodes for site in sites_of(unit, node)]


def sites_of(unit: Unit, node: f.Import) -> list[ImportSite]:
    return [site_of(unit, node, binding) for binding in node.bindings] or [site_of(unit, node, None)]


def resolve(unit: Unit, specifier: str, kind: f.ImportKind = "module") -> Resolution:
    resolution = unit.resolver.resolve(unit.path, specifier, kind)
    if resolution.module is not None:
        unit.needs.update(resolution.module.files, [resolution.module.key])
    return resolution


def note_use(m: Machine, site: ImportSite, node: f.Node, unit: Unit, taken: Value | None = None) -> None:
    """Record that an import, or the name `taken` from its module, is used."""
    if not site.resolution.external or site.node.lexical:
        at = At(unit.path, node.start, node.end)
        m.emit(Imported(at, site, True, m.run.typing, taken.symbol if taken else None, taken is not None))

"""What each import of a test-side file brings, and which tests use it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE, ROOT, Breach
from auditor.linker import modules
from auditor.linker.events import Frame, Imported, ImportSite
from auditor.linker.operations import options
from auditor.linker.sites import sites_of
from auditor.linker.values import Mod, Opaque, Value
from auditor.model import facts as f
from auditor.model.symbols import INERT, At, Symbol

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


@dataclass(slots=True)
class Brought:
    """A product name that an import brings. `breach` is how that goes past a published surface."""

    symbol: Symbol
    type_only: bool
    used: bool = False
    used_as_value: bool = False
    breach: Breach | None = None
    concealed: str = ""

    @property
    def is_inert(self) -> bool:
        return self.symbol.kind in INERT or (self.used and not self.used_as_value)


@dataclass(slots=True)
class LinkedImport:
    """One module of one statement. `file` is the module's; `users` are the tests that use the import."""

    at: At
    module: str
    written: str
    file: str = ""
    brings: list[Brought] = field(default_factory=list)
    problem: str = ""
    users: dict[str, None] = field(default_factory=dict)
    frame: Frame | None = None


@dataclass(slots=True)
class _Use:
    events: dict[tuple[bool, bool, bool, Symbol | None], Imported] = field(default_factory=dict)
    users: dict[str, None] = field(default_factory=dict)


class ImportLedger:
    """Collects the imports that count."""

    def __init__(self, m: Machine) -> None:
        self._m = m
        self._uses: dict[ImportSite, _Use] = {}

    def count(self, sites: Iterable[ImportSite]) -> None:
        for site in sites:
            self._uses.setdefault(site, _Use())

    def record(self, events: Iterable[Imported], test: str | None = None) -> None:
        for event in events:
            use = self._uses.get(event.site) or self._uses.setdefault(event.site, _Use())
            use.events.setdefault((event.used, event.as_type, event.took_name, event.symbol), event)
            if test is not None and (event.used or event.site.binding is None):
                use.users[test] = None

    def linked(self) -> list[LinkedImport]:
        found: dict[tuple[At, str], LinkedImport] = {}
        for site, use in self._uses.items():
            is_library = site.resolution.external and not site.node.lexical
            if not is_library and (one := self._m.quietly(partial(self._link, site, use))) is not None:
                whole = found.setdefault((At(site.unit.path, site.node.start, site.node.end), one.module), one)
                if whole is not one:
                    whole.brings += one.brings
                    whole.users |= one.users
                    whole.at = min(whole.at, one.at)
        return list(found.values())

    def _link(self, site: ImportSite, use: _Use) -> LinkedImport | None:
        m, node, unit = self._m, site.node, site.unit
        route = modules.route(m, site, unit.scope)
        steps = site.binding.steps if site.binding else ()
        written = node.specifier.id.replace(HOLE, "…").removeprefix(ROOT + "/")
        linked = LinkedImport(
            At(unit.path, node.specifier.start, node.specifier.end), written, written, users=use.users
        )
        linked.frame = next((event.frame for event in use.events.values() if event.frame), None)
        type_only = site.binding is not None and site.binding.type_only
        breach, module = site.resolution.breach, route[0]
        if not isinstance(module, Mod):
            if breach is not None:
                linked.brings.append(Brought(Symbol("", "", "module"), type_only, breach=breach))
            elif isinstance(module, Opaque) and module.origin == "missing":
                linked.problem = "computed" if site.computed else "missing"
            return linked if linked.brings or linked.problem else None
        concealed = steps[-1].id if node.kind == "link" and steps else ""
        for step, owner, value in zip(steps, route, route[1:], strict=False):
            if not isinstance(owner, Mod):
                break
            if (breach is None or breach.severity != "blocking") and (hidden := self._conceals(owner, step.id)):
                breach, concealed = hidden, "" if isinstance(value, Mod) else step.id
            if isinstance(value, Mod) and self._is_nested(owner, step.id, value):
                module, linked.at = value, At(unit.path, step.start, step.end)
                linked.written = value.module.name
        linked.module, linked.file = module.module.name or node.specifier.id, next(iter(module.module.files), "")
        if node.kind == "child" or (
            node.lexical and module is route[0] and site.resolution.module is None and not steps
        ):
            return None
        if node.kind != "link" and module.module.files and modules.module_symbol(m, module) is None:
            return None  # What test support passes on is judged where the support imports it.
        linked.brings = self._brings(route[-1], use, type_only)
        if not linked.brings and breach is not None and (symbol := modules.module_symbol(m, module)) is not None:
            linked.brings = [Brought(symbol, type_only)]
        for each in linked.brings:
            each.breach, each.concealed = breach, concealed
        return linked

    def _conceals(self, owner: Mod, name: str) -> Breach | None:
        m, files = self._m, owner.module.files
        if name in m.project.config.allow_private or (files and modules.module_symbol(m, owner) is None):
            return None
        hidden = len(files) == 1 and name in m.project.facts(files[0]).hidden
        languages = [m.project.code[files[0]]] if files else m.project.languages
        return next(
            filter(None, (m.project.resolver(each).conceals(owner.module, name, hidden) for each in languages)), None
        )

    def _is_nested(self, owner: Mod, name: str, value: Mod) -> bool:
        """Whether a step names a module below its owner, rather than one that the owner re-exports."""
        files = owner.module.files
        unit = owner.unit or (self._m.unit(files[0]) if len(files) == 1 else None)
        if unit is None or value.unit is not None:
            return True
        if unit.resolver.submodule(owner.module, name) is not None:
            return True
        return any(isinstance(each, tuple) and each[0].kind != "module" for each in unit.definitions.get(name, ())) or (
            name in unit.definitions and not any(local == name for local in unit.facts.exports.values())
        )

    def _brings(self, value: Value, use: _Use, type_only: bool) -> list[Brought]:
        events = [event for event in use.events.values() if event.used]
        if not isinstance(value, Mod):
            as_value = any(not event.as_type for event in events)
            symbols = (each.symbol for each in options(value))
            return [Brought(symbol, type_only, bool(events), as_value) for symbol in symbols if symbol]
        taken = [event for event in events if event.took_name]
        if not taken:
            replacement = modules.whole(self._m, value)
            symbol = (replacement and replacement.symbol) or modules.module_symbol(self._m, value)
            return [Brought(symbol, type_only, bool(events), bool(events))] if symbol else []
        found: dict[Symbol, Brought] = {}
        for event in taken:
            if event.symbol is not None:
                found.setdefault(
                    event.symbol, Brought(event.symbol, type_only, True)
                ).used_as_value |= not event.as_type
        return list(found.values())


def top_level_sites(m: Machine, path: str) -> list[ImportSite]:
    unit = m.unit(path)
    inner = [modules.namespace(m, unit, node) for node in unit.declarations() if isinstance(node, f.Namespace)]
    return [site for home in (unit, *inner) for node in home.imports for site in sites_of(home, node)]

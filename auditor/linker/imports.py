"""What each import of a test-side file brings, and which tests use it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from auditor.index.units import ImportSite
from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp import names
from auditor.linker.interp.events import Imported, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import Mod, Opaque, Value
from auditor.model.findings import Breach
from auditor.model.linked import Brought, LinkedImport
from auditor.model.symbols import At, Symbol


@dataclass(slots=True)
class _Use:
    """`events` has the first of each way in which the import was used."""

    events: dict[tuple[bool, bool, bool, Symbol | None], Imported] = field(default_factory=dict)
    users: dict[str, None] = field(default_factory=dict)


class ImportLedger:
    """Collects the imports that count."""

    def __init__(self, m: Machine) -> None:
        self._m = m
        self._uses: dict[ImportSite, _Use] = {}
        self._used_by_support: dict[Summary, list[_Use]] = {}

    def count(self, sites: list[ImportSite]) -> None:
        for site in sites:
            self._uses.setdefault(site, _Use())

    def record(self, events: list[Imported]) -> list[_Use]:
        """Note some events, and give the imports that they use or run for their effects."""
        used: dict[ImportSite, _Use] = {}
        for event in events:
            use = self._uses.get(event.site)
            if use is None:
                use = self._uses[event.site] = _Use()
            use.events.setdefault((event.used, event.as_type, event.took_name, event.symbol), event)
            if event.used or event.site.binding is None:
                used[event.site] = use
        return list(used.values())

    def record_test(self, runs: list[Summary], test: str) -> None:
        uses = self.record([event for run in runs for event in run.events if type(event) is Imported])
        for support in [summary for run in runs for summary in run.reached()]:
            if support not in self._used_by_support:
                events = [event for event in support.events if type(event) is Imported]
                self._used_by_support[support] = self.record(events)
            uses += self._used_by_support[support]
        for use in uses:
            use.users[test] = None

    def linked(self) -> list[LinkedImport]:
        found: dict[tuple[At, str], LinkedImport] = {}
        for site, use in self._uses.items():
            is_library = site.resolution.external and not site.node.lexical
            part = None if is_library else self._m.quietly(partial(self._link, site, use))
            if part is not None:
                key = site.unit.at(site.node), part.module
                found[key] = _merged(found[key], part) if key in found else part
        return list(found.values())

    def _link(self, site: ImportSite, use: _Use) -> LinkedImport | None:
        m, node, unit = self._m, site.node, site.unit
        route = names.route(m, site, m.top(unit))
        written = node.specifier.id.replace(HOLE, "…").removeprefix(ROOT + "/")
        frames = [event.frame for event in use.events.values() if event.frame]
        chain = frames[0].hop if frames else None
        linked = LinkedImport(unit.at(node.specifier), written, written, users=tuple(use.users), chain=chain)
        type_only = site.binding is not None and site.binding.type_only
        breach, module = site.resolution.breach, route[0]
        if not isinstance(module, Mod):
            if breach is not None:
                return linked._replace(brings=(Brought(Symbol("", "", "module"), type_only, breach=breach),))
            is_missing = isinstance(module, Opaque) and module.origin == "missing"
            return linked._replace(problem="computed" if site.computed else "missing") if is_missing else None
        steps = site.binding.steps if site.binding else ()
        concealed = steps[-1].id if node.kind == "link" and steps else ""
        for step, owner, value in zip(steps, route, route[1:], strict=False):
            if not isinstance(owner, Mod):
                break
            if (breach is None or breach.severity != "blocking") and (hidden := self._conceals(owner, step.id)):
                breach, concealed = hidden, "" if isinstance(value, Mod) else step.id
            if isinstance(value, Mod) and self._is_nested(owner, step.id, value):
                module, linked = value, linked._replace(at=unit.at(step), written=value.space.module.name)
        if node.kind == "child" or (node.lexical and site.resolution.module is None and not steps):
            return None
        symbol = m.index.symbol_of(module.space)
        if node.kind != "link" and module.files and symbol is None:
            return None  # What test support passes on is judged where the support imports it.
        brings = self._brings(route[-1], use, type_only)
        if not brings and breach is not None and symbol is not None:
            brings = [Brought(symbol, type_only)]
        return linked._replace(
            module=module.space.module.name or node.specifier.id,
            file=module.files[0] if module.files else "",
            brings=tuple([brought._replace(breach=breach, concealed=concealed) for brought in brings]),
        )

    def _conceals(self, owner: Mod, name: str) -> Breach | None:
        project, files = self._m.project, owner.files
        if name in project.config.allow_private or (files and self._m.index.symbol_of(owner.space) is None):
            return None
        is_hidden = len(files) == 1 and name in project.facts(files[0]).hidden
        for language in [project.code[files[0]]] if files else project.languages:
            if breach := project.resolver(language).conceals(owner.space.module, name, is_hidden):
                return breach
        return None

    def _is_nested(self, owner: Mod, name: str, value: Mod) -> bool:
        """Whether a step names a module below its owner, rather than one that the owner re-exports."""
        unit = owner.space.unit or (self._m.index.unit(owner.files[0]) if len(owner.files) == 1 else None)
        if unit is None or value.space.unit is not None or unit.resolver.submodule(owner.space.module, name):
            return True
        definitions = unit.definitions.get(name, ())
        is_declared = any(isinstance(written, tuple) and written[0].kind != "module" for written in definitions)
        return is_declared or (bool(definitions) and name not in unit.facts.exports.values())

    def _brings(self, value: Value, use: _Use, type_only: bool) -> list[Brought]:
        events = [event for event in use.events.values() if event.used]
        if not isinstance(value, Mod):
            as_value = any(not event.as_type for event in events)
            symbols = [option.symbol for option in options(value) if option.symbol]
            return [Brought(symbol, type_only, bool(events), as_value) for symbol in symbols]
        taken = [event for event in events if event.took_name]
        if not taken:
            replacement = names.whole(self._m, value)
            symbol = (replacement.symbol if replacement else None) or self._m.index.symbol_of(value.space)
            return [Brought(symbol, type_only, bool(events), bool(events))] if symbol else []
        as_values = {event.symbol for event in taken if not event.as_type}
        symbols = list(dict.fromkeys([event.symbol for event in taken if event.symbol]))
        return [Brought(symbol, type_only, True, symbol in as_values) for symbol in symbols]


def _merged(first: LinkedImport, second: LinkedImport) -> LinkedImport:
    users = tuple(dict.fromkeys([*first.users, *second.users]))
    return first._replace(at=min(first.at, second.at), brings=first.brings + second.brings, users=users)

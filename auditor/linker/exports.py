"""Where the names that a module exports are defined."""

from __future__ import annotations

from auditor.index.boundaries import DOUBTED
from auditor.index.exports import exported_names, exporting, public_modules, unit_of, unshown_in, why_unshown
from auditor.index.handlers import ANY, Key
from auditor.index.names import DEFAULT, Space
from auditor.linker.interp import classes, names
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import ClassValue, Mod, Obj, Opaque, Value
from auditor.model import facts as f


class Homes:
    """Collects them in `found`. `with_modules`: a module's public submodules are among its exports."""

    def __init__(self, m: Machine, with_modules: bool = False) -> None:
        self.found: set[Key] = set()
        self._m = m
        self._with_modules = with_modules
        self._opened: set[Space] = set()

    def add_all(self, space: Space) -> None:
        """All that a module exports, with the exports of the modules among that."""
        if space in self._opened:
            return
        self._opened.add(space)
        index = self._m.index
        if module := index.symbol_of(space):
            self.found.add((module.path, module.name))
        for source in exporting(index, space):
            self._add_unshown(source)
        for name in exported_names(index, space):
            for value in self.add(space, name):
                if isinstance(value, Mod):
                    self.add_all(value.space)
            if (unit := unit_of(index, space)) and (namesake := index.namesake(unit, name)):
                self.add_all(namesake)
        if self._with_modules:
            for source in exporting(index, space):
                for inner in public_modules(index, source):
                    self.add_all(inner)

    def add(self, space: Space, name: str) -> list[Value]:
        """One export. Gives what it may be."""
        m, module = self._m, Mod(space)
        value = names.whole(m, module) if name == f.WHOLE else names.member(m, module, name)
        if value is None and name == f.WHOLE:
            return []
        values = options(value or names.absent(m, module, name))
        if isinstance(value, Mod) and (unit := unit_of(m.index, space)) and unit.language.methods_apart:
            values = [*values, *filter(None, [names.function_in(m, space, name)])]  # The two names do not clash.
        for option in values:
            parts = [option]
            if isinstance(option, Opaque) and isinstance(option.inner, Obj) and name in (f.WHOLE, DEFAULT):
                parts += option.inner.store.vars.values()
            elif isinstance(option, ClassValue) and option.node.kind == "type" and not option.node.body:
                parts = classes.lineage(m, option)  # An alias gives its users the type that it names.
            self.found.update([(part.symbol.path, part.symbol.root) for part in parts if part.symbol])
            if option.symbol and option.symbol.kind == "unshown" and why_unshown(m.index, option.symbol):
                self.found.add((DOUBTED, option.symbol.root))
        return values

    def _add_unshown(self, space: Space) -> None:
        unit = unit_of(self._m.index, space)
        if unit is None:
            return
        if unit.language.generates_names:
            self.found.add((unit.path, ANY))
        for unshown in unshown_in(self._m.index, unit):
            self.found.update([(unit.path, name) for name in ([ANY] if unshown.names is None else unshown.names)])
            if unshown.mentions is None:
                self.found.add((DOUBTED, ANY))
                continue
            self.found.update([(DOUBTED, word) for word in unshown.mentions])
            modules = unshown.mentions if unshown.names is None else unshown.names
            self.found.update([(DOUBTED, f"{word}.{ANY}") for word in modules])

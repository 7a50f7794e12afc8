"""Questions about definitions that take evaluating a name. Asking leaves no trace, and the answers are plain data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from auditor.index.exports import exported_names
from auditor.index.handlers import Key
from auditor.index.names import Space
from auditor.linker import delegates
from auditor.linker.exports import Homes
from auditor.linker.interp import classes, members, names
from auditor.linker.interp.host import Host
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options, short_name
from auditor.linker.interp.texts import constant_texts
from auditor.linker.interp.values import ClassValue, Closure, Mod, Opaque, Value
from auditor.linker.models.replacing import along
from auditor.model import facts as f
from auditor.model.nodes import defines, spelling
from auditor.model.symbols import Symbol


class Meaning(NamedTuple):
    """What an expression stands for: product `symbols`, a `library`'s dotted name, or constant `texts`."""

    symbols: tuple[Symbol, ...]
    library: str
    texts: tuple[str, ...]
    is_function: bool


class Product:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self._index = m.index

    def _file(self, path: str) -> Mod:
        """One file as a module, without the others of its package."""
        return Mod(Space(self._index.unit(path).module._replace(files=(path,))))

    def meanings(self, path: str, nodes: Iterable[f.Node], within: f.Node | None = None) -> list[Meaning]:
        """What dotted names stand for at the top level of a file, or `within` a statement with its own imports."""
        m = self._m

        def evaluate() -> list[Meaning]:
            scope = m.scope(m.top(self._index.unit(path)))
            if within is not None:
                for node in f.walk(within):
                    if isinstance(node, f.Import) and defines(node):
                        m.eval(node, scope)
            return [self._meaning(m.eval(node, scope)) for node in nodes]

        return m.quietly(evaluate)

    def _meaning(self, value: Value) -> Meaning:
        library = value.name if isinstance(value, Opaque) and value.origin == "library" else ""
        whole = (names.whole(self._m, value) if isinstance(value, Mod) else None) or value
        symbols = tuple([option.symbol for option in options(whole) if option.symbol and option.symbol.name])
        return Meaning(symbols, library, tuple(constant_texts(value)), isinstance(value, Closure))

    def named(self, dotted: str, near: str) -> Symbol | None:
        """The symbol that an absolute dotted name is, as the file `near` would import it."""
        return self._m.quietly(partial(along, Host(self._m), dotted, self._index.unit(near)))[-1].symbol

    def member(self, path: str, name: str) -> Symbol | None:
        """The symbol that a member of a file's module is."""
        unit = self._index.unit(path)
        return self._m.quietly(partial(members.find, self._m, Mod(Space(unit.module)), name, unit)).symbol

    def bases(self, path: str, name: str) -> list[str]:
        """The names of all that a class derives from."""
        m = self._m
        cls = m.quietly(partial(names.defined, m, self._index.unit(path), name))
        lineage = m.quietly(partial(classes.lineage, m, cls)) if isinstance(cls, ClassValue) else []
        return [short_name(base) for base in lineage[1:]]

    def imported_files(self, path: str) -> list[str]:
        """The files that a file imports, and those that define what it takes from them."""
        m, unit = self._m, self._index.unit(path)
        files: list[str] = []
        for site in unit.all_sites():
            for value in m.quietly(partial(names.route, m, site, m.top(unit))):
                if isinstance(value, Mod):
                    files += value.files
                elif value.symbol is not None:
                    files.append(value.symbol.path)
        return files

    def delegates(self, path: str, name: str | None, is_command: bool) -> list[Symbol]:
        return self._m.quietly(partial(delegates.of, self._m, self._index.unit(path), name, is_command))

    def homes(self, path: str, exported: Sequence[str]) -> set[Key]:
        """Where some names of a file are defined."""
        homes = Homes(self._m)
        for name in exported:
            self._m.quietly(partial(homes.add, self._file(path).space, name))
        return homes.found

    def exports(self, path: str, with_modules: bool) -> set[Key]:
        """Where all that a file exports is defined. `with_modules`: its public submodules are among that."""
        homes = Homes(self._m, with_modules)
        self._m.quietly(partial(homes.add_all, self._file(path).space))
        return homes.found

    def has_symbol(self, path: str, name: str) -> bool:
        """Whether a file defines or re-exports a symbol or method. Where that cannot be told, it does."""
        unit, parts = self._index.unit(path), name.split(".")
        if self._m.project.problem(path) is not None:
            return True
        exported = self._m.quietly(partial(self._has_export, path, parts))
        if exported is not None:
            return exported
        if any(binding.reexport and unit.site(node, binding).resolution.external for node, binding in unit.stars):
            return True
        if any(parts[0] in (unshown.names or ()) for unshown in unit.facts.unshown):
            return True
        nodes = list(f.walk(*unit.body))
        if len(parts) == 1:
            return any(name in _functions_named_in(node) for node in nodes)
        methods = [(node.owner, node.name.id) for node in nodes if isinstance(node, f.Function) and node.name]
        return (parts[-2], parts[-1]) in methods

    def _has_export(self, path: str, parts: list[str]) -> bool | None:
        """None if the file has no top-level name like the first part."""
        m, unit, file = self._m, self._index.unit(path), self._file(path)
        is_written = parts[0] in unit.definitions or parts[0] in unit.facts.exports
        if not is_written and not exported_names(self._index, file.space):
            return None
        owner = names.member(m, file, parts[0])
        if owner is None or (not is_written and f.WHOLE in unit.facts.exports and isinstance(owner, Opaque)):
            return None
        if isinstance(owner, ClassValue) and len(parts) > 1:
            return classes.lookup(m, owner, parts[1]) is not None or classes.foreign_base(m, owner) is not None
        return True


def _functions_named_in(node: f.Node) -> list[f.Scalar]:
    """The names that a node gives to a function or class: by declaring it, as a record's field, or by assignment."""
    if isinstance(node, f.Function | f.Class):
        return [node.name.id] if node.name else []
    if isinstance(node, f.Record):
        return [key.value for key, value in node.fields if isinstance(key, f.Const) and isinstance(value, f.Function)]
    if isinstance(node, f.Assign) and isinstance(node.value, f.Function):
        return [spelling(node.target)]
    return []

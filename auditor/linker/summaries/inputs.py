"""Describing what a helper is given, so that calls which it cannot tell apart have equal descriptions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from auditor.linker.events import Checked
from auditor.linker.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Invocation,
    Lit,
    Many,
    Mod,
    Obj,
    Opaque,
    Scope,
    Seq,
    Store,
    Table,
    Value,
)
from auditor.model.symbols import At, Tag, Tags

if TYPE_CHECKING:
    from auditor.linker.run import Run

MAX_INPUTS = 400
"""Describing more things than this costs more than following most helpers."""

Shape = tuple[object, ...]


class Inputs:
    """The things that have been `met`, which a shape names by their positions. They are a summary's parameters.

    A shape leaves out where a text was written, which request a reply answers, and which of the run's own records or
    scopes is meant. What a store holds and what a call was given are described apart, if the helper looks at them.
    `paths` are the files whose code the shapes refer to.
    """

    def __init__(self, run: Run, *implied: object) -> None:
        self.met: list[object] = [UNKNOWN, NONE, run.summary, *implied]
        self.positions = {id(each): position for position, each in enumerate(self.met)}
        self.paths: set[str] = set()
        self._run = run
        self._described = len(self.met)

    def shape(self, things: Iterable[object], limit: float = MAX_INPUTS) -> Shape | None:
        """None if there is too much to describe."""
        found: list[object] = [*map(self._position, things)]
        met, described = self.met, self._described
        while described < len(met):
            if described > limit:
                return None
            thing = met[described]
            found.append(_DESCRIBERS[type(thing)](self, thing))
            described += 1
        self._described = described
        return tuple(found)

    def cells(self, store: Store, held: Mapping[str, Value], names: tuple[str, ...] | None) -> Shape | None:
        """The shape of some of a store's values, or of all."""
        if names is not None:
            return self.shape(map(held.get, names))
        keys = store.keys if type(store) is Table else {}
        shape = self.shape([*held.values(), *keys.values()])
        return None if shape is None else (tuple(held), tuple(keys), shape)

    def arguments(self, call: Invocation) -> Shape | None:
        self.paths.add(call.scope.unit.path)
        tags = self._tags(call.tags)
        shape = self.shape([call.receiver, *call.values])
        return None if shape is None else (call.node, call.name, tags, tuple(call.keywords), shape)

    def rewind(self, count: int) -> None:
        """Forget all but the first things."""
        for thing in self.met[count:]:
            del self.positions[id(thing)]
        del self.met[count:]
        self._described = count

    def _position(self, thing: object) -> int | None:
        if thing is None:
            return None
        position = self.positions.get(id(thing))
        if position is None:
            position = self.positions[id(thing)] = len(self.met)
            self.met.append(thing)
        return position

    def _each(self, things: Iterable[object]) -> Shape:
        return tuple(map(self._position, things))

    def _tags(self, tags: Tags) -> object:
        own = tags and tags & self._run.serials
        return (tags - own, self._each(sorted(own))) if own else tags

    def _lit(self, it: Lit) -> Shape:
        return type(it.value), it.value, self._tags(it.tags), it.symbol, self._position(it.at)

    def _opaque(self, it: Opaque) -> Shape:
        return it.name, it.origin, self._tags(it.tags), it.symbol, self._each((it.link, it.type, it.inner))

    def _seq(self, it: Seq) -> Shape:
        return Seq, it.exact, self._tags(it.tags), self._each(it.items)

    def _many(self, it: Many) -> Shape:
        return Many, self._tags(it.tags), self._each(it.options)

    def _cond(self, it: Cond) -> Shape:
        return Cond, it.operator, self._tags(it.tags), self._each(it.operands)

    def _obj(self, it: Obj) -> Shape:
        return Obj, self._tags(it.tags), self._position(it.store), self._position(it.cls)

    def _closure(self, it: Closure) -> Shape:
        return it.node, self._tags(it.tags), it.symbol, self._each((it.scope, it.cls, it.receiver, *it.given))

    def _class(self, it: ClassValue) -> Shape:
        return it.store, self._tags(it.tags), it.symbol, self._each((it.scope, it.store))

    def _mod(self, it: Mod) -> Shape:
        if it.site is not None:
            self.paths.add(it.site.unit.path)
        return it.module, it.site, it.unit, self._tags(it.tags), it.symbol

    def _call(self, it: Invocation) -> Shape:
        return it.kinds, self._position(it.earlier)

    def _check(self, it: Checked) -> Shape:
        stated = it.stated and (it.stated[:-1], self._tags(it.stated.source))
        flags = it.vacuous, it.weak, it.on_mock, it.in_builder, it.raises
        return it.at, flags, stated, self._tags(it.tags), self._each((it.condition, it.call))

    def _store(self, it: Store) -> object:
        """One that outlives the run may also be reached without being given, so no other can stand for it."""
        return type(it) if it.owner is self._run.summary else it

    def _scope(self, it: Scope) -> object:
        self.paths.add(it.unit.path)
        if it.owner is not self._run.summary:
            return it
        return Scope, it.unit, self._position(it.parent), it.sites and tuple(it.sites.items())


_DESCRIBERS: dict[type, Callable[[Inputs, Any], object]] = {
    Lit: Inputs._lit,
    Opaque: Inputs._opaque,
    Seq: Inputs._seq,
    Many: Inputs._many,
    Cond: Inputs._cond,
    Obj: Inputs._obj,
    Closure: Inputs._closure,
    ClassValue: Inputs._class,
    Mod: Inputs._mod,
    Invocation: Inputs._call,
    Checked: Inputs._check,
    Store: Inputs._store,
    Table: Inputs._store,
    Scope: Inputs._scope,
    Tag: lambda _, it: it.kind,
    At: lambda _, it: At,
}

"""All that one call of a helper made, kept so that it can be made again around other inputs."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from auditor.linker.events import ClientCall, Event, Expectation, Frame
from auditor.linker.values import ClassValue, Invocation, Mod, Store, Value
from auditor.model.symbols import At, Symbol, Tag

if TYPE_CHECKING:
    from auditor.linker.machine import Machine
    from auditor.linker.summaries.recording import Recording

_COPIED = (Value, Invocation, Event, Frame, Store)
_PLAIN = frozenset({str, At, Symbol})
_BUILDERS: dict[type, Callable[[Any], object]] = {
    list: list,
    tuple: tuple,
    Expectation: Expectation._make,
    frozenset: frozenset,
    dict: lambda parts: dict(zip(parts, parts, strict=True)),
}


@cache
def _slots(kind: type) -> tuple[str, ...]:
    return tuple(name for each in kind.__mro__ for name in each.__dict__.get("__slots__", ()))


@cache
def _reader(kind: type, keeps_locals: bool) -> Callable[[object], tuple[object, ...]]:
    renamed = {"scope": "scope.unit.scope"} if kind is Invocation and not keeps_locals else {}
    return attrgetter(*(renamed.get(name, name) for name in _slots(kind)))


class Template:
    """A table of things, with the steps that fill its gaps. The inputs come first, and none of them is kept."""

    def __init__(self, inputs: int) -> None:
        self.table: list[object] = [None] * inputs
        self.serials: list[int] = []
        self.objects: list[tuple[int, type]] = []
        self.containers: list[tuple[int, Callable[[Any], object], list[int]]] = []
        self.stores: list[int] = []
        self.owners: list[int] = []
        self.names: list[str] = []
        self.values: list[int] = []

    def fill(self, m: Machine, inputs: Sequence[object]) -> list[Any]:
        table: list[Any] = [*inputs, *self.table[len(inputs) :]]
        at = table.__getitem__
        for position in self.serials:
            table[position] = m.serial(table[position])
        for position, kind in self.objects:
            table[position] = object.__new__(kind)
        for position, build, parts in self.containers:
            table[position] = build(map(at, parts))
        deque(map(setattr, map(at, self.owners), self.names, map(at, self.values)), maxlen=0)
        if m.run.recording is not None:
            m.run.recording.fresh.update(map(at, self.stores))
        return table


class Copier:
    """Makes a template. What is `shared` with other runs is used as it is, and all else is copied.

    Only a `ClientCall` is read for the variables around it. Without one, a finished call's scope becomes its file's.
    """

    def __init__(self, m: Machine, recording: Recording, inputs: Sequence[object], shared: Container[int]) -> None:
        self._template = Template(len(inputs))
        self._run = m.run
        self._recording = recording
        self._shared = shared
        self._keeps_locals = any(type(each) is ClientCall for each in m.run.summary.events[recording.events :])
        self._positions = {id(each): position for position, each in enumerate(inputs)}
        self._things = list(inputs)  # An id is only unique while its object lives.
        self._pending: list[int] = []

    def add(self, thing: object) -> int:
        """Take in a thing and all that it holds, and give its position in the table."""
        first, template, known = self._position(thing), self._template, self._positions.get
        while self._pending:
            position = self._pending.pop()
            owner = self._things[position]
            kind: type = type(owner)
            names, read = _slots(kind), _reader(kind, self._keeps_locals)
            if type(owner) is ClassValue and owner.store not in self._recording.fresh:
                self._place(owner.members, owner.members)
                self._place(owner.lineage, owner.lineage)
            template.owners += [position] * len(names)
            template.names += names
            template.values += [known(id(each)) or self._position(each) for each in read(owner)]
        return first

    def finish(self) -> Template:
        self._template.serials.sort(key=lambda position: str(self._things[position]))
        return self._template

    def has(self, thing: object) -> bool:
        return id(thing) in self._positions

    def _position(self, thing: object) -> int:
        position = self._positions.get(id(thing))
        if position is not None:
            return position
        if type(thing) in _PLAIN:
            return self._place(thing, thing)
        if type(thing) in _BUILDERS:
            return self._container(thing)  # type: ignore[arg-type]
        if isinstance(thing, _COPIED) and self._is_own(thing):
            position = self._place(thing, None)
            self._template.objects.append((position, type(thing)))
            self._pending.append(position)
            if isinstance(thing, Store):
                self._template.stores.append(position)
            return position
        if type(thing) is Tag and thing in self._run.serials:
            self._template.serials.append(position := self._place(thing, thing.kind))
            return position
        return self._place(thing, thing)

    def _is_own(self, thing: object) -> bool:
        recording = self._recording
        if isinstance(thing, Store):
            # One of the run's own that is neither given nor made would be stale in any other call.
            recording.is_spoilt |= thing not in recording.fresh and thing.owner is self._run.summary
            return thing in recording.fresh
        if type(thing) is ClassValue and thing.store in recording.fresh:
            return True
        return id(thing) not in self._shared and (not isinstance(thing, ClassValue | Mod) or bool(thing.tags))

    def _container(self, thing: Iterable[object]) -> int:
        if type(thing) is frozenset and thing.isdisjoint(self._run.serials):
            return self._place(thing, thing)
        parts = [each for pair in thing.items() for each in pair] if type(thing) is dict else thing
        inner = [*map(self._position, parts)]
        if type(thing) is tuple and all(self._template.table[each] is self._things[each] for each in inner):
            return self._place(thing, thing)
        position = self._place(thing, None)
        self._template.containers.append((position, _BUILDERS[type(thing)], inner))
        return position

    def _place(self, thing: object, kept: object) -> int:
        position = self._positions[id(thing)] = len(self._things)
        self._things.append(thing)
        self._template.table.append(kept)
        return position

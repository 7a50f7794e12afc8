"""The values of start-up code. Text, numbers, None and lists are Python's own, and unknown text is `HOLE`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.surface.frameworks import Framework, Registration

_DEEPEST_HELD = 4


class Unknown:
    __slots__ = ()


UNKNOWN = Unknown()


@dataclass(slots=True, eq=False, repr=False)
class Scope:
    """The variables of a file or a call. Conditions on the `firm` ones are decided, as no setting changes them."""

    unit: Unit
    parent: Scope | None = None
    variables: dict[str, Value] = field(default_factory=dict)
    firm: set[str] = field(default_factory=set)
    function: Closure | None = None
    results: list[Value] = field(default_factory=list)
    has_returned: bool = False

    def holding(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.variables:
            scope = scope.parent
        return scope


@dataclass(slots=True, eq=False, repr=False)
class Closure:
    node: f.Function
    scope: Scope
    owner: ClassValue | None = None
    receiver: Value = None


@dataclass(slots=True, eq=False, repr=False)
class ClassValue:
    node: f.Class
    scope: Scope
    members: dict[str, Value] = field(default_factory=dict)
    lineage: list[ClassValue | Library] = field(default_factory=list)
    neighbours: tuple[str, ...] | None = None

    @property
    def name(self) -> str:
        return self.node.name.id if self.node.name else ""


@dataclass(slots=True, eq=False, repr=False)
class Record:
    """A mapping or an instance. `base` is the part of it that a library's class made."""

    fields: dict[str, Value] = field(default_factory=dict)
    cls: ClassValue | None = None
    base: Value = None


@dataclass(slots=True, eq=False, repr=False)
class Library:
    """A library's value, named by the way to it. It is taken to wrap what it was `given`."""

    name: str
    given: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False, repr=False)
class Branch:
    """A node of the tree that registration builds: an application, a router, a mount, a route or a command.

    It adds one of its `paths` to those above it. With `methods` it is a route. `function` names what it decorates.
    A `gap` says why what lies here cannot be listed. One that `is_assumed` was only made to stand for a value that
    is not known, and one that `is_foreign` for that of an unknown library. `registration` is the call that made it.
    `options` are where a command's are declared, each with the name of what declares it.
    """

    framework: Framework
    at: At
    paths: list[str] = field(default_factory=list)
    syntax: tuple[str, ...] = ()
    methods: list[str] = field(default_factory=list)
    children: list[Branch] = field(default_factory=list)
    name: str = ""
    namespace: str = ""
    aliases: list[str] = field(default_factory=list)
    function: str = ""
    gap: str = ""
    default_child: str = ""
    also_below: str = ""
    registration: Registration | None = None
    settings: dict[str, Value] = field(default_factory=dict)
    guards: list[Value] = field(default_factory=list)
    options: list[tuple[str, At]] = field(default_factory=list)
    is_application: bool = False
    is_group: bool = False
    keeps_commands: bool = False
    is_default: bool = False
    is_mounted: bool = False
    is_assumed: bool = False
    is_foreign: bool = False
    is_optional: bool = False
    replaces_path: bool = False

    def adopt(self, child: Branch) -> None:
        if child is not self:
            child.is_mounted = True
            self.children.append(child)


@dataclass(slots=True, eq=False, repr=False)
class Method:
    """A member, about to be called, of a value that is not the product's own."""

    owner: Value
    name: str


@dataclass(slots=True, eq=False, repr=False)
class Decorator:
    """A registration that waits for its function."""

    branch: Branch
    registration: Registration
    has_methods: bool


@dataclass(slots=True, eq=False, repr=False)
class Arguments:
    """Those of one call, whose name is written `at`. `literal` holds the positions and keywords of constants."""

    at: At
    values: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    literal: set[int | str] = field(default_factory=set)

    def all(self) -> list[Value]:
        return [*self.values, *self.keywords.values()]


Value: TypeAlias = (
    "str | int | float | bool | list[Value] | Unknown | Closure | ClassValue | Record | Library | Branch | Method"
    " | Decorator | Space | None"
)


_HOLDERS = frozenset({list, Record, Library, Method})


def text(value: Value) -> str:
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else HOLE


def flattened(value: Value, depth: int = 0) -> list[Value]:
    if not isinstance(value, list):
        return [value]
    return [each for item in value for each in flattened(item, depth + 1)] if depth < _DEEPEST_HELD else []


def held(value: Value) -> list[Value]:
    """A value, and those that it wraps or keeps near its surface, each once."""
    found: dict[int, Value] = {}
    level = [value]
    for _ in range(_DEEPEST_HELD + 1):
        below: list[Value] = []
        for each in level:
            if id(each) not in found:
                found[id(each)] = each
                if type(each) in _HOLDERS:
                    below += _parts(each)
        if not (level := below):
            break
    return list(found.values())


def _parts(value: Value) -> list[Value]:
    if isinstance(value, list):
        return value
    if isinstance(value, Record):
        return [value.base] if isinstance(value.base, Branch) else list(value.fields.values())
    if isinstance(value, Library):
        return [*value.given, *value.keywords.values()]
    return [value.owner] if isinstance(value, Method) and isinstance(value.owner, Branch) else []


def branches_in(value: Value) -> list[Branch]:
    if type(value) not in _HOLDERS:
        return [value] if isinstance(value, Branch) else []
    return [each for each in held(value) if isinstance(each, Branch)]


def best(values: list[Value]) -> Value:
    """Of the values that different paths through the code give, the one that tells most. The last wins a tie."""
    return max(reversed(values), key=_worth) if values else None


def _worth(value: Value) -> int:
    if branches_in(value):
        return 5
    if isinstance(value, list):
        return 4 if any(each is not None and each is not UNKNOWN for each in value[:1]) else 2
    if isinstance(value, Library | Method) or (isinstance(value, str) and HOLE in value):
        return 3
    return 0 if value is None else 1 if value is UNKNOWN else 4

"""What the interpreter knows of a value: its shape, and where it came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from auditor.languages.base import HOLE, Module
from auditor.model.facts import Call, Class, Function, Scalar

if TYPE_CHECKING:
    from auditor.linker.events import ImportSite, Summary
    from auditor.linker.units import Unit

SymbolKind = Literal["module", "function", "class", "type", "enum", "exception", "constant", "variable"]
INERT: frozenset[SymbolKind] = frozenset({"type", "enum", "exception", "constant"})
MAX_OPTIONS = 64
MAX_COMBINATIONS = 12


class Symbol(NamedTuple):
    """A product definition. `name` is dotted for a member, and empty for a module."""

    path: str
    name: str
    kind: SymbolKind

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    def child(self, name: str, kind: SymbolKind) -> Symbol:
        return Symbol(self.path, f"{self.name}.{name}" if self.name else name, kind)


class At(NamedTuple):
    path: str
    start: int
    end: int

    def holds(self, other: At) -> bool:
        return self.path == other.path and self.start <= other.start and other.end <= self.end


class Tag(NamedTuple):
    """Something that a value was derived from.

    `entry`: the entrypoint `name`, by its handler `symbol` if that is how. `direct`: a direct call of the
    guarded `symbol`. `result`: a call of other product code.
    `reply`, `run`: the request or program with the serial number `name`. `double`: a
    stand-in for `name`, built `at`. `mock`: any mock. `acted`: the product or the outside world.
    `remote`: a connection, over which a generated client sends its calls.
    """

    kind: Literal["entry", "direct", "result", "reply", "run", "double", "mock", "acted", "remote"]
    name: str = ""
    symbol: Symbol | None = None
    at: At | None = None


Tags = frozenset[Tag]
NO_TAGS: Tags = frozenset()
ACTED: Tags = frozenset({Tag("acted")})
RESULT: Tags = frozenset({Tag("result")})
MOCK: Tags = frozenset({Tag("mock")})


class Store:
    """Variables or fields. `owner` is the run that made it; another run's writes to it are undone."""

    __slots__ = ("owner", "vars")

    def __init__(self, owner: object) -> None:
        self.vars: dict[str, Value] = {}
        self.owner = owner


class Table(Store):
    """A record's fields, with the `keys` of those that are not named by a literal."""

    __slots__ = ("keys",)

    def __init__(self, owner: object) -> None:
        super().__init__(owner)
        self.keys: dict[str, Value] = {}


class Scope(Store):
    """A scope with no parent is a file's, whose names its `unit` evaluates on demand."""

    __slots__ = ("parent", "unit")

    def __init__(self, owner: object, parent: Scope | None, unit: Unit) -> None:
        self.vars = {}
        self.owner = owner
        self.parent = parent
        self.unit = unit


class Value:
    __slots__ = ("symbol", "tags")
    tags: Tags
    symbol: Symbol | None


class Lit(Value):
    """A known scalar. A string may hold `HOLE` and `ROOT`. `at` is where its last part was written."""

    __slots__ = ("at", "value")

    def __init__(self, value: Scalar, at: At | None = None, tags: Tags = NO_TAGS) -> None:
        self.value = value
        self.at = at
        self.tags = tags
        self.symbol = None

    def __copy__(self) -> Lit:
        twin = Lit(self.value, self.at, self.tags)
        twin.symbol = self.symbol
        return twin


class Opaque(Value):
    """A value that is known only by how it was got, such as `requests.get().status_code`.

    The name starts with `?` where even its source is unknown. `origin` says whether the chain began in an
    imported library or in the product. `call` is the chain's latest call. `type` is the product class of
    which it is an instance, and `inner` what is known of a product value's contents.
    """

    __slots__ = ("call", "inner", "name", "origin", "type")

    def __init__(
        self,
        name: str = "?",
        tags: Tags = NO_TAGS,
        origin: Literal["", "library", "product", "missing"] = "",
        call: Invocation | None = None,
    ) -> None:
        self.name = name if len(name) < 200 else "?" + name[name.find(".", -120) :][-120:]
        self.tags = tags
        self.origin = origin
        self.call = call
        self.symbol = None
        self.type: ClassValue | None = None
        self.inner: Value | None = None

    def __copy__(self) -> Opaque:
        twin = Opaque(self.name, self.tags, self.origin, self.call)
        twin.symbol, twin.type, twin.inner = self.symbol, self.type, self.inner
        return twin


class Seq(Value):
    """A list. Unless it is `exact`, `items` are only what its elements may be."""

    __slots__ = ("exact", "items")

    def __init__(self, items: list[Value], exact: bool = True) -> None:
        self.items = items
        self.exact = exact
        self.tags = union(items)
        self.symbol = None


class Obj(Value):
    """A record, or an instance of a test-side class. Its own tags leave out those of its fields."""

    __slots__ = ("cls", "store")

    def __init__(self, store: Store, cls: ClassValue | None = None, tags: Tags = NO_TAGS) -> None:
        self.store = store
        self.cls = cls
        self.tags = tags
        self.symbol = None

    def __copy__(self) -> Obj:
        return Obj(self.store, self.cls, self.tags)


class Closure(Value):
    __slots__ = ("cls", "given", "node", "receiver", "scope")

    def __init__(self, node: Function, scope: Scope, cls: ClassValue | None = None) -> None:
        self.node = node
        self.scope = scope
        self.cls = cls
        self.receiver: Value | None = None
        self.given: tuple[Value, ...] = ()
        self.tags = NO_TAGS
        self.symbol = None

    def __copy__(self) -> Closure:
        twin = Closure(self.node, self.scope, self.cls)
        twin.receiver, twin.given, twin.tags, twin.symbol = self.receiver, self.given, self.tags, self.symbol
        return twin


class ClassValue(Value):
    """`store` holds what is assigned to the class; `members` and `lineage` are filled on demand."""

    __slots__ = ("lineage", "members", "node", "scope", "store")

    def __init__(self, node: Class, scope: Scope) -> None:
        self.node = node
        self.scope = scope
        self.store = Store(None)
        self.members: dict[str, Summary | Closure | None] = {}
        self.lineage: list[Value] = []
        self.tags = NO_TAGS
        self.symbol = None

    @property
    def name(self) -> str:
        return self.node.name.id if self.node.name else ""


class Mod(Value):
    """A first-party module, or the inline module `unit` of one. `site` is the import that it came by."""

    __slots__ = ("module", "site", "unit")

    def __init__(self, module: Module, site: ImportSite | None = None, unit: Unit | None = None) -> None:
        self.module = module
        self.site = site
        self.unit = unit
        self.tags = NO_TAGS
        self.symbol = None


class Cond(Value):
    """A comparison, or a boolean combination of values."""

    __slots__ = ("operands", "operator")

    def __init__(self, operator: str, operands: list[Value]) -> None:
        self.operator = operator
        self.operands = operands
        self.tags = union(operands)
        self.symbol = None


class Many(Value):
    """One of several values."""

    __slots__ = ("options",)

    def __init__(self, options: list[Value]) -> None:
        self.options = options
        self.tags = union(options)
        self.symbol = None


class Invocation:
    """A call with its arguments evaluated. `earlier` is the call before it in the same chain."""

    __slots__ = ("args", "earlier", "keywords", "kinds", "name", "node", "receiver", "scope", "tags")

    def __init__(
        self, node: Call, scope: Scope, args: list[Value], keywords: Mapping[str, Value], receiver: Value | None = None
    ) -> None:
        self.node = node
        self.scope = scope
        self.args = args
        self.keywords = keywords
        self.receiver = receiver
        self.name = "?"
        self.kinds: frozenset[str] = frozenset()
        self.tags = NO_TAGS
        self.earlier: Invocation | None = None

    @property
    def at(self) -> At:
        return At(self.scope.unit.path, self.node.start, self.node.end)

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()] if self.keywords else self.args

    def arg(self, index: int, keyword: str = "") -> Value | None:
        return self.args[index] if index < len(self.args) else self.keywords.get(keyword)

    def option(self, name: str) -> Value | None:
        """A keyword argument, or the field of an options record."""
        found = (arg.store.vars.get(name) for arg in self.args if isinstance(arg, Obj))
        return self.keywords.get(name) or next(filter(None, found), None)

    def chain(self) -> Iterator[Invocation]:
        """This call and those before it, latest first."""
        link: Invocation | None = self
        while link is not None:
            yield link
            link = link.earlier


UNKNOWN = Opaque()
NONE = Lit(None)
_HOLDERS = frozenset({Obj, Seq, Many, Cond})
V = TypeVar("V", bound=Value)


def union(values: Iterable[Value]) -> Tags:
    tags = NO_TAGS
    for value in values:
        if value.tags:
            tags = value.tags if not tags else tags if value.tags <= tags else tags | value.tags
    return tags


def deep_tags(values: Iterable[Value], depth: int = 4) -> Tags:
    """The tags of the values and of all that they hold."""
    tags = NO_TAGS
    for value in values:
        if value.tags:
            tags = tags | value.tags if tags else value.tags
        if depth and type(value) in _HOLDERS and (inner := contents(value)):
            tags |= deep_tags(inner, depth - 1)
    return tags


def contents(value: Value) -> Iterable[Value]:
    if type(value) is Obj:
        return value.store.vars.values()
    if type(value) is Seq:
        return value.items
    if type(value) is Many:
        return value.options
    return value.operands if type(value) is Cond else ()


def flatten(values: Iterable[Value], depth: int = 4) -> Iterator[Value]:
    """The values and all that they hold."""
    for value in values:
        yield value
        if depth and (inner := contents(value)):
            yield from flatten(list(inner), depth - 1)


def has(tags: Tags, *kinds: str) -> bool:
    return not _kinds_of(tags).isdisjoint(kinds)


@lru_cache(maxsize=4096)
def _kinds_of(tags: Tags) -> frozenset[str]:
    return frozenset([tag.kind for tag in tags])


def without(tags: Tags, *kinds: str) -> Tags:
    return frozenset(tag for tag in tags if tag.kind not in kinds) if has(tags, *kinds) else tags


def tagged(value: V, tags: Tags) -> V:
    if tags <= value.tags:
        return value
    twin = copy(value)
    twin.tags = value.tags | tags
    if isinstance(twin, Many):
        twin.options = [tagged(option, tags) for option in twin.options]
    return twin


def unknown(tags: Tags) -> Opaque:
    return Opaque("?", tags) if tags else UNKNOWN


def options(value: Value) -> list[Value]:
    return value.options if type(value) is Many else [value]


def identity(value: Value) -> object:
    """Equal for values that the interpreter cannot tell apart, tags aside."""
    if type(value) is Lit:
        return (type(value.value), value.value)
    if type(value) is Opaque:
        return (value.name, value.symbol, value.type and value.type.node, value.origin)
    if type(value) is Closure:
        return (value.node, value.scope, value.receiver and identity(value.receiver))
    return value.store if type(value) is Obj else value


def join(values: Iterable[Value]) -> Value:
    """A value that may be any of these."""
    values = list(values)
    if len(values) == 1 or (len(values) == 2 and values[0] is values[1]):
        return values[0]
    found: dict[object, Value] = {}
    for value in values:
        for option in value.options if type(value) is Many else (value,):
            key = identity(option)
            first = found.setdefault(key, option)
            if first is not option and not option.tags <= first.tags:
                found[key] = tagged(first, option.tags)
    merged = list(found.values())
    vague = [option for option in merged if type(option) is Opaque and option.symbol is None] if merged[4:] else []
    if len(vague) > 4:
        kept = [option for option in merged if option not in vague[3:]]
        merged = [*kept, unknown(union(vague[3:]))]
    if len(merged) > MAX_OPTIONS:
        merged = [*merged[:MAX_OPTIONS], unknown(deep_tags(merged[MAX_OPTIONS:]))]
    return Many(merged) if len(merged) > 1 else merged[0] if merged else UNKNOWN


def element(value: Value) -> Value:
    """What iterating over a value gives."""
    if type(value) is Seq:
        return tagged(join(value.items), value.tags - union(value.items))
    if type(value) is Obj:
        rows = [row for row in value.store.vars.values() if type(row) in (Obj, Closure)] if value.cls is None else []
        return join(rows) if rows else unknown(deep_tags([value]))
    if type(value) is Many:
        return join(element(option) for option in value.options)
    if type(value) is Opaque:
        return Opaque(value.name + "[]", value.tags, value.origin)
    return unknown(value.tags) if type(value) in (Lit, Cond) else value


def entries(record: Obj) -> list[tuple[Value, Value]]:
    """A record's keys and values."""
    keys = record.store.keys if isinstance(record.store, Table) else {}
    fields = record.store.vars.items()
    return [(keys.get(name, UNKNOWN) if name[:1] == "<" else Lit(name), value) for name, value in fields]


def text(value: Value | None) -> str | None:
    """The string that a value is, if it is certainly one."""
    return value.value if type(value) is Lit and isinstance(value.value, str) else None


def texts(value: Value) -> list[str]:
    """Each string that a value may be turned into, with `HOLE` for the unknown."""
    known = (option.value if type(option) is Lit else HOLE for option in options(value))
    return [str(each) for each in known if each is not None] or [HOLE]


def concatenate(parts: list[Value], separator: str = "") -> Value:
    results = [""]
    for index, part in enumerate(parts):
        endings = texts(part)
        if endings[1:] and len(results) > 1 and len(results) * len(endings) > MAX_COMBINATIONS:
            endings = [HOLE]
        results = [start + (separator if index else "") + ending for start in results for ending in endings]
    written = [option.at for part in parts for option in options(part) if type(option) is Lit and option.at]
    at, tags = written[-1] if written else None, union(parts)
    return join(Lit(result if len(result) < 4000 else result[:4000] + HOLE, at, tags) for result in results)

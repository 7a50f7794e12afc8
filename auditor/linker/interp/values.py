"""What the interpreter knows of a value: its shape, and where it came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from auditor.index.names import Space
from auditor.index.units import ImportSite, Unit
from auditor.model.facts import Call, Class, Function, Name, Node, Scalar
from auditor.model.symbols import NO_TAGS, At, Symbol, Tags
from auditor.project.idioms import LONGEST_NAME, shortened

if TYPE_CHECKING:
    from auditor.linker.interp.events import Summary

Origin = Literal["", "library", "product", "missing"]

BASE = "<base>"
"""The field in which an instance keeps what it passed to a library base class, and a record what was spread in."""

AFTER = "<after>"
"""The field of a `super` proxy that holds the class after which lookups start."""

_NO_KINDS: frozenset[str] = frozenset()


class Store:
    """Variables or fields. `owner` is the summary of the run that made it; another run's writes to it are undone."""

    __slots__ = ("owner", "vars")

    def __init__(self, owner: object) -> None:
        self.vars: dict[str, Value] = {}
        self.owner = owner


class Table(Store):
    """A record's fields, with the `keys` of those that are not named by a literal."""

    __slots__ = ("keys",)

    def __init__(self, owner: object) -> None:
        self.vars = {}
        self.owner = owner
        self.keys: dict[str, Value] = {}


class Memo:
    """What has been worked out once about one unit."""

    def __init__(self) -> None:
        self.values: dict[str, Summary | None] = {}
        self.builtins: dict[str, Value] = {}
        self.libraries: dict[str, Value] = {}  # What its imports bring from outside the project.
        self.summaries: dict[object, Summary] = {}
        self.assigned_in_loops: dict[Node, list[str]] = {}
        self.parameters: dict[Function, set[str]] = {}
        self.mentions: dict[Function, dict[str, list[Name]]] = {}
        self.class_bodies: dict[Class, dict[str, list[Node]]] = {}
        self.implementers: list[Unit] | None = None
        self.trait_methods: set[str] | None = None
        self.others: dict[str, Any] = {}  # For the code that drives the interpreter.


class Scope(Store):
    """A scope with no parent is a unit's, whose names are evaluated on demand.

    `sites` are the first-party imports by which a function came by its names.
    """

    __slots__ = ("memo", "parent", "sites", "unit")

    def __init__(self, owner: object, parent: Scope | None, unit: Unit, memo: Memo) -> None:
        self.vars = {}
        self.owner = owner
        self.parent = parent
        self.sites: dict[str, ImportSite] | None = None
        self.unit = unit
        self.memo = memo


class Value:
    __slots__ = ("symbol", "tags")
    tags: Tags
    symbol: Symbol | None

    def twin(self) -> Value:
        """A shallow copy."""
        raise NotImplementedError


class Lit(Value):
    """A known scalar. A string may hold `HOLE` and `ROOT`. `at` is where its last part was written."""

    __slots__ = ("at", "value")

    def __init__(self, value: Scalar, at: At | None = None, tags: Tags = NO_TAGS) -> None:
        self.value = value
        self.at = at
        self.tags = tags
        self.symbol = None

    def twin(self) -> Lit:
        twin = Lit(self.value, self.at, self.tags)
        twin.symbol = self.symbol
        return twin


class Opaque(Value):
    """A value that is known only by how it was got, such as `client.get().status`.

    The name starts with `?` where even its source is unknown. `origin` says whether the chain began in an imported
    library or in the product, and `call` is the chain's latest call. `type` is the product class of which it is an
    instance, and `inner` what is known of its contents.
    """

    __slots__ = ("call", "inner", "name", "origin", "type")

    def __init__(
        self, name: str = "?", tags: Tags = NO_TAGS, origin: Origin = "", call: Invocation | None = None
    ) -> None:
        self.name = name if len(name) < LONGEST_NAME else shortened(name)
        self.tags = tags
        self.origin = origin
        self.call = call
        self.symbol = None
        self.type: ClassValue | None = None
        self.inner: Value | None = None

    def twin(self) -> Opaque:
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

    def twin(self) -> Seq:
        twin = Seq([], self.exact)
        twin.items, twin.tags = self.items, self.tags
        return twin


class Obj(Value):
    """A record, or an instance of a test-side class. Its own tags leave out those of its fields.

    `variant` names the case of a product's enum that it is written as.
    """

    __slots__ = ("cls", "store", "variant")

    def __init__(self, store: Store, cls: ClassValue | None = None, tags: Tags = NO_TAGS, variant: str = "") -> None:
        self.store = store
        self.variant = variant
        self.cls = cls
        self.tags = tags
        self.symbol = None

    def twin(self) -> Obj:
        return Obj(self.store, self.cls, self.tags, self.variant)


class Closure(Value):
    """A function. `given` are the arguments that have been bound to it."""

    __slots__ = ("cls", "given", "node", "receiver", "scope")

    def __init__(self, node: Function, scope: Scope, cls: ClassValue | None = None) -> None:
        self.node = node
        self.scope = scope
        self.cls = cls
        self.receiver: Value | None = None
        self.given: tuple[Value, ...] = ()
        self.tags = NO_TAGS
        self.symbol = None

    def twin(self) -> Closure:
        twin = Closure(self.node, self.scope, self.cls)
        twin.receiver, twin.given, twin.tags, twin.symbol = self.receiver, self.given, self.tags, self.symbol
        return twin

    def bound_to(self, receiver: Value) -> Closure:
        twin = self.twin()
        twin.receiver = receiver
        return twin

    @property
    def name(self) -> str:
        return self.node.name.id if self.node.name else ""


class ClassValue(Value):
    """`store` holds what is assigned to the class. `members` and `lineage` are filled on demand."""

    __slots__ = ("lineage", "members", "node", "scope", "store")

    def __init__(self, node: Class, scope: Scope) -> None:
        self.node = node
        self.scope = scope
        self.store = Store(None)
        self.members: dict[str, Summary | Closure | None] = {}
        self.lineage: list[Value] = []
        self.tags = NO_TAGS
        self.symbol = None

    def twin(self) -> ClassValue:
        twin = ClassValue(self.node, self.scope)
        twin.store, twin.members, twin.lineage = self.store, self.members, self.lineage
        twin.tags, twin.symbol = self.tags, self.symbol
        return twin

    @property
    def name(self) -> str:
        return self.node.name.id if self.node.name else ""


class Mod(Value):
    """A first-party module. `site` is the import that it came by."""

    __slots__ = ("site", "space")

    def __init__(self, space: Space, site: ImportSite | None = None) -> None:
        self.space = space
        self.site = site
        self.tags = NO_TAGS
        self.symbol = None

    def twin(self) -> Mod:
        twin = Mod(self.space, self.site)
        twin.tags = self.tags
        return twin

    @property
    def files(self) -> tuple[str, ...]:
        return self.space.module.files


class Cond(Value):
    """A comparison, or a boolean combination of values."""

    __slots__ = ("operands", "operator")

    def __init__(self, operator: str, operands: list[Value]) -> None:
        self.operator = operator
        self.operands = operands
        self.tags = union(operands)
        self.symbol = None

    def twin(self) -> Cond:
        twin = Cond(self.operator, [])
        twin.operands, twin.tags = self.operands, self.tags
        return twin


class Many(Value):
    """One of several values."""

    __slots__ = ("options",)

    def __init__(self, options: list[Value]) -> None:
        self.options = options
        self.tags = union(options)
        self.symbol = None

    def twin(self) -> Many:
        twin = Many([])
        twin.options, twin.tags = self.options, self.tags
        return twin


class Invocation:
    """A call with its arguments evaluated. `values` are those of both sorts.

    `name` and `kinds` are the callee's, and `symbol` is the product's code if that is what is called. `tags` are those
    of the callee and of the arguments. `earlier` is the call before this one in the same chain.
    """

    __slots__ = (
        "args", "callee_tags", "earlier", "keywords", "kinds", "name", "node", "receiver", "scope", "symbol", "tags",
        "values",
    )  # fmt: skip

    def __init__(
        self, node: Call, scope: Scope, args: list[Value], keywords: Mapping[str, Value], receiver: Value | None = None
    ) -> None:
        self.node = node
        self.scope = scope
        self.args = args
        self.keywords = keywords
        self.values = [*args, *keywords.values()] if keywords else args
        self.receiver = receiver
        self.name = "?"
        self.kinds = _NO_KINDS
        self.tags = self.callee_tags = NO_TAGS
        self.symbol: Symbol | None = None
        self.earlier: Invocation | None = None

    @property
    def at(self) -> At:
        return tuple.__new__(At, (self.scope.unit.path, self.node.start, self.node.end))

    @property
    def unit(self) -> Unit:
        return self.scope.unit

    @property
    def operands(self) -> list[Value]:
        """The arguments, after the receiver if that is a value to work on rather than a library's module."""
        is_method = self.name[:1] == "<" or not self.args or "unwrap" in self.kinds
        return [self.receiver, *self.args] if self.receiver is not None and is_method else self.args

    def with_args(self, args: list[Value]) -> Invocation:
        twin = Invocation(self.node, self.scope, args, self.keywords, self.receiver)
        twin.name, twin.kinds, twin.tags, twin.earlier = self.name, self.kinds, self.tags, self.earlier
        return twin

    def arg(self, index: int) -> Value | None:
        return self.args[index] if index < len(self.args) else None

    def given(self, role: str) -> Value | None:
        """The argument that has a role, such as `patch.target`. The idioms say where it is."""
        for spot in self.scope.unit.idioms.arguments.get(role, ()):
            if isinstance(spot, int):
                found = self.arg(spot)
            elif spot.startswith("."):
                found = self.option(spot[1:])
            else:
                found = self.keywords.get(spot)
            if found is not None:
                return found
        return None

    def option(self, name: str) -> Value | None:
        """A keyword argument, or the field of an options record."""
        if name in self.keywords:
            return self.keywords[name]
        for arg in self.args:
            if isinstance(arg, Obj) and name in arg.store.vars:
                return arg.store.vars[name]
        return None

    def latest(self, *kinds: str) -> Invocation | None:
        """The last call of the chain that is of one of these kinds."""
        link: Invocation | None = self
        while link is not None and link.kinds.isdisjoint(kinds):
            link = link.earlier
        return link

    def chain(self, *kinds: str) -> Iterator[Invocation]:
        """This call and those before it, latest first. With `kinds`, only those that are of one of them."""
        link: Invocation | None = self
        while link is not None:
            if not kinds or not link.kinds.isdisjoint(kinds):
                yield link
            link = link.earlier


def union(values: Iterable[Value]) -> Tags:
    tags = NO_TAGS
    for value in values:
        if value.tags and not value.tags <= tags:
            tags = tags | value.tags if tags else value.tags
    return tags


def place(node: Node, scope: Scope) -> At:
    return tuple.__new__(At, (scope.unit.path, node.start, node.end))  # Twice as quick as a call of the class.


UNKNOWN = Opaque()
NONE = Lit(None)

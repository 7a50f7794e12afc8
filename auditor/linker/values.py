"""What the interpreter knows of a value: its shape, and where it came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import TYPE_CHECKING, Literal, Self

from auditor.languages.base import Module
from auditor.linker.summaries.recording import CURRENT
from auditor.model.facts import Call, Class, Function, Node, Scalar
from auditor.model.symbols import NO_TAGS, At, Symbol, Tags

if TYPE_CHECKING:
    from auditor.linker.events import ImportSite, Summary
    from auditor.linker.units import Unit

_NO_KINDS: frozenset[str] = frozenset()


class Store:
    """Variables or fields. `owner` is the run that made it; another run's writes to it are undone.

    A helper's summary depends on the one name that it asks to `get`, or on all the `vars`. `held` bypasses that.
    """

    __slots__ = ("held", "owner")

    def __init__(self, owner: object) -> None:
        self.held: dict[str, Value] = {}
        self.owner = owner
        if owner is not None and (recording := CURRENT.get()) is not None:
            recording.fresh.add(self)

    def get(self, name: str) -> Value | None:
        if (recording := CURRENT.get()) is not None:
            recording.note(self, name)
        return self.held.get(name)

    @property
    def vars(self) -> dict[str, Value]:
        if (recording := CURRENT.get()) is not None:
            recording.note(self, None)
        return self.held

    def peek(self, names: tuple[str, ...] | None) -> dict[str, Value]:
        """The values, of which only these names will be used."""
        if (recording := CURRENT.get()) is not None:
            for name in (None,) if names is None else names:
                recording.note(self, name)
        return self.held


class Table(Store):
    """A record's fields, with the `keys` of those that are not named by a literal."""

    __slots__ = ("keys",)

    def __init__(self, owner: object) -> None:
        super().__init__(owner)
        self.keys: dict[str, Value] = {}


class Scope(Store):
    """A scope with no parent is a file's, whose names its `unit` evaluates on demand.

    `sites` are the first-party imports by which a function came by its names.
    """

    __slots__ = ("parent", "sites", "unit")

    def __init__(self, owner: object, parent: Scope | None, unit: Unit) -> None:
        Store.__init__(self, owner)
        self.parent = parent
        self.sites: dict[str, ImportSite] | None = None
        self.unit = unit


class Value:
    __slots__ = ("symbol", "tags")
    tags: Tags
    symbol: Symbol | None

    def twin(self) -> Self:
        """A shallow copy. The commonest kinds have their own, which is several times quicker."""
        return copy(self)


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
    """A value that is known only by how it was got, such as `requests.get().status_code`.

    The name starts with `?` where even its source is unknown. `origin` says whether the chain began in an
    imported library or in the product. `call` is the chain's latest call, and `link` is the same for code that
    only passes it on or asks its kinds. `type` is the product class of which it is an instance, and `inner` what is
    known of a product value's contents.
    """

    __slots__ = ("inner", "link", "name", "origin", "type")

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
        self.link = call
        self.symbol = None
        self.type: ClassValue | None = None
        self.inner: Value | None = None

    @property
    def call(self) -> Invocation | None:
        return self.link and self.link.opened()

    def twin(self) -> Opaque:
        twin = Opaque(self.name, self.tags, self.origin, self.link)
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

    def twin(self) -> Obj:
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

    def twin(self) -> Closure:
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

    def twin(self) -> ClassValue:
        twin = ClassValue.__new__(ClassValue)
        twin.node, twin.scope, twin.store, twin.members = self.node, self.scope, self.store, self.members
        twin.lineage, twin.tags, twin.symbol = self.lineage, self.tags, self.symbol
        return twin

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

    def twin(self) -> Mod:
        twin = Mod(self.module, self.site, self.unit)
        twin.tags, twin.symbol = self.tags, self.symbol
        return twin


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
    """A call with its arguments evaluated. `earlier` is the call before it in the same chain.

    `values` are the arguments of both sorts.
    """

    __slots__ = ("args", "earlier", "keywords", "kinds", "name", "node", "receiver", "scope", "tags", "values")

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
        self.tags = NO_TAGS
        self.earlier: Invocation | None = None

    @property
    def at(self) -> At:
        return place(self.node, self.scope)

    def with_args(self, args: list[Value]) -> Invocation:
        twin = Invocation(self.node, self.scope, args, self.keywords, self.receiver)
        twin.name, twin.kinds, twin.tags, twin.earlier = self.name, self.kinds, self.tags, self.earlier
        return twin

    def arg(self, index: int, keyword: str = "") -> Value | None:
        return self.args[index] if index < len(self.args) else self.keywords.get(keyword)

    def option(self, name: str) -> Value | None:
        """A keyword argument, or the field of an options record."""
        found = (arg.store.get(name) for arg in self.args if isinstance(arg, Obj))
        return self.keywords.get(name) or next(filter(None, found), None)

    def latest(self, kind: str) -> Invocation | None:
        """The last call of the chain that is of this kind."""
        link: Invocation | None = self
        while link is not None and kind not in link.kinds:
            link = link.earlier
        return link and link.opened()

    def chain(self, *kinds: str) -> Iterator[Invocation]:
        """This call and those before it, latest first. With `kinds`, only those that are of one of them."""
        link: Invocation | None = self
        while link is not None:
            if not kinds or not link.kinds.isdisjoint(kinds):
                yield link.opened()
            link = link.earlier

    def opened(self) -> Invocation:
        """The call, for a look at more than its kinds. A helper's summary then depends on it."""
        if (recording := CURRENT.get()) is not None:
            recording.note_call(self)
        return self


UNKNOWN = Opaque()
NONE = Lit(None)


def union(values: Iterable[Value]) -> Tags:
    tags = NO_TAGS
    for value in values:
        if value.tags:
            tags = value.tags if not tags else tags if value.tags <= tags else tags | value.tags
    return tags


def place(node: Node, scope: Scope) -> At:
    return tuple.__new__(At, (scope.unit.path, node.start, node.end))  # Half the cost of `At(…)`.

"""The language-neutral form of a source file.

A front end lowers a syntax tree to these nodes and nothing above it sees the tree. Facts depend only
on a file's text and dialect. `start` and `end` are byte offsets into that text as UTF-8, with no BOM
and with its own line endings.

Statements and expressions are both nodes. A list of nodes is a block, whose value is that of its last
node. Only modules, namespaces, classes and functions open a scope. A construct with no node of its
own becomes `Op("other", parts)`, so that no call, name or import inside it is lost.

The four commonest nodes spell out their `__init__`, as mypyc leaves the one that `dataclass` writes interpreted.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

SUPER = "<super>"
"""The `Name` that stands for the base classes of the enclosing method's receiver."""

WHOLE = "="
"""The key in `FileFacts.exports` of a value that is the module itself (`module.exports = app`)."""

STAR = "*"
"""The `Binding.local` of an import that brings in every name of a module."""

DISCARD = "_"
"""A `Name` that keeps nothing when assigned to."""

NOWHERE = (0, 0)
"""The `start` and `end` of a node that no source spells."""

Scalar = str | int | float | bool | None
FunctionRole = Literal["", "test", "setup", "teardown", "macro", "fragment", "property"]
ClassKind = Literal["class", "enum", "type"]
ImportKind = Literal["module", "child", "path", "link"]


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int


@dataclass(slots=True, eq=False, init=False)
class Name(Node):
    id: str

    def __init__(self, start: int, end: int, id: str) -> None:
        self.start = start
        self.end = end
        self.id = id


@dataclass(slots=True, eq=False, init=False)
class Const(Node):
    """A literal, with escapes decoded. Bytes, characters and regular expressions are strings."""

    value: Scalar

    def __init__(self, start: int, end: int, value: Scalar) -> None:
        self.start = start
        self.end = end
        self.value = value


@dataclass(slots=True, eq=False)
class Text(Node):
    """An interpolated string: the concatenation of its parts."""

    parts: list[Node]


@dataclass(slots=True, eq=False, init=False)
class Attr(Node):
    """`a.b`, `a?.b` or `a::b`. The name ends at `end`."""

    target: Node
    name: str

    def __init__(self, start: int, end: int, target: Node, name: str) -> None:
        self.start = start
        self.end = end
        self.target = target
        self.name = name


@dataclass(slots=True, eq=False)
class Index(Node):
    target: Node
    key: Node


@dataclass(slots=True, eq=False, init=False)
class Call(Node):
    """A call, a `new`, a `go`, or a macro invocation (whose callee's name ends in `!`).

    A spread argument is `Op("spread", [x])`; a spread of keywords has the key `STAR`. `lent` are the positions of
    the arguments that are passed by their address, so that the callee may assign to them.
    """

    callee: Node
    args: list[Node]
    keywords: tuple[tuple[str, Node], ...]
    lent: tuple[int, ...]

    def __init__(
        self,
        start: int,
        end: int,
        callee: Node,
        args: list[Node],
        keywords: tuple[tuple[str, Node], ...] = (),
        lent: tuple[int, ...] = (),
    ) -> None:
        self.start = start
        self.end = end
        self.callee = callee
        self.args = args
        self.keywords = keywords
        self.lent = lent


@dataclass(slots=True, eq=False)
class Items(Node):
    """A list, set, array or tuple. As a target it unpacks by position."""

    items: list[Node]
    is_tuple: bool = False


@dataclass(slots=True, eq=False)
class Record(Node):
    """A dict, object, map or struct literal. As a target it unpacks by key.

    A plain field name is a `Const` key. A spread has the key None. A struct literal without field names
    has the keys `Const(0)`, `Const(1)` and so on.
    """

    fields: list[tuple[Node | None, Node]]
    type: Node | None = None


@dataclass(slots=True, eq=False)
class Op(Node):
    """An operator. The linker gives meaning to these, and evaluates the operands of any other.

    `==` `!=` `<` `<=` `>` `>=` `in` `not in`   two operands; `is` and `===` are `==`
    `and` `or` `not`     `??` is `or`
    `+` `/` `%` `neg`    `+` joins strings, `/` joins paths, `%` formats
    `..` `..=`           the numbers from one operand up to, or through, the other
    `await` `yield` `spread`
    `try`                passes its operand's value on and fails the test on an error (Rust's `?`)
    `defer`              its operand, a call, is made when the function returns
    `instanceof`         a value, then types
    `matches`            a value, then the constants of a pattern
    `typeof`             the name of its operand's type
    `delete`             its operands are written to
    """

    operator: str
    operands: list[Node]


@dataclass(slots=True, eq=False)
class TypeUse(Node):
    """An annotation or other use of names as types only.

    `main` is the type that a value so annotated has, with pointers, references, `Optional`, `Result`,
    `Promise` and generators taken off. `others` are the remaining names that it mentions. Both are
    `Name`, `Attr` or `Import` nodes.
    """

    main: Node | None
    others: list[Node]


@dataclass(slots=True, eq=False)
class Cast(Node):
    """`value as T`, `value.(T)`: the value, with the type as a hint."""

    value: Node
    type: TypeUse


@dataclass(slots=True, eq=False)
class Assign(Node):
    """Binds a `Name`, or writes an `Attr` or `Index`, or unpacks into `Items` or a `Record`.

    `declares` binds names in the current scope; otherwise the nearest scope that has the name is
    written. `x += y` is `x = x + y`. A declaration without a value, such as a field, has `value` None.
    In a type from which a command line is derived, a field or variant has its `decorators`, and a variant its `fields`.
    """

    target: Node
    value: Node | None
    declares: bool = True
    type: TypeUse | None = None
    decorators: tuple[Node, ...] = ()
    fields: tuple[Assign, ...] = ()


@dataclass(slots=True, eq=False)
class Return(Node):
    """Also the body of an expression function and a Rust tail expression. Several values are `Items`."""

    value: Node | None


@dataclass(slots=True, eq=False)
class Raise(Node):
    value: Node | None


@dataclass(slots=True, eq=False)
class Assert(Node):
    """An `assert` statement. Assertion functions and macros are calls, known from the idioms."""

    test: Node
    message: Node | None = None


@dataclass(slots=True, eq=False)
class If(Node):
    """Also a conditional expression, and each arm of a `switch` or `match`, chained by `otherwise`."""

    test: Node
    then: list[Node]
    otherwise: list[Node]


@dataclass(slots=True, eq=False)
class Loop(Node):
    """Binds `target` to each element of `source`; with no target, `source` is the condition.

    A comprehension is a loop that `collects`: its value is a list of the values of its body. An inner loop
    of the same comprehension stands in a `spread`. One that `is_lazy` runs only when its items are taken.
    """

    target: Node | None
    source: Node | None
    body: list[Node]
    collects: bool = False
    is_lazy: bool = False


@dataclass(slots=True, eq=False)
class Handler(Node):
    """An `except` or `catch` clause. With no types it catches everything."""

    types: list[Node]
    name: str | None
    body: list[Node]


@dataclass(slots=True, eq=False)
class Try(Node):
    """`after` holds the `else` and `finally` clauses, which the handlers do not cover.

    The first `else_count` of those statements are the `else` clause's.
    """

    body: list[Node]
    handlers: list[Handler]
    after: list[Node]
    else_count: int = 0


@dataclass(slots=True, eq=False)
class With(Node):
    """Each item is a context manager and the target that receives its value."""

    items: list[tuple[Node, Node | None]]
    body: list[Node]


@dataclass(slots=True, eq=False)
class Block(Node):
    """Several nodes where one is expected. Never at the top level of a file: splice it in there."""

    body: list[Node]


@dataclass(slots=True, eq=False)
class Param(Node):
    """`target` is a `Name`, or `Items` or a `Record` where the parameter is unpacked."""

    target: Node
    type: TypeUse | None = None
    default: Node | None = None
    rest: Literal["", "positional", "keywords"] = ""
    decorators: tuple[Node, ...] = ()


@dataclass(slots=True, eq=False)
class Function(Node):
    """A function, method, closure or macro. With a `name` it is a declaration; without, a value.

    `start` is that of the first decorator or attribute. `receiver` names the variable that holds the
    instance (`self`, `this`, `cls`, a Go receiver) and is not among `params`. `owner` names the type of
    a method that is written outside its class. `role` is what the language's runners make of the
    function by its name or attributes alone; what a library call or decorator makes of it is an idiom.
    One that is `for_tests` is left out of the product's build. A macro that `repeats` expands once for each
    round of arguments. A test that `gives_verdict` fails by what it returns, as a property does.
    `rewriters` name the macros that may turn it into other code.
    """

    name: Name | None
    params: list[Param]
    body: list[Node]
    decorators: tuple[Node, ...] = ()
    returns: TypeUse | None = None
    receiver: str | None = None
    owner: str | None = None
    static: bool = False
    is_async: bool = False
    role: FunctionRole = ""
    for_tests: bool = False
    repeats: bool = False
    gives_verdict: bool = False
    rewriters: tuple[Node, ...] = ()


@dataclass(slots=True, eq=False)
class Class(Node):
    """A class, struct, enum, interface, trait or type alias. With a `name` it is a declaration.

    Fields are `Assign` nodes of the body, in order. `bases` are superclasses and embedded fields;
    `implements` are interfaces and traits. The kind `type` has no value at run time. `is_suite` says
    that the runner collects its test methods by the class's name alone. `private` holds the private
    members that it declares, wherever in its body. `derives` are the macros that write methods for it.
    """

    name: Name | None
    bases: list[Node]
    body: list[Node]
    decorators: tuple[Node, ...] = ()
    implements: tuple[Node, ...] = ()
    kind: ClassKind = "class"
    constructor: str | None = None
    is_suite: bool = False
    private: frozenset[str] = frozenset()
    derives: tuple[Node, ...] = ()


@dataclass(slots=True, eq=False)
class Namespace(Node):
    """An inline module. It sees the names around it. `for_tests` marks one built only for tests.

    `exports` are the names that it publishes, and None stands for all. `modules` are as in `FileFacts`.
    """

    name: Name
    body: list[Node]
    for_tests: bool = False
    exports: tuple[str, ...] | None = None
    modules: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class Binding(Node):
    """One name that an import brings: the member at `steps` below the module, or the module itself.

    `local` is the name bound, `STAR`, or None where the import is an expression with that value.
    `head` binds the specifier's module, although `steps` is what is imported (`import a.b.c`).
    `modules` says that each step names a module, whatever else its owner has of that name.
    `guessed` says that the true local name is the module's own, known only once it is resolved.
    `reexport` marks a `STAR` whose names become exports of this file.
    """

    local: str | None
    steps: tuple[Name, ...] = ()
    type_only: bool = False
    head: bool = False
    guessed: bool = False
    reexport: bool = False
    modules: bool = False


@dataclass(slots=True, eq=False)
class Import(Node):
    """An import, as a statement or an expression. With no bindings it is there for its side effects.

    `specifier` is the module as written, placed at its name. The kind `child` declares a module of
    the same unit (`mod x;`), `path` names a source file (`#[path]`, `include!`) and `link` binds
    a symbol past the compiler's checks (`go:linkname`). `lexical` says that the specifier may be a name
    in scope, which then wins (the head of a Rust path).
    """

    specifier: Name
    bindings: list[Binding]
    kind: ImportKind = "module"
    lexical: bool = False


@dataclass(slots=True, eq=False)
class Comment(Node):
    """A comment or docstring, as written.

    For an `audit:` directive that is `alone` on its line, `covers` is where the statement, declaration or
    test after it ends; otherwise it equals `end`.
    """

    text: str
    alone: bool
    covers: int
    docstring: bool = False


@dataclass(slots=True, eq=False)
class Problem(Node):
    """Why a file was not read in full, as a lowercase clause."""

    reason: str


@dataclass(slots=True, eq=False)
class Unshown(Node):
    """Code that may give its module names which the source does not show. `reason` is a lowercase clause.

    `names` are those that it may give, and None stands for any. Its `mentions` include the name or the module of
    whatever it may re-export, and are None where that cannot be told.
    """

    reason: str
    names: frozenset[str] | None
    mentions: frozenset[str] | None


@dataclass(slots=True, eq=False)
class FileFacts:
    """All that is known of one file.

    `exports` maps each name that the file publishes on purpose to its top-level name in `body`; a front
    end invents a name for an anonymous or re-exported value. `hidden` holds top-level names that can be
    imported but are left out of the published surface (`__all__`, `#[doc(hidden)]`). `private` holds
    every private name that the file declares: members of its classes and objects, and top-level names.
    `tags` are the positive build tags, and `package` is the package clause. `modules` are the submodules that it
    declares as public and does not hide.
    """

    body: list[Node] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    exports: dict[str, str] = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()
    private: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    package: str = ""
    problem: Problem | None = None
    modules: tuple[str, ...] = ()
    unshown: tuple[Unshown, ...] = ()


_FIELDS: dict[type[Node], tuple[str, ...]] = {}


def fields_of(node: Node) -> tuple[str, ...]:
    """The names of a node's fields, without its position."""
    kind = type(node)
    if kind not in _FIELDS:
        _FIELDS[kind] = tuple(node.__dataclass_fields__)[2:]
    return _FIELDS[kind]


def walk(*roots: Node) -> Iterator[Node]:
    """The given nodes and all below them, parents first and in the order of their fields."""
    pending: list[Any] = list(reversed(roots))
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind is Name or kind is Const:
            yield item
        elif kind is list or kind is tuple:
            pending += reversed(item)
        elif isinstance(item, Node):
            yield item
            pending += [getattr(item, name) for name in reversed(fields_of(item))]

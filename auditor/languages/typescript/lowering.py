"""The state of one file's lowering, and the tables that send each kind of syntax to its function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from sys import intern
from typing import TypeVar

from tree_sitter import Node as Syntax

from auditor.languages.typescript.names import looks_private
from auditor.model.facts import Block, Const, Name, Node, Op

Expression = Callable[["Lowering", Syntax], Node]
Statement = Callable[["Lowering", Syntax], list[Node]]
_E = TypeVar("_E", bound=Expression)
_S = TypeVar("_S", bound=Statement)

_EXPRESSIONS: dict[str, Expression] = {}
_STATEMENTS: dict[str, Statement] = {}
_COMMENTS = frozenset({"comment", "html_comment", "hash_bang_line"})

# Fields that databases and wire formats dictate. Writing one in data does not declare a private member.
_WIRE_NAMES = frozenset({"_id", "_rev", "__v", "__typename", "_links", "_embedded", "_count", "_meta"})


def expression(*kinds: str) -> Callable[[_E], _E]:
    def register(lower: _E) -> _E:
        _EXPRESSIONS.update(dict.fromkeys(kinds, lower))
        return lower

    return register


def statement(*kinds: str) -> Callable[[_S], _S]:
    def register(lower: _S) -> _S:
        _STATEMENTS.update(dict.fromkeys(kinds, lower))
        return lower

    return register


def parts(node: Syntax) -> list[Syntax]:
    """The named children, without comments and skipped text."""
    return [child for child in node.named_children if not child.is_extra]


def tokens(node: Syntax) -> set[str]:
    """The kinds of all children, for finding keywords."""
    return {child.type for child in node.children}


class Lowering:
    """`before` and `after` collect what has no place inside the current statement: type arguments and
    the defaults of patterns. `loaders` are the names of `require`. `depth` counts the enclosing scopes.
    """

    __slots__ = ("after", "before", "depth", "exports", "loaders", "private", "salvaged", "source")

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.exports: dict[str, str] = {}
        self.private: set[str] = set()
        self.loaders = {"require"}
        self.before: list[Node] = []
        self.after: list[Node] = []
        self.salvaged: set[int] = set()
        self.depth = 0

    def text(self, node: Syntax) -> str:
        return intern(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace"))

    def name(self, node: Syntax) -> Name:
        start, end = node.start_byte, node.end_byte
        return Name(start, end, intern(self.source[start:end].decode("utf-8", "replace")))

    def value(self, node: Syntax) -> Node:
        return _EXPRESSIONS.get(node.type, _other)(self, node)

    def values(self, node: Syntax) -> list[Node]:
        find = _EXPRESSIONS.get
        return [find(kind, _other)(self, part) for part in node.named_children if (kind := part.type) not in _COMMENTS]

    def field(self, node: Syntax, name: str) -> Node:
        """The value of a child that only broken code lacks."""
        child = node.child_by_field_name(name)
        if child is None:
            return Op(node.end_byte, node.end_byte, "other", [])
        return _EXPRESSIONS.get(child.type, _other)(self, child)

    def optional(self, node: Syntax, name: str) -> Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.value(child)

    def key(self, node: Syntax | None) -> Node:
        """A property's name: a `Const` unless it is computed."""
        if node is None:
            return Op(0, 0, "other", [])
        # In `{ default as x }`, the grammar of JavaScript has a keyword where that of TypeScript has a name.
        if node.type.endswith(("identifier", "identifier_pattern", "default")):
            return Const(node.start_byte, node.end_byte, self.text(node))
        return self.value(node)

    def label(self, node: Syntax | None) -> Name | None:
        """A name that may be written as a string."""
        key = self.key(node)
        return Name(key.start, key.end, str(key.value)) if isinstance(key, Const) else None

    def note_field(self, name: object) -> None:
        """Record a field of an object or an interface, if it is spelled as private."""
        if isinstance(name, str) and name[:1] == "_" and looks_private(name) and name not in _WIRE_NAMES:
            self.private.add(name)

    def statements(self, nodes: Iterable[Syntax]) -> list[Node]:
        outer = self.before, self.after
        self.before, self.after = [], []
        before, after = self.before, self.after
        body: list[Node] = []
        for node in nodes:
            kind = node.type
            if kind in _COMMENTS:
                continue
            lower = _STATEMENTS.get(kind)
            lowered = lower(self, node) if lower else [self.value(node)]
            if before or after:
                lowered = before + lowered + after
                before.clear()
                after.clear()
            body += lowered
        self.before, self.after = outer
        return body

    def block(self, node: Syntax, name: str) -> list[Node]:
        child = node.child_by_field_name(name)
        return [] if child is None else self.statements((child,))


def _other(cx: Lowering, node: Syntax) -> Node:
    if node.type in _STATEMENTS:
        return Block(node.start_byte, node.end_byte, cx.statements((node,)))
    return Op(node.start_byte, node.end_byte, "other", cx.values(node))

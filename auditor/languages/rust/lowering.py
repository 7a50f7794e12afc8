"""The state that the lowering of one file shares, and the dispatch on syntax nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import TYPE_CHECKING

from tree_sitter import Node as Syntax

from auditor.languages.rust.grammar import parse, parts
from auditor.languages.syntax import too_deep
from auditor.model.facts import Block, Import, Name, Node, Op, TypeUse

if TYPE_CHECKING:
    from auditor.languages.rust.matchers import Arm

Handler = Callable[["Lowering", Syntax], Node]


@dataclass(slots=True)
class InlineModule:
    """`folder` is where its `mod x;` files lie, and `items` are the names that it defines itself."""

    folder: str
    items: set[str]


@dataclass(slots=True)
class File:
    """`spelled` is the source as the parser should see it: as long, but with awkward tokens overwritten.

    Names are always read from `source`, so `$x` keeps its name although it was parsed as `_x`.
    """

    source: bytes
    spelled: bytearray
    handlers: Mapping[str, Handler]
    exports: dict[str, str] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)
    modules: list[InlineModule] = field(default_factory=list)
    owner: str | None = None
    in_function: bool = False
    macros: dict[str, list[Arm]] = field(default_factory=dict)
    # Types that the current statement names where the facts have no place for one, as in a turbofish.
    mentions: list[Node] = field(default_factory=list)
    # By offset: metavariables that stand for a whole repetition, and the strategies of `proptest!` parameters.
    spreads: set[int] = field(default_factory=set)
    defaults: dict[int, Node] = field(default_factory=dict)
    # Rust keeps modules apart from values and the facts do not, so clashes are settled at the end.
    declared: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    module_heads: list[Name] = field(default_factory=list)
    lexical_imports: list[Import] = field(default_factory=list)


class Lowering:
    """Lowers the nodes of one tree: the file's, or that of a fragment whose offsets are `base` too low."""

    __slots__ = ("base", "file")

    def __init__(self, file: File, base: int = 0) -> None:
        self.file = file
        self.base = base

    def lower(self, node: Syntax) -> Node:
        handler = self.file.handlers.get(node.type)
        if handler is not None:
            return handler(self, node)
        return Op(*self.span(node), "other", self.each(node))

    def each(self, node: Syntax) -> list[Node]:
        return [self.lower(child) for child in parts(node)]

    def optional(self, node: Syntax, name: str) -> Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.lower(child)

    def child(self, node: Syntax, name: str) -> Node:
        """A field that only broken code lacks."""
        return self.optional(node, name) or Op(*self.span(node), "other", [])

    def block(self, node: Syntax, name: str) -> list[Node]:
        return spliced(self.optional(node, name))

    def span(self, node: Syntax) -> tuple[int, int]:
        return node.start_byte + self.base, node.end_byte + self.base

    def raw(self, node: Syntax) -> bytes:
        return self.file.source[node.start_byte + self.base : node.end_byte + self.base]

    def text(self, node: Syntax) -> str:
        return self.raw(node).decode("utf-8", "replace")

    def name(self, node: Syntax) -> Name:
        start, end = node.start_byte + self.base, node.end_byte + self.base
        written = self.file.source[start:end].decode("utf-8", "replace").removeprefix("r#")
        if written == "Self":
            written = self.file.owner or written
        return Name(start, end, intern(written))

    def mention(self, names: list[Node]) -> None:
        if names:
            self.file.mentions.append(TypeUse(names[0].start, names[-1].end, None, names))

    def fragment(
        self, before: bytes, start: int, end: int, after: bytes, tolerant: bool = False
    ) -> tuple[Lowering, Syntax] | None:
        """Parse a stretch of the file inside a wrapper, to the one construct that they make, if they do."""
        root = parse(b"%s%s\n%s" % (before, self.file.spelled[start:end], after))
        if (root.has_error and not tolerant) or root.named_child_count != 1 or too_deep(root):
            return None
        node = root.named_children[0]
        if node.type == "expression_statement":
            node = node.named_children[0]
        return Lowering(self.file, start - len(before)), node


def spliced(node: Node | None) -> list[Node]:
    if node is None:
        return []
    return node.body if isinstance(node, Block) else [node]


def joined(start: int, end: int, nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Block(start, end, nodes)

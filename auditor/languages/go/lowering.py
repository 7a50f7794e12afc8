"""The base of the lowering: dispatch, error recovery and types."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from sys import intern
from typing import Any, ClassVar

from tree_sitter import Node as Syntax

from auditor.languages.go.scopes import Scopes
from auditor.languages.syntax import error_nodes
from auditor.model.facts import Attr, Block, Name, Node, Op, TypeUse

BUILTIN_TYPES = frozenset(
    {"any", "bool", "byte", "comparable", "complex64", "complex128", "error", "float32", "float64", "rune", "string"}
    | {sign + "int" + bits for sign in ("", "u") for bits in ("", "8", "16", "32", "64")}
    | {"uintptr"}
)
_FUNCTIONS = frozenset({"function_declaration", "method_declaration", "func_literal"})
_SCOPED = _FUNCTIONS | {
    "block", "if_statement", "for_statement", "expression_switch_statement", "type_switch_statement", "select_statement"
}  # fmt: skip
_WRAPPERS = frozenset({"pointer_type", "parenthesized_type", "generic_type"})


def parts(node: Syntax | None) -> list[Syntax]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def named_in(node: Syntax, field: str) -> list[Syntax]:
    """The children in a field, without the commas that the grammar counts among them."""
    return [child for child in node.children_by_field_name(field) if child.is_named]


def core_type(node: Syntax | None) -> Syntax | None:
    """A type without its pointers, parentheses and type arguments."""
    while node and node.type in _WRAPPERS:
        node = next(iter(parts(node)), None)
    return node


def other(node: Syntax, operands: Iterable[Node] = ()) -> Op:
    return Op(node.start_byte, node.end_byte, "other", list(operands))


def group(node: Syntax, body: list[Node]) -> Node:
    return body[0] if len(body) == 1 else Block(node.start_byte, node.end_byte, body)


def splice(node: Node, into: list[Node]) -> None:
    if type(node) is Block:
        for inner in node.body:
            splice(inner, into)
    else:
        into.append(node)


class Lowering:
    """Lowers one file. A method `on_<kind>` of a subclass handles that kind of syntax node."""

    _handlers: ClassVar[dict[str, Callable[[Any, Syntax], Node]]] = {}

    def __init_subclass__(cls) -> None:
        cls._handlers = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, source: bytes, broken: bool) -> None:
        self.source = source
        self._broken = broken
        self._recovered: set[int] = set()
        # The variables declared so far. Only they tell `table[key](x)` from `f[T](x)`.
        self.variables: set[str] = set()
        self.scopes = Scopes()

    def lower(self, node: Syntax) -> Node:
        kind = node.type
        handler = self._handlers.get(kind)
        if handler and kind in _SCOPED:
            with self.scopes.inner(is_function=kind in _FUNCTIONS):
                lowered = handler(self, node)
        else:
            lowered = handler(self, node) if handler else self._anything(node)
        if self._broken and node.has_error:
            # Handlers pick children by field, which passes over what the parser skipped between them.
            self._recovered.add(node.id)
            skipped = [error for error in error_nodes(node) if error.is_error and error.id not in self._recovered]
            return group(node, [*map(self.lower, skipped), lowered])
        return lowered

    def _anything(self, node: Syntax) -> Node:
        if node.type.endswith("_type") or node.type == "type_identifier":
            return self.type_use(node)
        return other(node, self.each(node))

    def each(self, node: Syntax | None) -> list[Node]:
        return [self.lower(child) for child in parts(node)]

    def field(self, node: Syntax, name: str) -> Node:
        child = node.child_by_field_name(name)
        return self.lower(child) if child else other(node)

    def block(self, nodes: Iterable[Syntax | None]) -> list[Node]:
        body: list[Node] = []
        for node in nodes:
            if node:
                splice(self.lower(node), body)
        return body

    def text(self, node: Syntax | None) -> str:
        return intern(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")) if node else ""

    @staticmethod
    def written(name: Name) -> str:
        """A name as the source has it, whatever its scope has made of it."""
        return name.id.partition("'")[0]

    def name(self, node: Syntax) -> Name:
        start, end = node.start_byte, node.end_byte
        return Name(start, end, intern(self.source[start:end].decode("utf-8", "replace")))

    def named_type(self, node: Syntax | None) -> Node | None:
        """The `Name` or `Attr` of the type's core, if that has a name."""
        core = core_type(node)
        if core is None:
            return None
        if core.type == "qualified_type" and (package := core.child_by_field_name("package")):
            return Attr(core.start_byte, core.end_byte, self.name(package), self.text(core.child_by_field_name("name")))
        return self.name(core) if core.type == "type_identifier" else None

    def mentioned(self, *nodes: Syntax | None) -> list[Node]:
        """Every name in the types and in the lengths of their arrays, but for the predeclared types."""
        found: list[Node] = []
        lengths: set[int] = set()
        pending = [node for node in reversed(nodes) if node]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in ("type_identifier", "qualified_type"):
                name = self.named_type(node)
                if name and not is_builtin(name):
                    found.append(name)
            elif kind in ("identifier", "selector_expression") and node.id in lengths:
                found.append(self.lower(node))
            elif not node.is_error:
                children = node.named_children
                pending.extend(reversed(children))
                if kind == "array_type" or node.id in lengths:
                    lengths.update(child.id for child in children if not child.type.endswith("_type"))
        return found

    def type_use(self, node: Syntax) -> TypeUse:
        main = self.named_type(node)
        others = [name for name in self.mentioned(node) if main is None or name.start != main.start]
        return TypeUse(node.start_byte, node.end_byte, main, others)

    def annotation(self, node: Syntax) -> TypeUse | None:
        written = node.child_by_field_name("type")
        return self.type_use(written) if written else None

    def uses(self, *nodes: Syntax | None) -> list[Node]:
        """A block that mentions the types, which is empty if they name nothing."""
        return as_types(self.mentioned(*nodes))


def as_types(names: list[Node]) -> list[Node]:
    return [TypeUse(names[0].start, names[-1].end, None, names)] if names else []


def is_builtin(name: Node) -> bool:
    return isinstance(name, Name) and name.id in BUILTIN_TYPES

"""What the lowering of a Go file remembers: its scopes, and the errors that it has been through."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, Lowering, Table, group
from auditor.languages.syntax import error_nodes
from auditor.model import facts as f

# Idioms know `err` by its name, and it is always read straight after it is set.
_NEVER_RENAMED = frozenset({f.DISCARD, "err"})
_BODY_DEPTH = 1


class GoLowering(Lowering):
    """Facts have no block scopes, so a variable that hides another for only part of a function is renamed."""

    def __init__(self, source: bytes, table: Table, broken: bool) -> None:
        super().__init__(source, table)
        self.scopes: list[dict[str, str]] = [{}]
        """What each name that the file has declared so far is called in the facts. The innermost scope is last."""
        self.depth = 0
        """How many blocks are open in the current function."""
        self.variables: set[str] = set()
        """The variables declared so far. Only they tell `table[key](x)` from `f[T](x)`."""
        self.results: list[f.Name] = []
        """The named results of the current function."""
        self.iota = 0
        self.recovered: set[int] = set()
        """The nodes with syntax errors that have been lowered."""
        if broken:
            self.handlers = {kind: _recovering(handler) for kind, handler in table.values.items()}

    def statement(self, node: Syntax) -> list[f.Node]:
        return _flattened(self.lower(node))

    def variable(self, node: Syntax) -> f.Node:
        name = self.name(node)
        for scope in reversed(self.scopes):
            if name.id in scope:
                name.id = scope[name.id]
                break
        return name

    def declare(self, targets: Sequence[f.Node]) -> None:
        own = self.scopes[-1]
        for target in targets:
            if isinstance(target, f.Name):
                written = written_name(target)
                if written not in own:
                    own[written] = f"{written}'{target.start}" if self._would_hide(written) else written
                target.id = own[written]
                self.variables.add(target.id)

    def _would_hide(self, name: str) -> bool:
        return self.depth > _BODY_DEPTH and name not in _NEVER_RENAMED and any(name in scope for scope in self.scopes)


def scoped(inner: Handler, is_function: bool = False) -> Handler:
    """The table entry of a construct that opens a scope."""

    def handler(cx: GoLowering, node: Syntax) -> f.Node:
        outer = cx.depth
        cx.depth = 0 if is_function else outer + 1
        cx.scopes.append({})
        lowered = inner(cx, node)
        cx.scopes.pop()
        cx.depth = outer
        return lowered

    return handler


def _recovering(inner: Handler) -> Handler:
    """A table entry for a broken file. Handlers pick children by field, and miss what the parser skipped between."""

    def handler(cx: GoLowering, node: Syntax) -> f.Node:
        lowered = inner(cx, node)
        if not node.has_error:
            return lowered
        cx.recovered.add(node.id)
        skipped = [error for error in error_nodes(node) if error.is_error and error.id not in cx.recovered]
        return group(node, [*map(cx.lower, skipped), lowered])

    return handler


def written_name(name: f.Name) -> str:
    """A name as the source has it, whatever its scope has made of it."""
    return name.id.partition("'")[0]


def named_in(node: Syntax, field: str) -> list[Syntax]:
    """The children in a field, without the commas that the grammar counts among them."""
    return [child for child in node.children_by_field_name(field) if child.is_named]


def _flattened(node: f.Node) -> list[f.Node]:
    if type(node) is not f.Block:
        return [node]
    body: list[f.Node] = []
    for inner in node.body:
        if type(inner) is f.Block:
            body += _flattened(inner)
        else:
            body.append(inner)
    return body

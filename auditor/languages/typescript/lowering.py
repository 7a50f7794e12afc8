"""What the lowering of a TypeScript or JavaScript file remembers."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Lowering, Table
from auditor.languages.typescript.names import looks_private
from auditor.model import facts as f

# Fields that databases and wire formats dictate. Writing one in data does not declare a private member.
_WIRE_NAMES = frozenset({"_id", "_rev", "__v", "__typename", "_links", "_embedded", "_count", "_meta"})


_USING = (b"using ", b"await using ")


def _resources(lowered: list[f.Node]) -> list[tuple[f.Node, f.Node | None]]:
    """The value and the name of each declaration."""
    return [(node.value, node.target) for node in lowered if type(node) is f.Assign and node.declares and node.value]


def tokens(node: Syntax) -> set[str]:
    """The kinds of all children, for finding keywords."""
    return {child.type for child in node.children}


class ScriptLowering(Lowering):
    def __init__(self, source: bytes, table: Table) -> None:
        super().__init__(source, table)
        self.exports: dict[str, str] = {}
        self.private: set[str] = set()
        self.loaders = {"require"}
        """The names of `require`."""
        self.before: list[f.Node] = []
        """Types that the current statement names where facts have no place for one. They go before it."""
        self.after: list[f.Node] = []
        """The defaults of the patterns in the current statement. They go after it."""
        self.salvaged: set[int] = set()
        """The syntax errors whose contents have been lowered."""
        self.depth = 0
        """How many scopes are open."""

    def parts(self, node: Syntax | None) -> list[Syntax]:
        """The named children, without comments and skipped text."""
        return [] if node is None else [child for child in node.named_children if not child.is_extra]

    def key(self, node: Syntax | None) -> f.Node:
        """A property's name: a `Const` unless it is computed."""
        if node is None:
            return f.Op(0, 0, "other", [])
        # In `{ default as x }`, the grammar of JavaScript has a keyword where that of TypeScript has a name.
        if node.type.endswith(("identifier", "identifier_pattern", "default")):
            return f.Const(node.start_byte, node.end_byte, self.text(node))
        return self.lower(node)

    def label(self, node: Syntax | None) -> f.Name | None:
        """A name that may be written as a string."""
        key = self.key(node)
        return f.Name(key.start, key.end, str(key.value)) if isinstance(key, f.Const) else None

    def note_field(self, name: object) -> None:
        """Record a field of an object or an interface, if it is spelled as private."""
        if isinstance(name, str) and name[:1] == "_" and looks_private(name) and name not in _WIRE_NAMES:
            self.private.add(name)

    def statements(self, nodes: list[Syntax]) -> list[f.Node]:
        outer = self.before, self.after
        whole: list[f.Node] = []
        body = whole
        for node in nodes:
            if node.kind_id not in self.table.trivia:
                self.before, self.after = [], []
                lowered = self.statement(node)
                if self.depth and self.source.startswith(_USING, node.start_byte) and (held := _resources(lowered)):
                    rest = f.With(node.start_byte, nodes[-1].end_byte, held, self.after)
                    body += [*self.before, rest]
                    body = rest.body  # What a `using` declares is disposed of when its block ends.
                elif body is not whole and node.type.endswith("function_declaration"):
                    whole += self.before + lowered  # Code above the `using` can call it.
                else:
                    body += self.before + lowered + self.after
        self.before, self.after = outer
        return whole

    def statement(self, node: Syntax) -> list[f.Node]:
        """A `Block` is left whole, since the `a, b` in the head of a loop is one value."""
        handler = self.table.statements.get(node.kind_id)
        return [self.lower(node)] if handler is None else handler(self, node)

"""What the lowering of a Rust file remembers."""

from __future__ import annotations

from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Lowering, Table
from auditor.languages.rust.grammar import parse
from auditor.languages.syntax import too_deep
from auditor.model import facts as f

if TYPE_CHECKING:
    from auditor.languages.rust.matchers import Arm


class InlineModule(NamedTuple):
    """`folder` is where its `mod x;` files lie, and `items` are the names that it defines itself.

    `exports` and `modules` are those of its `Namespace`.
    """

    folder: str
    items: set[str]
    exports: list[str]
    modules: list[str]


class RustLowering(Lowering):
    def __init__(self, source: bytes, table: Table, spelled: bytearray) -> None:
        super().__init__(source, table)
        self.spelled = spelled
        """The source as the parser should see it: as long, but with awkward tokens overwritten, as `$x` by `_x`."""
        self.exports: dict[str, str] = {}
        self.hidden: set[str] = set()
        self.public_modules: list[str] = []
        self.unshown: list[f.Unshown] = []
        self.modules: list[InlineModule] = []
        self.owner: str | None = None
        """The type that `Self` stands for."""
        self.in_function = False
        self.in_macro = False
        self.is_wrapped = False
        """Whether the items are the arguments of a macro, which may add attributes to them."""
        self.macros: dict[str, list[Arm]] = {}
        self.macro_texts: dict[str, str] = {}
        self.mentions: list[f.Node] = []
        """Types that the current statement names where the facts have no place for one, as in a turbofish."""
        self.spreads: set[int] = set()
        """The offsets of the metavariables that stand for a whole repetition."""
        self.defaults: dict[int, f.Node] = {}
        """The strategies of `proptest!` parameters, by the offset where the parameter ends."""
        # Rust keeps modules apart from values and the facts do not, so clashes are settled at the end.
        self.declared: set[str] = set()
        self.functions: set[str] = set()
        self.variables: set[str] = set()
        self.module_heads: list[f.Name] = []
        self.lexical_imports: list[f.Import] = []

    def name(self, node: Syntax) -> f.Name:
        start, end = node.start_byte, node.end_byte
        written = intern(self.source[start:end].decode("utf-8", "replace").removeprefix("r#"))
        if written.startswith("[<"):
            written = "".join(written[2:-2].split())
        return f.Name(start, end, self.owner if written == "Self" and self.owner else written)

    def export(self, name: str) -> None:
        if self.modules:
            self.modules[-1].exports.append(name)
        else:
            self.exports[name] = name

    def mention(self, names: list[f.Node]) -> None:
        if names:
            self.mentions.append(f.TypeUse(names[0].start, names[-1].end, None, names))

    def fragment(self, before: bytes, span: tuple[int, int], after: bytes, tolerant: bool = False) -> Syntax | None:
        """Parse a stretch of the file inside a wrapper, to the one construct that they make, if they do.

        Its nodes have the file's offsets, so their own `text` is wrong: read them with `raw`.
        """
        start, end = span
        root = parse(before + self.spelled[start:end] + b"\n" + after, start - len(before))
        if (root.has_error and not tolerant) or root.named_child_count != 1 or too_deep(root):
            return None
        node = root.named_children[0]
        return node.named_children[0] if node.type == "expression_statement" else node

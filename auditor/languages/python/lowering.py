"""What the lowering of a Python file remembers, and how it reads a suite of statements."""

from __future__ import annotations

from typing import Literal

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Lowering, Table
from auditor.languages.syntax import error_nodes
from auditor.model import facts as f

_ENUMS = ("Enum", "IntEnum", "StrEnum", "ReprEnum", "Flag", "IntFlag", "TextChoices", "IntegerChoices")


class Scope:
    """A module, class or function. `attributes` gathers what the methods of a class assign on their `receiver`."""

    def __init__(
        self, kind: Literal["module", "class", "function"], receiver: str | None, attributes: set[str]
    ) -> None:
        self.kind = kind
        self.receiver = receiver
        self.attributes = attributes
        self.outer_names: set[str] = set()
        """The names that it declares `global` or `nonlocal`."""


class PythonLowering(Lowering):
    def __init__(self, source: bytes, table: Table, is_package: bool) -> None:
        super().__init__(source, table)
        self.is_package = is_package
        self.scope = Scope("module", None, set())
        self.type_only = False
        """Whether the current statement is under `if TYPE_CHECKING`."""
        self.casts: set[str] = set()
        """How the file spells `typing.cast`."""
        self.class_kinds: dict[str, f.ClassKind] = dict.fromkeys(_ENUMS, "enum")
        """The names of the bases that make a class an enum or a mere type."""
        self.class_kinds.update({"Protocol": "type", "TypedDict": "type"})
        self.docstrings: list[f.Comment] = []
        self.private: set[str] = set()
        """The private members of all classes."""
        self.republished: set[int] = set()
        """The start of each binding written `x as x`."""
        self.obsolete: int | None = None
        """Where the first Python 2 statement is. The grammar accepts those."""
        self.misplaced: int | None = None
        """Where indentation first looks wrong. The grammar accepts much of that too."""
        self._salvaged: set[tuple[int, int]] = set()

    def suite(self, node: Syntax | None, documented: bool = False) -> list[f.Node]:
        """The statements of a module or block. If it is `documented`, a string at its head is a docstring."""
        if node is None:
            return []
        if self.misplaced is None and not node.named_child_count and node.type == "block":
            self.misplaced = node.start_byte
        lines = self.parts(node)
        if documented and lines and self._take_docstring(lines[0]):
            del lines[0]
        body: list[f.Node] = []
        broken = node.has_error
        margin = b"\n" + self._margin(lines[0]) if len(lines) > 1 else b""
        for line in lines:
            if not self.source.endswith(margin, 0, line.start_byte):
                self._check_margin(line, margin[1:])
            body += self.statement(line)
            if broken:
                body += self._salvage(line)
        return body

    def skipped(self, error: Syntax) -> list[f.Node]:
        self._salvaged.add(error.byte_range)
        return self.suite(error)

    def _salvage(self, node: Syntax) -> list[f.Node]:
        """The contents of syntax errors in places where the lowering of their parent does not look."""
        errors = [error for error in error_nodes(node) if error.is_error and error.byte_range not in self._salvaged]
        return [found for error in errors for found in self.skipped(error)]

    def _check_margin(self, line: Syntax, expected: bytes) -> None:
        margin = self._margin(line)
        if self.misplaced is None and margin != expected and not margin.strip():
            self.misplaced = line.start_byte

    def _margin(self, line: Syntax) -> bytes:
        start = line.start_byte
        return self.source[self.source.rfind(b"\n", 0, start) + 1 : start]

    def _take_docstring(self, line: Syntax) -> bool:
        string = line.child(0) if line.type == "expression_statement" and line.child_count == 1 else None
        if string is None or string.type not in ("string", "concatenated_string"):
            return False
        if not isinstance(self.lower(string), f.Const):
            return False
        text, end = self.raw(string).decode("utf-8", "replace"), string.end_byte
        self.docstrings.append(f.Comment(string.start_byte, end, text, True, end, docstring=True))
        return True

"""Changing a test by the byte ranges of its tree-sitter nodes, for languages whose blocks have braces."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from tree_sitter import Node

from auditor.languages.planting import Body, Change, Span
from auditor.model.text import Source


def outermost(root: Node, extent: Span, kinds: Collection[str]) -> Iterator[Node]:
    """The nodes of these kinds that lie within the extent and in no other of them, in source order."""
    start, end = extent
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in kinds and start <= node.start_byte and node.end_byte <= end:
            yield node
        else:
            pending += [child for child in reversed(node.children) if child.start_byte < end and start < child.end_byte]


def statements_of(block: Node, shift: int = 0) -> list[Span]:
    children = (child for child in block.named_children if not child.type.endswith("comment"))
    return [(child.start_byte + shift, child.end_byte + shift) for child in children]


class RangeBody(Body):
    """New imports go on the line after the offset `imports_at`, and new declarations at `declarations_at`."""

    def __init__(
        self, source: Source, statements: Sequence[Span], imports_at: int | None, declarations_at: int | None = None
    ) -> None:
        self.source = source
        self.statements = statements
        self._declarations_at = len(source.data) if declarations_at is None else declarations_at
        self._imports_at = self._declarations_at if imports_at is None else self._next_line(imports_at)

    def rewrite(self, change: Change) -> bytes:
        code, data = change.code, self.source.data
        at = self.statements[change.position][0]
        before = data[self._line_start(at) : at]
        indent = before[: len(before) - len(before.lstrip())].decode()
        # Whole lines are added where they can be, so that the statement which follows is left as it is.
        added = (at, at, "".join(line + self.newline + indent for line in code.statements))
        if not before.strip():
            added = self._lines(at - len(before), [indent + line for line in code.statements])
        splices = [
            added,
            self._lines(self._imports_at, code.imports),
            self._lines(self._declarations_at, code.declarations),
            *((*self._widened(self.statements[index]), "") for index in change.dropped),
            *((*span, text) for span, text in change.expressions.items()),
        ]
        pieces, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [data[done:start], text.encode()]
            done = max(done, end)
        return b"".join([*pieces, data[done:]])

    def _lines(self, at: int, lines: Sequence[str]) -> tuple[int, int, str]:
        opening = self.newline if lines and at != self._line_start(at) else ""
        return at, at, opening + "".join(line + self.newline for line in lines)

    def _line_start(self, at: int) -> int:
        return self.source.starts[self.source.line(at) - 1]

    def _next_line(self, at: int) -> int:
        """Past the end of the line, unless more code follows on it."""
        line = self.source.line(at)
        end = self.source.starts[line] if line < len(self.source.starts) else len(self.source.data)
        rest = self.source.data[at:end].strip()
        return end if not rest or rest.startswith(b"//") else at

    def _widened(self, span: Span) -> Span:
        """With its line endings, if the statement has its lines to itself."""
        start, end = self._line_start(span[0]), self._next_line(span[1])
        around = self.source.data[start : span[0]] + self.source.data[span[1] : end]
        return (start, end) if end != span[1] and not around.strip() else span

"""Changing a Python test with libcst. Only the test is parsed, as libcst is slow on whole files."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from auditor.languages.planting import Body, Change, Span
from auditor.model.facts import FileFacts, Import
from auditor.model.text import Source


def find_body(source: Source, facts: FileFacts, extent: Span) -> PythonBody | None:
    start = source.starts[source.line(extent[0]) - 1]
    end = _line_end(source, extent[1] - 1)
    text = source.text(start, end)
    # A method is parsed inside a block, so that it keeps its indentation and its strings their text.
    opener = "if 1:" + ("\r\n" if "\r\n" in text else "\n") if text[:1].isspace() else ""
    try:
        module = cst.parse_module(opener + text)
    except cst.ParserSyntaxError:
        return None
    function: cst.CSTNode = module.body[0]
    if isinstance(function, cst.If):
        function = function.body.body[0]
    if not isinstance(function, cst.FunctionDef):
        return None
    return PythonBody(source, facts, (start, end), opener, module, function)


def _line_end(source: Source, at: int) -> int:
    line = source.line(at)
    return source.starts[line] if line < len(source.starts) else len(source.data)


def _parse_lines(lines: Sequence[str]) -> tuple[list[cst.BaseStatement], Sequence[cst.EmptyLine]]:
    """The statements, and the comments after the last of them."""
    _, *statements, last = cst.parse_module("\n".join(["pass", *lines, "pass\n"])).body
    return [*statements], last.leading_lines


class _Replacer(cst.CSTTransformer):
    def __init__(self, replacements: dict[cst.CSTNode, cst.CSTNode]) -> None:
        self._replacements = replacements

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        return self._replacements.get(original_node, updated_node)  # type: ignore[return-value]


class PythonBody(Body):
    def __init__(
        self, source: Source, facts: FileFacts, span: Span, opener: str, module: cst.Module, function: cst.FunctionDef
    ) -> None:
        self.source = source
        self._facts = facts
        self._span = span
        self._opener = opener
        self._module = module
        self._suite = function.body
        self._positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        self._skipped = int(function.get_docstring() is not None)
        self.statements = [self._span_of(node) for node in function.body.body[self._skipped :]]

    def _span_of(self, node: cst.CSTNode) -> Span:
        first = self.source.line(self._span[0]) - bool(self._opener)

        def offset(line: int, column: int) -> int:
            start = self.source.starts[min(first + line - 1, len(self.source.starts)) - 1]
            return start + len(self.source.text(start, _line_end(self.source, start))[:column].encode())

        place = self._positions[node]
        return offset(place.start.line, place.start.column), offset(place.end.line, place.end.column)

    def rewrite(self, change: Change) -> bytes:
        replacements: dict[cst.CSTNode, cst.CSTNode] = {self._suite: self._block(change)}
        if change.expressions:
            spans = {self._span_of(node): node for node in self._positions if isinstance(node, cst.BaseExpression)}
            wanted = ((spans[span], text) for span, text in change.expressions.items() if span in spans)
            replacements = {node: cst.parse_expression(text) for node, text in wanted}
        text = self._module.visit(_Replacer(replacements)).code.removeprefix(self._opener)
        if change.code.declarations:
            indent = text[: len(text) - len(text.lstrip())]
            text = text.rstrip("\r\n") + "".join(self.newline + indent + line for line in change.code.declarations)
            text += self.newline
        data, (start, end) = self.source.data, self._span
        return self._with_imports(data[:start] + text.encode() + data[end:], change.code.imports)

    def _block(self, change: Change) -> cst.IndentedBlock:
        suite = self._suite
        if not isinstance(suite, cst.IndentedBlock):
            small = (node for node in suite.body if isinstance(node, cst.BaseSmallStatement))
            lines = [
                cst.SimpleStatementLine([node.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)]) for node in small
            ]
            suite = cst.IndentedBlock(lines)
        body = list(suite.body[: self._skipped])
        comments: list[cst.EmptyLine] = []
        for index, node in enumerate(suite.body[self._skipped :]):
            assert isinstance(node, cst.SimpleStatementLine | cst.BaseCompoundStatement)
            if index == change.position:
                added, trailing = _parse_lines(change.code.statements)
                body += added
                comments += trailing
            comments += node.leading_lines
            if index not in change.dropped:
                body.append(node.with_changes(leading_lines=comments))
                comments = []
        # A comment may cite a claim, so it outlives the statement below it.
        if any(line.comment for line in comments):
            body.append(cst.SimpleStatementLine([cst.Pass()], leading_lines=comments))
        return suite.with_changes(body=body)

    def _with_imports(self, data: bytes, imports: Sequence[str]) -> bytes:
        """After the last top-level import above the test, or else at the end of the file."""
        if not imports:
            return data
        above = (node for node in self._facts.body if isinstance(node, Import) and node.end <= self._span[0])
        ends = [_line_end(self.source, node.end - 1) for node in above]
        at = max(ends, default=len(data))
        opening = "" if data[:at].endswith((b"\n", b"\r")) else self.newline
        added = cst.Module(_parse_lines(imports)[0], default_newline=self.newline).code  # type: ignore[arg-type]
        return data[:at] + (opening + added).encode() + data[at:]

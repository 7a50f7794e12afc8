"""The parser, and ways round the valid code that it rejects and the invalid code that derails it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Range

GRAMMAR = Language(tree_sitter_python.language())

# Tokens only say where to mend or cut a text that failed to parse. The grammar still reads all of it.
_TOKEN = re.compile(
    rb'''(?P<string>"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^\\"\n])*+"?|'(?:\\.|[^\\'\n])*+'?)'''
    rb"|(?P<comment>#[^\n]*)|(?P<generic>\b(?:def|class|type)[ \t]+[\w\x80-\xff]+[ \t]*\[)"
    rb"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<line>\\?\r?\n)|(?P<default>=)|(?P<comma>,)",
    re.DOTALL,
)
_DECLARATION = re.compile(rb"@|(?:async|def|class|import|from)\s")
_IMPORT = re.compile(rb"[ \t]*((?:import[ \t]|from[ \t][^\n(]*(?:\([^()]*\))?)[^\n]*)")


def parse(source: bytes, span: tuple[int, int] | None = None) -> Node:
    """The tree of the text, or of one span of it with offsets that refer to the whole."""
    if span is None:
        return Parser(GRAMMAR).parse(source).root_node
    start, end = span
    return Parser(GRAMMAR, included_ranges=[Range((0, start), (0, end), start, end)]).parse(source).root_node


def mend(source: bytes) -> bytes:
    """The same program at the same offsets, without two things that the grammar rejects.

    They are defaults of type parameters, and lines inside brackets that are indented less than their statement.
    """
    mended = bytearray(source)
    brackets: list[str] = []
    default = None
    for token in _TOKEN.finditer(source):
        kind, (start, end) = token.lastgroup, token.span()
        if brackets == ["generic"]:
            if kind == "default" and default is None:
                default = start
            elif kind in ("comma", "close") and default is not None:
                mended[default:start] = b" " * (start - default)
                default = None
        if kind == "open" or kind == "generic":
            brackets.append(kind)
        elif kind == "close" and brackets:
            brackets.pop()
        elif kind in ("comment", "line") and brackets:
            mended[start:end] = b" " * (end - start)
    return bytes(mended)


def interpreter_accepts(source: bytes) -> bool:
    """A second opinion from this interpreter's own parser, which runs nothing."""
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(source.decode("utf-8", "replace"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _line_starts(source: bytes) -> Iterator[int]:
    yield 0
    yield from (token.end() for token in _TOKEN.finditer(source) if token[0] in (b"\n", b"\r\n"))


def sections(source: bytes) -> list[tuple[int, int]]:
    """The text cut before each top-level declaration, so that an open bracket spoils only one of them."""
    cuts = [0]
    decorated = False
    for start in _line_starts(source):
        if _DECLARATION.match(source, start):
            if start and not decorated:
                cuts.append(start)
            decorated = source.startswith(b"@", start)
    return list(zip(cuts, [*cuts[1:], len(source)], strict=True))


def import_lines(source: bytes) -> list[tuple[int, int]]:
    """The spans outside strings and comments that start like an import statement."""
    return [found.span(1) for start in _line_starts(source) if (found := _IMPORT.match(source, start))]

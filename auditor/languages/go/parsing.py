"""Parses Go, working round the grammar's gaps and keeping a syntax error from spreading."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_go
from tree_sitter import Language, Parser, Range
from tree_sitter import Node as Syntax

from auditor.languages.syntax import syntax_problem
from auditor.model.facts import Problem

GRAMMAR = Language(tree_sitter_go.language())
_ALLOCATION = re.compile(rb"\b(?:new|make)\(")
_BRACKET = re.compile(rb"[()]")
_LONGEST_TYPE = 2000
_METHOD_TYPE_PARAMETERS = re.compile(rb"^func \([^()\n]*\) \w+(\[[^()\n]*\])\(", re.MULTILINE)
_DECLARATION = re.compile(rb"^(?:func|import|type) ", re.MULTILINE)
_GROUPS = frozenset({"const_declaration", "var_spec_list", "type_declaration", "import_spec_list"})


class Parsed(NamedTuple):
    """`pieces` are the trees to lower: the `root` alone or, in a broken file, one for each declaration."""

    root: Syntax
    pieces: list[Syntax]
    problem: Problem | None


def parse(source: bytes) -> Parsed:
    parser = Parser(GRAMMAR)
    # The last declaration needs a line ending, which Go itself supplies.
    text = source if source.endswith(b"\n") else source + b"\n"
    root = parser.parse(text).root_node
    if root.has_error and (patched := _without_gaps(parser, text)) != text:
        text, root = patched, parser.parse(patched).root_node
    problem = syntax_problem(root, _lacks_only_a_terminator)
    if problem:
        problem.start = problem.end = min(problem.start, len(source))
    return Parsed(root, _pieces(parser, text, root) if problem else [root], problem)


def _without_gaps(parser: Parser, text: bytes) -> bytes:
    """A copy of the same length without the forms that the grammar lacks. Names are never read from it.

    The grammar wants a type after `new(`, though Go also takes a value there, and it knows no type
    parameters on a method.
    """
    patched = bytearray(text)
    for found in _METHOD_TYPE_PARAMETERS.finditer(text):
        patched[found.start(1) : found.end(1)] = b" " * len(found[1])
    for found in _ALLOCATION.finditer(text):
        if not _takes_a_type(parser, text, found.start()):
            patched[found.start()] = ord("_")
    return bytes(patched)


def _takes_a_type(parser: Parser, text: bytes, at: int) -> bool:
    """Whether the `new(` or `make(` at this offset is a call that the grammar accepts, taken alone."""
    depth = 0
    for bracket in _BRACKET.finditer(text, at, at + _LONGEST_TYPE):
        depth += 1 if bracket[0] == b"(" else -1
        if depth == 0:
            return not parser.parse(b"var _ = " + text[at : bracket.end()] + b"\n").root_node.has_error
    return False


def _lacks_only_a_terminator(node: Syntax) -> bool:
    """The grammar wants a semicolon before the bracket of `const (a = 1)`, where Go lets it be left out."""
    return node.type in _GROUPS and node.children[-1].type == ")"


def _pieces(parser: Parser, text: bytes, root: Syntax) -> list[Syntax]:
    """Parse each declaration alone, or one unclosed bracket would swallow all that follow it."""
    starts = [0]
    for found in _DECLARATION.finditer(text, 1):
        around = root.descendant_for_byte_range(found.start(), found.end())
        if around is None or around.type not in ("comment", "raw_string_literal_content"):
            starts.append(found.start())
    pieces = []
    for start, end in pairwise([*starts, len(text)]):
        parser.included_ranges = [Range((0, start), (0, end), start, end)]
        pieces.append(parser.parse(text).root_node)
    return pieces

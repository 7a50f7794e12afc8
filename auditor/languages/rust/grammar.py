"""Parsing, and the ways round valid code that the grammar does not know."""

from __future__ import annotations

import re

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

GRAMMAR = Language(tree_sitter_rust.language())

COMMENTS = frozenset({"line_comment", "block_comment"})
TRIVIA = COMMENTS | {"attribute_item"}
PRIMITIVES = frozenset(
    {"bool", "char", "str", "f32", "f64"}
    | {sign + size for sign in "iu" for size in ("8", "16", "32", "64", "128", "size")}
)

# Each `gap` group is overwritten with its filler, in a copy that only the parser sees. Lengths are kept
# and no group holds a quote, so a match inside a string or comment does no harm.
_RESPELLINGS = [
    (re.compile(pattern), filler)
    for pattern, filler in (
        (rb"\b(?P<gap>try|%s)!\s*[(\[{]" % "|".join(sorted(PRIMITIVES)).encode(), b"x"),
        (rb"\b(?P<gap>safe|auto)\s+(?:fn|static|trait)\b", b" "),
        (rb"[(,{|\s](?P<gap>box) +[\w(]", b" "),
        (rb"\bimpl(?:<[^{;]{0,200}>)?\s+(?P<gap>const)\s", b" "),
        (rb"[:+]\s*(?P<gap>~const|\[const\])\s", b" "),
        (rb"(?:\bwhere|,)\s+(?P<gap>\(\))\s*:", b"x"),
        (rb"\bstruct\s+\w+(?:<[^{;(]{0,200}>)?\s+(?P<gap>where\b[^{;\"'/]{0,400});", b" "),
        (rb"\b(?P<gap>trait)\s+\w+(?:<[^{;]{0,200}>)?\s*=", b"type "),
        (rb"\b(?P<gap>dyn)\s*(?:[=.,;)]|:[^:])", b"x"),
    )
]
_FIELD_ATTRIBUTE = re.compile(rb"#\[[^\]\n]{0,200}\](?=\s*(?:ref\s+)?(?:mut\s+)?\w+\s*[:,}])")


def parse(text: bytes, offset: int = 0) -> Node:
    """The tree of a text that starts at this offset of its file."""
    tree = Parser(GRAMMAR).parse(text)
    return tree.root_node_with_offset(offset, (0, 0)) or tree.root_node


def parse_file(source: bytes) -> tuple[Node, bytearray]:
    """The tree, and the text that gave it."""
    spelled = bytearray(source)
    root = parse(source)
    if not root.has_error:
        return root, spelled
    for pattern, filler in _RESPELLINGS:
        for found in pattern.finditer(source):
            start, end = found.span("gap")
            spelled[start:end] = (filler * (end - start))[: end - start]
    # The grammar allows no attribute on a field of a struct pattern.
    for found in _FIELD_ATTRIBUTE.finditer(source):
        node = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if node is not None and node.type == "#":
            spelled[found.start() : found.end()] = b" " * len(found[0])
    return (root if spelled == source else parse(bytes(spelled))), spelled


def is_known_gap(node: Node) -> bool:
    """Whether an error is only an unusual token, such as `~` or `$`, between a macro's balanced brackets."""
    outer = node.parent
    if outer is None or node.is_missing or not outer.type.startswith("token_"):
        return False
    return not any(mark in (node.text or b"") for mark in b'()[]{}"')

"""Parsing, including valid code that the grammars do not know.

Such code is respelled, byte for byte, as code of the same shape that they do know, and parsed again. Every
offset stays the same, so names, strings and operators are still read from the text as it was written.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Tree

from auditor.languages.syntax import error_nodes

_LOADERS = {
    "javascript": tree_sitter_javascript.language,
    "typescript": tree_sitter_typescript.language_typescript,
    "tsx": tree_sitter_typescript.language_tsx,
}
_GRAMMARS = {".ts": ("typescript",), ".mts": ("typescript",), ".cts": ("typescript",), ".tsx": ("tsx",)}
# Flow annotations and legacy decorators in JavaScript mostly read as TypeScript.
_JAVASCRIPT = ("javascript", "tsx")
_PROSE = frozenset({"string_fragment", "comment", "regex_pattern", "jsx_text"})
_TYPE_DECLARATIONS = frozenset({"interface_body", "object_type", "tuple_type", "type_alias_declaration"})


class _Gap(NamedTuple):
    """The pattern's group is overwritten: with `spelling`, padded with `filler`."""

    pattern: re.Pattern[bytes]
    spelling: bytes = b""
    filler: bytes = b" "


_IMPORT = rb"""import\s*\(\s*(?:"[^"\n]*"|'[^'\n]*')\s*(?:,\s*\{[^()]{0,200}\}\s*)?\)"""

# These are misread as comparisons, with no error. Each comes with bytes that a file must hold to have it.
_MISREAD = (
    (b"import(", _Gap(re.compile(rb"typeof\s+(%b)" % _IMPORT), filler=b"$")),
    (b"import(", _Gap(re.compile(rb"(%b)(?=\s*\.(?!then\b|catch\b|finally\b))" % _IMPORT), filler=b"$")),
    (b">`", _Gap(re.compile(rb"(<(?<=[\w)\]]<)[^`=]{1,400}>)`"))),
)
_REJECTED = (
    _Gap(re.compile(rb"export\s+(type)\s*\*")),
    _Gap(re.compile(rb"import\s+(defer(?=\s*\*)|source(?=\s+(?!from\b)[\w$]))")),
    _Gap(re.compile(rb"""(?:from|import)\s*["'][^"'\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]{0,200}\})""")),
    _Gap(re.compile(rb"[<,]\s*(?:/\*[^/]{0,200}/\s*)?(in\s+out|in|out)\s+(?=[A-Z_])")),
    _Gap(re.compile(rb"\b(accessor)[ \t]+[\w$#]")),
    _Gap(re.compile(rb"\b((?:await\s+)?using)[ \t]+[\w$]+\s*(?:[=:]|of\b)"), b"const"),
    # A tagged template may hold an escape that is not valid elsewhere, as in a Windows path.
    _Gap(re.compile(rb"(\\)(?:u(?![\da-fA-F]{4}|\{)|x(?![\da-fA-F]{2}))"), b"/"),
    _Gap(re.compile(rb"\babstract\s+(override)\s")),
    _Gap(re.compile(rb"\b(abstract|unique|using|accessor)\s*[.,:;=<)\]?]"), filler=b"$"),
)
# A bare `&` is refused in JSX, and a NUL anywhere. `|` fits wherever `&` does.
_HARMLESS = bytes.maketrans(b"&\0", b"|\1")


@cache
def _parser(grammar: str) -> Parser:
    return Parser(Language(_LOADERS[grammar]()))


def parse(source: bytes, dialect: str) -> Tree:
    """The tree with the least text in error, of those that the dialect's grammars give."""
    attempts = []
    for grammar in _GRAMMARS.get("." + dialect.rpartition(".")[2], _JAVASCRIPT):
        tree = _parse_as(source, grammar)
        if not tree.root_node.has_error:
            return tree
        attempts.append(tree)
    return min(attempts, key=_damage)


def _damage(tree: Tree) -> int:
    return sum(node.end_byte - node.start_byte + 1 for node in error_nodes(tree.root_node))


def _parse_as(source: bytes, grammar: str) -> Tree:
    parser = _parser(grammar)
    tree = parser.parse(source)
    root = tree.root_node
    gaps = [] if grammar == "javascript" else [gap for sign, gap in _MISREAD if sign in source]
    if root.has_error:
        gaps += _REJECTED
    elif not gaps:
        return tree
    text = bytearray(source.translate(_HARMLESS) if root.has_error else source)
    for pattern, spelling, filler in gaps:
        for match in pattern.finditer(source):
            start, end = match.span(1)
            token = root.descendant_for_byte_range(start, start + 1)
            if token is None or token.type not in _PROSE:
                text[start:end] = spelling.ljust(end - start, filler)
    if text == source:
        return tree
    return min(parser.parse(bytes(text)), tree, key=_damage)


def is_known_gap(error: Node) -> bool:
    """Whether the error is confined to a type, where the grammar lags most and no code can be lost."""
    if error.is_missing and error.type != ";":
        return False
    outer = error.parent
    while outer is not None and outer.type not in _TYPE_DECLARATIONS:
        outer = outer.parent
    return outer is not None and error.start_point.row == error.end_point.row

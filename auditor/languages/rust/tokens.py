"""Token trees: where an argument ends when no grammar says so."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tree_sitter import Node as Syntax

from auditor.languages.rust.grammar import COMMENTS
from auditor.languages.rust.lowering import RustLowering

SEPARATORS = frozenset({",", ";", "=>"})
_BEFORE_CLOSURE = frozenset({"=", ":", "&", "async"})


def inside(tree: Syntax) -> list[Syntax]:
    """The tokens between a tree's brackets."""
    return [token for token in tree.children[1:-1] if token.type not in COMMENTS]


def opener(token: Syntax) -> str:
    """The opening bracket of a tree; empty for any other token."""
    first = token.child(0) if token.type in ("token_tree", "token_tree_pattern") else None
    return "" if first is None else first.type


def pasted(token: Syntax) -> list[Syntax]:
    """The pieces of a name that is written `[<test_ $name>]`, for `paste!` to join; none for any other token."""
    pieces = inside(token) if opener(token) == "[" else []
    return pieces[1:-1] if len(pieces) > 2 and (pieces[0].type, pieces[-1].type) == ("<", ">") else []


def argument_end(
    cx: RustLowering, tokens: Sequence[Syntax], start: int, stops: Collection[str], is_type: bool = False
) -> int:
    """The index of the first of the `stops` that is outside closure parameters and generic arguments."""
    angles = 0
    in_parameters = False
    for at in range(start, len(tokens)):
        kind = tokens[at].type
        if kind == "|":
            before = tokens[at - 1]
            opens = at == start or before.type in _BEFORE_CLOSURE or cx.raw(before) == b"move"
            in_parameters = opens and not in_parameters
        elif kind == "<" and (is_type or angles or (at > start and tokens[at - 1].type == "::")):
            angles += 1
        elif kind in (">", ">>"):
            angles = max(0, angles - len(kind))
        elif kind in stops and not angles and not in_parameters:
            return at
    return len(tokens)


def split(cx: RustLowering, tokens: Sequence[Syntax], stops: Collection[str] = SEPARATORS) -> list[Sequence[Syntax]]:
    pieces = []
    start = 0
    while start < len(tokens):
        end = argument_end(cx, tokens, start, stops)
        if end > start:
            pieces.append(tokens[start:end])
        start = end + 1
    return pieces


def without_attributes(tokens: Sequence[Syntax]) -> Sequence[Syntax]:
    at = 0
    while at < len(tokens) and tokens[at].type == "#":
        at += 3 if at + 1 < len(tokens) and tokens[at + 1].type == "!" else 2
    return tokens[at:]

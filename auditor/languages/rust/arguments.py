"""Reads the tokens handed to a macro or attribute as code."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node as Syntax

from auditor.languages.lowering import joined
from auditor.languages.rust.expressions import argument
from auditor.languages.rust.literals import LITERALS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.paths import reference
from auditor.languages.rust.tokens import SEPARATORS, inside, opener, split, without_attributes
from auditor.languages.syntax import MAX_DEPTH
from auditor.model import facts as f

_WORDS = frozenset({"identifier", "self", "super", "crate", "metavariable"})
Tokens = Sequence[Syntax]


def extent(tokens: Tokens) -> tuple[int, int]:
    return tokens[0].start_byte, tokens[-1].end_byte


def statements(cx: RustLowering, tokens: Tokens) -> f.Node | None:
    """The tokens as the inside of a block, if that is what they are."""
    parsed = cx.fragment(b"{", extent(tokens), b"}") if tokens else None
    if parsed is None:
        return None
    block = cx.lower(parsed)
    block.start, block.end = extent(tokens)
    return block


def _listed(cx: RustLowering, tokens: Tokens) -> list[f.Node] | None:
    """The tokens as an argument list, if that is what they are."""
    if len(tokens) == 1 and (tokens[0].type in LITERALS or tokens[0].type == "identifier"):
        return [cx.lower(tokens[0])]
    parsed = cx.fragment(b"f(", extent(tokens), b");")
    listed = parsed.child_by_field_name("arguments") if parsed else None
    return cx.each(listed) if listed else None


def values(cx: RustLowering, tokens: Tokens) -> list[f.Node]:
    """One node for each argument, whatever separates them."""
    if not tokens:
        return []
    found = _listed(cx, tokens)
    if found is None:
        if any(token.type == "let" or cx.raw(token) == b"let" for token in tokens if not token.child_count):
            found = [block] if (block := statements(cx, tokens)) else None
        if found is None:
            found = [
                value for piece in split(cx, tokens) for value in _piece(cx, piece, whole=len(piece) == len(tokens))
            ]
    return [argument(cx, value) for value in found]


def _piece(cx: RustLowering, tokens: Tokens, whole: bool) -> list[f.Node]:
    if not whole and (found := _listed(cx, tokens)) is not None:
        return found
    halves = split(cx, without_attributes(tokens), SEPARATORS | {":"})
    return [(expression if len(halves) > 1 else _recovered)(cx, half) for half in halves]


def expression(cx: RustLowering, tokens: Tokens) -> f.Node:
    found = _listed(cx, tokens)
    return _recovered(cx, tokens) if found is None else joined(*extent(tokens), found)


def arguments(cx: RustLowering, tokens: Tokens) -> tuple[list[f.Node], dict[str, f.Node]]:
    """Positional arguments, and those written `name = value`."""
    positional: list[f.Node] = []
    keywords: dict[str, f.Node] = {}
    for value in values(cx, tokens):
        match value:
            case f.Assign(target=f.Name(id=key), value=f.Node() as given, declares=False) if key not in keywords:
                keywords[key] = given
            case _:
                positional.append(value)
    return positional, keywords


def _recovered(cx: RustLowering, tokens: Tokens) -> f.Node:
    """Every path, call and literal in tokens that follow a syntax of the macro's own."""
    found: list[f.Node] = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        at += 1
        if token.type in LITERALS:
            found.append(cx.lower(token))
        elif opener(token):
            found.append(f.Items(*token.byte_range, values(cx, inside(token))))
        elif token.type in _WORDS:
            node, at = _chain(cx, tokens, at - 1)
            found.append(node)
    return f.Op(*extent(tokens), "other", found)


def _chain(cx: RustLowering, tokens: Tokens, first: int) -> tuple[f.Node, int]:
    """A path with the calls and fields after it, and the index where they end."""
    limit = min(len(tokens), first + MAX_DEPTH)
    names = [cx.name(tokens[first])]
    at = first + 1
    while at + 1 < limit and tokens[at].type == "::" and tokens[at + 1].type in _WORDS:
        names.append(cx.name(tokens[at + 1]))
        at += 2
    if at + 1 < limit and tokens[at].type == "!" and opener(tokens[at + 1]):
        at += 2
        found = _listed(cx, tokens[first:at])
        node = found[0] if found else reference(cx, names)
    else:
        node = reference(cx, names)
    while at < limit:
        if opener(tokens[at]) == "(":
            node = f.Call(node.start, tokens[at].end_byte, node, values(cx, inside(tokens[at])))
        elif tokens[at].type == "." and at + 1 < limit and tokens[at + 1].type == "identifier":
            at += 1
            node = f.Attr(node.start, tokens[at].end_byte, node, cx.name(tokens[at]).id)
        else:
            break
        at += 1
    return node, at

"""Reads the tokens handed to a macro or attribute as code."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node as Syntax

from auditor.languages.rust.expressions import argument
from auditor.languages.rust.literals import LITERALS
from auditor.languages.rust.lowering import Lowering, joined
from auditor.languages.rust.paths import reference
from auditor.languages.rust.tokens import SEPARATORS, inside, opener, split, without_attributes
from auditor.languages.syntax import MAX_DEPTH
from auditor.model.facts import Assign, Attr, Call, Items, Name, Node, Op

_WORDS = frozenset({"identifier", "self", "super", "crate", "metavariable"})
Tokens = Sequence[Syntax]


def extent(cx: Lowering, tokens: Tokens) -> tuple[int, int]:
    return tokens[0].start_byte + cx.base, tokens[-1].end_byte + cx.base


def statements(cx: Lowering, tokens: Tokens) -> Node | None:
    """The tokens as the inside of a block, if that is what they are."""
    parsed = cx.fragment(b"{", *extent(cx, tokens), b"}") if tokens else None
    if parsed is None:
        return None
    block = parsed[0].lower(parsed[1])
    block.start, block.end = extent(cx, tokens)
    return block


def _listed(cx: Lowering, tokens: Tokens) -> list[Node] | None:
    """The tokens as an argument list, if that is what they are."""
    if len(tokens) == 1 and (tokens[0].type in LITERALS or tokens[0].type == "identifier"):
        return [cx.lower(tokens[0])]
    parsed = cx.fragment(b"f(", *extent(cx, tokens), b");")
    listed = parsed and parsed[1].child_by_field_name("arguments")
    return parsed[0].each(listed) if parsed and listed else None


def values(cx: Lowering, tokens: Tokens) -> list[Node]:
    """One node for each argument, whatever separates them."""
    if not tokens:
        return []
    found = _listed(cx, tokens)
    if found is None:
        if any(token.type == "let" or token.text == b"let" for token in tokens if not token.child_count):
            found = [block] if (block := statements(cx, tokens)) else None
        if found is None:
            found = [value for piece in split(tokens) for value in _piece(cx, piece, whole=len(piece) == len(tokens))]
    return [argument(cx, value) for value in found]


def _piece(cx: Lowering, tokens: Tokens, whole: bool) -> list[Node]:
    if not whole and (found := _listed(cx, tokens)) is not None:
        return found
    halves = split(without_attributes(tokens), SEPARATORS | {":"})
    return [(expression if len(halves) > 1 else _recovered)(cx, half) for half in halves]


def expression(cx: Lowering, tokens: Tokens) -> Node:
    found = _listed(cx, tokens)
    return _recovered(cx, tokens) if found is None else joined(*extent(cx, tokens), found)


def arguments(cx: Lowering, tokens: Tokens) -> tuple[list[Node], dict[str, Node]]:
    """Positional arguments, and those written `name = value`."""
    positional: list[Node] = []
    keywords: dict[str, Node] = {}
    for value in values(cx, tokens):
        match value:
            case Assign(target=Name(id=key), value=Node() as given, declares=False) if key not in keywords:
                keywords[key] = given
            case _:
                positional.append(value)
    return positional, keywords


def _recovered(cx: Lowering, tokens: Tokens) -> Node:
    """Every path, call and literal in tokens that follow a syntax of the macro's own."""
    found: list[Node] = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        at += 1
        if token.type in LITERALS:
            found.append(cx.lower(token))
        elif opener(token):
            found.append(Items(*cx.span(token), values(cx, inside(token))))
        elif token.type in _WORDS:
            node, at = _chain(cx, tokens, at - 1)
            found.append(node)
    return Op(*extent(cx, tokens), "other", found)


def _chain(cx: Lowering, tokens: Tokens, first: int) -> tuple[Node, int]:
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
            node = Call(node.start, cx.span(tokens[at])[1], node, values(cx, inside(tokens[at])))
        elif tokens[at].type == "." and at + 1 < limit and tokens[at + 1].type == "identifier":
            at += 1
            node = Attr(node.start, cx.span(tokens[at])[1], node, cx.name(tokens[at]).id)
        else:
            break
        at += 1
    return node, at

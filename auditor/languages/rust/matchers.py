"""The left side of a `macro_rules!` arm, and how an invocation's tokens fill it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node as Syntax

from auditor.languages.rust.grammar import COMMENTS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.tokens import SEPARATORS, argument_end, inside, opener
from auditor.model import facts as f

_ONE_TOKEN = frozenset({"ident", "tt", "block"})
_NO_VALUE = frozenset({"meta", "vis", "lifetime"})


class Variable(NamedTuple):
    """`within` holds the offsets of the repetitions around it, outermost first."""

    name: f.Name
    fragment: str
    within: tuple[int, ...]


class Group(NamedTuple):
    bracket: str
    elements: list[Element]


class Repetition(NamedTuple):
    offset: int
    separator: bytes
    elements: list[Element]


Element = bytes | Variable | Group | Repetition


class Arm(NamedTuple):
    """`per_test` is the variable that names the tests, where the arm declares one for each repetition."""

    elements: list[Element]
    variables: list[Variable]
    per_test: Variable | None


class Capture(NamedTuple):
    """`rounds` says in which round of each repetition around it the variable took these tokens."""

    variable: Variable
    rounds: tuple[int, ...]
    tokens: Sequence[Syntax]


def repetition_parts(cx: RustLowering, node: Syntax) -> tuple[list[Syntax], int, bytes]:
    """The tokens of `$(…),*`, the offset of its closing bracket, and its separator."""
    children = node.children
    close = max((at for at, child in enumerate(children) if child.type == ")"), default=len(children) - 1)
    start, end = children[close].byte_range
    tokens = [child for child in children[2:close] if child.type not in COMMENTS]
    return tokens, start, cx.source[end : node.end_byte - 1].strip()


def read_matcher(cx: RustLowering, tokens: Sequence[Syntax], within: tuple[int, ...] = ()) -> list[Element]:
    found: list[Element] = []
    for token in tokens:
        if token.type == "token_binding_pattern":
            found.append(Variable(cx.name(token.children[0]), cx.text(token.children[-1]), within))
        elif token.type == "token_repetition_pattern":
            inner, offset, separator = repetition_parts(cx, token)
            found.append(Repetition(offset, separator, read_matcher(cx, inner, (*within, offset))))
        elif bracket := opener(token):
            found.append(Group(bracket, read_matcher(cx, inside(token), within)))
        else:
            found.append(cx.raw(token))
    return found


def variables_of(elements: list[Element]) -> Iterator[Variable]:
    """The variables that can hold code."""
    for element in elements:
        if isinstance(element, Variable):
            if element.fragment not in _NO_VALUE:
                yield element
        elif not isinstance(element, bytes):
            yield from variables_of(element.elements)


def match(cx: RustLowering, arm: Arm, tokens: Sequence[Syntax]) -> list[Capture] | None:
    """Like the compiler's matcher it never backtracks, but it only guesses where a fragment ends."""
    captures: list[Capture] = []
    return captures if _consume(cx, arm.elements, tokens, 0, (), captures) == len(tokens) else None


def _consume(
    cx: RustLowering,
    elements: list[Element],
    tokens: Sequence[Syntax],
    at: int,
    rounds: tuple[int, ...],
    out: list[Capture],
) -> int | None:
    for element in elements:
        if isinstance(element, Repetition):
            at = _repeat(cx, element, tokens, at, rounds, out)
        elif at >= len(tokens):
            return None
        elif isinstance(element, Variable):
            end = _fragment_end(cx, element.fragment, tokens, at)
            if end == at and element.fragment != "vis":
                return None
            out.append(Capture(element, rounds, tokens[at:end]))
            at = end
        elif isinstance(element, Group):
            inner = inside(tokens[at])
            same = opener(tokens[at]) == element.bracket
            if not same or _consume(cx, element.elements, inner, 0, rounds, out) != len(inner):
                return None
            at += 1
        elif cx.raw(tokens[at]) == element:
            at += 1
        else:
            return None
    return at


def _repeat(
    cx: RustLowering,
    element: Repetition,
    tokens: Sequence[Syntax],
    at: int,
    rounds: tuple[int, ...],
    out: list[Capture],
) -> int:
    done = 0
    while at < len(tokens):
        separated = bool(done and element.separator)
        if separated and cx.raw(tokens[at]) != element.separator:
            break
        kept = len(out)
        end = _consume(cx, element.elements, tokens, at + separated, (*rounds, done), out)
        if end is None or end == at:
            del out[kept:]
            break
        at, done = end, done + 1
    return at


def _fragment_end(cx: RustLowering, fragment: str, tokens: Sequence[Syntax], at: int) -> int:
    kind = tokens[at].type
    if fragment == "vis":
        return at if kind != "pub" else at + 1 + (at + 1 < len(tokens) and opener(tokens[at + 1]) == "(")
    if fragment in _ONE_TOKEN:
        fits = fragment == "tt" or (kind == "identifier" if fragment == "ident" else opener(tokens[at]) == "{")
        return at + fits
    if fragment in ("literal", "lifetime"):
        return min(len(tokens), at + 1 + (kind in ("-", "'")))
    if fragment in ("ty", "path"):
        return argument_end(cx, tokens, at, SEPARATORS | {"=", ":"}, is_type=True)
    return argument_end(cx, tokens, at, SEPARATORS)

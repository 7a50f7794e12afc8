"""`macro_rules!` definitions as functions, and the arguments of their invocations in the same file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node as Syntax

from auditor.languages.lowering import spliced
from auditor.languages.rust.arguments import Tokens, expression, extent, statements, values
from auditor.languages.rust.functions import returning
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.matchers import Arm, Capture, match, read_matcher, repetition_parts, variables_of
from auditor.languages.rust.paths import type_use
from auditor.languages.rust.tokens import inside, pasted
from auditor.model import facts as f


def _rules(cx: RustLowering, node: Syntax) -> list[tuple[Syntax, Syntax]]:
    sides = [(rule.child_by_field_name("left"), rule.child_by_field_name("right")) for rule in cx.parts(node)]
    return [(left, right) for left, right in sides if left and right]


def read_arms(cx: RustLowering, node: Syntax) -> list[Arm]:
    arms = []
    for left, right in _rules(cx, node):
        elements = read_matcher(cx, inside(left))
        variables = list(variables_of(elements))
        named = set(_repeated_items(cx, right, repeated=False)) if b"test" in cx.raw(right) else set()
        per_test = next((variable for variable in variables if variable.within and variable.name.id in named), None)
        # A test is named by its first argument that is a name.
        variables.sort(key=lambda variable: variable is not per_test)
        arms.append(Arm(elements, variables, per_test))
    return arms


def _repeated_items(cx: RustLowering, tree: Syntax, repeated: bool) -> Iterator[str]:
    """The metavariables that name a function or module inside a repetition."""
    for before, token in pairwise(tree.children):
        if repeated and before.type in ("fn", "mod") and (pieces := pasted(token)):
            yield from [cx.text(piece) for piece in pieces if piece.type == "metavariable"]
        elif token.type in ("token_tree", "token_repetition"):
            yield from _repeated_items(cx, token, repeated or token.type == "token_repetition")
        elif repeated and token.type == "metavariable" and before.type in ("fn", "mod"):
            yield cx.text(token)


def definition(cx: RustLowering, node: Syntax, name: f.Name, start: int) -> list[f.Node]:
    """One function for each arm."""
    found: list[f.Node] = []
    for arm, (_, right) in zip(read_arms(cx, node), _rules(cx, node), strict=True):
        params = []
        for variable in arm.variables:
            held = variable.name
            repeats = bool(variable.within) and arm.per_test is None
            params.append(f.Param(held.start, held.end, held, rest="positional" if repeats else ""))
        _respell(cx, right, arm)
        join_pasted(cx, right)
        _brace_blocks(cx, right, {variable.name.id for variable in arm.variables if variable.fragment == "block"})
        outer = cx.in_function, cx.in_macro
        cx.in_function = cx.in_macro = True
        body = _transcribed(cx, right)
        cx.in_function, cx.in_macro = outer
        found.append(f.Function(start, node.end_byte, name, params, body, role="macro", repeats=_is_table(arm)))
    return found


def _is_table(arm: Arm) -> bool:
    """Whether the arm takes only rows that each start with a test's name, so that counting can split them."""
    first = next(variables_of(arm.elements), None)
    if first is None or first is not arm.per_test:
        return False
    return all(variable.within == first.within[:1] for variable in arm.variables)


def _transcribed(cx: RustLowering, tree: Syntax) -> list[f.Node]:
    tokens = inside(tree)
    if not tokens:
        return []
    block = statements(cx, tokens)
    if block is None and (parsed := cx.fragment(b"{", extent(tokens), b"}", tolerant=True)):
        block = cx.lower(parsed)
    body = values(cx, tokens) if block is None else spliced(block)
    return body if tokens[-1].type == ";" else returning(body)


def _respell(cx: RustLowering, tree: Syntax, arm: Arm) -> None:
    """Make a transcriber plain Rust: `$x` becomes an identifier, and a repetition runs once."""
    spelled = cx.spelled
    kept = {variable.name.id: variable.fragment for variable in arm.variables}
    before = ""
    for token in tree.children:
        start, end = token.byte_range
        if token.type == "metavariable":
            name = cx.text(token)
            if name in kept or name == "$crate" or before == "[":
                spelled[start : start + 1] = b"_"
            else:
                spelled[start:end] = b" " * (end - start)
        elif token.type == "token_repetition":
            inner, close, separator = repetition_parts(cx, token)
            _respell(cx, token, arm)
            opening = token.children[1].end_byte
            spelled[start:opening] = b" " * (opening - start)
            alone = [child for child in inner if child.type != ","]
            lone = cx.text(alone[0]) if len(alone) == 1 else ""
            is_statement = kept.get(lone) in ("item", "stmt") or (kept.get(lone) == "tt" and _in_braces(tree))
            spelled[close:end] = (b";" if separator == b";" or is_statement else b"").ljust(end - close)
            if lone in kept:
                cx.spreads.add(alone[0].start_byte)
        elif token.type == "token_tree":
            _respell(cx, token, arm)
        before = token.type


def join_pasted(cx: RustLowering, tree: Syntax) -> None:
    """Make one identifier of each name that `paste!` would join from pieces."""
    for token in tree.children:
        if pasted(token):
            cx.spelled[token.start_byte : token.end_byte] = b"_" * (token.end_byte - token.start_byte)
        elif token.child_count:
            join_pasted(cx, token)


def _brace_blocks(cx: RustLowering, tree: Syntax, blocks: set[str]) -> None:
    """In `fn $name() $body` a name stands where only a block parses, so the spaces around it become braces."""
    if not blocks:
        return
    for token in tree.children:
        start, end = token.byte_range
        if token.type != "metavariable":
            _brace_blocks(cx, token, blocks)
        elif cx.text(token) in blocks and bytes([cx.spelled[start - 1], cx.spelled[end]]).isspace():
            cx.spelled[start - 1], cx.spelled[end] = b"{}"


def _in_braces(tree: Syntax) -> bool:
    return tree.children[0].type == "{"


def invocations(cx: RustLowering, arms: list[Arm], tokens: Tokens) -> list[list[f.Node]] | None:
    """The arguments of each call that an invocation amounts to; None where the matcher is no help."""
    for arm in arms:
        if any(variable.fragment == "item" for variable in arm.variables):
            return None
        captures = match(cx, arm, tokens)
        if captures is None:
            continue
        if all(variable.fragment == "tt" for variable in arm.variables):
            return None
        if arm.per_test is None:
            return [[value for variable in arm.variables for value in _held(cx, captures, variable.name)]]
        return _per_test(cx, arm, arm.per_test.within[0], captures)
    return None


def _per_test(cx: RustLowering, arm: Arm, repetition: int, captures: list[Capture]) -> list[list[f.Node]]:
    shared: list[Capture] = []
    rounds: dict[int, list[Capture]] = {}
    for capture in captures:
        if capture.variable.within[:1] == (repetition,):
            rounds.setdefault(capture.rounds[0], []).append(capture)
        else:
            shared.append(capture)
    calls = []
    for own in rounds.values():
        args: list[f.Node] = []
        for variable in arm.variables:
            held = _held(cx, shared + own, variable.name)
            is_list = variable.within not in ((), (repetition,)) or len(held) != 1
            args.append(f.Items(*extent(own[-1].tokens or own[0].tokens), held) if is_list else held[0])
        calls.append(args)
    return calls


def _held(cx: RustLowering, captures: Sequence[Capture], name: f.Name) -> list[f.Node]:
    own = [capture for capture in captures if capture.variable.name is name]
    if own and own[0].variable.fragment == "tt":
        return values(cx, [token for capture in own for token in capture.tokens])
    return [_fragment(cx, capture) for capture in own]


def _fragment(cx: RustLowering, capture: Capture) -> f.Node:
    if capture.variable.fragment == "ty" and (parsed := cx.fragment(b"type T=", extent(capture.tokens), b";")):
        written = parsed.child_by_field_name("type")
        hint = type_use(cx, written) if written else None
        if hint is not None:
            # The macro may call the type's functions, so it is passed as a value.
            cx.mention(hint.others)
            return hint.main or f.Items(hint.start, hint.end, [])
    return expression(cx, capture.tokens)

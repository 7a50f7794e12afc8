"""Macro invocations. A few well-known macros are syntax and get nodes of their own; the rest are calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from tree_sitter import Node as Syntax

from auditor.languages.lowering import joined, spliced
from auditor.languages.rust import patterns
from auditor.languages.rust.arguments import Tokens, arguments, expression, extent, statements, values
from auditor.languages.rust.functions import make_property
from auditor.languages.rust.literals import formatted
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.macro_rules import invocations, join_pasted
from auditor.languages.rust.markers import BINARY_PREFIX, MANIFEST_DIR, PACKAGE_NAME
from auditor.languages.rust.paths import reference, segments
from auditor.languages.rust.tokens import argument_end, inside, opener, split, without_attributes
from auditor.languages.rust.unexpanded import public_types, unshown_names
from auditor.model import facts as f

Span = tuple[int, int]

_ITEM_WORDS = frozenset(
    {b"fn", b"pub", b"mod", b"use", b"struct", b"enum", b"impl", b"trait", b"static", b"const", b"type", b"extern"}
) | {b"macro_rules"}
_TAKES_FUNCTION = re.compile(r"\bfn\s+(\$\w+)\s*:\s*ident\b")
_WRITES_TEST = re.compile(r"#\[(?:\w+::)*test\b[^{}]*?\bfn\s+(\$\w+)")
# Their tokens are never run as code.
_QUOTING = frozenset({"stringify", "cfg", "quote", "quote_spanned", "parse_quote", "compile_error"})
# The position of the format string, where it may capture variables.
_TEMPLATES = {
    **dict.fromkeys(("print", "println", "eprint", "eprintln", "panic", "unreachable", "bail", "anyhow"), 0),
    **dict.fromkeys(("write", "writeln", "assert", "ensure"), 1),
    **dict.fromkeys(("assert_eq", "assert_ne"), 2),
}


def invocation(cx: RustLowering, node: Syntax) -> f.Node:
    span = node.byte_range
    names = segments(cx, node.child_by_field_name("macro"))
    tree = cx.parts(node)[-1]
    if not names or not opener(tree):
        return f.Op(*span, "other", cx.each(node))
    tokens = inside(tree)
    word = names[-1].id
    arms = cx.macros.get(word) if len(names) == 1 else None
    if arms is None and word in _SYNTAX and (special := _SYNTAX[word](cx, span, tokens)) is not None:
        return special
    if names[0].id in ("paste", "pastey") and b"test" in cx.raw(tree):
        join_pasted(cx, tree)
        if (block := statements(cx, tokens)) is not None:
            return block
    if _makes_tests(cx, word) and _starts_item(cx, tokens) and (tests := _as_tests(cx, tokens)):
        return tests
    calls = invocations(cx, arms, tokens) if arms else None
    if calls is None and word not in _QUOTING and _starts_item(cx, tokens) and (items := _wrapped(cx, tokens)):
        return items
    call = _call(cx, span, names, tokens, calls)
    if cx.in_function or word in _QUOTING or not _is_item(node):
        return call
    cx.unshown.append(unshown_names(cx, span, word))
    types = public_types(cx, tokens)
    for declared in types:
        cx.export(declared.name.id if declared.name else "")
    return joined(*span, [*types, call])


def _makes_tests(cx: RustLowering, word: str) -> bool:
    """Whether a macro takes whole functions, and writes a test with the name of each."""
    if word not in cx.macro_texts:
        return word == "quickcheck"
    taken = _TAKES_FUNCTION.search(cx.macro_texts[word])
    return taken is not None and taken[1] in _WRITES_TEST.findall(cx.macro_texts[word])


def _as_tests(cx: RustLowering, tokens: Tokens) -> f.Node | None:
    items = statements(cx, tokens)
    if not items:
        return items
    for node in spliced(items):
        if isinstance(node, f.Function):
            node.role = "test"
            make_property(cx, node)
    return items


def _is_item(node: Syntax) -> bool:
    holder = node.parent
    return holder is not None and holder.type in ("source_file", "declaration_list", "block", "expression_statement")


def _wrapped(cx: RustLowering, tokens: Tokens) -> f.Node | None:
    outer, cx.is_wrapped = cx.is_wrapped, True
    items = statements(cx, tokens)
    cx.is_wrapped = outer
    return items


def _call(
    cx: RustLowering, span: Span, names: list[f.Name], tokens: Tokens, calls: list[list[f.Node]] | None
) -> f.Node:
    """`calls` are the arguments, where the macro's own matcher has divided them."""
    word = names[-1].id
    if not word.startswith("$"):
        names[-1].id += "!"
    callee = reference(cx, names)
    if calls is not None:
        return joined(*span, [f.Call(*span, callee, args) for args in calls])
    args, keywords = ([], {}) if word in _QUOTING else arguments(cx, tokens)
    if word in _TEMPLATES and (text := formatted(cx, args[_TEMPLATES[word] :], keywords)):
        args, keywords = [*args[: _TEMPLATES[word]], text], {}
    return f.Call(*span, callee, args, tuple(keywords.items()))


def _starts_item(cx: RustLowering, tokens: Tokens) -> bool:
    tokens = without_attributes(tokens)
    words = [cx.raw(token) for token in tokens[:2] if not opener(token)]
    if words[1:] == [b"!"] and len(tokens) > 2 and opener(tokens[2]) and not cx.in_function:
        after = tokens[4:] if len(tokens) > 3 and tokens[3].type == ";" else tokens[3:]
        return _starts_item(cx, inside(tokens[2])) or _starts_item(cx, after)
    return len(words) > 0 and (words[0] in _ITEM_WORDS or words[1:] in ([b"fn"], [b"impl"], [b"trait"]))


def _format(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node:
    args, keywords = arguments(cx, tokens)
    text = formatted(cx, args, keywords) or f.Op(*span, "other", [*args, *keywords.values()])
    text.start, text.end = span
    return text


def _vec(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node:
    items = values(cx, tokens)
    return f.Op(*span, "other", items) if any(token.type == ";" for token in tokens) else f.Items(*span, items)


def _env(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    variable = cx.text(tokens[0]).strip('"') if tokens else ""
    if variable == MANIFEST_DIR:
        return f.Name(*span, variable)
    return f.Const(*span, variable) if variable == PACKAGE_NAME or variable.startswith(BINARY_PREFIX) else None


def _include(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node:
    given = values(cx, tokens)
    written = []
    for piece in given[0].parts if given and isinstance(given[0], f.Text) else given:
        if isinstance(piece, f.Const):
            written.append(str(piece.value))
        elif isinstance(piece, f.Name) and piece.id == MANIFEST_DIR:
            written.append(piece.id)
        else:
            if not cx.in_function:
                cx.unshown.append(unshown_names(cx, span, "include"))
            return f.Call(*span, f.Name(*span, "include!"), given)
    place = extent(tokens) if tokens else span
    return f.Import(*span, f.Name(*place, "".join(written)), [f.Binding(*span, f.STAR, reexport=True)], "path")


def _matches(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    comma = argument_end(cx, tokens, 0, {","})
    rest = tokens[comma + 1 : -1 if tokens and tokens[-1].type == "," else None]
    parsed = cx.fragment(b"match x{", extent(rest), b"=>0}") if comma and rest else None
    body = parsed.child_by_field_name("body") if parsed else None
    pattern = cx.parts(body)[0].child_by_field_name("pattern") if body else None
    if pattern is None:
        return None
    before, holder = patterns.held(expression(cx, tokens[:comma]))
    bound, test = patterns.guarded(cx, pattern, holder)
    return f.Block(*span, [*before, *bound, test or f.Const(*span, True)])


def _assert_matches(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    pieces = split(cx, tokens, {","})
    test = _matches(cx, span, tokens[: len(pieces[0]) + 1 + len(pieces[1])]) if len(pieces) > 1 else None
    if test is None:
        return None
    return f.Call(*span, f.Name(*span, "assert!"), [test, *(expression(cx, piece) for piece in pieces[2:])])


def _json(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node:
    bracket = opener(tokens[0]) if len(tokens) == 1 else ""
    if bracket not in ("[", "{"):
        is_null = not tokens or (len(tokens) == 1 and cx.raw(tokens[0]) == b"null")
        return f.Const(*span, None) if is_null else expression(cx, tokens)
    pieces = split(cx, inside(tokens[0]), {","})
    if bracket == "[":
        return f.Items(*span, [_json(cx, extent(piece), piece) for piece in pieces])
    fields: list[tuple[f.Node | None, f.Node]] = []
    for piece in pieces:
        colon = argument_end(cx, piece, 0, {":"})
        value = piece[colon + 1 :]
        if colon and value:
            fields.append((expression(cx, piece[:colon]), _json(cx, extent(value), value)))
        else:
            fields.append((None, expression(cx, piece)))
    return f.Record(*span, fields)


def _overwrite(cx: RustLowering, tokens: Tokens, text: bytes) -> None:
    start, end = extent(tokens)
    cx.spelled[start:end] = text.ljust(end - start)


def _lazy_static(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    for before, token in pairwise(tokens):
        if before.type == "static" and cx.raw(token) == b"ref":
            _overwrite(cx, [token], b"")
    return statements(cx, tokens)


def _proptest(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    """`x in strategy` is read as a parameter with a default."""
    for before, token in zip(tokens, tokens[2:], strict=False):
        if before.type != "fn":
            continue
        for piece in split(cx, inside(token), {","}):
            at = next((at for at, word in enumerate(piece[:-1]) if cx.raw(word) == b"in"), None)
            if at is not None:
                cx.defaults[piece[at].end_byte] = expression(cx, piece[at + 1 :])
                _overwrite(cx, piece[at:], b":!")
    return statements(cx, tokens)


def _cfg_if(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node:
    bodies = [inside(token) for token in tokens if opener(token) == "{"]
    branches = [statements(cx, body) for body in bodies if body]
    if None in branches and not cx.in_function:
        cx.unshown.append(unshown_names(cx, span, "cfg_if"))
    return f.Block(*span, [node for branch in branches if branch for node in spliced(branch)])


def mock_class(span: Span, mocked: f.Name, traits: list[f.Node]) -> f.Class:
    """The double that mockall generates for a type or trait."""
    name = f.Name(mocked.start, mocked.end, "Mock" + mocked.id)
    return f.Class(*span, name, [], [maker(span, word, name) for word in ("new", "default")], implements=tuple(traits))


def maker(span: Span, word: str, made: f.Name) -> f.Function:
    """A generated function that builds an instance from nothing."""
    body: list[f.Node] = [f.Return(*span, f.Record(*span, [], made))]
    return f.Function(*span, f.Name(*span, word), [], body, returns=f.TypeUse(*span, made, []), static=True)


def _mock(cx: RustLowering, span: Span, tokens: Tokens) -> f.Node | None:
    mocked = next((token for token in tokens if token.type == "identifier"), None)
    if mocked is None:
        return None
    traits: list[f.Node] = []
    start = 0
    for at, token in enumerate(tokens):
        if token.type == "impl":
            start = at
        elif start and opener(token) == "{":
            if parsed := cx.fragment(b"", extent(tokens[start:at]), b"{}"):
                names = segments(cx, parsed.child_by_field_name("trait"))
                if names:
                    traits.append(reference(cx, names))
            start = 0
    return mock_class(span, cx.name(mocked), traits)


_SYNTAX: dict[str, Callable[[RustLowering, Span, Tokens], f.Node | None]] = {
    "format": _format,
    "format_args": _format,
    "concat": lambda cx, span, tokens: f.Text(*span, values(cx, tokens)),
    "try": lambda cx, span, tokens: f.Op(*span, "try", values(cx, tokens)),
    "vec": _vec,
    "env": _env,
    "option_env": _env,
    "cargo_bin": lambda cx, span, tokens: None if tokens else f.Const(*span, PACKAGE_NAME),
    "include": _include,
    "matches": _matches,
    "assert_matches": _assert_matches,
    "json": _json,
    "lazy_static": _lazy_static,
    "proptest": _proptest,
    "cfg_if": _cfg_if,
    "mock": _mock,
}

"""Lowering the statements that declare nothing but variables."""

from __future__ import annotations

from sys import intern

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, StatementHandler, last_name, nothing, opaque, other, spliced, unwrapped
from auditor.languages.python.expressions import alternatives, annotation, as_type, elements, tuple_of
from auditor.languages.python.lowering import PythonLowering
from auditor.languages.python.surface import bound_names
from auditor.model import facts as f

_SUBJECT = "<subject>"


def _body(cx: PythonLowering, node: Syntax | None, field: str = "body") -> list[f.Node]:
    return [] if node is None else cx.suite(node.child_by_field_name(field))


def _expression_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    child = node.child(0)
    if child is None or node.child_count > 1:
        return [tuple_of(cx, node)]
    return [] if child.type == "ellipsis" else spliced(cx.lower(child))


def _assign(cx: PythonLowering, node: Syntax, target: f.Node, value: f.Node | None) -> f.Assign:
    if cx.scope.receiver is not None:
        targets = target.items if type(target) is f.Items else [target]
        for one in targets:
            if type(one) is f.Attr and type(one.target) is f.Name and one.target.id == cx.scope.receiver:
                cx.scope.attributes.add(one.name)
    declares = not cx.scope.outer_names or cx.scope.outer_names.isdisjoint(bound_names(target))
    return f.Assign(node.start_byte, node.end_byte, target, value, declares)


def _assignment(cx: PythonLowering, node: Syntax) -> f.Node:
    target, value = cx.field(node, "left"), cx.optional(node, "right")
    if type(value) is f.Block:
        return _chained(cx, node, target, value.body)
    if type(value) is f.Assign and node.end_byte == value.end:
        return _chained(cx, node, target, [value])
    hint = annotation(cx, node, "type")
    if hint and last_name(hint.main) == "TypeAlias" and isinstance(target, f.Name) and value:
        return f.Class(node.start_byte, node.end_byte, target, [], [as_type(cx, value)], kind="type")
    found = _assign(cx, node, target, value)
    found.type = hint
    return found


def _chained(cx: PythonLowering, node: Syntax, target: f.Node, rest: list[f.Node]) -> f.Node:
    """`a = b = value` is `b = value; a = b`, so that both are declarations and the value is there once."""
    first = rest[0] if rest else None
    if isinstance(first, f.Assign) and isinstance(target, f.Name) and not isinstance(first.target, f.Name):
        rest = [_assign(cx, node, target, first.value), _assign(cx, node, first.target, target), *rest[1:]]
    else:
        rest.append(_assign(cx, node, target, first.target if isinstance(first, f.Assign) else None))
    return f.Block(node.start_byte, node.end_byte, rest)


def _augmented_assignment(cx: PythonLowering, node: Syntax) -> f.Node:
    target, symbol = cx.field(node, "left"), intern(cx.sign(node)[:-1])
    return _assign(cx, node, target, f.Op(target.start, node.end_byte, symbol, [target, cx.field(node, "right")]))


def _type_alias_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    left, right = cx.field(node, "left"), cx.field(node, "right")
    written = node.child_by_field_name("left")
    if written is None or not cx.source.startswith((b"(", b"[", b"."), written.start_byte):
        name = left.target if isinstance(left, f.Index) else left
        return f.Class(start, end, name if isinstance(name, f.Name) else None, [], [as_type(cx, right)], kind="type")
    # The grammar takes `type(mock).size = 3` for an alias, and `(mock)` for the start of its name.
    inner = left
    while isinstance(inner, (f.Attr, f.Index)):
        inner.start = start
        if inner.target.start > written.start_byte:
            inner.target = f.Call(start, inner.target.end + 1, f.Name(start, start + 4, "type"), [inner.target])
        inner = inner.target
    return f.Assign(start, end, left, right)


def _global_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    cx.scope.outer_names |= {cx.text(name) for name in cx.parts(node)}
    return []


def _print_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    # `print >> stream, text` is a valid tuple.
    if cx.obsolete is None and all(child.type != "chevron" for child in node.named_children):
        cx.obsolete = node.start_byte
    return opaque(cx, node)


def _return_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    return f.Return(node.start_byte, node.end_byte, unwrapped(cx, node) if cx.parts(node) else None)


def _raise_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    inner = cx.each(node)
    return [*inner[1:], f.Raise(node.start_byte, node.end_byte, inner[0] if inner else None)]


def _assert_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    inner = cx.each(node) or [other(node, [])]
    return f.Assert(node.start_byte, node.end_byte, inner[0], inner[1] if len(inner) > 1 else None)


def _delete_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    targets = unwrapped(cx, node)
    return f.Op(node.start_byte, node.end_byte, "delete", targets.items if isinstance(targets, f.Items) else [targets])


def _if_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    around = cx.type_only
    found: list[f.Node] = []
    rest = found
    for clause in (node, *node.children_by_field_name("alternative")):
        if clause.type == "else_clause":
            rest += _body(cx, clause)
            break
        test = cx.field(clause, "condition")
        negated = isinstance(test, f.Op) and test.operator == "not" and _is_type_checking(test.operands[0])
        before = cx.type_only
        cx.type_only = before or _is_type_checking(test)
        branch = f.If(clause.start_byte, node.end_byte, test, _body(cx, clause, "consequence"), [])
        cx.type_only = before or negated
        rest.append(branch)
        rest = branch.otherwise
    cx.type_only = around
    return found[0]


def _for_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    return _loop(cx, node, cx.field(node, "left"), cx.field(node, "right"))


def _while_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    return _loop(cx, node, None, cx.field(node, "condition"))


def _loop(cx: PythonLowering, node: Syntax, target: f.Node | None, source: f.Node) -> list[f.Node]:
    loop = f.Loop(node.start_byte, node.end_byte, target, source, _body(cx, node))
    after = _body(cx, node.child_by_field_name("alternative"))
    if after and cx.source.find(b"break", loop.start, after[0].start) >= 0:  # The `else` may be passed over.
        start = after[0].start
        after = [f.If(start, loop.end, f.Op(start, start, "other", []), after, [])]
    return [loop, *after]


def _try_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    found = f.Try(node.start_byte, node.end_byte, _body(cx, node), [], [])
    for clause in node.named_children:
        if clause.type == "except_clause":
            found.handlers.append(_handler(cx, clause))
        elif clause.type in ("else_clause", "finally_clause"):
            found.after += _clause_body(cx, clause)
            if clause.type == "else_clause":
                found.else_count = len(found.after)
    return found


def _clause_body(cx: PythonLowering, clause: Syntax) -> list[f.Node]:
    return cx.suite(next((child for child in clause.named_children if child.type == "block"), None))


def _handler(cx: PythonLowering, clause: Syntax) -> f.Handler:
    name = last_name(cx.optional(clause, "alias"))
    types: list[f.Node] = []
    for caught in elements(cx, clause.children_by_field_name("value")):
        if isinstance(caught, f.Assign) and caught.value:
            name, caught = last_name(caught.target), caught.value
        types += alternatives(caught)
    return f.Handler(clause.start_byte, clause.end_byte, types, name or None, _clause_body(cx, clause))


def _with_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    items: list[tuple[f.Node, f.Node | None]] = []
    written = [item for clause in node.named_children if clause.type == "with_clause" for item in cx.parts(clause)]
    for item in written:
        value = unwrapped(cx, item)
        managers = value.items if isinstance(value, f.Items) else [value]
        for manager in managers:
            # In a walrus the target comes first.
            if isinstance(manager, f.Assign) and manager.value and manager.value.start < manager.target.start:
                items.append((manager.value, manager.target))
            else:
                items.append((manager, None))
    return f.With(node.start_byte, node.end_byte, items, _body(cx, node))


def _match_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    start, end = node.start_byte, node.end_byte
    values = elements(cx, node.children_by_field_name("subject"))
    subject = f.Name(start, start, _SUBJECT)
    value = values[0] if len(values) == 1 else f.Items(start, end, values)
    found: list[f.Node] = [f.Assign(start, end, subject, value)]
    rest = found
    arms = node.child_by_field_name("body") or node
    for arm in arms.children_by_field_name("alternative"):
        patterns = [child for child in arm.named_children if child.type == "case_pattern"]
        whole = subject if len(patterns) == 1 else f.Op(start, start, "other", [subject])
        tests = [test for pattern in patterns for test in _pattern(cx, pattern, whole, rest)]
        tests += filter(None, [cx.optional(arm, "guard")])
        body = _body(cx, arm, "consequence")
        if not tests:
            rest += body
            continue
        test = tests[0] if len(tests) == 1 else f.Op(arm.start_byte, tests[-1].end, "other", tests)
        branch = f.If(arm.start_byte, end, test, body, [])
        rest.append(branch)
        rest = branch.otherwise
    return found


def _pattern(cx: PythonLowering, node: Syntax, subject: f.Node, captures: list[f.Node]) -> list[f.Node]:
    """What a pattern tests of its subject. What it binds is added to `captures`."""
    kind, start, end, inner = node.type, node.start_byte, node.end_byte, cx.parts(node)
    if kind == "identifier" or (kind == "dotted_name" and len(inner) == 1):
        captures.append(f.Assign(start, end, cx.name(node), subject))
        return []
    if kind in ("dotted_name", "string", "concatenated_string", "integer", "float", "true", "false", "none"):
        value = cx.lower(node)
        if cx.source.endswith(b"-", 0, start):
            value = f.Op(start - 1, end, "neg", [value])
        return [f.Op(start, end, "==", [subject, value])]
    tests: list[f.Node] = []
    if kind == "class_pattern" and inner:
        tests.append(f.Op(start, end, "instanceof", [subject, cx.lower(inner.pop(0))]))
    elif kind == "keyword_pattern" and inner:
        member = cx.name(inner.pop(0))
        subject = f.Attr(start, member.end, subject, member.id)
    if kind in ("class_pattern", "list_pattern", "tuple_pattern", "dict_pattern"):
        subject = f.Op(start, end, "other", [subject])
        tests = tests or [subject]
    return tests + [test for child in inner for test in _pattern(cx, child, subject, captures)]


def _is_type_checking(test: f.Node) -> bool:
    if isinstance(test, f.Op) and test.operator == "and":
        return any(map(_is_type_checking, test.operands))
    return last_name(test) == "TYPE_CHECKING"


VALUES: dict[str, Handler] = {
    "assignment": _assignment,
    "augmented_assignment": _augmented_assignment,
    "type_alias_statement": _type_alias_statement,
    "print_statement exec_statement": _print_statement,
    "return_statement": _return_statement,
    "assert_statement": _assert_statement,
    "delete_statement": _delete_statement,
    "if_statement": _if_statement,
    "try_statement": _try_statement,
    "with_statement": _with_statement,
}
STATEMENTS: dict[str, StatementHandler] = {
    "block": PythonLowering.suite,
    "ERROR": PythonLowering.skipped,
    "pass_statement": nothing,
    "expression_statement": _expression_statement,
    "global_statement nonlocal_statement": _global_statement,
    "raise_statement": _raise_statement,
    "for_statement": _for_statement,
    "while_statement": _while_statement,
    "match_statement": _match_statement,
}

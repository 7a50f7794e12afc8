"""Lowers assignments and control flow."""

from __future__ import annotations

from collections.abc import Callable
from itertools import zip_longest

from tree_sitter import Node as Syntax

from auditor.languages.go.annotations import type_use
from auditor.languages.go.expressions import channel_slot, inner_value, is_member
from auditor.languages.go.lowering import GoLowering, named_in, scoped
from auditor.languages.lowering import Handler, chained, group, other, updated
from auditor.model import facts as f

_Arm = tuple[f.Node, list[f.Node]]
"""The test of a `case`, and what happens before its statements."""

_CASES = frozenset({"expression_case", "type_case", "communication_case"})


def _several(nodes: list[f.Node]) -> f.Node:
    return nodes[0] if len(nodes) == 1 else f.Items(nodes[0].start, nodes[-1].end, nodes, is_tuple=True)


def _either(tests: list[f.Node]) -> f.Node:
    """Join tests with `or`, as a balanced tree, since generated code lists thousands in one `case`."""
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return f.Op(tests[0].start, tests[-1].end, "or", [_either(tests[:middle]), _either(tests[middle:])])


def sequence(cx: GoLowering, node: Syntax) -> f.Node:
    written = cx.parts(node)
    body: list[f.Node] = []
    for statement, following in zip_longest(written, written[1:]):
        lowered = cx.statement(statement)
        if statement.type == "return_statement" and following and following.type == "labeled_statement":
            # A `goto` may jump over this return, so what follows is reachable.
            lowered = [f.If(statement.start_byte, statement.end_byte, other(statement, []), lowered, [])]
        body += lowered
    return f.Block(node.start_byte, node.end_byte, body)


def _empty(cx: GoLowering, node: Syntax) -> f.Node:
    return group(node, [])


def _return(cx: GoLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    values = [value for listed in cx.parts(node) for value in cx.each(listed)]
    values = values or [f.Name(start, end, result.id) for result in cx.results]
    return f.Return(start, end, _several(values) if values else None)


def _defer(cx: GoLowering, node: Syntax) -> f.Node:
    return f.Op(node.start_byte, node.end_byte, "defer", [inner_value(cx, node)])


def _send(cx: GoLowering, node: Syntax) -> f.Node:
    slot = channel_slot(node, cx.field(node, "channel"))
    return f.Assign(node.start_byte, node.end_byte, slot, cx.field(node, "value"), declares=False)


def _inc(cx: GoLowering, node: Syntax) -> f.Node:
    one = f.Const(node.end_byte, node.end_byte, 1)
    return updated(node, group(node, cx.each(node)), "+" if node.type == "inc_statement" else "-", one)


def _assignment(cx: GoLowering, node: Syntax) -> f.Node:
    operator = cx.sign(node)
    targets, values = cx.listed(node, "left"), cx.listed(node, "right")
    if operator != "=" and len(targets) == len(values) == 1:
        return updated(node, targets[0], operator[:-1], values[0])
    if len(targets) == 1 and type(targets[0]) is f.Name and targets[0].id == f.DISCARD and _builds_error(values):
        return values[0]
    return bind(cx, node, targets, values, declares=False)


def _short_var_declaration(cx: GoLowering, node: Syntax) -> f.Node:
    values = cx.listed(node, "right")
    return bind(cx, node, cx.listed(node, "left"), values, declares=True)


def _receive(cx: GoLowering, node: Syntax) -> f.Node:
    targets = cx.listed(node, "left")
    return bind(cx, node, targets, [cx.field(node, "right")], any(child.type == ":=" for child in node.children))


def bind(
    cx: GoLowering,
    node: Syntax,
    targets: list[f.Node],
    values: list[f.Node],
    declares: bool,
    hint: f.TypeUse | None = None,
) -> f.Node:
    start, end = node.start_byte, node.end_byte
    if declares:
        cx.declare(targets)
    if not targets:
        return group(node, values)
    if not values:
        return group(node, [f.Assign(start, end, target, None, declares, hint) for target in targets])
    if len(targets) == 2 and len(values) == 1 and isinstance(values[0], (f.Index, f.Cast)):
        # `v, ok := m[k]` unpacks nothing: `ok` only says something about the value.
        first, flag = targets
        if isinstance(first, f.Name) and first.id == f.DISCARD:
            return f.Assign(start, end, flag, other(node, values), declares)
        targets, values = [first, flag], [values[0], other(node, [first])]
    elif not declares or len(targets) != len(values):
        return f.Assign(start, end, _several(targets), _several(values), declares, hint)
    pairs = zip(targets, values, strict=True)
    return group(node, [f.Assign(start, end, target, value, declares, hint) for target, value in pairs])


def _if(cx: GoLowering, node: Syntax) -> f.Node:
    before = cx.block(node, "initializer")
    test = cx.field(node, "condition")
    branches = cx.block(node, "consequence"), cx.block(node, "alternative")
    return group(node, [*before, f.If(node.start_byte, node.end_byte, test, *branches)])


def _for(cx: GoLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    head = next((child for child in cx.parts(node) if child.type not in ("block", "ERROR")), None)
    if head and head.type == "range_clause":
        return _range(cx, node, head)
    if head and head.type == "for_clause":
        before = cx.block(head, "initializer")
        body = cx.block(node, "body") + cx.block(head, "update")
        return group(node, [*before, f.Loop(start, end, None, cx.optional(head, "condition"), body)])
    return f.Loop(start, end, None, cx.lower(head) if head else None, cx.block(node, "body"))


def _range(cx: GoLowering, node: Syntax, head: Syntax) -> f.Node:
    source = cx.field(head, "right")
    *keys, target = cx.listed(head, "left") or [f.Name(head.start_byte, head.start_byte, f.DISCARD)]
    cx.declare([*keys, target])
    if not keys:
        # A lone variable is an index, a key or an element, depending on a type that is not known here.
        source = other(head, [source])
    body: list[f.Node] = [
        f.Assign(key.start, key.end, key, None) for key in keys if not (isinstance(key, f.Name) and key.id == f.DISCARD)
    ]
    return f.Loop(node.start_byte, node.end_byte, target, source, body + cx.block(node, "body"))


def _subject(cx: GoLowering, node: Syntax) -> tuple[list[f.Node], f.Node | None]:
    """What precedes a switch's cases, and an expression for its value that repeats no call."""
    before = cx.block(node, "initializer")
    written = node.child_by_field_name("value")
    if written is None:
        return before, None
    value = root = cx.lower(written)
    while isinstance(root, f.Attr):
        root = root.target
    if isinstance(root, (f.Name, f.Const)) and any(child.type in _CASES for child in node.named_children):
        return before, value
    held = f.Name(value.start, value.end, f"<switch {value.start}>")
    return [*before, f.Assign(value.start, value.end, held, value)], held


def _expression_switch(cx: GoLowering, node: Syntax) -> f.Node:
    before, subject = _subject(cx, node)

    def arm(case: Syntax) -> _Arm:
        tests = cx.listed(case, "value") or [other(case, [])]
        if subject:
            tests = [f.Op(test.start, test.end, "==", [subject, test]) for test in tests]
        return _either(tests), []

    return group(node, before + _chain(cx, node, arm))


def _type_switch(cx: GoLowering, node: Syntax) -> f.Node:
    before, held = _subject(cx, node)
    subject = held or other(node, [])
    aliases = cx.listed(node, "alias")
    cx.declare(aliases)

    def bound(value: f.Node) -> list[f.Node]:
        return [f.Assign(alias.start, alias.end, alias, value) for alias in aliases]

    def arm(case: Syntax) -> _Arm:
        types = [type_use(cx, written) for written in named_in(case, "type")]
        test = f.Op(case.start_byte, types[-1].end if types else case.end_byte, "instanceof", [subject, *types])
        return test, bound(f.Cast(test.start, test.end, subject, types[0])) if len(types) == 1 else []

    return group(node, before + bound(subject) + _chain(cx, node, arm))


def _select(cx: GoLowering, node: Syntax) -> f.Node:
    return group(node, _chain(cx, node, lambda case: (other(case, cx.block(case, "communication")), [])))


def _chain(cx: GoLowering, node: Syntax, arm: Callable[[Syntax], _Arm]) -> list[f.Node]:
    """The cases as nested `If` nodes, with `default` last wherever it is written."""
    branches: list[f.If] = []
    rest: list[f.Node] = []
    for case in node.named_children:
        statements = [child for child in case.named_children if child.type == "statement_list"]
        if case.type == "default_case":
            rest += cx.statements(statements)
        elif case.type in _CASES:
            test, first = arm(case)
            branches.append(f.If(case.start_byte, case.end_byte, test, first + cx.statements(statements), []))
    return chained(branches, rest)


def _builds_error(values: list[f.Node]) -> bool:
    """Assigning a new error to `_` silences `go vet`, and drops the error all the same."""
    callees = (value.callee for value in values if type(value) is f.Call)
    return any(is_member(callee, "fmt", "Errorf") or is_member(callee, "errors", "New") for callee in callees)


VALUES: dict[str, Handler] = {
    "block": scoped(sequence),
    "statement_list labeled_statement ERROR": sequence,
    "expression_statement go_statement": inner_value,
    "defer_statement": _defer,
    "empty_statement break_statement continue_statement goto_statement fallthrough_statement": _empty,
    "label_name package_clause": _empty,
    "return_statement": _return,
    "send_statement": _send,
    "receive_statement": _receive,
    "inc_statement dec_statement": _inc,
    "assignment_statement": _assignment,
    "short_var_declaration": _short_var_declaration,
    "if_statement": scoped(_if),
    "for_statement": scoped(_for),
    "expression_switch_statement": scoped(_expression_switch),
    "type_switch_statement": scoped(_type_switch),
    "select_statement": scoped(_select),
}

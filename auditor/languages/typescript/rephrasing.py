"""Constructs of the language and its runtime, rewritten as the plainer nodes that they amount to."""

from __future__ import annotations

import re

from auditor.model.facts import (
    Assign,
    Attr,
    Block,
    Call,
    Const,
    Function,
    Handler,
    Import,
    Name,
    Node,
    Op,
    Param,
    Text,
    Try,
    walk,
)

_ALWAYS_SKIPS = {"skipIf": True, "runIf": False}
_CHECKING = re.compile(r"then|expect|to[A-Z]\w*")


def _spelling(node: Node) -> str:
    if type(node) is Attr and type(node.target) is Name:
        return f"{node.target.id}.{node.name}"
    return node.id if type(node) is Name else ""


def chained_subject(target: Node) -> Node:
    """`x.should`, where a matcher follows, is `expect(x)`."""
    if type(target) is Attr and target.name == "should":
        return Call(target.start, target.end, Name(target.target.end, target.end, "<should>"), [target.target])
    return target


def plain_call(call: Call, is_local: bool) -> Node:
    """Paths become `Text` and not `Const`, so that no check on one is taken for constant."""
    start, end, name = call.start, call.end, _spelling(call.callee)
    first = call.args[0] if call.args else None
    if name == "process.cwd":
        return Text(start, end, [Const(start, end, ".")])
    if name in ("require.resolve", "import.meta.resolve") and type(first) is Const and str(first.value)[:1] == ".":
        return Text(start, end, [Name(start, start, "import.meta.dirname"), Const(start, end, f"/{first.value}")])
    promise = call.callee.target if type(call.callee) is Attr and call.callee.name == "then" else None
    if type(promise) is Import and type(first) is Function and len(call.args) == 1:
        return Call(start, end, first, [promise])
    if type(call.callee) is Attr and type(first) is Const and _ALWAYS_SKIPS.get(call.callee.name, ...) is first.value:
        return Attr(start, end, call.callee.target, "skip")
    if name == "Promise" and type(first) is Function and first.params:
        return _settled(call, first, is_local)
    return call


def _settled(call: Call, executor: Function, is_local: bool) -> Node:
    """A promise stands for what its `resolve` is given, and calling its `reject` is a failure."""
    start, end = call.start, call.end
    resolve, *others = (param.target for param in executor.params)
    for reject in others[:1]:
        executor.body.insert(0, Assign(start, start, reject, Name(start, start, "<reject>")))
    calls = (node for node in walk(*executor.body) if type(node) is Call and node.args)
    if not is_local or type(resolve) is not Name or all(_spelling(each.callee) != resolve.id for each in calls):
        return call
    outcome, given = Name(start, start, f"<outcome {start}>"), Name(start, start, "<given>")
    keep = Function(start, start, None, [Param(start, start, given)], [Assign(start, start, outcome, given, False)])
    executor.body.insert(0, Assign(start, start, resolve, keep))
    return Block(start, end, [Assign(start, start, outcome, None), call, outcome])


def known_early(assignment: Assign) -> Assign:
    """The callback in `server = app.listen(0, callback)` runs later, and may use `server`. There it is `app`."""
    call, target = assignment.value, assignment.target
    has_callback = type(call) is Call and any(type(argument) is Function for argument in call.args)
    if has_callback and type(call) is Call and type(call.callee) is Attr and call.callee.name == "listen":
        owner = call.callee.target
        call.callee.target = Assign(owner.start, owner.end, target, owner, assignment.declares)
    return assignment


def as_try(statement: Node) -> Node:
    """`await promise.catch(() => {})` is a `try` around the wait."""
    call = (
        statement.operands[0]
        if type(statement) is Op and statement.operator == "await" and statement.operands
        else None
    )
    if type(call) is not Call or type(call.callee) is not Attr or call.callee.name != "catch" or len(call.args) != 1:
        return statement
    handler, promise = call.args[0], call.callee.target
    # Tidying up and waits that may come to nothing are written so on purpose.
    method = promise.callee.name if type(promise) is Call and type(promise.callee) is Attr else ""
    if type(handler) is not Function or handler.body or not _CHECKING.fullmatch(method):
        return statement
    wait = Op(statement.start, promise.end, "await", [promise])
    return Try(statement.start, statement.end, [wait], [Handler(handler.start, handler.end, [], None, [])], [])

"""Constructs of the language and its runtime, rewritten as the plainer nodes that they amount to."""

from __future__ import annotations

import re

from auditor.model import facts as f

_ALWAYS_SKIPS = {"skipIf": True, "runIf": False}
_CHECKING = re.compile(r"then|expect|to[A-Z]\w*")


def _spelling(node: f.Node) -> str:
    if type(node) is f.Attr and type(node.target) is f.Name:
        return f"{node.target.id}.{node.name}"
    return node.id if type(node) is f.Name else ""


def chained_subject(target: f.Node) -> f.Node:
    """`x.should`, where a matcher follows, is `expect(x)`."""
    if type(target) is f.Attr and target.name == "should":
        return f.Call(target.start, target.end, f.Name(target.target.end, target.end, "<should>"), [target.target])
    return target


def plain_call(call: f.Call, is_local: bool) -> f.Node:
    """Paths become `Text` and not `Const`, so that no check on one is taken for constant."""
    start, end, name = call.start, call.end, _spelling(call.callee)
    first = call.args[0] if call.args else None
    if name == "process.cwd":
        return f.Text(start, end, [f.Const(start, end, ".")])
    if name in ("require.resolve", "import.meta.resolve") and type(first) is f.Const and str(first.value)[:1] == ".":
        return f.Text(start, end, [f.Name(start, start, "import.meta.dirname"), f.Const(start, end, f"/{first.value}")])
    promise = call.callee.target if type(call.callee) is f.Attr and call.callee.name == "then" else None
    if type(promise) is f.Import and type(first) is f.Function and len(call.args) == 1:
        return f.Call(start, end, first, [promise])
    if (
        type(call.callee) is f.Attr
        and type(first) is f.Const
        and _ALWAYS_SKIPS.get(call.callee.name, ...) is first.value
    ):
        return f.Attr(start, end, call.callee.target, "skip")
    if name == "Promise" and type(first) is f.Function and first.params:
        return _settled(call, first, is_local)
    return call


def _settled(call: f.Call, executor: f.Function, is_local: bool) -> f.Node:
    """A promise stands for what its `resolve` is given, and calling its `reject` is a failure."""
    start, end = call.start, call.end
    resolve, *others = (param.target for param in executor.params)
    for reject in others[:1]:
        executor.body.insert(0, f.Assign(start, start, reject, f.Name(start, start, "<reject>")))
    calls = (node for node in f.walk(*executor.body) if type(node) is f.Call and node.args)
    if not is_local or type(resolve) is not f.Name or all(_spelling(each.callee) != resolve.id for each in calls):
        return call
    outcome, given = f.Name(start, start, f"<outcome {start}>"), f.Name(start, start, "<given>")
    keep = f.Function(
        start, start, None, [f.Param(start, start, given)], [f.Assign(start, start, outcome, given, False)]
    )
    executor.body.insert(0, f.Assign(start, start, resolve, keep))
    return f.Block(start, end, [f.Assign(start, start, outcome, None), call, outcome])


def known_early(assignment: f.Assign) -> f.Assign:
    """The callback in `server = app.listen(0, callback)` runs later, and may use `server`. There it is `app`."""
    call, target = assignment.value, assignment.target
    has_callback = type(call) is f.Call and any(type(argument) is f.Function for argument in call.args)
    if has_callback and type(call) is f.Call and type(call.callee) is f.Attr and call.callee.name == "listen":
        owner = call.callee.target
        call.callee.target = f.Assign(owner.start, owner.end, target, owner, assignment.declares)
    return assignment


def as_try(statement: f.Node) -> f.Node:
    """`await promise.catch(() => {})` is a `try` around the wait."""
    call = (
        statement.operands[0]
        if type(statement) is f.Op and statement.operator == "await" and statement.operands
        else None
    )
    if (
        type(call) is not f.Call
        or type(call.callee) is not f.Attr
        or call.callee.name != "catch"
        or len(call.args) != 1
    ):
        return statement
    handler, promise = call.args[0], call.callee.target
    # Tidying up and waits that may come to nothing are written so on purpose.
    method = promise.callee.name if type(promise) is f.Call and type(promise.callee) is f.Attr else ""
    if type(handler) is not f.Function or handler.body or not _CHECKING.fullmatch(method):
        return statement
    wait = f.Op(statement.start, promise.end, "await", [promise])
    return f.Try(statement.start, statement.end, [wait], [f.Handler(handler.start, handler.end, [], None, [])], [])

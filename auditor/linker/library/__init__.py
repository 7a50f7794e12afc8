"""Calls into code that is not interpreted. The idioms say what such a call means."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import calls, expressions, marks, outlines, statements
from auditor.linker.events import Checked, Noted
from auditor.linker.library import assertions, builtins, declarations, loading, mocks, outside
from auditor.linker.operations import deep_tags, tagged
from auditor.linker.values import Invocation, Opaque, Value
from auditor.model import facts as f
from auditor.model.symbols import ACTED, Tags, has, without

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_NO_HIDDEN_REQUEST = assertions.KINDS | {"request", "request-verb", "join-path", "format", "spawn"}
_CHAIN_ONLY = frozenset({"expect", "extend", "rows", "patch", "spy", "replace", "replace-module", "skip", "fixture"})
_MAY_KEEP = frozenset({"pure", "calls-argument", "takes-handler"})


def call(m: Machine, callee: Opaque, call: Invocation) -> Value:
    run, idioms = m.run, call.scope.unit.idioms
    call.name, call.earlier = callee.name, callee.link
    kinds = call.kinds = idioms.kinds(callee.name)
    values = call.values
    given = deep_tags(values)
    if "takes-handler" in kinds:
        given |= _served(m, call)
    call.tags = tags = callee.tags | given if given else callee.tags
    if not run.in_test and not run.quiet and (declared := declarations.declare(m, callee, call)) is not None:
        return declared
    if tags and call.args and not run.quiet and not kinds & _NO_HIDDEN_REQUEST:
        outside.possible_request(m, call)
    is_plain = kinds and (callee.origin != "product" or "unwrap" in kinds)
    if is_plain and (known := builtins.call(m, callee, call) or loading.call(m, call)) is not None:
        return known
    name = callee.name + "()"
    result = Opaque(idioms.aliases.get(name, name), tags, callee.origin, call)
    if run.quiet:
        return result
    if given:
        expressions.enter(m, given, call.at)
    if callee.name[:1] == "?" and "plain-method" not in kinds:
        run.summary.calls_unknown = True
    if callee.origin == "missing":
        m.emit(Noted(call.at, "unseen"))
    if (callee.origin == "library" and "pure" not in kinds and not kinds & assertions.KINDS) or "outside" in kinds:
        run.summary.acted = True
        result.tags |= ACTED
    if has(tags, "entry") and callee.origin != "product" and not kinds & assertions.KINDS:
        result.tags = without(result.tags, "direct")
    if kinds:
        if "client" in kinds:
            result.tags |= m.boundaries.client_tags(call.scope.unit)
        if "suite-runner" in kinds:
            m.emit(Noted(call.at, "suite"))
            run.suites += values
            run.spoil()
        marks.called(m, call)
    mocks.call(m, call, result)
    outside.call(m, callee, call, result)
    count = len(run.summary.events)
    if not kinds & _CHAIN_ONLY or "expect" in kinds:
        is_passed_on = "subtest" in kinds or ("continues" in kinds and len(values) == 1)
        outcome = call.receiver if is_passed_on else None
        extra = calls.run_callbacks(m, values, result.tags, call, outcome) | _run_argument(m, call)
        result.tags |= extra
        call.tags |= extra
    assertions.call(m, callee, call, result, count)
    if call.receiver is not None and given and isinstance(call.node.callee, f.Attr) and kinds <= _MAY_KEEP:
        statements.absorb(m, call.node.callee.target, call.receiver, Opaque("?", given), call.scope)
    if run.statement is call.node or "fills-arguments" in kinds or "serves-on" in kinds:
        _fill(m, call, result.tags)
    return tagged(builtins.instance_from(m, call) or result.inner or result, ACTED & result.tags)


def _served(m: Machine, call: Invocation) -> Tags:
    """A server that is given a product object uses that object's handling method."""
    unit = call.scope.unit
    typed = [each for each in call.args if isinstance(each, Opaque) and each.type is not None]
    methods = (outlines.peek(m, each, name, unit) for each in typed for name in unit.idioms.words("handler-method"))
    return deep_tags([expressions.use(m, each, call.node, call.scope) for each in methods])


def _fill(m: Machine, call: Invocation, tags: Tags) -> None:
    """A call that gives nothing back leaves its outcome in a connection, a recorder or a buffer."""
    outcome = frozenset(tag for tag in tags if tag.kind in ("reply", "run", "entry"))
    only_checks = call.kinds & assertions.KINDS and "fills-arguments" not in call.kinds
    has_outcome = has(outcome, "reply", "run") or (outcome and "serves-on" in call.kinds)
    if not has_outcome or only_checks or len(call.args) != len(call.node.args):
        return
    pairs = list(zip(call.node.args, call.args, strict=True))
    if isinstance(call.node.callee, f.Attr) and call.receiver is not None and "request" in call.kinds:
        pairs.append((call.node.callee.target, call.receiver))
    for node, value in pairs:
        is_holder = isinstance(value, Opaque) and "test-handle" not in call.scope.unit.idioms.kinds(value.name)
        is_kept = isinstance(node, f.Name) or (isinstance(node, f.Attr) and "serves-on" in call.kinds)
        if is_holder and is_kept and value.symbol is None:
            fresh = value.twin()
            fresh.tags = without(value.tags, "reply") | outcome
            statements.rebind(m, node, fresh, call.scope)


def _run_argument(m: Machine, call: Invocation) -> Tags:
    """Some library functions call the product function that they are given."""
    if "calls-argument" in call.kinds:
        for index, value in enumerate(call.values):
            if value.symbol is not None and value.symbol.kind == "function":
                return calls.apply(m, value, call.args[index + 1 :], call.node, call.scope).tags
    return frozenset()


def declared_assertion(m: Machine, call: Invocation) -> Checked:
    """A helper that the config or the idioms say asserts, whatever its body shows."""
    return assertions.generic(m, call)

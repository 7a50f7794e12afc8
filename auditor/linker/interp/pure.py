"""Helpers that only compute. Each is followed once for all its callers, whatever they pass."""

from __future__ import annotations

from auditor.linker.interp import entering, failures
from auditor.linker.interp.events import Check, Event, Imported, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import deep_tags, flatten, unknown, with_contents
from auditor.linker.interp.values import NONE, UNKNOWN, ClassValue, Closure, Cond, Invocation, Obj, Value
from auditor.model.timeline import Gap

MIN_STATEMENTS = 24
"""A helper that runs fewer statements is followed with its real arguments: it may build a URL or a path."""

_IMPURE = Summary()


def call(m: Machine, helper: Closure, args: list[Value], call: Invocation) -> Value | None:
    """The result of a long helper that touches nothing but its arguments; None for any other."""
    if helper.scope.parent is not None or helper.cls is not None or helper.node.role:
        return None
    summaries, key = helper.scope.memo.summaries, (helper.node, "pure")
    if key not in summaries:
        summaries[key] = _IMPURE
        summaries[key] = _probe(m, helper)
    summary = summaries[key]
    if summary is _IMPURE and m.run.probing and not m.run.active.get(helper.node):
        m.run.summary.calls_unknown = True  # The caller is impure too, and there is no need to see how.
        return UNKNOWN
    if summary.statements < MIN_STATEMENTS:
        return None
    given = [*args, *call.keywords.values()]
    if any(_has_behaviour(value) for value in with_contents(given)):
        return None
    m.run.summary.statements += summary.statements
    m.include(summary)
    if any(type(event) is Check for event in summary.events):
        failures.check(m, call.at, Cond("holds", given)).in_builder = m.run.statement is not call.node
    return NONE if summary.value is NONE else unknown(deep_tags(given))


def _probe(m: Machine, helper: Closure) -> Summary:
    def run() -> Value:
        m.run.probing = True
        return entering.enter(m, helper, None, label=f"`{helper.name}`" if helper.name else "")

    summary = m.summarise(run, in_test=True)
    has_effects = summary.acted or summary.calls_unknown or summary.writes
    if has_effects or any(_has_behaviour(value) for value in flatten([summary.value])):
        return _IMPURE
    return summary if all(_is_plain(m, event, helper) for event in summary.events) else _IMPURE


def _is_plain(m: Machine, event: Event, helper: Closure) -> bool:
    if type(event) is Check:
        return event.call is None and not event.vacuous and not m.library.expects_code(event, helper.scope.unit)
    return type(event) is Imported or (type(event) is Gap and event.hides == ("arguments",))


def _has_behaviour(value: Value) -> bool:
    return isinstance(value, Closure | ClassValue) or (type(value) is Obj and value.cls is not None)

"""Helpers that only compute. Each is summarised once for all its callers, whatever they pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import entering
from auditor.linker.events import Checked, Imported, Summary
from auditor.linker.expectations import expectations
from auditor.linker.library import assertions
from auditor.linker.operations import deep_tags, flatten, unknown
from auditor.linker.values import NONE, UNKNOWN, ClassValue, Closure, Cond, Invocation, Obj, Value

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

MIN_STEPS = 24
"""A helper that runs fewer statements is followed with its real arguments: it may build a URL or a path."""

_IMPURE = Summary()


def call(m: Machine, helper: Closure, given: list[Value], call: Invocation) -> Value | None:
    """The result of a long helper that touches nothing but its arguments; None for any other."""
    if helper.scope.parent is not None or helper.cls is not None or helper.node.role:
        return None
    summaries, key = helper.scope.unit.summaries, (helper.node, "pure")
    if key not in summaries:
        summaries[key] = _IMPURE
        summaries[key] = _summarise(m, helper)
    summary = summaries[key]
    if summary is _IMPURE and m.run.probing and not m.run.depth(helper.node):
        m.run.summary.calls_unknown = True  # The caller is impure too, and there is no need to see how.
        return UNKNOWN
    if summary.steps < MIN_STEPS or any(map(_has_behaviour, flatten(given, 1))):
        return None
    m.run.summary.steps += summary.steps
    m.include(summary)
    if any(type(event) is Checked for event in summary.events):
        assertions.check(m, call.at, Cond("holds", given)).in_builder = m.run.statement is not call.node
    return NONE if summary.value is NONE else unknown(deep_tags(given))


def _summarise(m: Machine, helper: Closure) -> Summary:
    def probe() -> Value:
        m.run.probing = True
        return entering.enter(m, helper, None, label=f"`{helper.node.name.id}`" if helper.node.name else "")

    summary = m.summarise(probe, in_test=True)
    idioms = helper.scope.unit.idioms
    is_plain = all(
        type(event) is Imported
        or (
            type(event) is Checked and event.call is None and not event.vacuous and not any(expectations(event, idioms))
        )
        for event in summary.events
    )
    is_data = not any(map(_has_behaviour, flatten([summary.value], 3)))
    return (
        summary if is_plain and is_data and not (summary.acted or summary.calls_unknown or summary.writes) else _IMPURE
    )


def _has_behaviour(value: Value) -> bool:
    return isinstance(value, Closure | ClassValue) or (type(value) is Obj and value.cls is not None)

"""Telling a check of the outcome from a guard on the way to it."""

from __future__ import annotations

from auditor.languages.base import HOLE
from auditor.linker.interp.events import Check, Event
from auditor.linker.interp.values import Cond
from auditor.model.symbols import At, Tag, has
from auditor.model.timeline import Called, Operated, Requested, Spawned


def among(events: list[Event], extent: At, calls_product: bool) -> set[Check]:
    """The checks of one run that only guard the preparations of the test at `extent`."""
    first_act = next((position for position, event in enumerate(events) if _acts(event)), 0)
    tools = {event.run for event in events[:first_act] if type(event) is Spawned and event.run}
    found = set()
    for position, event in enumerate(events):
        if type(event) is Check:
            is_early = position < first_act and _stops_on_error(event, tools)
            if is_early or _guards_helper(event, extent, calls_product, tools):
                found.add(event)
    return found


def _acts(event: Event) -> bool:
    """Whether a step may put the product to work. Building it does not, nor does a tool that is run by its name."""
    if type(event) is Spawned:
        is_tool = bool(event.words) and HOLE not in event.words[0] and "/" not in event.words[0]
        return event.is_entry or not (event.builds or (is_tool and not event.is_go_between))
    return type(event) in (Called, Requested, Operated)


def _stops_on_error(check: Check, tools: set[Tag]) -> bool:
    """A library that is only handed the test may fail it at any time, so it is not such a check."""
    is_handed_test = type(check.condition) is Cond and check.condition.operator == "holds" and not check.kinds
    is_of_product = has(check.tags - tools, "reply", "run", "direct", "result", "entry")
    return check.weak and not (check.vacuous or is_handed_test or is_of_product)


def _guards_helper(check: Check, extent: At, calls_product: bool, tools: set[Tag]) -> bool:
    """Whether a check only guards a helper that builds the subject."""
    in_helper = is_built_on = check.in_builder
    frame = check.frame
    while frame is not None and frame.parent is not None and not extent.holds(frame.extent):
        in_helper, is_built_on, frame = True, frame.builds, frame.parent
    if not in_helper or has(check.tags - tools, "reply", "run"):
        return False
    if is_built_on:
        return check.weak or not has(check.tags, "direct")
    return check.weak and not has(check.tags, "entry", "direct") and not calls_product

"""Checks that are about the test's own doubles, and not about the product."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from auditor.index.names import Index
from auditor.linker.interp.events import Check
from auditor.linker.interp.operations import flatten
from auditor.linker.interp.values import Cond, Lit, Many, Obj, Opaque, Seq, Value
from auditor.linker.lifetimes import Life, Replay
from auditor.linker.models.changes import BLANK, THROUGH, Stubbed, handles
from auditor.model.symbols import At, has, only
from auditor.model.timeline import Called, ChangedFolder, Checked, Mocked, Requested, Step

READS_BACK = "only reads back what the test gave its own stub"
OWN_STUB = "is on a mock that nothing but the test uses"
CALLS_STUB = "is on what the test's own stub returns, in place of the product"


def judged(replay: Replay, checks: Mapping[Step, Check], index: Index) -> list[Step]:
    """The steps of a run, with such checks made vacuous, and each double marked of which nothing else is checked."""
    stub_calls = {
        call.at for call, lives in replay.stubbed.items() if any(_is_called(call, life, index) for life in lives)
    }
    unsent = {
        step.reply if isinstance(step, Requested) else step.run
        for step, life in replay.fake_senders.items()
        if _is_made_up(life)
    }
    changed: dict[Step, Step] = {}
    for step, check in checks.items():
        if isinstance(step, Checked) and not step.vacuous:
            outcomes = only(check.tags, "reply", "run", "direct", "result", "outcome")
            is_unsent = bool(outcomes) and outcomes <= unsent
            if reason := CALLS_STUB if is_unsent else _vacuity(check, stub_calls, replay, index):
                changed[step] = replace(step, vacuous=reason)
    own = [check for step, check in checks.items() if isinstance(step, Checked) and not (step.is_guard or step.weak)]
    is_alone = len({step.at for step in replay.steps if isinstance(step, Mocked)}) == 1
    for life in replay.lives:
        if life.step is not None and own and all(_is_about(check, life, stub_calls, is_alone) for check in own):
            changed[life.step] = replace(life.step, is_all_checked=True)
    canned = [each for stubs in replay.stubs.values() for stub in stubs for each in (stub.behaviour or BLANK).canned]
    if own and all(check.on_mock or (is_alone and not check.tags) or _expects(check, canned) for check in own):
        for step in replay.steps:
            if isinstance(step, Mocked) and step.handed_over and step not in changed:
                changed[step] = replace(step, is_all_checked=True)
    return [changed.get(step, step) for step in replay.steps]


def of_idle_test(steps: list[Step], checks: Mapping[Step, Check], test: At, index: Index) -> list[Step]:
    """Where a test has nothing to do with the product or the outside, only the test itself can have used its mocks."""
    if not all(isinstance(step, Checked | Stubbed | ChangedFolder) for step in steps):
        return steps
    idle = [step for step, check in checks.items() if _is_on_mocks(check, index) and not _is_on_shared_spy(check, test)]
    return [
        replace(step, vacuous=OWN_STUB) if isinstance(step, Checked) and not step.vacuous and step in idle else step
        for step in steps
    ]


def _is_on_shared_spy(check: Check, test: At) -> bool:
    """A spy that a hook has set may have seen what earlier tests did."""
    made = [value.call for value in flatten([check.condition]) if isinstance(value, Opaque) and value.call]
    return any(not test.holds(spy.at) for call in made for spy in call.chain("spy"))


def _is_on_mocks(check: Check, index: Index) -> bool:
    """A double that is written by hand may have logic of its own, which the check may be about."""
    kinds = index.unit(check.at.path).idioms.kinds
    values = [value for value in flatten([check.condition]) if isinstance(value, Opaque)]
    is_made = [
        has(value.tags, "mock") and bool(handles(value.tags) or "generated" in kinds(value.name)) for value in values
    ]
    return check.raises is None and bool(values) and all(is_made)


def _is_called(call: Called, life: Life, index: Index) -> bool:
    """Whether a call is of a plain stub. The same function may be real under another name, or on another instance."""
    installed = life.installed
    behaviours = [life.behaviour(stub) for stub in (None, *life.stubs)]
    if installed.mock is None or installed.mock.doubt or call.symbol not in installed.mock.symbols:
        return False
    if any(each.has_code and not each.canned for each in behaviours) or behaviours[-1].calls:
        return False
    if installed.grip.timing in ("hoisted", "always"):
        return True
    written = index.project.source(call.at.path).text(call.at.start, call.at.end).partition("(")[0]
    return bool(installed.spelt) and f".{written}".endswith(f".{installed.spelt}")


def _is_made_up(life: Life) -> bool:
    """Whether a double answers every call with something that the test has invented."""
    if any(stub.behaviour == THROUGH for stub in life.stubs):
        return False  # It may be stubbed for other arguments only.
    is_spy = not life.falseness(None)
    if is_spy and all(stub.is_once or stub.phase == "clean-up" for stub in life.stubs):
        return False
    return all(life.behaviour(stub).is_made_up for stub in (None, *life.stubs))


def _vacuity(check: Check, stub_calls: set[At], replay: Replay, index: Index) -> str:
    if not has(check.tags, "mock") and not stub_calls:
        return ""
    is_on_calls = check.call is not None and "assert-mock" in check.call.kinds
    values = [value for value in flatten([check.condition]) if not isinstance(value, Cond | Seq | Obj | Many)]
    values = [value for value in values if not isinstance(value, Lit) or value.symbol is not None]
    if is_on_calls or check.raises is not None or not values:
        return ""
    reasons = [_reason(value, stub_calls, replay, index.unit(check.at.path).idioms.kinds) for value in values]
    return reasons[0] if all(reasons) else ""


def _reason(value: Value, stub_calls: set[At], replay: Replay, kinds: Callable[[str], frozenset[str]]) -> str:
    if not isinstance(value, Opaque):
        return ""
    if value.call is not None and value.call.at in stub_calls:
        return CALLS_STUB
    if not has(value.tags, "mock") or has(value.tags, "reply", "run", "direct", "result", "entry"):
        return ""
    stubs = [stub.behaviour for handle in handles(value.tags) for stub in replay.stubs.get(handle, ())]
    if any(each is None or each.has_code or each.calls for each in stubs):
        return ""
    if "canned" in kinds(value.name):
        return READS_BACK
    callee, _, read = value.name.rpartition("()")
    is_result = "calls-double" in kinds(callee) and not re.search("call|mock|await", read, re.IGNORECASE)
    return CALLS_STUB if is_result and any(each and each.canned for each in stubs) else ""


def _is_about(check: Check, life: Life, stub_calls: set[At], is_alone: bool) -> bool:
    """Whether a check is on a double's calls, or expects the value that the double was told to give."""
    met = handles(check.tags)
    if check.on_mock:
        return not met or not met.isdisjoint(life.keys) or not met.isdisjoint(life.installed.handles)
    behaviours, values = [life.behaviour(stub) for stub in (None, *life.stubs)], flatten([check.condition])
    if is_alone and behaviours[-1].has_code and not check.tags:
        return True  # Only the double's own code can have changed what is checked.
    is_stubs = any(isinstance(value, Opaque) and value.call and value.call.at in stub_calls for value in values)
    return is_stubs or _expects(check, [value for each in behaviours for value in each.canned])


def _expects(check: Check, canned: list[Value]) -> bool:
    """Whether a check expects one of these values, or nothing but parts of them."""
    values, parts = flatten([check.condition]), flatten(canned)
    literals = [value for value in values if isinstance(value, Lit)]
    is_telling = any(value.value not in (0, 1, "") for value in literals)  # Those are as often a count or a default.
    is_of_parts = is_telling and all(any(_is_same(value, part) for part in parts) for value in literals)
    return is_of_parts or any(_is_same(value, each) for value in values for each in canned)


def _is_same(value: Value, canned: Value) -> bool:
    if isinstance(value, Lit) and isinstance(canned, Lit):
        return type(value.value) is type(canned.value) and value.value == canned.value and value.value is not None
    return value.store is canned.store if isinstance(value, Obj) and isinstance(canned, Obj) else value is canned

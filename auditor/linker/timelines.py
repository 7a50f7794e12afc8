"""Running a test, and turning what the interpreter saw into its timeline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from auditor.linker import guards, stubs, wording
from auditor.linker.circumstances import Circumstances, has_own_doubles
from auditor.linker.interp import failures
from auditor.linker.interp.events import Check, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import UNKNOWN, Value
from auditor.linker.lifetimes import Replay
from auditor.linker.models import codes, leniency, programs
from auditor.linker.models.changes import Change, Held
from auditor.linker.runners.found import Found
from auditor.linker.tables import Rows
from auditor.model.facts import Function
from auditor.model.symbols import LENT, has
from auditor.model.timeline import Called, Checked, Mocked, Step, Timeline, When

MAX_RUNS = 500
"""How many subclasses or loops may declare one test, and still have it followed for each."""


def run(m: Machine, found: Found) -> list[Summary]:
    runs = [m.summarise(partial(_run_once, work), in_test=True, phase="body") for work in found.runs[:MAX_RUNS]]
    unseen = m.summarise(partial(_note_what_does_not_run, m, found), in_test=True, phase="body")
    if not runs:
        return [unseen]
    runs[-1].events += unseen.events
    if m.keeps_tables:
        layers = [found.marks, *[group.marks for group in found.group.outward()]]
        runs[-1].tables += tuple([table for marks in layers for table in marks.tables])
    return runs


def _run_once(work: Callable[[], None]) -> Value:
    work()
    return UNKNOWN


def _note_what_does_not_run(m: Machine, found: Found) -> Value:
    """The checks that only a compiler makes, and the parts of the test that running it does not show."""
    unit, extent = m.index.unit(found.at.path), found.extent
    if marks := unit.idioms.words("checking-comment"):
        for comment in unit.facts.comments:
            if extent.start <= comment.start < extent.end and any(mark in comment.text for mark in marks):
                failures.check(m, unit.at(comment), UNKNOWN).weak = True
    if not found.runs:
        m.give_up(found.at, "the test's function was not found", "code")
    if len(found.runs) > MAX_RUNS:
        m.give_up(found.at, f"a test is declared more than {MAX_RUNS} times", "code", is_limit=True)
    if m.project.problem(unit.path) is not None:
        m.give_up(found.at, "its file could not be read in full", "code")
    if found.is_empty:
        written = m.project.source(unit.path).text(extent.start, extent.end)
        if any(mark in written for mark in unit.idioms.words("example-mark")):
            m.give_up(found.at, "the examples in its docstring are not read", "code")
    return UNKNOWN


def build(m: Machine, found: Found, runs: list[Summary], rows: Rows | None, cites: bool) -> Timeline:
    """A thorough linker has `rows`, and words all checks. Another words those of a test that `cites` a claim."""
    thorough = rows is not None
    calls_product = any(type(event) is Called for run in runs for event in run.events)
    functions: dict[Function, str] = {}
    ordered = []
    names_product = False
    for run in runs:
        support = run.reached()
        for summary in (run, *support):
            functions.update(summary.functions)
            names_product |= summary.names_product
        parts = [_shared_steps(m, summary, thorough) for summary in support]
        steps = [step for before, _ in parts for step in before]
        checks = [event for event in run.events if isinstance(event, Check)]
        own: dict[Step, Check] = {}
        guarding = guards.among(run.events, found.extent, calls_product)
        for event in run.events:
            if isinstance(event, Check):
                steps.append(_checked(m, event, checks, event in guarding, thorough or cites))
                own[steps[-1]] = event
            elif isinstance(event, Step):
                steps.append(event)
            elif type(event) is Held and not event.is_resumed:  # Code that is not followed may resume its generator.
                steps.append(replace(event.change, setting=event.change.setting._replace(is_sure=False)))
        steps += [step for _, after in reversed(parts) for step in after]
        steps = programs.without_unstarted(steps, [run, *support])
        if not names_product and any(has(check.tags, "mock") for check in checks) and not run.acted:
            is_lent = any(summary.held >= LENT for summary in (run, *support))
            steps = steps if is_lent else stubs.of_idle_test(steps, own, found.extent, m.index)
        ordered.append(tuple(_with_lifetimes(m, found, steps, own)))
    held = frozenset([tag for run in runs for tag in run.held])
    tables = rows.tables(m, runs, found.extent) if rows is not None else ()
    return Timeline(ordered, functions, any(run.acted for run in runs), held, names_product, tables)


def _with_lifetimes(m: Machine, found: Found, steps: list[Step], checks: dict[Step, Check]) -> list[Step]:
    unit = m.index.unit(list(found.group.outward())[-1].at.path)
    if not any(isinstance(step, Change | Mocked) for step in steps) and not has_own_doubles(unit):
        return steps
    labels = [
        label for marks in (found.marks, *[group.marks for group in found.group.outward()]) for label in marks.labels
    ]
    return stubs.judged(Replay(steps, Circumstances(m.index, unit, labels), m.boundaries), checks, m.index)


def _shared_steps(m: Machine, summary: Summary, thorough: bool) -> tuple[list[Step], list[Step]]:
    """The steps of some support that come before a test, and those that come after it."""
    if summary.steps is None:
        events = [
            _checked(m, event, [], False, thorough) if isinstance(event, Check) else event for event in summary.events
        ]
        steps = [event for event in events if isinstance(event, Step)]
        summary.steps = (
            [step for step in steps if step.phase == "set-up"],
            [step for step in steps if step.phase == "clean-up"],
        )
    return summary.steps


def _checked(m: Machine, check: Check, others: list[Check], is_guard: bool, with_wording: bool) -> Checked:
    idioms = m.index.unit(check.at.path).idioms
    lenient, expectations = leniency.of(check, others, idioms), codes.expectations(check, idioms)
    if lenient.loose:
        expectations = tuple(
            [
                each._replace(is_loose=leniency.code_of(each.facet, each.source) in lenient.loose)
                for each in expectations
            ]
        )
    return Checked(
        check.at,
        When(check.phase, check.frame.hop if check.frame else None, check.certain),
        check.tags,
        check.vacuous,
        check.weak,
        check.on_mock,
        is_guard,
        check.raises,
        expectations,
        wording.of(check, idioms) if with_wording else None,
        lenient.reason,
        check.may_fail,
        with_wording and leniency.is_avoidable(check, others),
    )

"""Code that is written in one place, and runs when a function or a test ends."""

from __future__ import annotations

from collections.abc import Callable

from auditor.linker.interp.events import Frame
from auditor.linker.interp.machine import Machine


def tidying(m: Machine, work: Callable[[], object]) -> None:
    """Run code by which a function ends, whatever happened in it. In the test's own text, that is clean-up."""
    run = m.run
    phase = run.phase
    if run.is_body and run.frame is not None and _is_test(run.frame):
        run.phase = "clean-up"
    work()
    run.phase = phase


def _is_test(frame: Frame) -> bool:
    """Whether a function is the test, or a subtest of it."""
    return frame.parent is None or (frame.is_callback and frame.call is not None and "subtest" in frame.call.kinds)


def at_return(m: Machine, work: Callable[[], object]) -> None:
    """Do some work when the running function returns."""
    _postpone(m, m.run.frame, lambda: tidying(m, work))


def after_test(m: Machine, work: Callable[[], object]) -> None:
    """Do some work once the test or subtest is over. What a fixture or hook then writes comes too late for the test."""
    run = m.run

    def clean_up() -> None:
        phase, mark = run.phase, len(run.journal)
        run.phase = "clean-up"
        work()
        run.phase = phase
        if not run.is_body:
            m.undo(mark)

    frame = run.frame
    while frame is not None and not _is_test(frame):
        frame = frame.parent
    _postpone(m, frame, clean_up)


def _postpone(m: Machine, frame: Frame | None, work: Callable[[], None]) -> None:
    """The work is as certain as the code that asked for it."""
    run = m.run
    conditions, looping = run.conditions, run.looping

    def resume() -> None:
        outer = run.conditions, run.looping
        run.conditions, run.looping = conditions, looping
        work()
        run.conditions, run.looping = outer

    if frame is None or run.dead:
        work()
    else:
        frame.postponed = (resume, *frame.postponed)

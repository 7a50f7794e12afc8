"""Collecting a file's tests, each once, in the order in which they are written."""

from __future__ import annotations

from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import entering
from auditor.linker.interp.events import Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Closure, Obj, Store
from auditor.linker.runners import declared, hooks, namesakes, obstacles, written
from auditor.linker.runners.found import Found, Group
from auditor.model.linked import CONDITIONAL, Mark
from auditor.model.symbols import At


def collect(m: Machine, unit: Unit, loaded: Summary) -> list[Found]:
    """`loaded` is what loading the file did."""
    context = Obj(Store(None))
    group = hooks.file_group(m, unit, loaded, context)
    is_collected = m.index.layout.role(unit.path) == "test" or bool(unit.language.inline_tests)
    keyed: list[tuple[object, Found]] = [(test.at, test) for test in written.tests(m, unit, group, is_collected)]
    keyed += declared.tests(m, loaded.events, group, context)
    for function, lost in namesakes.hoisted_over(unit):
        events = m.summarise(partial(entering.enter, m, Closure(function, m.top(unit)), None)).events
        for key, test in declared.tests(m, events, group, context):
            if unit.at(function).holds(test.at):
                test.obstacle = lost
                keyed.append((key, test))
    tests: dict[object, Found] = {}
    for key, test in keyed:
        first = tests.setdefault(key, test)
        if first is not test:
            tests[key] = _merged(first, test)
    if tests and (obstacle := obstacles.of_file(m, unit)) is not None:
        for test in tests.values():
            test.obstacle = obstacle
    if tests and not _needs_asking(m, unit):
        focus = next((test.at for test in tests.values() if test.is_chosen), None) or _focus_elsewhere(m, unit)
        for test in tests.values():
            test.silenced_by = None if test.is_chosen else focus
    return sorted(tests.values(), key=lambda test: test.at)


def _focus_elsewhere(m: Machine, unit: Unit) -> At | None:
    """A focused test of another file, where the runner then passes over this one."""
    others = [path for path in unit.resolver.silencers(unit.path) if path in m.project.code]
    unit.needs.update(others)
    for other in map(m.index.unit, others):
        start = At(other.path, 0, 0)
        events, group = hooks.load(m, other).events, Group("", start, start, Summary())
        for _, test in declared.tests(m, events, group, Obj(Store(None))):
            if test.is_chosen and not _needs_asking(m, other):
                return test.at
    return None


def _needs_asking(m: Machine, unit: Unit) -> bool:
    """Whether the file's runner ignores a focus unless its command line says otherwise."""
    data = m.project.source(unit.path).data
    return any(library.encode() in data for library in unit.idioms.words("ignores-focus"))


def _merged(first: Found, second: Found) -> Found:
    """A test that is collected twice runs if it does either time."""
    if first.obstacle is not None or second.obstacle is not None:
        return first if second.obstacle is not None else second
    first.runs += second.runs
    first.is_chosen &= second.is_chosen
    if first.marks.skipped != second.marks.skipped:
        first.marks.all.append(Mark(CONDITIONAL, None))
    first.marks.skipped &= second.marks.skipped
    if first.group.marks.skipped and not second.group.marks.skipped:
        first.group = second.group
    return first

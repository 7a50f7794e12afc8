"""Collecting a file's tests, each once, in the order in which they are written."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp.events import Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Obj, Store
from auditor.linker.runners import declared, hooks, written
from auditor.linker.runners.found import Found


def collect(m: Machine, unit: Unit, loaded: Summary) -> list[Found]:
    """`loaded` is what loading the file did."""
    context = Obj(Store(None))
    group = hooks.file_group(m, unit, loaded, context)
    is_collected = m.index.layout.role(unit.path) == "test" or bool(unit.language.inline_tests)
    keyed: list[tuple[object, Found]] = [(test.at, test) for test in written.tests(m, unit, group, is_collected)]
    keyed += declared.tests(m, loaded.events, group, context)
    tests: dict[object, Found] = {}
    for key, test in keyed:
        first = tests.setdefault(key, test)
        if first is not test:
            first.runs += test.runs
            first.marks.skipped &= test.marks.skipped
            if first.group.marks.skipped and not test.group.marks.skipped:
                first.group = test.group
    return sorted(tests.values(), key=lambda test: test.at)

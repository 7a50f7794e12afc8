"""Planting a route that no test requests, beside one that a test does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from random import Random

from auditor import checks, languages
from auditor.model.report import Report, TestReport
from auditor.model.surface import Operation
from auditor.mutation import edits
from auditor.mutation.subjects import Subject
from auditor.mutation.trial import Expected, Mutant

# A line that is one whole registration: a statement, a decorator, a link of a chain or an item of a list.
_REGISTRATION = re.compile(r"""(\s*(?:@?[\w.]*\.\w+|path)\(["'](?:[A-Z]+ )?/?)([^"'\\]*["'].*\)[;,]?\s*)""")


def templates(test: TestReport, report: Report) -> list[Operation]:
    """The test's routes. Where a computed request might be one, it might be the planted route too."""
    if checks.ON_OPERATIONS not in report.rules:
        return []
    certain = (each for each in report.surface.operations if each.operation.kind == "route" and not each.is_possible)
    return [each.operation for each in certain if any(driver.id == test.id for driver in each.tests)]


def add_route(operator: str, subject: Subject, random: Random) -> Iterator[Mutant | None]:
    place = random.choice(templates(subject.report, subject.audit)).place
    project = subject.linker.project
    if place.path not in project.code:
        return
    old = edits.lines_of(project.source(place.path).data)
    found = _REGISTRATION.fullmatch(old[place.line - 1])
    if found is None or found[0].count("(") != found[0].count(")"):
        return
    planted = f"{found[1]}planted{random.randrange(1000)}/{found[2]}"
    new = [*old[: place.line - 1], planted, *old[place.line - 1 :]]
    language = languages.load(project.code[place.path])
    if not language.extract("".join(new).encode(), languages.dialect_of(place.path)).problem:
        expected = Expected(checks.ON_OPERATIONS, "advisory", place.path, place.line, planted.strip())
        edit = tuple(edits.hunks_between(place.path, old, new))
        yield Mutant(operator, subject.test.name, subject.path, None, edit, expected)

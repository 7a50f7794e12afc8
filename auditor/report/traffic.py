"""Which tests go through each entrypoint and which round it, and what lies behind none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from auditor.model.documents import Entrypoint
from auditor.model.globs import Globs
from auditor.model.report import Report, TestReport


class Traffic(NamedTuple):
    """The `touches` of a `bypassing` test are narrowed to what it reaches past this entrypoint."""

    entrypoint: Entrypoint
    through: list[TestReport]
    bypassing: list[TestReport]


class Folder(NamedTuple):
    path: str
    unguarded: int
    files: int


def traffic(report: Report) -> Iterator[Traffic]:
    covers = {entry.name: Globs(target.path for target in entry.scope).match for entry in report.entrypoints}

    def past(name: str, test: TestReport) -> Iterator[str]:
        for symbol in test.touches:
            path = symbol.partition(":")[0]
            if covers[name](path) and not any(covers[entered](path) for entered in test.entrypoints):
                yield symbol

    bypasses = [test for test in report.tests if test.verdict == "bypass"]
    for entry in report.entrypoints:
        through = [test for test in report.tests if entry.name in test.entrypoints and test.verdict == "through"]
        narrowed = (test._replace(touches=tuple(past(entry.name, test))) for test in bypasses)
        yield Traffic(entry, through, [test for test in narrowed if test.touches])


def unguarded_folders(report: Report, product: Iterable[str]) -> list[Folder]:
    """The folders with product files that are neither in a scope nor a handler, those with the most first."""
    guards = [Globs(target.path for target in (*entry.handlers, *entry.scope)) for entry in report.entrypoints]
    files: Counter[str] = Counter()
    unguarded: Counter[str] = Counter()
    for path in product:
        folder = path.rpartition("/")[0] or "."
        files[folder] += 1
        if not any(guard.match(path) for guard in guards):
            unguarded[folder] += 1
    folders = (Folder(folder, count, files[folder]) for folder, count in unguarded.items())
    return sorted(folders, key=lambda folder: (-folder.unguarded, folder.path))

"""The edits that remove a finding without changing what a test does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from auditor.adoption.directives import directive_splices
from auditor.adoption.files import Text
from auditor.adoption.public_paths import import_splices
from auditor.languages.adopting import Splice
from auditor.model.findings import Finding, Place
from auditor.model.report import Report, Request

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine
    from auditor.linker import Linker

# One fix can make another possible: a rewritten import may leave a suppression unused.
_MOST_ROUNDS = 10


class Edit(NamedTuple):
    """Text in place of a span. The edits of one fix do not overlap, and all refer to the text before them."""

    place: Place
    text: str


class Fixed(NamedTuple):
    """`before` and `after` hold the changed files, and `fixes` counts the fixes in each.

    `outdated` files were edited after their findings were made. `report` is the audit with the changes.
    """

    before: dict[str, Text]
    after: dict[str, str]
    fixes: Counter[str]
    outdated: set[str]
    report: Report

    def contents(self) -> dict[str, bytes]:
        return {path: self.before[path].encode(text) for path, text in self.after.items()}


def fix_edits(engine: Engine, report: Report, finding: Finding, overlays: Mapping[str, bytes | None]) -> list[Edit]:
    """The fix of one of a report's findings; empty if none is provable. `overlays` are those of its request."""
    if not _may_have_fix(finding) or finding not in report.findings:
        return []
    linker = engine.link(overlays)
    source = linker.project.source(finding.place.path)
    return [Edit(source.place(each.start, each.end), each.text) for each in sorted(_splices(linker, finding))]


def fix_all(engine: Engine, request: Request, report: Report) -> Fixed:
    """Apply every fix in memory, until none is left."""
    fixed = Fixed({}, {}, Counter(), set(), report)
    for _ in range(_MOST_ROUNDS):
        by_path: dict[str, list[Finding]] = {}
        for finding in filter(_may_have_fix, fixed.report.findings):
            by_path.setdefault(finding.place.path, []).append(finding)
        if not by_path:
            break
        linker, count = engine.link({**request.overlays, **fixed.contents()}), fixed.fixes.total()
        for path, findings in by_path.items():
            data = linker.project.source(path).data
            if path in fixed.outdated or not engine.has_audited(linker.project.tree, path):
                fixed.outdated.add(path)
            elif fixes := list(_compatible(linker, findings)):
                fixed.before.setdefault(path, Text.read(linker.project.tree, path))
                fixed.after[path] = _spliced(data, [each for fix in fixes for each in fix])
                fixed.fixes[path] += len(fixes)
        if count == fixed.fixes.total():
            break
        overlays = {**request.overlays, **fixed.contents()}
        fixed = fixed._replace(report=engine.run(request._replace(overlays=overlays)))
    return fixed


def _may_have_fix(finding: Finding) -> bool:
    return finding.rule == "source-import" or (finding.rule, finding.subject) == ("bad-suppression", "unused")


def _splices(linker: Linker, finding: Finding) -> list[Splice]:
    project, path = linker.project, finding.place.path
    if project.problem(path) and project.source(path).data != project.tree.read(path):
        return []  # Its text is only an approximation of its bytes.
    if finding.rule == "source-import":
        return import_splices(linker, finding.place)
    return directive_splices(project.source(path), finding.place)


def _compatible(linker: Linker, findings: list[Finding]) -> Iterator[list[Splice]]:
    """The fixes of one file that stay clear of each other. The rest wait for the next round."""
    fixes = [sorted(splices) for finding in findings if (splices := _splices(linker, finding))]
    reached = 0
    for splices in sorted(fixes, key=lambda splices: splices[0].start):
        if splices[0].start >= reached:
            reached = max(each.end for each in splices)
            yield splices


def _spliced(data: bytes, splices: list[Splice]) -> str:
    pieces, reached = [], 0
    for start, end, text in sorted(splices):
        pieces += [data[reached:start], text.encode()]
        reached = end
    return b"".join([*pieces, data[reached:]]).decode()

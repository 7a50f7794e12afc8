"""Holding findings against the baseline, and recording them in it."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from auditor.engine.atomic import write_file
from auditor.engine.baseline import BASELINE, Baseline, Entry, Landmarks, dump_baseline, entry_of, load_baseline
from auditor.engine.git import run_git
from auditor.engine.renames import Marks, renames
from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Finding
from auditor.model.report import Report
from auditor.model.tree import MAX_BYTES, Tree

_NAMED = 3

Hides = Callable[[str, str, str | None], bool]
"""Given a rule, a file and perhaps a test's name: whether a finding may be missing because something was skipped."""


class Match(NamedTuple):
    """The baseline's entries, paired with a run's findings.

    `accepted` and `outgrown` map a finding's index to its entry. An entry is outgrown if the finding has become more
    severe, or has gained names or tests. `unused` entries have no finding. `renamed` maps old paths to new ones, and
    the entries already have the new.
    """

    accepted: dict[int, Entry]
    outgrown: dict[int, Entry]
    unused: list[Entry]
    renamed: dict[str, str]


class Extent(NamedTuple):
    """What a run has judged: its rules, its files (None for all), and where it could not look."""

    rules: Sequence[str]
    files: Set[str] | None
    hides: Hides

    def shows_gone(self, entry: Entry, exists: Callable[[str], bool]) -> bool:
        """Whether the run would have given the entry's finding if it were still there."""
        if entry.rule not in self.rules or (self.files is not None and entry.path not in self.files):
            return False
        tests: list[str | None] = [*filter(None, (entry.subject, *entry.tests))] or [None]
        return not exists(entry.path) or not any(self.hides(entry.rule, entry.path, test) for test in tests)


class Recorded(NamedTuple):
    """Counts of entries. `unjudged` ones have no finding, and were kept since their rule or test was skipped."""

    added: int
    removed: int
    held: int
    unjudged: int


def apply_baseline(
    tree: Tree, findings: Sequence[Finding], extent: Extent, marks: Marks
) -> tuple[list[Finding], list[Finding], list[str]]:
    """The new findings, the baselined ones, and notes on stale entries."""
    if BASELINE not in tree.paths:
        return list(findings), [], [f"{BASELINE} is not used, because git ignores it or does not track it yet"]
    exists = tree.paths.__contains__
    match = _match(load_baseline(lambda: tree.read(BASELINE)), list(map(entry_of, findings)), exists, marks)
    new = [
        _with_growth(finding, match.outgrown.get(index))
        for index, finding in enumerate(findings)
        if index not in match.accepted
    ]
    stale = [entry for entry in match.unused if extent.shows_gone(entry, exists)]
    return new, [findings[index] for index in sorted(match.accepted)], [_stale_note(stale)] if stale else []


def update_baseline(report: Report, hides: Hides, *, prune: bool) -> Recorded:
    """Record a run made without the baseline. Entries that the run could not judge stay."""
    root = Path(report.root)
    file = root / BASELINE
    if prune and not file.exists():
        raise AuditError("there is no baseline to prune", "record one with `audit baseline`", BASELINE)
    old = load_baseline(file.read_bytes) if file.exists() else Baseline()
    unfetched = _not_checked_out(root) if old.entries else set()

    def exists(path: str) -> bool:
        return os.path.lexists(root / path) or any(each in unfetched for each in (Path(path), *Path(path).parents))

    marks = Marks((test.id for test in report.tests), report.text_of)
    present = list(map(entry_of, report.findings))
    match = _match(old, present, exists, marks)
    extent = Extent(report.rules, report.judged, hides)
    entries = [entry for entry in match.unused if not extent.shows_gone(entry, exists)]
    removed = len(match.unused) - len(entries)
    unjudged = sum(extent._replace(hides=lambda *_: False).shows_gone(entry, exists) for entry in entries)
    known = match.accepted | match.outgrown
    for index, now in enumerate(present):
        if index in known:
            entries.append(_renewed(known[index], now, hides, prune=prune))
        elif not prune:
            entries.append(now)

    landmarks: dict[str, Landmarks] = {match.renamed.get(path, path): each for path, each in old.landmarks.items()}
    recorded = {entry.path for entry in entries}
    for path in recorded & {entry.path for entry in present}:
        landmarks[path] = marks.landmarks(path, landmarks.get(path))
    data = dump_baseline(Baseline(sorted(entries), {path: landmarks[path] for path in recorded & landmarks.keys()}))
    if len(data) > MAX_BYTES:
        raise AuditError("the baseline would be over 5 MB", "leave out a noisy rule with `--ignore`", BASELINE)
    write_file(file, data, root)
    return Recorded(0 if prune else len(present) - len(match.accepted), removed, len(entries), unjudged)


def is_ignored(root: Path) -> bool:
    """Whether git would leave the baseline out of a commit."""
    with suppress(AuditError):  # Git is absent.
        ignored = ("--others", "--ignored", "--exclude-standard")
        return bool(run_git(root, "ls-files", *ignored, "--", BASELINE).stdout)
    return False


def _not_checked_out(root: Path) -> set[Path]:
    """The files that a sparse checkout leaves out, and the submodules that are not initialised."""
    try:
        listed = os.fsdecode(run_git(root, "ls-files", "-z", "-t", "--stage").stdout).split("\0")
    except AuditError:  # Git is absent.
        return set()
    paths = (Path(entry.partition("\t")[2]) for entry in listed if entry.startswith(("S ", "H 160")))
    return {path for path in paths if not os.path.exists(root / path / ".git")}


def _renewed(old: Entry, now: Entry, hides: Hides, *, prune: bool) -> Entry:
    """The entry without the names and tests that are proven gone and, unless pruning, with the new ones."""
    if prune and old.any_use:
        return old
    # A skipped test may be the one that brought a name in.
    names = Counter(old.names if hides(old.rule, old.path, None) else ()) | Counter(now.names)
    tests = Counter(test for test in old.tests if hides(old.rule, old.path, test)) | Counter(now.tests)
    if prune:
        names, tests = names & Counter(old.names), tests & Counter(old.tests)
    return (old if prune else now)._replace(names=tuple(sorted(names)), tests=tuple(sorted(tests.elements())))


def _match(baseline: Baseline, present: Sequence[Entry], exists: Callable[[str], bool], marks: Marks) -> Match:
    """Pair entries with findings of the same identity, each entry with one finding at most."""
    recorded, found = _by_path(baseline.entries), _by_path(present)
    gone = {path: entries for path, entries in recorded.items() if not exists(path)}
    unrecorded = {path: entries for path, entries in found.items() if path not in recorded}
    renamed = renames(gone, unrecorded, baseline.landmarks, marks) if gone else {}
    left = Counter(
        each._replace(path=renamed[each.path]) if each.path in renamed else each for each in baseline.entries
    )

    accepted: dict[int, Entry] = {}
    for index, now in enumerate(present):
        if left[now]:
            left[now] -= 1
            accepted[index] = now
    waiting: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in sorted(left.elements(), key=_weight):
        waiting[entry.identity].append(entry)
    changed = [index for index in range(len(present)) if index not in accepted]
    for index in sorted(changed, key=lambda index: _weight(present[index]), reverse=True):
        entries = waiting[present[index].identity]
        if (at := next((at for at, each in enumerate(entries) if each.accepts(present[index])), None)) is not None:
            accepted[index] = entries.pop(at)
    outgrown: dict[int, Entry] = {}
    for index in changed:
        if index not in accepted and (entries := waiting[present[index].identity]):
            outgrown[index] = entries.pop()
    return Match(accepted, outgrown, sorted(entry for entries in waiting.values() for entry in entries), renamed)


def _weight(entry: Entry) -> tuple[int, int]:
    return RANK[entry.severity], len(entry.names) + len(entry.tests)


def _by_path(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.path, []).append(entry)
    return grouped


def _with_growth(finding: Finding, entry: Entry | None) -> Finding:
    """The finding, with a message that says how it has outgrown its baseline entry."""
    if entry is None or not (added := entry.lacks(entry_of(finding))):
        return finding
    return finding._replace(message=f"{finding.message} (new since the baseline: {_some(f'`{x}`' for x in added)})")


def _stale_note(stale: Sequence[Entry]) -> str:
    listed = _some(f"`{entry.rule}` in {entry.path}" for entry in stale)
    count = "1 stale entry" if len(stale) == 1 else f"{len(stale)} stale entries"
    return f"the baseline has {count} ({listed}); run `audit baseline --prune`"


def _some(items: Iterable[str]) -> str:
    ordered = sorted(set(items))
    return ", ".join(ordered[:_NAMED]) + (", and more" if len(ordered) > _NAMED else "")

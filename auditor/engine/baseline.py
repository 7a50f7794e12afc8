"""Findings that a team has accepted for now, kept by identity and never by line."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Finding, Severity
from auditor.model.report import Report
from auditor.model.text import decode
from auditor.model.tree import MAX_BYTES, Tree

BASELINE = ".audit-baseline.json"
VERSION = 1
_NAMED_IN_NOTE = 3


class Entry(NamedTuple):
    path: str
    rule: str
    subject: str
    cause: str
    severity: Severity


class Baseline(NamedTuple):
    """`landmarks` holds the name of one test of each file, by which the file is known after a rename."""

    entries: Sequence[Entry] = ()
    landmarks: Mapping[str, str] = {}


class Match(NamedTuple):
    """`unused` entries stand for no finding. They and `used` have the present paths of renamed files."""

    new: list[Finding]
    baselined: list[Finding]
    used: list[Entry]
    unused: list[Entry]


def fingerprinted(findings: Sequence[Finding]) -> list[Finding]:
    """The findings in the order given. Repeats of one identity are numbered down their file."""
    seen: Counter[tuple[str, ...]] = Counter()
    result = list(findings)
    for index, finding in sorted(enumerate(findings), key=lambda pair: pair[1].place):
        identity = _entry(finding)[:4]
        text = "\0".join((*identity, str(seen[identity])))
        seen[identity] += 1
        digest = blake2b(text.encode("utf-8", "backslashreplace"), digest_size=16)
        result[index] = finding._replace(fingerprint=digest.hexdigest())
    return result


def apply_baseline(
    tree: Tree, findings: Sequence[Finding], rules: Collection[str], judged: Set[str] | None
) -> tuple[list[Finding], list[Finding], list[str]]:
    """The new findings, the baselined ones, and notes on stale entries of the `rules` run and files `judged`."""
    if BASELINE not in tree.paths:
        unused = f"{BASELINE} is not used, because git ignores it or does not track it yet"
        return list(findings), [], [unused] if tree.digest(BASELINE) else []

    def text_of(path: str) -> str:
        try:
            return decode(tree.read(path), path)[0]
        except OSError:
            return ""

    match = _match(load_baseline(lambda: tree.read(BASELINE)), findings, tree.paths.__contains__, text_of)
    stale = [entry for entry in match.unused if _was_judged(entry, rules, judged)]
    return match.new, match.baselined, [_stale_note(stale)] if stale else []


def update_baseline(report: Report, *, prune: bool) -> tuple[int, int, int]:
    """Record a run made without the baseline, and count the entries added, removed and now held.

    Entries of rules that did not run, and of files that were not judged, stay.
    """
    from auditor.engine.atomic import write_file

    file = Path(report.root, BASELINE)
    if prune and not file.exists():
        raise AuditError("there is no baseline to prune", "record one with `audit baseline`", BASELINE)
    old = load_baseline(file.read_bytes) if file.exists() else Baseline()
    match = _match(old, report.findings, lambda path: Path(report.root, path).exists(), report.text_of)
    entries = [entry for entry in match.unused if not _was_judged(entry, report.rules, report.judged)]
    removed = len(match.unused) - len(entries)
    entries += match.used if prune else map(_entry, report.findings)
    data = _dump(Baseline(sorted(entries), _landmarks(report, old, {entry.path for entry in entries})))
    if len(data) > MAX_BYTES:
        raise AuditError("the baseline would be over 5 MB", "leave out a noisy rule with `--ignore`", BASELINE)
    write_file(file, data, Path(report.root))
    return 0 if prune else len(match.new), removed, len(entries)


def _entry(finding: Finding) -> Entry:
    return Entry(finding.place.path, finding.rule, finding.subject, finding.cause, finding.severity)


def _was_judged(entry: Entry, rules: Collection[str], judged: Set[str] | None) -> bool:
    return entry.rule in rules and (judged is None or entry.path in judged)


def _match(
    baseline: Baseline, findings: Sequence[Finding], exists: Callable[[str], bool], text_of: Callable[[str], str]
) -> Match:
    """An entry excuses one finding of its identity that is no more severe than itself."""
    renamed = _renames(baseline, findings, exists, text_of)
    waiting: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in sorted(baseline.entries, key=lambda entry: RANK[entry.severity]):
        moved = entry._replace(path=renamed.get(entry.path, entry.path))
        waiting[moved[:4]].append(moved)
    excused: dict[int, Entry] = {}
    for index, finding in sorted(enumerate(findings), key=lambda pair: -RANK[pair[1].severity]):
        entries = waiting[_entry(finding)[:4]]
        if entries and RANK[entries[-1].severity] >= RANK[finding.severity]:
            excused[index] = entries.pop()
    return Match(
        new=[finding for index, finding in enumerate(findings) if index not in excused],
        baselined=[findings[index] for index in sorted(excused)],
        used=list(excused.values()),
        unused=sorted(entry for entries in waiting.values() for entry in entries),
    )


def _renames(
    baseline: Baseline, findings: Sequence[Finding], exists: Callable[[str], bool], text_of: Callable[[str], str]
) -> dict[str, str]:
    """Pair each recorded file that is gone with at most one unrecorded file that has its findings.

    A shared import is no proof of a rename, as any new test could make it. The file must also keep its
    landmark, or have a recorded finding on a test of the same name.
    """
    recorded = {entry.path for entry in baseline.entries}
    gone = {path for path in recorded if not exists(path)}
    origins: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for entry in baseline.entries:
        if entry.path in gone:
            origins[entry[1:4]].add(entry.path)
    shared: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.place.path not in recorded:
            for old in origins.get(_entry(finding)[1:4], ()):
                shared[old, finding.place.path].append(finding)

    def likeliest_first(pair: tuple[str, str]) -> tuple[int, bool, tuple[str, str]]:
        return -len(shared[pair]), pair[0].rpartition("/")[2] != pair[1].rpartition("/")[2], pair

    renamed: dict[str, str] = {}
    taken: set[str] = set()
    for old, new in sorted(shared, key=likeliest_first):
        if old in renamed or new in taken:
            continue
        same_test = any(finding.test and finding.test in finding.subject for finding in shared[old, new])
        if same_test or old not in baseline.landmarks or _holds(text_of(new), baseline.landmarks[old]):
            renamed[old] = new
            taken.add(new)
    return renamed


def _holds(text: str, landmark: str) -> bool:
    return landmark in text and re.search(rf"(?<!\w){re.escape(landmark)}(?!\w)", text) is not None


def _landmarks(report: Report, old: Baseline, paths: Set[str]) -> dict[str, str]:
    """A landmark stays while its file holds it, so that adding a test does not change the baseline."""
    landmarks = {path: name for path, name in old.landmarks.items() if path in paths}
    words: dict[str, list[str]] = defaultdict(list)
    for test in report.tests:
        if test.place.path in paths:
            # A full name joins a class or group to the test's own name, which alone is in the text.
            words[test.place.path].append(re.split(r"::| > |[./]", test.name)[-1])
    for path, names in words.items():
        text = report.text_of(path)
        candidates = [landmarks.pop(path, ""), *sorted(names, key=lambda name: (-len(name), name))]
        if found := next((name for name in candidates if name and _holds(text, name)), None):
            landmarks[path] = found
    return landmarks


def _stale_note(stale: Sequence[Entry]) -> str:
    named = sorted({f"`{entry.rule}` in {entry.path}" for entry in stale})
    listed = ", ".join(named[:_NAMED_IN_NOTE]) + (", and more" if len(named) > _NAMED_IN_NOTE else "")
    count = "1 stale entry" if len(stale) == 1 else f"{len(stale)} stale entries"
    return f"the baseline has {count} ({listed}); run `audit baseline --prune`"


def load_baseline(read: Callable[[], bytes]) -> Baseline:
    import json

    def damaged(why: str, line: int | None = None) -> AuditError:
        remedy = "restore it from git, or delete it and run `audit baseline`"
        return AuditError(f"the baseline is damaged ({why})", remedy, BASELINE, line)

    try:
        document = json.loads(read())
    except OSError as error:
        raise AuditError(f"cannot be read ({error.strerror})", "fix it or pass `--no-baseline`", BASELINE) from None
    except json.JSONDecodeError as error:
        raise damaged("it is not JSON", error.lineno) from None
    except (ValueError, RecursionError):
        raise damaged("it is not JSON") from None
    if not isinstance(document, dict) or type(document.get("version")) is not int or document["version"] < 1:
        raise damaged("it has no `version`")
    if document["version"] > VERSION:
        cause = f"the baseline has version {document['version']}, and this `audit` reads version {VERSION}"
        raise AuditError(cause, "upgrade `audit`", BASELINE)
    try:
        entries = [Entry(**item) for item in document["findings"]]
        landmarks = dict(document.get("landmarks", {}))
    except (KeyError, TypeError, ValueError):
        raise damaged(f"`findings` must list entries with {', '.join(Entry._fields)}") from None
    values = [*landmarks.values(), *(value for entry in entries for value in entry)]
    if not all(isinstance(value, str) for value in values) or any(entry.severity not in RANK for entry in entries):
        raise damaged("an entry has a value of the wrong kind")
    return Baseline(entries, landmarks)


def _dump(baseline: Baseline) -> bytes:
    """One entry a line, so that a diff or a merge conflict is about whole findings."""
    import json

    def block(lines: Iterable[str]) -> str:
        return ",".join(f"\n    {line}" for line in lines) + "\n  "

    findings = block(json.dumps(entry._asdict()) for entry in baseline.entries)
    landmarks = block(f"{json.dumps(path)}: {json.dumps(name)}" for path, name in sorted(baseline.landmarks.items()))
    return f'{{\n  "version": {VERSION},\n  "findings": [{findings}],\n  "landmarks": {{{landmarks}}}\n}}\n'.encode()

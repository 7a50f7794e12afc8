"""Auditing one mutant and saying what became of it. `audit mutate` and `audit replay` both end here."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from auditor.documents.suppressions import read_suppressions
from auditor.engine.pipeline import Engine
from auditor.linker import Linker
from auditor.model.errors import AuditError
from auditor.model.facts import WHOLE
from auditor.model.findings import RANK, Finding, Severity
from auditor.model.report import Report, Request
from auditor.model.symbols import Symbol
from auditor.model.text import encoding_of
from auditor.mutation import crowds, edits
from auditor.project.layout import folders_of

Kind = Literal["caught", "exempt", "no-scope", "rule-off", "suppression", "baseline", "blind-spot"]
_NEED_A_SCOPE = ("internal-mock", "internal-import", "entrypoint-bypass")
_EXCUSED_BY_ALLOW = ("internal-import", "source-import", "private-access")
_BOUNDARY_RULES = (*_EXCUSED_BY_ALLOW, "entrypoint-bypass")


class Expected(NamedTuple):
    """The finding that a mutant calls for. `line` is in the edited file, and `text` is what stands there."""

    rule: str
    severity: Severity
    path: str
    line: int
    text: str


class Mutant(NamedTuple):
    """`test` is the name of the test and `file` its file. `target` is the product's file and name, if it has one."""

    operator: str
    test: str
    file: str
    target: tuple[str, str] | None
    edit: tuple[edits.Hunk, ...]
    expected: Expected


class Outcome(NamedTuple):
    """`actual` are the findings that are new in the edited files, of any rule. A catch may leave them out."""

    mutant: Mutant
    kind: Kind
    cause: str
    actual: tuple[Finding, ...]

    @property
    def survived(self) -> bool:
        return self.kind not in ("caught", "exempt")


def _identity(finding: Finding) -> tuple[str, ...]:
    return finding.rule, finding.severity, finding.place.path, finding.subject, finding.cause


def _new(after: Iterable[Finding], before: Counter[tuple[str, ...]]) -> list[Finding]:
    findings = list(after)
    grown = Counter(map(_identity, findings)) - before
    return [finding for finding in findings if _identity(finding) in grown]


def _batches(mutants: Iterable[Mutant]) -> list[list[Mutant]]:
    """As few groups as there can be, with no two mutants of a group editing one file."""
    batches: list[list[Mutant]] = []
    used: dict[str, int] = {}
    for mutant in mutants:
        paths = {hunk.path for hunk in mutant.edit}
        index = max(used.get(path, 0) for path in paths)
        used |= dict.fromkeys(paths, index + 1)
        if index == len(batches):
            batches.append([])
        batches[index].append(mutant)
    return batches


def _crowds(mutants: Iterable[Mutant]) -> list[list[Mutant]]:
    """Groups in which the mutants of one file have different tests and lines."""

    def hinders(one: Mutant, other: Mutant) -> bool:
        shares_helper = one.file != one.expected.path == other.expected.path
        return shares_helper or (
            one.file == other.file and (one.test == other.test or crowds.clash(one.edit, other.edit))
        )

    groups: list[list[Mutant]] = []
    for mutant in mutants:
        group = next((group for group in groups if not any(hinders(mutant, other) for other in group)), None)
        if group is None:
            groups.append([mutant])
        else:
            group.append(mutant)
    return groups


def _in_place(findings: Iterable[Finding], expected: Expected) -> list[Finding]:
    return [f for f in findings if (f.rule, *f.place[:2]) == (expected.rule, expected.path, expected.line)]


def _is_caught(findings: Iterable[Finding], expected: Expected) -> bool:
    return any(RANK[finding.severity] >= RANK[expected.severity] for finding in _in_place(findings, expected))


def is_way_in(linker: Linker, target: tuple[str, str], rule: str) -> bool:
    """Whether the target is part of an entrypoint, so that using it as this rule forbids is no violation."""
    boundaries, symbol = linker.boundaries, _symbol(linker, target)
    if rule == "private-access":
        return boundaries.is_named_handler(symbol)
    if boundaries.entry_tags(symbol) or boundaries.is_library_export(symbol):
        return True
    if rule == "entrypoint-bypass":
        return symbol.name in boundaries.via_names
    return boundaries.is_handler_file(symbol.path)


def _symbol(linker: Linker, target: tuple[str, str]) -> Symbol:
    """A file may export a definition under another name than its own."""
    path, name = target
    exports = linker.project.facts(path).exports
    local = exports.get(name) or exports.get(WHOLE if name == "default" else name, name)
    return Symbol(path, name if local.startswith("<") else local, "function")


class Bench:
    """A project as it stands, against which mutants are tried. `report` is its audit without any."""

    def __init__(self, engine: Engine, report: Report) -> None:
        self._engine = engine
        self.report = report
        self.linker = engine.link()
        self._before = Counter(map(_identity, report.findings))

    def lines(self, path: str) -> list[str]:
        project = self.linker.project
        return edits.lines_of(project.source(path).data) if path in project.tree.paths else []

    @cached_property
    def _scoped_folders(self) -> set[str]:
        covering = self.linker.boundaries.covering
        return {folder for path in self.linker.project.code if covering(path) for folder in folders_of(path)}

    def area_of(self, path: str) -> str:
        """A file's folder, or the outermost folder above it in which no scope covers anything."""
        return next((each for each in folders_of(path) if each not in self._scoped_folders), posixpath.dirname(path))

    def try_out(self, mutant: Mutant) -> Outcome:
        return self._try_together([mutant])[0]

    def try_all(self, mutants: Sequence[Mutant], progress: Callable[[int, int], None] | None = None) -> list[Outcome]:
        """Most are caught in a crowd. The rest have a file to themselves, and a blind spot a whole run."""
        outcomes: dict[Mutant, Outcome] = {}
        for crowd in _crowds(mutant for mutant in mutants if self._configured_cause(mutant) is None):
            outcomes |= {mutant: Outcome(mutant, "caught", "", ()) for mutant in self._caught_in(crowd)}
            if progress:
                progress(len(outcomes), len(mutants))
        for batch in _batches(mutant for mutant in mutants if mutant not in outcomes):
            for mutant, outcome in zip(batch, self._try_together(batch), strict=True):
                is_doubtful = outcome.kind == "blind-spot" and len(batch) > 1
                outcomes[mutant] = self.try_out(mutant) if is_doubtful else outcome
            if progress:
                progress(len(outcomes), len(mutants))
        return [outcomes[mutant] for mutant in mutants]

    def _caught_in(self, crowd: Sequence[Mutant]) -> list[Mutant]:
        """Their edits must fit the files as they stand."""
        overlays: dict[str, bytes] = {}
        moved: dict[Mutant, Expected] = {}
        for path in dict.fromkeys(hunk.path for mutant in crowd for hunk in mutant.edit):
            editing = {mutant: own for mutant in crowd if (own := [hunk for hunk in mutant.edit if hunk.path == path])}
            lines, numbers = crowds.merged(list(editing.values()), self.lines(path))
            overlays[path] = self._encoded(path, lines)
            for mutant, own_numbers in zip(editing, numbers, strict=True):
                if mutant.expected.path == path:
                    moved[mutant] = mutant.expected._replace(line=own_numbers[mutant.expected.line - 1])
        new = _new(self._audit(overlays).findings, self._before)
        return [mutant for mutant in crowd if _is_caught(new, moved[mutant])]

    def _encoded(self, path: str, lines: Sequence[str]) -> bytes:
        tree = self.linker.project.tree
        encoding = encoding_of(tree.read(path), path) if path in tree.paths else "utf-8"
        return "".join(lines).encode(encoding, "backslashreplace")

    def _audit(self, overlays: dict[str, bytes]) -> Report:
        return self._engine.run(Request(paths=tuple(overlays), overlays=overlays, allow_empty=True))

    def _try_together(self, mutants: Sequence[Mutant]) -> list[Outcome]:
        planted = [self._plant(mutant) for mutant in mutants]
        report = self._audit({path: data for _, own in planted for path, data in own.items()})
        new = _new(report.findings, self._before)
        return [self._judge(mutant, tuple(f for f in new if f.place.path in own), report) for mutant, own in planted]

    def _judge(self, mutant: Mutant, actual: tuple[Finding, ...], report: Report) -> Outcome:
        expected = mutant.expected
        if _is_caught(actual, expected):
            return Outcome(mutant, "caught", "", actual)
        kind, cause = self._configured_cause(mutant) or ("blind-spot", "a blind spot of the auditor")
        if kind == "blind-spot" and _in_place(report.suppressed, expected):
            kind, cause = "exempt", "an `audit: ignore` comment covers the planted line"
        elif kind == "blind-spot" and _in_place(report.baselined, expected):
            kind, cause = "baseline", "the baseline holds a finding that matches it"
        return Outcome(mutant, kind, cause, actual)

    def _plant(self, mutant: Mutant) -> tuple[Mutant, dict[str, bytes]]:
        """The mutant as it fits the files today, and the bytes of those that it edits."""
        expected = mutant.expected
        overlays: dict[str, bytes] = {}
        edit: list[edits.Hunk] = []
        for path in dict.fromkeys(hunk.path for hunk in mutant.edit):
            recorded, lines = [hunk for hunk in mutant.edit if hunk.path == path], self.lines(path)
            hunks = edits.anchored(recorded, lines)
            lines = edits.applied(hunks, lines)
            overlays[path] = self._encoded(path, lines)
            edit += hunks
            if path == expected.path:
                near = expected.line + hunks[-1].line - recorded[-1].line
                alike = [number for number, line in enumerate(lines, 1) if line.strip() == expected.text]
                if not alike:
                    raise AuditError("no longer has the line of the finding", edits.REPLANT, path, expected.line)
                expected = expected._replace(line=min(alike, key=lambda number: abs(number - near)))
        return mutant._replace(edit=tuple(edit), expected=expected), overlays

    def _configured_cause(self, mutant: Mutant) -> tuple[Kind, str] | None:
        """What in the project's own settings lets the mutant through."""
        project, (rule, severity, path, *_) = self.linker.project, mutant.expected
        if rule in _BOUNDARY_RULES and (excuse := self._excuse(mutant)):
            return "exempt", excuse
        setting = project.config.rules.get(rule)
        if setting == "off":
            return "rule-off", f"a rule switched off: `[rules]` sets `{rule}` to `off`"
        if setting is not None and RANK[setting] < RANK[severity]:
            return "rule-off", f"a rule switched off in part: `[rules]` lowers `{rule}` to `{setting}`"
        comments = project.facts(path).comments if path in project.tree.paths else []
        for each in read_suppressions(project.source(path), comments):
            if each.whole_file and each.reason and rule in each.rules:
                return "suppression", f"a file-wide suppression: {path}:{each.place.line} ignores `{rule}`"
        if rule in _NEED_A_SCOPE and mutant.target and not self.linker.boundaries.covering(mutant.target[0]):
            folder, name = posixpath.split(mutant.target[0])
            return "no-scope", f"a folder in no scope: no entrypoint covers `{name}` in `{folder or '.'}`"
        return None

    def _excuse(self, mutant: Mutant) -> str:
        linker, rule = self.linker, mutant.expected.rule
        boundaries = linker.boundaries
        for path in (mutant.file, mutant.expected.path, *(mutant.target or ())[:1]):
            if boundaries.is_trusted(path):
                return f"`{'helpers' if linker.layout.is_helper(path) else 'probes'}` lists `{path}`"
        if mutant.target is None:
            return ""
        path, name = mutant.target
        if is_way_in(linker, mutant.target, rule):
            return f"`{name}` of `{path}` is part of an entrypoint"
        if rule == "private-access" and name.rpartition(".")[2] in linker.project.config.allow_private:
            return f"`allow-private` lists `{name.rpartition('.')[2]}`"
        symbol = _symbol(linker, mutant.target)
        if rule == "private-access":
            return f"`allow` lists `{path}:{name}`" if boundaries.is_allowed_by_name(symbol) else ""
        if rule in ("internal-mock", "internal-import", "source-import") and boundaries.is_mockable(symbol):
            return f"`mockable` covers `{path}:{name}`"
        if rule in _EXCUSED_BY_ALLOW and boundaries.is_allowed(symbol):
            return f"`allow` covers `{path}`"
        return f"`workflow.test_helpers` covers `{path}`" if linker.layout.is_importable(path) else ""

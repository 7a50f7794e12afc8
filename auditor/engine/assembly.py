"""Putting the audits of all files together into one report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from operator import attrgetter
from typing import NamedTuple

from auditor import checks, languages
from auditor.engine import sifting
from auditor.engine.baseline import BASELINE, fingerprinted
from auditor.engine.claims import Coverage
from auditor.engine.memory import Inputs
from auditor.engine.neighbours import recommended
from auditor.engine.results import FileAudit, IntegrationTests
from auditor.engine.skipping import Skipped
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.errors import AuditError
from auditor.model.findings import Finding
from auditor.model.report import Report, Request, Summary, Surface, Verdict
from auditor.model.text import decode
from auditor.model.tree import Tree

_NEED_ENTRYPOINTS = "`internal-import`, `entrypoint-bypass` and `stale-entrypoint`"
_SORT_THEM = "list their folders under `mixed` in the config to judge them, or under `unit` to leave them out"
_FOLDERS_NAMED = 3


class Audited(NamedTuple):
    """A tree with the audit of each of its files, from which any report on it can be made."""

    root: str
    tree: Tree
    inputs: Inputs
    audits: Sequence[FileAudit]
    notes: list[str]

    def report(self, request: Request) -> Report:
        inputs = self.inputs
        return assemble(self.root, self.tree, inputs.config, inputs.documents, self.audits, self.notes, request)

    def skipped(self) -> Skipped:
        config, documents = self.inputs.config, self.inputs.documents
        return Skipped(config, documents, self.audits, Coverage(documents.claims, self.audits).is_cited)


def assemble(
    root: str,
    tree: Tree,
    config: Config,
    documents: Documents,
    audits: Sequence[FileAudit],
    notes: list[str],
    request: Request,
) -> Report:
    rules = sifting.chosen_rules(config, request)
    if request.paths is None and not request.allow_empty:
        _require_tests(audits, documents)
    coverage = Coverage(documents.claims, audits)
    raw = (coverage.settle(finding) for audit in audits for finding in audit.findings if finding.rule in rules)
    surface = _surface(audits)
    of_whole = list(coverage.findings(rules))
    if checks.ON_OPERATIONS in rules:
        of_whole += checks.check_of(checks.ON_OPERATIONS)(surface)
    else:
        audits = [audit for audit in audits if not audit.table]
    raised = [sifting.configured(each, config) for each in sifting.merged([*filter(None, raw), *of_whole])]
    suppressor = sifting.Suppressor(each for audit in audits for each in audit.suppressions)
    skipped = Skipped(config, documents, audits, coverage.is_cited)
    test_ids = (test_id for audit in audits for test_id in audit.verdicts)
    findings = recommended(sifting.absorbed(raised), audits, documents.entrypoints)
    if "bad-suppression" in rules:
        findings += (sifting.configured(each, config) for each in suppressor.findings(raised, rules, skipped.excuses))

    judged: frozenset[str] | None = None
    if request.paths is None:
        findings = _in_order(findings)
    else:
        audits, judged, is_reported = _narrow(request.paths, tree, config, documents, audits)
        # A fingerprint counts the like findings of its file, reported or not.
        files = {finding.place.path for finding in findings if is_reported(finding)}
        findings = list(filter(is_reported, _in_order([each for each in findings if each.place.path in files])))
    suppressed = [finding for finding in findings if suppressor.covers(finding)]
    findings = [finding for finding in findings if not suppressor.covers(finding)] if suppressed else findings
    baselined: list[Finding] = []
    notes = [*config.notes, *documents.notes, *notes, *(coverage.notes() if judged is None else ())]
    if request.use_baseline and (BASELINE in tree.paths or tree.digest(BASELINE)):
        from auditor.engine.accepting import Extent, apply_baseline
        from auditor.engine.renames import Marks

        extent, marks = Extent(rules, judged, skipped.hides), Marks(test_ids, _reader(tree))
        findings, baselined, stale = apply_baseline(tree, findings, extent, marks)
        notes += stale
    if not documents.entrypoints:
        notes.append(f"no entrypoints are documented, so {_NEED_ENTRYPOINTS} were skipped; `audit init` proposes some")
    if driving := _unjudged_tests(audits):
        notes.append(f"{driving}; {_SORT_THEM}")

    shown: dict[str, Verdict | None] = {}
    for audit in reversed(audits):
        shown.update(audit.verdicts)
    counts = Counter[str | None]([*shown.values(), *(finding.severity for finding in findings)])
    counts.update(suppressed=len(suppressed), baselined=len(baselined), tests=len(shown))
    counts["files"] = len({path for audit in audits for path in audit.examined})
    return Report(
        root,
        tuple(findings),
        Summary(*(counts[name] for name in Summary._fields)),
        tuple(dict.fromkeys(notes)),
        config.fail_on,
        _reader(tree),
        IntegrationTests(audits),
        coverage.reports(),
        documents.entrypoints,
        tuple(suppressed),
        tuple(baselined),
        rules,
        judged,
        tuple(filter(None, (config.path, documents.architecture, *documents.paths))),
        surface,
        unjudged=len({test_id for audit in audits for test_id in audit.unjudged}),
        verdicts=shown,
    )


def _surface(audits: Sequence[FileAudit]) -> Surface:
    for audit in audits:
        if audit.table:
            from auditor.engine.operations import surface

            return surface(audit.table, audits)
    return Surface()


def _in_order(findings: list[Finding]) -> list[Finding]:
    return fingerprinted(sorted(findings, key=attrgetter("place", "rule", "message")))


def _reader(tree: Tree) -> Callable[[str], str]:
    def text_of(path: str) -> str:
        try:
            return decode(tree.read(path), path)[0]
        except OSError:
            return ""

    return text_of


def _unjudged_tests(audits: Sequence[FileAudit]) -> str:
    """Says how many tests drive an entrypoint and are not judged, and where. Empty if there are none."""
    count = len({test_id for audit in audits for test_id in audit.unjudged})
    folders = sorted({audit.path.rpartition("/")[0] or audit.path for audit in audits if audit.unjudged})
    places = ", ".join(folders[:_FOLDERS_NAMED]) + (" and elsewhere" if len(folders) > _FOLDERS_NAMED else "")
    if count == 1:
        return f"1 test drives an entrypoint and is not judged (in {places})"
    return f"{count} tests drive an entrypoint and are not judged (in {places})" if count else ""


def _require_tests(audits: Sequence[FileAudit], documents: Documents) -> None:
    if any(audit.verdicts for audit in audits):
        return
    found = [finding for audit in audits for finding in audit.findings]
    if any(each.rule == "unsupported-language" for each in found):
        return
    unread = next((f" ({each.place.path}: {each.message})" for each in found if each.rule == "unparsed-file"), "")
    cause, remedy = f"no integration test was found{unread}", "name the suite with `integration = [...]` in audit.toml"
    if driving := _unjudged_tests(audits):
        cause, remedy = f"{cause}, but {driving}", _SORT_THEM
    elif not documents.entrypoints:
        remedy += " (`audit init` proposes it)"
    raise AuditError(cause, f"{remedy}, or pass --allow-empty")


def _narrow(
    paths: Sequence[str], tree: Tree, config: Config, documents: Documents, audits: Sequence[FileAudit]
) -> tuple[list[FileAudit], frozenset[str], Callable[[Finding], bool]]:
    """The audits that the named paths hold or affect, the files judged in full, and which findings to report."""
    folders = tuple("" if path in ("", ".") else path.rstrip("/") + "/" for path in paths)
    named = {*paths, *(path for path in tree.paths if path.startswith(folders))}
    affects_all = bool(named & {config.path, documents.architecture}) or any(map(_is_manifest, named))
    names_spec = bool(named & set(documents.paths))
    chosen = [
        audit
        for audit in audits
        if audit.path
        and (affects_all or audit.path in named or named & audit.support or (names_spec and _cites(audit)))
    ]
    judged = named | {audit.path for audit in chosen} | (set(documents.paths) if affects_all else set())
    users = {test_id for audit in chosen for test_id in audit.verdicts}

    def is_reported(finding: Finding) -> bool:
        if finding.rule == "stale-entrypoint" and finding.cause.partition(":")[0] in named:
            return True
        return affects_all or finding.place.path in judged or not users.isdisjoint(finding.users)

    return chosen, frozenset(judged), is_reported


def _cites(audit: FileAudit) -> bool:
    return any(test.citations for test in audit.citing)


def _is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    if languages.language_of(path) and "config" not in name and name != "setup.py":
        return False
    return any(fnmatch(name, pattern) for each in languages.SUFFIXES for pattern in languages.load(each).manifests)

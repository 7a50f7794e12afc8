"""The review of a change, from its two trees to its report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from operator import attrgetter
from typing import NamedTuple

from auditor.catalog import rule_named
from auditor.comparison import settings
from auditor.comparison.contracts import successors
from auditor.comparison.snapshot import Snapshot, Snapshots
from auditor.comparison.suite import SuiteChange, is_mild
from auditor.comparison.weighing import weighed
from auditor.engine.baseline import BASELINE, fingerprinted
from auditor.engine.pipeline import Engine
from auditor.engine.sifting import chosen_rules, configured
from auditor.engine.tree import OverlayTree
from auditor.languages import language_of
from auditor.model.config import Config
from auditor.model.findings import Finding, Severity
from auditor.model.report import ClaimReport, Report, Request, Summary
from auditor.review.grouping import grouped
from auditor.review.idle import idle_tests
from auditor.review.levels import sparing_bystanders, without_echoes
from auditor.review.linking import Audits, Sides, concerns
from auditor.review.reasons import Reasons
from auditor.review.span import Span, differing, from_old_root

_WEAKENINGS = ("weakened-test", settings.RULE)
_OPERATIONS = "untested-operation"
_FEW = 4


class Changes(NamedTuple):
    """Tests are of any level. Claims are given by their ids, and operations by their titles."""

    tests_added: int
    tests_removed: int
    claims_lost: tuple[str, ...]
    operations_untested: tuple[str, ...]


class Review(NamedTuple):
    """A finding on a deleted test has its place in `base_report`'s text."""

    base: str
    report: Report
    base_report: Report
    changes: Changes
    files: int
    tests: int


def review(engine: Engine, span: Span, request: Request, draft: str = "", focus: Set[str] | None = None) -> Review:
    """With a `focus`, only the findings that concern those files are looked for."""
    candidates, unaudited = engine.survey(span.after)
    snapshots = Snapshots(engine)
    after = snapshots.of(span.after)
    if after.fault:
        raise after.fault
    span = from_old_root(engine.root, span, [*filter(None, (after.config.path, after.documents.architecture))])
    before, notes, is_adoption = _base(snapshots, span, after)
    rules = _chosen(after.config, request)
    audited = tuple(rule for rule in rules if rule not in _WEAKENINGS)
    sides = Sides(engine, before, after, request._replace(select=audited, use_baseline=False))
    paths = differing(before.tree, after.tree, span.paths)
    after.dependents.candidates = candidates
    if len(unaudited) < _FEW and (focus is None or paths <= focus):
        both = sides.audit(None)  # The engine knows what the others depend on, which is exact and costs no scan.
    else:
        both = sides.audit(sides.affected_by_change(paths) if focus is None else _near(sides, after, paths, focus))
    for snapshot, ways_in in zip((before, after), both.ways_in, strict=True):
        snapshot.linker.boundaries.ways_in.update(ways_in)

    change = SuiteChange(before, after, paths, is_exhaustive=True)
    pairs, gone, added = change.pairing
    origins = {new.linked.id: old.linked.id for old, new in pairs}
    audits = sides.compare(both, origins, focus)
    weakenings = [each for each in change.findings() if each.rule == "weakened-test"]
    weakenings = without_echoes(weakenings, change.pairing, audits.brought)
    if not is_adoption:
        weakenings += settings.weakened_audit(before, after)
    reasons = Reasons(engine.root, span, snapshots, draft)
    found = [
        *sparing_bystanders(audits.brought, change),
        *idle_tests(change, rules),
        *_unread(change, audits, rules),
    ]
    for finding in (each for each in weakenings if each.rule in rules):
        usual: Severity = "uncertain" if finding.rule == "weakened-test" else "blocking"
        if is_mild(finding):
            usual = "advisory"
        found += filter(None, [weighed(finding, after.config, usual, reasons.of(finding, origins))])
    found = _in_order([each for each in found if focus is None or concerns(each, focus)])

    notes = [*after.config.notes, *after.documents.notes, *audits.audited.notes, *notes]
    report = audits.after._replace(
        findings=tuple(found), summary=_summary(change, audits, found), notes=tuple(notes), rules=rules
    )
    operations = tuple(each.cause for each in found if each.rule == _OPERATIONS)
    changes = Changes(len(added), len(gone), tuple(dict.fromkeys(_claims_lost(audits))), operations)
    return Review(span.base, report, audits.before, changes, len(change.files), len(pairs) + len(gone) + len(added))


def _chosen(config: Config, request: Request) -> tuple[str, ...]:
    """`weakened-audit` stays when the config switches it off, so that switching it off is reported."""
    own = [name for name in (*_WEAKENINGS, _OPERATIONS) if config.rules.get(name) != "off" or name == settings.RULE]
    if request.select is not None:
        own = [name for name in _WEAKENINGS if name in request.select]
    ignored = {rule_named(name).name for name in request.ignore}
    return tuple(dict.fromkeys([*chosen_rules(config, request), *(name for name in own if name not in ignored)]))


def _base(snapshots: Snapshots, span: Span, after: Snapshot) -> tuple[Snapshot, list[str], bool]:
    """The base, a note on it, and whether the change adopts the audit.

    A base without usable settings is judged by the new ones, so that only what the change does to the tests is left.
    """
    before = snapshots.of(span.before)
    adds_settings = after.documents.entrypoints or (after.config.path and not before.config.path)
    is_adoption = not before.documents.entrypoints and bool(adds_settings)
    if not before.fault and not is_adoption:
        return before, [], False
    inputs = {*filter(None, (before.config.path, after.config.path)), *after.documents.paths, BASELINE}
    if before.fault and before.fault.path:
        inputs.add(before.fault.path)
    if not before.fault:
        # Claims that the base has are still owed.
        inputs -= {claim.place.path for claim in before.documents.claims} - {after.documents.architecture}
    overlays = {path: after.tree.read(path) if after.tree.digest(path) else None for path in inputs & span.paths}
    notes = [f"settings were not compared, since those of the base are invalid: {before.fault}"] if before.fault else []
    judged = snapshots.of(OverlayTree(span.before, overlays))
    if judged.fault:
        return snapshots.of(OverlayTree(span.before, _all_but_code(span))), notes, True
    return judged, notes, True


def _all_but_code(span: Span) -> dict[str, bytes | None]:
    paths = (path for path in span.paths if not language_of(path))
    return {path: span.after.read(path) if span.after.digest(path) else None for path in paths}


def _near(sides: Sides, after: Snapshot, paths: Set[str], focus: Set[str]) -> set[str] | None:
    """The files whose audits can hold a finding on these. No test's finding stands in the product."""
    layout = after.linker.layout
    product = {path for path in focus if path in after.project.code and layout.is_product(path)}
    if not focus.isdisjoint((after.config.path, *after.documents.paths)):
        return sides.affected(paths)
    found = after.dependents.of(focus - product)
    return None if found is None else found | product


def _unread(change: SuiteChange, audits: Audits, rules: Sequence[str]) -> list[Finding]:
    """The changed files of unit tests that cannot be compared. The audit has said so of the others."""
    said = {each.place.path for each in audits.after.findings if each.rule == "unparsed-file"}
    found = (each for each in change.unparsed() if each.rule in rules and each.place.path not in said)
    return [configured(each, change.after.config) for each in found]


def _claims_lost(audits: Audits) -> Iterator[str]:
    def runs(report: ClaimReport) -> bool:
        return any(not test.skipped for test in report.tests)

    was, now = ({each.claim.key: each for each in side.claims} for side in (audits.before, audits.after))
    for claim, heir in successors(*([each.claim for each in side.values()] for side in (was, now))):
        old, new = was[claim.key], now[heir.key] if heir else None
        is_unmet = new is not None and any(a == "met" != b for a, b in zip(old[2:5], new[2:5], strict=True))
        if runs(old) and (new is None or not runs(new) or is_unmet):
            yield claim.id


def _in_order(findings: Sequence[Finding]) -> list[Finding]:
    """A new integration test's idle check is found twice."""
    unique = {(each.rule, each.place, each.cause, each.subject): each for each in reversed(findings)}
    order = attrgetter("place", "rule", "message")
    return fingerprinted(sorted(grouped(sorted(unique.values(), key=order)), key=order))


def _summary(change: SuiteChange, audits: Audits, findings: Sequence[Finding]) -> Summary:
    """It counts the integration tests of the compared files."""
    chosen = [audit for audit in audits.audited.audits if audit.path in change.files and audit.verdicts]
    verdicts = {test_id: verdict for audit in chosen for test_id, verdict in audit.verdicts.items()}
    counts = Counter[str | None]([*verdicts.values(), *(finding.severity for finding in findings)])
    counts.update(files=len(chosen), tests=len(verdicts))
    counts["suppressed"] = sum(finding.place.path in change.files for finding in audits.after.suppressed)
    return Summary(*(counts[name] for name in Summary._fields))

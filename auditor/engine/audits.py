"""Running the checks on one linked file, or on the product as a whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from auditor import checks
from auditor.checks import standing
from auditor.checks.context import Context
from auditor.checks.leftover_stub import MARK
from auditor.checks.proof import if_integration, if_loaded, proven
from auditor.documents.suppressions import Suppression, document_suppressions, read_suppressions
from auditor.engine.claims import SETTLED
from auditor.engine.packing import shelve
from auditor.engine.results import FileAudit
from auditor.engine.sifting import merged
from auditor.index.names import Index
from auditor.linker import Linker
from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.linked import LinkedFile, LinkedTest
from auditor.model.report import ContractResult, TestReport
from auditor.surface.drives import drives_of

if TYPE_CHECKING:
    from auditor.surface.routes import Router


Observer = Callable[[Linker, LinkedFile], bytes]


def audit_file(
    linker: Linker, path: str, routers: Callable[[], Sequence[Router]] = tuple, observer: Observer | None = None
) -> FileAudit:
    if not linker.may_matter(path) and not linker.may_drive(path):
        return FileAudit(path, needs=frozenset(linker.index.needs([path, *linker.leads.read])))
    context = Context(linker, routers)
    linker.search.sought.clear()
    file = linker.link_file(path)
    findings = [finding for rule in checks.ON_FILES for finding in checks.check_of(rule)(context, file)]
    findings = [if_integration(file.tests, if_loaded(context, path, finding)) for finding in findings]
    reports, mentions, drives = [], [], {}
    for test in file.tests:
        contracts = []
        if test.reason and not test.skipped:
            findings += (finding for rule in checks.ON_TESTS for finding in judge(rule, context, test))
            if not test.is_silenced and (sent := drives_of(test, linker.boundaries, linker.project)):
                drives[test.id] = sent
            for claim in test.claims:
                found = {rule: judge(rule, context, test, claim) for rule in checks.ON_CONTRACTS}
                findings += (finding for of_rule in found.values() for finding in of_rule)
                contracts.append(standing.of(context, test, claim, found))
        cited = [claim for each in (*test.cited.citations, *test.cited.mentioned) for claim in linker.claims.find(each)]
        mentions += [(test.id, claim.key) for claim in cited if claim not in test.claims]
        if test.reason or cited:
            reports.append(report_of(context, test, tuple(contracts)))
    findings = [finding for finding in findings if not linker.layout.excluded(finding.place.path)]
    examined = {each for each in file.reached if not linker.layout.excluded(each)}
    support = file.reached | {each for each in file.loaded if linker.layout.role(each) != "test"}
    # Many tests meet the same finding in their support, and one copy is far less to keep.
    findings = [*merged(f for f in findings if f.rule not in SETTLED), *(f for f in findings if f.rule in SETTLED)]
    judged, naming = [test for test in reports if test.reason], {test_id for test_id, _ in mentions}
    return FileAudit(
        path,
        tuple(findings),
        {test.id: test.verdict for test in judged},
        shelve(judged) if judged else b"",
        tuple(test for test in reports if test.citations or test.claims or test.id in naming),
        tuple(mentions),
        _suppressions(linker, examined | {finding.place.path for finding in findings}),
        frozenset(examined),
        frozenset(support),
        frozenset(linker.index.needs([*file.read, *linker.boundaries.consulted])).union(*linker.search.sought.values()),
        frozenset(linker.search.sought),
        entrypoints=dict(Counter(name for test in judged for name in test.entrypoints)),
        drives=shelve(drives) if drives else b"",
        unjudged=tuple(test.id for test in file.unjudged if linker.drives(test)),
        observed=observer(linker, file) if observer else b"",
    )


def judge(rule: str, context: Context, test: LinkedTest, *claim: Claim) -> list[Finding]:
    """What one rule finds about a test, after the gate on blocking."""
    return [proven(context, test, finding) for finding in checks.check_of(rule)(context, test, *claim)]


def audit_product(linker: Linker, rule: str) -> FileAudit:
    """A rule that concerns no test, and the suppressions in documents."""
    findings = list(checks.check_of(rule)(Context(linker)))
    paths = {*linker.project.documents.paths, *(finding.place.path for finding in findings)}
    needs = frozenset(paths | linker.index.needs(path for _, path, _ in linker.boundaries.handlers))
    suppressions = _suppressions(linker, paths)
    searched = frozenset([MARK] if rule == "leftover-stub" else ())
    return FileAudit("", tuple(findings), suppressions=suppressions, needs=needs, searched=searched)


def audit_operations(linker: Linker) -> FileAudit:
    """The table of operations. Any product file may come to register one, so it needs them all."""
    from auditor.surface.finding import find

    project = linker.project
    index = Index(linker.layout)
    table = find(index)
    declaring = {each.place.path for each in table.operations} - set(project.documents.paths)
    own = [each for each in _suppressions(linker, declaring) if checks.ON_OPERATIONS in each.rules]
    others = {path for path in project.tree.paths if path not in project.code and project.holds(path)}
    needs = frozenset(others | index.needs(linker.layout.product_files()))
    return FileAudit("", suppressions=tuple(own), needs=needs, table=shelve(table))


def _suppressions(linker: Linker, paths: set[str]) -> tuple[Suppression, ...]:
    found: list[Suppression] = []
    for path in sorted(paths):
        source = linker.project.source(path)
        if b"audit:" in source.data and path in linker.project.code:
            found += read_suppressions(source, linker.project.facts(path).comments)
        elif b"audit:" in source.data:
            found += document_suppressions(source)
    return tuple(found)


def report_of(context: Context, test: LinkedTest, contracts: tuple[ContractResult, ...]) -> TestReport:
    report = TestReport(
        test.id,
        test.name,
        test.language,
        context.place(test.at),
        context.place(test.extent),
        citations=test.cited.citations,
        claims=tuple(claim.key for claim in test.claims),
        tagged=test.cited.tagged,
        skipped=test.skipped or test.is_silenced,
        probe=context.layout.is_probe(test.at.path),
        acts=True,
        never_run=test.never_run.reason if test.never_run else "",
    )
    if not test.reason:
        return report
    touches = tuple(sorted({f"{call.symbol.path}:{call.symbol.name}" for call in test.passage.scoped_calls}))
    return report._replace(
        reason=test.reason,
        verdict=test.verdict,
        entrypoints=test.entrypoints,
        touches=touches,
        contracts=() if test.is_silenced else contracts,
        acts=test.acts,
    )

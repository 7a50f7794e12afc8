"""From a project to a proposal. The product decides the entrypoints; tests only show the ways to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from posixpath import dirname
from typing import TYPE_CHECKING

from auditor.adoption import allowances, candidates, edges, harness, libraries, suite, via, ways_in
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Grant, Proposal, ProposedEntry
from auditor.adoption.saving import Destination
from auditor.adoption.seen import Seen
from auditor.linker import Linker
from auditor.model.errors import AuditError
from auditor.model.report import Report, Request

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine

_MOST_REVISIONS = 2
_BY_NAME = ("allow", "allow-private")
_ANSWERED_BY_A_PROPOSAL = ("internal-import", "source-import", "private-access")


class Proposer:
    """Proposes only what the project lacks. With a block in place, that is at most a suite to judge."""

    def __init__(self, engine: Engine, linker: Linker, destination: Destination) -> None:
        self._engine = engine
        self._destination = destination
        self._graph = Graph(linker)
        self._has_block = bool(linker.project.documents.entrypoints)
        self._untraced: list[str] = []
        self._candidates = [] if self._has_block else candidates.find(self._graph, self._untraced)
        support = {} if "helpers" in destination.keys else harness.shipped_support(self._graph, self._candidates)
        self._support = {"helpers": support} if support and not self._has_block else {}
        self._driving: set[str] = set()
        self._seen = Seen(self._linker({}))

    def propose(self, progress: Callable[[int, int], None] | None) -> tuple[Proposal, Report]:
        """The proposal, and the audit with it. Where that shows what the sample did not, those files are looked at."""
        self._seen.look_at_sample()
        proposal = self._from_what_was_seen()
        request = Request(overlays=self._destination.contents(proposal), allow_empty=True, progress=progress)
        report = self._engine.run(request)
        for _ in range(_MOST_REVISIONS):
            self._driving |= {path for path, count in report.unjudged.items() if count}
            self._seen.look_at(_loose_ends(report, proposal))
            before, proposal = proposal.granted(), self._from_what_was_seen()
            changed = before ^ proposal.granted()
            if changed:
                request = request._replace(overlays=self._destination.contents(proposal))
                report = self._engine.revise(request, self._affected(report, changed, before))
            if all(key in _BY_NAME for key, _, _ in changed):
                break  # No other test is judged or goes through, so nothing more can show.
        if self._destination.contents(proposal) and "unit" not in self._destination.keys:
            proposal.unit = suite.unit_offers(report)
        return proposal, report

    def _affected(self, report: Report, changed: set[Grant], before: set[Grant]) -> set[str]:
        """The test files whose audit can differ once these items are added or, if they were there `before`, gone."""
        project, layout = self._graph.project, self._graph.layout
        test_side = {path for path in project.code if layout.may_hold_tests(path) or not layout.is_product(path)}
        found: set[str] = set()
        for grant in changed:
            key, _, item = grant
            path, _, name = item.partition(":")
            if key in _BY_NAME:
                names = [name or path]
                if path in project.code and not name:
                    names = list(self._graph.linker.index.unit(path).definitions)
                naming = {
                    each for each in test_side if any(word.encode() in project.source(each).data for word in names)
                }
                if any(layout.role(each) != "test" for each in naming) and grant in before:
                    return test_side
                found |= naming | _with_findings(report, naming)
            elif grant in before:
                return test_side
            elif key == "mixed":
                found |= {path for path, driving in report.unjudged.items() if driving}
            else:
                found |= {test.place.path for test in report.tests if test.verdict != "through"}
                found |= report.unjudged.keys() | _with_findings(report, test_side)
        return found

    def _linker(self, settings: dict[str, dict[str, str]]) -> Linker:
        """The project with every candidate as an entrypoint, and nothing allowed."""
        bare = [entry.without_grants() for entry in self._candidates]
        return self._engine.link(self._destination.contents(Proposal(bare, self._support | settings)), mixed=("**",))

    def _from_what_was_seen(self) -> Proposal:
        graph, seen, keys = self._graph, self._seen, self._destination.keys
        proposal = Proposal(notes=list(self._untraced))
        for add_ways_in in () if self._has_block else (ways_in.add_handlers, via.add_via):
            if add_ways_in(self._candidates, graph, seen):
                seen.look_again(self._linker({}))
        if not self._has_block and not self._candidates:
            cause = "; ".join(["found no program, application or library to propose as an entrypoint", *self._untraced])
            raise AuditError(cause, "write the block by hand, as docs/entrypoints.md shows")
        if "integration" not in keys and (globs := suite.library_suites(graph, seen)):
            proposal.settings["integration"] = globs
            if seen.linker.project.config.integration != tuple(globs):
                seen.look_again(self._linker(proposal.settings))
        if "mixed" not in keys and (globs := suite.mixed_folders(graph, seen, self._driving, proposal.settings)):
            proposal.settings["mixed"] = globs
        if not self._has_block:
            self._add_entries(proposal)
        return proposal

    def _add_entries(self, proposal: Proposal) -> None:
        graph, seen = self._graph, self._seen
        needed = [
            entry for entry in self._candidates if not entry.optional or ways_in.is_used(entry, self._candidates, seen)
        ]
        entries: list[ProposedEntry] = [entry.without_grants() for entry in needed or self._candidates]
        helpers = self._support.get("helpers", {}) | harness.helper_globs(graph, seen)
        found = {"helpers": helpers, "allow-private": harness.documented_names(graph, seen)}
        proposal.settings |= {key: globs for key, globs in found.items() if globs and key not in self._destination.keys}
        edges.add_mockable(entries, graph)
        allowances.add_allowances(entries, seen, list(proposal.settings.get("helpers", ())))
        ways_in.take_cited_names(entries, seen)
        proposal.notes += libraries.cautions(entries, graph)
        proposal.entries = entries


def _loose_ends(report: Report, proposal: Proposal) -> dict[str, set[str]]:
    """The test files that may show something which the proposal lacks, each with names for what that would be."""
    found: dict[str, set[str]] = defaultdict(set)
    allowed = {target for entry in proposal.entries for target in entry.allow}
    homes = {test.id: test.place.path for test in report.tests}
    for test in report.tests:
        path = test.place.path
        if test.verdict == "unverified" and not test.skipped:
            found[path].add(dirname(path))
        elif test.verdict == "bypass":
            found[path] |= {each for each in test.touches if each in allowed or ways_in.may_be_a_start(each)}
    for finding in report.findings:
        if finding.rule in _ANSWERED_BY_A_PROPOSAL and finding.severity == "blocking":
            for path in {homes.get(user, "") for user in finding.users} or {finding.place.path}:
                found[path] |= {f"{finding.cause}:{name}" for name in finding.names or ("",)}
    for path, count in report.unjudged.items():
        if count:
            found[path].add(path)
    return found


def _with_findings(report: Report, paths: set[str]) -> set[str]:
    """Those of these files that have a finding, and the files of the tests that it concerns."""
    findings = [each for each in (*report.findings, *report.baselined) if each.place.path in paths]
    users = {user for finding in findings for user in finding.users}
    return {each.place.path for each in findings} | {test.place.path for test in report.tests if test.id in users}

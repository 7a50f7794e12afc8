"""From a project to a proposal. The product decides the entrypoints; tests only show the ways to them.

A sample of the tests gives a first proposal. The audit with it follows the rest, and notes what they show. Where that
changes the proposal, only the files that the change concerns are audited again.
"""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from auditor.adoption import allowances, candidates, edges, harness, knowledge, libraries, sample, suite, via, ways_in
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Grant, Proposal, grant
from auditor.adoption.saving import Destination
from auditor.adoption.seen import Seen
from auditor.index.names import DEFAULT
from auditor.linker import Linker
from auditor.model.errors import AuditError
from auditor.model.globs import Globs
from auditor.model.linked import LinkedFile
from auditor.model.report import Report, Request

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine

_MOST_REVISIONS = 3


class Proposer:
    """Proposes only what the project lacks. With a block in place, that is at most a suite to judge."""

    def __init__(self, engine: Engine, linker: Linker, destination: Destination) -> None:
        self._engine = engine
        self._destination = destination
        self._graph = Graph(linker)
        self._has_block = bool(linker.project.documents.entrypoints)
        self._notes: list[str] = []
        self._candidates = [] if self._has_block else candidates.find(self._graph, self._notes)
        self._support = {} if self._has_block else harness.shipped_support(self._graph, self._candidates)
        self._edges = {} if self._has_block else edges.find(self._graph)
        self._seen: dict[str, Seen] = {}

    def propose(self, progress: Callable[[int, int], None] | None) -> tuple[Proposal, Report]:
        """The proposal, and the audit with it."""
        paths = sample.choose(self._graph.layout, any(entry.type == "library" for entry in self._candidates))
        self._follow(paths)
        while self._add_ways_in():
            self._follow(paths)
        if not (self._has_block or self._candidates or self._notes):
            cause = "found no program, application or library to propose as an entrypoint"
            raise AuditError(cause, "write the block by hand, as docs/entrypoints.md shows")
        proposal, affected = self._proposal(is_final=False), set[str]()
        for left in reversed(range(_MOST_REVISIONS + 1)):
            request = Request(overlays=self._destination.contents(proposal), allow_empty=True, progress=progress)
            audited = self._engine.revise(request, affected, lambda *linked: pickle.dumps(self._look_at(*linked)))
            for audit in (audit for audit in audited.audits if audit.observed):
                earlier = self._seen.get(audit.path, Seen())
                self._seen[audit.path] = Seen.together([earlier, pickle.loads(audit.observed)])
            has_more_ways = bool(left) and self._add_ways_in()
            revised = self._proposal(is_final=not has_more_ways or left == 1) if left else proposal
            changed, proposal = proposal.granted() ^ revised.granted(), revised
            if not changed:
                break
            affected = self._affected(changed, proposal, {audit.path for audit in audited.audits} - {""})
            if has_more_ways:  # Tests that now go in looked like tests of what they call.
                self._seen = {path: seen for path, seen in self._seen.items() if path not in affected}
        report, layout = audited.report(request), self._graph.layout
        for path, verdicts in ((audit.path, audit.verdicts) for audit in audited.audits if audit.path):
            is_named = layout.role(path) == "test" or layout.is_product(path)
            proposal.unit_files += (is_named and not verdicts) or bool(
                self._seen.get(path, Seen()).tests - verdicts.keys()
            )
        if self._destination.contents(proposal) and "unit" not in self._destination.keys:
            proposal.unit = suite.unit_offers(report)
        return proposal, report

    def _follow(self, paths: dict[str, int | None]) -> None:
        """With every candidate as an entrypoint, nothing allowed, and every folder `mixed`."""
        bare = Proposal(self._candidates, self._lacking({"helpers": self._support}))
        linker = self._engine.link(self._destination.contents(bare), mixed=("**",))
        self._seen = {path: self._look_at(linker, linker.link_file(path, most)) for path, most in paths.items()}

    def _look_at(self, linker: Linker, file: LinkedFile) -> Seen:
        graph, judged = Graph(linker), [test for test in file.tests if test.reason and not test.skipped]
        seen, tests = Seen(), [*judged, *file.unjudged]
        seen.support = {file.path, *file.reached, *(path for path in file.read if not linker.layout.is_product(path))}
        suite.note(seen, tests, graph)
        ways_in.note(seen, tests, file, graph, self._candidates)
        via.note(seen, tests, graph, self._candidates)
        allowances.note(seen, judged, file, linker)
        harness.note(seen, judged, file, linker)
        return seen

    def _add_ways_in(self) -> bool:
        """Stops at the first kind that is found, since tests look otherwise once it is known."""
        seen, entries = Seen.together(self._seen.values()), self._candidates
        return not self._has_block and (
            ways_in.add_handlers(entries, self._graph, seen)
            or via.add_via(entries, seen)
            or ways_in.take_cited_names(entries, seen)
        )

    def _proposal(self, is_final: bool) -> Proposal:
        """Until it `is_final`, it keeps the examples and tools that no test has been seen to go through."""
        graph, seen = self._graph, Seen.together(self._seen.values())
        needed = [each for each in self._candidates if not each.optional or each.name in seen.meant] or self._candidates
        entries = [entry.without_grants(entry in needed) for entry in (needed if is_final else self._candidates)]
        settings = self._lacking({"integration": suite.library_suites(graph, self._seen)})
        settings["mixed"] = suite.mixed_folders(graph, self._seen, settings.get("integration", {}))
        if entries:
            settings["helpers"] = self._support | harness.helper_globs(graph, seen)
            settings["allow-private"] = harness.documented_names(graph, seen.private_names)
        settings = self._lacking(settings)
        starts = {spot.path for entry in entries for spot in entry.starts}
        grant(entries, "mockable", {spot: why for spot, why in self._edges.items() if spot.path not in starts})
        grant(entries, "allow", allowances.find(graph, seen, settings.get("helpers", {})))
        return Proposal(entries, settings, notes=[*self._notes, *libraries.cautions(entries, graph)])

    def _lacking(self, settings: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        return {key: globs for key, globs in settings.items() if globs and key not in self._destination.keys}

    def _affected(self, changed: set[Grant], proposal: Proposal, paths: set[str]) -> set[str]:
        """The files whose audit can differ once these items are added or gone."""
        found, source, added = set[str](), self._graph.project.source, changed & proposal.granted()
        for key, entry, (place, name) in changed:
            match = Globs([place.lstrip("!")]).match
            word = re.split(r"\W", knowledge.stem(place) if name in ("", DEFAULT) else name)[-1].encode()
            for path in paths - found:
                seen = self._seen.get(path, Seen())
                if key in ("handler", "via"):  # A file that was not followed may now have to be.
                    is_named = not seen.support or any(word in source(each).data for each in seen.support)
                    concerns = is_named if (key, entry, (place, name)) in added else entry in seen.entered
                elif key in ("mixed", "integration"):
                    concerns = match(path) and (key == "integration" or bool(seen.driving))
                elif key == "allow-private":
                    concerns = place in seen.private_names
                else:
                    concerns = any(match(spot.path) and name in ("", spot.name) for spot in seen.touched)
                if concerns:
                    found.add(path)
        return found

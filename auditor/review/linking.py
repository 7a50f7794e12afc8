"""Auditing both sides of a change, for as few test files as give the answer of a whole audit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from auditor.comparison.snapshot import Snapshot
from auditor.engine.assembly import Audited
from auditor.engine.pipeline import Both, Engine
from auditor.engine.sifting import ABSORBED
from auditor.index.mentions import has_word
from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.report import Report, Request
from auditor.review.novelty import brought, short_name
from auditor.review.outlines import changed_names


class Audits(NamedTuple):
    """The reports hold only some files. `brought` are the findings of the whole project that the base lacks."""

    before: Report
    after: Report
    audited: Audited
    brought: list[Finding]


class Sides:
    def __init__(self, engine: Engine, before: Snapshot, after: Snapshot, request: Request) -> None:
        self._engine = engine
        self._before = before
        self._after = after
        self._request = request

    def affected_by_change(self, paths: Set[str]) -> set[str] | None:
        """The same for changed files. In the product, a change that leaves a file's outline reaches few tests."""
        after, layout = self._after, self._after.linker.layout
        product = {path for path in paths if path in after.project.code and layout.is_product(path)}
        names: set[str] = set()
        for path in sorted(product):
            changed = changed_names(self._before, after, path)
            if changed is None:
                return None
            names |= changed
        users = after.dependents.spelling(names) | after.dependents.citing(after.documents.claims if product else ())
        inline = set(filter(layout.is_product, users))
        found = self.affected((paths - product) | (users - inline))
        return None if found is None else found | product | inline

    def affected(self, paths: Iterable[str]) -> set[str] | None:
        """The files that depend on these in either tree, or None for all."""
        named = set(paths)
        if self._before.config != self._after.config:
            return None
        if _promises(self._before) != _promises(self._after):
            return None
        found = self._after.dependents.of(named)
        if found is None:
            return None
        # The resolvers of the base answer otherwise only about files that are gone, or that they read.
        steering = {
            path for path in named if path in self._after.project.resolver_reads or path not in self._after.tree.paths
        }
        earlier = self._before.dependents.of(steering)
        if earlier is None:
            return None
        more = self._after.dependents.of(earlier - found)
        return None if more is None else found | more

    def audit(self, only: Set[str] | None) -> Both:
        """With the other tests of the claims that these files cite, since a claim is judged by all of its tests."""
        while True:
            both = self._engine.audit_both(self._after.tree, self._before.tree, self._request, only)
            if only is None:
                return both
            more = None if both.restood is None else self.affected({*both.restood, *self._citing(both)} - only)
            if more is not None and more <= only:
                return both
            only = None if more is None else only | more

    def _citing(self, both: Both) -> set[str]:
        audits = (*both.before.audits, *both.after.audits)
        keys = {key for audit in audits for test in audit.citing for key in test.claims}
        keys |= {key for audit in audits for _, key in audit.mentions}
        specs = {key.rpartition("#")[0] for key in keys}
        return self._after.dependents.citing(
            [each for each in self._after.documents.claims if each.place.path in specs]
        )

    def compare(self, both: Both, origins: Mapping[str, str], focus: Set[str] | None) -> Audits:
        """A new finding that other files could have met, or could answer, is held against those too."""
        while True:
            audits = self._compared(both, origins, focus)
            linked = {audit.path for audit in both.after.audits}
            if both.is_whole or not audits.brought:
                return audits
            more = self._answering(audits.brought)
            if more is not None and all(path in linked or not self._after.holds_tests(path) for path in more):
                return audits
            both = self.audit(None if more is None else linked | more)

    def _answering(self, findings: Sequence[Finding]) -> set[str] | None:
        if any(finding.rule == "untested-operation" for finding in findings):
            return None
        shared = {each.place.path for each in findings if each.place.path in self._before.project.code}
        return self.affected(path for path in shared if not self._after.linker.layout.is_product(path))

    def _compared(self, both: Both, origins: Mapping[str, str], focus: Set[str] | None) -> Audits:
        request = self._request._replace(allow_empty=True)
        before, after = both.before.report(request), both.after.report(request)
        found = self._brought(before.findings, after.findings, origins)
        # Mending a finding uncovers those that it explained, and they are not new.
        for rule in sorted({finding.rule for finding in found} & ABSORBED):
            alone = both.before.report(request._replace(select=(rule,))).findings
            others = [finding for finding in found if finding.rule != rule]
            found = others + self._brought(alone, [each for each in after.findings if each.rule == rule], origins)
        return Audits(before, after, both.after, [each for each in found if focus is None or concerns(each, focus)])

    def _brought(self, old: Sequence[Finding], new: Sequence[Finding], origins: Mapping[str, str]) -> list[Finding]:
        imports = {(each.place.path, each.cause): each for each in new if each.subject == "import"}
        known = [self._with_spelt_names(each, imports.get((each.place.path, each.cause))) for each in old]
        return brought(known, new, origins, self._is_gone)

    def _with_spelt_names(self, old: Finding, new: Finding | None) -> Finding:
        """A name that the file already spelt is no new part of an import, though a test may use it otherwise now."""
        if new is None or new.names == old.names:
            return old
        had, has = (side.project.source(old.place.path).data for side in (self._before, self._after))
        module = short_name(old.cause.rpartition("/")[2])

        def was_spelt(name: str) -> bool:
            bare, whole = (each.encode("utf-8", "replace") for each in (name, f"{module}.{name}"))
            return has_word(had, whole if has_word(has, whole) else bare)

        return old._replace(names=(*old.names, *(each for each in new.names if each and was_spelt(short_name(each)))))

    def _is_gone(self, name: str) -> bool:
        last = short_name(name)
        return bool(last) and not self._after.product_spells(last)


def concerns(finding: Finding, paths: Set[str]) -> bool:
    """Whether it stands in one of the files, leads through one, or is about a test in one."""
    places = (finding.place, *(each.place for each in finding.related if each.message.startswith("by way of")))
    return any(place.path in paths for place in places) or any(u.partition("::")[0] in paths for u in finding.users)


def _promises(snapshot: Snapshot) -> tuple[object, Sequence[Claim]]:
    return snapshot.documents.entrypoints, snapshot.documents.claims

"""Recommending, of the entrypoints that cover some code, the one that the tests nearby go through."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from auditor.engine.results import FileAudit
from auditor.model.documents import Entrypoint
from auditor.model.findings import Finding, Related


def recommended(
    findings: list[Finding], audits: Sequence[FileAudit], entrypoints: Sequence[Entrypoint]
) -> list[Finding]:
    if not any(finding.ways_in for finding in findings):
        return findings
    by_name = {entry.name: entry for entry in entrypoints}
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for audit in audits:
        for place in _outward(audit.path):
            uses[place].update(audit.entrypoints)

    def redirected(finding: Finding) -> Finding:
        for place in _outward(finding.place.path):
            best = max(finding.ways_in, key=uses[place].__getitem__)
            if uses[place][best]:
                return _through(finding, by_name[finding.ways_in[0]], by_name[best])
        return finding

    return [redirected(finding) if finding.ways_in else finding for finding in findings]


def _outward(path: str) -> list[str]:
    """A file, the folders above it, and the root."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in reversed(range(len(parts) + 1))]


def _through(finding: Finding, old: Entrypoint, new: Entrypoint) -> Finding:
    """The finding, reworded to recommend the entrypoint `new`."""

    def renamed(text: str) -> str:
        return text.replace(f"behind `{old.name}`", f"behind `{new.name}`")

    documented = Related(new.place, f"`{new.name}` is documented here")
    related = [
        documented if step.place == old.place else Related(step.place, renamed(step.message))
        for step in finding.related
    ]
    return finding._replace(
        message=renamed(finding.message),
        help=finding.help.replace(f"`{old.test_via}`", f"`{new.test_via}`", 1),
        entrypoint=new.name,
        related=tuple(related),
    )

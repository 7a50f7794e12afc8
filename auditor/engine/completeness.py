"""Refusing an audit that has lost part of its suite, or the claims that the suite cites."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from auditor.engine.assembly import Audited
from auditor.engine.config import line_of_glob
from auditor.engine.listing import Gap
from auditor.engine.results import FileAudit
from auditor.engine.tree import gaps_of
from auditor.model.config import Config
from auditor.model.documents import Claim
from auditor.model.errors import AuditError
from auditor.model.globs import Globs, expand
from auditor.model.report import Request
from auditor.model.text import decode
from auditor.model.tree import Tree

_CITING_LINE = re.compile(
    r"""^[ \t]*(?:(?:[#*]|//+|/\*+|\"\"\")[ \t]*[Tt]ests?\b|@|(?:test|it|describe|t\.Run)[.(]"""
    r"|(?:async )?(?:def|func|fn) [Tt]est).*",
    re.MULTILINE,
)


def require_whole(root: Path, audited: Audited, unread: Sequence[str], request: Request) -> list[str]:
    """Raise if the audit has lost something that it needs. Gives notes on what else could not be read.

    `unread` are the listed files that could not be opened.
    """
    _, tree, inputs, audits, _ = audited
    notes = []
    closed = [Gap(path, "link" if os.path.islink(root / path) else "unreadable", False) for path in sorted(unread)]
    if gaps := [*gaps_of(tree), *closed]:
        from auditor.engine.gaps import gap_notes

        notes = gap_notes(root, gaps, inputs.config, inputs.documents, audits, request.paths)
    if not request.allow_empty:
        _require_declared_tests(tree, inputs.config)
    _require_cited_claims(tree, inputs.unread_claims, audits)
    return notes


def _require_declared_tests(tree: Tree, config: Config) -> None:
    for key, globs in (("integration", config.integration or ()), ("mixed", config.mixed)):
        for glob in (glob for glob in globs if not glob.startswith("!")):
            for part in _places_of(glob):
                if not any(map(Globs([part]).match, tree.paths)):
                    cause = f"`{part}` in `{key}` matches no file"
                    remedy = "correct or remove it, or pass --allow-empty"
                    raise AuditError(cause, remedy, config.path, line_of_glob(tree, config, key, glob))


def _places_of(glob: str) -> list[str]:
    """`tests/{api,web}` names two places. The braces of `*.{ts,tsx}` only offer spellings, of which one is enough."""
    places = re.split(r"\*|\.\{", glob)[0]
    rest = glob.removeprefix(places)
    return [place + rest for place in expand(places)]


def _require_cited_claims(tree: Tree, unread: Sequence[Claim], audits: Sequence[FileAudit]) -> None:
    """Raise if a test cites one of the `unread` claims, unless an `unknown-claim` finding says so already."""
    if not unread:
        return
    reported = {each.cause for audit in audits for each in audit.findings if each.rule == "unknown-claim"}
    claims = {claim.id: claim for claim in reversed(unread) if claim.id not in reported}
    for name, path, line in _citations(tree, list(claims.values()), audits):
        if name in claims:
            place = claims[name].place
            cause = f"`{name}` is cited here, and only {place.path}:{place.line} defines it, which is not read"
            raise AuditError(cause, "add that file to `specs` in the config, or to `exclude`", path, line)


def _citations(tree: Tree, claims: list[Claim], audits: Sequence[FileAudit]) -> Iterator[tuple[str, str, int]]:
    """Each id that a test cites, with the file and the line."""
    for test in (test for audit in audits for test in audit.citing if test.reason and not test.skipped):
        yield from ((each.id, each.place.path, each.place.line) for each in test.citations)
    # Only a known id is seen in a title, or makes an integration test of one that lies elsewhere.
    binding = [claim for claim in claims if claim.level == "integration"]
    if not binding:
        return
    from auditor.documents.citations import ClaimIndex

    index = ClaimIndex(binding)
    for path in (audit.path for audit in audits if audit.path and tree.digest(audit.path)):
        text = decode(tree.read(path), path)[0]
        for line in _CITING_LINE.finditer(text):
            for word in re.findall(r"[\w-]*\d[\w-]*", line[0][:500]):
                for name in [word] if word in index else index.spelt_in(word):
                    yield name, path, text.count("\n", 0, line.start()) + 1

"""The operations of a project with their states, from its table and from the audits of its test files."""

from __future__ import annotations

from collections.abc import Sequence

from auditor.engine.packing import unshelve
from auditor.engine.results import FileAudit, IntegrationTests
from auditor.model.report import Surface
from auditor.model.surface import Drive
from auditor.surface.states import surface_of


def surface(table: bytes, audits: Sequence[FileAudit]) -> Surface:
    operations = unshelve(table)
    audits = [audit for audit in audits if audit.drives and operations.operations]
    drives: dict[str, list[Drive]] = {}
    for audit in audits:
        for test_id, sent in unshelve(audit.drives).items():
            drives.setdefault(test_id, []).extend(sent)
    tests = IntegrationTests(audits)
    return surface_of(operations, [(test, drives[test.id]) for test in tests if test.id in drives])

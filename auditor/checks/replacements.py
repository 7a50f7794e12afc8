"""Which of a test's doubles the product may meet."""

from __future__ import annotations

from dataclasses import replace

from auditor.checks.context import Context
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Mocked


def in_place(context: Context, test: LinkedTest) -> list[Mocked]:
    """Those that are certainly in place when the test drives the product, and with a `doubt` those that may be."""
    return [
        replace(mock, doubt="copied") if _is_missed(context, mock) else mock
        for mock in test.timeline.reached(Mocked)
        if not mock.is_idle
    ]


def _is_missed(context: Context, mock: Mocked) -> bool:
    return mock.is_at_home and not mock.doubt and context.search.is_only_copied(mock.symbols[0])

"""One module a rule. Each has a `check` that asks questions of what was linked and yields findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any

from auditor.model.findings import Finding

ON_FILES = ("internal-import", "source-import", "unresolved-import", "unparsed-file", "disabled-test", "never-run")
"""Take a `Context` and a `LinkedFile`."""

ON_TESTS = (
    "entrypoint-bypass", "private-access", "source-read", "undocumented-entrypoint", "unknown-claim",
    "uncited-test", "internal-mock", "no-assertion", "vacuous-assertion", "weak-assertion", "no-action",
)  # fmt: skip
"""Take a `Context` and an integration test that runs."""

ON_CONTRACTS = ("entry-not-used", "forbidden-mock", "exit-not-asserted")
"""Take a `Context`, such a test and a claim that it cites."""

ON_PRODUCT = ("stale-entrypoint", "unsupported-language", "leftover-stub")
"""Take a `Context`."""

ON_CLAIMS = ("missing-contract", "untested-claim", "probe-only-claim")
"""Take a claim and the tests that cite it."""

ON_OPERATIONS = "untested-operation"
"""Takes the `Surface`."""


@cache
def check_of(rule: str) -> Callable[..., Iterable[Finding]]:
    module: Any = import_module(f"auditor.checks.{rule.replace('-', '_')}")
    check: Callable[..., Iterable[Finding]] = module.check
    return check

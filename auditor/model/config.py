"""A project's settings, validated."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from auditor.model.findings import Severity


class Config(NamedTuple):
    """A field that is None was not set, and its default applies.

    `path` is the config file, relative to the root where it lies below it. `importable` holds the globs
    of `workflow.test_helpers`, rewritten to match at any depth. `idioms` maps a language to the library
    names that the user adds to each kind of idiom.
    """

    path: str | None = None
    architecture: str | None = None
    specs: tuple[str, ...] | None = None
    claims: tuple[str, ...] = ()
    integration: tuple[str, ...] | None = None
    mixed: tuple[str, ...] = ()
    unit: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    probes: tuple[str, ...] = ()
    importable: tuple[str, ...] = ()
    test_functions: tuple[str, ...] = ()
    assertions: tuple[str, ...] = ()
    allow_private: tuple[str, ...] = ()
    require_claims: bool = False
    fail_on: Severity = "blocking"
    rules: Mapping[str, Severity | Literal["off"]] = {}
    idioms: Mapping[str, Mapping[str, tuple[str, ...]]] = {}
    require_intent: bool = False
    max_rounds: int = 5
    red_patterns: tuple[str, ...] = ()
    green_patterns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

"""A test's timeline in words, as `audit why` and the editor show it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from auditor.model.findings import Place
from auditor.model.report import TestReport
from auditor.model.timeline import Phase

StepKind = Literal["replace", "restore", "drive", "call", "check", "gap"]


class Told(NamedTuple):
    """One step. `source` is its line of code, and `origins` number the earlier steps that its values came from."""

    kind: StepKind
    phase: Phase
    place: Place
    text: str
    source: str
    certain: bool
    origins: tuple[int, ...]


class Story(NamedTuple):
    """`conclusion` says how the verdict follows from the steps."""

    test: TestReport
    steps: tuple[Told, ...]
    conclusion: str

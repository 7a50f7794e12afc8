"""What linking a file gives: its tests, each with its timeline, and the imports that count."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from auditor.model.documents import Cited, Claim
from auditor.model.facts import Function
from auditor.model.findings import Breach
from auditor.model.report import Verdict
from auditor.model.symbols import INERT, At, Symbol
from auditor.model.timeline import (
    Called,
    Checked,
    Entered,
    Excused,
    Hop,
    Requested,
    Served,
    Skipped,
    Spawned,
    Step,
    Timeline,
)


class Support(NamedTuple):
    """A hook that a runner calls for a test."""

    path: str
    function: Function


@dataclass(frozen=True, slots=True, eq=False)
class TestGroup:
    """A file, class or block of tests. `hooks` are those that calls declare for it and for the groups around it.

    `is_suite`: it is a class, or a block such as `describe`.
    """

    title: str
    at: At
    extent: At
    parent: TestGroup | None
    skipped: bool
    focused: bool
    hooks: tuple[Support, ...]
    mocks: frozenset[At]
    is_suite: bool

    def outward(self) -> Iterator[TestGroup]:
        group: TestGroup | None = self
        while group is not None:
            yield group
            group = group.parent


DRAWN_IN = "in `mixed`, and half of its file or more drives an entrypoint"
"""The reason of a test that is an integration test only by its neighbours."""

CONDITIONAL = "a condition around it"
"""The name of the mark of a test or group that is declared only under a condition."""


class Mark(NamedTuple):
    """A decorator, attribute, modifier or option, by the last name of what it means. `at` is its call, if it is one."""

    name: str
    at: At | None


class Passage(NamedTuple):
    """How a test reaches the product.

    `entries` has, for each entrypoint that the test goes through, the step where it first holds it. `drives` are the
    steps that put an entrypoint to work.

    `scoped_calls` are the test's own calls of code in a scope. `bypassing_calls` are those of them that none of its
    entrypoints covers.

    `way_out` is a step that may reach the product but cannot be followed, such as a request to an unknown address.
    `is_exempt`: the test may look inside the product.
    """

    entries: Mapping[str, Step] = {}
    drives: Sequence[Step] = ()
    scoped_calls: Sequence[Called] = ()
    bypassing_calls: Sequence[Called] = ()
    way_out: Step | None = None
    is_exempt: bool = False


class Obstacle(NamedTuple):
    """What keeps a test from starting. `reason` is a lowercase clause, and `at` the code that is to blame, if any.

    `doubt` says why it is not proven.
    """

    cause: Literal["namesake", "main", "suite", "uncompiled", "unselected"]
    reason: str
    at: At | None = None
    doubt: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class LinkedTest:
    """A test as it is written, with its timeline. The timeline is empty until the linker has followed the test.

    `at` is the test's name, and `extent` all its text. `reason` says why it is an integration test, and is empty for a
    unit test. `claims` are those whose contracts bind it. `labels` are the names of its own marks and tags, and `marks`
    also has those of its groups and rows.

    `starts_suite`: the function only runs a suite, and is no test itself. `never_run` says why the test cannot start,
    and is set without following it; the test then counts as `skipped`. `is_silenced`: another test has `.only`, so this
    one is judged but proves no claim. `may_be_unit`: only the other tests of its file make it an integration test.
    """

    id: str
    name: str
    language: str
    at: At
    extent: At
    group: TestGroup
    cited: Cited
    claims: tuple[Claim, ...]
    labels: tuple[str, ...]
    reason: str
    is_empty: bool
    focused: bool
    is_marked_skipped: bool
    timeline: Timeline
    passage: Passage
    starts_suite: bool = False
    marks: tuple[Mark, ...] = ()
    never_run: Obstacle | None = None
    silenced_by: At | None = None
    is_marked_todo: bool = False
    may_be_unit: bool = False

    @property
    def is_silenced(self) -> bool:
        return self.silenced_by is not None

    @property
    def is_todo(self) -> bool:
        """Whether it runs, but its failure would not fail the run."""
        is_todo = self.is_marked_todo or any(step.is_todo for step in self.timeline.reached(Excused))
        return is_todo and not self.skipped

    @property
    def skipping_group(self) -> TestGroup | None:
        """The outermost group around the test that is skipped."""
        skipping = [group for group in self.group.outward() if group.skipped]
        return skipping[-1] if skipping else None

    @property
    def skipped(self) -> bool:
        return self.never_run is not None or self.is_disabled

    @property
    def is_disabled(self) -> bool:
        """Whether a mark, or a call in each of its runs, switches it off."""
        if self.is_marked_skipped or self.skipping_group is not None:
            return True
        if not self.timeline.did(Skipped) and not self.timeline.prepared(Skipped):
            return False
        return all(
            any(type(step) is Skipped and step.phase != "clean-up" for step in run) for run in self.timeline.runs
        )

    @property
    def entrypoints(self) -> tuple[str, ...]:
        return tuple(sorted(self.passage.entries))

    @property
    def verdict(self) -> Verdict:
        passage = self.passage
        if passage.bypassing_calls and passage.way_out is None and not passage.is_exempt and not self.skipped:
            return "bypass"
        return "through" if passage.entries else "unverified"

    @property
    def is_way_known(self) -> bool:
        """Whether the verdict rests on knowledge: it is definite, or the test holds an entrypoint and never uses it."""
        is_idle = bool(self.timeline.did(Entered)) and self.passage.way_out is None
        return is_idle or self.verdict != "unverified"

    @property
    def checks(self) -> list[Checked]:
        """What the test checks, without the guards of helpers that only build its subject."""
        return [check for check in self.timeline.did(Checked) if not check.is_guard]

    @property
    def closing_checks(self) -> list[Checked]:
        """The checks that the test's own text leaves to its end, in a `finally` or a `defer`."""
        later = [check for check in self.timeline.prepared(Checked) if check.phase == "clean-up"]
        return [check for check in later if not check.vacuous and not check.weak and self.extent.holds(check.at)]

    @property
    def is_readable(self) -> bool:
        """Whether all of the test could be read. If not, the lack of a step proves nothing."""
        return not self.timeline.hides("code")

    @property
    def acts(self) -> bool:
        timeline = self.timeline
        if self.passage.entries or timeline.did(Called) or timeline.hides("action"):
            return True
        return timeline.acted and not self.serves_itself

    @property
    def assembles_router(self) -> bool:
        """Whether it sends requests to an application that test code has put together from parts of the product."""
        timeline = self.timeline
        is_served = any(served.is_own for served in timeline.reached(Served))
        return is_served and timeline.names_product and bool(timeline.did(Requested)) and not self.passage.entries

    @property
    def serves_itself(self) -> bool:
        """Whether all that the test talks to is an application of its own, with no product code in it."""
        timeline = self.timeline
        if (
            timeline.names_product
            or self.passage.way_out
            or any(isinstance(step, Spawned | Entered) for step in timeline.steps)
        ):
            return False
        return any(served.is_own for served in timeline.reached(Served))


class Brought(NamedTuple):
    """A product name that an import brings. `breach` is how that goes past a published surface."""

    symbol: Symbol
    type_only: bool
    used: bool = False
    used_as_value: bool = False
    breach: Breach | None = None
    concealed: str = ""

    @property
    def is_inert(self) -> bool:
        return self.symbol.kind in INERT or (self.used and not self.used_as_value)


class LinkedImport(NamedTuple):
    """One module of one statement. `file` is the module's, and `users` are the ids of the tests that use the import."""

    at: At
    module: str
    written: str
    file: str = ""
    brings: tuple[Brought, ...] = ()
    problem: str = ""
    users: tuple[str, ...] = ()
    chain: Hop | None = None


class LinkedFile(NamedTuple):
    """`reached` are the test-side files that integration tests run, and `loaded` those that they import.

    `read` are the files that were consulted, less those that they need in turn. `unjudged` are the unit tests
    that had to be followed to be told from integration tests, with their timelines.
    """

    path: str
    tests: Sequence[LinkedTest]
    imports: Sequence[LinkedImport]
    reached: frozenset[str]
    loaded: frozenset[str]
    read: frozenset[str]
    unjudged: Sequence[LinkedTest] = ()

"""What running some code leaves behind: the steps of a timeline, and notes that only the linker reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.index.units import ImportSite
from auditor.linker.interp.values import UNKNOWN, Closure, Invocation, Scope, Store, Value
from auditor.model.facts import Function, Node, Text
from auditor.model.symbols import NO_TAGS, At, Symbol, Tag, Tags
from auditor.model.timeline import Expectation, Hop, Phase, Step


class Frame:
    """A running test-side function. `call` is None for a test, fixture or hook, which no code calls.

    `began` is how many events there were when it started. Once it has ended, `builds` says that its result is used.
    """

    __slots__ = (
        "_hop", "began", "builds", "call", "function", "has_yielded", "in_callback", "is_callback", "label",
        "parent", "path", "postponed", "results",
    )  # fmt: skip

    def __init__(
        self, parent: Frame | None, closure: Closure, call: Invocation | None, label: str, is_callback: bool
    ) -> None:
        self.parent = parent
        self.function: Function = closure.node
        self.path = closure.scope.unit.path
        self.call = call
        self.label = label
        self.is_callback = is_callback
        self.in_callback: bool = is_callback or (parent is not None and parent.in_callback)
        self.began = 0
        self.builds = False
        self.has_yielded = False
        self.results: list[Value] = []
        self.postponed: tuple[Callable[[], None], ...] = ()
        self._hop: Hop | None = None

    @property
    def extent(self) -> At:
        return At(self.path, self.function.start, self.function.end)

    @property
    def hop(self) -> Hop:
        """The frame as plain data."""
        if self._hop is None:
            parent = self.parent.hop if self.parent else None
            call = self.call.at if self.call else None
            self._hop = Hop(parent, self.function, self.path, self.label, call, self.is_callback)
        return self._hop

    def outward(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.parent


@dataclass(slots=True, eq=False, repr=False)
class Note:
    at: At
    frame: Frame | None


@dataclass(slots=True, eq=False, repr=False)
class Imported(Note):
    """An import was run, or (`used`) something it brings was. `symbol` is a name taken from its module."""

    site: ImportSite
    used: bool = False
    as_type: bool = False
    symbol: Symbol | None = None
    took_name: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Check(Note):
    """A check, while later code may still change what is known of it. It becomes a `Checked` step.

    `condition` holds if it passes. `stated` is what the assertion's own name says of a status or an exit code.
    `guards` are what is known where it runs, `conditions` what must hold for it to run at all, and `kinds` those of the
    assertion that makes it. One that `is_excused` is in a test that must fail, or in code that nothing waits for.
    `rounds` are the parts of an outcome for each of whose items it runs.
    """

    phase: Phase
    certain: bool
    condition: Value = UNKNOWN
    tags: Tags = NO_TAGS
    vacuous: str = ""
    weak: bool = False
    on_mock: bool = False
    in_builder: bool = False
    raises: tuple[str, ...] | None = None
    stated: Expectation | None = None
    call: Invocation | None = None
    guards: tuple[Value, ...] = ()
    kinds: frozenset[str] = frozenset()
    may_fail: bool = False
    conditions: tuple[tuple[Value, Frame | None], ...] = ()
    is_excused: bool = False
    rounds: tuple[Value, ...] = ()


class Vacuity(NamedTuple):
    """Why a check cannot fail, and empty if it can. With `may_fail`, that is not proven."""

    reason: str
    may_fail: bool = False


FALLIBLE = Vacuity("")


class Premise(NamedTuple):
    """A condition that has come out one way, for the code in `body`, or with none for all that follows.

    That code begins at `start`. `writes` and `events` count those before it.
    """

    test: Node
    value: Value
    holds: bool
    scope: Scope
    writes: int
    events: int
    body: list[Node]
    start: int


class Iterated(NamedTuple):
    """A loop or a runner goes through the items of `source`, or through the lines of a `template`."""

    at: At
    source: Value
    is_loop: bool = False
    template: Text | None = None


Event = Step | Note


@dataclass(slots=True, eq=False, repr=False)
class Summary:
    """What running some code once gave, kept to be reused by every test that depends on it.

    `functions` are the test-side functions that it entered, each with its file. `calls_unknown` says that it calls a
    value of which nothing is known, and `statements` counts those that it ran. `held` are the tags of all values that
    it has had in hand. `steps` keeps its part of a timeline.
    """

    value: Value = UNKNOWN
    events: list[Event] = field(default_factory=list)
    uses: dict[Summary, None] = field(default_factory=dict)
    writes: list[tuple[Store, str, Value]] = field(default_factory=list)
    acted: bool = False
    held: set[Tag] = field(default_factory=set)
    names_product: bool = False
    calls_unknown: bool = False
    statements: int = 0
    functions: dict[Function, str] = field(default_factory=dict)
    steps: tuple[list[Step], list[Step]] | None = None
    tables: tuple[Iterated, ...] = ()

    def reached(self) -> list[Summary]:
        """All the summaries that this one uses, directly or not, each after those that it uses."""
        found: list[Summary] = []
        _add_used(self, found, {self})
        return found


def _add_used(summary: Summary, found: list[Summary], seen: set[Summary]) -> None:
    for used in summary.uses:
        if used not in seen:
            seen.add(used)
            _add_used(used, found, seen)
            found.append(used)

"""The state of one evaluation, and the ways in which a helper can look back at its callers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from auditor.linker.events import Checked, Event, Frame, Summary
from auditor.linker.values import Store, Value
from auditor.model import facts as f
from auditor.model.symbols import NO_TAGS, At, Tag, Tags

if TYPE_CHECKING:
    from auditor.linker.fixtures import Injector
    from auditor.linker.summaries.recording import Recording

MAX_CONTEXTS = 40
"""How often one run enters a function, before it forgets what the arguments are."""

MAX_CALLS = 2000
"""The same for a function that is given functions, and for one that runs while a file's tests are being declared."""

MAX_FRESH_STEPS = 1000
"""Until a test has run this many statements, each call in its own body starts those counts afresh."""


class Forgotten(NamedTuple):
    """A call of which only this much is heeded."""

    function: f.Function
    tags: Tags
    dead: bool
    swallowed: bool


Outcome = tuple[Value, Checked | None]
"""The result of a call, and the first thing that it checked."""


class Run:
    """One evaluation of a test, fixture, hook or global.

    `quiet`: product code is being looked at, and nothing is recorded. `in_test`: declarations of tests are
    subtests. `typing`: names are used as types. `dead`: the code cannot be reached. `swallowed`: a failure
    would be caught and dropped. `deferred`: callbacks are not run yet. `declaring` is the declaration whose
    arguments are being evaluated: no helper has a library run the functions written in it. `probing`: a helper is
    being tried for whether it only computes.
    `counted`: the test has said how many checks must run, so that catching a failure does not hide it.

    `active` counts each function's running calls, `contexts` all of them. `began` is how many events there were when
    the running function began. `entries` are the entrypoints among the tags that it has `entered`, and `serials` the
    tags of its own requests and programs.
    """

    __slots__ = (
        "active",
        "began",
        "conditions",
        "contexts",
        "counted",
        "dead",
        "declaring",
        "deferred",
        "entered",
        "entries",
        "frame",
        "in_test",
        "injector",
        "journal",
        "looping",
        "probing",
        "quiet",
        "recording",
        "results",
        "serials",
        "statement",
        "suites",
        "summary",
        "swallowed",
        "typing",
    )  # fmt: skip

    def __init__(self, quiet: bool = False, in_test: bool = False) -> None:
        self.summary = Summary()
        self.quiet = quiet
        self.in_test = in_test
        self.typing = self.dead = self.swallowed = self.deferred = self.looping = self.probing = self.counted = False
        self.active: dict[f.Function, int] = {}
        self.declaring: At | None = None
        self.frame: Frame | None = None
        self.statement: f.Node | None = None
        self.conditions: tuple[tuple[Value, Frame | None], ...] = ()
        self.journal: list[tuple[Store, str, Value | None]] = []
        self.entered: set[Tag] = set()
        self.contexts: dict[f.Function, int] = {}
        self.results: dict[Forgotten, Outcome] = {}
        self.entries = NO_TAGS
        self.serials: set[Tag] = set()
        self.began = 0
        self.recording: Recording | None = None
        self.suites: list[Value] = []
        self.injector: Injector | None = None

    def circumstances(self) -> tuple[object, ...]:
        """What any helper may depend on. For all else of the run, it must use the methods below or call `spoil`."""
        flags = self.dead, self.swallowed, self.looping, self.counted, self.summary.acted, bool(self.conditions)
        return flags, self.entries

    def spoil(self) -> None:
        """The running helpers depend on their callers in a way that no summary states."""
        if self.recording is not None:
            self.recording.is_spoilt = True

    def has(self, summary: Summary) -> bool:
        if self.recording is not None:
            self.recording.had.setdefault(summary, summary in self.summary.uses)
        return summary in self.summary.uses

    def use(self, summary: Summary) -> None:
        if self.recording is not None:
            self.recording.included[summary] = None
        if summary.events or summary.uses or summary.writes or summary.functions:
            self.summary.uses[summary] = None

    def tally(self, function: f.Function, path: str, calls: int = 1) -> int:
        """Note calls of a function, and give how many there have been."""
        self.summary.functions[function] = path
        if self.recording is not None:
            self.recording.functions[function] = path
        count = self.contexts[function] = self.count(function) + calls
        return count

    def count(self, function: f.Function) -> int:
        """How often a function has been entered."""
        count = self.contexts.get(function, 0)
        if self.recording is not None:
            self.recording.counts.setdefault(function, count)
        return count

    def depth(self, function: f.Function) -> int:
        """How many calls of a function are running."""
        depth = self.active.get(function, 0)
        if self.recording is not None:
            self.recording.depths.setdefault(function, depth)
        return depth

    def recall(self, key: Forgotten) -> Outcome | None:
        """What an earlier call gave, of those whose arguments were forgotten."""
        found = self.results.get(key)
        if self.recording is not None and key not in self.recording.recalled:
            self.recording.recalled[key] = found
            self.recording.looks[key] = None
        return found

    def frames(self) -> Iterator[Frame]:
        """The running functions, innermost first. To rely on where one was called from takes `spoil`."""
        for frame in self.frame.outward() if self.frame else ():
            yield frame
            if self.recording is not None and frame is self.recording.frame:
                self.spoil()

    def latest(self) -> Iterator[Event]:
        """The events, latest first."""
        events, start = self.summary.events, self.recording.events if self.recording else 0
        yield from (events[index] for index in reversed(range(start, len(events))))
        self.spoil()
        yield from (events[index] for index in reversed(range(start)))

    def recent(self) -> list[Event]:
        """The last few events since the running function began."""
        events = self.summary.events
        return events[max(self.began, len(events) - 20) :]

    def guards(self) -> list[Value]:
        """The conditions that hold here, in the innermost function that has any."""
        conditions = self.conditions
        if conditions and self.recording is not None and len(conditions) == self.recording.conditions:
            self.spoil()
        return [value for value, frame in conditions if frame is conditions[-1][1]]

"""What the interpreter saw a test, or its support, do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from auditor.languages.base import Resolution
from auditor.linker.values import UNKNOWN, Closure, Invocation, Store, Value
from auditor.model.facts import Binding, Function, Import
from auditor.model.symbols import NO_TAGS, At, Symbol, Tag, Tags

if TYPE_CHECKING:
    from auditor.linker.units import Unit


class Frame:
    """A running test-side function. `call` is None for a test, fixture or hook, which nobody calls."""

    __slots__ = ("builds", "call", "function", "is_callback", "label", "parent", "path", "results")

    def __init__(self, parent: Frame | None, closure: Closure, call: Invocation | None, label: str) -> None:
        self.parent = parent
        self.function: Function = closure.node
        self.path = closure.scope.unit.path
        self.call = call
        self.label = label
        self.is_callback = False
        self.builds = False
        self.results: list[Value] = []

    @property
    def extent(self) -> At:
        return At(self.path, self.function.start, self.function.end)

    def outward(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.parent


@dataclass(slots=True, eq=False, repr=False)
class ImportSite:
    """One binding of an import in a test-side file; `binding` is None where it is only for side effects."""

    unit: Unit
    node: Import
    binding: Binding | None
    resolution: Resolution
    computed: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Event:
    at: At
    frame: Frame | None = field(default=None, init=False)


@dataclass(slots=True, eq=False, repr=False)
class Imported(Event):
    """An import was run, or (`used`) something it brings was. `symbol` is a name taken from its module."""

    site: ImportSite
    used: bool = False
    as_type: bool = False
    symbol: Symbol | None = None
    took_name: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Entered(Event):
    tag: Tag


@dataclass(slots=True, eq=False, repr=False)
class Called(Event):
    """A call of product code. `derived`: on a value that an entrypoint handed out."""

    symbol: Symbol
    derived: bool
    function: Function | None = None


@dataclass(slots=True, eq=False, repr=False)
class Requested(Event):
    """`methods` is empty where the method is unknown; `urls` is empty for a bare connection."""

    methods: tuple[str, ...]
    urls: tuple[str, ...]
    over_network: bool
    reply: Tag


@dataclass(slots=True, eq=False, repr=False)
class ClientCall(Event):
    """A client is given an application, or sends over the network, with no entrypoint in sight.

    No check needs it. `audit init` reads from the call which entrypoint or `via` is missing.
    """

    call: Invocation


@dataclass(slots=True, eq=False, repr=False)
class Spawned(Event):
    """A program was started. `builds` are the entrypoints whose program it only builds.

    One that `is_go_between`, such as `make` or `curl`, may reach the product in a way that cannot be read.
    """

    words: tuple[str, ...]
    is_entry: bool
    builds: tuple[str, ...] = ()
    is_go_between: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Read(Event):
    """A file was read, or (`path` None) the working folder was changed."""

    path: str | None


@dataclass(slots=True, eq=False, repr=False)
class Private(Event):
    """A private name was touched. With no `owner`, the product may not declare it at all."""

    name: str
    traced: bool
    owner: Symbol | None = None


@dataclass(slots=True, eq=False, repr=False)
class Mocked(Event):
    """Something was replaced.

    It is known by its product `symbols`, or else by `name`: a library's dotted name, or what a double
    stands in for. `doubt` says why it may be no mock, or may be a mock of anything.
    """

    symbols: tuple[Symbol, ...]
    name: str = ""
    doubt: Literal["", "computed", "unfamiliar", "indirect"] = ""
    handed_over: At | None = None


class Expectation(NamedTuple):
    """A claim about a status or an exit code. `values` is None where the other side is unknown."""

    facet: Literal["status", "exit"]
    operator: str
    values: tuple[int, ...] | None
    source: Tags


@dataclass(slots=True, eq=False, repr=False)
class Checked(Event):
    """Something that can fail the test, unless `vacuous` says why it cannot.

    `condition` holds if the check passes. `weak` marks a mere guard against an error. `raises` names the
    exceptions that it expects, and is None if it expects none.
    """

    condition: Value = UNKNOWN
    tags: Tags = NO_TAGS
    vacuous: str = ""
    weak: bool = False
    on_mock: bool = False
    in_builder: bool = False
    raises: tuple[str, ...] | None = None
    stated: Expectation | None = None
    call: Invocation | None = None


@dataclass(slots=True, eq=False, repr=False)
class Noted(Event):
    """`skip`: the test skips itself. `suite`: it only starts a suite. `unseen`: it calls unresolved code.

    `unfamiliar`: it drives an entrypoint's value in a way that the idioms do not explain. `may-check`: it hands an
    outcome to unknown code, only for that code's effect.
    """

    what: Literal["skip", "suite", "unseen", "unfamiliar", "may-check"]


@dataclass(slots=True, eq=False, repr=False)
class Declared(Event):
    """A call declared a test, a group (whose own events are `inside`) or a hook."""

    kind: Literal["test", "group", "setup", "teardown"]
    call: Invocation
    bodies: list[Closure]
    modifiers: frozenset[str] = frozenset()
    conditional: bool = False
    inside: Summary | None = None


@dataclass(slots=True, eq=False, repr=False)
class Summary:
    """What running some code once gave, kept to be reused by every test that depends on it.

    `functions` are the test-side functions that it entered, each with its file. `calls_unknown` says
    that it calls a value of which nothing is known, and `steps` counts the statements that it ran.
    """

    value: Value = UNKNOWN
    events: list[Event] = field(default_factory=list)
    uses: dict[Summary, None] = field(default_factory=dict)
    writes: list[tuple[Store, str, Value]] = field(default_factory=list)
    acted: bool = False
    calls_unknown: bool = False
    steps: int = 0
    functions: dict[Function, str] = field(default_factory=dict)

    def reached(self) -> list[Summary]:
        """All the summaries that this one uses, directly or not."""
        found = dict(self.uses)
        pending = list(found)
        for summary in pending:
            for used in summary.uses:
                if used not in found:
                    found[used] = None
                    pending.append(used)
        return pending

"""What one test does, as immutable steps in order. It is all that rules know of a test's behaviour."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar, cast

from auditor.model.facts import Function, Node
from auditor.model.symbols import NO_TAGS, At, Symbol, Tag, Tags

Phase = Literal["set-up", "body", "clean-up"]
Follows = Literal["no", "default", "asked"]
Counts = Literal["always", "if checked", "never"]
Hidden = Literal["action", "entry", "check", "route", "arguments", "code"]
"""What a gap may hide: any use of the product, a way in, a check, a route, what a helper was given, or anything."""


@dataclass(frozen=True, slots=True, eq=False)
class Hop:
    """A test-side function that was running. `call` is None for a test, fixture or hook, which no code calls."""

    parent: Hop | None
    function: Function
    path: str
    label: str
    call: At | None
    is_callback: bool

    @property
    def extent(self) -> At:
        return At(self.path, self.function.start, self.function.end)


def outward(chain: Hop | None) -> Iterator[Hop]:
    """The functions of a chain, innermost first."""
    while chain is not None:
        yield chain
        chain = chain.parent


class When(NamedTuple):
    """A step is not `certain` under a condition, in a loop, or in a function that a library may never call."""

    phase: Phase
    chain: Hop | None
    certain: bool


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    at: At
    when: When

    @property
    def phase(self) -> Phase:
        return self.when.phase

    @property
    def chain(self) -> Hop | None:
        return self.when.chain

    @property
    def sources(self) -> Tags:
        """What the values that it was given were derived from."""
        return NO_TAGS

    def gives(self, tag: Tag) -> bool:
        """Whether values with this tag come from this step."""
        return False


@dataclass(frozen=True, slots=True, eq=False)
class Entered(Step):
    """The test gets hold of an entrypoint, such as its application or a client. This alone does not drive it."""

    tag: Tag

    def gives(self, tag: Tag) -> bool:
        return tag == self.tag


@dataclass(frozen=True, slots=True, eq=False)
class Called(Step):
    """A call of product code. `derived`: on a value that an entrypoint handed out."""

    symbol: Symbol
    derived: bool
    function: Function | None = None
    given: Tags = NO_TAGS

    @property
    def sources(self) -> Tags:
        return self.given

    def gives(self, tag: Tag) -> bool:
        return tag.kind in ("direct", "result") and tag.symbol == self.symbol


@dataclass(frozen=True, slots=True, eq=False)
class Requested(Step):
    """`methods` is empty where the method is unknown, and `urls` for a bare connection.

    The client `follows` redirects because the test `asked` for it, or by `default`. A later step with the same `reply`
    changes the request before it is sent. One that `is_draft` is only built here. `routes` say which replacements
    would take the place of the function that sends it.
    """

    methods: tuple[str, ...]
    urls: tuple[str, ...]
    over_network: bool
    reply: Tag
    given: Tags = NO_TAGS
    follows: Follows = "no"
    is_draft: bool = False
    routes: tuple[str, ...] = ()

    @property
    def sources(self) -> Tags:
        return self.given

    def gives(self, tag: Tag) -> bool:
        return bool(tag.name) and tag == self.reply


@dataclass(frozen=True, slots=True, eq=False)
class Operated(Step):
    """A call of `name` that involves the entrypoints `entries`, and is no known request or program.

    With no `entries`, it is a method of an unknown library that may be a client.
    `counts` says on what condition it drives them, such as that its `outcome` is checked.
    """

    name: str
    entries: Tags
    outcome: Tag
    counts: Counts

    @property
    def sources(self) -> Tags:
        return self.entries

    def gives(self, tag: Tag) -> bool:
        return tag == self.outcome


@dataclass(frozen=True, slots=True, eq=False)
class Served(Step):
    """A client is given an application that is no entrypoint. It is, or was built by, one of the `symbols`.

    `by_method`: it is the owner of a method that is only known by its name, such as `inject`.
    `is_own`: test code built it.
    """

    symbols: tuple[Symbol, ...]
    by_method: bool
    is_own: bool


@dataclass(frozen=True, slots=True, eq=False)
class Dialled(Step):
    """A known client sends to the network, with no entrypoint in sight.

    `client` is the name that holds it, as written. `texts` are those given to the sending call, `base_texts` those
    given to the calls that built the client, and `passed` those given to each function of the chain.
    """

    client: str
    texts: tuple[str, ...]
    base_texts: tuple[str, ...]
    passed: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Spawned(Step):
    """A program was started. `builds` are the entrypoints whose program it only builds.

    One that `is_go_between`, such as `make` or `curl`, may reach the product in a way that cannot be read. One that
    `is_draft` is built here, and started by a later call. `routes` are as for a request.
    """

    words: tuple[str, ...]
    is_entry: bool
    builds: tuple[str, ...] = ()
    is_go_between: bool = False
    run: Tag | None = None
    given: Tags = NO_TAGS
    is_draft: bool = False
    routes: tuple[str, ...] = ()

    @property
    def sources(self) -> Tags:
        return self.given

    def gives(self, tag: Tag) -> bool:
        return tag == self.run


@dataclass(frozen=True, slots=True, eq=False)
class Commanded(Step):
    """A program is given one of these `lines` as its arguments, in a process or in the test's own.

    `programs` are the entrypoints that it is known to be. A later step with the same `run` adds arguments.
    """

    lines: tuple[tuple[str, ...], ...]
    programs: tuple[str, ...]
    run: Tag


@dataclass(frozen=True, slots=True, eq=False)
class RanAlone(Step):
    """A library's runner is given one of these `lines`, and a `command` of the product that is no entrypoint."""

    command: Symbol
    lines: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Read(Step):
    """A file was read.

    `path` is the file if the working folder is still the runner's own. `written` is the path as it was given, if the
    working folder bears on it.
    """

    path: str
    written: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class ChangedFolder(Step):
    """The working folder was changed. `path` and `written` are as for a read, and empty where the folder is unknown.

    With a `suspect`, it only may have been: that names code which is not read. One that `is_by_runner` is a fixture,
    hook or base class, which the runner starts once the files are loaded.
    """

    path: str = ""
    written: str = ""
    suspect: str = ""
    is_by_runner: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Private(Step):
    """A private name was touched. With no `owner`, the product may not declare it at all."""

    name: str
    traced: bool
    owner: Symbol | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Mocked(Step):
    """Something was replaced by a double.

    The target is the product `symbols` or, with none, `name`: a library's dotted name, or what the double stands for.

    `doubt` says why the replacement or its target is not proven; `lifetime` means that it only may be in place at a
    drive. `is_idle`: it is certainly not in place then. `is_code`: the target is a function, class, module or instance
    of the product, and no plain value. `is_at_home`: only the name in the defining module is replaced.
    `is_all_checked`: the test checks nothing but this double.
    One that is `handed_over` may be built into a `holder`, or it `is_assigned` to a field of a product object.
    """

    symbols: tuple[Symbol, ...]
    name: str = ""
    doubt: Literal["", "computed", "unfamiliar", "indirect", "lifetime", "partial", "copied", "supplied"] = ""
    handed_over: At | None = None
    is_idle: bool = False
    is_code: bool = False
    is_at_home: bool = False
    is_all_checked: bool = False
    holder: Tag | None = None
    is_assigned: bool = False

    def gives(self, tag: Tag) -> bool:
        return tag.kind == "double" and tag.at == self.at


@dataclass(frozen=True, slots=True, eq=False)
class Restored(Step):
    """Replacements end here. `what` names what is real again."""

    what: str


@dataclass(frozen=True, slots=True, eq=False)
class Skipped(Step):
    """The test skips itself, whatever the circumstances."""


@dataclass(frozen=True, slots=True, eq=False)
class Excused(Step):
    """The test may skip itself here, or be allowed to fail, as it certainly is if it `is_todo`."""

    is_todo: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Gap(Step):
    """The analysis gave up here. `reason` is a lowercase clause. `is_limit`: it was the analysis's own limit."""

    reason: str
    hides: tuple[Hidden, ...]
    is_limit: bool = False


MAYBE = "maybe"
"""The operator of an expectation that may not be about a status or an exit code at all."""


class Expectation(NamedTuple):
    """A claim about a status or an exit code. `values` is None where the other side is unknown.

    Several `values` are the rows of a table, or a list of choices. One that `is_loose` also lets the opposite outcome
    through: its list or bound takes in successes and errors, it is one side of an `or`, or it runs only on success.
    One that `is_enforced` is about a reply that the client gives only on success.
    """

    facet: Literal["status", "exit"]
    operator: str
    values: tuple[int, ...] | None
    source: Tags
    is_loose: bool = False
    is_enforced: bool = False


UNKNOWN = "?"
"""Stands in a relation for a part that could not be worked out."""


class Relation(NamedTuple):
    """One thing that a check demands. `subject` says how the checked value was got.

    Each of `expected` holds the constants that one operand may be.
    """

    matcher: str
    subject: tuple[str, ...]
    expected: tuple[frozenset[str], ...]


class Wording(NamedTuple):
    """What a check says in detail.

    `spelling` is the assertion's own name, and empty for a statement. `mentions` are the texts, numbers and names that
    it involves, and `constants` the places where its texts are written. `possible` is what a check of a whole reply or
    run may say about its code. One that `passes_on` an error demands nothing of its own. `observed` are the mentions
    outside the parts that only compare what the test wrote down.
    """

    spelling: str
    relations: tuple[Relation, ...]
    mentions: tuple[str | int, ...]
    constants: tuple[At, ...]
    possible: tuple[Expectation, ...]
    passes_on: bool
    observed: tuple[str | int, ...]


DETACHED = "runs in a thread or task whose failure is dropped"
"""A reason for `Checked.vacuous`. A later check may still notice that the thread or task stopped early."""


@dataclass(frozen=True, slots=True, eq=False)
class Checked(Step):
    """Something that can fail the test, or that was meant to.

    `vacuous` says why it cannot fail, and `may_fail` that this is not proven. `loose` says why all of it would also
    pass if the request or the program had failed. Both texts are empty for a sound check.

    One that `is_avoidable` need not hold for the test to pass. `weak`: it only stops the test on an error.
    `is_guard`: it is in a helper that only builds the test's subject.
    `raises` names the exceptions that it expects, and is None if it expects none. `wording` and `is_avoidable` are
    costly, so they are set only for a test that cites a claim, or by a linker that is asked to be thorough.
    """

    tags: Tags
    vacuous: str
    weak: bool
    on_mock: bool
    is_guard: bool
    raises: tuple[str, ...] | None
    expectations: tuple[Expectation, ...]
    wording: Wording | None
    loose: str = ""
    may_fail: bool = False
    is_avoidable: bool = False

    @property
    def sources(self) -> Tags:
        return self.tags


class Row(NamedTuple):
    """`nodes` spell the row, and `constants` are those in its value, written as in a `Relation`."""

    at: At
    nodes: tuple[Node, ...]
    constants: tuple[str, ...]


class Table(NamedTuple):
    """The rows that a runner is given for a test, or that the loop `at` a place runs through."""

    at: At
    is_loop: bool
    rows: tuple[Row, ...]


S = TypeVar("S", bound=Step)


class Timeline:
    """The steps of one test.

    A test has several `runs` where subclasses or loops declare it more than once. Each run is its set-up, its body and
    its clean-up, in that order. `steps` are those of all runs, each once.

    `functions` are the test-side functions that run, each with its file. `acted`: the body touches the product or the
    outside world. `held` are the tags of all values that the body uses. `names_product`: the test or its support refers
    to product code. Only a thorough linker gives the `tables`.
    """

    def __init__(
        self,
        runs: Sequence[tuple[Step, ...]] = (),
        functions: Mapping[Function, str] = {},
        acted: bool = False,
        held: Tags = NO_TAGS,
        names_product: bool = False,
        tables: tuple[Table, ...] = (),
    ) -> None:
        self.runs = tuple(runs)
        self.steps = runs[0] if len(runs) == 1 else tuple(dict.fromkeys([step for run in runs for step in run]))
        self.functions = functions
        self.acted = acted
        self.held = held
        self.names_product = names_product
        self.tables = tables
        self._body: dict[type, list[Step]] = {}
        self._around: dict[type, list[Step]] = {}
        for step in self.steps:
            table = self._body if step.when.phase == "body" else self._around
            table.setdefault(type(step), []).append(step)

    def did(self, kind: type[S]) -> Sequence[S]:
        """The steps of one kind in the body."""
        return cast(Sequence[S], self._body.get(kind, ()))

    def prepared(self, kind: type[S]) -> Sequence[S]:
        """The steps of one kind in set-up and clean-up."""
        return cast(Sequence[S], self._around.get(kind, ()))

    def reached(self, kind: type[S]) -> list[S]:
        """The steps of one kind, those of the body first."""
        return [*self.did(kind), *self.prepared(kind)]

    def origins(self, step: Step) -> list[Step]:
        """The earlier steps from which a step's values came: for each of its sources, the latest that gives it."""
        earlier = self.steps[: self.steps.index(step)]
        found: set[Step] = set()
        for tag in step.sources:
            found.update([other for other in earlier if other.gives(tag)][-1:])
        return [other for other in earlier if other in found]

    def is_sent(self, request: Requested) -> bool:
        """A draft is sent once it meets a client, a server or an entrypoint."""
        return not request.is_draft or request.phase != "body" or Tag("sent", request.reply.name) in self.held

    def hides(self, *hidden: Hidden) -> bool:
        """Whether a gap in the body may hide one of these."""
        return any(what in gap.hides for gap in self.did(Gap) for what in hidden)

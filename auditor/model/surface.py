"""The routes and commands of a product, what tests send to them, and the state in which that leaves each."""

from __future__ import annotations

from typing import Literal, NamedTuple

from auditor.model.findings import Place

Kind = Literal["route", "command"]
KINDS: dict[str, Kind] = {"http": "route", "websocket": "route", "cli": "command"}
"""What lies behind an entrypoint of each type."""

Order = Literal["first", "chain", "first-path", "specific"]
"""Who answers: the first that fits, that one after any middleware, the first whose path fits, or the most specific."""

OperationState = Literal["tested", "touched", "unknown", "untested"]
STATES: tuple[OperationState, ...] = ("tested", "touched", "unknown", "untested")

ANY_METHOD = "*"

NAMED = "\x02"
"""Stands on both sides of a route's name in a URL that a test got by that name, as from `reverse`."""


class Parameter(NamedTuple):
    """A variable part of a path. `pattern` is a regular expression for its values. One that `spans` takes slashes."""

    name: str
    pattern: str = ""
    spans: bool = False


Shape = tuple[str | Parameter, ...]
"""A path, as its fixed texts and its parameters."""


Holder = tuple[str, str]
"""A file of the product, and a name at its top level."""


class Operation(NamedTuple):
    """A route or a command. `name` is as users see it: `/orders/{number}`, `db migrate`.

    A route answers at each of its `shapes`, and has the `labels` by which code can ask for its URL. A command is typed
    as one of the spellings of each of its `words`; it has none if it is the program itself. One that `is_default` also
    runs when its last word is left out. `options` say, for the place before each word, how many values each takes.
    `holders` are the top-level names that stand for a command or its groups, each with the number of words up to it.
    A route that `is_guarded` asks more of a request than its method and path, and leaves the rest to later routes.
    """

    entrypoint: str
    kind: Kind
    method: str
    name: str
    place: Place
    shapes: tuple[Shape, ...] = ()
    labels: tuple[str, ...] = ()
    order: Order = "specific"
    forgives_slash: bool = False
    ignores_case: bool = False
    words: tuple[tuple[str, ...], ...] = ()
    is_default: bool = False
    options: tuple[tuple[tuple[str, int], ...], ...] = ()
    is_guarded: bool = False
    holders: tuple[tuple[Holder, int], ...] = ()

    @property
    def title(self) -> str:
        return f"{self.method} {self.name}".strip()


class Gap(NamedTuple):
    """Registration that could not be read. What it registers starts with `prefix`."""

    entrypoint: str
    prefix: str
    place: Place
    reason: str

    @property
    def note(self) -> str:
        return f"{self.place.path}:{self.place.line}: {self.reason}"


class Table(NamedTuple):
    """Each entrypoint's operations, in the order in which they are registered."""

    operations: tuple[Operation, ...] = ()
    gaps: tuple[Gap, ...] = ()


class Drive(NamedTuple):
    """One request or command line of a test.

    A request has one of its `methods` (any, if none is known) and one of its `texts` as URL. A command line has its
    arguments as `texts`. One that is not `is_proven` may go elsewhere than to its `entrypoints`. `codes` are the
    statuses or exit codes that the test demands of it. With a `holder`, the line is given to that command or group
    and not to its program.
    """

    kind: Kind
    entrypoints: tuple[str, ...]
    methods: tuple[str, ...]
    texts: tuple[str, ...]
    place: Place
    is_proven: bool = True
    over_network: bool = False
    follows: bool = False
    is_checked: bool = False
    codes: tuple[int, ...] = ()
    holder: Holder | None = None

    @property
    def expects_success(self) -> bool:
        return bool(self.codes) and all(200 <= code < 300 for code in self.codes)


def named_url(name: str, parameters: int | None) -> str:
    """What stands for the URL of a named route. It holds a `HOLE`, since its true text is not known."""
    return f"/{NAMED}{name}\x00{'' if parameters is None else parameters}{NAMED}"

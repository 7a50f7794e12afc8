"""What a project's documents promise, each value with its place."""

from __future__ import annotations

from typing import Literal, NamedTuple

from auditor.model.findings import Place

Level = Literal["unit", "integration"]


class Target(NamedTuple):
    """A `handler`, `scope`, `allow` or `mockable` item: a path or glob, cleaned of `./` and backslashes.

    `symbol` is what follows the colon (`create_app`, `Server.start`), with `::` and `#` as dots.
    """

    path: str
    symbol: str | None
    place: Place


class Entrypoint(NamedTuple):
    """`can_plan` is false under markers whose format has no `planned` field."""

    name: str
    type: str
    handlers: tuple[Target, ...]
    test_via: str
    scope: tuple[Target, ...]
    allow: tuple[Target, ...]
    via: tuple[str, ...]
    planned: bool
    can_plan: bool
    place: Place
    mockable: tuple[Target, ...] = ()
    openapi: Target | None = None


class Clause(NamedTuple):
    """One field of a contract: its Markdown, unwrapped to one line, with code spans kept."""

    text: str
    place: Place


class Claim(NamedTuple):
    """`spec` is the file's name without its ending, as in `checkout#R-003`."""

    id: str
    spec: str
    title: str
    level: Level | None
    place: Place
    in_registry: bool = False
    entry: Clause | None = None
    through: Clause | None = None
    exit: Clause | None = None

    @property
    def key(self) -> str:
        return f"{self.place.path}#{self.id}"


class Route(NamedTuple):
    method: str
    path: str


class Invoked(NamedTuple):
    """A call or a command as it is `written` in an Entry, with the `literals` among its arguments."""

    written: str
    name: str
    literals: tuple[str, ...]


class EntryTerms(NamedTuple):
    """What Entry asks for. `entrypoints` wins over `terms`; with all empty it is only prose.

    `route_names` are those of routes that it asks for by name, as in `reverse("orders")`. `calls` and `commands`
    are those that it writes with literal arguments.
    """

    entrypoints: tuple[str, ...]
    terms: tuple[str, ...]
    routes: tuple[Route, ...]
    route_names: tuple[str, ...] = ()
    calls: tuple[Invoked, ...] = ()
    commands: tuple[Invoked, ...] = ()


class Components(NamedTuple):
    """Things named in a clause.

    `code` is backticked, dotted or a path. `capitalised` words are code only where they exactly name a
    product symbol. `phrases` are the remaining plain words of each item, lowercased, without filler.
    """

    code: tuple[str, ...] = ()
    capitalised: tuple[str, ...] = ()
    phrases: tuple[tuple[str, ...], ...] = ()


class ThroughTerms(NamedTuple):
    """`real` must not be mocked (from Through, and "no mock of X" in Exit); `mockable` may be.

    With `no_mocks`, nothing else may be. `prose` are the parts that keep something real without naming it.
    """

    real: Components
    mockable: Components
    no_mocks: bool = False
    prose: tuple[str, ...] = ()


class Identifier(NamedTuple):
    """A name in backticks in an Exit. `value` is what it is said to be, spelt as in Python, or empty.

    A value that `is_part` is a text which it is said to contain.
    """

    name: str
    value: str = ""
    is_part: bool = False


class ExitTerms(NamedTuple):
    """What Exit lets a test be held to. Each tuple of codes lists alternatives, of which one will do.

    `fails` stands for "a non-zero exit code". With everything empty, Exit is only prose.
    """

    statuses: tuple[int, ...] = ()
    exit_codes: tuple[int, ...] = ()
    fails: bool = False
    exceptions: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    identifiers: tuple[Identifier, ...] = ()


class ExitProse(NamedTuple):
    """What an Exit says beyond its terms: `statements` about the outcome, and the `conditions` under which it holds.

    `later` are the terms that it says of a later request than the Entry's.
    """

    statements: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    later: frozenset[str | int] = frozenset()


class Citation(NamedTuple):
    """A test's mention of a claim. `spec` is what picks one of several claims with this id."""

    id: str
    spec: str | None
    place: Place


class Cited(NamedTuple):
    """`citations` bind contracts. `mentioned` come from a file's head, and only say that claims are tested."""

    citations: tuple[Citation, ...] = ()
    mentioned: tuple[Citation, ...] = ()
    tagged: Level | None = None
    undocumented: Place | None = None


class Documents(NamedTuple):
    """`paths` are all the files that were read, so that a change to one can be noticed."""

    architecture: str | None = None
    entrypoints: tuple[Entrypoint, ...] = ()
    claims: tuple[Claim, ...] = ()
    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


WaysIn = dict[tuple[str, str], frozenset[tuple[str, str]]]
"""For a handler's file and a question about it, such as what it exports: the symbols, each as its file and name."""

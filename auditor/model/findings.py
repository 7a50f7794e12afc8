"""What a check says about a project."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["blocking", "uncertain", "advisory"]
RANK: dict[Severity, int] = {"advisory": 0, "uncertain": 1, "blocking": 2}


class Place(NamedTuple):
    """Lines and columns count from 1, in characters. The end column is one past the last character."""

    path: str
    line: int
    column: int = 1
    end_line: int = 0
    end_column: int = 0

    @classmethod
    def on_line(cls, path: str, line: int, column: int = 1, width: int = 0) -> Place:
        return cls(path, line, column, line, column + width)


class Breach(NamedTuple):
    """How an import goes past a published surface.

    `reason` completes "`<what was imported>` …", as in "is not among the exports of `@acme/cart`". A breach counts only
    if its target is product code, which the linker decides.

    Unless it is `absolute`, it is excused by `allow`, `helpers` or a handler in the test's own package. `by_path`: the
    file is loaded by its path, which a `library` handler does not excuse.
    """

    reason: str
    help: str
    severity: Severity = "blocking"
    absolute: bool = False
    by_path: bool = False


class Related(NamedTuple):
    place: Place
    message: str


class Finding(NamedTuple):
    """One fault, with the places that explain it.

    `subject` names what it stands on (a test, an import, a claim) and `cause` what is wrong with it (the
    module imported, the symbol called). Neither holds a line number: with the rule and the path they are
    the finding's identity. Findings of one rule with one `cause` can be shown together. `users` are the
    ids of the tests that it concerns. `names` are all that it takes in where the cause names only the whole or
    the first: the names of an import, or the causes that were merged at one place. `ways_in` are the entrypoints
    that its help could recommend, where there are several. `edits` hold, for each thing that a change does to a test,
    the marks by which the same is known in another.
    """

    rule: str
    severity: Severity
    place: Place
    message: str
    help: str = ""
    subject: str = ""
    cause: str = ""
    test: str | None = None
    entrypoint: str | None = None
    claims: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    users: tuple[str, ...] = ()
    fingerprint: str = ""
    commit: str | None = None
    names: tuple[str, ...] = ()
    ways_in: tuple[str, ...] = ()
    edits: tuple[frozenset[str], ...] = ()

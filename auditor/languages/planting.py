"""What a front end provides so that violations can be written into its tests.

Planted code must parse and must name real product code in a way that the language allows. It is never
compiled, so a call is written without its arguments.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Literal, NamedTuple

from auditor.languages.base import Resolver
from auditor.model.facts import ImportKind
from auditor.model.text import Source

Form = Literal["plain", "aliased", "nested", "dynamic", "helper"]
Span = tuple[int, int]
Lines = tuple[str, ...]


class ProductName(NamedTuple):
    """A top-level name of the product, as others import it, and perhaps one `member` of it.

    If it `is_whole`, the module has put it in its own place.
    """

    path: str
    name: str
    kind: Literal["function", "class", "type", "variable"]
    member: str = ""
    is_whole: bool = False


class Code(NamedTuple):
    """Lines to add among a file's `imports`, to a test's `statements` and as `declarations` further down.

    `spot` is a text of which the first added line that holds it is the planted place. `helper` is the path
    and the lines of a new file, and holds that place if it is given.
    """

    imports: Lines = ()
    statements: Lines = ()
    declarations: Lines = ()
    spot: str = ""
    helper: tuple[str, Lines] | None = None

    def then(self, other: Code) -> Code:
        """Both, with the other's `spot` if it has one."""
        return Code(
            self.imports + other.imports,
            self.statements + other.statements,
            self.declarations + other.declarations,
            other.spot or self.spot,
            self.helper,
        )


class Reach(NamedTuple):
    """An import of `specifier`, after which `expression` gives the target."""

    code: Code
    expression: str
    specifier: str
    kind: ImportKind = "module"


class Change(NamedTuple):
    """`code` goes before the test's statement number `position`, and the statements in `dropped` go away."""

    code: Code = Code()
    position: int = 0
    dropped: frozenset[int] = frozenset()
    expressions: Mapping[Span, str] = {}


class Body(ABC):
    """The body of one test. `statements` are the spans of its outermost statements, without a docstring."""

    source: Source
    statements: Sequence[Span]

    @abstractmethod
    def rewrite(self, change: Change) -> bytes:
        """The text of the whole file after the change."""

    def mentions(self, word: str) -> bool:
        """Whether the file has this word already, so that binding it again could clash."""
        return re.search(rb"(?<![\w$])%b(?![\w$])" % re.escape(word.encode()), self.source.data) is not None

    @property
    def newline(self) -> str:
        return "\r\n" if b"\r\n" in self.source.data else "\n"


class Planter(ABC):
    """Writes one language. `name` is a fresh identifier. None means that the language cannot say it there."""

    comment = "//"
    true = "true"

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    @abstractmethod
    def body(self, source: Source, extent: Span) -> Body | None:
        """The body of the test that fills this span."""

    @abstractmethod
    def reach(self, body: Body, target: ProductName, form: Form, name: str) -> Reach | None:
        """Import the target into the test."""

    @abstractmethod
    def use(self, expression: str) -> str:
        """A statement that evaluates an expression and neither calls nor checks it."""

    @abstractmethod
    def check_equal(self, body: Body, left: str, right: str) -> Code | None:
        """An assertion, which is the planted place."""

    @abstractmethod
    def mock(self, body: Body, target: ProductName, takers: Sequence[ProductName], name: str) -> Code | None:
        """Replace the target. `takers` are the product's functions that have a parameter of its type."""

    def call(self, expression: str, target: ProductName) -> str:
        return f"{expression}()"

    def namesake(self, test: str) -> Code | None:
        """A definition that replaces the test of this name, where the language lets one do so."""
        return None

    def touch(self, body: Body, target: ProductName, name: str) -> Code | None:
        """Read a private name: the target's `member` if it has one, else the target itself."""
        return None


def planter_for(language: str, resolver: Resolver) -> Planter:
    planter: Planter = import_module(f"auditor.languages.{language}.planting").PLANTER(resolver)
    return planter

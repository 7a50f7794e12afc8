"""What one run of the engine is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from auditor.model.documents import Citation, Claim, Entrypoint, Level
from auditor.model.findings import Finding, Place, Severity
from auditor.model.surface import Operation, OperationState

Verdict = Literal["through", "bypass", "unverified"]
State = Literal["met", "broken", "not provable", "absent"]
Field = Literal["entry", "through", "exit"]
FIELDS: tuple[Field, ...] = ("entry", "through", "exit")


class Request(NamedTuple):
    """`paths` (files or folders below the root) choose what is reported; None is the whole project.

    `overlays` replace files in memory, and None in one deletes the file. `progress` is told how many
    test files are done, of how many. With `changed_since`, a revision, only what the change since then
    concerns is reported. `with_surface` asks for the report's `surface`, which is otherwise empty.
    """

    paths: tuple[str, ...] | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    overlays: Mapping[str, bytes | None] = {}
    use_baseline: bool = True
    allow_empty: bool = False
    progress: Callable[[int, int], None] | None = None
    changed_since: str | None = None
    with_surface: bool = False


class Unproven(NamedTuple):
    """Why a field of a contract is not `met`."""

    field: Field
    reason: str


class ContractResult(NamedTuple):
    """How one test stands to the contract of the claim with this key.

    One that `asserts_exit` checks every term of Exit, so that the claim's other tests need not.
    """

    claim: str
    entry: State
    through: State
    exit: State
    unproven: tuple[Unproven, ...] = ()
    asserts_exit: bool = False


class TestReport(NamedTuple):
    """One test as written. A unit test has no `reason` and no `verdict`.

    `id` is unique in the project and holds no line number. `place` is that of the name and `extent` that
    of the whole test. `tagged` is the level that its own comments give it. `touches` are the in-scope
    symbols that it calls, as `path:symbol`. `claims` are the keys of the claims that it cites. `never_run`
    says why it cannot start, and it is then `skipped` too.
    """

    id: str
    name: str
    language: str
    place: Place
    extent: Place
    reason: str = ""
    verdict: Verdict | None = None
    entrypoints: tuple[str, ...] = ()
    touches: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    claims: tuple[str, ...] = ()
    contracts: tuple[ContractResult, ...] = ()
    tagged: Level | None = None
    skipped: bool = False
    probe: bool = False
    acts: bool = False
    never_run: str = ""


class ClaimReport(NamedTuple):
    claim: Claim
    tests: tuple[TestReport, ...]
    entry: State
    through: State
    exit: State
    unproven: tuple[Unproven, ...] = ()


class OperationReport(NamedTuple):
    """A route or command with its tests.

    `codes` are the statuses or exit codes that tests assert. `tests` are all that drive it, also from set-up.
    `is_possible`: a request or command line that could not be worked out may drive it.
    """

    operation: Operation
    state: OperationState
    codes: tuple[int, ...]
    tests: tuple[TestReport, ...]
    is_possible: bool


class Unmatched(NamedTuple):
    """A request that is no operation, although its tests expect it to succeed."""

    entrypoint: str
    method: str
    url: str
    place: Place
    tests: tuple[TestReport, ...]


class Surface(NamedTuple):
    """Every operation of the project, by entrypoint and name. `notes` say what could not be read."""

    operations: tuple[OperationReport, ...] = ()
    unmatched: tuple[Unmatched, ...] = ()
    notes: tuple[str, ...] = ()


class Summary(NamedTuple):
    files: int = 0
    tests: int = 0
    through: int = 0
    bypass: int = 0
    unverified: int = 0
    blocking: int = 0
    uncertain: int = 0
    advisory: int = 0
    suppressed: int = 0
    baselined: int = 0


class Report(NamedTuple):
    """`findings` are sorted, and leave out the `suppressed` and the `baselined`.

    `tests` are the integration tests. `judged` holds the files that a partial run reports on, and is
    None for a whole-project run. `text_of` gives a file's decoded text as it was audited, or "".
    `documents` are the config, the architecture file, the specs and the registries that were read.
    `unjudged` counts the tests that drive a program or a server and are not judged.
    """

    root: str
    findings: tuple[Finding, ...]
    summary: Summary
    notes: tuple[str, ...]
    fail_on: Severity
    text_of: Callable[[str], str]
    tests: Sequence[TestReport] = ()
    claims: tuple[ClaimReport, ...] = ()
    entrypoints: tuple[Entrypoint, ...] = ()
    suppressed: tuple[Finding, ...] = ()
    baselined: tuple[Finding, ...] = ()
    rules: tuple[str, ...] = ()
    judged: frozenset[str] | None = None
    documents: tuple[str, ...] = ()
    surface: Surface = Surface()
    unjudged: int = 0
    verdicts: Mapping[str, Verdict | None] = {}


def reasons_of(unproven: Sequence[Unproven], field: Field) -> list[str]:
    return list(dict.fromkeys(each.reason for each in unproven if each.field == field))

"""A test that does not assert the outcome which its contract's Exit names."""

import re
from collections.abc import Iterator
from operator import eq, ge, gt, le, lt

from auditor.checks.context import Context, listed
from auditor.checks.entry_routes import fit_in_table
from auditor.documents.contracts import read_entry, read_exit
from auditor.model.documents import Claim, ExitTerms
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedTest
from auditor.model.symbols import Tag, has
from auditor.model.timeline import MAYBE, Checked, Expectation, Requested, Spawned

_WORDING = 'name a status, an exit code, an exception or a quoted text: `Exit: status 201; the body has "order_id"`'
_ANY_ERROR = frozenset({"Exception", "BaseException", "Error", "SystemExit"})
_HOLDS = {"==": eq, "<": lt, "<=": le, ">": gt, ">=": ge}
Fault = tuple[bool, str]


def check(context: Context, test: LinkedTest, claim: Claim) -> Iterator[Finding]:
    if claim.exit is None:
        return
    terms = read_exit(claim)
    checks = [event for event in test.checks if not event.vacuous]
    faults = list(_faults(context, test, claim, terms, checks)) if any(terms) else [(False, "")]
    if not faults:
        return
    telling = [event for event in checks if event.on_mock or not event.weak]
    if telling and any(terms) and all(event.on_mock for event in telling):
        faults = [(True, "asserts only that mocks were called")]
    is_proven, what = max(faults, key=lambda fault: fault[0])
    severity: Severity = (
        "blocking" if is_proven and test.is_readable and not test.timeline.hides("check") else "advisory"
    )
    yield context.about(
        test,
        "exit-not-asserted",
        severity,
        f"`{test.name}` cites `{claim.id}` and {what or 'cannot be held to an Exit that is only prose'}",
        help="" if what else _WORDING,
        cause=claim.key,
        related=(Related(claim.exit.place, f"Exit: {claim.exit.text}"),),
    )


def _faults(
    context: Context, test: LinkedTest, claim: Claim, terms: ExitTerms, checks: list[Checked]
) -> Iterator[Fault]:
    stated = [each for event in checks for each in _stated(event, test)]
    mentioned = {each for event in checks if event.wording for each in event.wording.mentions}
    if terms.statuses:
        routes = read_entry(claim, context.boundaries.entrypoints).routes
        replies = {
            each.reply
            for each in test.timeline.reached(Requested)
            if any(fit_in_table(context, route, each) == "yes" for route in routes)
        }
        statuses = [each for each in stated if each.facet == "status"]
        yield from _code_fault("status", terms.statuses, statuses, mentioned, replies)
    if terms.exit_codes or terms.fails:
        # An exit that is caught as an exception has no source, and is the product's unless a program was started.
        is_own = not test.passage.entries or not test.timeline.reached(Spawned)
        codes = [each for each in stated if each.facet == "exit" and (has(each.source, "entry") or is_own)]
        is_any_failure = terms.fails and not terms.exit_codes
        if not (is_any_failure and any(each.operator in ("!=", ">") and each.values == (0,) for each in codes)):
            wanted = terms.exit_codes or tuple(range(1, 256))
            yield from _code_fault("exit code", wanted, codes, set() if is_any_failure else mentioned - {0, 1}, set())
    if terms.exceptions:
        wider = {base for name in terms.exceptions for base in _bases(context, _last(name), test.at.path)}
        yield from _exception_fault(terms.exceptions, wider | _ANY_ERROR, checks, mentioned)
    seen = [each for each in mentioned if isinstance(each, str)]
    if unseen := [text for text in terms.texts if not any(text in each.replace("\\", "") for each in seen)]:
        yield False, f"is not seen to assert {listed(unseen)}"


def _stated(check: Checked, test: LinkedTest) -> Iterator[Expectation]:
    """A helper's bound, as in `if status >= 400: raise`, may be what the test means to break, so it proves nothing."""
    is_own = test.extent.holds(check.at)
    for each in check.expectations:
        is_any_failure = each.operator in ("!=", ">") and each.values == (0,)
        yield each if is_own or is_any_failure or each.operator == "==" else each._replace(values=None)
    yield from check.wording.possible if check.wording else ()


def _code_fault(
    noun: str, wanted: tuple[int, ...], stated: list[Expectation], mentioned: set[str | int], replies: set[Tag]
) -> Iterator[Fault]:
    equal = [each for each in stated if each.operator == "==" and each.values is not None]
    if any(value in wanted for each in equal for value in each.values or ()):
        return
    if all(each.operator == MAYBE for each in stated) and mentioned.intersection(wanted):
        return
    name = f"{noun} {' or '.join(map(str, wanted))}" if len(wanted) < 4 else f"the {noun} that Exit names"
    by_source: dict[frozenset[Tag], list[Expectation]] = {}
    for each in stated:
        if not replies or not has(each.source, "reply") or replies & each.source:
            by_source.setdefault(_source(each), []).append(each)
    contrary = [_contrary(group, wanted) for group in by_source.values()]
    is_hinted = mentioned.intersection(wanted) - {value for each in stated for value in each.values or ()}
    if contrary and (last := contrary[-1]) and last.values and all(contrary) and not is_hinted:
        said = f"{last.operator} {last.values[0]}".removeprefix("== ")
        yield True, f"asserts {noun} {said}, not {name.removeprefix(noun).strip()}"
    else:
        yield False, f"is not seen to assert {name}"


def _contrary(stated: list[Expectation], wanted: tuple[int, ...]) -> Expectation | None:
    """What rules out every wanted code, among all that is checked of one reply or run.

    Bounds may be alternatives, so each of them has to.
    """
    equal = [each for each in stated if each.operator == "=="]
    telling = equal or [each for each in stated if each.operator != MAYBE]
    return telling[-1] if telling and all(_excludes(each, code) for each in telling for code in wanted) else None


def _excludes(expectation: Expectation, code: int) -> bool:
    """Whether the check would fail on this status or exit code."""
    values, sign = expectation.values or (), expectation.operator
    if sign == "!=":
        return code in values
    return bool(values) and sign in _HOLDS and not any(_HOLDS[sign](code, value) for value in values)


def _bases(context: Context, name: str, near: str) -> list[str]:
    """The names of all that the product's classes of this name derive from."""
    return [base for path in context.search.definers(name, near) for base in context.product.bases(path, name)]


def _source(expectation: Expectation) -> frozenset[Tag]:
    return frozenset(tag for tag in expectation.source if tag.kind in ("reply", "run"))


def _last(name: str) -> str:
    return re.split(r"\.|::", name)[-1]


def _exception_fault(
    wanted: tuple[str, ...], wider: set[str], checks: list[Checked], mentioned: set[str | int]
) -> Iterator[Fault]:
    """To expect a `wider` exception is to assert less than the Exit, and nothing against it."""
    names = set(map(_last, wanted))
    raised = [event.raises for event in checks if event.raises is not None]
    if names & {name for each in raised for name in each} or names & mentioned:
        return
    if raised and all(each and each[0] not in wider for each in raised):
        yield True, f"expects `{raised[-1][0]}`, not {listed(wanted, 'or')}"
    else:
        yield False, f"is not seen to expect {listed(wanted, 'or')}"

"""A test that does not assert the outcome which its contract's Exit names."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import eq, ge, gt, le, lt
from typing import Literal, NamedTuple

from auditor.checks.context import Context, listed
from auditor.checks.entry_routes import Fit
from auditor.checks.exit_evidence import (
    Evidence,
    accepts_others,
    affirms,
    demands_code,
    is_any_failure,
    is_of_own_data,
    mentions,
    shows,
)
from auditor.documents.contracts import read_exit, read_exit_prose
from auditor.model.documents import Claim, ExitTerms
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest
from auditor.model.symbols import Tags, has, only
from auditor.model.timeline import MAYBE, Checked, Expectation, Spawned

_WORDING = 'name a status, an exit code, an exception or a quoted text: `Exit: status 201; the body has "order_id"`'
_ANY_ERROR = frozenset({"Exception", "BaseException", "Error", "SystemExit"})
_ANY_FAILURE = tuple(range(1, 256))
_HOLDS = {"==": eq, "<": lt, "<=": le, ">": gt, ">=": ge}


class Shortfall(NamedTuple):
    """A term of Exit that a test does not show. `what` goes on from the test's name.

    The test asserts the `contrary`, or the term is `missing`, or it is `likely` asserted, which is no finding.
    """

    kind: Literal["contrary", "missing", "likely"]
    what: str


def check(context: Context, test: LinkedTest, claim: Claim) -> Iterator[Finding]:
    if claim.exit is None:
        return
    found = [each for each in shortfalls(context, test, claim) if each.kind != "likely"]
    contrary = [each for each in found if each.kind == "contrary"]
    if found:
        what = (contrary or found)[0].what
    elif not any(read_exit(claim)):
        what = "cannot be held to an Exit that is only prose"
    elif statements := read_exit_prose(claim).statements:
        what = "cannot be held to the part of Exit that is prose: " + ", ".join(f'"{each}"' for each in statements)
    else:
        return
    yield context.about(
        test,
        "exit-not-asserted",
        "blocking" if contrary else "advisory",
        f"`{test.name}` cites `{claim.id}` and {what}",
        help="" if found else _WORDING,
        cause=claim.key,
        related=(Related(claim.exit.place, f"Exit: {claim.exit.text}"),),
    )


def shortfalls(context: Context, test: LinkedTest, claim: Claim) -> list[Shortfall]:
    """Empty if the test shows every term of Exit."""
    terms, evidence = read_exit(claim), Evidence(context, test, claim)
    later = read_exit_prose(claim).later
    found = [*_of_codes(evidence, terms, later), *_of_words(evidence, terms, later)]
    if terms.exceptions:
        found += _of_exceptions(context, evidence, terms.exceptions)
    telling = [each for each in evidence.checks if each.on_mock or not each.weak]
    if any(each.kind != "likely" for each in found) and telling and all(each.on_mock for each in telling):
        return [Shortfall("contrary", "asserts only that mocks were called")]
    return found


def _of_codes(evidence: Evidence, terms: ExitTerms, later: frozenset[str | int]) -> Iterator[Shortfall]:
    test = evidence.test
    stated = [(check, each) for check in evidence.checks for each in evidence.stated(check)]
    if terms.statuses:
        statuses = [(check, each) for check, each in stated if each.facet == "status"]
        yield from _of_code(evidence, "status", terms.statuses, statuses, later.issuperset(terms.statuses))
    if terms.exit_codes or terms.fails:
        # An exit that is caught as an exception has no source, and is the product's unless a program was started.
        is_own = not test.passage.entries or not test.timeline.reached(Spawned)
        codes = [pair for pair in stated if pair[1].facet == "exit" and (has(pair[1].source, "entry") or is_own)]
        wanted = terms.exit_codes or _ANY_FAILURE
        yield from _of_code(evidence, "exit code", wanted, codes, later.issuperset(wanted))


def _of_code(
    evidence: Evidence, noun: str, wanted: tuple[int, ...], stated: list[tuple[Checked, Expectation]], is_later: bool
) -> Iterator[Shortfall]:
    """Exit may say that the code is that of a later request."""
    name = f"{noun} {' or '.join(map(str, wanted))}" if len(wanted) < 4 else f"the {noun} that Exit names"
    owners: dict[Expectation, Fit] = {each: "yes" if is_later else evidence.is_own_code(each) for _, each in stated}
    owners |= {each: "no" for each in owners if evidence.is_in_another_row(each, wanted)}
    fits = {owners[each] for check, each in stated if check in evidence.strict and _shows_code(check, each, wanted)}
    if "yes" in fits:
        return
    own = [each for _, each in stated if owners[each] != "no"]
    hints = {code for check in evidence.checks for code in _codes_in(check, wanted)}
    hints -= {value for _, each in stated for value in each.values or ()}
    by_source: dict[Tags, list[Expectation]] = {}
    for each in own:
        by_source.setdefault(only(each.source, "reply", "run"), []).append(each)
    contrary = [_contrary(group, wanted) for group in by_source.values()]
    if "maybe" in fits:
        yield Shortfall("likely", f"asserts {name}, but cannot be shown to do so for the Entry")
    elif hints and all(each.operator == MAYBE and not check.loose for check, each in stated) and not fits:
        yield Shortfall("likely", f"checks a value that cannot be shown to be {name}")
    elif contrary and (last := contrary[-1]) and last.values and all(contrary) and not hints:
        said = f"{last.operator} {last.values[0]}".removeprefix("== ")
        yield Shortfall("contrary", f"asserts {noun} {said}, not {name.removeprefix(noun).strip()}")
    elif fits:
        yield Shortfall("missing", f"asserts {name} only for something other than the Entry")
    elif any(each.operator == "==" and set(wanted).intersection(each.values or ()) for each in own):
        yield Shortfall("missing", f"also passes without {name}")
    else:
        yield Shortfall("missing", f"is not seen to assert {name}")


def _codes_in(check: Checked, wanted: tuple[int, ...]) -> set[int]:
    """The wanted codes that a check involves in any way. 0 and 1 are too common to tell."""
    return set() if wanted == _ANY_FAILURE else {code for code in wanted if code > 1 and code in mentions(check)}


def _shows_code(check: Checked, expectation: Expectation, wanted: tuple[int, ...]) -> bool:
    is_failure_enough = wanted == _ANY_FAILURE and is_any_failure(expectation) and not expectation.is_loose
    return is_failure_enough or demands_code(check, expectation, wanted)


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


def _of_words(evidence: Evidence, terms: ExitTerms, later: frozenset[str | int]) -> Iterator[Shortfall]:
    """The texts and the identifiers."""
    asked: list[tuple[str, Callable[[Checked], bool]]] = [(text, partial(affirms, term=text)) for text in terms.texts]
    asked += [(each.name, partial(shows, identifier=each)) for each in terms.identifiers]
    unseen: dict[str, list[str]] = {}
    for word, is_shown_by in asked:
        showing = [each for each in evidence.strict if is_shown_by(each) and not evidence.reads_other_stream(each)]
        observing = [each for each in showing if not is_of_own_data(each, word)]
        fits = {"yes" if word in later else evidence.is_own(each.tags) for each in observing}
        if fits and "yes" not in fits:
            unseen.setdefault("maybe" if "maybe" in fits else "no", []).append(word)
        elif not fits:
            is_avoidable = any(each.is_avoidable and is_shown_by(each) for each in evidence.checks)
            unseen.setdefault("own" if showing else "avoidable" if is_avoidable else "", []).append(word)
    if words := unseen.get(""):
        yield Shortfall("missing", f"is not seen to assert {listed(words)}")
    if words := unseen.get("avoidable"):
        yield Shortfall("missing", f"also passes without {listed(words)}, as that check may not run")
    if words := unseen.get("own"):
        yield Shortfall("likely", f"asserts {listed(words)} only of data that it wrote itself")
    if words := unseen.get("no"):
        yield Shortfall("missing", f"asserts {listed(words)} only for something other than the Entry")
    if words := unseen.get("maybe"):
        yield Shortfall("likely", f"asserts {listed(words)}, but cannot be shown to do so for the Entry")


def _of_exceptions(context: Context, evidence: Evidence, wanted: tuple[str, ...]) -> Iterator[Shortfall]:
    """To expect a wider exception is to assert less than the Exit, and nothing against it."""
    names = {re.split(r"\.|::", name)[-1] for name in wanted}
    raised = [each.raises for each in evidence.checks if each.raises is not None]
    own = [each for each in evidence.strict if evidence.may_raise_for_entry(each) and not accepts_others(each, names)]
    if any(names.intersection(each.raises or ()) for each in own):
        return
    if any(name in mentions(each) and affirms(each, name) for each in own for name in names):
        return
    wider = _ANY_ERROR.union(names, *[_bases(context, name, evidence.test.at.path) for name in names])
    if raised and all(each and each[0] not in wider and names.isdisjoint(each) for each in raised):
        yield Shortfall("contrary", f"expects `{raised[-1][0]}`, not {listed(wanted, 'or')}")
    else:
        yield Shortfall("missing", f"is not seen to expect {listed(wanted, 'or')}")

"""A test that does not go in the way that its contract's Entry says."""

import re
from collections.abc import Iterator
from typing import Literal

from auditor.checks.context import Context, listed
from auditor.documents.contracts import read_entry
from auditor.languages.base import HOLE
from auditor.model.documents import Claim, EntryTerms, Route
from auditor.model.facts import Const, walk
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.timeline import Called, Entered, Requested

Fit = Literal["yes", "maybe", "no"]
_WORDING = "name an entrypoint in backticks, and a route if there is one: `Entry: `api`, POST /orders`"
_HOST = re.compile(rf"^(?:[\w{HOLE}]+:)?//[^/]*")


def check(context: Context, test: LinkedTest, claim: Claim) -> Iterator[Finding]:
    if claim.entry is None:
        return
    terms = read_entry(claim, context.boundaries.entrypoints)
    fault = _fault(test, terms) if any(terms) else (False, "cannot be held to an Entry that is only prose")
    if fault is not None:
        is_proven = fault[0] and test.is_readable and not test.timeline.hides("action")
        severity: Severity = "blocking" if is_proven else "uncertain"
        yield context.about(
            test,
            "entry-not-used",
            severity,
            f"`{test.name}` cites `{claim.id}` and {fault[1]}",
            help="" if any(terms) else _WORDING,
            cause=claim.key,
            entrypoint=next(iter(terms.entrypoints), None),
            related=(Related(claim.entry.place, f"Entry: {claim.entry.text}"),),
        )


def _fault(test: LinkedTest, terms: EntryTerms) -> tuple[bool, str] | None:
    """Whether the fault is proven, and what it is."""
    is_known = test.verdict != "unverified"
    if terms.entrypoints and not any(name in test.passage.entries for name in terms.entrypoints):
        wanted = listed(terms.entrypoints, "or")
        if is_known and test.passage.way_out is None:
            return True, f"never goes through {wanted}"
        return False, f"cannot be shown to go through {wanted}"
    unused = [term for term in terms.terms if not terms.entrypoints and not _uses(test, term)]
    if unused:
        return is_known, f"never uses {listed(unused)}"
    asserted = {tag for event in test.checks for tag in event.tags}
    requests = [
        *test.timeline.did(Requested),
        *(each for each in test.timeline.prepared(Requested) if each.reply in asserted),
    ]
    for route in terms.routes:
        fits = {fit(route, request) for request in requests}
        if "yes" not in fits:
            is_traceable = any(each.methods for each in test.timeline.reached(Requested)) or not test.timeline.hides(
                "route"
            )
            if is_known and is_traceable and "maybe" not in fits:
                return True, f"never requests `{route.method} {route.path}`"
            return False, f"cannot be shown to request `{route.method} {route.path}`"
    return None if is_known or not terms.routes else (False, "sends requests that cannot be traced to an entrypoint")


def _uses(test: LinkedTest, term: str) -> bool:
    """Arguments and qualifiers in a term are only illustration."""
    called = re.findall(r"(\w+)!?\s*\(", term)
    words = called or re.findall(r"(\w+)(?![\w.:/])", re.sub(r"<[^>]*>|\{[^}]*\}|\[[^\]]*\]", "", term))
    return _words_of(test).issuperset(words)


def _words_of(test: LinkedTest) -> set[str]:
    """The names, and the words in strings, of all the code that runs for the test."""
    found: set[str] = set()
    for node in walk(*test.timeline.functions):
        if isinstance(node, Const) and isinstance(node.value, str):
            found.update(re.findall(r"\w+", node.value))
        found.add(spelling(node).rstrip("!"))
    symbols = [step.tag.symbol for step in test.timeline.reached(Entered)]
    symbols += [step.symbol for step in test.timeline.reached(Called)]
    return found.union(*(symbol.name.split(".") for symbol in symbols if symbol))


def fit(route: Route, request: Requested) -> Fit:
    if request.methods and route.method not in request.methods:
        return "no"
    fits = {_path_fit(route.path, url) for url in request.urls}
    if "yes" in fits:
        return "yes" if request.methods else "maybe"
    return "maybe" if "maybe" in fits or (not fits and request.over_network) else "no"


def _segments(path: str) -> list[str]:
    return [segment for segment in re.split(r"[?#]", path)[0].split("/") if segment]


def _path_fit(path: str, url: str) -> Fit:
    local = _HOST.sub("", url)
    has_base = local.startswith(HOLE) or (not local and url.endswith(HOLE))
    wanted = [None if segment[0] in ":{<*" else segment for segment in _segments(path)]
    given = _segments(local.lstrip(HOLE) if local.lstrip(HOLE).startswith("/") else local)

    def agree(left: list[str | None], right: list[str]) -> bool:
        return all(one is None or one == other for one, other in zip(left, right, strict=False))

    if len(wanted) == len(given) and agree(wanted, given) and given != [HOLE]:
        return "yes"
    shares_ending = agree(wanted[::-1], given[::-1]) and any(wanted[::-1][: len(given)])
    if shares_ending or (has_base and not given):
        return "maybe"
    pattern = ".*".join(map(re.escape, "/".join(given).split(HOLE)))
    is_computed = any(HOLE in segment for segment in given)
    spelt = "/".join(segment or HOLE for segment in wanted)
    if is_computed and (re.search(f"(?:^|/){pattern}$", spelt) or _could_agree(wanted, given)):
        return "maybe"
    return "no"


def _could_agree(wanted: list[str | None], given: list[str]) -> bool:
    pairs = zip(reversed(wanted), reversed(given), strict=False)
    return len(given) >= len(wanted) and all(one is None or one == other or HOLE in other for one, other in pairs)

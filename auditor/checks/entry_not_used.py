"""A test that does not go in the way that its contract's Entry says."""

import re
from collections.abc import Iterator
from functools import partial

from auditor.checks.context import Context, listed
from auditor.checks.entry_routes import fit_by_name, fit_in_table, rows_for
from auditor.checks.entry_terms import best, call_fit, command_fit, uses
from auditor.documents.contracts import read_entry
from auditor.documents.entrypoints import TYPES
from auditor.documents.reading import suggest
from auditor.model.documents import Claim, EntryTerms
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Commanded, Requested

_WORDING = "name an entrypoint in backticks, and a route if there is one: `Entry: `api`, POST /orders`"


def check(context: Context, test: LinkedTest, claim: Claim) -> Iterator[Finding]:
    if claim.entry is None:
        return
    terms = read_entry(claim, context.boundaries.entrypoints)
    fault = _fault(context, test, terms) if any(terms) else (False, "cannot be held to an Entry that is only prose")
    help_ = "" if any(terms) else _WORDING
    if fault is not None and (stray := _stray_name(context, test, claim.entry.text, terms)):
        names = [entry.name for entry in context.boundaries.entrypoints]
        fault = False, f"cannot be held to an Entry that names `{stray}`, which is no entrypoint"
        help_ = suggest(stray, names, f"name {listed(names, 'or')} in the Entry")
    if fault is not None:
        severity: Severity = "blocking" if fault[0] else "uncertain"
        yield context.about(
            test,
            "entry-not-used",
            severity,
            f"`{test.name}` cites `{claim.id}` and {fault[1]}",
            help=help_,
            cause=claim.key,
            entrypoint=next(iter(terms.entrypoints), None),
            related=(Related(claim.entry.place, f"Entry: {claim.entry.text}"),),
        )


def _stray_name(context: Context, test: LinkedTest, written: str, terms: EntryTerms) -> str:
    """A lone word that is no code of the product, and that looks like an entrypoint's name or is called one."""
    names = [entry.name for entry in context.boundaries.entrypoints]
    if not names:
        return ""
    for term in terms.terms:
        is_like = term.lower() in ("api", "web", "app", "server", "lib", *TYPES) or suggest(term, names, "")
        is_meant = f"`{term}`" in written and (is_like or re.search("entry ?point", written))
        if is_meant and not uses(test, term) and not context.search.definers(term, test.at.path):
            return term
    return ""


def _fault(context: Context, test: LinkedTest, terms: EntryTerms) -> tuple[bool, str] | None:
    """Whether the fault is proven, and what it is."""
    is_known = test.is_way_known
    if terms.entrypoints and not any(name in test.passage.entries for name in terms.entrypoints):
        wanted = listed(terms.entrypoints, "or")
        if is_known and test.passage.way_out is None:
            return True, f"never goes through {wanted}"
        return False, f"cannot be shown to go through {wanted}"
    unused = [term for term in terms.terms if not terms.entrypoints and not uses(test, term)]
    if unused:
        return is_known, f"never uses {listed(unused)}"
    if fault := _argument_fault(context, test, terms):
        return fault
    asserted = {tag for event in test.checks for tag in event.tags}
    timeline = test.timeline
    requests = [*timeline.did(Requested), *(each for each in timeline.prepared(Requested) if each.reply in asserted)]
    requests = [each for each in requests if not is_known or timeline.is_sent(each)]
    demands = {f"{each.method} {each.path}": partial(fit_in_table, context, each) for each in terms.routes}
    demands |= {name: partial(fit_by_name, context, name) for name in terms.route_names}
    for route, fit in demands.items():
        fits = set(map(fit, requests))
        if "yes" not in fits:
            is_traceable = any(each.methods for each in timeline.reached(Requested)) or not timeline.hides("route")
            if is_known and is_traceable and "maybe" not in fits:
                return True, f"never requests `{route}`"
            return False, f"cannot be shown to request `{route}`"
    is_table = any(len(set(each.methods)) > 1 and len(each.urls) > 1 for each in requests)
    if is_table and len(requests) == 1:
        for each in terms.routes:
            if {has_method for _, has_method in rows_for(context, test, each)} == {False}:
                return False, f"cannot be shown to request `{each.method} {each.path}`"
    return None if is_known or not demands else (False, "sends requests that cannot be traced to an entrypoint")


def _argument_fault(context: Context, test: LinkedTest, terms: EntryTerms) -> tuple[bool, str] | None:
    fits = [(call, call_fit(context, test, call)) for call in terms.calls]
    lines = test.timeline.reached(Commanded)
    fits += [(command, best([command_fit(command, step) for step in lines])) for command in terms.commands]
    for wanted, fit in fits:
        if fit == "no" and test.is_way_known:
            return True, f"gives `{wanted.name}` other arguments than `{wanted.written}`"
        if fit != "yes":
            return False, f"cannot be shown to use `{wanted.written}`"
    return None

"""How one test stands to a contract. A field is `met` only if every part of it is shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from auditor.checks import components
from auditor.checks.context import Context
from auditor.checks.exit_not_asserted import shortfalls
from auditor.documents.contracts import read_exit, read_exit_prose, read_through
from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest
from auditor.model.report import ContractResult, Field, State, Unproven
from auditor.model.symbols import has
from auditor.model.timeline import Called, Gap, Hidden, Requested

_RULES: dict[Field, str] = {"entry": "entry-not-used", "through": "forbidden-mock", "exit": "exit-not-asserted"}
_CONTRARY_IN: dict[Field, tuple[Hidden, ...]] = {"entry": ("code",), "through": ("code", "action"), "exit": ("code",)}
"""What a gap must hide for the contrary of each field to lie in it."""


def of(context: Context, test: LinkedTest, claim: Claim, found: Mapping[str, Sequence[Finding]]) -> ContractResult:
    """`found` are the findings of each rule about the test and the claim, before any is suppressed."""
    broken = {field for field, rule in _RULES.items() if any(each.severity == "blocking" for each in found[rule])}
    short = shortfalls(context, test, claim) if claim.exit else []
    reasons: dict[Field, list[str]] = {
        "entry": [each.message for each in found[_RULES["entry"]]],
        "through": [each.message for each in found[_RULES["through"]]],
        "exit": [f"`{test.name}` {each.what}" for each in short],
    }
    if claim.through:
        reasons["through"] += _of_through(context, test, claim)
    if claim.exit:
        reasons["exit"] += _of_exit_prose(claim)
        if test.is_todo:
            reasons["exit"].append(f"`{test.name}` is marked as todo, so its failure does not fail the run")
        failing = context.project.idioms(test.language).words("expects-failure")
        reasons["exit"] += [f"`{test.name}` is marked `{each.name}`" for each in test.marks if each.name in failing]
        if "entry" in broken and not short:
            reasons["exit"].append(f"`{test.name}` does not use the Entry")
    states: list[State] = []
    unproven: list[Unproven] = []
    for field, hidden in _CONTRARY_IN.items():
        gaps = [gap for gap in test.timeline.reached(Gap) if any(what in hidden for what in gap.hides)]
        reasons[field] += [f"in `{test.name}`, {gap.reason}" for gap in gaps[:1]]
        if field in broken or getattr(claim, field):
            states.append("broken" if field in broken else "not provable" if reasons[field] else "met")
            unproven += [Unproven(field, reason) for reason in dict.fromkeys(reasons[field])]
        else:
            states.append("absent")
    asserts_exit = any(read_exit(claim)) and all(each.kind == "likely" for each in short)
    return ContractResult(claim.key, states[0], states[1], states[2], tuple(unproven), asserts_exit)


def _of_exit_prose(claim: Claim) -> list[str]:
    prose = read_exit_prose(claim)
    parts = [*prose.statements, *prose.conditions]
    if not parts and not any(read_exit(claim)):
        return ["it names no outcome"]
    return [f'"{part}" is prose' for part in parts]


def _of_through(context: Context, test: LinkedTest, claim: Claim) -> Iterator[str]:
    terms = read_through(claim)
    real = terms.real
    yield from (f'"{part}" is prose' for part in terms.prose)
    for term in (*real.code, *real.capitalised):
        if not components.exists(context, term, test.at.path, is_code=term in real.code):
            yield f"`{term}` names nothing in the product"
    if not (terms.prose or real.code or real.capitalised or terms.no_mocks):
        yield "it names nothing that must stay real"
    if terms.no_mocks and terms.mockable.phrases and list(components.mocks_of(context, test)):
        yield "what may be mocked is said in prose"
    if terms.no_mocks and not any(terms.mockable):
        steps = [*test.timeline.reached(Called), *test.timeline.reached(Requested)]
        if any(has(step.sources, "mock", "double") for step in steps):
            yield f"`{test.name}` hands a mock to the product"

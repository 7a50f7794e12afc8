"""The ways of breaking a test. Each plants only what the rules, as documented, must report.

An operator yields the mutant that it draws, and then smaller ones that break the same rule in the same
test. Those are made only if the first survives. None stands for one that cannot be written.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus
from itertools import product
from random import Random
from typing import NamedTuple

from auditor.checks.components import match
from auditor.checks.context import Context
from auditor.documents.contracts import read_exit, read_through
from auditor.languages.planting import Change, Code, Form, ProductName, Reach, Span
from auditor.model import facts as f
from auditor.model.findings import Severity
from auditor.model.report import Report, TestReport
from auditor.model.symbols import Symbol
from auditor.model.timeline import Checked, Entered, Mocked, Requested, Spawned, When
from auditor.mutation import loosening, routes
from auditor.mutation.subjects import Subject
from auditor.mutation.trial import Mutant, is_way_in

Mutants = Iterator[Mutant | None]
_FORMS: tuple[Form, ...] = ("plain", "aliased", "nested", "dynamic", "helper")
_STATIC_FORMS: tuple[Form, ...] = ("aliased", "plain", "nested")
_OTHER_STATUS, _OTHER_EXIT_CODE = 418, 97


class Operator(NamedTuple):
    """`suits` rules out, from the audit's report alone, the tests in which `plant` could not succeed."""

    name: str
    plant: Callable[[str, Subject, Random], Mutants]
    suits: Callable[[TestReport, Report], bool]


def _fresh_name(random: Random) -> str:
    return "planted" + "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=3))


def _position(subject: Subject, random: Random) -> int:
    return random.randrange(len(subject.body.statements))


def _inner_target(subject: Subject, random: Random, rule: str) -> ProductName | None:
    """Product code that is no way in, and that the test has not replaced by a mock."""
    mocked = {symbol.path for event in subject.test.timeline.reached(Mocked) for symbol in event.symbols}
    drawn = (target for target in subject.targets.draw(random) if target.path not in mocked)
    inner = [target for target in drawn if not is_way_in(subject.linker, (target.path, target.name), rule)]
    return random.choice(inner) if inner else None


def _import_rule(subject: Subject, reach: Reach) -> str:
    breach = subject.planter.resolver.resolve(subject.path, reach.specifier, reach.kind).breach
    return "source-import" if breach and breach.severity == "blocking" else "internal-import"


def _import(form: Form, operator: str, subject: Subject, random: Random) -> Mutants:
    planter, layout = subject.planter, subject.linker.layout
    target = _inner_target(subject, random, "internal-import")
    name, position = _fresh_name(random), _position(subject, random)
    # Beside a test that lies among product files, a new helper would be product too.
    if target is None or (form == "helper" and not layout.in_test_folder(subject.path)):
        return
    for each in (form, *(simpler for simpler in _STATIC_FORMS if simpler != form)):
        reach = planter.reach(subject.body, target, each, name)
        if reach is None:
            yield None
            continue
        rule = _import_rule(subject, reach)
        used = reach.code.then(Code(statements=(planter.use(reach.expression),)))
        yield subject.mutant(operator, Change(used, position), rule, target)
        # In a file that is integration by its path, an import counts even if nothing uses it.
        if each in ("plain", "aliased") and layout.path_reason(subject.path):
            yield subject.mutant(operator, Change(reach.code, position), rule, target)


def _direct_call(operator: str, subject: Subject, random: Random) -> Mutants:
    test, planter, body = subject.test, subject.planter, subject.body
    entering = subject.statements_behind(
        [*test.timeline.did(Entered), *test.timeline.did(Requested), *test.timeline.did(Spawned)]
    )
    if entering is None:
        return
    target, name = _inner_target(subject, random, "entrypoint-bypass"), _fresh_name(random)
    if target is None:
        return
    everything = frozenset(range(len(body.statements)))
    fewest = entering | (subject.statements_behind(test.timeline.did(Checked)) or everything)
    for form, dropped in product(_STATIC_FORMS, dict.fromkeys((everything, fewest))):
        reach = planter.reach(body, target, form, name)
        check = reach and planter.check_equal(body, planter.call(reach.expression, target), "1")
        if reach and check:
            change = Change(reach.code.then(check)._replace(spot=""), max(dropped), dropped)
            yield subject.mutant(operator, change, "entrypoint-bypass", target)


def _private_member(operator: str, subject: Subject, random: Random) -> Mutants:
    targets = subject.targets.private(random, subject.path)
    if targets:
        target = random.choice(targets)
        code = subject.planter.touch(subject.body, target, _fresh_name(random))
        if code and not is_way_in(subject.linker, (target.path, target.member or target.name), "private-access"):
            yield subject.mutant(operator, Change(code, _position(subject, random)), "private-access", target)


def _mock_component(operator: str, subject: Subject, random: Random) -> Mutants:
    real = [read_through(claim).real for claim in subject.test.claims]
    terms = [term for components in real for term in (*components.code, *components.capitalised)]
    target = subject.targets.named(random.choice(terms)) if terms else None
    if target is not None:
        code = subject.planter.mock(subject.body, target, subject.targets.takers(target.name), _fresh_name(random))
        # A name that the product has copied stays real, whatever replaces it where it is defined.
        symbol = Symbol(target.path, target.name, "function")
        is_copied = not target.member and subject.linker.search.is_only_copied(symbol)
        severity: Severity = "uncertain" if is_copied else "blocking"
        yield code and subject.mutant(operator, Change(code), "forbidden-mock", target._replace(member=""), severity)


def _mock_internal(operator: str, subject: Subject, random: Random) -> Mutants:
    idioms = subject.linker.project.idioms(subject.test.language)
    for target in subject.targets.replaceable(random):
        names = (target.name, target.member, posixpath.basename(target.path).partition(".")[0])
        is_setting = any("setting-name" in idioms.kinds(f"<name>.{name.lower()}") for name in names)
        if is_setting or _is_in_contract(subject, target):
            continue
        if is_way_in(subject.linker, (target.path, target.name), "internal-mock"):
            continue
        takers = subject.targets.takers(target.name) if target.kind == "type" else []
        if code := subject.planter.mock(subject.body, target, takers, _fresh_name(random)):
            yield subject.mutant(operator, Change(code), "internal-mock", target._replace(member=""), "advisory")
            return


def _is_in_contract(subject: Subject, target: ProductName) -> bool:
    """Whether a Through speaks of the target, to forbid a mock of it or to permit one."""
    symbol = Symbol(target.path, ".".join(filter(None, (target.name, target.member))), "function")
    mock, context = Mocked(subject.test.at, When("body", None, True), (symbol,)), Context(subject.linker)
    return any(
        terms.no_mocks or terms.prose or match(context, mock, terms.real) or match(context, mock, terms.mockable)
        for terms in map(read_through, subject.test.claims)
    )


def _checking_statements(subject: Subject) -> frozenset[int] | None:
    """None where a check may be left after they are gone: in a wrapper, or in code that cannot be seen."""
    test = subject.test
    if not any(not check.vacuous for check in test.checks) or test.timeline.hides("action"):
        return None
    return subject.statements_behind(test.timeline.did(Checked))


def _delete_assertions(operator: str, subject: Subject, random: Random) -> Mutants:
    if dropped := _checking_statements(subject):
        blocks = subject.report.claims or len(dropped) == len(subject.body.statements)
        yield subject.mutant(
            operator, Change(dropped=dropped), "no-assertion", None, "blocking" if blocks else "advisory"
        )


def _trivialise_assertions(operator: str, subject: Subject, random: Random) -> Mutants:
    if dropped := _checking_statements(subject):
        for constant in (str(random.randrange(10, 1000)), "1"):
            code = subject.planter.check_equal(subject.body, constant, constant)
            yield code and subject.mutant(operator, Change(code, max(dropped), dropped), "vacuous-assertion")


def _change_assertions(operator: str, subject: Subject, random: Random) -> Mutants:
    """Assert another status or exit code than the one in Exit, wherever the test writes that one."""
    checking = _checking_statements(subject)
    if not checking:
        return
    for claim in subject.test.claims:
        terms = read_exit(claim)
        codes, other = (terms.statuses, _OTHER_STATUS) if terms.statuses else (terms.exit_codes, _OTHER_EXIT_CODE)
        spans = [subject.body.statements[index] for index in checking or ()]
        written = [span for span in _codes_written(subject, codes) if any(a <= span[0] < b for a, b in spans)]
        # A helper may assert the code as well, where no edit of the test can change it.
        helped = [check for check in subject.test.checks if not subject.test.extent.holds(check.at)]
        is_own = not any(check.expectations or _holds_number(check) for check in helped)
        if written and is_own and other not in codes:
            change = Change(expressions=dict.fromkeys(written, str(other)))
            yield subject.mutant(operator, change, "exit-not-asserted")
            return


def _holds_number(check: Checked) -> bool:
    return check.wording is not None and any(type(mention) is int for mention in check.wording.mentions)


def _codes_written(subject: Subject, codes: tuple[int, ...]) -> Iterator[Span]:
    """Where the file has one of the codes, as a number or by a name such as `StatusCreated`."""
    names = {status.name.replace("_", "") for status in HTTPStatus if status in codes}
    for node in f.walk(*subject.linker.project.facts(subject.path).body):
        is_number = isinstance(node, f.Const) and type(node.value) is int and node.value in codes
        if is_number or (isinstance(node, f.Attr) and re.sub(r"^STATUS|^HTTP_\d+|_", "", node.name.upper()) in names):
            yield node.start, node.end


def _unknown_claim(operator: str, subject: Subject, random: Random) -> Mutants:
    claims = subject.linker.project.documents.claims
    prefix = random.choice(claims).id.rpartition("-")[0]
    name = f"{prefix}-0{random.randrange(100, 1000)}"
    if name not in subject.linker.claims:
        comment = f"{subject.planter.comment} Tests {name}"
        yield subject.mutant(operator, Change(Code(statements=(comment,), spot=comment)), "unknown-claim")


def _add_namesake(operator: str, subject: Subject, random: Random) -> Mutants:
    """A decorator may keep the test alive under another name."""
    test = subject.test
    if not any(function.decorators for function in test.timeline.functions if function.start == test.extent.start):
        code = subject.planter.namesake(test.name)
        yield code and subject.mutant(operator, Change(code), "never-run")


def _is_no_bypass(test: TestReport, report: Report) -> bool:
    """`entrypoint-bypass` would absorb the import's finding, or be there already."""
    at = test.place[:2]
    findings = (*report.findings, *report.suppressed, *report.baselined)
    return test.verdict != "bypass" and not any(f.rule == "entrypoint-bypass" and f.place[:2] == at for f in findings)


def _alone_asserts_exit(test: TestReport, report: Report) -> bool:
    """One test that asserts the Exit satisfies it for all that cite the claim."""
    met = {contract.claim for contract in test.contracts if contract.exit == "met"}
    cited = (each for each in report.claims if each.claim.key in test.claims)
    return bool(met) and all(sum(not other.skipped for other in each.tests) == 1 for each in cited)


def _any_test(test: TestReport, report: Report) -> bool:
    return True


OPERATORS = (
    *(Operator(f"import-{form}", partial(_import, form), _is_no_bypass) for form in _FORMS),
    Operator("direct-call", _direct_call, _is_no_bypass),
    Operator("private-member", _private_member, _any_test),
    Operator("mock-component", _mock_component, lambda test, report: bool(test.contracts)),
    Operator("mock-internal", _mock_internal, _any_test),
    Operator("delete-assertions", _delete_assertions, _any_test),
    Operator("trivialise-assertions", _trivialise_assertions, _any_test),
    Operator("loosen-assertions", loosening.loosen, _any_test),
    Operator("change-assertions", _change_assertions, _alone_asserts_exit),
    Operator("add-route", routes.add_route, lambda test, report: bool(routes.templates(test, report))),
    Operator("add-namesake", _add_namesake, lambda test, report: test.language == "python"),
    Operator("unknown-claim", _unknown_claim, lambda test, report: bool(report.claims)),
)

"""What a test's checks demand, in a form that two versions of it can be compared by."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from itertools import takewhile
from typing import NamedTuple

from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest
from auditor.comparison.snapshot import Snapshot
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At
from auditor.model.timeline import MAYBE, UNKNOWN, Called, Checked, Requested, Spawned, Step, outward
from auditor.project.idioms import last_name

PATTERN = "matches("
"""How an expected value starts that is a pattern."""

_PATTERN_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|\b[A-Z0-9]\w*\b(?!::)|\|')
_MARGIN = re.compile(r"""['"]\\n((?: |\\t)+)""")
_ORDERINGS = frozenset({"<", "<=", ">", ">="})
_ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "**", "//", "<<", ">>"})


class Demand(NamedTuple):
    """`subject` says how the checked value was got. Each of `expected` holds the constants that it may be.

    `spelling` is the assertion's own name, `at` where it is written, and `caller` the test's call of the helper
    that makes the check. It `is_incidental` if a helper that acts makes it, with no constant from the test.
    It `is_in_test` unless a fixture or hook makes it. `callers` are all the calls for which it stands.
    `operands` are those in its code.
    """

    matcher: str
    subject: tuple[str, ...]
    expected: tuple[frozenset[str], ...]
    spelling: str
    at: At
    check: Checked
    caller: At | None
    is_incidental: bool
    is_in_test: bool
    sites: tuple[At, ...]
    operands: tuple[f.Node, ...]
    callers: frozenset[At | None] = frozenset()

    @property
    def key(self) -> tuple[object, ...]:
        return self.matcher, self.subject, self.expected

    @property
    def values(self) -> list[str]:
        return [value for options in self.expected for value in options]

    @property
    def asked(self) -> tuple[int, ...]:
        """The shapes of the operands that are more than constants. A helper's parameters say nothing."""
        named = (each for each in self.operands if any(isinstance(node, f.Name) for node in f.walk(each)))
        return tuple(map(digest, named)) if len(self.sites) == 1 else ()

    @property
    def strength(self) -> int:
        """Equality, then any other relation to a value, then mere truth or presence."""
        if self.matcher == "==":
            return 3
        return 2 if self.matcher not in ("!=", "true", "or") and (self.expected or self.subject[1:]) else 1

    def reads(self, operand: f.Node) -> bool:
        """Whether it is the member or the call that gives the checked value."""
        member = operand.callee if isinstance(operand, f.Call) else operand
        return isinstance(member, f.Attr) and any(member.name == name.removesuffix("()") for name in self.subject)


def demands(snapshot: Snapshot, test: LinkedTest, checks: Sequence[Checked]) -> list[Demand]:
    """Checks that cannot fail demand nothing, and neither does merely passing an error on."""
    found: dict[tuple[object, ...], Demand] = {}
    acting, busy = {_caller(test, step) for step in _actions(test)}, acting_functions(test)
    for check in checks:
        wording = check.wording
        if wording is None or is_idle(check) or wording.passes_on:
            continue
        at, figures = _written(snapshot, check)
        given = operands(snapshot, check)
        if _is_circular(check, given) or is_named("ending-call", snapshot.quote(at)):
            continue
        caller = _caller(test, check)
        only_checks = caller not in acting and _is_purpose(check, caller)
        is_incidental = caller is not None and not only_checks and not any(map(test.extent.holds, wording.constants))
        for matcher, subject, expected in (each for each in wording.relations if not is_named("reader", each.matcher)):
            expected = tuple(frozenset(map(_dedented, options)) for options in expected)
            expected += tuple(frozenset({each}) for each in figures)
            standing = at, check, caller, is_incidental, test.extent.holds(caller or at), sites(check, busy), (*given,)
            demand = _normal(Demand(matcher, subject, expected, wording.spelling, *standing))
            # Each call of a helper that only checks is an assertion. One more or less of a helper that acts is not.
            # Nor is a second guard of one call, or a second failure under one condition.
            guarded = guarded_step(test, check) if check.weak else None
            if not _validates_argument(demand) and not _only_calls_back(demand):
                identity = (*demand.key, guarded or (at, *demand.sites[1:]))
                first = found.get(identity, demand)
                found[identity] = first._replace(callers=first.callers | {caller})
    return list(found.values())


def is_idle(check: Checked) -> bool:
    """One that always holds may still show that a callback ran."""
    always_holds = check.wording is not None and is_named("idle-matcher", check.wording.spelling)
    return bool(check.vacuous) or (always_holds and not any(hop.is_callback for hop in outward(check.chain)))


def _actions(test: LinkedTest) -> list[Step]:
    """A helper that asserts may use the product to do so."""
    timeline = test.timeline
    calls = (
        c for c in timeline.did(Called) if not any(is_named("asserting-helper", h.label) for h in outward(c.chain))
    )
    return [*timeline.did(Requested), *timeline.did(Spawned), *calls]


def acting_functions(test: LinkedTest) -> set[f.Function]:
    return {hop.function for step in _actions(test) for hop in outward(step.chain)}


def sites(check: Checked, acting: Set[f.Function]) -> tuple[At, ...]:
    """Where a check is, and the calls that lead to it through helpers that do not act."""
    hops = takewhile(lambda hop: hop.function not in acting, outward(check.chain))
    return (check.at, *(hop.call for hop in hops if hop.call))


def _validates_argument(demand: Demand) -> bool:
    """As a helper does that takes one of several types or constants, and fails on any other."""
    if demand.caller is None:
        return False
    if demand.matcher == "instanceof" and not (demand.expected and demand.check.tags):
        return True
    is_about_nothing = not demand.subject and not demand.check.tags
    return is_about_nothing and (demand.matcher == "in" or not demand.expected)


def _only_calls_back(demand: Demand) -> bool:
    """As `.expect(callback)` does. What it demands are the checks in that function."""
    return is_named("calling-matcher", demand.matcher) and not demand.subject and not demand.expected


def guarded_step(test: LinkedTest, check: Checked) -> Step | None:
    """The step whose result is checked. That of a call outside every scope is known only by its name."""
    steps, relations = test.timeline.steps, check.wording.relations if check.wording else ()
    names = {name.rstrip("()[]") for relation in relations for name in relation.subject}
    calls = [step for step in steps[: steps.index(check)] if isinstance(step, Called)]
    named = [step for step in calls if last_name(step.symbol.name) in names]
    return next(reversed(test.timeline.origins(check) or named), None)


def _dedented(spelt: str) -> str:
    """A text that opens with a line break and spaces is indented like the code around it, which may change."""
    margin = _MARGIN.match(spelt)
    return spelt[:-1].replace(f"\\n{margin[1]}", "\\n").rstrip() + spelt[-1] if margin else spelt


def _is_circular(check: Checked, given: Sequence[f.Node]) -> bool:
    """Whether a call's result is only compared with that of the same call."""
    if check.wording is None or [(each.matcher, each.expected) for each in check.wording.relations] != [("==", ())]:
        return False
    return len(given) > len(set(map(digest, given)))


def operands(snapshot: Snapshot, check: Checked) -> list[f.Node]:
    """What the code of a check compares, or gives to each call of its chain."""
    node = next(iter(snapshot.chain(check.at)[-1:]), None)
    node = node.test if isinstance(node, f.Assert) else node
    while isinstance(node, f.Op) and node.operator == "not":
        node = node.operands[0]
    found = node.operands if isinstance(node, f.Op) else []
    while isinstance(node, f.Call | f.Attr):
        found, node = (found + node.args, node.callee) if isinstance(node, f.Call) else (found, node.target)
    compared = (each.operands for each in found if isinstance(each, f.Op) and each.operator in _ORDERINGS)
    return next(compared, found)


def _caller(test: LinkedTest, step: Step) -> At | None:
    if test.extent.holds(step.at):
        return None
    return next((hop.call for hop in outward(step.chain) if hop.call and test.extent.holds(hop.call)), None)


def _is_purpose(check: Checked, caller: At | None) -> bool:
    """Whether the helper that the test calls is there to check: it makes the check itself, or its name says so."""
    hops = [hop for hop in outward(check.chain) if hop.call and hop.call == caller]
    return any(hop is check.chain or is_named("checking-helper", hop.label) for hop in hops)


def is_failure(check: Checked, node: f.Node) -> bool:
    """Whether the code of a check only fails, as `raise`, `t.Fatal` and `assert False` do."""
    if isinstance(node, f.Assert):
        return isinstance(node.test, f.Const) and not node.test.value
    return not (check.wording and check.wording.spelling)


def _written(snapshot: Snapshot, check: Checked) -> tuple[At, list[str]]:
    """Where the demand is written, and what values do not keep: its arithmetic's numbers, its pattern's words."""
    at = check.at
    *around, node = snapshot.chain(at) or [f.Block(*f.NOWHERE, [])]
    is_call = not is_failure(check, node)
    if not is_call and around and isinstance(branch := around[-1], f.If) and node in branch.then:
        end = at.end if branch.otherwise else branch.end
        at, node = At(at.path, min(branch.start, branch.test.start), max(branch.test.end, end)), branch.test
    pending = [node.test if isinstance(node, f.Assert) else node]
    numbers: list[object] = []
    pattern: list[str] = []
    if isinstance(node, f.Call) and is_call:
        pending = list(node.args[:3])
    for each in pending:
        if isinstance(each, f.Block) and each.body:
            pattern += _pattern(snapshot, at.path, each)
        elif isinstance(each, f.Op):
            pending += each.operands
            constants = (operand.value for operand in each.operands if isinstance(operand, f.Const))
            numbers += [n for n in constants if each.operator in _ARITHMETIC and isinstance(n, int | float)]
    return at, [*([repr(numbers)] if numbers else []), *([f"{PATTERN}{', '.join(pattern)})"] if pattern else [])]


def _pattern(snapshot: Snapshot, path: str, match: f.Block) -> list[str]:
    """The variants and constants that a pattern names. Matching is lowered to a block that holds the value first."""
    held = match.body[0]
    if not isinstance(held, f.Assign) or held.value is None:
        return []
    return _PATTERN_WORD.findall(snapshot.project.source(path).text(held.value.end, match.end))


def _normal(demand: Demand) -> Demand:
    """`assertIsNone(x)` demands `x == None`, and `x == True` that `x` be true."""
    stated, wording = demand.check.expectations, demand.check.wording
    if (
        wording
        and len(stated) == len(wording.relations) == 1
        and stated[0].operator != MAYBE
        and demand.matcher != "or"
    ):
        # A status is one thing, whether a member gives it or a call such as `.expect(201)` checks it.
        demand = demand._replace(subject=(stated[0].facet,)) if demand.expected else demand
        if stated[0].operator == "==" and (frozenset(map(repr, stated[0].values or ())),) == demand.expected:
            return demand._replace(matcher="==", spelling="")
    methods = [name.removesuffix("()") for name in demand.subject]
    if demand.matcher == "true" and len(methods) == 1 and is_named("equality-method", methods[0]):
        return demand._replace(matcher="==", expected=())
    if demand.matcher in ("true", "false") and {*demand.values} <= {"True", "False", UNKNOWN}:
        return demand._replace(expected=())  # What a flag may hold is no expected value.
    if not demand.expected and is_named("null-matcher", demand.matcher):
        is_negated = is_named("not-null-matcher", demand.matcher) != demand.matcher.startswith("not ")
        return demand._replace(matcher="!=" if is_negated else "==", expected=(frozenset({"None"}),))
    if demand.matcher == "==" and demand.expected in ((frozenset({"True"}),), (frozenset({"False"}),)):
        return demand._replace(matcher=min(demand.expected[0]).lower(), expected=())
    if not demand.expected and is_named("once-matcher", demand.matcher):
        return demand._replace(matcher=demand.matcher.replace("once", "times"), expected=(frozenset({"1"}),))
    if is_named("locating-matcher", demand.spelling) or is_named("polling-matcher", demand.spelling):
        return demand._replace(expected=())
    if is_named("equality-matcher", demand.matcher):
        return demand._replace(matcher="==")
    if is_named("containment-matcher", demand.matcher.removeprefix("not ")):
        return demand._replace(matcher="lacks" if "not" in demand.matcher else "has")
    return demand

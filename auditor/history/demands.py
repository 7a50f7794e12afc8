"""What a check demands, apart from how it is spelt.

`assert a == 1`, `assertEqual(1, a)` and `if a != 1 { fail }` are one demand. It is read from values, so
it stays the same when a variable is renamed, a constant inlined, or the check moved into a helper.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.history.names import is_named
from auditor.history.snapshot import Snapshot
from auditor.linker.events import Called, Checked, Event, Requested, Spawned
from auditor.linker.evidence import LinkedTest
from auditor.linker.expectations import numbers
from auditor.linker.operations import flatten
from auditor.linker.values import ClassValue, Closure, Cond, Lit, Many, Obj, Opaque, Seq, Value
from auditor.model import facts as f
from auditor.model.symbols import At, has
from auditor.project.idioms import last_name

UNKNOWN = "?"

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "in": "not in", "not in": "in"}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "in": "has", "not in": "lacks"}
_ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "**", "//", "<<", ">>"})
_MAX_DEPTH = 6


class Demand(NamedTuple):
    """`subject` says how the checked value was got. Each of `expected` holds the constants that it may be.

    `spelling` is the assertion's own name, `at` the code to show, and `caller` the test's call of the helper
    that makes the check. It `is_incidental` if a helper that acts makes it, with no constant from the test.
    """

    matcher: str
    subject: tuple[str, ...]
    expected: tuple[frozenset[str], ...]
    spelling: str
    at: At
    check: Checked
    caller: At | None
    is_incidental: bool

    @property
    def key(self) -> tuple[object, ...]:
        return self.matcher, self.subject, self.expected

    @property
    def strength(self) -> int:
        """Equality, then any other relation to a value, then mere truth or presence."""
        if self.matcher == "==":
            return 3
        return 2 if self.matcher not in ("!=", "true", "or") and (self.expected or self.subject[1:]) else 1


def demands(snapshot: Snapshot, test: LinkedTest, checks: Sequence[Checked]) -> list[Demand]:
    """Checks that cannot fail demand nothing, and neither does merely passing an error on."""
    found: dict[tuple[object, ...], Demand] = {}
    acting = {_caller(test, event) for kind in (Requested, Spawned, Called) for event in test.did(kind)}
    for check in checks:
        is_passed_on = check.weak and check.call is None and getattr(check.condition, "operator", "not") != "not"
        if check.vacuous or is_passed_on:
            continue
        at, figures = _written(snapshot, check)
        caller = _caller(test, check)
        written = (each.at for each in flatten([check.condition]) if isinstance(each, Lit) and each.at)
        only_checks = caller not in acting and _is_purpose(check, caller)
        is_incidental = caller is not None and not only_checks and not any(map(test.extent.holds, written))
        spelling = last_name(check.call.name) if check.call else ""
        for matcher, operands in _relations(check.condition, True, check):
            subject, expected = _sides(operands)
            expected += [frozenset({repr(figures)})] if figures else []
            demand = _normal(
                Demand(matcher, tuple(subject), tuple(expected), spelling, at, check, caller, is_incidental)
            )
            # Each call of a helper that only checks is an assertion. One more or less of a helper that acts is not.
            found.setdefault((*demand.key, at, only_checks and caller), demand)
    return list(found.values())


def _caller(test: LinkedTest, event: Event) -> At | None:
    frames = event.frame.outward() if event.frame and not test.extent.holds(event.at) else ()
    return next((frame.call.at for frame in frames if frame.call and test.extent.holds(frame.call.at)), None)


def _is_purpose(check: Checked, caller: At | None) -> bool:
    """Whether the helper that the test calls is there to check: it makes the check itself, or its name says so."""
    frames = [frame for frame in check.frame.outward() if frame.call and frame.call.at == caller] if check.frame else []
    return any(frame is check.frame or is_named("checking-helper", frame.label) for frame in frames)


def _written(snapshot: Snapshot, check: Checked) -> tuple[At, list[object]]:
    """Where the demand is written, and the numbers in its arithmetic, which values do not keep."""
    *around, node = snapshot.chain(check.at) or [f.Block(*f.NOWHERE, [])]
    at = check.at
    is_failure = check.call is None and not isinstance(node, f.Assert)
    if is_failure and around and isinstance(branch := around[-1], f.If) and node in branch.then:
        end = at.end if branch.otherwise else branch.end
        at, node = At(at.path, min(branch.start, branch.test.start), max(branch.test.end, end)), branch.test
    pending, figures = [node.test if isinstance(node, f.Assert) else node], []
    if isinstance(node, f.Call) and check.call:
        pending = list(node.args[:3])
    for each in pending:
        if isinstance(each, f.Op):
            pending += each.operands
            constants = (operand.value for operand in each.operands if isinstance(operand, f.Const))
            figures += [n for n in constants if each.operator in _ARITHMETIC and isinstance(n, int | float)]
    return at, list(figures)


def _relations(value: Value, holds: bool, check: Checked) -> Iterator[tuple[str, list[Value]]]:
    """A condition as the relations that must all hold, with every negation worked in."""
    if not isinstance(value, Cond):
        call = value.call if isinstance(value, Opaque) and value.name.endswith(")") else None
        if call is not None and call.args and any(_constant(arg) for arg in call.args) and _is_predicate(value):
            receiver = [call.receiver] if call.receiver is not None and not _constant(call.receiver) else []
            yield ("" if holds else "not ") + last_name(call.name).lower(), [value, *receiver, *call.args]
        else:
            yield "true" if holds else "false", [value]
    elif value.operator == "not" and value.operands:
        yield from _relations(value.operands[0], not holds, check)
    elif value.operator in ("and", "or"):
        parts = [each for operand in value.operands for each in _relations(operand, holds, check)]
        if (value.operator == "and") == holds:
            yield from parts
        else:
            yield "or", [operand for _, operands in parts for operand in operands]
    elif value.operator in _OPPOSITES:
        operator, operands = value.operator if holds else _OPPOSITES[value.operator], value.operands
        is_reversed = len(operands) == 2 and _constant(operands[0]) and not _constant(operands[1])
        yield _MIRRORED.get(operator, operator) if is_reversed else operator, operands
    else:
        name = "raises" if check.raises is not None else last_name(check.call.name) if check.call else value.operator
        yield ("" if holds else "not ") + name.lower(), value.operands


def _is_predicate(value: Value) -> bool:
    """Whether a call looks at a result, as `text.startswith("a")` does, and is not itself the action."""
    call = value.call if isinstance(value, Opaque) else None
    if call is None or (getattr(value, "origin", "") == "product" and not isinstance(call.receiver, Opaque)):
        return False
    given = [*filter(None, [call.receiver]), *call.args]
    return any(has(each.tags, "acted", "reply", "run") for each in given)


def _sides(operands: Sequence[Value]) -> tuple[list[str], list[frozenset[str]]]:
    subject, expected = [], []
    for value in operands:
        if _constant(value):
            expected.append(_constants(value, _MAX_DEPTH))
        elif not isinstance(value, Closure):
            subject.append(_origin(value))
    return sorted(set(subject) - {UNKNOWN}), expected


def _constant(value: Value) -> bool:
    """Whether the test wrote the value down, and did not get it by acting."""
    if isinstance(value, Many):
        return not has(value.tags, "reply", "run", "direct") and any(map(_constant, value.options))
    if isinstance(value, Opaque):
        return numbers(value) is not None or _is_named_constant(value) or _is_built(value)
    if isinstance(value, Obj):
        return value.cls is None
    return isinstance(value, Lit | ClassValue) or (isinstance(value, Seq) and value.exact)


def _is_named_constant(value: Opaque) -> bool:
    if value.symbol is not None:
        return value.symbol.kind in ("constant", "enum", "exception") or last_name(value.symbol.name)[:1].isupper()
    is_plain = value.call is None and not has(value.tags, "acted") and "(" not in value.name
    return is_plain and value.name[0] not in "?<" and last_name(value.name)[:1].isupper()


def _is_built(value: Opaque) -> bool:
    """As `Some(2)` and `approx(1.5)` are: by a function that only wraps the constants that it is given."""
    call = value.call
    if call is None or not value.name.endswith(")") or not call.values or not all(map(_constant, call.values)):
        return False
    is_wrapper = value.origin in ("", "library") and not has(value.tags, "acted", "reply", "run", "entry")
    return is_wrapper or (value.type is not None and value.type.name == last_name(call.name))


def _constants(value: Value, depth: int) -> frozenset[str]:
    if isinstance(value, Many):
        return frozenset().union(*(_constants(option, depth) for option in value.options))
    return frozenset({_spelt(value, depth)})


def _spelt(value: Value, depth: int) -> str:
    def inner(each: Value) -> str:
        return "|".join(sorted(_constants(each, depth - 1)))

    if not depth or not _constant(value):
        return UNKNOWN
    if isinstance(value, Lit):
        return repr(value.value)
    if isinstance(value, Seq):
        return f"[{', '.join(map(inner, value.items))}]"
    if isinstance(value, Obj):
        fields = (f"{UNKNOWN if key[:1] == '<' else key}: {inner(each)}" for key, each in value.store.vars.items())
        return f"{{{', '.join(sorted(fields))}}}"
    if isinstance(value, Opaque) and value.call is not None and _is_built(value):
        return f"{last_name(value.call.name)}({', '.join(map(inner, value.call.values))})"
    if codes := numbers(value):
        return repr(codes[0])
    return last_name(value.symbol.name if value.symbol else getattr(value, "name", UNKNOWN))


def _origin(value: Value) -> str:
    """The last step by which a value was got, which outlives a change in how the test gets there."""
    if isinstance(value, Many | Cond):
        inner = {_origin(each) for each in (value.options if isinstance(value, Many) else value.operands)}
        return "|".join(sorted(inner - {UNKNOWN})) or UNKNOWN
    return last_name(value.name) if isinstance(value, Opaque) else UNKNOWN


def _normal(demand: Demand) -> Demand:
    """`assertIsNone(x)` demands `x == None`, and `x == True` that `x` be true."""
    if not demand.expected and is_named("null-matcher", demand.matcher):
        is_negated = is_named("not-null-matcher", demand.matcher) != demand.matcher.startswith("not ")
        return demand._replace(matcher="!=" if is_negated else "==", expected=(frozenset({"None"}),))
    if demand.matcher == "==" and demand.expected in ((frozenset({"True"}),), (frozenset({"False"}),)):
        return demand._replace(matcher=min(demand.expected[0]).lower(), expected=())
    if is_named("containment-matcher", demand.matcher.removeprefix("not ")):
        return demand._replace(matcher="lacks" if "not" in demand.matcher else "has")
    return demand

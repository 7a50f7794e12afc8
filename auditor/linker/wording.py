"""What a check says, apart from how it is spelt.

`assert a == 1`, `assertEqual(1, a)` and `if a != 1 { fail }` are one relation. It is read from values, so it stays the
same when a variable is renamed, a constant inlined, or the check moved into a helper.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor.languages.base import HOLE
from auditor.linker.constants import Constants, is_empty, struct_fields
from auditor.linker.interp.events import Check
from auditor.linker.interp.operations import flatten
from auditor.linker.interp.values import ClassValue, Closure, Cond, Invocation, Lit, Many, Obj, Opaque, Seq, Value
from auditor.linker.models import codes
from auditor.model.nodes import spelling
from auditor.model.symbols import has
from auditor.model.timeline import UNKNOWN, Relation, Wording
from auditor.project.idioms import Idioms, last_name

_ACTIONS = frozenset({"request", "spawn", "spawn-argument", "network"})
_MIRRORED = codes.MIRRORED | {"in": "has", "not in": "lacks"}
_MAX_DEPTH = 6
_KEY = re.compile(r"[^\W\d][\w-]*")


def of(check: Check, idioms: Idioms) -> Wording:
    condition = check.condition
    parts = _observations(condition) if check.raises is None else [condition]
    relations = _Relations(check, idioms)
    compared = flatten([condition, *relations.handed()])
    return Wording(
        spelling=last_name(check.call.name) if check.call else "",
        relations=tuple(relations.all()),
        mentions=tuple(_mentions(condition, idioms)),
        constants=tuple([value.at for value in compared if isinstance(value, Lit) and value.at]),
        possible=tuple(codes.possible(check, idioms)),
        passes_on=check.weak and check.call is None and isinstance(condition, Cond) and condition.operator != "not",
        observed=tuple([each for part in parts for each in _mentions(part, idioms)]),
    )


def _observations(condition: Value) -> list[Value]:
    """The parts of a condition that are about more than what the test wrote down."""
    if isinstance(condition, Cond) and condition.operator in ("and", "or", "not"):
        return [part for operand in condition.operands for part in _observations(operand)]
    return [] if _is_own_data(condition, _MAX_DEPTH) else [condition]


def _is_own_data(whole: Value, depth: int) -> bool:
    """An empty list or record may be there for the product to fill."""
    for value in flatten([whole]):
        if value.tags or isinstance(value, Closure) or (isinstance(value, Lit) and HOLE in str(value.value)):
            return False
        if is_empty(value):
            return False
        if isinstance(value, Opaque):
            call = value.call
            is_computed = call is not None and ("pure" in call.kinds or call.name[:1] == "<") and call.earlier is None
            if call is None or not (is_computed and depth and call.operands and value.name == call.name + "()"):
                return False
            if not all(_is_own_data(given, depth // 2) for given in call.operands):
                return False
    return True


def _mentions(condition: Value, idioms: Idioms) -> Iterator[str | int]:
    """Failure messages are not among them."""
    for value in flatten([condition]):
        if isinstance(value, Lit) and isinstance(value.value, str | int) and not isinstance(value.value, bool):
            yield value.value
        elif isinstance(value, Obj):
            yield from value.store.vars
        elif isinstance(value, ClassValue):
            yield value.name
        elif isinstance(value, Opaque):
            yield from value.symbol.name.split(".") if value.symbol else ()
            yield from value.name.replace("()", "").replace("[]", "").split(".")
            if (number := codes.number(value, idioms)) is not None:
                yield number
            if value.call is not None:
                yield from _texts_since_action(value.call)


def _texts_since_action(call: Invocation) -> Iterator[str]:
    """What was sent is not what came back."""
    for link in call.chain():
        if (
            link.kinds & _ACTIONS
            or "denies" in link.kinds
            or ("request-verb" in link.kinds and "mapping" not in link.kinds)
        ):
            return
        for value in flatten(link.values):
            if isinstance(value, Lit) and isinstance(value.value, str):
                yield value.value


class _Relations:
    def __init__(self, check: Check, idioms: Idioms) -> None:
        self._check = check
        self._idioms = idioms
        self._constants = Constants(idioms)

    def all(self) -> Iterator[Relation]:
        condition, guards = self._check.condition, self._check.guards
        if guards and isinstance(condition, Lit) and not condition.value and not self._check.vacuous:
            condition = Cond("not", [guards[-1]])  # As `assert False` does under an `if`.
        for matcher, operands in self._relations(condition, True):
            written, checked = self._parted(operands)
            expected = [self._constants.spellings(value) for value in written]
            if not checked and len(expected) == 2:
                expected = _without_result(expected)
            expected += [self._constants.spellings(text) for value in checked for text in self._sought(value)]
            origins = {name for value in checked for name in (_origin(value), self._measured(value))}
            subject = tuple(sorted(origins - {UNKNOWN}))
            if subject and set(expected) <= {frozenset({"None"})}:
                expected = [self._constants.spellings(value) for value in self.handed()] or expected
            yield Relation(matcher, subject, tuple(expected))

    def _parted(self, operands: list[Value]) -> tuple[list[Value], list[Value]]:
        """What is expected, and what is checked. A struct or empty list that meets no result is to be filled."""
        written = [value for value in operands if self._constants.is_one(value)]
        checked = [value for value in operands if not self._constants.is_one(value) and not isinstance(value, Closure)]
        filled = [value for value in written if _may_be_filled(value)]
        if checked or len(filled) != 1:
            return written, checked
        return [value for value in written if value is not filled[0]], [filled[0]]

    def handed(self) -> list[Value]:
        """What a helper is told to expect, where that is lost on its way to the check, and so is the result."""
        frame = self._check.frame
        if frame is None or frame.call is None or frame.is_callback or self._check.tags:
            return []
        names = [spelling(param.target) for param in frame.function.params]
        given = [*zip(names, frame.call.args, strict=False), *frame.call.keywords.items()]
        wanted = self._idioms.words("expected-parameter")
        return [value for name, value in given if name in wanted and self._constants.is_one(value)]

    def _sought(self, value: Value) -> list[Value]:
        """The text by which a part of a page was found. A check of that part expects it."""
        call = value.call if isinstance(value, Opaque) else None
        if call is None or last_name(call.name) not in self._idioms.words("finds-text"):
            return []
        return [text for text in call.args[:1] if self._constants.is_one(text)]

    def _measured(self, value: Value) -> str:
        """The origin of what `len(x)` or `x.length` gives the size of."""
        if not isinstance(value, Opaque):
            return UNKNOWN
        owner, _, name = value.name.removesuffix("()").rpartition(".")
        if name not in self._idioms.words("size"):
            return UNKNOWN
        if value.name.endswith(")") and value.call is not None and value.call.args:
            return _origin(value.call.args[0])
        return last_name(owner) or UNKNOWN

    def _relations(self, value: Value, holds: bool) -> Iterator[tuple[str, list[Value]]]:
        """A condition as the relations that must all hold, with every negation worked in."""
        check, negation = self._check, "" if holds else "not "
        if holds and isinstance(value, Opaque) and (each := _demanded_of_each(value)) is not None:
            yield from self._relations(each, True)
        elif not isinstance(value, Cond):
            call = value.call if isinstance(value, Opaque) and value.name.endswith(")") else None
            if (
                call is not None
                and any(self._constants.is_one(arg) for arg in call.args)
                and _is_predicate(value, call)
            ):
                receiver = [call.receiver] if call.receiver and not self._constants.is_one(call.receiver) else []
                yield negation + last_name(call.name).lower(), [value, *receiver, *call.args]
            else:
                yield "true" if holds else "false", [value]
        elif value.operator == "not" and value.operands:
            yield from self._relations(value.operands[0], not holds)
        elif value.operator in ("and", "or"):
            parts = [part for operand in value.operands for part in self._relations(operand, holds)]
            if (value.operator == "and") == holds:
                yield from parts
            else:
                yield "or", [operand for _, operands in parts for operand in operands]
        elif value.operator in ("==", "!=") and (stated := _stated_truth(value.operands)) is not None:
            yield from self._relations(stated[0], stated[1] == (holds == (value.operator == "==")))
        elif holds and value.operator == "==" and (pairs := self._pairs(value.operands)):
            for pair in pairs:
                yield from self._relations(Cond("==", pair), True)
        elif holds and value.operator == "==" and _falls_back(value.operands):
            yield "or", value.operands
        elif value.operator in codes.OPPOSITE:
            operator, operands = value.operator if holds else codes.OPPOSITE[value.operator], value.operands
            is_reversed = (
                len(operands) == 2 and self._constants.is_one(operands[0]) and not self._constants.is_one(operands[1])
            )
            yield _MIRRORED.get(operator, operator) if is_reversed else operator, operands
        elif check.raises is not None:
            yield negation + "raises", _without_arguments(value.operands)
        else:
            yield negation + (last_name(check.call.name) if check.call else value.operator).lower(), value.operands

    def _pairs(self, operands: list[Value]) -> list[list[Value]]:
        """Results that are gathered in a list, to be compared with another, are each compared with their own."""
        lists = [value.items for value in operands if isinstance(value, Seq) and value.exact]
        if len(lists) != 2 or len(lists[0]) != len(lists[1]):
            return []
        if not any(items and not any(map(self._constants.is_one, items)) for items in lists):
            return []
        return [[first, second] for first, second in zip(lists[0], lists[1], strict=True)]


def _may_be_filled(value: Value) -> bool:
    return struct_fields(value) is not None if isinstance(value, Opaque) else is_empty(value)


def _without_result(operands: list[frozenset[str]]) -> list[frozenset[str]]:
    """A helper may gather its results in a record, which is then known less well than the one that is expected."""
    unknowns = [sum([spelt.count(f": {UNKNOWN}") for spelt in operand]) for operand in operands]
    return [operand for operand, count in zip(operands, unknowns, strict=True) if count == min(unknowns)]


def _stated_truth(operands: list[Value]) -> tuple[Value, bool] | None:
    """A condition that is compared with true or false, or a diff with the empty text, and whether it must then hold."""
    conditions = [value for value in operands if isinstance(value, Cond)]
    stated = [value.value for value in operands if isinstance(value, Lit)]
    if len(conditions) == 1 and len(stated) == 1 and (isinstance(stated[0], bool) or stated[0] == ""):
        return conditions[0], stated[0] is True
    return None


def _without_arguments(operands: list[Value]) -> list[Value]:
    """What follows an exception and a function is passed to the function."""
    is_passed = len(operands) > 2 and isinstance(operands[1], Closure)
    return operands[:2] if is_passed else operands


def _demanded_of_each(value: Opaque) -> Value | None:
    """The condition in a call such as `all(a in b for a in c)`."""
    call = value.call
    given = call.arg(0) if call is not None and "holds-for-all" in call.kinds and value.name.endswith(")") else None
    is_one = isinstance(given, Seq) and len(given.items) == 1 and isinstance(given.items[0], Cond)
    return given.items[0] if isinstance(given, Seq) and is_one else None


def _falls_back(operands: list[Value]) -> bool:
    """Whether a result, where it is missing, is replaced by the very value that is expected."""
    expected = [value.value for value in operands if isinstance(value, Lit) and value.value is not None]
    for value in operands:
        if isinstance(value, Many) and len(value.options) == 2 and isinstance(value.options[0], Opaque):
            fallback = value.options[1]
            return isinstance(fallback, Lit) and [fallback.value] == expected
    return False


def _is_predicate(value: Value, call: Invocation) -> bool:
    """Whether a call looks at a result, as `text.startswith("a")` does, and is not itself the action."""
    if isinstance(value, Opaque) and value.origin == "product" and not isinstance(call.receiver, Opaque):
        return False
    if _key_of(value):
        return False
    given = [call.receiver, *call.args] if call.receiver else call.args
    return any(has(operand.tags, "acted", "reply", "run") for operand in given)


def _origin(value: Value) -> str:
    """The last step by which a value was got, which outlives a change in how the test gets there."""
    if isinstance(value, Many | Cond):
        inner = {_origin(part) for part in (value.options if isinstance(value, Many) else value.operands)}
        return "|".join(sorted(inner - {UNKNOWN})) or UNKNOWN
    return _key_of(value) or (last_name(value.name) if isinstance(value, Opaque) else UNKNOWN)


def _key_of(value: Value) -> str:
    """The key by which a call such as `row.get("name")` reads a field."""
    call = value.call if isinstance(value, Opaque) and value.name.endswith(")") else None
    if call is None or len(call.args) != 1 or last_name(call.name) not in call.unit.idioms.words("field-reader"):
        return ""
    key = call.args[0]
    return key.value if isinstance(key, Lit) and isinstance(key.value, str) and _KEY.fullmatch(key.value) else ""

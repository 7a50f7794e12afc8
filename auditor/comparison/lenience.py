"""The weaknesses that as a rule take nothing from a test, and so weigh less.

Each is known by the words that complete "the test …". A method that gives such words gives none for any other weakness.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from auditor.comparison.demands import Demand, guarded_step, operands
from auditor.comparison.fates import Fate
from auditor.comparison.heirs import inputs_of
from auditor.comparison.inputs import TEXT, Renaming, action, actions, given_names, words
from auditor.comparison.meanings import gist
from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest, literals
from auditor.comparison.sides import Side
from auditor.comparison.tables import constants
from auditor.comparison.values import GAP, gained_items, has_more_lines, may_agree, renames_fields, wraps
from auditor.model import facts as f
from auditor.model.symbols import replaces
from auditor.model.timeline import Called, Checked, Mocked, Row
from auditor.project.idioms import last_name

LISTS_MORE = "expects more names in a list"
MORE_LINES = "expects more lines in a long text"
MAY_AGREE = "expects a value that may be the same"
FOLLOWS_INPUT = "has an expected value changed as its own inputs are"
FOLLOWS_PRODUCT = "expects a name that the product renames"
REWORDED = "checks the same in another way"
NEEDLESS = "drops a check of a value that it still checks more closely"
REPEATED = "drops the copy of a check that it still makes"
WRAPPED = "expects the same as a field of a struct"
RETIMED = "checks the time in another way"
TABLED = "has its values moved into a table"
DROPS_STEP = "drops a set-up step with its guard"
UNGUARDS = "drops the guard of a step that is not known to touch the product"
FEWER_CALLS = "drops one call of a helper that only stops on an error"
CANNOT_FAIL = "drops the guard of a call that no longer fails"
MOCKS_NEW = "mocks what the product only now uses"
MOCKS_LIBRARY = "is a unit test and gains a mock that replaces no product code"
SWAPS_MOCK = "trades one mock for another"
SHARES_MOCK = "shares a mock with the new tests of its file"
FILLS_NULL = "passes a double where it passed nothing"
JOINS_UNITS = "goes through no entrypoint and moves to the unit tests"
UNPROVEN = frozenset({MAY_AGREE, REWORDED, NEEDLESS, REPEATED, RETIMED, TABLED})
"""With these, the test may demand exactly what it did."""

MILD = UNPROVEN.union(
    [LISTS_MORE, MORE_LINES, FOLLOWS_INPUT, FOLLOWS_PRODUCT, WRAPPED, DROPS_STEP, UNGUARDS, FEWER_CALLS, CANNOT_FAIL],
    [MOCKS_NEW, MOCKS_LIBRARY, SWAPS_MOCK, SHARES_MOCK, FILLS_NULL, JOINS_UNITS],
)

_SUCCESSES = {"status": {*range(200, 300)}, "exit": {0}}
_PLACEHOLDER = re.compile(r"\{\w*\}")
_PART = re.compile(rf"{TEXT.pattern}|\w+|\S")


class Lenience:
    def __init__(self, old: Side, new: Side) -> None:
        self._old = old
        self._new = new

    @cached_property
    def renaming(self) -> Renaming:
        return Renaming(self._old, self._new)

    def of_check(self, fate: Fate, old: Demand, new: Demand | None, fresh: Sequence[Demand]) -> str:
        """`fresh` are the checks that the change writes."""
        if fate != "loosened" and self._is_tabled(old, fresh):
            return TABLED
        if fate == "lost" and new is None and self._is_looked_into(old):
            return NEEDLESS
        if fate == "lost" and new is None and self._was_repeated(old):
            return REPEATED
        if fate == "lost" and old.check.weak and all(tag.kind == "acted" for tag in old.check.tags):
            return UNGUARDS
        if fate == "lost" and _is_guard(old):
            return DROPS_STEP if self._went_with_step(old) else CANNOT_FAIL if self._cannot_fail(old) else ""
        if fate == "lost" and new is None and gist(old) == ("absent", False) and self._went_with_step(old):
            return DROPS_STEP
        if fate == "lost" and new and new.matcher != old.matcher and _is_timed(old) and _is_timed(new):
            return RETIMED
        if fate != "changed" or new is None or old.matcher != new.matcher:
            return ""
        if _is_echo(self._old, old) and _is_echo(self._new, new):
            return FOLLOWS_INPUT
        if not old.check.expectations and self.renaming.rescales(old.values, new.values):
            return FOLLOWS_INPUT
        if gained := _gained(old, new):
            if self._lists_more({*gained}, new):
                return LISTS_MORE
            if self.renaming.adds_words:
                return FOLLOWS_INPUT
        return self._of_values(old.values, new.values)

    def of_row(self, old: Row, new: Row, expected: Set[str], still: Set[str]) -> str:
        """`expected` and `still` are the values that the test's checks expect before and after."""
        was, now = constants(old).keys() & expected, constants(new).keys() & still
        return self._of_values(sorted(was - now), sorted(now - was))

    def of_replaced_row(self, old: Row, new: Row) -> str:
        """A row may spell the name of a field or a command."""
        was, now = ([*map(_unquoted, constants(row))] for row in (old, new))
        return FOLLOWS_PRODUCT if self._follows_product(was, now) else ""

    def of_mock(self, mock: Mocked, replaces_another: bool) -> str:
        """An integration test has to run new product code too."""
        is_unit = not self._old.linked.reason
        names = [last_name(each.name) for each in mock.symbols[:1]] or mock.name.split(".")
        if self._stands_for_null(mock):
            return FILLS_NULL
        if (is_unit or not mock.is_code) and any(_is_only_in(self._new, self._old, name) for name in names):
            return MOCKS_NEW
        called = (step.symbol for step in self._old.linked.timeline.did(Called))
        if not is_unit or any(replaces(mocked, symbol) for symbol in called for mocked in mock.symbols):
            return ""
        if not mock.symbols:
            return MOCKS_LIBRARY
        return SWAPS_MOCK if replaces_another else SHARES_MOCK if self._is_for_others(mock) else ""

    def of_retagging(self) -> str:
        old, new = self._old.linked, self._new.linked
        only_calls = old.timeline.did(Called) and not old.passage.entries and old.passage.way_out is None
        return JOINS_UNITS if only_calls and old.at.path != new.at.path and new.cited.tagged != "unit" else ""

    def restatement(self, fate: Fate, old: Demand, fresh: Sequence[Demand]) -> Demand | None:
        """The new check that waits for what an old one asked, demands its whole text in any layout, or looks for it."""
        if fate == "lost" and (waiting := next((each for each in fresh if self._waits_for(each, old)), None)):
            return waiting
        text = _layout_free(old)
        if fate == "changed" or not text or old.matcher == "==" or old.matcher.startswith(("not", "lacks", "!=")):
            return None
        for new in fresh:
            written = literals(*self._new.snapshot.chain(new.check.at)[-1:])
            looks_for_it = old.matcher == "has" and new.matcher == "true" and {*old.values} <= {*written}
            if looks_for_it or (new.matcher == "==" and _layout_free(new) == text):
                return new
        return None

    def _waits_for(self, new: Demand, old: Demand) -> bool:
        """Whether a check is given a function that holds all the operands of the old one."""
        if not is_named("polling-matcher", new.matcher):
            return False
        given = operands(self._new.snapshot, new.check)
        inside = {digest(node) for node in f.walk(*(each for each in given if isinstance(each, f.Function)))}
        return {*map(digest, operands(self._old.snapshot, old.check))} <= inside.union(map(digest, given))

    def _stands_for_null(self, mock: Mocked) -> bool:
        """Whether a call is as it was, but for arguments that were null."""
        calls = self._new.snapshot.chain(mock.handed_over)[-1:] if mock.handed_over else []
        earlier = [node for node in f.walk(self._old.test.own.node) if isinstance(node, f.Call)]
        return any(_fills_nulls(old, new) for new in calls if isinstance(new, f.Call) for old in earlier)

    def _is_for_others(self, mock: Mocked) -> bool:
        """Whether it is set up for a whole file that gains tests, and this test stays as it is."""
        old, new = self._old, self._new
        had, has = (len(side.snapshot.tests(side.test.own.at.path)) for side in (old, new))
        is_same = old.test.own.shape.digest == new.test.own.shape.digest
        return has > had and is_same and mock.at.path == new.test.own.at.path

    def _of_values(self, old: Sequence[str], new: Sequence[str]) -> str:
        if self.renaming.explains(old, new) or self.renaming.supplies(old, new):
            return FOLLOWS_INPUT
        if self._follows_product(old, new) or renames_fields(" ".join(old), " ".join(new)):
            return FOLLOWS_PRODUCT
        if len(old) == len(new) == 1 and has_more_lines(old[0], new[0]):
            return MORE_LINES
        if len(old) == len(new) == 1 and wraps(old[0], new[0]):
            return WRAPPED
        is_kept = all(any(may_agree(each, other) for other in new) for each in old)
        is_known = all(any(may_agree(each, other) for other in old) for each in new)
        return MAY_AGREE if old and is_kept and is_known else ""

    def _is_tabled(self, old: Demand, fresh: Sequence[Demand]) -> bool:
        """Whether the test's first table and a check that it feeds now spell all that a check expected."""
        tabled = {part for row in self._new.rows for part in _parts(constants(row))}
        alike = (_parts(each.values) for each in fresh if each.matcher == old.matcher and _varies(each))
        owed = _parts(old.values)
        return not self._old.rows and bool(owed & tabled) and any(owed <= tabled | each for each in alike)

    def _lists_more(self, gained: Set[str], new: Demand) -> bool:
        """Whether a list of the product's own names grew: the test asks with no text, and supplies none of the new."""
        side = self._new
        if not all(map(TEXT.fullmatch, gained)) or any(new.values[0].count(each) > 1 for each in gained):
            return False
        listed = Counter(literals(*side.snapshot.chain(new.check.at)[-1:]))
        written = Counter(literals(*(piece.node for piece in (side.test.own, *side.reach)))) - listed
        asked = (each for each in inputs_of(side, new) if each[0] in "'\"" and each not in min(new.expected[0]))
        return gained.isdisjoint(written) and not any(asked)

    def _follows_product(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether expected values differ only in names that the product gives up for new ones."""
        was, now = (Counter(_PART.findall(" ".join(values))) for values in (old, new))
        lost, gained = was - now, now - was
        if not lost or lost.total() != gained.total() or not all(map(str.isidentifier, lost + gained)):
            return False
        turns = ((self._old, self._new, lost), (self._new, self._old, gained))
        return all(_is_only_in(side, other, name) for side, other, names in turns for name in names)

    def _is_looked_into(self, old: Demand) -> bool:
        """Whether it asked only for a value or its type, and that value or a part of it must still equal something."""
        if not old.check.when.certain or not (old.matcher == "instanceof" or gist(old) == ("absent", False)):
            return False
        asked = {digest(node) for node in operands(self._old.snapshot, old.check) if not isinstance(node, f.Const)}
        sure = (each for each in self._new.demands([]) if each.check.when.certain and each.matcher == "==")
        firm = (each for each in sure if each.values and "None" not in each.values)
        compared = [node for each in firm for node in operands(self._new.snapshot, each.check)]
        owners = (node.target for node in f.walk(*compared) if isinstance(node, f.Attr | f.Index))
        return not asked.isdisjoint(map(digest, compared if old.matcher == "instanceof" else [*compared, *owners]))

    def _was_repeated(self, old: Demand) -> bool:
        """Whether the test checked a variable or member twice, with only checks and definitions between."""
        is_plain = all(isinstance(each, f.Name | f.Const | f.Attr) for each in old.operands)
        if old.caller or not is_plain or all(each.key != old.key for each in self._new.demands([])):
            return False
        side = self._old
        copies = (each for each in side.demands([]) if each.key == old.key and each.at != old.at)
        same = (each for each in copies if side.snapshot.quote(each.at) == side.snapshot.quote(old.at))
        return any(_is_idle_between(side, old.check, each.check) for each in same)

    def _went_with_step(self, guard: Demand) -> bool:
        """Whether it was about a step that is gone, and that only led up to what the test checks."""
        test, was, now = self._old.linked, actions(self._old), actions(self._new)
        step = guarded_step(test, guard.check)
        gone = Counter(map(action, was)) - Counter(map(action, now))
        if step is None or step not in was[:-1] or action(step) not in gone:
            return False
        firm = [each for each in self._old.demands([]) if not _is_guard(each) and each.check is not guard.check]
        return bool(firm) and all(guarded_step(test, each.check) is not step for each in firm)

    def _cannot_fail(self, guard: Demand) -> bool:
        """Whether the function that it was about has stopped returning an error."""
        step = guarded_step(self._old.linked, guard.check)
        if not isinstance(step, Called) or not _may_fail(self._old, step):
            return False
        later = self._new.linked.timeline.reached(Called)
        return any(_may_fail(self._new, each) is False for each in later if each.symbol == step.symbol)


def _unquoted(value: str) -> str:
    return value[1:-1] if value[1:-1].isidentifier() and TEXT.fullmatch(value) else value


def _gained(old: Demand, new: Demand) -> list[str]:
    """The items that an expected list gains, if the check is otherwise the same."""
    is_whole = old.matcher == "==" or is_named("arguments-matcher", old.matcher)
    is_alike = is_whole and old.subject == new.subject and len(old.values) == len(new.values) == 1
    return gained_items(old.values[0], new.values[0]) if is_alike else []


def _is_echo(side: Side, demand: Demand) -> bool:
    """Whether the checked member is compared with a variable that the test also hands to the product."""
    checked = [node for node in demand.operands if isinstance(node, f.Attr) and node.name in demand.subject]
    names = [node.id for node in demand.operands if isinstance(node, f.Name)]
    is_pair = len(checked) == len(names) == 1 and len(demand.operands) == 2
    return is_pair and side.test.own.at.holds(demand.at) and names[0] in given_names(side)


def _is_idle_between(side: Side, first: Checked, second: Checked) -> bool:
    steps = side.linked.timeline.steps
    start, end = sorted([steps.index(first), steps.index(second)])
    nodes = [each for each in f.walk(side.test.own.node) if steps[start].at.end <= each.start < steps[end].at.start]
    harmless = [(each.start, each.end) for each in nodes if isinstance(each, f.Assign)]
    harmless += [step.at[1:] for step in steps[start:end]]
    calls = (each for each in nodes if isinstance(each, f.Call))
    only_checks = all(isinstance(step, Checked) for step in steps[start:end])
    return only_checks and all(any(a <= call.start < b for a, b in harmless) for call in calls)


def _is_timed(demand: Demand) -> bool:
    called = (node.callee for node in f.walk(*demand.operands) if isinstance(node, f.Call))
    return any(isinstance(each, f.Attr) and is_named("clock", each.name) for each in called)


def _fills_nulls(old: f.Call, new: f.Call) -> bool:
    if digest([old.callee, old.keywords]) != digest([new.callee, new.keywords]) or len(old.args) != len(new.args):
        return False
    replaced = [was for was, now in zip(old.args, new.args, strict=True) if digest(was) != digest(now)]
    return bool(replaced) and all(isinstance(each, f.Const) and each.value is None for each in replaced)


def _is_guard(demand: Demand) -> bool:
    """Whether it asks for no more than success."""
    stated = demand.check.expectations
    successes = [each.operator == "==" and {*(each.values or [-1])} <= _SUCCESSES[each.facet] for each in stated]
    return demand.check.weak or (bool(stated) and all(successes))


def _is_only_in(side: Side, other: Side, name: str) -> bool:
    return side.snapshot.product_spells(name) and not other.snapshot.product_spells(name)


def _varies(demand: Demand) -> bool:
    return len(demand.values) > len(demand.expected) or any(GAP in each or "|" in each for each in demand.values)


def _parts(values: Iterable[str]) -> set[str]:
    """Their words and numbers, in texts or not."""
    return {*words(repr(value.replace(GAP, " ")) for value in values)}


def _layout_free(demand: Demand) -> list[str]:
    return list(words(_PLACEHOLDER.sub(" ", value) for value in demand.values))


def _may_fail(side: Side, call: Called) -> bool | None:
    """Whether the called function names a type of failure between its parameters and its body. None if unknown."""
    function = call.function
    if function is None or function.name is None or not function.body:
        return None
    start = function.params[-1].end if function.params else function.name.end
    head = side.snapshot.project.source(call.symbol.path).text(start, function.body[0].start).partition("{")[0]
    return any(is_named("failure-type", word) for word in re.findall(r"\w+", head))

"""What a test does and what it gives the product, as against what it expects back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from auditor.comparison.demands import Demand
from auditor.comparison.shapes import constant_nodes
from auditor.comparison.sides import Side
from auditor.comparison.tables import constants
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import Called, Checked, Commanded, Operated, Requested, Row, Spawned, Step, outward

_ESCAPE = re.compile(r"\\(?:x\w\w|.)")
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
TEXT = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_TOKEN = re.compile(rf"{TEXT.pattern}|[\w.-]+|\S")


def action(step: Step) -> tuple[object, ...]:
    """What a step does, without its arguments. It is empty for a step that is no action."""
    if isinstance(step, Called):
        return (step.symbol.name,)
    if isinstance(step, Requested):
        return ("request", *step.methods)
    if isinstance(step, Spawned):
        return ("program", *step.words[:1])
    return (step.name,) if isinstance(step, Operated) else ("command",) if isinstance(step, Commanded) else ()


def actions(side: Side) -> list[Step]:
    return [step for step in side.linked.timeline.steps if action(step) and step.phase != "clean-up"]


def is_aloof(test: LinkedTest) -> bool:
    """Whether it is seen to do nothing with the product."""
    timeline = test.timeline
    may_reach = bool(test.passage.entries) or timeline.names_product or timeline.hides("code", "action")
    return not may_reach and not any(map(action, timeline.steps))


def places(step: Step) -> list[At]:
    """Where a step is, and the calls of the helpers that lead to it."""
    return [step.at, *(hop.call for hop in outward(step.chain) if hop.call)]


def inputs(side: Side) -> dict[At, str]:
    """The constants that the test and its support act or arrange with. In doubt, a constant is not among them."""
    checks = side.linked.timeline.reached(Checked)
    acting = {at for step in actions(side) for at in places(step)}
    checking = {check.at for check in checks} | {
        each.caller or each.at for each in side.demands([]) if not each.is_incidental
    }
    nodes = [(At(p.at.path, n.start, n.end), n) for p in (side.test.own, *side.reach) for n in f.walk(p.node)]
    variables = [(at, node) for at, node in nodes if isinstance(node, f.Assign) and not any(map(at.holds, acting))]

    def is_expecting(at: At) -> bool:
        around = [each for each in checking if each.holds(at)]
        return any(not any(act != each and each.holds(act) and act.holds(at) for act in acting) for each in around)

    # A variable that only checks read holds an expected value, and so do those that it is built from.
    for at, variable in sorted(variables, key=lambda each: (each[0].path != side.test.own.at.path, -each[0].start)):
        name = spelling(variable.target)
        uses = (use for use, node in nodes if name and spelling(node) == name and node is not variable.target)
        if all(map(is_expecting, uses)):
            checking.add(at)
    named = {At(at.path, node.value.start, node.value.end) for at, node in variables if node.value}
    compared = {at for check in checks if check.wording for at in check.wording.constants} - named
    pieces = (side.test.own, *side.reach)
    written = {At(p.at.path, n.start, n.end): repr(n.value) for p in pieces for n in constant_nodes(p.node)}
    # The product may build what is expected, as the constructor of a record does.
    for demand in (each for each in side.demands([]) if not each.is_incidental):
        compared.update(at for at, value in written.items() if demand.at.holds(at) and _is_in_record(value, demand))
    return {at: value for at, value in written.items() if at not in compared and not is_expecting(at)}


def _is_in_record(constant: str, demand: Demand) -> bool:
    return any("(" in each and constant in _TOKEN.findall(each) for each in demand.values)


def given_names(side: Side) -> set[str]:
    """The variables that the test itself hands to the product."""
    calls = (at for step in actions(side) for at in places(step) if side.test.own.at.holds(at))
    nodes = [node for at in calls for node in side.snapshot.chain(at)[-1:] if isinstance(node, f.Call)]
    given = (each for node in nodes for each in (*node.args, *(value for _, value in node.keywords)))
    return {node.id for node in f.walk(*given) if isinstance(node, f.Name)}


def by_home(side: Side) -> tuple[list[str], list[str]]:
    """The inputs in the test's own text, in their order, and those in its support."""
    found, is_own = sorted(inputs(side).items()), side.test.own.at.holds
    return [value for at, value in found if is_own(at)], [value for at, value in found if not is_own(at)]


class Renaming:
    """What a test's inputs lose and gain."""

    def __init__(self, old: Side, new: Side) -> None:
        self._lost: set[str] = set()
        self._gained: set[str] = set()
        self._supplied: set[str] = set()
        self._withdrawn: set[str] = set()
        # A word may leave the test and come to its set-up for another reason.
        for before, after in zip(by_home(old), by_home(new), strict=True):
            was, now = Counter(words(before)), Counter(words(after))
            self._lost.update(map(str.lower, was - now))
            self._gained.update(map(str.lower, now - was))
            # A row's numbers cannot be told apart into those that are given and those that are expected.
            if not new.rows:
                self._supplied.update(Counter(after) - Counter(before))
                self._withdrawn.update(Counter(before) - Counter(after))

    @property
    def adds_words(self) -> bool:
        return bool(self._gained)

    def supplies(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether all that is newly expected, whole or in its parts, are constants that the test newly supplies."""
        supplied = self._supplied - {"None", "True", "False", "0", "''"}
        if (gained := {*new} - {*old}) and gained <= supplied:
            return True
        if len(old) == len(new) == 1 and _is_cut_from(old[0], self._withdrawn) and _is_cut_from(new[0], supplied):
            return True
        was, now = (_TOKEN.findall(" ".join(sorted(values))) for values in (old, new))
        changed = {second for first, second in zip(was, now, strict=False) if first != second}
        return len(was) == len(now) and bool(changed) and changed <= supplied

    def rescales(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether an expected number changes by the factor by which one of the inputs does."""
        given = _factors(self._withdrawn, self._supplied) if len(old) == len(new) == 1 else set()
        return not given.isdisjoint(_factors(old, new))

    def explains(self, old: Iterable[str], new: Iterable[str]) -> bool:
        """Whether expected values differ only in texts, and there only by those words."""
        old, new = sorted(old), sorted(new)
        was, now = Counter(words(old)), Counter(words(new))
        is_built_alike = sorted(TEXT.sub("", each) for each in old) == sorted(TEXT.sub("", each) for each in new)
        lost, gained = ({word.lower() for word in each} for each in (was - now, now - was))
        return is_built_alike and was != now and lost <= self._lost and gained <= self._gained

    def turns(self, old: Row, new: Row) -> bool:
        """Whether a row is another under a new name: the renaming explains it, and they keep a word in common."""
        was, now = (list(constants(row).elements()) for row in (old, new))
        kept = {word.lower() for word in words(was)} & {word.lower() for word in words(now)}
        return bool(kept) and not self._gained.isdisjoint(map(str.lower, words(now))) and self.explains(was, now)


def _is_cut_from(value: str, wholes: Iterable[str]) -> bool:
    """Whether it is a text of several words that one of these holds."""
    return bool(TEXT.fullmatch(value)) and len([*words([value])]) > 1 and any(value[1:-1] in each for each in wholes)


def _factors(old: Iterable[str], new: Iterable[str]) -> set[Fraction]:
    was, now = ([Fraction(each) for each in values if _NUMBER.fullmatch(each)] for values in (old, new))
    return {second / first for first in was for second in now if first and second}


def words(values: Iterable[str]) -> Iterator[str]:
    """Those of the texts in some values, which are spelt as in Python."""
    for value in values:
        for text in TEXT.findall(value):
            yield from _WORD.findall(_ESCAPE.sub(" ", text))

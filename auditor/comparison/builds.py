"""Expected values that are built from constants: from the cells of a row, or by a call that is not followed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from auditor.comparison.demands import Demand
from auditor.comparison.inputs import TEXT, words
from auditor.comparison.shapes import literals
from auditor.comparison.sides import Side
from auditor.comparison.values import PART
from auditor.model import facts as f
from auditor.model.nodes import names_in
from auditor.model.timeline import Row

_CONSTANT = re.compile(rf"{TEXT.pattern}|\b\d[\w.]*|\b(?:[Tt]rue|[Ff]alse)\b")
_FLAGS = {"True", "False"}


def expected_values(side: Side, demands: Sequence[Demand], others: Sequence[Demand]) -> set[str]:
    """What some checks expect, with the cells that they build a value from and the `others` do not."""
    own = _parts(demands) - _parts(others)
    cells = {cell for row in side.rows for cell in row.constants}
    spelt = {cell: [*words([cell])] for cell in cells}
    built = {cell for cell in cells if cell in own or (spelt[cell] and all(word in own for word in spelt[cell]))}
    return {value for demand in demands for value in demand.values} | built


def _parts(demands: Iterable[Demand]) -> Counter[str]:
    values = [value for demand in demands for value in demand.values]
    return Counter([*(part for value in values for part in PART.findall(value)), *words(values)])


def flips_flag(old: Row, new: Row) -> bool:
    was, now = Counter(old.constants), Counter(new.constants)
    return {*(was - now), *(now - was)} >= _FLAGS


def is_chosen_by_flag(side: Side, demand: Demand) -> bool:
    choices = (node for node in side.snapshot.chain(demand.check.at) if isinstance(node, f.If))
    return any(isinstance(each.test, f.Name | f.Attr) and each.otherwise for each in choices)


def rebuilt(old: Side, before: Sequence[Demand], new: Side, after: Sequence[Demand]) -> Iterator[tuple[Demand, Demand]]:
    """The comparisons that stay as they were, but for a constant in the value that a result is held against."""
    was, now = _without_constants(old, before), _without_constants(new, after)
    fresh = {_CONSTANT.sub("", quote): demand for quote, demand in now.items() if quote not in was}
    for quote, demand in was.items():
        partner = None if quote in now else fresh.get(_CONSTANT.sub("", quote))
        if partner and partner.key == demand.key and built(demand) != built(partner) and _has_result(old, demand):
            yield demand, partner


def built(demand: Demand) -> list[str]:
    """The constants of the one operand that is built from any. A bare text is a message."""
    operands = (each for each in demand.operands if not isinstance(each, f.Const | f.Text))
    holding = list(filter(None, map(literals, operands)))
    return holding[0] if len(holding) == 1 else []


def is_echoed(side: Side, demand: Demand, other: Demand) -> bool:
    """Whether the rest of the test spells what is built into this check and not into the other."""
    rest = [*(Counter(literals(side.test.own.node)) - Counter(built(demand)))]
    own, others = ({*built(each)} for each in (demand, other))
    spelt = {*rest, *words(rest), *words(others)}
    return all(spelt.issuperset([*words([each])] or [each]) for each in own - others)


def _without_constants(side: Side, demands: Iterable[Demand]) -> dict[str, Demand]:
    """The comparisons in which nothing is known of what is expected, by their code."""
    comparing = (each for each in demands if each.matcher in ("==", ">=", "<="))
    vague = (each for each in comparing if not any(re.search(r"\w", value) for value in each.values))
    return {side.snapshot.quote(each.at): each for each in vague}


def _has_result(side: Side, demand: Demand) -> bool:
    """Whether the operand without constants is a result. Otherwise the constants may be the product's input."""
    own = list(f.walk(side.test.own.node))
    local = {name.id for node in own if isinstance(node, f.Assign | f.Param) for name in names_in(node.target)}

    def reads_local(operand: f.Node) -> bool:
        targets = (node.target for node in f.walk(operand) if isinstance(node, f.Attr | f.Index))
        return any(isinstance(each, f.Name) and each.id in local for each in targets)

    if reading := list(filter(reads_local, demand.operands)):
        return not literals(*reading)
    return any(not demand.at.holds(step.at) for step in side.linked.timeline.origins(demand.check))

"""Whether a double that was handed to the product may have missed every drive.

The product may keep it anywhere, so this never proves that it did.
"""

from __future__ import annotations

from collections.abc import Collection

from auditor.linker.models.changes import Refilled
from auditor.model.timeline import Called, Mocked, Step


def may_miss(mock: Mocked, steps: list[Step], drives: Collection[Step], sure: Collection[Step]) -> bool:
    """`drives` are the steps that may drive the product, and `sure` those that certainly do."""
    later = steps[steps.index(mock) + 1 :]
    coming = [step for step in later if step in sure]
    if not coming:
        is_acted_on = any(step in drives or type(step) is Called for step in later if step.phase != "clean-up")
        return bool(sure) and mock.is_assigned and not is_acted_on
    for step in later[: later.index(coming[0])]:
        if isinstance(step, Refilled) and (step.type in mock.symbols or step.type.name == mock.name):
            return True
    return _is_in_another(mock, later, coming)


def _is_in_another(mock: Mocked, later: list[Step], drives: list[Step]) -> bool:
    """Whether nothing uses the object that was built around the double, while another of its type is driven."""
    holder = mock.holder
    if holder is None or holder.symbol is None or any(holder in step.sources for step in later):
        return False
    kind = holder.symbol
    return all(
        type(step) is Called and (step.symbol.path, step.symbol.root) == (kind.path, kind.root) for step in drives
    )

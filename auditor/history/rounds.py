"""Rounds of attack and defence: RED commits, and the GREEN ones that answer them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from auditor.comparison.message import MESSAGE, Phase
from auditor.history.intents import Attack
from auditor.model.findings import Finding, Place


@dataclass(slots=True)
class Round:
    """GREEN commits that answer no RED one share a row with no `number`, since they are no round."""

    number: int | None
    red: list[str] = field(default_factory=list)
    green: list[str] = field(default_factory=list)
    attacks: list[Attack] = field(default_factory=list)
    defence: dict[str, None] = field(default_factory=dict)


def record(rounds: list[Round], commit: str, phase: Phase, attacks: Iterable[Attack], files: Iterable[str]) -> None:
    """Add a commit to the last round, or open the next one with it."""
    if not rounds or (phase == "RED" and rounds[-1].green):
        rounds.append(Round(1 + sum(bool(each.red) for each in rounds) if phase == "RED" else None))
    if phase == "RED":
        rounds[-1].red.append(commit)
        rounds[-1].attacks += attacks
    else:
        rounds[-1].green.append(commit)
        rounds[-1].defence |= dict.fromkeys(files)


def too_many_rounds(rounds: Sequence[Round], limit: int) -> Finding | None:
    """It stands on the message of the commit that completes the first round too many."""
    completed = [each for each in rounds if each.red and each.green]
    if len(completed) <= limit:
        return None
    message = f"the range has {len(completed)} RED-to-GREEN rounds, and `max-rounds` is {limit}"
    return Finding("too-many-rounds", "advisory", Place(MESSAGE, 1), message, commit=completed[limit].green[0])

"""One commit, judged in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from auditor.comparison.repository import Commit, Step
from auditor.comparison.snapshot import Snapshots
from auditor.engine.pipeline import Engine
from auditor.engine.tree import MemoryTree
from auditor.history.commits import History, chosen_rules
from auditor.model.findings import Finding

_NEXT_COMMIT = "\n---\n"


def audit_pair(
    before: Mapping[str, bytes], after: Mapping[str, bytes], message: str, select: Sequence[str]
) -> list[Finding]:
    """The findings of the commit that turns `before` into `after`, under the config in `after`.

    Lines of `---` in `message` set off the messages of further commits, which change nothing. Rounds need those.
    """
    old, new = MemoryTree(before), MemoryTree(after)
    snapshots = Snapshots(Engine(Path(), cache=False))
    config = snapshots.of(new).config
    review = History(snapshots, config, chosen_rules(config, select), new, ())
    step = Step(old, new, {path for path in {*old.paths, *new.paths} if before.get(path) != after.get(path)})
    for number, text in enumerate(message.split(_NEXT_COMMIT), 1):
        review.add(Commit(f"commit {number}", text, [step if number == 1 else Step(new, new, set())]))
    return [shown.finding for shown in review.finish().shown]

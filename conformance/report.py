"""The result of a series, as text and as projects to inspect."""

import shutil
from pathlib import Path

from conformance.judging import KINDS, UNCERTAIN
from conformance.recipes import spell
from conformance.series import Cause, Trial

MOST_UNCERTAIN = 0.10


def count(trials: list[Trial], kind: str) -> int:
    return sum(any(found.kind == kind for found in trial.disagreements) for trial in trials)


def passes(trials: list[Trial]) -> bool:
    wrong = any(count(trials, kind) for kind in KINDS if kind != UNCERTAIN)
    return not wrong and count(trials, UNCERTAIN) <= MOST_UNCERTAIN * len(trials)


def table(trials: list[Trial]) -> list[str]:
    """How many projects show each kind of disagreement."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.language, []).append(trial)
    heads = ["projects", "tests", *KINDS]
    lines = [f"{'':10}  {'  '.join(heads)}"]
    for name, group in (groups | {"all": trials}).items():
        cells = [len(group), sum(len(trial.project.tests) for trial in group), *(count(group, kind) for kind in KINDS)]
        row = "  ".join(f"{cell:>{len(head)}}" for cell, head in zip(cells, heads, strict=True))
        lines.append(f"{name:10}  {row} ({count(group, UNCERTAIN) / len(group):.1%})")
    return lines


def listing(causes: list[Cause]) -> list[str]:
    lines, heading = [], None
    for cause in sorted(causes, key=_order):
        if cause.symptom != heading:
            heading = cause.symptom
            lines += ["", ": ".join(heading)]
        lines.append(f"{len(cause.trials):5}  {cause.smallest.language} {spell(cause.smallest.recipe)}")
    return lines


def keep(trial: Trial, folder: Path) -> Path:
    """Write the project below the folder, with a note of its command, what ran and what was wrong."""
    place = folder / "+".join([trial.language, *spell(trial.recipe).split()])
    shutil.rmtree(place, ignore_errors=True)
    trial.project.write(place)
    notes = [
        f"R-{number}: runs of the product {trial.seen.drives[number]}, of the real component {trial.seen.real[number]}"
        for number in trial.project.tests
    ]
    notes += [f"{found.kind}: {found.what}: {found.detail}" for found in trial.disagreements]
    (place / "RESULT.txt").write_text("\n".join([f"$ {trial.project.command}", *notes, ""]), encoding="utf-8")
    return place


def _order(cause: Cause) -> tuple[int, str, str, int, str]:
    kind, what = cause.symptom
    return KINDS.index(kind), what, cause.smallest.language, -len(cause.trials), spell(cause.smallest.recipe)

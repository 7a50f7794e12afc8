"""Judge many projects, and trace each disagreement to the fewest parts that still show it."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance.judging import Disagreement, judge
from conformance.project import Project
from conformance.recipes import Recipe, build
from conformance.runners import Observation, observe

_judged: dict[str, tuple[Observation, list[Disagreement]]] = {}


@dataclass(frozen=True)
class Trial:
    language: str
    recipe: Recipe
    project: Project
    seen: Observation
    disagreements: list[Disagreement]

    def showing(self, symptom: tuple[str, str]) -> list[Disagreement]:
        return [found for found in self.disagreements if found.symptom == symptom]


@dataclass
class Cause:
    symptom: tuple[str, str]
    smallest: Trial
    trials: list[Trial]


def run_series(recipes: Sequence[tuple[str, Recipe]], jobs: int, shrink: bool) -> tuple[list[Trial], list[Cause]]:
    with (
        TemporaryDirectory(prefix="conformance-") as scratch,
        ProcessPoolExecutor(jobs, get_context("fork")) as pool,
    ):
        trials = [trial for trial in pool.map(partial(_try, Path(scratch)), *zip(*recipes, strict=True)) if trial]
        alike: dict[tuple[str, tuple[str, str]], list[Trial]] = {}
        for trial in trials:
            for symptom in dict.fromkeys(found.symptom for found in trial.disagreements):
                alike.setdefault((trial.language, symptom), []).append(trial)
        symptoms = [symptom for _, symptom in alike]
        causes = pool.map(partial(_causes, Path(scratch), shrink), symptoms, alike.values())
        return trials, [cause for some in causes for cause in some]


def _try(scratch: Path, language: str, recipe: Recipe) -> Trial | None:
    project = build(language, recipe)
    if project is None:
        return None
    if project.digest not in _judged:
        own = scratch.resolve() / str(os.getpid())
        own.mkdir(exist_ok=True)
        seen = observe(project, own)
        _judged[project.digest] = seen, judge(project, seen, own)
    return Trial(language, recipe, project, *_judged[project.digest])


def _causes(scratch: Path, shrink: bool, symptom: tuple[str, str], trials: list[Trial]) -> list[Cause]:
    """A trial that has all the parts of a known cause is counted under it, without being shrunk itself."""
    causes: list[Cause] = []
    for trial in trials:
        cause = next((cause for cause in causes if cause.smallest.recipe.items() <= trial.recipe.items()), None)
        if cause is None:
            smallest = _shrink(scratch, trial, symptom) if shrink else trial
            cause = Cause(symptom, smallest, [])
            causes.append(cause)
        cause.trials.append(trial)
    return causes


def _shrink(scratch: Path, trial: Trial, symptom: tuple[str, str]) -> Trial:
    """Try each part alone, which is the usual answer and is soon cached, and then each recipe with one part less."""
    alone = [{dimension: name} for dimension, name in trial.recipe.items() if len(trial.recipe) > 1]
    less = [{other: name for other, name in trial.recipe.items() if other != dropped} for dropped in trial.recipe]
    for recipe in [*alone, *less]:
        smaller = _try(scratch, trial.language, recipe)
        if smaller and smaller.showing(symptom):
            return _shrink(scratch, smaller, symptom)
    return trial

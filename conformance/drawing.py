"""A series of recipes from a seed."""

import random
from collections import Counter
from collections.abc import Iterator

from conformance.project import Project
from conformance.recipes import Recipe, build, load

_CHANCE_OF_A_DIMENSION = 0.8
_MOST_REPEATS = 1000


def draw(language: str, seed: int) -> Iterator[Recipe]:
    """Recipes of projects that all differ. Each has the part least used so far, so a short series meets every part."""
    chance = random.Random(f"{language} {seed}")
    dimensions = {name: [part for part in parts if part != "none"] for name, parts in load(language).dimensions.items()}
    choices = [(dimension, name) for dimension, names in dimensions.items() for name in names]
    chance.shuffle(choices)
    uses: Counter[tuple[str, str]] = Counter()
    seen: set[str] = set()
    repeats = 0
    while repeats < _MOST_REPEATS:
        recipe, project = _around(language, min(choices, key=uses.__getitem__), chance.sample(choices, len(choices)))
        for dimension in chance.sample(list(dimensions), len(dimensions)):
            if dimension in recipe or chance.random() > _CHANCE_OF_A_DIMENSION:
                continue
            for name in chance.sample(dimensions[dimension], len(dimensions[dimension])):
                if larger := build(language, recipe | {dimension: name}):
                    recipe[dimension], project = name, larger
                    break
        uses.update(recipe.items())
        if project.digest in seen:
            repeats += 1
        else:
            repeats = 0
            seen.add(project.digest)
            yield recipe
    raise ValueError(f"the parts of {language} make only about {len(seen)} different projects")


def _around(language: str, choice: tuple[str, str], others: list[tuple[str, str]]) -> tuple[dict[str, str], Project]:
    """A recipe of that part alone or, if no plain parts fit it, with the first of the others that does."""
    for other in [choice, *others]:
        recipe = dict([other, choice])
        if project := build(language, recipe):
            return recipe, project
    raise ValueError(f"no parts of {language} fit {'='.join(choice)}")

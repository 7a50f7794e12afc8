"""`python -m conformance`."""

import argparse
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path

from conformance import report
from conformance.drawing import draw
from conformance.judging import INVALID
from conformance.recipes import LANGUAGES, Recipe, build, load, spell
from conformance.runners import NODE_MODULES, MissingRunner, versions
from conformance.series import run_series

# Of a series. Python and TypeScript have the most parts.
_SHARES = {"python": 9, "typescript": 5, "go": 3, "rust": 3}
_EXAMPLES = """\
examples:
  python -m conformance --count 2000
  python -m conformance --language go --count 30 --seed 7
  python -m conformance --language python --recipe "double=wraps site=fixture"

exit status: 0 agreed, 1 disagreed or left over 10% uncertain, 2 the comparison could not be done"""


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    languages = list(dict.fromkeys(args.language or LANGUAGES))
    if min(args.count, args.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    if args.recipe and len(languages) != 1:
        parser.error("--recipe needs one --language")
    try:
        for language in languages:
            print(f"{language}: {versions(language)}")
        if args.recipe:
            recipes = [(languages[0], _read_recipe(languages[0], text)) for text in args.recipe]
        else:
            recipes = _series(languages, args.seed, args.count)
    except (MissingRunner, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    trials, causes = run_series(recipes, args.jobs, shrink=not args.no_shrink)
    print("\n".join([*report.listing(causes), "", *report.table(trials)]))
    kept = [trial for trial in trials if trial.disagreements or args.recipe]
    if kept:
        folder = args.keep or Path(tempfile.mkdtemp(prefix="conformance-kept-"))
        for trial in kept:
            report.keep(trial, folder / "drawn")
        for cause in causes:
            report.keep(cause.smallest, folder / "causes")
        if not (folder / "node_modules").is_symlink():
            (folder / "node_modules").symlink_to(NODE_MODULES)
        print(f"\nThe projects are in {folder}")
    if report.count(trials, INVALID):
        return 2
    return 0 if report.passes(trials) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m conformance",
        description="Runs generated projects under the real test runners, and compares with what `audit` says.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--language", action="append", choices=LANGUAGES, help="only this one; may be repeated")
    parser.add_argument("--seed", type=int, default=1, help="chooses the series (default: 1)")
    parser.add_argument("--count", type=int, default=2000, help="projects in all (default: 2000)")
    parser.add_argument("--recipe", action="append", help="this project in place of a series; may be repeated")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="processes (default: all cores)")
    parser.add_argument("--no-shrink", action="store_true", help="do not look for the smallest project of each cause")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the projects that disagree (default: a new one)")
    return parser


def _series(languages: list[str], seed: int, count: int) -> list[tuple[str, Recipe]]:
    turns = [language for turn in range(max(_SHARES.values())) for language in languages if turn < _SHARES[language]]
    dealt = [turns[index % len(turns)] for index in range(count)]
    return [(name, recipe) for name in languages for recipe in islice(draw(name, seed), dealt.count(name))]


def _read_recipe(language: str, text: str) -> Recipe:
    dimensions = load(language).dimensions
    recipe = {}
    for word in text.replace("+", " ").split():
        dimension, _, name = word.partition("=")
        if name not in dimensions.get(dimension, ()):
            raise ValueError(f"{language} has no part `{word}`; its dimensions are {', '.join(dimensions)}")
        recipe[dimension] = name
    if build(language, recipe) is None:
        raise ValueError(f"these parts do not fit together: {spell(recipe)}")
    return recipe


if __name__ == "__main__":
    sys.exit(main())

"""The oracle itself: it sees what the runners do, and it can tell when `audit` is wrong."""

import json
import subprocess
import sys
from itertools import islice

import pytest

from conformance import judging, series
from conformance.auditing import Audit, Opinion, read
from conformance.drawing import draw
from conformance.judging import FALSE_BLOCK, FALSE_MET, UNCERTAIN, WRONG_LIST, Disagreement, compare
from conformance.recipes import LANGUAGES, build, load
from conformance.runners import observe

RUNNERS = [
    *(("python", {"runner": name}) for name in ("pytest", "unittest")),
    *(("typescript", {"runner": name}) for name in load("typescript").dimensions["runner"]),
    ("go", {}),
    ("rust", {}),
]
# In a process of its own, since pytest must not be forked from pytest.
OBSERVE = """
import json, pathlib, sys
from conformance.recipes import build
from conformance.runners import observe

project = build(*json.loads(sys.argv[1]))
whole, broken = (observe(project, pathlib.Path.cwd(), numbers) for numbers in ([], [102]))
print(json.dumps([whole.green, whole.drives, whole.real, broken.green]))
"""


def opinion(runs=True, through="met", blocking=(), uncertain=()):
    return Opinion(runs, through, frozenset(blocking), frozenset(uncertain))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_series_follows_its_seed_and_meets_every_part(language):
    recipes = list(islice(draw(language, 1), 150))
    assert recipes[:5] == list(islice(draw(language, 1), 5)) != list(islice(draw(language, 2), 5))
    assert len({build(language, recipe).digest for recipe in recipes}) == 150
    parts = {(dimension, name) for dimension, names in load(language).dimensions.items() for name in names}
    assert {name for _, name in parts.difference(*(recipe.items() for recipe in recipes))} == {"none"}


@pytest.mark.parametrize(("language", "recipe"), RUNNERS, ids=[recipe.get("runner", name) for name, recipe in RUNNERS])
def test_a_double_and_a_broken_product_are_seen(need_runners, tmp_path, language, recipe):
    need_runners(language)
    command = [sys.executable, "-c", OBSERVE, json.dumps([language, recipe | {"site": "body"}])]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [True, {"101": 1, "102": 1}, {"102": 1}, False]


@pytest.mark.parametrize(
    ("said", "drives", "real", "kinds"),
    [
        (opinion(), 1, 1, []),
        (opinion(), 1, 0, [FALSE_MET]),
        (opinion(), 2, 1, [FALSE_MET]),
        (opinion(), 0, 0, [WRONG_LIST, FALSE_MET]),
        (opinion(through="broken", blocking=["forbidden-mock"]), 1, 0, []),
        (opinion(through="broken", blocking=["forbidden-mock"]), 1, 1, [FALSE_BLOCK]),
        (opinion(through="not provable", uncertain=["forbidden-mock"]), 1, 1, [UNCERTAIN]),
        (opinion(through="not provable"), 1, 1, [UNCERTAIN]),
        (opinion(runs=False, through="not provable", blocking=["never-run"]), 0, 0, []),
        (opinion(runs=False, through="not provable", blocking=["never-run"]), 1, 1, [WRONG_LIST, FALSE_BLOCK]),
    ],
)
def test_what_counts_as_a_disagreement(said, drives, real, kinds):
    assert [kind for kind, _ in compare(said, drives, real)] == kinds


def test_skipped_and_never_run_tests_do_not_count_as_running():
    def listed(line, claims, skipped=False):
        return {"id": f"at {line}", "name": "twin", "path": "a.py", "line": line, "claims": claims, "skipped": skipped}

    tests = [listed(2, ["R-1"]), listed(6, ["R-2"]), listed(9, ["R-3"], skipped=True), listed(12, [])]
    finding = {"rule": "never-run", "severity": "blocking", "test": "twin", "path": "a.py", "line": 2, "claims": []}
    said = read((1, 2, 3), [finding], tests, [{"id": f"R-{number}", "through": "met"} for number in (1, 2, 3)])
    assert said.opinions == {1: opinion(runs=False, blocking=["never-run"]), 2: opinion(), 3: opinion(runs=False)}
    assert said.strangers == ["at 12"]


@pytest.mark.parametrize(("check", "kinds"), [("constant", []), ("thrown-again", [FALSE_BLOCK])])
def test_a_vacuous_assertion_is_tried_on_a_broken_product(need_runners, tmp_path, monkeypatch, check, kinds):
    need_runners("typescript")
    monkeypatch.setattr(judging, "audit", lambda *_: Audit({103: opinion(blocking=["vacuous-assertion"])}, []))
    project = build("typescript", {"runner": "tape", "check": check})
    assert [found.kind for found in judging.judge(project, observe(project, tmp_path), tmp_path)] == kinds


def test_disagreements_are_traced_to_the_parts_that_cause_them(monkeypatch):
    def judge(project, *_):
        text = "".join(project.files.values())
        return [Disagreement(FALSE_MET, "wrong")] if "Benchmark" in text and "goto" in text else []

    monkeypatch.setattr(series, "observe", lambda *_: None)
    monkeypatch.setattr(series, "judge", judge)
    guilty = {"collection": "benchmark", "check": "after-goto"}
    recipes = [guilty | {"site": "deferred"}, guilty | {"double": "spy"}, {"collection": "benchmark"}]
    _, (cause,) = series.run_series([("go", recipe) for recipe in recipes], jobs=1, shrink=True)
    assert (cause.smallest.recipe, len(cause.trials)) == (guilty, 2)


def test_the_command_audits_a_project_and_keeps_it(need_runners, tmp_path):
    need_runners("python")
    options = ["--language", "python", "--recipe", "site=with check=tuple", "--keep", tmp_path]
    result = subprocess.run([sys.executable, "-m", "conformance", *options], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    note = (tmp_path / "drawn/python+check=tuple+site=with/RESULT.txt").read_text()
    assert "R-101: runs of the product 1, of the real component 0" in note

"""Mutants are valid code to the languages' own parsers, and edits survive being written down."""

import ast
import shutil
import subprocess
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.engine.pipeline import Engine
from auditor.model.report import Request
from auditor.mutation import crowds, edits
from auditor.mutation.campaign import Campaign
from auditor.mutation.edits import Hunk
from auditor.mutation.trial import Bench
from auditor.resources import data_folder

PARSERS = {
    "typescript": ["node", "--input-type=module", "--check"],
    "go": ["gofmt", "-e"],
    "rust": ["rustfmt", "--edition", "2021", "--emit", "stdout"],
}
LINES = st.lists(st.sampled_from(["a\n", "b\n", "}\n", "\n", "c\r\n"]), max_size=12)


@cache
def campaign(language):
    engine = Engine(data_folder("fixtures") / language / "clean", cache=False, jobs=1)
    bench = Bench(engine, engine.run(Request()))
    return bench, Campaign(bench, 5).run(24)


def texts(language):
    bench, outcomes = campaign(language)
    for outcome in outcomes:
        for path in {hunk.path for hunk in outcome.mutant.edit}:
            hunks = [hunk for hunk in outcome.mutant.edit if hunk.path == path]
            yield "".join(edits.applied(hunks, bench.lines(path)))


def test_python_mutants_parse():
    trees = [ast.parse(text) for text in texts("python")]

    assert len(trees) >= 24


@pytest.mark.parametrize("language", PARSERS)
def test_other_mutants_parse(language):
    command = PARSERS[language]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    for text in texts(language):
        result = subprocess.run(command, input=text, capture_output=True, text=True)

        assert result.returncode == 0, text + result.stderr


@pytest.mark.parametrize("language", ["python", *PARSERS])
def test_sharing_a_run_changes_no_outcome(language):
    bench, outcomes = campaign(language)

    for outcome in outcomes:
        alone = bench.try_out(outcome.mutant)

        assert outcome == (alone._replace(actual=outcome.actual) if alone.kind == "caught" else alone)


def test_a_crowd_shares_a_file_and_catches_only_what_is_found_on_each_line(monkeypatch):
    bench, outcomes = campaign("python")
    caught = [each.mutant for each in outcomes if each.kind == "caught"]
    astray = caught[0]._replace(expected=caught[0].expected._replace(rule="source-read"))
    runs, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda *given: runs.append(given) or run(*given))

    assert {each.kind for each in bench.try_all(caught)} == {"caught"}
    assert len(runs) < max(Counter(mutant.file for mutant in caught).values())
    assert [each.kind for each in bench.try_all([caught[1], astray])] == ["caught", "blind-spot"]


def test_merged_edits_tell_where_each_ones_lines_went():
    first = [Hunk("file", 1, (), ("use a",)), Hunk("file", 3, ("three",), ("A", "AA"))]
    second = [Hunk("file", 1, (), ("use b",)), Hunk("file", 2, ("two",), ())]

    lines, numbers = crowds.merged([first, second], ["one", "two", "three"])

    assert lines == ["use a", "use b", "one", "A", "AA"]
    assert numbers == [[1, 3, 0, 4, 5], [2, 3, 0]]
    assert not crowds.clash(first, second)
    assert crowds.clash(first, [Hunk("file", 2, ("two", "three"), ())])


def test_a_finding_that_is_elsewhere_or_of_another_rule_catches_nothing():
    bench, outcomes = campaign("python")
    mutant = next(each.mutant for each in outcomes if each.mutant.operator == "unknown-claim")
    first_line = bench.lines(mutant.file)[0].strip()

    for expected in (mutant.expected._replace(line=1, text=first_line), mutant.expected._replace(rule="source-read")):
        assert bench.try_out(mutant._replace(expected=expected)).kind == "blind-spot"


@settings(derandomize=True, database=None, deadline=None)
@given(LINES, LINES)
def test_hunks_turn_the_old_text_into_the_new(old, new):
    hunks = list(edits.hunks_between("file", old, new))

    assert edits.anchored(hunks, old) == hunks
    assert edits.applied(hunks, old) == new

"""A helper's summary stands for following it, and nothing can tell the two apart.

A file in `scenes/` holds support code, a `head` for test files, a `test` to put steps in, and groups of steps. The
steps of a group call a helper in ways that differ in one thing. Each is run in enough tests to be summarised before the
next is tried, and all that those tests leave behind must be what following every helper leaves. A step ends in `once`
if by then it is served by summaries alone.
"""

import math
import os
import random
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from auditor.linker.summaries import inputs, shelf, summary
from graphs import Graph

from auditor.languages.base import HOLE
from auditor.linker import entering
from auditor.model.timeline import Requested

HERE = Path(__file__).parent
TEST_FILES = {
    "python": "tests/integration/test_{}.py",
    "typescript": "tests/integration/{}.test.ts",
    "go": "e2e/{}_test.go",
    "rust": "tests/{}.rs",
}
ONCE = "  once"


def sections(text, mark):
    first, *rest = re.split(rf"^{mark} (.+)\n", text, flags=re.MULTILINE)
    return first, dict(zip(rest[::2], rest[1::2], strict=True))


class Scene:
    def __init__(self, language):
        support, groups = sections((HERE / "scenes" / f"{language}.txt").read_text("utf-8"), "==")
        self.groups = {title: text.strip().splitlines() for title, text in groups.items()}
        project = (HERE / "traces" / language / "project.txt").read_text("utf-8")
        self.files = sections(project, "--")[1] | sections(support, "--")[1]
        self._head, self._test, self._language = self.files.pop("head"), self.files.pop("test"), language

    def suite(self, tests):
        """A file for each list of steps. A `¶` in a step starts a line."""
        files = {}
        for number, steps in enumerate(tests):
            body = "\n".join(step.removesuffix(ONCE) for step in steps).replace(" ¶ ", "\n").replace("\n", "\n    ")
            text = self._head + self._test.replace("NAME", f"N{number}").replace("STEPS", body)
            files[TEST_FILES[self._language].format(f"n{number}")] = text
        return files


@pytest.fixture
def followed(monkeypatch):
    """How often each helper has been followed, by its label."""
    counts, follow = Counter(), entering._follow

    def counting(m, frame, *rest):
        if m.run.in_test and frame.parent is not None and not m.run.probing:
            counts[frame.label] += 1
        return follow(m, frame, *rest)

    monkeypatch.setattr(entering, "_follow", counting)
    return counts


def plain(linker):
    linker.machine.shelf.call = lambda m, given, manner, follow: follow()
    return linker


def outcome(linker, path):
    linked = linker.link_file(path)
    assert linked.tests and not linker.project.problem(path)
    imports = [(each.at, each.brings, each.users) for each in linked.imports]
    return [Graph(test.run).rows for test in linked.tests], imports, linked.reached, linked.needs


def every_group():
    for language in TEST_FILES:
        for title in Scene(language).groups:
            yield pytest.param(language, title, id="/".join([language, "-".join(re.findall(r"\w+", title.lower()))]))


@pytest.mark.parametrize(("language", "title"), list(every_group()))
def test_a_summary_stands_only_for_calls_that_are_alike(link, followed, monkeypatch, language, title):
    monkeypatch.setattr(shelf, "_ALLOWANCE", math.inf)
    scene = Scene(language)
    for order in (scene.groups[title], scene.groups[title][::-1]):
        steps = [step for step in order for _ in range(4)]
        suite = scene.suite([step] for step in steps)
        linker, oracle = link(scene.files | suite), plain(link(scene.files | suite))
        for number, (path, step) in enumerate(zip(suite, steps, strict=True)):
            expected = outcome(oracle, path)
            assert followed, f"no helper is called: {step}"
            followed.clear()
            assert outcome(linker, path) == expected, step
            if number % 4 == 3:
                assert bool(followed) != step.endswith(ONCE), (step, followed)
            followed.clear()


@pytest.mark.parametrize("language", TEST_FILES)
def test_summaries_change_nothing_in_any_mix_of_steps(link, language):
    scene, chance = Scene(language), random.Random(11)
    groups = list(scene.groups.values())
    tests = []
    for _ in range(6):
        steps = [step for group in chance.sample(groups, 2) for step in group]
        tests += [chance.choices(steps, k=chance.randint(1, 4)) for _ in range(6)]
    suite = scene.suite(tests)
    linker, oracle = link(scene.files | suite), plain(link(scene.files | suite))
    for path, steps in zip(suite, tests, strict=True):
        assert outcome(linker, path) == outcome(oracle, path), steps


STATEMENTS = (
    "CALL",
    "x = CALL",
    "assert CALL == VALUE",
    "if VALUE: x = CALL",
    "if x == 'a': return CALL",
    "if not VALUE: pytest.fail('no')",
    "for _ in VALUE: CALL",
    "try: assert CALL\n    except AssertionError: pass",
    "with pytest.raises(KeyError): CALL",
    "x = client.get(VALUE)",
    "subprocess.run(['shop', VALUE], check=True)",
    "fee(VALUE)",
    "x()",
    "x['k'] = VALUE",
    "STATE['k'] = VALUE",
)
VALUES = (
    "x",
    "x",
    "'a'",
    "'/b'",
    "x['k']",
    "x.status_code",
    "STATE",
    "STATE['k']",
    "{'k': x}",
    "[x]",
    "(lambda: CALL)",
)
HEAD = "import pytest, subprocess\nfrom starlette.testclient import TestClient\nfrom shop.fees import fee\n"


def tangle(chance, helpers=6):
    """Helpers that call one another at random, and tests of them. Each test file has a helper that the next uses."""

    def body(count):
        text = "".join(f"    {each}\n" for each in chance.choices(STATEMENTS, k=count))
        while "CALL" in text or "VALUE" in text:
            text = text.replace("CALL", f"h{chance.randrange(helpers)}(VALUE)", 1)
            text = text.replace("VALUE", chance.choice(VALUES), 1)
        return text

    aid = HEAD + "from shop.web import app\nclient = TestClient(app)\nSTATE = {}\n"
    aid += "".join(f"def h{n}(x):\n{body(chance.randint(2, 4))}    return x\n" for n in range(helpers))
    steps = [body(1) for _ in range(5)]
    suite = {}
    for n in range(3):
        text = f"from tests.aid import *\nfrom tests.integration.test_{(n + 1) % 3} import own{(n + 1) % 3} as other\n"
        text += f"def own{n}(x):\n{body(2)}    if x == 'never': import shop.models\n"
        for test in range(5):
            chosen = chance.choices([*steps, f"    own{n}('a')\n", "    other('a')\n"], k=3)
            text += f"def test_{test}(x):\n{''.join(chosen)}"
        suite[TEST_FILES["python"].format(n)] = text
    return {"tests/aid.py": aid}, suite


@pytest.mark.parametrize("seed", range(int(os.environ.get("AUDIT_TEST_SEEDS", "8"))), ids="tangle/{}".format)
def test_summaries_change_nothing_among_cycles_and_at_the_limits(link, monkeypatch, seed):
    monkeypatch.setattr(shelf, "_ALLOWANCE", math.inf)
    for module in (entering, summary):
        monkeypatch.setattr(module, "MAX_CONTEXTS", 3)
        monkeypatch.setattr(module, "MAX_CALLS", 6)
    monkeypatch.setattr(entering, "MAX_FRESH_STEPS", 20)
    support, suite = tangle(random.Random(seed))
    files = Scene("python").files | support | suite
    linker, oracle = link(files), plain(link(files))
    for path in suite:
        assert outcome(linker, path) == outcome(oracle, path), path


def test_counts_are_alike_when_every_further_call_is_treated_alike(monkeypatch):
    monkeypatch.setattr(summary, "MAX_CONTEXTS", 4)
    monkeypatch.setattr(summary, "MAX_CALLS", 9)
    for count, recorded, calls in product(range(13), range(13), range(1, 7)):
        sides = [[(n > 4, n > 9) for n in range(start + 1, start + calls + 1)] for start in (count, recorded)]
        assert summary._meets_limits_alike(count, recorded, calls) == (sides[0] == sides[1]), (count, recorded, calls)


def follows(link, followed, support, steps, per_file=1):
    """Link a Python test for each step, and give how often each helper was followed."""
    scene = Scene("python")
    tests = [f"def test_{number}():\n    {step}\n" for number, step in enumerate(steps)]
    suite = {
        TEST_FILES["python"].format(start): "from tests.aid import *\n" + "".join(tests[start : start + per_file])
        for start in range(0, len(tests), per_file)
    }
    linker = link(scene.files | suite | {"tests/aid.py": "from shop.fees import fee\n" + support})
    assert {test.verdict for path in suite for test in linker.link_file(path).tests} == {"bypass"}
    return followed


def test_the_work_does_not_grow_with_the_number_of_tests(link, followed):
    chain = "".join(f"def h{n}(x):\n    return h{n + 1}(x)\n" for n in range(50)) + "def h50(x):\n    return fee(x)\n"
    counts = follows(link, followed, chain, ["assert h0('a')"] * 30, per_file=3)
    assert counts == {f"h{n}": 2 for n in range(51)}


def test_a_function_that_is_given_ever_new_values_is_seldom_looked_up(link, followed, monkeypatch):
    looks = []
    monkeypatch.setattr(shelf, "Inputs", lambda *given: looks.append(1) or inputs.Inputs(*given))
    support = "def h(x):\n    fee(1)\n    fee(2)\n    fee(3)\n    fee(x)\n"
    assert follows(link, followed, support, [f"h({n})" for n in range(100)], per_file=100) == {"h": 100}
    assert len(looks) == 14


def test_a_helper_whose_credit_is_spent_gets_its_summary_in_the_end(link, followed):
    steps = [f"h({n})" for n in range(13)] + ["h('same')"] * 200
    support = "def h(x):\n    fee(1)\n    fee(2)\n    fee(3)\n    fee(x)\n"
    assert follows(link, followed, support, steps, per_file=300) == {"h": 91}


@pytest.mark.parametrize(("size", "times"), [(380, 2), (400, 4)])
@pytest.mark.parametrize("step", ["h(LIST)", "h({'k': LIST})"])
def test_a_call_with_too_much_to_describe_is_followed(link, followed, step, size, times):
    steps = [step.replace("LIST", str([0] * size))] * 4
    assert follows(link, followed, "def h(x):\n    fee(x)\n    fee(x)\n    fee(x)\n", steps) == {"h": times}


def test_a_full_shelf_is_emptied(link, followed, monkeypatch):
    monkeypatch.setattr(shelf, "MAX_SHAPES", 1)
    assert follows(link, followed, "def h(x):\n    fee(x)\n", ["h(1)"] * 3 + ["h(2)", "h(1)"]) == {"h": 4}


def test_only_the_latest_variants_are_kept(link, followed, monkeypatch):
    monkeypatch.setattr(shelf, "_ALLOWANCE", math.inf)
    steps = [f"h({{'k': {n}}})" for n in (0, 0, 1, 2, 3, 0, 4, 1, 0)]
    assert follows(link, followed, "def h(x):\n    fee(x['k'])\n", steps) == {"h": 7}


@pytest.mark.parametrize("is_summarised", [True, False])
def test_a_long_test_keeps_its_arguments_for_a_thousand_statements(link, is_summarised):
    support = "import httpx\ndef get(url):\n    httpx.get(url)\ndef pause():\n" + "    httpx.wait()\n" * 90
    test = "from tests.aid import *\ndef test_it():\n" + "    pause()\n" * 9 + "    get('/a')\n" * 120
    path = TEST_FILES["python"].format("long")
    linker = link(Scene("python").files | {"tests/aid.py": support, path: test})
    (found,) = (linker if is_summarised else plain(linker)).link_file(path).tests
    fresh = 1000 - (9 + 120) - 9 * 90
    assert [each.urls for each in found.did(Requested)] == [("/a",)] * (fresh + 39) + [(HOLE,)]

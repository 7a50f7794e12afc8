"""What the linker makes of a file does not depend on which files it has linked before.

A file in `scenes/` holds support code, a `head` for test files, a `test` to put steps in, and groups of steps. The
steps of a group call a helper in ways that differ in one thing.
"""

import random
import re
from pathlib import Path

import pytest
from tracing import Trace

from auditor.languages.base import HOLE
from auditor.model.timeline import Gap, Requested

HERE = Path(__file__).parent
TEST_FILES = {
    "python": "tests/integration/test_{}.py",
    "typescript": "tests/integration/{}.test.ts",
    "go": "e2e/{}_test.go",
    "rust": "tests/{}.rs",
}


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
            body = "\n".join(steps).replace(" ¶ ", "\n").replace("\n", "\n    ")
            text = self._head + self._test.replace("NAME", f"N{number}").replace("STEPS", body)
            files[TEST_FILES[self._language].format(f"n{number}")] = text
        return files


def outcome(linker, path):
    linked = linker.link_file(path)
    assert linked.tests and not linker.project.problem(path)
    return Trace(linked, ()).lines


@pytest.mark.parametrize("language", TEST_FILES)
def test_the_order_of_files_changes_nothing(link, language):
    scene, chance = Scene(language), random.Random(11)
    tests = [[step] for group in scene.groups.values() for step in group]
    tests += [chance.choices(group, k=3) for group in scene.groups.values()]
    suite = scene.suite(tests)
    forwards, backwards = link(scene.files | suite), link(scene.files | suite)

    expected = {path: outcome(forwards, path) for path in suite}
    assert {path: outcome(backwards, path) for path in reversed(suite)} == expected


def test_a_long_test_keeps_its_arguments_for_a_thousand_statements_and_then_says_so(link):
    support = "import httpx\ndef get(url):\n    httpx.get(url)\ndef pause():\n" + "    httpx.wait()\n" * 90
    test = "from tests.aid import *\ndef test_it():\n" + "    pause()\n" * 9 + "    get('/a')\n" * 120
    path = TEST_FILES["python"].format("long")
    (found,) = link(Scene("python").files | {"tests/aid.py": support, path: test}).link_file(path).tests

    fresh = 1000 - (9 + 120) - 9 * 90
    assert [each.urls for each in found.timeline.did(Requested)] == [("/a",)] * (fresh + 39) + [(HOLE,)]
    assert [gap.hides for gap in found.timeline.did(Gap)] == [("arguments",)]

"""The files that are chosen without linking hold all that linking shows to depend on a file."""

from pathlib import Path
from posixpath import dirname

import pytest

from auditor.engine.affected import Dependents
from auditor.engine.audits import audit_file
from auditor.engine.pipeline import Engine
from auditor.engine.tree import MemoryTree
from auditor.mutation import fixtures

FIXTURES = Path(__file__).parents[3] / "fixtures"


def linker_of(files):
    return Engine(Path(), cache=False).version(MemoryTree(files)).linker


def may_see(user, path):
    """A result needs all the files of a Go package that it imports, although that is built without its tests."""
    return not path.endswith("_test.go") or dirname(user) == dirname(path)


@pytest.mark.parametrize("language", ["python", "typescript", "go", "rust"])
def test_no_user_of_a_file_is_missed(language):
    missed, narrowed = [], 0
    for case in (case for case in fixtures.load(FIXTURES / language) if len(case.own) > 1):
        linker = linker_of(case.files)
        dependents = Dependents(linker.layout)
        needs = {path: audit_file(linker, path).needs for path in dependents.candidates}
        for path in linker.project.code:
            if (found := dependents.of([path])) is not None:
                narrowed += not found >= needs.keys()
                users = [user for user in needs.keys() - found if path in needs[user] and may_see(user, path)]
                missed += [(case.name, path, user) for user in users]
    assert missed == []
    assert narrowed


def test_each_way_to_spell_a_python_import():
    users = {
        "tests/test_plain.py": "import tests.kit.clay",
        "tests/test_listed.py": "from tests.kit import (\n    glaze,  # (from the shop)\n    clay as c,\n)",
        "tests/test_continued.py": "from tests.kit import glaze, \\\n    clay",
        "tests/kit/test_relative.py": "from . import clay",
        "tests/kit/test_dotted.py": "from .clay import lump",
        "tests/test_patched.py": "from unittest.mock import patch\npatch('tests.kit.clay.lump')",
        "tests/test_computed.py": "from importlib import import_module\nK = 'tests.kit'\nimport_module(f'{K}.clay')",
        "tests/test_started.py": "import subprocess\nsubprocess.run(['python', 'tests/kit/clay.py'])",
        "tests/test_second_hand.py": "from tests.test_plain import *",
    }
    others = {"tests/test_prose.py": "# Some clay from the kit.\nimport shop.clay", "tests/kit/glaze.py": ""}
    files = {**users, **others, "tests/kit/clay.py": "", "tests/__init__.py": "", "tests/kit/__init__.py": ""}
    layout = linker_of({path: text.encode() for path, text in files.items()}).layout
    assert Dependents(layout).of(["tests/kit/clay.py"]) == {*users, "tests/kit/clay.py"}

"""pytest's choice of config and support, and where build backends install a folder."""

import pytest
from in_memory import resolver_of

from auditor.languages.base import Hook
from auditor.languages.python import LANGUAGE

TEST = "tests/e2e/test_a.py"
SAMPLE = "tests/e2e/apps/test_b.py"


def resolver(files):
    return resolver_of(LANGUAGE, dict.fromkeys([TEST, "a.py", "b.py", "c.py"], "") | files)


def ini(text):
    return {"pytest.ini": f"[pytest]\n{text}"}


LOADED = [
    ({"conftest.py": "", "tests/conftest.py": "", "tests/tox.ini": "[pytest]"}, ["tests/conftest.py"]),
    ({"conftest.py": "", "tests/tox.ini": "[tox]", "tests/pyproject.toml": ""} | ini(""), ["conftest.py"]),
    ({"conftest.py": "", "tests/conftest.py": ""} | ini("addopts = --confcutdir=tests"), ["tests/conftest.py"]),
    ({"conftest.py": ""} | ini("addopts = --noconftest"), []),
    (ini("addopts = -pa -p b") | {"a.py": "pytest_plugins = 'c'"}, ["b.py", "c.py", "a.py"]),
    (ini("addopts = -p no:b") | {"conftest.py": "pytest_plugins = 'a,b'"}, ["conftest.py", "a.py"]),
    (
        {"conftest.py": "MORE = ['b']\npytest_plugins = ['a', *MORE]", TEST: "pytest_plugins = ('c',)"},
        ["c.py", "conftest.py", "b.py", "a.py"],
    ),
    ({"tests/conftest.py": "", TEST: "pytest_plugins = 'c'"} | ini(""), ["tests/conftest.py", "c.py"]),
    ({"pytest.ini": "", "setup.cfg": "[tool:pytest]\naddopts = -p a"}, []),
    ({"pyproject.toml": "tool.pytest.addopts = ['-p', 'a']", "tox.ini": "[pytest]\naddopts = -p b"}, ["a.py"]),
]


@pytest.mark.parametrize(("files", "loaded"), LOADED)
def test_support_comes_in_the_order_in_which_its_fixtures_win(files, loaded):
    project = resolver(files)
    assert project.ambient(TEST) == loaded
    assert project.doubtful_support(TEST) == []


def test_entry_points_are_plugins_unless_blocked():
    files = {"setup.cfg": "[options]\n[options.entry_points]\npytest11 =\n  mine = a"}
    assert resolver(files).ambient(TEST) == ["a.py"]
    assert resolver(files | ini("addopts = -p no:mine")).ambient(TEST) == []


def test_support_that_depends_on_the_machine_or_the_working_folder_is_doubtful():
    conftest = "pytest_plugins = ['a']\nif OFFLINE:\n  pytest_plugins.append('b')"
    assert resolver({"conftest.py": conftest}).doubtful_support(TEST) == ["b.py"]
    assert resolver({"conftest.py": "", "tests/pyproject.toml": ""}).doubtful_support(TEST) == ["conftest.py"]


def test_hooks_are_called_by_the_kind_of_file():
    text = "def setup_module(): pass\ndef setup_function(): pass\ndef pytest_configure(): pass"
    assert resolver({"conftest.py": text, "tests/__init__.py": text}).hooks(TEST) == [
        Hook("conftest.py", ("pytest_configure",)),
        Hook("tests/__init__.py", ("setup_module",)),
    ]


def test_names_and_fixtures_of_the_config():
    project = resolver(ini("python_functions = should_ '*_works'\nusefixtures = db\n  clock"))
    assert project.used_fixtures(TEST) == ["db", "clock"]
    names = ("test_a", "should_a", "a_works")
    assert [project.passes_over(TEST, name, False) for name in names] == [True, False, False]
    assert not project.passes_over(TEST, "TestA", True)


IGNORED = [
    (ini("norecursedirs = e2e/ap*"), True),
    (ini("addopts = --ignore tests/e2e/apps"), True),
    (ini("addopts = --ignore-glob=*_b.py"), True),
    ({"conftest.py": "collect_ignore = ['tests/e2e/apps']"}, True),
    ({"conftest.py": "collect_ignore = ['tests/e2e/apps']", "tests/conftest.py": "collect_ignore = []"}, False),
    (
        {"conftest.py": "import os\ncollect_ignore = []\nif os.name == 'nt':\n  collect_ignore += ['tests/e2e/apps']"},
        False,
    ),
]


@pytest.mark.parametrize(("files", "is_ignored"), IGNORED)
def test_ignored_samples(files, is_ignored):
    project = resolver(files | {SAMPLE: ""})
    assert project.is_built(SAMPLE) != project.is_passed_over(SAMPLE) == is_ignored


@pytest.mark.parametrize(
    "files", [ini("norecursedirs = e2e"), {"tests/conftest.py": "collect_ignore_glob = ['e2e/*']"}]
)
def test_a_whole_suite_that_is_ignored_is_still_judged(files):
    project = resolver(files | {SAMPLE: ""})
    assert project.is_passed_over(TEST)
    assert project.is_built(TEST) and project.is_built(SAMPLE)


INSTALLED = [
    ("[tool.hatch.build]\nsources = {'code/core' = 'shop'}\nonly-include = ['code']", "shop.db"),
    ("[tool.hatch.build]\npackages = ['x']\n[tool.hatch.build.targets.wheel]\npackages = ['code/core']", "core.db"),
    ("[tool.hatch.build.targets.wheel]\nsources = {'' = 'acme'}\nonly-include = ['code']", "acme.code.core.db"),
    ("[tool.hatch.build.targets.wheel.force-include]\n'code/core' = 'acme/shop'", "acme.shop.db"),
    ("[tool.poetry]\npackages = [{include = 'core', from = 'code', to = 'acme'}]", "acme.core.db"),
    ("[tool.poetry]\npackages = [{include = 'core/**/*.py', from = 'code'}]", "core.db"),
    ("[tool.scikit-build]\nwheel.packages = ['code/core']", "core.db"),
    ("[tool.scikit-build.wheel.packages]\n'acme/core' = 'code/core'", "acme.core.db"),
]


@pytest.mark.parametrize(("manifest", "name"), INSTALLED)
def test_a_backend_installs_a_folder_under_a_name(manifest, name):
    files = {"pyproject.toml": f"project.name = 'x'\n{manifest}", "code/core/__init__.py": "", "code/core/db.py": ""}
    project = resolver(files)
    assert project.resolve(TEST, name).module[::2] == ("code/core/db.py", name)
    assert project.is_published("code/core/db.py")

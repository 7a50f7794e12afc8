import pytest
from in_memory import Memory

from auditor.languages.base import HOLE, ROOT, Launch
from auditor.languages.python import LANGUAGE

TEST = "tests/e2e/test_a.py"
EMPTY = f"""
    {TEST} tests/e2e/helper.py tests/e2e/conftest.py tests/plugin.py tests/redis/test_cache.py tests/tests.py
    tests/data/sample/setup.py tests/data/sample/yaml/__init__.py check_b.py alembic/env.py
    tools/bin/run.py extra/odd.py
    src/app/__init__.py src/app/__main__.py src/app/cli.py src/app/json.py src/app/_core/__init__.py src/app/_core/db.py
    src/app/fast.pyi src/app/testing.py src/acme/one/a.py libs/two/lib/acme/two/b.py libs/two/lib/queue/__init__.py
    old/code/__init__.py old/code/main.py site/manage.py site/blog/__init__.py site/blog/views.py
"""
PROJECT = dict.fromkeys(EMPTY.split(), "") | {
    "pyproject.toml": """
        project = { name = "app", scripts = { app = "app.cli:main" } }
        tool.pytest.ini_options.python_files = "test_*.py check_*.py"
    """,
    "libs/two/setup.cfg": (
        "[options]\npackage_dir =\n  =lib\n[options.entry_points]\nconsole_scripts =\n  two = acme.two.b:go"
    ),
    "old/setup.py": "setup(package_dir={'old': 'code'}, entry_points={'console_scripts': ['old=old.main:run']})",
    "tests/conftest.py": "pytest_plugins = ['plugin', 'pytester']\nsys.path.insert(0, str(ROOT / 'extra'))",
    "site/blog/tests.py": "class Views(TestCase):\n  def test_it(self): pass",
}


@pytest.fixture
def resolver():
    return LANGUAGE.resolver(Memory(LANGUAGE, PROJECT))


@pytest.mark.parametrize(
    ("importer", "specifier", "expected"),
    [
        (TEST, "app", "src/app/__init__.py"),
        (TEST, "app.cli", "src/app/cli.py"),
        (TEST, "helper", "tests/e2e/helper.py"),
        (TEST, "tests.plugin", "tests/plugin.py"),
        (TEST, "..plugin", "tests/plugin.py"),
        (TEST, "odd", "extra/odd.py"),
        (TEST, "acme", "src/acme"),
        (TEST, "acme.two.b", "libs/two/lib/acme/two/b.py"),
        (TEST, "old.main", "old/code/main.py"),
        ("site/blog/tests.py", "blog.views", "site/blog/views.py"),
        *((TEST, name, "external") for name in ("queue", "redis", "yaml", "alembic", "acme.other", "app.fast")),
        ("src/app/cli.py", "json", "external"),
        *((TEST, name, "nowhere") for name in ("app.gone", ".gone", "......far")),
    ],
)
def test_resolve(resolver, importer, specifier, expected):
    found = resolver.resolve(importer, specifier)
    assert (found.module.key if found.module else "external" if found.external else "nowhere") == expected


def test_breaches(resolver):
    app = resolver.resolve(TEST, "app")
    assert app.breach is None
    assert "`app._core`" in resolver.resolve(TEST, "app._core.db").breach.reason
    assert resolver.resolve("src/app/_core/__init__.py", ".db").breach
    assert resolver.resolve(TEST, f"{ROOT}/src/app/cli.py", "path").breach
    assert resolver.conceals(app.module, "_core", False).severity == "blocking"
    assert resolver.conceals(app.module, "run", True).severity == "advisory"
    assert resolver.conceals(app.module, "__version__", False) is None


def test_submodules_span_the_portions_of_a_namespace(resolver):
    acme = resolver.resolve(TEST, "acme").module
    assert [resolver.submodule(acme, name).name for name in ("one", "two")] == ["acme.one", "acme.two"]
    assert resolver.submodule(resolver.module_of("src/app/cli.py"), "json") is None


def test_roles(resolver):
    tests = {path for path in PROJECT if path.endswith(".py") and resolver.role(path) == "test"}
    assert tests == {TEST, "check_b.py", "tests/tests.py", "tests/redis/test_cache.py", "site/blog/tests.py"}
    assert resolver.role("tests/conftest.py") == "support"


def test_ambient(resolver):
    assert resolver.ambient(TEST) == ["tests/e2e/conftest.py", "tests/conftest.py", "tests/plugin.py"]


def test_published(resolver):
    paths = ("src/app/cli.py", "old/code/main.py", "tools/bin/run.py", "tests/plugin.py")
    assert [resolver.is_published(path) for path in paths] == [True, True, False, False]


def test_computed_specifiers(resolver):
    patterns = (f"app.{HOLE}", HOLE, f"encodings.{HOLE}", f"zzz_{HOLE}")
    assert [resolver.may_be_first_party(TEST, pattern) for pattern in patterns] == [True, True, False, False]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"{HOLE}/bin/app --help", ("src/app/cli.py", "main")),
        ("uv run --with x two", ("libs/two/lib/acme/two/b.py", "go")),
        ("env A=1 old", ("old/code/main.py", "run")),
        (f"{HOLE} -X dev -m app", ("src/app/__main__.py",)),
        ("coverage run -p -m app.cli", ("src/app/cli.py",)),
        (f"sys.executable {ROOT}/tools/bin/run.py", ("tools/bin/run.py",)),
        (f"python3 {HOLE}/manage.py", ("site/manage.py",)),
        ("python -m uvicorn --host localhost:80 app.cli:api", ("src/app/cli.py", "api")),
        ("flask --app=app.cli:make() run", ("src/app/cli.py", "make")),
        ("python -m pytest", None),
        ("git app", None),
    ],
)
def test_launches(resolver, command, expected):
    assert resolver.launches(command.split(), TEST) == ([Launch(*expected)] if expected else [])


def test_a_snippet_launches_what_it_calls(resolver):
    words = ["python", "-c", "from app.cli import main; main()"]
    assert resolver.launches(words, TEST) == [Launch("src/app/cli.py", "main")]


@pytest.mark.parametrize(
    ("name", "text"), [("pyproject.toml", "[x"), ("pyproject.toml", "project = 1"), ("setup.cfg", "no section")]
)
def test_a_bad_manifest_is_noted_and_skipped(name, text):
    files = Memory(LANGUAGE, {name: text, "src/app.py": "", TEST: ""})
    assert LANGUAGE.resolver(files).resolve(TEST, "app").module.key == "src/app.py"
    assert len(files.notes) == 1
    assert name in files.notes[0]

"""The projects that are measured, each set up for the auditor and for its peers."""

import json
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
CLONES = "https://github.com/{owner}/{name}.git"
_TESTS_PER_PACKAGE = 20

_DJANGO = {
    "audit.toml": 'integration = ["tests/**"]\n',
    "ruff.toml": """\
[lint]
preview = true
select = ["TID251", "PLC2701", "SLF001"]
[lint.flake8-tidy-imports.banned-api]
"django.db.models.sql".msg = "internal"
""",
    "tach.toml": """\
exclude = ["docs", "scripts"]
source_roots = ["."]
root_module = "allow"
[[modules]]
path = "tests"
depends_on = ["django"]
[[modules]]
path = "django"
[[modules]]
path = "django.db.models.sql"
""",
    ".importlinter": """\
[importlinter]
root_packages =
    django
    tests
[importlinter:contract:sql]
name = internal
type = forbidden
source_modules = tests
forbidden_modules = django.db.models.sql
allow_indirect_imports = true
""",
    "internal.yml": """\
id: internal
language: python
severity: error
rule:
  any: [{kind: import_from_statement}, {kind: import_statement}]
  regex: django\\.db\\.models\\.sql
""",
    # import-linter reads only packages.
    "tests/__init__.py": "",
    ".gitignore": ".import_linter_cache/\n.tach/\n",
}


def _entry(kind: str, handler: object, scope: object, **more: object) -> dict[str, object]:
    return {"name": kind, "type": kind, "handler": handler, "test_via": "its public face", "scope": scope, **more}


def _architecture(*entries: Mapping[str, object]) -> str:
    """JSON is YAML too."""
    return f"# Entrypoints\n\n```yaml\n{json.dumps(entries, indent=2)}\n```\n"


# Nothing is installed or built, so modyra's packages are known to dependency-cruiser only as they are spelt.
_CRUISER_RULE = {"name": "internal", "severity": "error", "from": {}, "to": {"path": "packages/|^@modyra/[^/]+/"}}

# Each has its owner, its commit and the files that set it up.
_REPOSITORIES = {
    "modyra": (
        "modyra",
        "6b7236baaca18b3fdc87f977294539e251d79d1e",
        {
            "audit.toml": 'integration = ["battle-tests/**"]\nclaims = ["battle-tests/models/claims.mjs"]\n',
            "ARCHITECTURE.md": _architecture(_entry("library", "packages/*/src/index.ts", "packages/*/src/**")),
            ".dependency-cruiser.json": json.dumps({"forbidden": [_CRUISER_RULE]}),
        },
    ),
    "headscale": (
        "juanfont",
        "f20f1f127842c74dd5f6e10254307b65b1aee936",
        {
            "audit.toml": 'integration = ["integration", "hscontrol/servertest"]\n',
            "ARCHITECTURE.md": _architecture(
                _entry("cli", "cmd/headscale/headscale.go:main", ["cmd/headscale", "hscontrol"], via=["NewScenario"]),
                _entry("http", "hscontrol/app.go:NewHeadscale", "hscontrol"),
            ),
        },
    ),
    "pip": (
        "pypa",
        "6d309205789d368b2749d93fd6193d584811efd5",
        {
            "audit.toml": 'helpers = ["tests/lib/**"]\n',
            "ARCHITECTURE.md": _architecture(_entry("cli", "src/pip/__main__.py", "src/pip/**", via=["script"])),
        },
    ),
    "ripgrep": (
        "BurntSushi",
        "3fce3b5bb0236da2df6d99672afb8a719642eca7",
        {"ARCHITECTURE.md": _architecture(_entry("cli", "crates/core/main.rs:main", "crates/core/**"))},
    ),
}


def _run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def _finish(root: Path, files: Mapping[str, str]) -> Path:
    """Add the files and commit everything, as in a checkout."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    _run("git", "init", "-q", cwd=root)
    _run("git", "add", "-A", cwd=root)
    author = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"
    _run("git", *author, "commit", "-q", "--allow-empty", "--no-gpg-sign", "-m", "Set up", cwd=root)
    return root


def _is_ready(root: Path) -> bool:
    return (root / ".git/index").exists()


def django(work: Path) -> Path:
    """The Django 5.2 source distribution, with all its tests as integration tests and its SQL layer as the scope."""
    root = work / "django-5.2"
    if _is_ready(root):
        return root
    _run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "Django", "Django==5.2", cwd=work)
    with tarfile.open(next(work.glob("[Dd]jango-5.2.tar.gz"))) as archive:
        archive.extractall(work, filter="data")
        (work / archive.getnames()[0].partition("/")[0]).rename(root)
    next(root.rglob("tests_syntax_error.py")).unlink()  # import-linter stops on it.
    architecture = _architecture(_entry("library", "django/db/models/__init__.py", "django/db/models/sql/**"))
    return _finish(root, {**_DJANGO, "ARCHITECTURE.md": architecture})


def cloned(work: Path, name: str, clones: str) -> Path:
    """One of the repositories. `clones` is an address with `{owner}` and `{name}` in it."""
    root, (owner, commit, files) = work / name, _REPOSITORIES[name]
    if _is_ready(root):
        return root
    _run("git", "init", "-q", root, cwd=work)
    _run("git", "fetch", "-q", "--depth=1", clones.format(owner=owner, name=name), commit, cwd=root)
    _run("git", "checkout", "-q", commit, cwd=root)
    return _finish(root, files)


def small(work: Path) -> Path:
    """The example project."""
    return _finish(shutil.copytree(CHECKOUT / "examples/lending", work / "small", dirs_exist_ok=True), {})


def monorepo(work: Path, test_files: int) -> Path:
    """Python packages of twenty test files each. One file in each package goes round the entrypoint."""
    root = work / f"monorepo-{test_files}"
    if _is_ready(root):
        return root
    files = {"ARCHITECTURE.md": _architecture(_entry("library", "packages/*/src/*/__init__.py", "packages/*/src/**"))}
    for number in range(test_files // _TESTS_PER_PACKAGE):
        name, folder = f"part{number}", f"packages/part{number}"
        files[f"{folder}/pyproject.toml"] = f'[project]\nname = "{name}"\nversion = "1"\n'
        files[f"{folder}/src/{name}/rates.py"] = f"def rate(count):\n    return count * {number}\n"
        files[f"{folder}/src/{name}/__init__.py"] = (
            f"import {name}.rates\n\n\ndef price(count):\n    return {name}.rates.rate(count) + 1\n"
        )
        for index in range(_TESTS_PER_PACKAGE):
            module, function = (name, "price") if index else (f"{name}.rates", "rate")
            files[f"{folder}/tests/integration/test_{index}.py"] = (
                f"from {module} import {function}\n\n\ndef test_{function}():\n    assert {function}({index}) > 0\n"
            )
    return _finish(root, files)

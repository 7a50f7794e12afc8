"""Projects on disk, and the `audit` command run on them as a user runs it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LEFT_BY_TOOLS = shutil.ignore_patterns("__pycache__", ".pytest_cache", "node_modules", "target")


class Project:
    """A folder, with a cache and git settings of its own."""

    def __init__(self, root, cache):
        self.root = root
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
            "XDG_CACHE_HOME": str(cache),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
        }

    def write(self, files):
        """Text is dedented and loses its first newline, bytes are kept as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_bytes(textwrap.dedent(content).removeprefix("\n").encode())
        return self

    def copy(self, folder):
        """Lay a folder of this checkout, such as `fixtures/go/clean`, over the project."""
        shutil.copytree(CHECKOUT / folder, self.root, dirs_exist_ok=True, ignore=LEFT_BY_TOOLS)
        return self

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def run(self, *command, stdin="", cwd=".", env=None):
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def git(self, *arguments):
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        result = self.run("git", *arguments)
        result.check_returncode()
        return result.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def audit(self, *arguments, **options):
        """The finished process, with `returncode`, `stdout` and `stderr`."""
        return self.run(sys.executable, "-P", "-m", "auditor", *arguments, **options)

    def check(self, *arguments, **options):
        """The JSON report of an `audit check` that could be done."""
        result = self.audit("check", "--format", "json", *arguments, **options)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def findings(self, *arguments, **options):
        """Each finding of `audit check` as (rule, severity, path, line)."""
        found = self.check(*arguments, **options)["findings"]
        return [(finding["rule"], finding["severity"], finding["path"], finding["line"]) for finding in found]


@pytest.fixture
def make_project(tmp_path_factory):
    """`make_project(files, clean="go", git=False)`: the files, over a copy of that language's clean fixture."""

    def make(files=None, *, clean=None, git=True):
        project = Project(tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("cache"))
        if clean:
            project.copy(f"fixtures/{clean}/clean")
        if git and shutil.which("git"):
            project.git("init", "-q", "-b", "main")
        elif git:
            (project.root / ".git").mkdir()  # It still marks the root.
        return project.write(files or {})

    return make


@pytest.fixture
def project(make_project):
    """An empty git repository."""
    return make_project()


@pytest.fixture
def lending(project):
    """The shipped example without its faults: one entrypoint, `cli`, and one honest test."""
    honest = """
        from lending.cli import main


        def test_return():
            assert main(["return"]) == 0
        """
    return project.copy("examples/lending").write(
        {"specs/returns.md": None, "tests/integration/test_returns.py": honest}
    )


@pytest.fixture
def bypass():
    """`bypass(name)`: the text of a test file for `lending` whose one test, on line 4, skips the entrypoint."""
    return lambda name="test_fine": (
        f"from lending.fines import fine_for\n\n\ndef {name}():\n    assert fine_for(1) == 25\n"
    )


@pytest.fixture(scope="session")
def checkout():
    """The root of this repository."""
    return CHECKOUT

"""Projects on disk, and the `audit` command run on them as a user runs it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from collections import deque
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LEFT_BY_TOOLS = shutil.ignore_patterns("__pycache__", ".pytest_cache", "node_modules", "target")
SECONDS = 300


class Forks:
    """Starts the command by way of `forking.py`, which saves its imports.

    Two such processes take turns, so that a cache is read under another hash seed than it was written under.
    """

    def __init__(self, folder):
        self._streams = [folder / name for name in ("stdin", "stdout", "stderr")]
        self._servers = deque()
        self._started = set()

    def can_run(self, arguments, env):
        """Not the first time that a command has an option, so that its own imports are tried too.

        Nor with a setting that Python reads as it starts, for a test's threads, or if AUDIT_TEST_NO_FORK is set.
        """
        words = [str(word).partition("=")[0] for word in arguments]
        values = [value for option, value in pairwise(words) if option == "--format"]
        used = {(*words[:1], word) for word in ("", *values, *(word for word in words if word.startswith("-")))}
        is_new = not used <= self._started
        self._started |= used
        changed = [name for name in env if env[name] != os.environ.get(name)]
        is_special = any(name.startswith(("PYTHON", "LC_", "LANG")) for name in changed)
        is_special |= threading.current_thread() is not threading.main_thread()
        return hasattr(os, "fork") and not (is_new or is_special or os.environ.get("AUDIT_TEST_NO_FORK"))

    def run(self, arguments, stdin, cwd, env):
        if len(self._servers) < 2:
            command = [sys.executable, "-P", Path(__file__).with_name("forking.py")]
            self._servers.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        self._servers.rotate()
        server = self._servers[0]
        for stream, text in zip(self._streams, (stdin, "", ""), strict=True):
            stream.write_bytes(text.encode())
        request = {"arguments": arguments, "cwd": cwd, "env": env, "streams": self._streams, "seconds": SECONDS}
        print(json.dumps(request, default=os.fspath), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        return subprocess.CompletedProcess(arguments, status, *(each.read_text("utf-8") for each in self._streams[1:]))

    def close(self):
        for server in self._servers:
            server.communicate()


class Project:
    """A folder, with a cache and git settings of its own. `wrapper` is a command under which `audit` runs."""

    def __init__(self, root, cache, forks):
        self.root = root
        self.wrapper = ()
        self._forks = forks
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
            timeout=SECONDS,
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

    def audit(self, *arguments, stdin="", cwd=".", env=None):
        """The finished process, with `returncode`, `stdout` and `stderr`."""
        env = self.env | (env or {})
        if not self.wrapper and self._forks.can_run(arguments, env):
            return self._forks.run(arguments, stdin, self.root / cwd, env)
        command = (*self.wrapper, sys.executable, "-P", "-m", "auditor", *arguments)
        return self.run(*command, stdin=stdin, cwd=cwd, env=env)

    def check(self, *arguments, **options):
        """The JSON report of an `audit check` that could be done."""
        result = self.audit("check", "--format", "json", *arguments, **options)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def findings(self, *arguments, **options):
        """Each finding of `audit check` as (rule, severity, path, line)."""
        found = self.check(*arguments, **options)["findings"]
        return [(finding["rule"], finding["severity"], finding["path"], finding["line"]) for finding in found]


@pytest.fixture(scope="session")
def forks(tmp_path_factory):
    with closing(Forks(tmp_path_factory.mktemp("streams"))) as started:
        yield started


@pytest.fixture
def make_project(tmp_path_factory, forks):
    """`make_project(files, clean="go", git=False)`: the files, over a copy of that language's clean fixture."""

    def make(files=None, *, clean=None, git=True):
        project = Project(tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("cache"), forks)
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

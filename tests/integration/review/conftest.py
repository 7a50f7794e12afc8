"""A project on a branch of its own, and `audit review` run on it."""

import json

import pytest


class Branch:
    def __init__(self, project):
        self.project = project
        project.commit("Start")
        project.git("checkout", "-q", "-b", "work")

    def edit(self, path, old, new):
        """With no `old` text, `new` is appended."""
        text = self.project.read(path) if (self.project.root / path).exists() else ""
        if old not in text:
            raise LookupError(f"{path} does not hold {old!r}")
        self.project.write({path: (text.replace(old, new, 1) if old else text + new).encode()})
        return self

    def report(self, *arguments):
        result = self.project.audit("review", "--format", "json", *arguments)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def found(self, *arguments):
        """Each finding as (rule, severity, test)."""
        return [(each["rule"], each["severity"], each["test"]) for each in self.report(*arguments)["findings"]]


@pytest.fixture
def make_branch(make_project):
    return lambda files=None, clean="python": Branch(make_project(files, clean=clean))


@pytest.fixture
def branch(make_branch):
    return make_branch()

"""Real repositories, and `audit history` run on them."""

import json

import pytest


class History:
    """A project whose first commit is on `main`, with the work going on in a branch."""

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

    def commit(self, phase="", *trailers):
        closing = "\n".join([*([f"Phase: {phase}"] if phase else []), *trailers])
        return self.project.commit(f"Change\n\n{closing}")

    def report(self, *arguments):
        result = self.project.audit("history", "--format", "json", *(arguments or ["main..HEAD"]))
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def verdicts(self, *arguments):
        return [(finding["rule"], finding["severity"]) for finding in self.report(*arguments)["findings"]]


@pytest.fixture
def make_history(make_project):
    return lambda files=None, clean="python": History(make_project(files, clean=clean))


@pytest.fixture
def history(make_history):
    return make_history()


@pytest.fixture
def weaken():
    """`weaken(history)`: changes an expected value of `test_borrowing_a_book`."""
    return lambda history: history.edit("tests/integration/test_loans.py", "== 201", "== 200")

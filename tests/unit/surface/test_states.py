"""What each suite does to its product: the states with their codes, the unmatched requests, and findings on Entry."""

from pathlib import Path

from auditor.engine.pipeline import Engine
from auditor.model.report import Request

FOLDER = "suites"


def test_the_states(tree, expected):
    request = Request(select=("entry-not-used",), with_surface=True)
    report = Engine(Path(), cache=False, jobs=1, tree=lambda: tree).run(request)
    found = [
        " ".join([each.operation.title + ":", each.state, *map(str, each.codes)]) for each in report.surface.operations
    ]
    found += [f"unmatched: {each.method} {each.url}" for each in report.surface.unmatched]
    found += [f"{each.severity}: {each.test}" for each in report.findings]
    assert found == expected

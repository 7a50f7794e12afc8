"""A test that is written, and cannot start."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedFile, LinkedTest, Obstacle

_BLAME = {"namesake": "this has the same name", "main": "this runs in their place", "suite": "the suite"}
_HELP = {
    "namesake": "give one of the two another name",
    "main": "end `TestMain` with `m.Run()`",
    "suite": "add a test that hands the suite to its runner, as in `suite.Run(t, new(MySuite))`",
    "uncompiled": "declare the file with `mod` in a target that has the test harness, or make it such a target",
    "unselected": "name the file like the other tests, or add it to the runner's patterns",
}


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for test in file.tests:
        if test.reason and test.never_run is not None:
            yield finding(context, test, test.never_run)


def finding(context: Context, test: LinkedTest, obstacle: Obstacle) -> Finding:
    """For a test of any level."""
    severity: Severity = "uncertain" if obstacle.doubt else "blocking"
    if obstacle.cause == "uncompiled" and context.project.idioms(test.language).lies_in("parked-folder", test.at.path):
        severity = "advisory"
    message = f"`{test.name}` never runs, since {obstacle.reason}"
    if obstacle.doubt:
        message = f"`{test.name}` may never run, since {obstacle.reason}, though {obstacle.doubt}"
    related = (Related(context.place(obstacle.at), _BLAME[obstacle.cause]),) if obstacle.at else ()
    return context.about(
        test, "never-run", severity, message, cause=obstacle.cause, related=related, help=_HELP[obstacle.cause]
    )

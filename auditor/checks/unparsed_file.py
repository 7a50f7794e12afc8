"""A test or support file that could not be read in full."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.linked import LinkedFile
from auditor.model.symbols import At
from auditor.model.timeline import Gap


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for path in sorted(file.reached | file.loaded):
        if (problem := context.project.problem(path)) is not None:
            place = context.place(At(path, problem.start, problem.end))
            yield Finding("unparsed-file", "uncertain", place, f"the file was not audited in full, as {problem.reason}")
    limits = {gap.at: gap for test in file.tests for gap in test.timeline.reached(Gap) if gap.is_limit}
    for at, gap in limits.items():
        yield Finding(
            "unparsed-file", "uncertain", context.place(at), f"the file was not audited in full, as {gap.reason}"
        )

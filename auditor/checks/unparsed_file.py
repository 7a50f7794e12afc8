"""A test or support file that could not be read in full."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.linker.link import LinkedFile
from auditor.model.findings import Finding
from auditor.model.symbols import At


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for path in sorted(file.reached | file.loaded):
        if (problem := context.project.problem(path)) is not None:
            place = context.place(At(path, problem.start, problem.end))
            yield Finding("unparsed-file", "uncertain", place, f"the file was not audited in full, as {problem.reason}")

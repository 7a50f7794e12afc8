"""A route or a command that no integration test drives."""

from collections.abc import Iterator

from auditor.model.findings import Finding
from auditor.model.report import Surface


def check(surface: Surface) -> Iterator[Finding]:
    for operation, state, *_ in surface.operations:
        if state == "untested":
            verb = "requests" if operation.kind == "route" else "runs"
            yield Finding(
                "untested-operation",
                "advisory",
                operation.place,
                f"no integration test {verb} `{operation.title}`",
                subject=operation.entrypoint,
                cause=operation.title,
                entrypoint=operation.entrypoint,
            )

"""An import that may lead into the product and cannot be followed."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.linked import LinkedFile


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for statement in file.imports:
        if statement.problem and not context.boundaries.is_trusted(statement.at.path):
            is_computed = statement.problem == "computed"
            outcome = "is computed, and may point into the product" if is_computed else "resolves to no file"
            yield Finding(
                "unresolved-import",
                "uncertain",
                context.place(statement.at),
                f"the import of `{statement.written}` {outcome}",
                subject="import",
                cause=statement.written,
                related=context.chain(statement.chain),
                users=tuple(statement.users),
            )

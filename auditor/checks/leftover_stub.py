"""A test-first stub that was never filled in."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.symbols import At

MARK = "STUB:TDD"


def check(context: Context) -> Iterator[Finding]:
    for path in context.layout.product_files(holding=MARK):
        for comment in context.project.facts(path).comments:
            if (offset := comment.text.encode().find(MARK.encode())) >= 0:
                place = context.place(At(path, comment.start + offset, comment.start + offset + len(MARK)))
                yield Finding(
                    "leftover-stub", "blocking", place, f"a `{MARK}` stub remains in product code", cause=MARK
                )

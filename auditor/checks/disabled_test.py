"""A test that never runs, or that stops the others from running."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.linked import LinkedFile

_RULE = "disabled-test"
_UNTITLED = "(untitled)"


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for test in (each for each in file.tests if each.reason and each.never_run is None):
        group = test.skipping_group
        if group is not None:
            is_file = group.parent is None
            title = file.path.rpartition("/")[2] if is_file else group.title or _UNTITLED
            place = context.place(test.at if is_file else group.at)
            yield Finding(_RULE, "advisory", place, f"the tests of `{title}` never run", subject=title, cause="skip")
        elif test.is_disabled:
            yield context.about(test, _RULE, "advisory", f"`{test.name}` never runs", cause="skip")
        elif test.focused:
            yield context.about(
                test, _RULE, "blocking", f"`{test.name}` stops all other tests from running", cause="only"
            )
        for each in (around for around in test.group.outward() if around.focused):
            message = f"`{each.title or _UNTITLED}` stops all other tests from running"
            yield Finding(_RULE, "blocking", context.place(each.at), message, subject=each.title, cause="only")

"""A test that never runs, or that stops the others from running."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedFile

_RULE = "disabled-test"
_UNTITLED = "(untitled)"


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    yield from _silenced_by_unit_test(context, file)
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
        elif test.is_todo:
            message = f"`{test.name}` is marked as todo, so its failure does not fail the run"
            yield context.about(test, _RULE, "advisory", message, cause="skip")
        for each in (around for around in test.group.outward() if around.focused):
            message = f"`{each.title or _UNTITLED}` stops all other tests from running"
            yield Finding(_RULE, "blocking", context.place(each.at), message, subject=each.title, cause="only")


def _silenced_by_unit_test(context: Context, file: LinkedFile) -> Iterator[Finding]:
    """A focus outside the integration suite gets no finding of its own."""
    test = next((each for each in file.tests if each.reason and each.is_silenced), None)
    focus = test.silenced_by if test else None
    if test and focus and focus.path != file.path and not context.layout.path_reason(focus.path):
        title = file.path.rpartition("/")[2]
        message = f"the tests of `{title}` never run, since `{focus.path}` has a `.only`"
        related = (Related(context.place(focus), "only this runs"),)
        yield Finding(
            _RULE, "advisory", context.place(test.at), message, subject=title, cause="silenced", related=related
        )

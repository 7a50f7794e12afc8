"""A test that calls code behind an entrypoint without going through it."""

from collections.abc import Iterator

from auditor.checks.context import Context, documented, listed
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedTest
from auditor.model.symbols import Symbol, has
from auditor.model.timeline import Called
from auditor.project.naming import is_named_after

_BUILD_ONCE = "move the product's router out of `main` into a function that tests can call, and make that a handler"


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.passage.is_exempt:
        return
    if calls := test.passage.bypassing_calls:
        guarded = [each for each in calls if context.boundaries.is_guarded(each.symbol)]
        # The cause is the finding's identity in baselines, so it is chosen by a rule that does not change.
        checked = {tag.symbol for event in test.checks for tag in event.tags if tag.kind == "direct"}
        subjects = [each for each in guarded if each.symbol in checked] or guarded
        calls = [each for each in subjects if test.extent.holds(each.at)] or subjects or calls
        call = next((each for each in calls if each.symbol.kind != "class"), calls[0])
        call = calls[0] if context.boundaries.is_allowed(call.symbol) else call
        entries = listed([entry.name for entry in context.boundaries.covering(call.symbol.path)], "or")
        cause, call = call.symbol, _subject(context, test)
        called = context.name_of(context.shown(call.symbol))
        message = f"`{test.name}` calls `{called}` and never goes through {entries}"
        if test.assembles_router and not test.extent.holds(call.at):
            message = f"`{test.name}` sends its requests to a router that test code assembles, and not to {entries}"
        if test.passage.way_out is None and _is_about_support(test):
            yield _finding(context, test, "uncertain", message + ", unless it only tests the support", cause, call)
        elif test.passage.way_out is None:
            yield _finding(context, test, "blocking", message, cause, call)
        elif isinstance(test.passage.way_out, Called):
            doubt = ", unless that is an export which cannot be traced"
            yield _finding(context, test, "uncertain", message + doubt, cause, call)
        else:
            finding = _finding(context, test, "uncertain", message + ", unless from outside", cause, call)
            way_out = Related(context.place(test.passage.way_out.at), "this may reach the product")
            yield finding._replace(related=(*finding.related, way_out))
    elif (symbol := _only_subject(context, test)) is not None:
        source = _last_direct_call(context, test, symbol)
        called = context.name_of(context.shown(source.symbol if source else symbol))
        is_read = source is None or any(source.gives(tag) for each in test.checks for tag in each.tags)
        verb = "returns" if is_read and all(each.raises is None for each in test.checks) else "does"
        message = f"`{test.name}` asserts only on what `{called}` {verb} when it is called directly"
        yield _finding(context, test, "uncertain", message, symbol, source)


def _is_about_support(test: LinkedTest) -> bool:
    """Whether a test's file is named after support that it uses, and it checks nothing that the product gave."""
    if not any(is_named_after(test.at.path, path) for path in test.timeline.functions.values()):
        return False
    is_indirect = all(call.at.path != test.at.path for call in test.passage.bypassing_calls)
    return is_indirect and not any(has(each.tags, "direct") for each in test.checks if test.extent.holds(each.at))


def _subject(context: Context, test: LinkedTest) -> Called:
    """The call that a test is likeliest about. A method that the product only inherits, as a model does, arranges."""
    steps = test.timeline.steps
    checks = [each for each in test.checks if not each.weak]
    first = next((each for each in checks if has(each.tags, "direct", "result")), checks[0] if checks else None)
    earlier = steps[: steps.index(first)] if first and first.raises is None else steps
    checked = {tag.symbol for tag in first.tags} if first else set()

    def likelihood(call: Called) -> tuple[bool, ...]:
        is_guarded, is_own = context.boundaries.is_guarded(call.symbol), test.extent.holds(call.at)
        return is_guarded, call.function is not None, call in earlier, call.symbol in checked, is_own

    return max(reversed(test.passage.bypassing_calls), key=likelihood)


def _last_direct_call(context: Context, test: LinkedTest, checked: Symbol) -> Called | None:
    """What arranges a test is called before what it is about, although both may flow into its checks."""
    own = [each for each in test.timeline.did(Called) if each.function and context.boundaries.is_guarded(each.symbol)]
    steps, last = test.timeline.steps, test.checks[-1]
    earlier = [each for each in own if last.raises is not None or steps.index(each) < steps.index(last)]
    return next(
        iter([*earlier[-1:], *(each for each in test.timeline.reached(Called) if each.symbol == checked)]), None
    )


def _only_subject(context: Context, test: LinkedTest) -> Symbol | None:
    """The guarded code that is called directly, if every check is about nothing else."""
    subjects: list[Symbol] = []
    inputs: list[Symbol] = []
    for each in (event for event in test.checks if not event.vacuous and not event.weak):
        symbols = [tag.symbol for tag in each.tags if tag.kind == "direct" and tag.symbol]
        guarded = sorted(symbol for symbol in symbols if context.boundaries.is_guarded(symbol))
        if not guarded or each.on_mock or has(each.tags, "reply", "run", "result"):
            return None
        # A helper may validate the objects that the test builds for it.
        is_input = not test.extent.holds(each.at) and all(symbol.kind == "class" for symbol in guarded)
        (inputs if is_input else subjects).extend(guarded)
    return next(iter(subjects or inputs), None)


def _finding(
    context: Context, test: LinkedTest, severity: Severity, message: str, symbol: Symbol, call: Called | None
) -> Finding:
    entry = context.boundaries.covering(symbol.path)[0]
    called = {each.symbol for each in test.passage.bypassing_calls}
    is_out_of_reach = test.assembles_router and all(handler.symbol == "main" for handler in entry.handlers)
    way = (*context.chain(call.chain), Related(context.place(call.at), f"behind `{entry.name}`")) if call else ()
    return context.about(
        test,
        "entrypoint-bypass",
        severity,
        message,
        help=_BUILD_ONCE if is_out_of_reach else f"reach it with `{entry.test_via}`",
        cause=context.name_of(symbol),
        names=tuple(sorted({context.name_of(each) for each in called if context.boundaries.is_guarded(each)})),
        entrypoint=entry.name,
        ways_in=context.ways_in(symbol),
        related=(*way, documented(entry)),
    )

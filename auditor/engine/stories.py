"""Finding the tests that a user asks about, and telling what each of them does."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePosixPath

from auditor.checks.context import Context, listed
from auditor.engine.audits import report_of
from auditor.languages.base import HOLE, ROOT
from auditor.linker import Linker
from auditor.model import timeline as t
from auditor.model.linked import LinkedTest
from auditor.model.story import StepKind, Story, Told
from auditor.model.symbols import At

_UNDRIVEN = "no entrypoint that covers it is driven"
_DOUBTS = {
    "computed": "by a computed target",
    "unfamiliar": "by an idiom that is not known",
    "indirect": "by product code",
    "lifetime": "since it may not be in place at the drive",
    "partial": "since the double may call it",
    "supplied": "by a function that is handed over",
}


def at_line(linker: Linker, path: str, line: int | None) -> list[Story]:
    """The tests whose text holds a line, or with None all those of a file."""

    def is_wanted(test: LinkedTest) -> bool:
        extent = linker.project.place(test.extent)
        return extent.path == path and (line is None or extent.line <= line <= extent.end_line)

    # A test of a base class is run from the files that inherit it.
    return _of_files(linker, [path], is_wanted) or _of_files(
        linker, _naming(linker, PurePosixPath(path).stem), is_wanted
    )


def named(linker: Linker, name: str) -> list[Story]:
    """The tests that have a name, or whose id ends in it."""

    def is_wanted(test: LinkedTest) -> bool:
        return name == test.name or f"::{test.id}".endswith(f"::{name}")

    likely = _naming(linker, name.rpartition("::")[2])
    others = [path for path in linker.project.code if path not in likely]  # It may be inherited, or its title computed.
    return _of_files(linker, likely, is_wanted) or _of_files(linker, others, is_wanted)


def _naming(linker: Linker, word: str) -> list[str]:
    files = filter(linker.layout.may_hold_tests, linker.project.code)
    return [path for path in files if word.encode() in linker.project.source(path).data]


def _of_files(linker: Linker, paths: list[str], is_wanted: Callable[[LinkedTest], bool]) -> list[Story]:
    context = Context(linker)
    stories: dict[str, Story] = {}
    for path in paths:
        if path not in linker.project.code or not linker.layout.may_hold_tests(path):
            continue
        wanted = [test for test in linker.tests_of(path) if is_wanted(test)]
        judged = {test.id: test for test in linker.link_file(path).tests if test.reason} if wanted else {}
        for test in wanted:
            followed = judged.get(test.id) or linker.follow(test)
            if not followed.starts_suite:
                stories.setdefault(test.id, _story(context, followed))
    return list(stories.values())


def _story(context: Context, test: LinkedTest) -> Story:
    numbers: dict[t.Step, int] = {}
    told: list[Told] = []
    for step in test.timeline.steps:
        if (
            isinstance(step, t.Called)
            and told
            and told[-1].kind in ("drive", "call")
            and told[-1].place == context.place(step.at)
        ):
            # The call that has just been told as an operation is better known by its symbol.
            told[-1] = told[-1]._replace(text=_called(context, test, step))
            numbers[step] = len(told)
            continue
        if (said := _said(context, test, step)) is None:
            continue
        kind, text = said
        place = context.place(step.at)
        origins = tuple(numbers[origin] for origin in test.timeline.origins(step) if origin in numbers)
        one = Told(kind, step.phase, place, text, _line_at(context, step.at), step.when.certain, origins)
        if not told or one != told[-1]:
            told.append(one)
        numbers[step] = len(told)
    return Story(report_of(context, test, ()), tuple(told), _conclusion(context, test, numbers))


def _line_at(context: Context, at: At) -> str:
    data = context.project.source(at.path).data
    start = data.rfind(b"\n", 0, at.start) + 1
    return data[start:].partition(b"\n")[0].decode().strip()


def _said(context: Context, test: LinkedTest, step: t.Step) -> tuple[StepKind, str] | None:
    """The kind and the words of a step; None for one that would tell a reader nothing."""
    acting: StepKind = "drive" if step in test.passage.drives else "call"
    if isinstance(step, t.Mocked):
        what = context.name_of(step.symbols[0]) if step.symbols else step.name or "something"
        if step.is_idle:
            return "replace", f"{what}, but not while the test drives the product"
        return "replace", what + (f", perhaps, {_DOUBTS[step.doubt]}" if step.doubt in _DOUBTS else "")
    if isinstance(step, t.Restored):
        return "restore", step.what
    if isinstance(step, t.Checked):
        return "check", _check(step)
    if isinstance(step, t.Gap):
        return "gap", step.reason
    if isinstance(step, t.Entered):
        handler = context.name_of(step.tag.symbol) if step.tag.symbol else step.tag.name
        return ("drive", f"uses {handler}") if acting == "drive" else None
    if isinstance(step, t.Called):
        return acting, _called(context, test, step)
    if isinstance(step, t.RanAlone):
        return "call", f"{context.name_of(step.command)}, by itself and not through its program"
    text = _action(step)
    return (acting, text.replace(ROOT + "/", "").replace(HOLE, "…")) if text else None


def _called(context: Context, test: LinkedTest, call: t.Called) -> str:
    if call not in test.passage.bypassing_calls:
        return context.name_of(context.shown(call.symbol))
    behind = [entry.name for entry in context.boundaries.covering(call.symbol.path)]
    return f"{context.name_of(context.shown(call.symbol))}, behind {listed(behind)}"


def _action(step: t.Step) -> str:
    if isinstance(step, t.Requested):
        return f"{' or '.join(step.methods) or 'a request to'} {' or '.join(step.urls) or 'a server'}"
    if isinstance(step, t.Spawned):
        return f"{'builds with' if step.builds else 'runs'} {' '.join(step.words) or 'an unknown program'}"
    if isinstance(step, t.Operated):
        return f"{step.name.removeprefix('?.')}, with {listed(sorted(tag.name for tag in step.entries))} in hand"
    if isinstance(step, t.Read):
        return f"reads {step.path.removeprefix('./')}"
    if isinstance(step, t.ChangedFolder):
        return "" if step.suspect else "changes the working folder"
    if isinstance(step, t.Private):
        return f"touches the private name {step.name}"
    return "skips the test" if isinstance(step, t.Skipped) else ""


def _check(check: t.Checked) -> str:
    if check.vacuous:
        return f"cannot fail: it {check.vacuous}"
    if check.is_guard or check.phase != "body":
        return "a guard, which is not the test's own check"
    codes = [
        f"{'exit code' if each.facet == 'exit' else 'status'} {each.operator} {' or '.join(map(str, each.values))}"
        for each in check.expectations
        if each.values
    ]
    if codes:
        return ", ".join(dict.fromkeys(codes))
    if check.raises is not None:
        return f"raises {check.raises[0] if check.raises else 'an error'}"
    if check.on_mock:
        return "on a mock"
    return "that there is no error" if check.weak else "a value"


def _conclusion(context: Context, test: LinkedTest, numbers: dict[t.Step, int]) -> str:
    passage = test.passage
    if not test.reason:
        return "nothing makes it an integration test, so it is not judged"
    if test.verdict == "bypass":
        call = passage.bypassing_calls[0]
        return f"#{numbers[call]} calls `{context.name_of(context.shown(call.symbol))}`, and {_UNDRIVEN}"
    if test.verdict == "through":
        own = [step for step in passage.drives if step.phase == "body"]
        return f"#{numbers[(own or passage.drives)[0]]} drives {listed(test.entrypoints)}"
    if passage.way_out is not None:
        return f"#{numbers[passage.way_out]} may reach the product, but that cannot be shown"
    if held := [step.tag.name for step in test.timeline.did(t.Entered)]:
        return f"it has {listed(held)} in hand, and never drives it"
    return "it is not seen to use any entrypoint"

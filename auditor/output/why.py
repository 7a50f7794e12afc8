"""The stories of some tests, as text and as JSON."""

from collections.abc import Sequence

from auditor.model.story import Story, Told
from auditor.output.json import dump
from auditor.output.listings import test_json
from auditor.output.styled import STYLES, Line, leading, width

_KIND_STYLES = {"drive": "green", "replace": "red", "gap": "yellow"}


def as_json(stories: Sequence[Story]) -> str:
    tests = [{**test_json(story.test), "steps": list(map(_step_json, story.steps))} for story in stories]
    return dump({"version": 1, "tests": tests})


def _step_json(step: Told) -> dict[str, object]:
    return {
        "kind": step.kind,
        "phase": step.phase,
        "path": step.place.path,
        "line": step.place.line,
        "text": _text(step),
    }


def _text(step: Told) -> str:
    origins = ", ".join(f"#{number}" for number in step.origins)
    return step.text + (f" (from {origins})" if origins else "") + ("" if step.certain else " (may not run)")


def as_lines(stories: Sequence[Story]) -> list[Line]:
    lines: list[Line] = []
    for story in stories:
        lines += [[], *_lines(story)] if lines else _lines(story)
    return lines


def _lines(story: Story) -> list[Line]:
    test = story.test
    lines: list[Line] = [[(leading(test.name), "bold"), (f"  {test.place.path}:{test.place.line}", "")]]
    if test.reason:
        lines.append([(f"an integration test: {test.reason}", "")])
    if test.skipped:
        lines.append([(f"it does not run: {test.never_run or 'it is skipped'}", "yellow")])
    lines.append([])
    places = [f"{step.place.path}:{step.place.line}".removeprefix(test.place.path) for step in story.steps]
    places = [f"line {place[1:]}" if place.startswith(":") else place for place in places]
    room = max(map(width, places), default=0)
    for number, (step, place) in enumerate(zip(story.steps, places, strict=True), 1):
        head = f"{f'#{number}':>4}  {step.phase:<8}  "
        rest = f"  {place}{' ' * (room - width(place))}  {_text(step)}"
        lines.append([(head, ""), (f"{step.kind:<7}", _KIND_STYLES.get(step.kind, "")), (rest, "")])
        lines.append([(" " * (len(head) + 9 + room) + f"  | {step.source}", "dim")])
    verdict = test.verdict or "unit test"
    if story.steps:
        lines.append([])
    return [*lines, [(verdict, STYLES.get(verdict, "bold")), (f": {story.conclusion}", "")]]

"""What one test sends to the product, and what it checks of each outcome, read from its timeline."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from auditor.index.boundaries import Boundaries
from auditor.languages.base import HOLE
from auditor.model.findings import Place
from auditor.model.linked import LinkedTest
from auditor.model.surface import Drive
from auditor.model.symbols import At, Tag, has
from auditor.model.timeline import Checked, Commanded, Expectation, RanAlone, Requested, Spawned, Step, outward
from auditor.project.files import Project

_ELSEWHERE = re.compile(rf"\w+://(?!localhost|127\.|0\.0\.0\.0|\[::1\]|testserver)[^/{HOLE}]*\.[^/{HOLE}]*(?:/|$)")


@dataclass(slots=True)
class _Sent:
    """`step` is the last word on a request or a command line, which may have been built in stages."""

    step: Requested | Commanded
    is_checked: bool = False
    expectations: list[Expectation] = field(default_factory=list)


def drives_of(test: LinkedTest, boundaries: Boundaries, project: Project) -> tuple[Drive, ...]:
    """Of an integration test that runs."""
    sent = _sent_by(test.timeline.steps)
    known, place = boundaries.offering, project.place
    drives = []
    for each in sent:
        if isinstance(each.step, Requested):
            for drive in _request(each, each.step, test, known["route"], place):
                drives += _by_rows(drive, each.step, test, project)
        else:
            drives += _commands(each, each.step, test, known["command"], place)
    # A test that goes in, with nothing seen of what it sends, may send anything.
    driven = {name for drive in drives for name in drive.entrypoints}
    for kind, names in known.items():
        for name in test.entrypoints:
            if name in names and name not in driven and (kind == "command" or test.timeline.hides("route")):
                is_checked = any(map(_counts, test.checks))
                drives.append(Drive(kind, (name,), (), (HOLE,), place(test.at), is_checked=is_checked))
    for step in test.timeline.reached(RanAlone):
        drive = Drive("command", tuple(known["command"]), (), (), place(step.at), is_proven=False)
        drives += [drive._replace(texts=line, holder=(step.command.path, step.command.name)) for line in step.lines]
    return tuple(dict.fromkeys(drives))


def _by_rows(drive: Drive, step: Requested, test: LinkedTest, project: Project) -> list[Drive]:
    if len(drive.texts) < 2:
        return [drive]
    same = (each for each in test.timeline.steps if isinstance(each, Requested) and each.urls == step.urls)
    methods = {method for each in same if each.at == step.at for method in each.methods}
    if len(methods) < 2 and len(drive.codes) < 2:
        return [drive]
    from auditor.surface import rows

    return rows.split(drive, methods, project.facts(test.extent.path), test.extent)


def _counts(check: Checked) -> bool:
    is_real = not (check.vacuous or check.is_guard) and (not check.weak or bool(check.expectations))
    return is_real and check.phase == "body"


def _sent_by(steps: Sequence[Step]) -> list[_Sent]:
    """A check belongs to the outcomes that it reads. One that reads none belongs to what the body sent last."""
    sent: dict[object, _Sent] = {}
    last: _Sent | None = None
    awaited: list[Checked] = []
    for step in steps:
        if isinstance(step, Requested | Commanded):
            tag = step.reply if isinstance(step, Requested) else step.run
            current = sent.setdefault(tag if tag.name else step, _Sent(step))
            current.step = _continued(current.step, step)
            if step.phase == "body":
                last = current
                for check in awaited:
                    _note(current, check, None)
                awaited.clear()
        elif isinstance(step, RanAlone):
            last = None
        elif isinstance(step, Checked) and _counts(step):
            read = [tag for tag in step.tags if tag in sent]
            for tag in read:
                _note(sent[tag], step, tag)
            if not read and last is not None:
                _note(last, step, None)
            elif not read and step.raises is not None:
                awaited.append(step)
        elif isinstance(step, Checked) and last is not None and _is_success_of(last.step, step):
            last.is_checked = True
    return list(sent.values())


def _is_success_of(step: Requested | Commanded, check: Checked) -> bool:
    """A program that runs in the test's process has no exit code, and a guard against its error stands for one."""
    is_guard = check.weak and not check.vacuous and check.phase == "body"
    if not (is_guard and isinstance(step, Commanded)) or step.run in check.tags:
        return False
    return any(tag.kind == "entry" and tag.name in step.programs for tag in check.tags)


def _continued(earlier: Requested | Commanded, later: Requested | Commanded) -> Requested | Commanded:
    """Arguments that are added to a command by separate statements each continue only its first words."""
    if not (isinstance(earlier, Commanded) and isinstance(later, Commanded)) or len(earlier.lines + later.lines) != 2:
        return later
    before, after = earlier.lines[0], later.lines[0]
    shared = next((index for index, (one, other) in enumerate(zip(before, after, strict=False)) if one != other), None)
    if shared is None:
        return later
    return Commanded(later.at, later.when, ((*before, *after[shared:]),), later.programs, later.run)


def _note(sent: _Sent, check: Checked, tag: Tag | None) -> None:
    sent.is_checked = True
    facet = "status" if isinstance(sent.step, Requested) else "exit"
    sent.expectations += [
        each for each in check.expectations if each.facet == facet and (tag is None or tag in each.source)
    ]


def _codes(sent: _Sent) -> tuple[int, ...]:
    return tuple(sorted({code for each in sent.expectations if each.operator == "==" for code in each.values or ()}))


def _request(
    sent: _Sent, step: Requested, test: LinkedTest, servers: Collection[str], place: Callable[[At], Place]
) -> list[Drive]:
    named = sorted({tag.name for tag in step.given if tag.kind == "entry" and tag.name in servers})
    urls = step.urls
    if not named:
        if has(step.given, "mock") and not step.over_network:
            return []  # It tells a stand-in for another server what to answer.
        urls = tuple([url for url in urls if not (step.over_network and _ELSEWHERE.match(url))])
        named = [name for name in test.entrypoints if name in servers]
    if not urls or not servers or not (named or step.over_network or test.verdict == "unverified"):
        return []
    drive = Drive("route", tuple(named or servers), step.methods, urls, place(_own_place(step, test)), bool(named))
    return [
        drive._replace(
            over_network=step.over_network,
            follows=step.follows != "no",
            is_checked=sent.is_checked,
            codes=_codes(sent),
        )
    ]


def _commands(
    sent: _Sent, step: Commanded, test: LinkedTest, programs: Collection[str], place: Callable[[At], Place]
) -> list[Drive]:
    """A program that the test has built is only known by the step at which the test goes in."""
    entries = test.passage.entries
    named = step.programs or tuple(
        [name for name in test.entrypoints if name in programs and _is_run(entries[name], step)]
    )
    drive = Drive("command", named, (), (), place(step.at), is_checked=sent.is_checked, codes=_codes(sent))
    if not named and _may_start_product(test, step):
        drive = drive._replace(entrypoints=tuple(programs), is_proven=False)
    return [drive._replace(texts=line) for line in step.lines] if drive.entrypoints else []


def _may_start_product(test: LinkedTest, step: Commanded) -> bool:
    """Whether the program is a go-between, such as a script of the product, or is not known at all."""
    started = [each for each in test.timeline.steps if isinstance(each, Spawned) and each.run == step.run]
    is_unknown = test.verdict == "unverified" and any(HOLE in word for each in started for word in each.words[:2])
    return is_unknown or any(each.is_go_between for each in started)


def _is_run(entry: Step, step: Commanded) -> bool:
    return entry.gives(step.run) or entry.at == step.at


def _own_place(step: Step, test: LinkedTest) -> At:
    """Where the test itself sends a request, or calls the helper that does."""
    places = [step.at, *(hop.call for hop in outward(step.chain) if hop.call is not None)]
    return next((at for at in places if test.extent.holds(at)), step.at)

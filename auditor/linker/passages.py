"""Reading from a timeline how its test reaches the product."""

from __future__ import annotations

from collections.abc import Sequence

from auditor.index.boundaries import Boundaries
from auditor.languages.base import HOLE
from auditor.model.linked import Passage
from auditor.model.symbols import INERT, NO_TAGS, OWN, Symbol, has, replaces
from auditor.model.timeline import (
    Called,
    Checked,
    Entered,
    Gap,
    Mocked,
    Operated,
    Read,
    Requested,
    Spawned,
    Step,
    Timeline,
    outward,
)

_RUNS_ITS_ARGUMENT = ("-c", "-m", "-e")


def of(timeline: Timeline, path: str, boundaries: Boundaries) -> Passage:
    """`path` is the test's file."""
    mocks = [mock for mock in timeline.reached(Mocked) if mock.doubt in ("", "lifetime") and not mock.handed_over]
    mocked = [symbol for mock in mocks for symbol in mock.symbols]
    is_exempt = boundaries.is_trusted(path)
    scoped = [
        call
        for call in timeline.did(Called)
        if call.symbol.kind not in INERT
        and not call.derived
        and boundaries.covering(call.symbol.path)
        and not _is_replaced(call.symbol, mocked)
        and (is_exempt or not boundaries.is_trusted(call.at.path))
    ]
    drives = _Drives(timeline, boundaries, [symbol for mock in mocks if not mock.is_idle for symbol in mock.symbols])
    drives.add_own([call for call in scoped if not boundaries.entry_tags(call.symbol)])
    has_subject = any(boundaries.is_guarded(call.symbol) for call in scoped) or _asks_elsewhere(timeline)
    if not drives.entries and not has_subject:
        drives.add_hooks()
    # Allowed code arranges and observes, unless the test has no other subject.
    is_built = bool(timeline.did(Entered))
    only_arranges = bool(drives.entries) or (is_built and not any(map(_is_on_direct_call, timeline.did(Checked))))
    bypassing = [call for call in scoped if _is_bypass(call.symbol, drives.entries, only_arranges, boundaries)]
    bypassing.sort(key=lambda call: boundaries.is_allowed(call.symbol))
    steps = [step for step in timeline.steps if step in drives.steps]
    proven = [call for call in bypassing if not boundaries.is_in_doubt(call.symbol)]
    way_out = _way_out(timeline, drives.steps) or _failed_start(timeline, boundaries) or drives.ingredient
    way_out = way_out or (bypassing[0] if bypassing and not proven else None)
    return Passage(drives.entries, steps, scoped, proven or bypassing, way_out, is_exempt)


def _asks_elsewhere(timeline: Timeline) -> bool:
    """Whether the hooks send nothing, so that the body's own request, which cannot be traced, is all that it tests."""
    return bool(timeline.did(Requested)) and not any(map(_is_in_hook, timeline.prepared(Requested)))


def _is_replaced(symbol: Symbol, mocked: list[Symbol]) -> bool:
    return any(replaces(replaced, symbol) for replaced in mocked)


class _Drives:
    """The steps that put an entrypoint to work. To have one in hand is not enough, unless it is a library."""

    def __init__(self, timeline: Timeline, boundaries: Boundaries, mocked: list[Symbol]) -> None:
        self.entries: dict[str, Step] = {}
        self.steps: set[Step] = set()
        self.ingredient: Step | None = None
        self._timeline = timeline
        self._types = boundaries.types
        self._mocked = mocked

    def _add(self, name: str, steps: Sequence[Step], first: Step | None = None) -> None:
        if steps:
            self.entries.setdefault(name, first or steps[0])
            self.steps.update(steps)

    def _in_hand(self, steps: Sequence[Entered]) -> dict[str, list[Entered]]:
        found: dict[str, list[Entered]] = {}
        for step in steps:
            if step.tag.symbol is None or not _is_replaced(step.tag.symbol, self._mocked):
                found.setdefault(step.tag.name, []).append(step)
        return found

    def add_own(self, direct: list[Called]) -> None:
        """What the body does, and what set-up does with a result that the body uses. `direct` calls are no way in."""
        timeline = self._timeline
        for name, held in self._in_hand(timeline.did(Entered)).items():
            if self._types[name] == "library":
                self._add(name, [step for step in held if self._is_used(step, direct)])
            else:
                self._add(name, self._actions_on(name), held[0])
        for build in timeline.reached(Spawned):
            for name in build.builds:
                self._add(name, [start for start in timeline.did(Spawned) if self._runs_output(start, build)])

    def _is_used(self, export: Entered, direct: list[Called]) -> bool:
        """An export that is only data, or is only handed to the inside, puts none of a library to work."""
        symbol, timeline = export.tag.symbol, self._timeline
        if symbol is None:
            return True
        if self._is_ingredient(symbol, export, direct):
            self.ingredient = self.ingredient or export
            return False
        if symbol.kind not in INERT and not any(export.tag in call.given for call in direct):
            return True
        if any(call.symbol.root == symbol.root and call not in direct for call in timeline.reached(Called)):
            return True
        is_checked = any(check.at.holds(export.at) for check in timeline.did(Checked) if not check.weak)
        return not direct and (is_checked or not _is_in_helper(export) or symbol.kind != "constant")

    def _is_ingredient(self, symbol: Symbol, export: Entered, direct: list[Called]) -> bool:
        """Whether a helper builds an export into an internal object, after which only internal code is called."""
        calls = self._timeline.did(Called)
        classes = [call for call in direct if call.symbol.kind == "class"]
        built = [call for call in classes if any(tag.symbol and tag.symbol.root == symbol.root for tag in call.given)]
        if not built or not _is_in_helper(export) or not _is_in_helper(built[-1]):
            return False
        later = calls[calls.index(built[-1]) + 1 :]
        return bool(later) and all(call in direct for call in later)

    def _actions_on(self, name: str) -> list[Step]:
        timeline = self._timeline
        checked = NO_TAGS.union(*[check.tags for check in timeline.did(Checked) if not check.is_guard])
        found: list[Step] = []
        for step in timeline.steps:
            if step.phase == "clean-up" or not isinstance(step, Requested | Spawned | Operated):
                continue
            is_own = step.phase == "body"
            if isinstance(step, Operated):
                counts = step.counts == "always" and (is_own or step.outcome in timeline.held)
                counts |= step.counts == "if checked" and step.outcome in checked
            elif isinstance(step, Requested):
                counts = timeline.is_sent(step) if is_own else bool(step.reply.name) and step.reply in timeline.held
            else:  # To start a server is not yet to ask anything of it.
                is_used = step.run in (timeline.held if self._types[name] == "cli" else checked)
                counts = not step.builds and (is_used or (is_own and self._types[name] != "http"))
            if counts and _may_be_aimed_at(name, step):
                found.append(step)
        return found

    def add_hooks(self) -> None:
        """A test that has no subject of its own is about what its hooks do."""
        timeline = self._timeline
        for name, held in self._in_hand([step for step in timeline.prepared(Entered) if _is_in_hook(step)]).items():
            actions: list[Step] = [*timeline.prepared(Requested)]
            if self._types[name] == "library":
                handlers = {step.tag.symbol for step in held}
                actions = [call for call in timeline.prepared(Called) if call.symbol in handlers]
            elif self._types[name] == "cli":
                actions += [start for start in timeline.prepared(Spawned) if start.is_entry and not start.builds]
                actions += timeline.prepared(Operated)
            self._add(name, [step for step in actions if _is_in_hook(step) and _may_be_aimed_at(name, step)])

    def _runs_output(self, start: Spawned, build: Spawned) -> bool:
        """Whether a command runs the file that an earlier command built, or a copy of it."""
        program, outputs = start.words[0] if start.words else HOLE, build.words[2:]
        if start.builds:
            return False
        if program in outputs or not program.strip(HOLE + "/"):
            return True
        if HOLE not in program:
            return False
        is_read = any(read.path in outputs for read in self._timeline.reached(Read))
        is_namesake = any(output.endswith("/" + program.rpartition("/")[2]) for output in outputs)
        return is_read or is_namesake or any(HOLE in word for word in build.words)


def _is_in_helper(step: Step) -> bool:
    return any(hop.call is not None and not hop.is_callback for hop in outward(step.chain))


def _is_in_hook(step: Step) -> bool:
    """Whether a step is part of a hook that a class or a call gives to some tests, and not to a whole run."""
    hops = list(outward(step.chain))
    if step.phase != "set-up" or not hops:
        return False
    function = hops[-1].function
    return hops[-1].label.startswith("hook ") or (function.role == "setup" and function.receiver is not None)


def _may_be_aimed_at(name: str, step: Step) -> bool:
    """A request may have lost the trace of its entrypoint on the way, as an address does."""
    aims = [tag.name for tag in step.sources if tag.kind == "entry"]
    if aims or not isinstance(step, Requested | Spawned):
        return name in aims or isinstance(step, Called)
    if isinstance(step, Spawned):
        return step.is_entry or step.is_go_between or _is_computed(step)
    return not step.given >= OWN


def _is_on_direct_call(check: Checked) -> bool:
    return not check.is_guard and not check.weak and has(check.tags, "result") and not has(check.tags, "entry")


def _is_bypass(symbol: Symbol, entries: dict[str, Step], only_arranges: bool, boundaries: Boundaries) -> bool:
    if any(entry.name in entries for entry in boundaries.covering(symbol.path)) or boundaries.entry_tags(symbol):
        return False
    return not (only_arranges and boundaries.is_allowed(symbol))


def _way_out(timeline: Timeline, drives: set[Step]) -> Step | None:
    doubts: list[Step] = [sent for sent in timeline.did(Requested) if sent.over_network and not sent.given >= OWN]
    starts = [start for start in timeline.did(Spawned) if not start.is_entry]
    doubts += [start for start in starts if start.is_go_between or _is_computed(start)]
    checks = timeline.did(Checked)
    if not drives:
        for step in timeline.did(Operated):
            if step.entries or any(step.outcome in check.tags for check in checks):
                doubts.append(step)
    doubts += [gap for gap in timeline.did(Gap) if "entry" in gap.hides or "action" in gap.hides]
    return doubts[0] if doubts else None


def _failed_start(timeline: Timeline, boundaries: Boundaries) -> Checked | None:
    """A check that building an entrypoint fails. It drives nothing, but what else the test calls only arranges it."""
    for check in timeline.did(Checked):
        attempted = [tag.symbol for tag in check.tags if tag.kind in ("direct", "result") and tag.symbol]
        if check.raises is not None and any(map(boundaries.entry_tags, attempted)):
            return check
    return None


def _is_computed(start: Spawned) -> bool:
    """Whether nothing is known of which program is started."""
    if not start.words:
        return True
    return start.words[0].startswith(HOLE) and not any(flag in _RUNS_ITS_ARGUMENT for flag in start.words[1:2])

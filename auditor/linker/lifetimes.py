"""Whether each replacement is in place when a test drives the product: certainly, possibly or not.

The changes that the models recorded are played in the order in which they happen, once for each run of a test.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from auditor.index.boundaries import Boundaries
from auditor.linker import handovers
from auditor.linker.circumstances import CERTAIN, NOT, POSSIBLE, Circumstances
from auditor.linker.models.changes import (
    ORIGINAL,
    Behaviour,
    Change,
    Installed,
    Reloaded,
    Started,
    Stubbed,
    Undone,
    Unstubbed,
)
from auditor.linker.models.senders import GLOBAL
from auditor.model.symbols import At, Tag, has
from auditor.model.timeline import (
    Called,
    Checked,
    Entered,
    Gap,
    Mocked,
    Operated,
    Requested,
    Restored,
    Spawned,
    Step,
    When,
)


@dataclass(slots=True, eq=False)
class Life:
    """One replacement, from the change by which it `began`. `ends` may each have ended it.

    `stubs` gave its double other behaviours, the latest last. It is `shown` as a step where it first is a fake.
    """

    installed: Installed
    began: Change
    keys: frozenset[object]
    stubs: list[Stubbed] = field(default_factory=list)
    ends: list[Change] = field(default_factory=list)
    shown: Change | None = None
    level: int = NOT
    step: Mocked | None = None

    @property
    def is_whole_module(self) -> bool:
        mock = self.installed.mock
        return bool(self.installed.grip.module and mock and mock.symbols and not (mock.symbols[0].name or mock.doubt))

    def is_meant_by(self, keys: frozenset[object]) -> bool:
        """A library's function is also known by its name, even where its whole module is replaced."""
        library = self.installed.mock.name if self.installed.mock and self.installed.routes else None
        is_named = any(isinstance(key, str) and f"{key}.".startswith(f"{library}.") for key in keys)
        return is_named or not (keys.isdisjoint(self.keys) and keys.isdisjoint(self.installed.handles))

    def behaviour(self, stub: Stubbed | None) -> Behaviour:
        return (stub and stub.behaviour) or self.installed.behaviour

    def falseness(self, stub: Stubbed | None) -> int:
        """How surely the double, so stubbed, keeps the real code from running."""
        behaviour, real = self.behaviour(stub), self.installed.originals | {ORIGINAL}
        if self.installed.mock is None or not real.isdisjoint(behaviour.calls):
            return NOT
        if not behaviour.is_made_up and any(route.startswith(GLOBAL) for route in self.installed.routes):
            return POSSIBLE  # A call of a global is not among a behaviour's `calls`.
        return CERTAIN if real.isdisjoint(behaviour.may_call) else POSSIBLE


class Replay:
    """`steps` are those of the run, with `Mocked` and `Restored` steps for its changes.

    `lives` are its replacements, and `stubbed` has the certain fakes at each call of the product in its body.
    `fake_senders` has the one that takes the place of each request and program there, if any does.
    """

    def __init__(self, recorded: list[Step], circumstances: Circumstances, boundaries: Boundaries) -> None:
        self.lives: list[Life] = []
        self.stubbed: dict[Called, list[Life]] = {}
        self.fake_senders: dict[Requested | Spawned, Life] = {}
        self.stubs: dict[Tag, list[Stubbed]] = {}
        self._circumstances = circumstances
        self._live: list[Life] = []
        self._waiting: dict[Tag, list[Installed]] = {}
        self._started: set[Tag] = set()
        self._restored: dict[Change, list[Life]] = {}
        self._is_reloaded = False
        ordered = circumstances.ordered(recorded)
        played, end = _with_end(ordered)
        self._drives = _drives(played, end, boundaries)
        self._play(played, self._drives)
        self.steps = self._steps(ordered)

    def _play(self, ordered: list[Step], drives: dict[Step, int]) -> None:
        for step in ordered:
            if isinstance(step, Installed) and step.grip.waits and step.grip.handle is not None:
                self._waiting.setdefault(step.grip.handle, []).append(step)
        for step in ordered:
            if isinstance(step, Change):
                self._apply(step)
            elif self._live and (step in drives or (type(step) is Called and step.phase == "body")):
                levels = self._levels(step)
                for life, level in levels.items():
                    life.level = max(life.level, min(level, drives.get(step, NOT)))
                fakes = [life for life, level in levels.items() if level == CERTAIN]
                if isinstance(step, Called):
                    self.stubbed[step] = fakes
                    self._use_up(step)
                elif isinstance(step, Requested | Spawned) and step.phase == "body":
                    in_place = [life for life in self._live if not life.installed.routes.isdisjoint(step.routes)]
                    if in_place and in_place[-1] in fakes:
                        self.fake_senders[step] = in_place[-1]

    def _use_up(self, call: Called) -> None:
        """The test's own call of a double takes the first behaviour that lasts for one call."""
        for life in self._live:
            is_called = life.installed.mock is not None and call.symbol in life.installed.mock.symbols
            if is_called and (stub := next((stub for stub in life.stubs if stub.is_once), None)):
                life.stubs.remove(stub)

    def _apply(self, change: Change) -> None:
        if isinstance(change, Installed):
            if not change.grip.waits:
                self._install(change, change, change.grip.keeper)
        elif isinstance(change, Started):
            for handle in sorted(change.handles):
                if change.is_sure or handle not in self._started:
                    self._started.add(handle)
                    for installed in self._waiting.get(handle, ()):
                        self._install(installed, change, change.keeper)
        elif isinstance(change, Stubbed):
            self._stub(change)
        elif isinstance(change, Undone):
            self._end([life for life in self._live if _is_undone_by(life, change.keys)], change)
        elif isinstance(change, Unstubbed):
            for stubs in (*self.stubs.values(), *[life.stubs for life in self._live]):
                stubs[:] = [stub for stub in stubs if stub is not change.stub]
        elif isinstance(change, Reloaded):
            self._is_reloaded = True

    def _install(self, installed: Installed, began: Change, keeper: object) -> None:
        grip = installed.grip
        if installed.mock is None and grip.handle is None:  # The original is put back, over earlier assignments.
            assigned = [life for life in self._live if life.installed.slot == installed.slot]
            assigned = [life for life in assigned if life.installed.grip.handle is None and life.installed.mock]
            if assigned:
                self._end(assigned, installed)
                return
        symbols = installed.mock.symbols if installed.mock else ()
        keys = {grip.handle, keeper, grip.module or None, *[(symbol.path, symbol.name) for symbol in symbols]} - {None}
        if installed.mock is not None and installed.routes and grip.handle is not None:
            keys.add(installed.mock.name)
        life = Life(installed, began, frozenset(keys))
        life.stubs = [stub for handle in sorted(installed.handles) for stub in self.stubs.get(handle, ())]
        if life.falseness(life.stubs[-1] if life.stubs else None):
            life.shown = began
        self.lives.append(life)
        self._live.append(life)

    def _stub(self, stub: Stubbed) -> None:
        for key in stub.keys:
            if isinstance(key, Tag):
                self.stubs.setdefault(key, []).append(stub)
        for life in self._live:
            if life.is_meant_by(stub.keys):
                was_fake = life.falseness(life.stubs[-1] if life.stubs else None)
                life.stubs.append(stub)
                if not was_fake and life.falseness(stub) and life.level == NOT:
                    life.shown = stub

    def _end(self, lives: list[Life], change: Change) -> None:
        for life in lives:
            self._restored.setdefault(change, []).append(life)
            if self._circumstances.follows(change, life.began):
                self._live.remove(life)
            else:
                life.ends.append(change)

    def _levels(self, drive: Step) -> dict[Life, int]:
        """How surely each replacement is a fake that is in place. The original, put over one, hides it."""
        levels: dict[Life, int] = {}
        hidden: dict[object, int] = {}
        for life in reversed(self._live):
            slot, level = life.installed.slot, self._presence(life, drive)
            if life.installed.mock is None:
                hidden[slot] = max(hidden.get(slot, NOT), level)
            else:
                levels[life] = min(level, self._falseness(life, drive), CERTAIN - hidden.get(slot, NOT))
        # A module of which a part is real again is not replaced as a whole.
        for whole in [life for life in levels if life.is_whole_module]:
            module = whole.installed.grip.module
            levels[whole] = min([level for life, level in levels.items() if life.installed.grip.module == module])
        return levels

    def _presence(self, life: Life, drive: Step) -> int:
        circumstances, began = self._circumstances, life.began
        level = circumstances.holds(began, drive)
        if isinstance(began, Started) and not began.is_sure:
            level = min(level, POSSIBLE)
        if not self._is_reloaded and circumstances.is_late(life.installed, began):
            level = min(level, POSSIBLE)
        if circumstances.is_early(began) and any(_is_undone_by(life, keys) for keys in circumstances.undone_after_each):
            level = min(level, POSSIBLE)  # Only the first test has it.
        return min([level, *[CERTAIN - circumstances.holds(end, drive) for end in life.ends]])

    def _falseness(self, life: Life, drive: Step) -> int:
        """Of the behaviours that the double may have now, whether all, some or none are fakes."""
        found: set[int] = set()
        for stub in reversed(life.stubs):
            found.add(life.falseness(stub))
            if self._circumstances.holds(stub, drive) == CERTAIN:
                break
        else:
            found.add(life.falseness(None))
        return found.pop() if len(found) == 1 else POSSIBLE

    def _steps(self, ordered: list[Step]) -> list[Step]:
        shown: dict[Change, list[Step]] = {}
        for life in self.lives:
            if life.shown is not None and life.installed.mock is not None:
                life.step = _mocked(life, life.installed.mock, life.shown)
                shown.setdefault(life.shown, []).append(life.step)
        for change, lives in self._restored.items():
            if names := dict.fromkeys([_name(life.step) for life in lives if life.step]):
                shown.setdefault(change, []).append(Restored(change.at, change.when, ", ".join(list(names)[:3])))
        steps: list[Step] = []
        for step in ordered:
            if isinstance(step, Change):
                steps += shown.get(step, ())
            else:
                steps.append(self._weighed(step, ordered) if isinstance(step, Mocked) else step)
        return steps

    def _weighed(self, handed: Mocked, ordered: list[Step]) -> Mocked:
        mock = self._circumstances.weighed(handed)
        if mock.doubt or mock.is_idle:
            return mock
        sure = {step for step, level in self._drives.items() if level == CERTAIN and step.at.path}
        return replace(mock, doubt="lifetime") if handovers.may_miss(handed, ordered, self._drives, sure) else mock


def _is_undone_by(life: Life, keys: frozenset[object]) -> bool:
    """What only took a symbol's place by assignment, or with its module, has no way to put the original back."""
    grip = life.installed.grip
    return any(key in life.keys and (grip.handle is not None or not isinstance(key, tuple)) for key in keys)


def _mocked(life: Life, mock: Mocked, shown: Change) -> Mocked:
    doubt = mock.doubt or ("lifetime" if life.level == POSSIBLE else "")
    at, when = (
        (shown.at, shown.when) if isinstance(shown, Stubbed) else (mock.at, mock.when._replace(phase=shown.phase))
    )
    return replace(mock, at=at, when=when, doubt=doubt, is_idle=life.level == NOT)


def _name(mock: Mocked) -> str:
    return (mock.symbols[0].name or mock.symbols[0].path) if mock.symbols else mock.name or "a computed target"


def _with_end(steps: list[Step]) -> tuple[list[Step], Step]:
    """The steps with one more, which marks where the body ends."""
    last = max([position for position, step in enumerate(steps) if step.phase != "clean-up"], default=-1)
    end = Step(At("", 0, 0), When("body", None, True))
    return [*steps[: last + 1], end, *steps[last + 1 :]], end


def _drives(steps: list[Step], end: Step, boundaries: Boundaries) -> dict[Step, int]:
    """The steps at which a double counts, each with how much it can show.

    What builds the application may keep a double for later. Where no drive is known, anything may be one.
    """
    changed = {step.at for step in steps if isinstance(step, Change)}
    acting = [step for step in steps if step.phase != "clean-up" and step.at not in changed]
    own = [step for step in acting if step.phase == "body"]
    calls = [step for step in acting if isinstance(step, Called)]
    entering = [call for call in calls if call.derived or boundaries.entry_tags(call.symbol)]
    working = {call for call in entering if not _only_builds(call, boundaries)}
    sure = [step for step in acting if step in working or _is_sent(step)]
    if any(step.phase == "body" for step in sure):
        drives: dict[Step, int] = dict.fromkeys([*entering, *filter(_may_act, own)], POSSIBLE)
        return drives | {step: CERTAIN for step in sure if step.phase == "body"}
    others = [step for step in own if isinstance(step, Called | Requested | Spawned | Operated | Entered | Checked)]
    return dict.fromkeys(entering, POSSIBLE) | dict.fromkeys([*sure, *others, end], CERTAIN)


def _may_act(step: Step) -> bool:
    if isinstance(step, Gap):
        return "action" in step.hides or "entry" in step.hides
    return isinstance(step, Spawned) or (isinstance(step, Operated) and step.counts != "never")


def _is_sent(step: Step) -> bool:
    if isinstance(step, Operated):
        return step.counts == "always"
    return isinstance(step, Requested) or (isinstance(step, Spawned) and (step.is_entry or has(step.given, "entry")))


def _only_builds(call: Called, boundaries: Boundaries) -> bool:
    names = {tag.name for tag in boundaries.entry_tags(call.symbol)}
    serves = any(boundaries.types[name] in ("http", "grpc", "websocket") for name in names)
    return serves or call.symbol.kind == "class"

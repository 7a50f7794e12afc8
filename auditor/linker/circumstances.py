"""What decides whether a change to a double holds for one test: order, conditions, marks and the runner's config."""

from __future__ import annotations

from dataclasses import replace

from auditor.index.names import Index
from auditor.index.units import Unit
from auditor.languages.base import DoubleOption
from auditor.linker.models.changes import (
    AUTOMOCK,
    BLANK,
    GLOBALS,
    Change,
    Grip,
    Installed,
    Moved,
    Registered,
    Setting,
    Stubbed,
    Undone,
)
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks, statements_in
from auditor.model.symbols import At, Symbol
from auditor.model.timeline import Hop, Mocked, Step, When, outward

NOT, POSSIBLE, CERTAIN = 0, 1, 2
_BEFORE_ALL = When("set-up", None, True)


def has_own_doubles(unit: Unit) -> bool:
    """Whether the runner replaces something for the tests of a file, although no code asks it to."""
    resolver, path = unit.resolver, unit.path
    return bool(resolver.swapped_files(path)) or any(
        each.effect == "automock" for each in resolver.double_options(path)
    )


class Circumstances:
    """`labels` are the marks of the test and its groups. `undone_after_each` is what its hooks undo after it."""

    def __init__(self, index: Index, unit: Unit, labels: list[str]) -> None:
        self.undone_after_each: list[frozenset[object]] = []
        self._index = index
        self._unit = unit
        self._labels = labels
        self._doubtful = unit.resolver.doubtful_support(unit.path)
        self._options = unit.resolver.double_options(unit.path)
        self._swaps = unit.resolver.swapped_files(unit.path)

    def ordered(self, recorded: list[Step]) -> list[Step]:
        """The steps as they happen, with the runner's own changes, and without those meant for other tests."""
        steps = [step for step in dict.fromkeys(recorded) if not isinstance(step, Change) or self._is_meant(step)]
        loading = [step for step in steps if isinstance(step, Change) and step.setting.loads]
        files = list(dict.fromkeys([_origin(step).path for step in loading]))
        loading.sort(key=lambda step: (files.index(_origin(step).path), _origin(step).start))
        loaded = set(loading)
        once = [step for step in steps if step not in loaded and step.phase == "set-up" and self._in(step, "runs-once")]
        early = loaded.union(once)
        self.undone_after_each = [
            step.keys for step in steps if isinstance(step, Undone) and self._in(step, "runs-after-each")
        ]
        rest = [step for step in steps if step not in early]
        return _with_early_clean_ups([*self._replaced_by_runner(), *loading, *once, *self._reset_by_runner(), *rest])

    def _is_meant(self, change: Change) -> bool:
        return all((mark in self._labels) == is_wanted for mark, is_wanted in change.setting.marks)

    def _in(self, step: Step, kind: str) -> bool:
        """Whether a step is in a hook whose name is of this kind."""
        hops = list(outward(step.chain))
        return bool(hops) and hops[-1].label.rpartition(" ")[2].strip("`") in self._unit.idioms.words(kind)

    def is_early(self, change: Change) -> bool:
        """Whether a change is made once for several tests."""
        return change.setting.loads or self._in(change, "runs-once")

    def _place(self, config: str, word: str) -> At:
        start = self._index.project.source(config).data.find(word.encode()) if config else -1
        return At(config, start, start + len(word)) if start >= 0 else At(config or self._unit.path, 0, 0)

    def _replaced_by_runner(self) -> list[Step]:
        mocks = [
            (Mocked(self._place(option.config, option.effect), _BEFORE_ALL, (), doubt="computed"), AUTOMOCK, True)
            for option in self._options
            if option.effect == "automock"
        ]
        for swap in self._swaps:
            at, module = self._place(swap.config, swap.written), Symbol(swap.path, "", "module")
            mocks.append((Mocked(at, _BEFORE_ALL, (module,), is_code=True), "", swap.certain))
        return [
            Installed(mock.at, mock.when, Setting(is_sure=is_sure), mock, Grip(keeper=keeper or None), mock)
            for mock, keeper, is_sure in mocks
        ]

    def _reset_by_runner(self) -> list[Step]:
        return [self._reset_by(option) for option in self._options if option.effect != "automock"]

    def _reset_by(self, option: DoubleOption) -> Change:
        at, setting = At(option.config or self._unit.path, 0, 0), Setting(is_sure=option.certain)
        keepers: frozenset[object] = frozenset(self._unit.idioms.words("runner-keeper"))
        if option.effect == "restore-globals":
            return Undone(at, _BEFORE_ALL, setting, frozenset([GLOBALS]))
        if option.effect == "restore":
            return Undone(at, _BEFORE_ALL, setting, keepers)
        return Stubbed(at, _BEFORE_ALL, setting, keepers, BLANK if option.effect == "blank" else None)

    def weighed(self, mock: Mocked) -> Mocked:
        """A double that was handed over, and so has no end."""
        if mock.phase == "clean-up":
            return replace(mock, is_idle=True)
        return replace(mock, doubt="lifetime") if not mock.doubt and self._is_doubtful(mock) else mock

    def _is_doubtful(self, step: Step) -> bool:
        return bool(self._doubtful) and _origin(step).path in self._doubtful

    def follows(self, change: Change, earlier: Change) -> bool:
        """Whether a change is made whenever an earlier one is."""
        if not change.setting.is_sure or (self._is_doubtful(change) and _origin(change).path != _origin(earlier).path):
            return False
        shared = list(outward(earlier.chain))
        if any(self._may_not_run(hop) and hop not in shared for hop in outward(change.chain)):
            return False
        return all(condition in earlier.setting.conditions for condition in change.setting.conditions)

    def _may_not_run(self, hop: Hop) -> bool:
        """A library may call a function at any time, or never. What it is known to run counts as a plain call."""
        if not hop.is_callback or hop.call is None or hop.function.start < hop.call.start:
            return False
        written = self._index.project.source(hop.call.path).text(hop.call.start, hop.function.start)
        return any(f".{name}(" in f".{written}" for name in self._unit.idioms.words("calls-later"))

    def holds(self, change: Change, drive: Step) -> int:
        """Whether a change has certainly been made by the time of a later step, or only possibly."""
        if not change.setting.is_sure or self._is_doubtful(change):
            return POSSIBLE
        running = list(outward(drive.chain))
        if any(self._may_not_run(hop) and hop not in running for hop in outward(change.chain)):
            return POSSIBLE
        for _, frame in change.setting.conditions:
            if frame is None or frame.hop not in running:
                return POSSIBLE
            if not _in_same_branches(frame.function, _within(change, frame.hop), _within(drive, frame.hop)):
                return POSSIBLE
        return CERTAIN

    def is_late(self, installed: Installed, began: Change) -> bool:
        """Whether a module is replaced only after the test's file has imported the product, which may hold it."""
        timing, unit, origin = installed.grip.timing, self._unit, _origin(began)
        is_hoisted = timing == "hoisted" and began.chain is None
        if timing in ("", "always") or (is_hoisted and origin.path == unit.path):
            return False
        position = unit.body[-1].end if unit.body else 0
        sites = [(site, site.resolution.module.files) for site in unit.top_level_sites() if site.resolution.module]
        if began.setting.loads:
            starts = [site.node.start for site, files in sites if origin.path in files]
            position = origin.start if origin.path == unit.path else min(starts, default=0)
        return any(
            site.node.start < position and any(map(self._index.layout.is_product, files))
            for site, files in sites
            if not (site.binding and site.binding.type_only)
        )


def _with_early_clean_ups(steps: list[Step]) -> list[Step]:
    """Where a keeper is undone, the changes that were registered with it are made, the latest first."""
    waiting: dict[object, list[tuple[At, Setting]]] = {}
    done: set[Step] = set()
    result: list[Step] = []
    for step in steps:
        if step not in done:
            result.append(step)
        if isinstance(step, Registered):
            waiting.setdefault(step.keeper, []).append((step.at, step.setting))
        elif isinstance(step, Moved):
            held = waiting.pop(step.old, [])
            waiting[step.new] = held
            if step.setting.conditions:
                waiting[step.old] = [(at, setting._replace(is_sure=False)) for at, setting in held]
        elif isinstance(step, Undone) and step.phase != "clean-up":
            for at, setting in reversed([each for key in step.keys for each in waiting.pop(key, ())]):
                early = step.setting._replace(is_sure=step.setting.is_sure and setting.is_sure)
                for change in _asked_for(at, steps):
                    result.append(replace(change, when=step.when, setting=early))
                    done.add(change)
    return result


def _asked_for(at: At, steps: list[Step]) -> list[Change]:
    """The changes of the clean-up that is registered at a place."""
    later = [step for step in steps if isinstance(step, Change) and step.phase == "clean-up"]
    return [step for step in later if step.at == at or any(hop.call == at for hop in outward(step.chain))]


def _origin(step: Step) -> At:
    """The place in the outermost code that led to a step."""
    hops = list(outward(step.chain))
    return (hops[-1].call or hops[-1].extent) if hops else step.at


def _within(step: Step, hop: Hop) -> int:
    """Where a running function stands when a step happens."""
    inner = [each.call for each in outward(step.chain) if each.parent is hop and each.call]
    return inner[0].start if inner else step.at.start


def _in_same_branches(function: f.Function, first: int, second: int) -> bool:
    """Whether each branch that holds the first position holds the second too."""
    for node in statements_in(function.body):
        if isinstance(node, f.If | f.Try | f.Loop):
            branches = inner_blocks(node)[1:-1] if isinstance(node, f.Try) else inner_blocks(node)
            for block in filter(None, branches):
                if block[0].start <= first < block[-1].end and not block[0].start <= second < block[-1].end:
                    return False
    return True

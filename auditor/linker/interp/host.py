"""All that a library model may see of the interpreter, or ask of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from auditor.index.exports import exported_names
from auditor.index.units import ImportSite, Unit
from auditor.linker.interp import (
    binding,
    calls,
    classes,
    entering,
    failures,
    folding,
    later,
    members,
    names,
    outlines,
    premises,
    privacy,
    using,
)
from auditor.linker.interp.events import Check, Event, Frame, Iterated, Summary, Vacuity
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import ClassValue, Closure, Invocation, Mod, Obj, Scope, Store, Value
from auditor.model import facts as f
from auditor.model.symbols import At, Tag, Tags
from auditor.model.timeline import Hidden, When
from auditor.project.idioms import last_name


class Host:
    def __init__(self, machine: Machine) -> None:
        self._m = machine
        self.index = machine.index
        self.boundaries = machine.boundaries
        self.config = machine.project.config
        self.globals = machine.globals

    # Where the run stands.

    @property
    def quiet(self) -> bool:
        """Something is only being looked up, and nothing is recorded."""
        return self._m.run.quiet

    @property
    def in_test(self) -> bool:
        return self._m.run.in_test

    @property
    def frame(self) -> Frame | None:
        return self._m.run.frame

    @property
    def is_conditional(self) -> bool:
        return bool(self._m.run.conditions)

    @property
    def conditions(self) -> tuple[tuple[Value, Frame | None], ...]:
        """What holds here, each with the function that tests it."""
        return self._m.run.conditions

    @property
    def is_looping(self) -> bool:
        return self._m.run.looping

    @property
    def counts_checks(self) -> bool:
        return self._m.run.counted

    @property
    def entries(self) -> Tags:
        """The entrypoints that the run has had in hand."""
        return self._m.run.entries

    @property
    def events(self) -> list[Event]:
        return self._m.run.summary.events

    def recent_checks(self) -> list[Check]:
        """Those since the running function began."""
        frame = self.frame
        return [event for event in self.events[frame.began if frame else 0 :] if type(event) is Check]

    def is_statement(self, node: f.Node) -> bool:
        return self._m.run.statement is node

    def is_discarded(self, call: Invocation) -> bool:
        return self._m.run.statement is call.node

    @property
    def statement(self) -> f.Node | None:
        return self._m.run.statement

    def unused_value(self, call: Invocation) -> f.Node | None:
        return premises.unused_value(self._m, call.node, call.scope)

    # Recording.

    def when(self) -> When:
        return self._m.when()

    def emit(self, event: Event) -> None:
        self._m.emit(event)

    def loops_over(self, items: Value, call: Invocation) -> None:
        if self._m.keeps_tables:
            self._m.note_tables(Iterated(call.at, items, True))

    def made_from(self, items: Value, item: Value) -> Value:
        """The item of a list that is made of another's `items`."""
        if self._m.keeps_tables:
            item = item.twin()
            self._m.derived[item] = items
        return item

    def give_up(self, at: At, reason: str, *hides: Hidden) -> None:
        self._m.give_up(at, reason, *hides)

    def serial(self, kind: Literal["reply", "run", "outcome", "mock"]) -> Tag:
        return self._m.serial(kind)

    def act(self) -> None:
        """The run touches the product or the outside world."""
        self._m.run.summary.acted = True

    def hand_over(self) -> None:
        self._m.hand_over()

    def call_unknown(self) -> None:
        self._m.run.summary.calls_unknown = True

    def count_checks(self) -> None:
        self._m.run.counted |= not self._m.run.dead

    def check(self, at: At, condition: Value, vacuous: str = "", kinds: frozenset[str] = frozenset()) -> Check:
        return failures.check(self._m, at, condition, vacuous, kinds)

    def forget(self, checks: list[Check]) -> None:
        for check in checks:
            self.events.remove(check)

    def guard(self, value: Value, at: At) -> None:
        failures.guard(self._m, value, at)

    def fail(self, at: At, kinds: frozenset[str]) -> None:
        failures.fail(self._m, at, kinds)

    def use(self, value: Value, call: Invocation) -> Value:
        return using.use(self._m, value, call.node, call.scope)

    def take(self, tags: Tags, at: At) -> None:
        using.take(self._m, tags, at)

    def touch(self, owner: Value, name: str, node: f.Node, unit: Unit) -> None:
        privacy.touch(self._m, owner, name, node, unit)

    # Running code.

    def invoke(self, callee: Value, args: list[Value], call: Invocation) -> Value:
        return calls.apply(self._m, callee, args, call.node, call.scope)

    def enter(
        self, function: Closure, args: list[Value] | None, call: Invocation | None, callback_tags: Tags | None = None
    ) -> Value:
        return entering.enter(self._m, function, args, call, "", callback_tags)

    def run_context_methods(self, manager: Obj, is_leaving: bool, call: Invocation) -> Value:
        return entering.run_context_methods(self._m, manager, is_leaving, call)

    def decorated(self, function: Closure, decorator: Value) -> Closure:
        return entering.decorated(self._m, function, decorator)

    def run_callbacks(self, values: list[Value], tags: Tags, call: Invocation, item: Value | None = None) -> Tags:
        if self._m.keeps_tables and call.receiver is not None and _is_named_like_a_loop(call):
            self.loops_over(call.receiver, call)
        return entering.run_callbacks(self._m, values, tags, call, item)

    def run_for_each(self, values: list[Value], tags: Tags, call: Invocation, item: Value) -> Tags:
        run = self._m.run
        was_looping, run.looping = run.looping, True
        found = self.run_callbacks(values, tags, call, item)
        run.looping = was_looping
        return found

    def mapped(self, function: Closure, item: Value, tags: Tags, call: Invocation) -> Value | None:
        return entering.mapped(self._m, function, item, tags, call)

    def after_test(self, work: Callable[[], object]) -> None:
        later.after_test(self._m, work)

    def apart(self, work: Callable[[], object]) -> Summary:
        """Do some work in this run, but keep its events, and what it uses, in a summary of their own."""
        outer, inside = self._m.run.summary, Summary()
        events, uses = outer.events, outer.uses
        outer.events, outer.uses = inside.events, inside.uses
        work()
        outer.events, outer.uses = events, uses
        return inside

    def load(self, site: ImportSite, call: Invocation) -> Value:
        """Run an import that a call makes."""
        self._m.note_import(site, call.at, used=True)
        names.load_support(self._m, site.resolution.module)
        using.load(self._m, site, call.node, call.scope)
        return self.use(names.imported(self._m, site, call.scope), call)

    def supplied(self, name: str) -> Value | None:
        """What the runner supplies under a name."""
        supply = self._m.run.supplied
        return supply(name) if supply else None

    # Values.

    def peek(self, node: f.Node, scope: Scope) -> Value:
        """The value of an expression, with nothing recorded."""
        return self._m.quietly(partial(self._m.eval, node, scope))

    def find(self, owner: Value, name: str, unit: Unit) -> Value:
        return members.find(self._m, owner, name, unit)

    def keys_for(self, owner: Value, key: Value) -> list[Value]:
        return members.keys_for(self._m, owner, key)

    def read(self, owner: Value, name: str, node: f.Node, scope: Scope) -> Value:
        return members.read(self._m, owner, name, node, scope)

    def item(self, owner: Value, key: Value, call: Invocation) -> Value:
        return members.item(self._m, owner, key, call.node, call.scope)

    def exports(self, module: Mod) -> Iterator[Value]:
        for name in exported_names(self.index, module.space):
            if (value := names.member(self._m, module, name)) is not None:
                yield value

    def record(self) -> Obj:
        return Obj(self._m.store())

    def write(self, store: Store, name: str, value: Value) -> None:
        self._m.write(store, name, value)

    def rebind(self, node: f.Node, value: Value, scope: Scope) -> None:
        binding.rebind(self._m, node, value, scope)

    def absorb(self, node: f.Node, owner: Value, given: Value, scope: Scope) -> None:
        binding.absorb(self._m, node, owner, given, scope)

    def instance(self, kind: Value) -> Value:
        return outlines.instance(self._m, kind)

    def returned_type(self, function: Closure) -> ClassValue | None:
        return outlines.returned_type(self._m, function)

    def own_classes(self, cls: ClassValue) -> list[ClassValue]:
        return classes.own_classes(self._m, cls)

    def model_of(self, cls: ClassValue) -> ClassValue | None:
        return classes.model_of(self._m, cls)

    def methods(self, cls: ClassValue) -> list[Closure]:
        return classes.methods(self._m, cls)

    def top(self, unit: Unit) -> Scope:
        return self._m.top(unit)

    def scope_in(self, function: Closure) -> Scope:
        """What a function's body sees, without its parameters and variables."""
        return entering.scope_for(self._m, function)

    def exceptions(self, values: list[Value]) -> tuple[str, ...]:
        return failures.exceptions(self._m, values)

    def vacuity(self, test: f.Node, value: Value, scope: Scope) -> Vacuity:
        return folding.vacuity(self._m, test, value, scope)


def _is_named_like_a_loop(call: Invocation) -> bool:
    """For a receiver that is not known to be a list, such as the keys of a record."""
    return any(last_name(call.name) == last_name(each) for each in call.unit.idioms.words("each"))

"""What happens to doubles, as the models record it. `linker/lifetimes.py` turns it into the steps of a timeline.

A double or a patch is known by its handle, a `mock` tag with a serial number, which follows it through variables.
A keeper is what undoes several replacements at once: a sandbox, known by the call that made it, or a whole library.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from auditor.linker.interp.events import Event, Frame, Note
from auditor.linker.interp.host import Host
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import Cond, Invocation, Opaque, Value
from auditor.model.symbols import MOCK, NO_TAGS, At, Symbol, Tag, Tags, without
from auditor.model.timeline import Mocked, Step
from auditor.project.idioms import Idioms

Keys = frozenset[object]
"""Handles, keepers, and the symbols, names or modules that were replaced."""

ORIGINAL = "<original>"
"""Stands for whatever a double replaces."""

AUTOMOCK = "<automock>"
"""The keeper of a runner's replacement of every module."""

GLOBALS = "<globals>"
"""The keeper of the globals that a runner has replaced."""

TEST_CASE = "<test case>"
"""The keeper of the clean-ups that a test can run before it is over."""


class Behaviour(NamedTuple):
    """What a double does when it is called: it `calls` these symbols or library names, or perhaps `may_call` them.

    `canned` are the values that it gives. One that `has_code` runs a function of the test's own. One that
    `is_made_up` gives and does nothing that could come from the product.
    """

    calls: Keys = frozenset()
    may_call: Keys = frozenset()
    canned: tuple[Value, ...] = ()
    has_code: bool = False
    is_made_up: bool = True


BLANK = Behaviour()
THROUGH = Behaviour(frozenset([ORIGINAL]))


class Grip(NamedTuple):
    """How a replacement is held. One that `waits` does nothing until its handle is started.

    `module` is the key of the module that it is part of. That is `hoisted` above its file's imports, `always` so
    even from inside a function, or seen only by `later` imports.
    """

    handle: Tag | None = None
    keeper: Hashable = None
    waits: bool = False
    module: str = ""
    timing: Literal["", "hoisted", "always", "later"] = ""


ASSIGNED = Grip()


class Setting(NamedTuple):
    """Where a change is made: while a file `loads`, under `conditions`, and only for tests with or without `marks`.

    Unless it `is_sure`, it may have no effect even then.
    """

    loads: bool = False
    conditions: tuple[tuple[Value, Frame | None], ...] = ()
    marks: tuple[tuple[str, bool], ...] = ()
    is_sure: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Change(Step):
    setting: Setting


@dataclass(frozen=True, slots=True, eq=False)
class Installed(Change):
    """A double with some `handles` is put in a `slot`. `mock` is None where the original is put there.

    `originals` are what it must call to be a spy. `spelt` is how a test would call the double itself. `routes` are
    those of the calls for which it stands in a library's place, as `senders.py` has them.
    """

    slot: Hashable
    grip: Grip
    mock: Mocked | None
    originals: Keys = frozenset()
    behaviour: Behaviour = BLANK
    handles: Tags = NO_TAGS
    spelt: str = ""
    routes: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True, eq=False)
class Started(Change):
    """Unless it `is_sure`, the patchers were only handed to code that is not followed."""

    handles: Tags
    keeper: Hashable = None
    is_sure: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Stubbed(Change):
    """Some doubles get another behaviour. With None, each gets the one that it had at first.

    One that `is_once` lasts for one call.
    """

    keys: Keys
    behaviour: Behaviour | None
    is_once: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Unstubbed(Change):
    """A behaviour that was given for a while gives way to the one before it."""

    stub: Stubbed


@dataclass(frozen=True, slots=True, eq=False)
class Undone(Change):
    keys: Keys


@dataclass(frozen=True, slots=True, eq=False)
class Registered(Change):
    """The clean-up that is asked for here runs as soon as its `keeper` is undone, if the test is not over first."""

    keeper: Hashable


@dataclass(frozen=True, slots=True, eq=False)
class Moved(Change):
    """All that one keeper holds goes to another."""

    old: Hashable
    new: Hashable


@dataclass(frozen=True, slots=True, eq=False)
class Reloaded(Change):
    """Modules are loaded afresh from here on."""


@dataclass(frozen=True, slots=True, eq=False)
class Refilled(Change):
    """A real value is assigned to a product object's field of this `type`."""

    type: Symbol


@dataclass(slots=True, eq=False, repr=False)
class Held(Note):
    """A change that a generator makes only when it is resumed."""

    change: Change
    is_resumed: bool = False


def is_fake(event: Event) -> bool:
    """Whether an event, taken alone, puts something other than a spy in place."""
    if isinstance(event, Installed):
        return event.mock is not None and event.behaviour.calls.isdisjoint(event.originals | {ORIGINAL})
    return isinstance(event, Stubbed) and event.behaviour is not None and not event.behaviour.calls


def setting(host: Host, grip: Grip = ASSIGNED) -> Setting:
    if grip.timing == "always":
        return Setting(loads=True)
    if not host.conditions or host.frame is None:
        return Setting(not host.in_test, host.conditions)
    idioms = host.index.unit(host.frame.path).idioms
    marks = [(_mark_asked(condition[0], idioms), condition) for condition in host.conditions]
    others = tuple([condition for mark, condition in marks if mark is None])
    return Setting(not host.in_test, others, tuple([mark for mark, _ in marks if mark is not None]))


def _mark_asked(condition: Value, idioms: Idioms) -> tuple[str, bool] | None:
    """The mark that a condition asks the running test for, and whether it holds where the test has it."""
    if isinstance(condition, Opaque):
        call = condition.call
        is_query = call is not None and "has-mark" in call.kinds and condition.name.endswith(")")
        name = text(call.values[0]) if call is not None and is_query and call.values else None
        return (name, True) if name else None
    if not isinstance(condition, Cond) or not condition.operands:
        return None
    first, last = condition.operands[0], condition.operands[-1]
    if condition.operator in ("in", "not in"):
        name = text(first)
        is_query = isinstance(last, Opaque) and "has-mark" in idioms.kinds(last.name)
        return (name, condition.operator == "in") if name and is_query else None
    asked = _mark_asked(first, idioms) if condition.operator in ("not", "==", "!=") else None
    return (asked[0], asked[1] == (condition.operator == "!=")) if asked else None


def record(host: Host, change: Change) -> None:
    frame = host.frame
    while frame is not None and not (frame.has_yielded and frame.call is not None):
        frame = frame.parent
    host.emit(change if frame is None or frame.call is None else Held(frame.call.at, frame, change))


def stub(host: Host, at: At, keys: Keys, behaviour: Behaviour | None, is_once: bool = False) -> None:
    if keys:
        record(host, Stubbed(at, host.when(), setting(host), keys, behaviour, is_once))


def undo(host: Host, at: At, keys: Keys) -> None:
    if keys:
        record(host, Undone(at, host.when(), setting(host), keys))


def new_handle(host: Host, result: Opaque) -> Tag:
    """Make the result of a call a double of its own."""
    handle = host.serial("mock")
    result.tags = without(result.tags, "mock") | MOCK | {handle}
    return handle


def handles(tags: Tags) -> Tags:
    return frozenset([tag for tag in tags if tag.kind == "mock" and tag.name])


def keeper_of(call: Invocation) -> object:
    """The call that made the keeper which a call is on, or else the name of its library."""
    if "on-test-case" in call.kinds:
        return TEST_CASE
    keepers = list(call.chain("takes-over"))[:1] or list(call.chain("keeper"))
    return keepers[-1] if keepers else call.name.partition(".")[0] if "." in call.name else ""

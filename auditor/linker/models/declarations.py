"""Calls that speak to the runner: they declare tests, groups and hooks, start a suite, or skip."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Literal

from auditor.index.units import Unit
from auditor.linker.interp.events import Frame, Iterated, Note, Summary
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import element, options
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import NONE, Closure, Invocation, Obj, Opaque, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS
from auditor.model.timeline import Excused, Skipped

Kind = Literal["test", "group", "setup", "teardown"]
_KINDS: tuple[Kind, ...] = ("test", "group", "setup", "teardown")


@dataclass(slots=True, eq=False, repr=False)
class Declared(Note):
    """A call declared a test, a group (whose own events are `inside`) or a hook."""

    kind: Kind
    call: Invocation
    body: Closure | None
    skipped: bool = False
    focused: bool = False
    conditional: bool = False
    by_macro: bool = False
    inside: Summary | None = None
    is_todo: bool = False


@dataclass(slots=True, eq=False, repr=False)
class SuiteStarted(Note):
    """A function hands `suites` to their runner, and so is no test itself."""

    suites: list[Value]


@dataclass(slots=True, eq=False, repr=False)
class Overridden(Note):
    """A call gives the tests around it other values for some fixtures."""

    unit: Unit
    fixtures: dict[str, Value]


def _parse(name: str, unit: Unit) -> tuple[Kind, list[str], frozenset[str]] | None:
    """Read a name as a declarer, the modifiers after it, and the kinds of idiom that the declarer itself is."""
    words: list[str] = []
    modifiers = unit.idioms.words("modifier")
    while True:
        kinds = unit.idioms.kinds(name)
        for kind in _KINDS:
            if kind in kinds:
                return kind, words, kinds
        name, _, word = name.rpartition(".")
        if not name or word.removesuffix("()") not in modifiers:
            return None
        words.append(word.removesuffix("()"))


def _is_configured(host: Host, written: f.Node) -> bool:
    return spelling(written).rstrip("!") in host.config.test_functions


def is_declarer(host: Host, callee: Value, written: f.Node, unit: Unit) -> bool:
    if _is_configured(host, written):
        return True
    return any(type(option) is Opaque and _parse(option.name, unit) for option in options(callee))


def _functions(values: list[Value]) -> list[Closure]:
    """The functions among some arguments, also where a library has wrapped them."""
    found = []
    for value in [option for given in values for option in options(given)]:
        if isinstance(value, Closure) and not value.scope.unit.is_product:
            found.append(value)
        elif isinstance(value, Opaque) and value.call is not None and "case" not in value.call.kinds:
            found += [arg for arg in value.call.args if isinstance(arg, Closure) and arg.symbol is None]
    return found


def declare(host: Host, call: Invocation) -> Value | None:
    """The result of a call that declares something, or that makes a declarer; None for any other."""
    idioms = call.unit.idioms
    if "extend" in call.kinds:
        head = call.name.partition(".")[0]
        declarer = head if _parse(head, call.unit) else next(iter(idioms.words("test")), head)
        return Opaque(declarer, origin="library", call=call)
    if "overrides-fixtures" in call.kinds and isinstance(given := call.arg(0), Obj):
        host.emit(Overridden(call.at, host.frame, call.unit, dict(given.store.vars)))
        return NONE
    parsed = _parse(call.name, call.unit)
    if parsed is None or "rows" in call.kinds:
        return None
    kind, modifiers, declarer_kinds = parsed
    bodies = _functions(call.args[1:]) or _functions(call.args)  # A function may also stand for the title.
    skipped = "skip-declarer" in declarer_kinds or any(word in idioms.words("skip-word") for word in modifiers)
    focused = "only-declarer" in declarer_kinds or any(word in idioms.words("only-word") for word in modifiers)
    if kind in ("test", "group") and text(call.arg(0)) is None:
        # Without a title, a modified declarer is a statement about the tests around it, such as a conditional skip.
        if skipped and "skip-if" in call.kinds and (not call.args or is_literally(call, True)) and not bodies:
            if not host.is_conditional and not host.is_looping:
                host.emit(Skipped(call.at, host.when()))
            return NONE
        if not bodies or ((modifiers or skipped or focused) and len(call.args) < 2):
            return None
        last = call.args[-1]
        if kind == "test" and ((modifiers and text(last) is not None) or (skipped and not isinstance(last, Closure))):
            return None
    is_todo = any(word in idioms.words("todo-word") for word in modifiers)
    skipped &= not is_todo or "skip-declarer" in declarer_kinds
    skipped |= any(_rules_out(link) for link in call.chain("rows"))
    skipped |= kind == "test" and not bodies and len(call.args) == 1
    body = bodies[0] if bodies else None
    declared = Declared(call.at, host.frame, kind, call, body, skipped, focused, host.is_conditional, is_todo=is_todo)
    if kind == "group" and body is not None:
        handed: list[Value] = [Opaque(name, origin="library") for name in idioms.words("group-argument")]
        arguments = rows_of(call) or handed or None
        declared.inside = host.apart(partial(host.enter, body, arguments, call, NO_TAGS))
    host.emit(declared)
    return NONE


def _rules_out(link: Invocation) -> bool:
    """Whether what is written as a declarer's condition or table leaves nothing to run."""
    if "skip-if" in link.kinds or "skip-unless" in link.kinds:
        return is_literally(link, "skip-if" in link.kinds)
    return any(isinstance(table, f.Items) and not table.items for table in link.node.args[:1])


def rows_of(call: Invocation) -> list[Value] | None:
    """The arguments that a table gives to a declared function."""
    tables = [link.args[0] for link in call.chain("rows") if link.args]
    if tables:
        return columns([row.items if isinstance(row, Seq) else [row] for row in options(element(tables[0]))])
    cases = [
        arg.call.args[1:] for arg in call.args if isinstance(arg, Opaque) and arg.call and "case" in arg.call.kinds
    ]
    return columns(cases) if cases else None


def tables_of(call: Invocation) -> list[Iterated]:
    """The same tables, whole."""
    found = []
    for link in call.chain("rows"):
        if link.args and link.kinds.isdisjoint(("skip-if", "skip-unless")):
            written = link.node.args[0]
            found.append(Iterated(link.at, link.args[0], template=written if isinstance(written, f.Text) else None))
    cases = [arg for arg in call.args if isinstance(arg, Opaque) and arg.call and "case" in arg.call.kinds]
    return [*found, *[Iterated(call.at, case) for case in cases]]


def columns(rows: list[list[Value]]) -> list[Value]:
    width = max(map(len, rows), default=0)
    return [element(Seq([row[index] for row in rows if index < len(row)])) for index in range(width)]


def by_config(host: Host, call: Invocation) -> bool:
    """A call of a name in `test-functions`."""
    if not _is_configured(host, call.node.callee):
        return False
    bodies = _functions(call.values)
    host.emit(Declared(call.at, host.frame, "test", call, bodies[-1] if bodies else None))
    return True


def by_macro(host: Host, body: Closure) -> None:
    """A test function in the expansion of a macro."""
    calls = [frame.call for frame in host.frame.outward() if frame.call] if host.frame else []
    if calls and not host.in_test:
        host.emit(Declared(calls[-1].at, host.frame, "test", calls[-1], body, by_macro=True))


def start_suite(host: Host, call: Invocation, result: Opaque) -> None:
    host.emit(SuiteStarted(call.at, host.frame, call.values))


def run_tests(host: Host, call: Invocation, result: Opaque) -> None:
    host.hand_over()


def is_literally(call: Invocation, truth: bool) -> bool:
    """Whether the condition of a skip is written as this constant."""
    names = call.unit.idioms.keywords("skip-if.condition")
    written = call.node.args[:1] or [node for name, node in call.node.keywords if name in names]
    return any(isinstance(node, f.Const) and node.value is truth for node in written)


def excuse(host: Host, call: Invocation, result: Opaque) -> None:
    is_todo = call.name.rpartition(".")[2] in call.unit.idioms.words("todo-word") and not host.is_conditional
    host.emit(Excused(call.at, host.when(), is_todo))


def skip_file(host: Host, call: Invocation, result: Opaque) -> None:
    if host.frame is None and not host.is_conditional and not host.in_test:
        host.emit(Skipped(call.at, host.when()))


def skip_now(host: Host, call: Invocation, result: Opaque) -> None:
    """A test that skips itself, whatever the circumstances."""
    excuse(host, call, result)
    frame = host.frame
    if frame is None or frame.is_callback or host.is_conditional or host.is_looping:
        return
    has_condition = "skip-if" in call.kinds and bool(call.args) and text(call.args[0]) is None  # A text is the reason.
    is_reached = all(_is_straight(outer, call.unit) for outer in frame.outward())
    if is_reached and (not has_condition or is_literally(call, True)):
        host.emit(Skipped(call.at, host.when()))


def _is_straight(frame: Frame, unit: Unit) -> bool:
    """Whether a function cannot have returned yet, and is not one of several versions, as for each system."""
    if frame.results:
        return False
    if frame.parent is None or not frame.label:
        return True
    return frame.path == frame.parent.path == unit.path and len(unit.definitions.get(frame.label, ())) == 1

"""The command lines that tests give to the product's programs, in a process or in their own."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import options
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import Closure, Invocation, Lit, Many, Obj, Opaque, Seq, Value
from auditor.model.symbols import Tag, Tags, without
from auditor.model.timeline import Commanded, RanAlone

_ARGUMENTS = "<arguments of the process>"
_MOST_LINES = 64

Line = tuple[str, ...]


def _lines(values: list[Value], in_list: bool = False) -> list[Line]:
    """Each command line that some values may spell. A text is split at its spaces, unless it is an item of a list."""
    lines: list[Line] = [()]
    for value in values:
        endings = [ending for option in options(value) for ending in _endings(option, in_list)]
        if len(lines) * len(endings) > _MOST_LINES:
            endings = [(HOLE,)]
        lines = list(dict.fromkeys([(*line, *ending) for line in lines for ending in endings]))
    return lines


def _endings(value: Value, in_list: bool) -> list[Line]:
    if isinstance(value, Seq):
        return _lines(value.items, True) if value.items or value.exact else [(HOLE,)]
    if isinstance(value, Lit):
        word = "" if value.value is None else str(value.value)
        return [(word,) if in_list else tuple(word.split())]
    return [()] if isinstance(value, Obj | Closure) else [(HOLE,)]


def _programs(host: Host, tags: Tags) -> tuple[str, ...]:
    names = {tag.name for tag in tags if tag.kind == "entry"}
    return tuple([name for name in sorted(names) if host.boundaries.types[name] == "cli"])


def started(host: Host, call: Invocation, given: list[Value], tags: Tags, run: Tag) -> None:
    """A process is started, or given more arguments. `given` are all that its command line has so far."""
    lines = _lines([value for value in given if not _is_context(value, call.unit)])
    if "run-module" in call.kinds:
        lines = _process_arguments(host) or [(HOLE,)]
    elif "run-command" not in call.kinds:
        lines = [_after_program(line, call.unit) for line in lines]
    host.emit(Commanded(call.at, host.when(), tuple(dict.fromkeys(lines)), _programs(host, tags), run))


def _is_context(value: Value, unit: Unit) -> bool:
    return isinstance(value, Opaque) and "no-word" in unit.idioms.kinds("<word>." + value.name.lower())


def _after_program(line: Line, unit: Unit) -> Line:
    """A command line without the program, nor the tools that start it, as in `uv run python -m shop`."""
    idioms = unit.idioms
    tools = (*idioms.words("launcher"), *idioms.words("shell"))
    for position, word in enumerate(line):
        name = word.rpartition("/")[2]
        if position == 1 and word in idioms.words("shell-flag") and line[0].rpartition("/")[2] in idioms.words("shell"):
            return _after_program(tuple(" ".join(line[2:]).split()), unit)
        if name in idioms.words("launcher-with-dashes") and "--" in line:
            return line[line.index("--") + 1 :]
        is_computed_tool = (
            HOLE in word and position == 0 and line[1:2] in [(each,) for each in idioms.words("module-flag")]
        )
        if not (name in tools or is_computed_tool or "=" in word or (position and word.startswith("-"))):
            return line[position + 1 :]
    return ()


def in_process(host: Host, call: Invocation, result: Opaque) -> None:
    """A library's runner or parser is given a program's arguments."""
    stated = call.given("command-line.arguments")
    given = [stated] if stated else [value for value in call.args if _is_list(value)][:1]
    if programs := _programs(host, call.tags):
        if lines := _lines(given) if given else _unstated(host, call):
            _record(host, call, result, lines, programs)
    elif result.origin != "product" and (command := call.given("command-line.command")) is not None:
        for symbol in [option.symbol for option in options(command) if option.symbol is not None]:
            host.emit(RanAlone(call.at, host.when(), symbol, tuple(_lines(given or call.args[1:2]))))


def whole_line(host: Host, call: Invocation, result: Opaque) -> None:
    """A program's object is run with a list that starts with its name."""
    lists = [value for value in call.args if _is_list(value)]
    is_handler = call.symbol is not None and host.boundaries.is_command(call.symbol)
    if lists and not is_handler and (programs := _programs(host, call.callee_tags)):
        lines = tuple([line[1:] or line for line in _lines(lists[:1])])
        host.emit(Commanded(call.at, host.when(), lines, programs, host.serial("run")))


def _unstated(host: Host, call: Invocation) -> list[Line]:
    others = [value for value in call.args if not _programs(host, value.tags)]
    return _lines(others[:1]) if others else _process_arguments(host) or [()]


def handler_called(host: Host, call: Invocation, result: Opaque) -> None:
    """A program's own function is called, with its arguments or after those of the process were set."""
    if "command-line" in call.kinds or call.symbol is None or not host.boundaries.is_command(call.symbol):
        return
    lists = [value for value in call.values if _is_list(value)]
    words = [value for value in call.args if any(text(option) for option in options(value))]
    if lines := _lines(lists[:1] or call.args) if lists or words else _process_arguments(host):
        _record(host, call, result, lines, _programs(host, host.boundaries.entry_tags(call.symbol)))


def _is_list(value: Value) -> bool:
    return isinstance(value, Seq) or (isinstance(value, Many) and any(isinstance(each, Seq) for each in value.options))


def _record(host: Host, call: Invocation, result: Opaque, lines: list[Line], programs: tuple[str, ...]) -> None:
    run = host.serial("run")
    result.tags = without(result.tags, "run") | {run}
    host.emit(Commanded(call.at, host.when(), tuple(lines), programs, run))


def _process_arguments(host: Host) -> list[Line]:
    value = host.globals.vars.get(_ARGUMENTS)
    return [] if value is None else [line[1:] for line in _lines([value])]


def assigned(host: Host, name: str, value: Value, unit: Unit) -> None:
    """A library's variable of this dotted name is set."""
    if "process-arguments" in unit.idioms.kinds(name):
        host.write(host.globals, _ARGUMENTS, value)


def patched(host: Host, call: Invocation, result: Opaque) -> None:
    target, member = call.given("patch.target"), text(call.given("patch.member"))
    name = f"{target.name}.{member}" if isinstance(target, Opaque) else text(target)
    if name and len(call.values) > 1:
        assigned(host, name, call.values[-1], call.unit)

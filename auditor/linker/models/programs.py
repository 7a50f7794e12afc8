"""Starting and building programs."""

from __future__ import annotations

import posixpath

from auditor.index.command_lines import commands_in
from auditor.index.units import Unit
from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp.events import Summary
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import flatten, join, options, unknown, with_contents
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import UNKNOWN, Closure, Invocation, Lit, Many, Obj, Opaque, Seq, Value
from auditor.linker.models import commands, operating, senders
from auditor.linker.models.files import located
from auditor.model import facts as f
from auditor.model.symbols import ACTED, NO_TAGS, At, Tag, has, only, without
from auditor.model.timeline import Commanded, Gap, Spawned, Step
from auditor.project.idioms import last_name

MAY_START = frozenset({"outside", "request"})
"""The kinds that leave it open whether a call starts a program."""

STARTS_NO_DRAFT = frozenset(
    {"spawn", "spawn-argument", "sets-up-program", "pure", "fail", "assert-equal", "assert-not-equal", "assert-true"}
    | {"assert-false", "assert-contains", "assert-unary", "assert-no-error"}
)

_COMMANDS = "<script commands>"
_ENVIRONMENT = "<environment>."


def notice_command(host: Host, call: Invocation, result: Opaque) -> None:
    """Unknown code that is given an entrypoint's program may start it, now or from a script.

    A library does start it if it is given the command line, under a name that says so.
    """
    if result.origin in ("library", "") and not call.name.startswith("?"):
        kinds = call.unit.idioms.kinds(f"<library>.{call.name.lower()}")
        if "starts-program" in kinds or call.given("spawn.program") is not None:
            words = _command_line(call, _given_to(host, call))
            if words and host.boundaries.launched(words, call.unit.path)[0]:
                call.kinds |= {"spawn"}
                spawn(host, call, result)
                return
        if "about-programs" in kinds:
            words = [word for value in with_contents(call.values) for word in _words(value, call.unit)]
            if _names_command(host, words, call.unit):
                operating.may_lead_in(host, call, result, "a command of the product")
                return
    for value in flatten(call.values):
        if type(value) is Lit and isinstance(value.value, str) and ROOT in value.value:
            for path in [word for word in value.value.split() if word.startswith(ROOT)]:
                if _names_command(host, [path], call.unit):
                    host.emit(Spawned(call.at, host.when(), (), False))


def _names_command(host: Host, words: list[str], unit: Unit) -> bool:
    """Whether any one of the words is the program of a `cli` entrypoint."""
    boundaries = host.boundaries
    found = [tag for word in words if word != HOLE for tag in boundaries.launched([word], unit.path)[0]]
    return any(boundaries.types[tag.name] == "cli" for tag in found)


def _words(value: Value, unit: Unit) -> list[str]:
    """The words that a value adds to a command line."""
    if isinstance(value, Seq):
        return [word for item in value.items for word in _words(item, unit)]
    if isinstance(value, Many):
        return max([_words(option, unit) for option in value.options], key=_known_length)
    if isinstance(value, Lit):
        return str(value.value).split() if value.value is not None else []
    if isinstance(value, Opaque) and value.name.startswith(_ENVIRONMENT):
        return [HOLE + value.name.split(".")[1].removesuffix("()")]
    is_context = isinstance(value, Opaque) and "no-word" in unit.idioms.kinds("<word>." + value.name.lower())
    return [] if isinstance(value, Obj | Closure) or is_context else [HOLE]


def _known_length(words: list[str]) -> int:
    return len("".join(words).replace(HOLE, ""))


def build(host: Host, call: Invocation, result: Opaque) -> None:
    if call.args:
        words = [*call.unit.idioms.words("build-command"), *_words(call.args[0], call.unit)]
        builds = host.boundaries.launched(words, call.unit.path)[1]
        host.emit(Spawned(call.at, host.when(), tuple(words), False, builds))


def copy(host: Host, call: Invocation, result: Opaque) -> None:
    """A copy of an entrypoint's program is as good as one that was built there."""
    if len(call.args) > 1 and (source := _words(call.args[0], call.unit)):
        names = sorted([tag.name for tag in host.boundaries.launched(source, call.unit.path)[0]])
        if names:
            words = (last_name(call.name), source[0], *_words(call.args[1], call.unit))
            host.emit(Spawned(call.at, host.when(), words, False, tuple(names)))


def launch(host: Host, call: Invocation, result: Opaque, home: str) -> None:
    """A product function in the file `home` starts a program. In a scope, that only counts for an entrypoint's."""
    words = [word for arg in call.args for word in _words(arg, call.unit)]
    if not host.boundaries.covering(home) or host.boundaries.launched(words, call.unit.path)[0]:
        call.kinds |= {"spawn"}
        spawn(host, call, result)


def spawn(host: Host, call: Invocation, result: Opaque) -> None:
    if "run-module" not in call.kinds and call.latest("spawn") is None:
        return  # An argument is added to something that is no command.
    if "spawn" in call.kinds or not has(result.tags, "run"):
        result.tags = without(result.tags, "run") | {host.serial("run")}
    arguments = _arguments(host, call)
    rows = (
        [row for row in options(arguments[0]) if isinstance(row, Seq) or " " in (text(row) or "")] if arguments else []
    )
    for given in [[row, *arguments[1:]] for row in rows] if len(rows) > 1 else [arguments]:
        _start(host, call, result, given)
    host.act()
    if "spawn-argument" in call.kinds:
        _keep_argument(host, call, result)


def _start(host: Host, call: Invocation, result: Opaque, arguments: list[Value]) -> None:
    words = _command_line(call, arguments)
    runs, builds = host.boundaries.launched(words, call.unit.path)
    line = commands_in(words)
    is_go_between = any(_is_go_between(command, call.unit) for command in line)
    if not runs and not builds:
        is_go_between |= host.boundaries.runs_scoped_program(words, call.unit.path)
        is_go_between |= any(_may_run_product(host, command, call.unit) for command in line)
        is_go_between |= any(command[0] == HOLE for command in line[1:])
    result.tags = without(result.tags, "direct") | runs | ACTED
    is_entry, run = bool(runs) or has(call.tags, "entry"), max(only(result.tags, "run"))
    is_draft, given = call.latest("drafts-program") is not None, call.tags | runs
    routes = senders.routes(host, call)
    host.emit(
        Spawned(call.at, host.when(), tuple(words), is_entry, builds, is_go_between, run, given, is_draft, routes)
    )
    commands.started(host, call, arguments, runs | call.callee_tags, run)
    host.take(runs, call.at)
    call.tags = result.tags


def _is_go_between(command: list[str], unit: Unit) -> bool:
    return "go-between" in unit.idioms.kinds(f"<program>.{command[0].rpartition('/')[2]}")


def _may_run_product(host: Host, command: list[str], unit: Unit) -> bool:
    """Whether a program is an unknown file of the project, is a launcher of something unknown, or is given ours."""
    program, *rest = command
    if program.startswith((ROOT, "./", "../")) and "/.bin/" not in program:
        return True
    operands = [word for word in rest if not word.startswith("-") and word not in unit.idioms.words("launcher")]
    if program.rpartition("/")[2] in unit.idioms.words("launcher") and operands and operands[0].startswith(HOLE):
        return True
    return "wraps-program" in unit.idioms.kinds(f"<program>.{program}") and _names_command(host, rest, unit)


def notice_start(host: Host, call: Invocation, drafts: tuple[str, ...] = ("run",)) -> None:
    """A call starts the commands, or sends the requests, that it has in hand. `drafts` are the kinds of their tags."""
    if started := [Tag("sent", tag.name) for tag in call.tags if tag.kind in drafts]:
        host.take(frozenset(started), call.at)


def without_unstarted(steps: list[Step], summaries: list[Summary]) -> list[Step]:
    """The steps of a run, without the commands that none of its code starts."""
    drafts = {step.run for step in steps if type(step) is Spawned and step.is_draft}
    idle = {run for run in drafts if run and not any(Tag("sent", run.name) in each.held for each in summaries)}
    if not idle or any(type(step) is Gap and not {"arguments", "code"}.isdisjoint(step.hides) for step in steps):
        return steps
    return [step for step in steps if not (isinstance(step, Spawned | Commanded) and step.run in idle)]


def _keep_argument(host: Host, call: Invocation, result: Opaque) -> None:
    """After `command.arg("run");` the variable has the argument too."""
    holder = call.node.callee
    while isinstance(holder, f.Attr | f.Call):
        holder = holder.target if isinstance(holder, f.Attr) else holder.callee
    if isinstance(holder, f.Name):
        links, held = list(call.chain()), options(host.peek(holder, call.scope))
        changed = [result if isinstance(each, Opaque) and each.call in links else each for each in held]
        if result in changed:
            host.rebind(holder, join(changed), call.scope)


def _arguments(host: Host, call: Invocation) -> list[Value]:
    links = list(call.chain("spawn", "spawn-argument", "run-module"))
    return [value for link in reversed(links) for value in _given_to(host, link)]


def _given_to(host: Host, call: Invocation) -> list[Value]:
    """A list that is taken apart into a program and its arguments counts as it was."""
    if (program := call.given("spawn.program")) is not None:
        return [program, *filter(None, [call.given("spawn.arguments")])]
    if len(call.args) == 2 and type(call.args[1]) is Obj and (listed := call.given("spawn.arguments")) is not None:
        return [call.args[0], listed]
    indexed = [node.target for node in call.node.args[:2] if isinstance(node, f.Index)]
    if indexed and any(isinstance(node, f.Op) and node.operator == "spread" for node in call.node.args):
        lists = [host.peek(indexed[0], call.scope)]
    else:
        lists = call.args[1:2]
    rows = [row for each in lists for row in options(each)]
    starts = {text(row.items[0]) if isinstance(row, Seq) and row.items else None for row in rows}
    is_whole = bool(rows) and starts <= {each for arg in call.args[:2] for each in texts(arg)} - {HOLE}
    return lists if is_whole else call.args or list(call.keywords.values())[:1]


def _command_line(call: Invocation, arguments: list[Value]) -> list[str]:
    """The words of all the calls that build the command, without the shells that only pass them on."""
    idioms = call.unit.idioms
    words = [word for value in arguments for word in _words(value, call.unit)]
    if "run-module" in call.kinds:
        words = [HOLE, *idioms.words("module-flag"), *words[:1]]
    if "run-command" in call.kinds:
        words = [*idioms.words("command-runner"), *words]
    while len(words) > 1 and (last_name(words[0].replace("/", ".")) in idioms.words("shell") or "=" in words[0]):
        words = words[2:] if words[1] in idioms.words("shell-flag") else words[1:]
    return words


def amend(host: Host, built: Invocation, kinds: frozenset[str], value: Value, at: At) -> None:
    """A command's working folder is set after it was built, which may show what it starts."""
    if "folder-field" not in kinds:
        return
    starts = [event for event in host.events if isinstance(event, Spawned) and event.at == built.at]
    if not starts or starts[-1].is_entry or starts[-1].builds:
        return
    start = starts[-1]
    for folder in texts(value):
        place = folder.removeprefix(ROOT).lstrip("/") if folder.startswith(ROOT) else located(folder, built)[0]
        runs, builds = host.boundaries.launched(list(start.words), posixpath.normpath(f"{place or '.'}/_"))
        if runs or builds:
            host.emit(Spawned(at, host.when(), start.words, bool(runs), builds, run=start.run, given=runs))
            host.take(runs, at)


def register_commands(host: Host, call: Invocation, result: Opaque) -> None:
    """Keep the entrypoints that the commands are, or hand over to, for the tests that run scripts."""
    before = host.entries
    tags = call.tags | host.run_callbacks(call.values, NO_TAGS, call) | (host.entries - before)
    host.write(host.globals, _COMMANDS, unknown(only(tags, "entry")))


def run_scripts(host: Host, call: Invocation, result: Opaque) -> None:
    """The scripts are not read. They are taken to run the registered commands, or else an unknown program."""
    runs, run = host.globals.vars.get(_COMMANDS, UNKNOWN).tags, host.serial("run")
    host.emit(Spawned(call.at, host.when(), (), bool(runs), run=run, given=runs))
    host.take(runs, call.at)
    host.act()
    call.tags = result.tags = result.tags | runs | {run}

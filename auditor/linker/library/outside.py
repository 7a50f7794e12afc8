"""Calls that leave the test's own code: requests, programs and files."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE, ROOT
from auditor.linker import calls, expressions, modules
from auditor.linker.events import ClientCall, Event, Noted, Read, Requested, Spawned
from auditor.linker.operations import concatenate, flatten, options, text, texts, unknown
from auditor.linker.values import UNKNOWN, Closure, Invocation, Lit, Many, Mod, Obj, Opaque, Seq, Value
from auditor.model.symbols import ACTED, NO_TAGS, At, Tag, has, without
from auditor.project.idioms import last_name

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_METHOD = re.compile(
    r"(?:method|simulate_)?(get|post|put|patch|delete|head|options)(?:form|json|_json)?", re.IGNORECASE
)
_URL_FIELDS = ("url", "uri", "path", "pathname")
_LOCAL_URL = re.compile(r"(?:https?|wss?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])\b")
_WRITE_MODE = re.compile(r"[wax][bt+]*")
_COMMANDS = "<script commands>"
_SERVING = frozenset({"takes-application", "serves-owner", "wraps-application"})


def call(m: Machine, callee: Opaque, call: Invocation, result: Opaque) -> None:
    kinds = call.kinds
    if not kinds.isdisjoint(_SERVING):
        kinds -= _SERVING
        if not has(call.tags, "entry"):
            m.emit(ClientCall(call.at, call))
    if kinds <= {"outside", "request"} and call.values:
        _names_program(m, call)
    if "connects" in kinds:
        result.tags |= {Tag("remote")}
    elif callee.origin == "product" and has(callee.tags, "remote"):
        m.emit(Requested(call.at, (), (), not has(call.tags, "entry"), Tag("reply")))
    if has(call.tags, "entry") and ("navigates" in kinds or (not kinds and any(map(_is_client, call.values)))):
        m.emit(Requested(call.at, (), (HOLE,), False, Tag("reply")))  # It may send anything.
    if not kinds:
        if call.values and has(call.tags, "entry") and not has(call.tags, "reply"):
            _unfamiliar(m, call)
        return
    if "request" in kinds or "request-verb" in kinds:
        _request(m, callee, call, result)
    elif "network" in kinds:
        _send(m, call, result, (), ())
    elif "sets-method" in kinds and call.args:
        urls = [url for link in call.chain("request") for url in texts(link.arg(0) or UNKNOWN)]
        _send(m, call, result, _methods(call.args[0]), tuple(urls))
    if "builds-program" in kinds and call.args:
        words = [*call.scope.unit.idioms.words("build-command"), *_words(call.args[0])]
        m.emit(Spawned(call.at, tuple(words), False, m.boundaries.launched(words, call.scope.unit.path)[1]))
    if "spawn" in kinds or "run-module" in kinds or ("spawn-argument" in kinds and _is_command(call)):
        _spawn(m, call, result)
    if "script-commands" in kinds:
        _register_commands(m, call)
    if "run-scripts" in kinds:
        _run_scripts(m, call, result)
    if "read" in kinds or "list-files" in kinds:
        _read(m, call, result)
    if "change-folder" in kinds:
        m.emit(Read(call.at, None))


def _is_client(value: Value) -> bool:
    """Whether a library built the value around an entrypoint, so that whoever is lent it can send requests."""
    is_built = isinstance(value, Opaque) and value.origin == "library" and value.name.endswith(")")
    return is_built and has(value.tags, "entry") and not has(value.tags, "reply", "run")


def _names_program(m: Machine, call: Invocation) -> None:
    """Unknown code that is given the path of an entrypoint's program may start it, now or from a script."""
    paths = (word for each in flatten(call.values, 2) for word in (text(each) or "").split() if word.startswith(ROOT))
    for path in paths:
        names = {tag.name for tag in m.boundaries.launched([path], call.scope.unit.path)[0]}
        if any(entry.type == "cli" and entry.name in names for entry in m.boundaries.entrypoints):
            m.emit(Spawned(call.at, (), False))


def _unfamiliar(m: Machine, call: Invocation) -> None:
    """A client that the idioms do not know may be sending a request."""
    urls = tuple(
        url for each in flatten(call.values, 2) if isinstance(each, Lit) and _is_url(each) for url in texts(each)
    )
    if urls:
        m.emit(Requested(call.at, (), urls, False, Tag("reply")))
    elif not all(isinstance(each, Lit) for each in call.values):
        m.emit(Noted(call.at, "unfamiliar"))


def amended(m: Machine, owner: Value, name: str, value: Value, at: At) -> None:
    """A field of a request or a command is set after it was built."""
    if not isinstance(owner, Opaque) or owner.call is None or not has(owner.tags, "reply", "run"):
        return
    call = owner.call
    kinds = call.scope.unit.idioms.kinds(f"{owner.name}.{name}")
    event = next((each for each in m.run.latest() if _is_start(each, owner, call.at)), None)
    if isinstance(event, Requested) and "url-field" in kinds:
        m.emit(Requested(at, event.methods, tuple(texts(value)), event.over_network, event.reply))
    elif isinstance(event, Requested) and "method-field" in kinds:
        m.emit(Requested(at, _methods(value), event.urls, event.over_network, event.reply))
    elif isinstance(event, Spawned) and "folder-field" in kinds and not (event.is_entry or event.builds):
        for folder in texts(value):
            place = folder.removeprefix(ROOT).lstrip("/") if folder.startswith(ROOT) else _located(folder, call)
            runs, builds = m.boundaries.launched(list(event.words), posixpath.normpath(f"{place or '.'}/_"))
            if runs or builds:
                m.emit(Spawned(at, event.words, bool(runs), builds))
                expressions.enter(m, runs, at)


def _is_start(event: Event, owner: Value, at: At) -> bool:
    """A request is known by its reply, since an earlier change of a field has given it another place."""
    return event.reply in owner.tags if isinstance(event, Requested) else isinstance(event, Spawned) and event.at == at


def possible_request(m: Machine, call: Invocation) -> None:
    """A client and a route that meet in an unfamiliar call, such as `submit(client.post, "/orders")`."""
    routes = tuple(path for each in call.args if (path := text(each) or "")[:1] == "/" and not path.startswith(ROOT))
    if routes and has(call.tags, "entry") and not has(call.tags, "reply", "run"):
        m.emit(Requested(call.at, (), routes, False, m.serial("reply")))


def _methods(value: Value | None) -> tuple[str, ...]:
    names = [
        last_name(each.name) if isinstance(each, Opaque) else text(each) or ""
        for each in (options(value) if value else ())
    ]
    found = [_METHOD.fullmatch(name) for name in names]
    return tuple(match[1].upper() for match in found if match) if all(found) else ()


def _is_url(value: Value) -> bool:
    known = ((text(each) or "").lstrip(HOLE) for each in options(value))
    return any(each.startswith(("/", "http", "ws:/")) and not each.startswith(ROOT) for each in known)


def _request(m: Machine, callee: Opaque, call: Invocation, result: Opaque) -> None:
    kinds = call.kinds
    named = next(filter(None, map(call.option, _URL_FIELDS)), None)
    plain = [each for each in call.args if not isinstance(each, Obj | Closure) and not _methods(each)]
    url = next((each for each in plain if _is_url(each)), None)
    if "request-verb" in kinds:
        methods = _methods(Lit(last_name(call.name)))
        url = call.keywords.get("url") or call.keywords.get("path") or (plain[0] if plain else named)
    else:
        said = call.option("method") or next((each for each in call.args if _methods(each)), None)
        said = said or next((link.arg(0) for link in call.chain() if last_name(link.name) == "method"), None)
        said = said or next((verb for link in call.chain() if _methods(verb := Lit(last_name(link.name)))), None)
        is_default = said is None and "default-get" in kinds and len(plain) < 2 and not _has_unknown_options(call)
        methods = ("GET",) if is_default else _methods(said)
        url = url or named or next((each for each in plain if not isinstance(each, Lit)), plain[0] if plain else None)
    is_client = "network" in kinds or "local-request" in kinds or (has(callee.tags, "entry") and "mapping" not in kinds)
    if url is None or not ((_is_url(url) and "mapping" not in kinds) or (is_client and text(url) in (None, HOLE))):
        is_local = "local-request" in kinds and "mapping" not in kinds
        if "network" in kinds or (url is not None and is_client and (is_local or "/" in texts(url)[0])):
            _send(m, call, result, methods, tuple(texts(url)) if url else ())
        return
    _send(m, call, result, methods, tuple(texts(url)))


def _has_unknown_options(call: Invocation) -> bool:
    is_spread = any(isinstance(each, Obj) and each.store.get("<base>") is not None for each in call.args)
    return is_spread or any(isinstance(each, Many) for each in call.args[1:])


def _send(m: Machine, call: Invocation, result: Opaque, methods: tuple[str, ...], urls: tuple[str, ...]) -> None:
    urls = tuple(url or HOLE for url in urls)  # An empty one is the client's base, whatever that is.
    reply = m.serial("reply")
    over_network = not has(call.tags, "entry") and ("network" in call.kinds or _may_leave(call, urls))
    m.emit(Requested(call.at, methods, urls, over_network, reply))
    if over_network:
        m.emit(ClientCall(call.at, call))
    m.run.summary.acted = True
    if urls or not has(result.tags, "reply"):
        result.tags = without(result.tags, "reply", "direct") | {reply} | ACTED


def _may_leave(call: Invocation, urls: tuple[str, ...]) -> bool:
    """A client that is not known may talk to a server: a plugin's fixture, or one that is given a local address."""
    is_fixture = call.name.startswith("?.") and call.name.count(".") == 2 and has(call.tags, "acted")
    is_sent = "request-verb" in call.kinds and "local-request" not in call.kinds
    return is_sent and not has(call.tags, "direct", "result") and (is_fixture or any(map(_LOCAL_URL.match, urls)))


def _is_command(call: Invocation) -> bool:
    return call.latest("spawn") is not None


def _words(value: Value) -> list[str]:
    if isinstance(value, Seq):
        return [word for item in value.items for word in _words(item)]
    if isinstance(value, Many):
        return max(map(_words, value.options), key=lambda words: len("".join(words).replace(HOLE, "")))
    if isinstance(value, Lit):
        return str(value.value).split() if value.value is not None else []
    if isinstance(value, Opaque) and value.name.startswith("<environment>."):
        return [HOLE + value.name.split(".")[1].removesuffix("()")]
    is_context = isinstance(value, Opaque) and "context" in value.name.lower()
    return [] if isinstance(value, Obj | Closure) or is_context else [HOLE]


def launch(m: Machine, call: Invocation, result: Opaque, is_scoped: bool) -> None:
    """A product function starts a program. In a scope, that only counts where it is an entrypoint's."""
    words = [word for value in call.args for word in _words(value)]
    if not is_scoped or m.boundaries.launched(words, call.scope.unit.path)[0]:
        call.kinds |= {"spawn"}
        _spawn(m, call, result)


def _spawn(m: Machine, call: Invocation, result: Opaque) -> None:
    links = list(call.chain("spawn", "spawn-argument", "run-module"))
    given = [value for link in reversed(links) for value in link.args or list(link.keywords.values())[:1]]
    words = [word for value in given for word in _words(value)]
    if "run-module" in call.kinds:
        words = [HOLE, *call.scope.unit.idioms.words("module-flag"), *words[:1]]
    if "run-command" in call.kinds:
        words = [*call.scope.unit.idioms.words("command-runner"), *words]
    while words[1:] and (
        last_name(words[0].replace("/", ".")) in call.scope.unit.idioms.words("shell") or "=" in words[0]
    ):
        words = words[2:] if words[1] in ("-c", "/c") else words[1:]
    runs, builds = m.boundaries.launched(words, call.scope.unit.path)
    program = words[0].rpartition("/")[2] if words else ""
    is_opaque = "go-between" in call.scope.unit.idioms.kinds(f"<program>.{program}")
    m.emit(Spawned(call.at, tuple(words), bool(runs) or has(call.tags, "entry"), builds, is_opaque))
    expressions.enter(m, runs, call.at)
    result.tags = without(result.tags, "direct") | runs | ACTED
    if "spawn" in call.kinds or not has(result.tags, "run"):
        result.tags = without(result.tags, "run") | {m.serial("run")}
    call.tags = result.tags
    m.run.summary.acted = True


def _register_commands(m: Machine, call: Invocation) -> None:
    """Keep the entrypoints that the commands are, or hand over to, for the tests that run scripts."""
    before = m.run.entries
    tags = call.tags | calls.run_callbacks(m, call.values, NO_TAGS, call) | (m.run.entries - before)
    m.write(m.globals, _COMMANDS, unknown(frozenset(tag for tag in tags if tag.kind == "entry")))


def _run_scripts(m: Machine, call: Invocation, result: Opaque) -> None:
    """The scripts are not read. They are taken to run the registered commands, or else an unknown program."""
    runs = (m.globals.get(_COMMANDS) or UNKNOWN).tags
    m.emit(Spawned(call.at, (), bool(runs)))
    expressions.enter(m, runs, call.at)
    call.tags = result.tags = result.tags | runs | {m.serial("run")}


def _read(m: Machine, call: Invocation, result: Opaque) -> None:
    m.run.summary.acted = True
    result.tags |= ACTED
    on_path = call.receiver is not None and call.name.startswith("<text>")
    target = call.receiver if on_path else next(iter(call.values["reads-second" in call.kinds :]), None)
    if target is None or any(_WRITE_MODE.fullmatch(text(each) or "") for each in call.values):
        return
    if "list-files" in call.kinds:
        pattern = concatenate([target, Lit(HOLE), *call.args[:1]] if on_path else [target], "/")
        listed = re.sub(rf"(?:{HOLE}/)?(?:\*+/?)+", HOLE, texts(pattern)[0])
        at = target.at if isinstance(target, Lit) else None
        file = Lit(listed if HOLE in listed else f"{listed}/{HOLE}", at)
        result.inner = Seq([Seq([target, UNKNOWN, UNKNOWN]) if "walk" in call.kinds else file], exact=False)
        if "with-error" in call.kinds:
            result.inner = Seq([result.inner, Opaque()])
        if "read" not in call.kinds:
            calls.run_callbacks(m, call.args[1:], result.tags, call, file)
            return
        target = file
    for each in options(target):
        symbol = modules.module_symbol(m, each) if isinstance(each, Mod) else each.symbol
        if "read-definition" in call.kinds and symbol is not None:
            m.emit(Read(call.at, f"{ROOT}/{symbol.path}"))
        elif isinstance(each, Lit) and isinstance(path := each.value, str) and not path.startswith(HOLE):
            m.emit(Read(each.at or call.at, path if path.startswith("/") else _located(path, call)))


def _located(path: str, call: Invocation) -> str:
    """A relative path, marked with the folder from which it starts."""
    unit = call.scope.unit
    if "beside-file" in call.kinds or unit.language.test_folder == "folder":
        return f"{unit.path.rpartition('/')[0] or '.'}/{path}"
    return f"{unit.resolver.package_of(unit.path) or '.'}/{path}"

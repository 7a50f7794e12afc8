"""Clients, and the requests that they send."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from auditor.index.units import Unit
from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, flatten, join, options, with_contents
from auditor.linker.interp.texts import constant_texts, text, texts
from auditor.linker.interp.values import BASE, UNKNOWN, Closure, Invocation, Lit, Many, Obj, Opaque, Seq, Value
from auditor.linker.models import overrides, senders
from auditor.linker.models.operating import is_tests_own
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.surface import named_url
from auditor.model.symbols import ACTED, OWN, At, Symbol, Tag, Tags, has, only, without
from auditor.model.timeline import Dialled, Follows, Requested, Served
from auditor.project.idioms import last_name

SERVING = frozenset({"takes-application", "serves-owner", "wraps-application"})
_METHOD = re.compile("get|post|put|patch|delete|head|options")
_LOCAL_URL = re.compile(r"(?:https?|wss?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])\b")
_HAS_PATH = re.compile(rf"(?:[\w{HOLE}]+://[^/]*|{HOLE}*)/[^/]")
_ANY_REPLY = Tag("reply")
_SENDS_NOTHING = ("drafts-request", "prepares", "assert")


def client(host: Host, call: Invocation, result: Opaque) -> None:
    """An application whose routes the test chooses is the test's own, and not the one that users reach."""
    keys = call.unit.idioms.words("routes-key")
    parts = [link.arg(0) for link in call.chain("providers")]
    has_own_routes = any(isinstance(part, Obj) and key in part.store.vars for part in parts for key in keys)
    served = host.boundaries.client_tags(call.unit)
    is_whole = not {tag.name for tag in served}.isdisjoint(tag.name for tag in only(call.tags, "entry"))
    result.tags |= OWN if has_own_routes and not is_whole else served


def handlers_given(host: Host, call: Invocation) -> Tags:
    """A server that is given a product object uses that object's handling method."""
    typed = [arg for arg in call.args if isinstance(arg, Opaque) and arg.type is not None]
    names = call.unit.idioms.words("handler-method")
    return deep_tags([host.use(host.find(owner, name, call.unit), call) for owner in typed for name in names])


def notice_traffic(host: Host, call: Invocation, result: Opaque) -> None:
    """What any call may have to do with requests, though it is not known to send one."""
    kinds, has_entry = call.kinds, has(call.tags, "entry")
    if has(call.tags, "reply") and kinds.isdisjoint(_SENDS_NOTHING) and (has_entry or result.origin != "product"):
        _note_sent(host, call)
    if not kinds.isdisjoint(SERVING):
        kinds -= SERVING
        if not has_entry:
            _note_application(host, call, result)
    if "connects" in kinds:
        result.tags |= {Tag("remote")}
    elif result.origin == "product" and has(call.callee_tags, "remote"):
        host.emit(Requested(call.at, host.when(), (), (), not has_entry, _ANY_REPLY))
    if not has_entry:
        return
    is_served_unseen = last_name(call.name) in call.unit.idioms.words("handler-method") and not has(call.tags, "reply")
    is_lent = not kinds and "takes-application" not in call.kinds and any(_is_client(value) for value in call.values)
    if is_served_unseen or "navigates" in kinds or is_lent:
        host.emit(Requested(call.at, host.when(), (), (HOLE,), False, _ANY_REPLY))  # It may send anything.
    if not kinds and call.values and not has(call.tags, "reply"):
        _unfamiliar(host, call)


def _note_sent(host: Host, call: Invocation) -> None:
    """A draft is handed to a client or a server, or one of those is handed to the draft."""
    given = deep_tags(call.values)
    meeting = call.tags if has(given, "entry") else given
    host.take(frozenset([Tag("sent", tag.name) for tag in meeting if tag.kind == "reply"]), call.at)


def _note_application(host: Host, call: Invocation, result: Opaque) -> None:
    by_method = "takes-application" not in call.kinds
    if by_method and "serves-owner" not in call.kinds:
        return
    application = call.receiver if by_method else call.given("takes-application.application")
    if application is not None:
        is_own = is_tests_own(application)
        host.emit(Served(call.at, host.when(), tuple(_sources(application)), by_method, is_own))
        if is_own:
            result.tags |= OWN


def _sources(value: Value) -> Iterator[Symbol]:
    """The product definitions that a value is or was built by, as `configure` builds `configure().application()`."""
    for option in options(value):
        if option.symbol is not None:
            yield option.symbol
        elif isinstance(option, Opaque) and (call := option.call) is not None:
            if call.receiver is not None:
                yield from _sources(call.receiver)
            if call.symbol is not None:
                yield call.symbol
            elif "wraps-application" in call.kinds and (inner := call.given("takes-application.application")):
                yield from _sources(inner)


def _is_client(value: Value) -> bool:
    """Whether a library built the value around an entrypoint, so that whoever is lent it can send requests."""
    if not (isinstance(value, Opaque) and value.origin == "library" and value.name.endswith(")")):
        return False
    is_data = value.call is not None and not value.call.kinds.isdisjoint(("pure", "join-path", "format"))
    return has(value.tags, "entry") and not is_data and not has(value.tags, "reply", "run")


def _unfamiliar(host: Host, call: Invocation) -> None:
    """A client that the idioms do not know may be sending a request."""
    given = [value for value in flatten(call.values) if isinstance(value, Lit) and _is_url(value)]
    if given:
        urls = tuple([url for value in given for url in texts(value)])
        host.emit(Requested(call.at, host.when(), (), urls, False, _ANY_REPLY))
    elif not all(isinstance(value, Lit) for value in call.values):
        host.give_up(call.at, "an entrypoint is used in a way that the idioms do not explain", "route")


def possible_request(host: Host, call: Invocation) -> None:
    """A client and a route that meet in an unfamiliar call, such as `submit(client.post, "/orders")`."""
    paths = [arg.value for arg in call.args if type(arg) is Lit and isinstance(arg.value, str)]
    routes = tuple([path for path in paths if path.startswith("/") and not path.startswith(ROOT)]) if paths else ()
    if routes and not has(call.tags, "reply", "run"):
        host.emit(Requested(call.at, host.when(), (), routes, False, host.serial("reply")))


def amend(host: Host, built: Opaque, kinds: frozenset[str], value: Value, at: At) -> None:
    """A field of a request is set after it was built. It is known by its reply, since its place may have changed."""
    if kinds.isdisjoint(("url-field", "method-field")):
        return
    for sent in reversed(host.events):
        if isinstance(sent, Requested) and sent.reply in built.tags:
            methods = _methods(value, host.index.unit(at.path)) if "url-field" not in kinds else sent.methods
            urls = tuple(texts(value)) if "url-field" in kinds else sent.urls
            host.emit(replace(sent, at=at, when=host.when(), methods=methods, urls=urls))
            return


def _method_named(name: str, unit: Unit) -> str:
    """`GET` for a name such as `get` or `MethodGet`; empty for a name of anything else."""
    name = "delete" if name == "del" else name.lower()
    for affix in unit.idioms.words("method-affix"):
        name = name.removeprefix(affix).removesuffix(affix)
    return name.upper() if _METHOD.fullmatch(name) else ""


def _methods(value: Value | None, unit: Unit) -> tuple[str, ...]:
    """The methods that a value may be; empty unless it is certainly one."""
    if value is None:
        return ()
    names = [last_name(option.name) if isinstance(option, Opaque) else text(option) or "" for option in options(value)]
    found = tuple([_method_named(name, unit) for name in names])
    return found if all(found) else ()


def _is_url(value: Value) -> bool:
    known = [(text(option) or "").lstrip(HOLE) for option in options(value)]
    return any(url.startswith(("/", "http", "ws:/")) and not url.startswith(ROOT) for url in known)


def request(host: Host, call: Invocation, result: Opaque) -> None:
    kinds, unit = call.kinds, call.unit
    named = call.given("request.url")
    plain = [arg for arg in call.args if not isinstance(arg, Obj | Closure) and not _methods(arg, unit)]
    if "request-verb" in kinds:
        methods = _methods(Lit(last_name(call.name)), unit)
        url = call.given("request-verb.url") or (plain[0] if plain else named)
    else:
        said = _stated_method(call)
        is_default = said is None and "default-get" in kinds and len(plain) < 2 and not _has_unknown_options(call)
        methods = ("GET",) if is_default else _methods(said, unit)
        likeliest = [arg for arg in plain if _is_url(arg)] or ([named] if named else [])
        likeliest = likeliest or [arg for arg in plain if not isinstance(arg, Lit)] or plain
        url = likeliest[0] if likeliest else None
    if "network" in kinds or (url is not None and _is_sent(call, url)):
        if url is not None and (override := overrides.override_of(host, call)):
            result.inner = overrides.follow(host, call, *override, methods[0] if len(methods) == 1 else "", url)
            if result.inner is None:
                _send(host, call, result, methods, (HOLE,))
        elif built := _built(host, url):
            _send(host, call, result, built.methods, built.urls)
        else:
            _send(host, call, result, methods, _urls(url, unit) if url else ())


def _built(host: Host, value: Value | None) -> Requested | None:
    """The request that a value is, where a client is given one in place of a URL."""
    if not (isinstance(value, Opaque) and value.call and "request" in value.call.kinds and value.name.endswith(")")):
        return None
    earlier = (each for each in reversed(host.events) if isinstance(each, Requested))
    return next((each for each in earlier if each.reply in value.tags), None)


def _urls(url: Value, unit: Unit) -> tuple[str, ...]:
    """A URL that one of the product's objects gives is known by the name of the method."""
    found = []
    for option in options(url):
        method = last_name(option.name.removesuffix("()")) if isinstance(option, Opaque) else ""
        found += [named_url(f"{method}()", None)] if method in unit.idioms.words("url-method") else texts(option)
    return tuple(dict.fromkeys(found))


def _stated_method(call: Invocation) -> Value | None:
    """The method among the arguments, or the one that an earlier call of the chain sets or is named after."""
    unit = call.unit
    candidates = [call.given("request.method")]
    candidates += [arg for arg in call.args if _methods(arg, unit)]
    candidates += [
        link.arg(0) for link in call.chain() if last_name(link.name) in unit.idioms.keywords("request.method")
    ]
    candidates += [Lit(last_name(link.name)) for link in call.chain() if _method_named(last_name(link.name), unit)]
    return next(filter(None, candidates), None)


def _is_sent(call: Invocation, url: Value) -> bool:
    """Whether a call that is named like a request is one, and no look-up in a table."""
    is_local, is_mapping = "local-request" in call.kinds, "mapping" in call.kinds
    if _is_url(url) and not is_mapping:
        return True
    is_client = is_local or (has(call.callee_tags, "entry") and not is_mapping)
    return is_client and ((text(url) or HOLE).startswith(HOLE) or (is_local and not is_mapping) or "/" in texts(url)[0])


def _has_unknown_options(call: Invocation) -> bool:
    is_spread = any(isinstance(arg, Obj) and BASE in arg.store.vars for arg in call.args)
    return is_spread or any(isinstance(arg, Many) for arg in call.args[1:])


def by_members(host: Host, call: Invocation, result: Opaque) -> None:
    """`client.pens[":id"].$get()` requests `/pens/…`, and `client.index` the root."""
    *members, verb = call.name.rpartition("().")[2].split(".")
    segments = [HOLE if name.startswith(":") or "[]" in name else name for name in members]
    url = "/" + "/".join(segments[:-1] if segments[-1:] == ["index"] else segments)
    _send(host, call, result, _methods(Lit(verb.lstrip("$")), call.unit), (url,))


def connect(host: Host, call: Invocation, result: Opaque) -> None:
    _send(host, call, result, (), ())


def set_method(host: Host, call: Invocation, result: Opaque) -> None:
    if call.args:
        urls = [url for link in call.chain("request") for url in texts(link.arg(0) or UNKNOWN)]
        reply = max(only(call.callee_tags, "reply"), default=None)
        _send(host, call, result, _methods(call.args[0], call.unit), tuple(urls), reply)


def named_route(host: Host, call: Invocation, result: Opaque) -> None:
    """The URL that a framework gives for a route's name."""
    if (name := call.given("named-route.name")) is not None:
        listed = call.given("named-route.parameters")
        count: int | None = None
        if isinstance(listed, Obj) or (isinstance(listed, Seq) and listed.exact):
            count = len(listed.items if isinstance(listed, Seq) else listed.store.vars)
        elif listed is None and len(call.args) == 1:
            count = len(call.values) - 1
        urls = [each if each.startswith("/") else named_url(each, count) for each in texts(name)]
        result.inner = join([Lit(url, None, result.tags) for url in urls])


def _below_base(call: Invocation, urls: tuple[str, ...]) -> tuple[str, ...]:
    """The URLs with the path of the client's base before them. An empty one is that base, whatever it is."""
    for link in call.chain():
        base = link.given("client-with-base.base" if "client-with-base" in link.kinds else "request.base")
        bases = [each.rstrip("/") for each in texts(base) if _HAS_PATH.match(each)] if base else []
        if bases:
            return tuple([_joined(start, url) for start in bases for url in urls])
    return tuple([url or HOLE for url in urls])


def _joined(base: str, url: str) -> str:
    return url if "://" in url else f"{base}/{url.lstrip('/')}" if url else base


def _follows(call: Invocation) -> Follows:
    """What the call says counts before what its client does."""
    for link in call.chain():
        if (said := link.given("request.follows")) is not None:
            is_off = isinstance(said, Lit) and (not said.value or said.value in link.unit.idioms.words("no-redirects"))
            return "no" if is_off else "asked"
    return "default" if "follows-redirects" in call.kinds else "no"


def follow(host: Host, call: Invocation, result: Opaque) -> None:
    """A request that is being built is told to follow redirects."""
    for sent in reversed(host.events):
        if isinstance(sent, Requested) and sent.reply in call.callee_tags:
            host.emit(replace(sent, follows="asked"))
            return


def _send(
    host: Host,
    call: Invocation,
    result: Opaque,
    methods: tuple[str, ...],
    urls: tuple[str, ...],
    amended: Tag | None = None,
) -> None:
    urls = _below_base(call, urls)
    reply = amended or host.serial("reply")
    over_network = not has(call.tags, "entry") and ("network" in call.kinds or _may_leave(call, urls))
    is_draft = "drafts-request" in call.kinds
    follows, routes = _follows(call), senders.routes(host, call)
    host.emit(Requested(call.at, host.when(), methods, urls, over_network, reply, call.tags, follows, is_draft, routes))
    if not is_draft and has(call.tags, "reply"):
        _note_sent(host, call)
    if over_network and "network" in call.kinds:
        _note_address(host, call)
    host.act()
    if urls or not has(result.tags, "reply"):
        result.tags = without(result.tags, "reply", "direct") | {reply} | ACTED


def _may_leave(call: Invocation, urls: tuple[str, ...]) -> bool:
    """A client that is not known may talk to a server: a plugin's fixture, or one that is given a local address."""
    is_fixture = call.name.startswith("?.") and call.name.count(".") == 2 and has(call.tags, "acted")
    is_sent = "request-verb" in call.kinds and "local-request" not in call.kinds
    is_local = any(_LOCAL_URL.match(url) for url in urls)
    return is_sent and not has(call.tags, "direct", "result") and (is_fixture or is_local)


def _note_address(host: Host, call: Invocation) -> None:
    written = call.node.callee
    holder = spelling(written.target if isinstance(written, f.Attr) else written)
    base = [string for link in list(call.chain())[1:] for string in _texts_given(link)]
    frames = host.frame.outward() if host.frame else iter(())
    passed = tuple([_texts_given(frame.call) if frame.call else () for frame in frames])
    host.emit(Dialled(call.at, host.when(), holder, _texts_given(call), tuple(base), passed))


def _texts_given(call: Invocation) -> tuple[str, ...]:
    return tuple([string for value in with_contents(call.values) for string in constant_texts(value)])

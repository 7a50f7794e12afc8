"""Clients of a library whose way of sending the tests have overridden, as to put a prefix before each path."""

from __future__ import annotations

import re
from dataclasses import replace

from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.texts import texts
from auditor.linker.interp.values import AFTER, BASE, ClassValue, Closure, Invocation, Lit, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.timeline import Requested
from auditor.project.idioms import Idioms, last_name

_CLASS = "<client class>"


def assigned(host: Host, owner: Opaque, name: str, value: Value, idioms: Idioms) -> None:
    """An application is told the class of its clients, or a client is given another way to send."""
    if name in idioms.words("client-class"):
        host.write(host.globals, _CLASS, value)
    elif name in idioms.words("sending-method"):
        host.write(host.globals, f"<{owner.name}.{name}>", value)


def override_of(host: Host, call: Invocation) -> tuple[str, Closure] | None:
    """The tests' own function that the library would hand this request to, if it may change the URL."""
    names = call.unit.idioms.words("sending-method")
    if not names:
        return None
    client, owner = _client(host, call), call.name.rpartition(".")[0]
    if client is None and not host.globals.vars:
        return None
    running = [frame.function for frame in host.frame.outward()] if host.frame else []
    for name in sorted(names):
        found = host.find(client, name, call.unit) if client else host.globals.vars.get(f"<{owner}.{name}>")
        if isinstance(found, Closure) and found.node not in running and _may_change_url(host, found, call):
            return name, found
    return None


def _client(host: Host, call: Invocation) -> Value | None:
    """The client, if it is an instance of a first-party class."""
    receiver = call.receiver
    if isinstance(receiver, Obj):
        receiver = receiver.store.vars.get(BASE) if AFTER in receiver.store.vars else receiver
        return receiver if isinstance(receiver, Obj) and receiver.cls and not call.name.startswith("?") else None
    if isinstance(receiver, Opaque) and receiver.type is not None and receiver.type.node.bases:
        return None if isinstance(host.find(receiver, last_name(call.name), call.unit), Closure) else receiver
    if last_name(call.name.rpartition(".")[0].removesuffix("()")) not in call.unit.idioms.words("configured-client"):
        return None
    cls = _class_of_suite(host, call) or host.globals.vars.get(_CLASS)
    if not isinstance(cls, ClassValue):
        return None
    return host.instance(cls) if cls.symbol else host.invoke(cls, [Opaque("?", call.callee_tags)], call)


def _class_of_suite(host: Host, call: Invocation) -> ClassValue | None:
    """The class that the running test's own class names for its client. A helper's callers are asked too."""
    callers = [frame.call for frame in host.frame.outward() if frame.call] if host.frame else []
    suites = [each for link in (call, *callers) for each in link.scope.vars.values() if type(each) is Obj and each.cls]
    names = call.unit.idioms.words("suite-client-class")
    found = [host.find(suite, name, call.unit) for suite in suites for name in names]
    return next((each for each in found if isinstance(each, ClassValue)), None)


def _may_change_url(host: Host, function: Closure, call: Invocation) -> bool:
    """One that only adds headers hands its positional arguments on unread, and never names a URL."""
    node = function.node
    written = host.index.project.source(function.scope.unit.path).data[node.start : node.end].decode(errors="replace")
    if not set(re.findall("[a-z]+", written.lower())).isdisjoint(call.unit.idioms.words("url-word")):
        return True
    words = re.findall(r"\w+", written)
    positional = [each for each in node.params if each.rest != "keywords"]
    is_given_url = function.name not in call.unit.idioms.words("takes-built-request")
    return is_given_url and any(not each.rest or words.count(spelling(each.target)) > 2 for each in positional)


def follow(host: Host, call: Invocation, name: str, function: Closure, method: str, url: Value) -> Value | None:
    """Run an override as the library would. None if its arguments are not known, or it is not seen to send."""
    idioms = call.unit.idioms
    keywords = {key: value for key, value in call.keywords.items() if value is not url and key != "method"}
    if name in idioms.words("takes-url-first"):
        args, keywords = [url], {**keywords, "method": Lit(method)}
    elif name in idioms.words("takes-method-first") and any(each.rest != "keywords" for each in function.node.params):
        args = [Lit(method), url]
    else:
        return None
    if function.scope.unit.is_product or not method or _edits_a_list(function):
        return None
    before = len(host.events)
    result = host.enter(function, args, Invocation(call.node, call.scope, args, keywords))
    sent = [(place, each) for place, each in enumerate(host.events[before:], before) if isinstance(each, Requested)]
    if not any(each.startswith(HOLE) for each in texts(url)):
        for place, request in sent:  # An unknown start is then no server's address, and may be any prefix.
            host.events[place] = replace(
                request, urls=tuple([HOLE if each[:1] == HOLE else each for each in request.urls])
            )
    return result if sent else None


def _edits_a_list(function: Closure) -> bool:
    """As by `args[0] = …`, after which the interpreter no longer knows which element is where."""
    targets = [each.target for each in f.walk(*function.node.body) if isinstance(each, f.Assign)]
    keys = [each.key for each in targets if isinstance(each, f.Index)]
    return any(isinstance(key, f.Const) and isinstance(key.value, int) for key in keys)

"""Just enough of strings and paths to follow a URL, a command or a file name."""

from __future__ import annotations

import posixpath

from auditor.index.units import Unit
from auditor.languages.base import HERE, HOLE, ROOT
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import bounded, join, options, unknown
from auditor.linker.interp.texts import concatenate, filled, joined_path, may_be_text, text, texts
from auditor.linker.interp.values import NONE, Invocation, Lit, Mod, Opaque, Seq, Value
from auditor.model.timeline import ChangedFolder


def _parent(value: Value) -> Value:
    return join([_folder_of(option) for option in options(value)])


def _folder_of(value: Value) -> Value:
    if not isinstance(value, Lit) or not isinstance(value.value, str) or value.value.endswith(HOLE):
        return unknown(value.tags)
    return Lit(posixpath.dirname(posixpath.normpath(value.value)), value.at, value.tags)


def member(value: Lit, name: str, unit: Unit) -> Value:
    kinds = unit.idioms.kinds(f"<text>.{name}")
    if "parent-folder" in kinds and "same" in kinds:
        return _parent(value)
    if "ancestors" in kinds:
        ancestors = [_parent(value)]
        for _ in range(str(value.value).count("/")):
            ancestors.append(_parent(ancestors[-1]))
        return Seq(ancestors)
    return value if "same-attribute" in kinds else Opaque(f"<text>.{name}", value.tags)


def working_folder(host: Host, call: Invocation) -> Value:
    unit = call.unit
    is_known = unit.language.test_folder == "folder" and host.index.layout.role(unit.path) == "test"
    is_known = is_known and not any(type(event) is ChangedFolder for event in host.events)
    return _parent(Lit(f"{ROOT}/{unit.path}")) if is_known else Lit(HERE)


def parent_folder(host: Host, call: Invocation) -> Value | None:
    return _parent(call.operands[0]) if call.operands else None


def lower_case(host: Host, call: Invocation) -> Value | None:
    if not call.operands or not all(text(option) for option in options(call.operands[0])):
        return None
    return join([Lit(string.lower(), None, call.operands[0].tags) for string in texts(call.operands[0])])


def quoted(host: Host, call: Invocation) -> Value | None:
    """Only for a text with nothing to escape, such as a path on its way into a command line."""
    shown = (text(call.arg(0)) or "").replace(ROOT, "/").replace(HOLE, "_")
    if not shown or not shown.isprintable() or '"' in shown or "\\" in shown:
        return None
    return concatenate([Lit('"'), call.args[0], Lit('"')])


def replaced(host: Host, call: Invocation) -> Value | None:
    """Only where one plain text occurs once, since languages differ in all else."""
    subject, old = text(call.receiver), text(call.arg(0))
    if not subject or not old or len(call.args) != 2 or subject.count(old) != 1 or HOLE in old or "\\" in old:
        return None
    before, _, after = subject.partition(old)
    return concatenate([Lit(before, None, call.tags), call.args[1], Lit(after)])


def sibling(host: Host, call: Invocation) -> Value | None:
    return joined_path([_parent(call.operands[0]), call.args[0]]) if call.args else None


def file_of(host: Host, call: Invocation) -> Value | None:
    definition = call.arg(0)
    if isinstance(definition, Mod) and definition.files:
        return Lit(f"{ROOT}/{definition.files[0]}", call.at)
    return Lit(f"{ROOT}/{definition.symbol.path}", call.at) if definition and definition.symbol else None


def join_texts(host: Host, call: Invocation) -> Value | None:
    parts, separator = call.arg(0), text(call.receiver)
    if separator is None or not isinstance(parts, Seq) or not (parts.exact or separator == " "):
        return None
    return concatenate(parts.items, separator)


def join_path(host: Host, call: Invocation) -> Value | None:
    parts = [call.receiver, *call.args] if "joins-onto" in call.kinds and call.receiver else call.operands
    return joined_path(parts) if any(may_be_text(part) for part in parts) else None


def relative_url(host: Host, call: Invocation) -> Value | None:
    url, base = call.given("relative-url.url"), call.given("relative-url.base")
    if url is None:
        return None
    if base is not None and ROOT[-1] in texts(base)[0]:
        return joined_path([_parent(base), url])
    return concatenate([base, url] if base else [url])


def format_text(host: Host, call: Invocation) -> Value | None:
    operands = call.operands
    return filled(operands[0], operands[1:], call.keywords) if operands and text(operands[0]) is not None else None


def split(host: Host, call: Invocation) -> Value | None:
    whole, *given = call.operands or [NONE]
    separator = text(given[0]) if given else None
    if not may_be_text(whole):
        return None
    rows = [[Lit(word, None, whole.tags) for word in each.split(separator or None)] for each in texts(whole)]
    is_plain = not call.keywords and len(given) == bool(separator) and whole is call.receiver and isinstance(whole, Lit)
    is_known = is_plain and HOLE not in f"{text(whole)}{separator}"
    return join([Seq([*row]) if is_known else Seq(bounded([*row]), exact=False) for row in rows])

"""Reading and listing files."""

from __future__ import annotations

import re

from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import options
from auditor.linker.interp.texts import concatenate, text, texts
from auditor.linker.interp.values import UNKNOWN, Invocation, Lit, Mod, Opaque, Seq, Value
from auditor.model.symbols import ACTED
from auditor.model.timeline import Read

_WRITE_MODE = re.compile(r"[wax][bt+]*")
_WILDCARDS = re.compile(rf"(?:{HOLE}/)?(?:\*+/?)+")


def read(host: Host, call: Invocation, result: Opaque) -> None:
    host.act()
    result.tags |= ACTED
    given = call.values[1:] if "reads-second" in call.kinds else call.values
    target = call.receiver if _is_on_path(call) else next(iter(given), None)
    if target is None or any(_WRITE_MODE.fullmatch(text(value) or "") for value in call.values):
        return
    if "list-files" in call.kinds:
        target = _list(call, target, result)
        if "read" not in call.kinds:
            host.run_callbacks(call.args[1:], result.tags, call, target)
            return
    for option in options(target):
        symbol = host.index.symbol_of(option.space) if isinstance(option, Mod) else option.symbol
        if "read-definition" in call.kinds and symbol is not None:
            host.emit(Read(call.at, host.when(), f"{ROOT}/{symbol.path}"))
        elif isinstance(option, Lit) and isinstance(path := option.value, str) and not path.startswith(HOLE):
            host.emit(Read(option.at or call.at, host.when(), *located(path, call)))


def _is_on_path(call: Invocation) -> bool:
    return call.receiver is not None and call.name.startswith("<text>")


def _list(call: Invocation, folder: Value, result: Opaque) -> Value:
    """Put a listing in the result, and give the path that stands for any of its files."""
    pattern = concatenate([folder, Lit(HOLE), *call.args[:1]] if _is_on_path(call) else [folder], "/")
    listed = _WILDCARDS.sub(HOLE, texts(pattern)[0])
    file = Lit(listed if HOLE in listed else f"{listed}/{HOLE}", folder.at if isinstance(folder, Lit) else None)
    result.inner = Seq([Seq([folder, UNKNOWN, UNKNOWN]) if "walk" in call.kinds else file], exact=False)
    if "with-error" in call.kinds:
        result.inner = Seq([result.inner, Opaque()])
    return file


def located(path: str, call: Invocation) -> tuple[str, str]:
    """A path from the project's root, and the same as it is given if the working folder bears on it."""
    if path.startswith("/"):
        return path, ""
    unit, is_beside = call.unit, "beside-file" in call.kinds
    if is_beside or unit.language.test_folder == "folder":
        return f"{unit.path.rpartition('/')[0] or '.'}/{path}", "" if is_beside else path
    return f"{unit.resolver.package_of(unit.path) or '.'}/{path}", path

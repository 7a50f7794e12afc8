"""Changes of the working folder: those that are seen, and those that code which is not read may make."""

from __future__ import annotations

from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import is_test_handle
from auditor.linker.interp.values import Closure, Invocation, Lit, Opaque, Value
from auditor.linker.models.files import located
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import ChangedFolder
from auditor.project.idioms import Idioms, last_name


def change(host: Host, call: Invocation, result: Opaque) -> None:
    given = call.arg(0)
    folder = given.value if isinstance(given, Lit) and isinstance(given.value, str) else ""
    if not folder or HOLE in folder or host.is_conditional:
        host.emit(ChangedFolder(call.at, host.when()))
    else:
        host.emit(ChangedFolder(call.at, host.when(), *located(folder, call)))


def may_change(name: str, idioms: Idioms) -> bool:
    """Whether a library's function, fixture, decorator or class is not known to leave the folder alone."""
    return "keeps-folder" not in idioms.kinds(f"<folder>.{name}")


def is_named_for_it(name: str, idioms: Idioms) -> bool:
    return "folder-name" in idioms.kinds(f"<name>.{last_name(name).lower().replace('_', '')}")


def unread(value: Value, idioms: Idioms) -> str:
    """The name of a decorator, context manager, hook or base class that may change the folder, or else nothing."""
    if not isinstance(value, Opaque):
        return ""
    name = value.name.removesuffix("()")
    is_foreign = value.origin in ("library", "missing") or name.startswith("#")
    return name.lstrip("?.#") or "?" if is_foreign and may_change(name, idioms) else ""


def notice_wrappers(host: Host, wrappers: list[Value], at: At) -> None:
    idioms = host.index.unit(at.path).idioms
    for wrapper in wrappers:
        if name := unread(wrapper, idioms):
            host.emit(ChangedFolder(at, host.when(), suspect=f"`{name}`"))


def notice_call(host: Host, call: Invocation, is_named: bool) -> None:
    """A function that is not read counts if it `is_named` for the job, or is used as set-up is."""
    if is_named or _is_for_effect(host, call):
        host.emit(
            ChangedFolder(call.at, host.when(), suspect=f"`{spelling(call.node.callee) or last_name(call.name)}`")
        )


def _is_for_effect(host: Host, call: Invocation) -> bool:
    """Whether its result is not used, or it is given the test's handle or code to run."""
    statement = host.statement
    is_alone = isinstance(statement, f.Call | f.Op) and statement.start == call.node.start
    if is_alone or host.unused_value(call) is not None:
        return True
    return any(isinstance(value, Closure) or is_test_handle(value, call.unit) for value in call.values)

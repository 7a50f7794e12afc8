"""Which model handles each kind of idiom. Within a table, the order is the one in which they are tried."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from auditor.linker.interp.host import Host
from auditor.linker.interp.values import Invocation, Opaque, Value
from auditor.linker.models import (
    assertions,
    commands,
    containers,
    declarations,
    detached,
    files,
    folders,
    loading,
    mocks,
    module_mocks,
    programs,
    reflection,
    requests,
    strings,
    undoing,
)

Shortcut = Callable[[Host, Invocation], Value | None]
Effect = Callable[[Host, Invocation, Opaque], None]

_SHORTCUTS: dict[str, Shortcut] = {
    "settles": detached.settled,
    "settles-if-asked": detached.settled,
    "working-folder": strings.working_folder,
    "own-frame": reflection.own_frame,
    "matches-error": reflection.matches_error,
    "equals": reflection.equals,
    "difference": reflection.difference,
    "record": containers.record,
    "class-of": reflection.class_of,
    "manufactures": reflection.manufactured,
    "unwrap": reflection.unwrap,
    "fallback": reflection.fallback,
    "computes": reflection.computes,
    "parent-folder": strings.parent_folder,
    "lower-case": strings.lower_case,
    "quotes": strings.quoted,
    "replace-text": strings.replaced,
    "sibling": strings.sibling,
    "file-of": strings.file_of,
    "join-texts": strings.join_texts,
    "cleans-up": undoing.clean_up,
    "maps": containers.map_items,
    "gathers": containers.gather,
    "starts-patcher": undoing.start,
    "enters-context": undoing.enter,
    "applies-patcher": undoing.decorate,
    "stubs-for-a-while": undoing.stub_for_a_while,
    "gives-original": module_mocks.original,
    "same": reflection.same,
    "join-path": strings.join_path,
    "relative-url": strings.relative_url,
    "format": strings.format_text,
    "split": strings.split,
    "partial": reflection.partial,
    "get-member": reflection.get_member,
    "get-fixture": reflection.get_fixture,
    "has-member": reflection.has_member,
    "environment": reflection.environment,
    "append": containers.append,
    "each": containers.for_each,
    "entries": containers.record_entries,
    "values": containers.record_values,
    "lookup": containers.lookup,
    "merge": containers.merge,
    "import": loading.by_name,
    "import-path": loading.by_path,
}
"""Calls whose result is known. The first handler that gives one ends the call."""

_RUNNER: dict[str, Effect] = {
    "client": requests.client,
    "suite-runner": declarations.start_suite,
    "runs-tests": declarations.run_tests,
    "skip-file": declarations.skip_file,
    "excuse": declarations.excuse,
    "skip-now": declarations.skip_now,
}

_MOCKS: dict[str, Effect] = {
    "wraps-argument": mocks.wrap,
    "double": mocks.double,
    "spy": mocks.spy,
    "patch": mocks.patch,
    "replace": mocks.patch,
    "replace-module": module_mocks.replace_module,
    "keep-module": module_mocks.keep_module,
    "replace-all-modules": module_mocks.replace_all_modules,
    "keep-all-modules": module_mocks.keep_all_modules,
    "stubs-global": mocks.stub_global,
    "restores-globals": mocks.restore_globals,
    "replace-items": mocks.replace_items,
    "remove-items": mocks.remove_items,
    "expects-call": mocks.expect_call,
    "stub": mocks.stub,
    "stub-with-code": mocks.stub,
    "calls-through": mocks.stub,
    "takes-over": undoing.take_over,
    "restore-all": undoing.restore_all,
    "restore": undoing.restore,
    "resets": undoing.reset,
    "resets-all": undoing.reset,
    "reloads": undoing.reload,
    "providers": mocks.providers,
    "intercepts": module_mocks.intercept,
    "mock-like": module_mocks.unfamiliar,
}
"""Only the first that fits is used."""

_REQUESTS: dict[str, Effect] = {
    "request": requests.request,
    "request-verb": requests.request,
    "request-by-members": requests.by_members,
    "network": requests.connect,
    "sets-method": requests.set_method,
}
"""Only the first that fits is used."""

_OUTSIDE: dict[str, Effect] = {
    "builds-program": programs.build,
    "copies": programs.copy,
    "spawn": programs.spawn,
    "run-module": programs.spawn,
    "spawn-argument": programs.spawn,
    "command-line": commands.in_process,
    "whole-command-line": commands.whole_line,
    "patch": commands.patched,
    "replace": commands.patched,
    "starts-following": requests.follow,
    "named-route": requests.named_route,
    "script-commands": programs.register_commands,
    "run-scripts": programs.run_scripts,
    "read": files.read,
    "list-files": files.read,
    "change-folder": folders.change,
}

_CHECKS: dict[str, Effect] = {
    "checked-runner": assertions.checked_runner,
    "checks-if-asked": assertions.checked_if_asked,
    "needs-error": assertions.fail_on_error,
    "fail": assertions.fail,
}
"""Only the first that fits is used, and in place of any assertion."""

_OTHER_CHECKS: dict[str, Effect] = {
    "catches": detached.caught,
    "continues": detached.caught,
    "ends-chain": detached.handed_error,
    "recovers": detached.recovered,
    "runs-timers": detached.timers_run,
    "thread": detached.threaded,
    "reads-failure": assertions.read_failure,
    "status-option": assertions.status_option,
}
"""The same, for a call that is no assertion."""


class Plan(NamedTuple):
    """The handlers of one call. `early` ones run before, and `late` ones after, the client's traffic is looked at."""

    shortcuts: tuple[Shortcut, ...]
    early: tuple[Effect, ...]
    late: tuple[Effect, ...]
    check: Effect | None
    other_check: Effect | None


@cache
def plan_for(kinds: frozenset[str]) -> Plan:
    def fitting(table: dict[str, Effect]) -> list[Effect]:
        return list(dict.fromkeys([handler for kind, handler in table.items() if kind in kinds]))

    checks, others = fitting(_CHECKS), fitting(_OTHER_CHECKS)
    return Plan(
        tuple([handler for kind, handler in _SHORTCUTS.items() if kind in kinds]),
        (*fitting(_RUNNER), *fitting(_MOCKS)[:1]),
        (*fitting(_REQUESTS)[:1], *fitting(_OUTSIDE)),
        checks[0] if checks else None,
        others[0] if others else None,
    )

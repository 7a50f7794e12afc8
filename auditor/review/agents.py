"""The hook protocols of coding agents: what an event asks, and how it is answered."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from auditor.model.errors import AuditError
from auditor.model.findings import Finding
from auditor.output import worst_first
from auditor.output.words import printable

MAX_TEXT = 10_000

_LONGEST_LINE = 700
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)
_WEAKENINGS = ("weakened-test", "weakened-audit")


class Dialect(NamedTuple):
    """The names of the events for the end of a turn and for the end of a tool's call."""

    stop: tuple[str, ...]
    edit: str


DIALECTS = {
    "claude": Dialect(("Stop", "SubagentStop"), "PostToolUse"),
    "codex": Dialect(("Stop", "SubagentStop"), "PostToolUse"),
    "gemini": Dialect(("AfterAgent",), "AfterTool"),
    "cursor": Dialect(("stop",), "postToolUse"),
}


class Event(NamedTuple):
    """`files` are those that a tool has edited, as it named them."""

    agent: str
    kind: Literal["stop", "edit"]
    folder: str
    files: tuple[str, ...] = ()


def read_event(agent: str | None, data: object) -> Event | None:
    """None for an event that needs no answer: another kind, a second stop, or a tool that edits nothing here."""
    if not isinstance(data, dict) or not isinstance(name := data.get("hook_event_name"), str):
        raise AuditError("the event has no `hook_event_name`", "run this as a hook of a coding agent")
    owners = [owner for owner, each in DIALECTS.items() if name in (*each.stop, each.edit)]
    if not owners:
        return None
    agent = agent or owners[0]
    if agent not in owners:
        raise AuditError(f"`{name}` is not an event of {agent}", f"pass `--agent {owners[0]}`")
    roots = data.get("workspace_roots")
    folders = (data.get("cwd"), *(roots if isinstance(roots, list) else ()), ".")
    folder = next(each for each in folders if isinstance(each, str) and each)
    if name in DIALECTS[agent].stop:
        is_repeat = data.get("stop_hook_active") or data.get("loop_count")
        return None if is_repeat or data.get("status", "completed") != "completed" else Event(agent, "stop", folder)
    files = _edited(data["tool_input"]) if isinstance(data.get("tool_input"), dict) else ()
    return Event(agent, "edit", folder, files) if files and not data.get("tool_target_is_remote") else None


def _edited(tool_input: Mapping[str, Any]) -> tuple[str, ...]:
    """Codex names its files only inside the patch that it applies."""
    named = [tool_input.get("file_path")]
    if isinstance(patch := tool_input.get("command"), str):
        named += _PATCHED_FILE.findall(patch)
    return tuple(dict.fromkeys(each for each in named if isinstance(each, str) and each))


def answer(event: Event, text: str) -> dict[str, object]:
    agent = event.agent
    if agent == "cursor":
        return {"followup_message" if event.kind == "stop" else "additional_context": text}
    if event.kind == "stop":
        return {"decision": "deny" if agent == "gemini" else "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": DIALECTS[agent].edit, "additionalContext": text}}


def told(opening: str, findings: Sequence[Finding]) -> str:
    """The findings, worst first, as far as they fit."""
    closing = (
        "Repair the cause. Do not loosen, skip or suppress anything to pass; if you cannot repair it, tell the user."
    )
    lines, room = [opening], MAX_TEXT - _length(opening) - len(closing) - 100
    for shown, finding in enumerate(worst_first(findings)):
        entry = _entry(finding)
        room -= _length(entry) + 1
        if room < 0:
            lines.append(f"{len(findings) - shown} more are not shown; `audit review` lists them all.")
            break
        lines.append(entry)
    return "\n".join([*lines, closing])


def failure(error: AuditError) -> str:
    return f"`audit review` could not be done, so the tests of this change are not checked: {_line(str(error))}"


def _entry(finding: Finding) -> str:
    """Whether a weakening has a good reason is the user's to say, so its repair offers no trailer."""
    place, repair = f"{finding.place.path}:{finding.place.line}", finding.help
    if finding.rule in _WEAKENINGS:
        repair = "restore it and make the product pass; if the requirement itself has changed, tell the user so"
    lines = [f"- {_line(f'{place}: {finding.severity}[{finding.rule}]: {finding.message}')}"]
    if others := dict.fromkeys(f"{each.place.path}:{each.place.line}" for each in finding.related):
        lines.append(f"  see also: {_line(', '.join(others))}")
    return "\n".join([*lines, f"  repair: {_line(repair)}"])


def _line(text: str) -> str:
    shown = printable(text)
    return shown if len(shown) <= _LONGEST_LINE else f"{shown[:_LONGEST_LINE]}..."


def _length(text: str) -> int:
    """As JavaScript counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2

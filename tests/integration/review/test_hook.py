"""`audit hook`, run by the snippets of docs/agents.md on events as each maker's reference gives them."""

import json
import re
import shlex

import pytest

LOANS = "tests/integration/test_loans.py"
NEW = "tests/integration/test_direct.py"
DIRECT = "from lend.fees import late_fee\n\n\ndef test_direct():\n    assert late_fee(2) == 50\n"
TEXT = "<text>"


def context(event):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": TEXT}}


def protocols(root):
    """For each agent: its stop event, what marks a second stop, the answer, its edit event, and the answer."""
    here = {"session_id": "s", "transcript_path": None, "cwd": root}
    stop = {**here, "hook_event_name": "Stop", "stop_hook_active": False}
    again, written = {"stop_hook_active": True}, {"file_path": f"{root}/{NEW}", "content": DIRECT}
    patch = {"command": f"*** Begin Patch\n*** Add File: {NEW}\n+import lend\n*** End Patch\n"}
    cursor = {"conversation_id": "c", "workspace_roots": [root]}
    block = {"decision": "block", "reason": TEXT}
    used = {**here, "hook_event_name": "PostToolUse"}
    return {
        "Claude Code": (
            stop,
            again,
            block,
            {**used, "tool_name": "Write", "tool_input": written},
            context("PostToolUse"),
        ),
        "Codex": (
            stop,
            again,
            block,
            {**used, "tool_name": "apply_patch", "tool_input": patch},
            context("PostToolUse"),
        ),
        "Gemini CLI": (
            {**stop, "hook_event_name": "AfterAgent"},
            again,
            {"decision": "deny", "reason": TEXT},
            {**here, "hook_event_name": "AfterTool", "tool_name": "write_file", "tool_input": written},
            context("AfterTool"),
        ),
        "Cursor": (
            {**cursor, "hook_event_name": "stop", "status": "completed", "loop_count": 0},
            {"loop_count": 1},
            {"followup_message": TEXT},
            {**cursor, "hook_event_name": "postToolUse", "tool_name": "Write", "tool_input": written},
            {"additional_context": TEXT},
        ),
    }


def send(project, event, *arguments):
    """What the hook prints, when it is started outside the project."""
    result = project.audit(*(arguments or ["hook"]), stdin=json.dumps(event), cwd="..")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("agent", protocols(""))
def test_each_agent_is_answered_in_its_own_protocol(branch, checkout, agent):
    page = (checkout / "docs/agents.md").read_text(encoding="utf-8")
    hooks = json.loads(re.search(rf"## {agent}\n.*?```json\n(.*?)```", page, re.DOTALL)[1])["hooks"]
    stop, again, refusal, edit, remark = protocols(str(branch.project.root))[agent]

    def fire(event):
        (group,) = hooks[event["hook_event_name"]]
        assert re.fullmatch(group.get("matcher", ""), event.get("tool_name", ""))
        return send(branch.project, event, *shlex.split(group.get("hooks", [group])[0]["command"])[1:])

    def shape(answer):
        return json.loads(re.sub(r'"`audit review`(?:[^"\\]|\\.)*"', f'"{TEXT}"', answer))

    assert fire(stop) == ""
    branch.edit(NEW, "", DIRECT).edit(LOANS, "== '{\"on_shelf\": true}'", '!= ""')
    refused, remarked = fire(stop), fire(edit)
    assert (shape(refused), shape(remarked)) == (refusal, remark)
    assert refused.index(f"{NEW}:4: blocking[entrypoint-bypass]") < refused.index("uncertain[weakened-test]")
    assert "entrypoint-bypass" in remarked and "weakened-test" not in remarked
    assert fire(stop | again) == ""


def test_a_stop_is_refused_for_a_weakening_alone_for_a_failure_and_within_the_limit(branch):
    project = branch.project
    stop = protocols(str(project.root))["Claude Code"][0]
    branch.edit(LOANS, "== '{\"on_shelf\": true}'", '!= ""')
    assert "weakened-test" in json.loads(send(project, stop))["reason"]
    branch.edit(NEW, "", DIRECT + "".join(f"\n\ndef test_{n}():\n    assert late_fee({n})\n" for n in range(200)))
    reason = json.loads(send(project, stop))["reason"]
    assert 9_000 < len(reason) <= 10_000 and "more are not shown" in reason
    project.write({"audit.toml": "unknown = 1\n"})
    assert "could not be done" in json.loads(send(project, stop))["reason"]


def test_what_is_no_event_never_blocks(branch):
    result = branch.project.audit("hook", stdin="not JSON")
    assert (result.returncode, result.stdout) == (1, "") and "no JSON" in result.stderr
    assert send(branch.project, {"hook_event_name": "SessionStart"}) == ""

"""`audit hook`, run by the snippets of docs/agents.md on events that are held to each maker's own package."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import jsonschema
import pytest

LOANS = "tests/integration/test_loans.py"
NEW = "tests/integration/test_direct.py"
DIRECT = "from lend.fees import late_fee\n\n\ndef test_direct():\n    assert late_fee(2) == 50\n"
TEXT = "<text>"


def context(event):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": TEXT}}


def protocols(root):
    """For each agent: its stop event, what marks a second stop, the answer, its edit event, and the answer."""
    here = {"session_id": "s", "transcript_path": "t.jsonl", "cwd": root}
    codex = {**here, "model": "m", "permission_mode": "default", "turn_id": "t"}
    gemini = {**here, "timestamp": "2026-01-05T10:00:00Z"}
    cursor = {"conversation_id": "c", "generation_id": "g", "workspace_roots": [root]}
    stop, again = {"hook_event_name": "Stop", "stop_hook_active": False}, {"stop_hook_active": True}
    used = {"hook_event_name": "PostToolUse", "tool_response": {}, "tool_use_id": "u"}
    written = {"tool_input": {"file_path": f"{root}/{NEW}", "content": DIRECT}}
    patched = {"tool_input": {"command": f"*** Begin Patch\n*** Add File: {NEW}\n+import lend\n*** End Patch\n"}}
    block = {"decision": "block", "reason": TEXT}
    return {
        "Claude Code": (
            here | stop,
            again,
            block,
            here | used | written | {"tool_name": "Write"},
            context("PostToolUse"),
        ),
        "Codex": (
            codex | stop | {"last_assistant_message": None},
            again,
            block,
            codex | used | patched | {"tool_name": "apply_patch"},
            context("PostToolUse"),
        ),
        "Gemini CLI": (
            gemini | stop | {"hook_event_name": "AfterAgent", "prompt": "p", "prompt_response": "r"},
            again,
            {"decision": "deny", "reason": TEXT},
            gemini | written | {"hook_event_name": "AfterTool", "tool_name": "write_file", "tool_response": {}},
            context("AfterTool"),
        ),
        "Cursor": (
            cursor | {"hook_event_name": "stop", "status": "completed", "loop_count": 0},
            {"loop_count": 1},
            {"followup_message": TEXT},
            cursor | written | {"hook_event_name": "postToolUse", "tool_name": "Write"},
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
    branch.edit(NEW, "", DIRECT + "".join(f"\n\ndef test_{n}():\n    assert late_fee({n})\n" for n in range(9)))
    assert f"see also: {NEW}:8, {NEW}:12" in json.loads(send(project, stop))["reason"]
    project.write({f"tests/integration/test_direct_{n}.py": DIRECT for n in range(100)})
    reason = json.loads(send(project, stop))["reason"]
    assert 9_000 < len(reason) <= 10_000 and "more are not shown" in reason
    project.write({"audit.toml": "unknown = 1\n"})
    assert "could not be done" in json.loads(send(project, stop))["reason"]


def test_what_is_no_event_never_blocks(branch):
    result = branch.project.audit("hook", stdin="not JSON")
    assert (result.returncode, result.stdout) == (1, "") and "no JSON" in result.stderr
    assert send(branch.project, {"hook_event_name": "SessionStart"}) == ""
    assert branch.project.audit("hook", "--agent", "nobody", stdin="{}").returncode == 1


@pytest.fixture
def unpacked(tmp_path):
    """`unpacked(package)`: the folder of a package from npm. Nothing of it is installed."""

    def unpack(package):
        if not shutil.which("npm"):
            pytest.skip("npm is not installed")
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        subprocess.run(["npm", "pack", "--silent", "--prefer-offline", package], cwd=folder, check=True)
        subprocess.run(["tar", "xzf", *folder.glob("*.tgz")], cwd=folder, check=True)
        return folder / "package"

    return unpack


def messages(agent):
    """The stop, its answer, the edit and its answer, as the first test of this file holds `audit hook` to them."""
    stop, again, refusal, edit, remark = protocols("/project")[agent]
    return stop | again, refusal, edit, remark


def test_the_messages_have_the_types_that_anthropic_and_google_publish(unpacked, tmp_path):
    claude = unpacked("@anthropic-ai/claude-agent-sdk@0.3.358")
    gemini = unpacked("@google/gemini-cli-core@0.61.0") / "dist/src"
    typed = {
        ("Claude Code", claude / "sdk.js"): "StopHookInput HookJSONOutput PostToolUseHookInput HookJSONOutput",
        ("Gemini CLI", gemini / "hooks/types.js"): "AfterAgentInput AfterAgentOutput AfterToolInput AfterToolOutput",
    }
    tools = {"Claude Code": (claude / "sdk-tools.js", "FileWriteInput")}
    tools["Gemini CLI"] = gemini / "tools/write-file.js", "WriteFileToolParams"
    lines = []
    for (agent, module), names in typed.items():
        pairs = [*zip(messages(agent), [(module, name) for name in names.split()], strict=True)]
        pairs.append((messages(agent)[2]["tool_input"], tools[agent]))
        lines += (f'({json.dumps(value)}) satisfies import("{home}").{name};' for value, (home, name) in pairs)
    (tmp_path / "messages.ts").write_text("\n".join(lines))
    compiler = ["node", unpacked("typescript@5.9.3") / "lib/tsc.js", "--noEmit", "--strict", "--skipLibCheck"]

    result = subprocess.run([*compiler, "--module", "preserve", "messages.ts"], cwd=tmp_path, capture_output=True)

    assert (result.returncode, result.stdout) == (0, b"")


def test_the_messages_have_the_fields_that_cursors_own_runtime_writes_and_reads(unpacked):
    """Cursor publishes no types for hooks, and its SDK's bundle holds the code that runs them."""
    code = (unpacked("@cursor/sdk@1.5.3") / "dist/esm/931.js").read_text(encoding="utf-8")
    stop, refusal, edit, remark = messages("Cursor")
    assert [key for key in (*stop, *edit) if not re.search(rf"[{{,]{key}:", code)] == []
    assert "createToolInput:e=>({" + ",".join(f"{key}:e.?" for key in edit["tool_input"]) + "})" in re.sub(
        r"(?<=:e\.)(path|fileText)", "?", code
    )
    for event, (key,) in ((stop, refusal), (edit, remark)):
        validator = re.search(rf"\[\w+\.{event['hook_event_name']}\]:e=>{{.*?}},\[", code)[0]
        assert f"e.{key}" in validator


@pytest.mark.skipif(not os.environ.get("AUDIT_TEST_CODEX"), reason="it fetches 150 MB; set AUDIT_TEST_CODEX=1")
def test_the_messages_fit_the_schemas_that_codex_carries(unpacked):
    (program,) = unpacked("@openai/codex@0.177.3-linux-x64").glob("vendor/*/bin/codex")
    data = program.read_bytes()
    titles = [f"{event}.command.{way}" for event in ("stop", "post-tool-use") for way in ("input", "output")]
    for title, message in zip(titles, messages("Codex"), strict=True):
        end = data.index(b"\n}", data.index(f'"title": "{title}"'.encode()))
        jsonschema.validate(message, json.loads(data[data.rindex(b'{\n  "$schema"', 0, end) : end + 2]))
    assert b'add_hunk: "*** Add File: " filename LF' in data

"""What the server publishes, and when."""

import asyncio
import shutil

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio

FINE = "tests/integration/test_fine.py"
HONEST = "tests/integration/test_returns.py"
BYPASS = [("entrypoint-bypass", 4)]
HELPER = "from lending.cli import main\n\n\ndef run():\n    return main(['return'])\n"
HELPED = "from kit import run\n\n\ndef test_run():\n    assert run() == 0\n"


async def test_a_finding_follows_the_unsaved_text(editor, lending, bypass):
    file = lending.root / HONEST
    editor.open(file)
    assert await editor.found(file) == []
    editor.change(file, bypass())
    (found,) = await editor.diagnostics(file)
    assert (found.code, found.source, found.severity) == ("entrypoint-bypass", "audit", types.DiagnosticSeverity.Error)
    assert found.range == types.Range(types.Position(3, 4), types.Position(3, 13))
    assert file.as_uri() in [related.location.uri for related in found.related_information]
    editor.change(file, lending.read(HONEST))
    assert await editor.found(file) == []


async def test_each_severity_has_its_own_level(editor, lending):
    file = lending.root / FINE
    text = "from lending.cli import main\nfrom lending.gone import x\n\n\ndef test_a():\n    main([x])\n"
    editor.open(file, f"{text}\n\ndef test_b():\n    pass\n")
    levels = {(found.code, found.range.start.line, found.severity) for found in await editor.diagnostics(file)}
    assert levels >= {("unresolved-import", 1, 2), ("no-assertion", 4, 3), ("no-assertion", 8, 1)}


async def test_closing_clears_a_file_and_drops_its_unsaved_text(editor, lending):
    test, architecture = lending.root / HONEST, lending.root / "ARCHITECTURE.md"
    editor.open(test)
    editor.open(architecture)
    editor.replace(architecture, "cli.py:main", "cli.py:gone")
    assert await editor.found(architecture) == [("stale-entrypoint", 12)]
    assert await editor.found(test) == BYPASS
    editor.close(architecture)
    assert await editor.found(test, of=architecture) == []
    assert await editor.found(test) == []


async def test_a_burst_of_changes_ends_with_the_last_text(editor, lending, bypass):
    file = lending.root / FINE
    editor.open(file, "")
    for length in range(len(bypass()) + 1):
        editor.change(file, bypass()[:length])
    assert await editor.found(file) == BYPASS


@pytest.mark.parametrize(("encodings", "width"), [(None, 3), (["utf-8"], 6), (["utf-32", "utf-16"], 2)])
async def test_columns_follow_the_agreed_encoding(start_editor, lending, encodings, width):
    editor, file = await start_editor(lending.root, encodings=encodings), lending.root / FINE
    editor.open(file, lending.read(HONEST) + '\f\r\n"\u00e9\U0001f600"; from lending.fines import fine_for\r\n')
    (found,) = await editor.diagnostics(file)
    assert (found.range.start.line, found.range.start.character) == (6, len('""; from ') + width)


async def test_editing_the_config_or_a_spec_refreshes_open_tests(editor, lending, bypass):
    test, config, spec = (lending.root / name for name in (FINE, "audit.toml", "specs/new.md"))
    editor.open(test, bypass())
    editor.open(config)
    editor.change(config, '[rules]\nentrypoint-bypass = "advisory"\ninternal-import = "off"\n')
    assert [found.severity for found in await editor.diagnostics(test)] == [3]

    editor.change(test, lending.read(HONEST).replace("def ", "# Tests R-002\ndef "))
    editor.open(spec, "- **R-001** [unit]: Fines are whole cents\n")
    assert await editor.found(test) == [("unknown-claim", 4)]
    editor.replace(spec, "cents\n", "cents\n- **R-002** [unit]: A return succeeds\n")
    assert await editor.found(test) == []
    assert await editor.found(spec) == [("untested-claim", 1)]


async def test_a_helper_is_judged_with_the_open_tests_that_reach_it(editor, lending):
    lending.write({"tests/integration/kit.py": HELPER, FINE: HELPED})
    test, helper = lending.root / FINE, lending.root / "tests/integration/kit.py"
    editor.open(test)
    editor.open(helper)
    editor.change(helper, "from lending.fines import fine_for\n\n\ndef run():\n    return fine_for(0)\n")
    assert await editor.found(test) == BYPASS
    editor.replace(helper, "fine_for(0)", "main([fine_for(0)])\n\n\nfrom lending.cli import main")
    assert await editor.found(test) == []
    editor.save(helper)
    editor.close(helper)
    assert await editor.found(test, of=helper) == [("internal-import", 1)]


@pytest.mark.parametrize(
    ("name", "broken", "line"),
    [
        ("audit.toml", "\nhelpres = []\n", 2),
        ("ARCHITECTURE.md", "# Entrypoints\n\n```yaml\n- name: [\n```\n", 4),
        (".audit-baseline.json", "{", 1),
    ],
)
async def test_a_broken_input_is_a_diagnostic_until_it_is_mended(editor, lending, bypass, name, broken, line):
    test, file = lending.root / FINE, lending.root / name
    editor.open(test, bypass())
    editor.open(file, broken)
    assert await editor.found(file) == [("cannot-audit", line)]
    editor.close(file)
    assert await editor.found(test, of=file) == []
    assert await editor.found(test) == BYPASS


async def test_a_broken_config_that_is_closed_is_announced_once(editor, lending, bypass):
    test = lending.write({"audit.toml": "helpres = []\n"}).root / FINE
    editor.open(test, "")
    assert await editor.found(test, of=lending.root / "audit.toml") == [("cannot-audit", 1)]
    editor.change(test, bypass())
    await editor.settle(test)
    (said,) = editor.client.messages
    assert "did you mean `helpers`?" in said.message


async def test_a_baseline_written_outside_the_editor_takes_effect(editor, lending, bypass):
    test = lending.write({FINE: bypass()}).root / FINE
    editor.open(test)
    assert await editor.found(test) == BYPASS
    assert [registration.method for registration in editor.registered] == ["workspace/didChangeWatchedFiles"]
    lending.audit("baseline").check_returncode()
    event = types.FileEvent((lending.root / ".audit-baseline.json").as_uri(), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await editor.found(test) == []


async def test_a_save_notices_other_changes_on_disk(editor, lending, bypass):
    test = lending.root / FINE
    editor.open(test, bypass())
    assert await editor.found(test) == BYPASS
    lending.write({"audit.toml": f'exclude = ["{FINE}"]\n'})
    editor.save(test)
    assert await editor.found(test) == []


async def test_opening_an_ignored_file_does_not_have_it_audited(editor, lending, bypass):
    test = lending.write({FINE: bypass(), ".gitignore": "test_fine.py\n"}).root / FINE
    editor.open(test)
    assert await editor.found(test) == []


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("above", [True, False])
async def test_each_project_has_its_own_root(start_editor, lending, bypass, tmp_path, marked, above):
    lending.write({FINE: bypass()})
    roots = [tmp_path / "one 100%", tmp_path / "nested/two"]
    for root in roots:
        shutil.copytree(lending.root, root, ignore=shutil.ignore_patterns(".git", ".git" if marked else "audit.toml"))
    editor = await start_editor(*([tmp_path] if above else roots))
    for root in roots:
        editor.open(root / FINE)
    editor.open(roots[1] / "ARCHITECTURE.md")
    editor.replace(roots[1] / "ARCHITECTURE.md", "src/lending/**", "src/lending/cli.py")
    assert [await editor.found(root / FINE) for root in roots] == [BYPASS, []]


async def test_a_file_opened_through_a_link_keeps_its_uri(start_editor, lending, bypass, tmp_path):
    (tmp_path / "link").symlink_to(lending.root)
    editor, file = await start_editor(tmp_path / "link"), tmp_path / "link" / FINE
    editor.open(file, bypass())
    assert await editor.found(file) == BYPASS


async def test_a_buffer_that_is_no_file_is_left_alone(editor, lending, bypass):
    item = types.TextDocumentItem("untitled:test_integration.py", "python", 1, bypass())
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    editor.open(lending.root / HONEST)
    await editor.settle(lending.root / HONEST)
    assert list(editor.client.diagnostics) == [(lending.root / HONEST).as_uri()]


async def test_a_stream_of_disk_changes_does_not_hold_diagnostics_back(editor, lending, bypass):
    test = lending.root / FINE
    editor.open(test, bypass())
    event = types.FileEvent((lending.root / "build/out.o").as_uri(), types.FileChangeType.Changed)
    answer = asyncio.ensure_future(editor.found(test))
    while not answer.done():
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await asyncio.wait([answer], timeout=0.02)
    assert answer.result() == BYPASS


async def test_a_file_in_a_submodule_belongs_to_the_project_around_it(editor, lending, make_project, bypass):
    shared = make_project({"test_shared.py": bypass()})
    shared.commit()
    lending.git("-c", "protocol.file.allow=always", "submodule", "add", str(shared.root), "tests/integration/shared")
    file = lending.root / "tests/integration/shared/test_shared.py"
    editor.open(file)
    assert await editor.found(file) == BYPASS
    assert lending.audit("check", str(file)).returncode == 1

"""The code lens over a route."""

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio


async def test_a_lens_follows_unsaved_tests_and_leads_to_them(start_editor, make_project):
    root = make_project(clean="go").root
    api, test = root / "api/api.go", root / "test/integration/loans_test.go"
    editor = await start_editor(root)
    editor.open(api)
    editor.open(test)

    async def lenses(file):
        params = types.CodeLensParams(types.TextDocumentIdentifier(file.as_uri()))
        found = await editor.client.text_document_code_lens_async(params)
        return {editor.texts[file].splitlines()[lens.range.start.line].split('"')[1]: lens.command for lens in found}

    assert (await lenses(api))["GET /health"].title == "GET /health: untested"
    assert await lenses(test) == {}
    line = editor.texts[test].count("\n")
    added = 'func TestUp(t *testing.T) {\n\tif harness.Open(t).Get("/health").Status != 204 {\n\t\tt.Fail()\n\t}\n}\n'
    editor.change(test, editor.texts[test] + added)
    command = (await lenses(api))["GET /health"]
    assert command.title == "GET /health: tested by TestUp (204)"
    await editor.client.workspace_execute_command_async(types.ExecuteCommandParams(command.command, command.arguments))
    (shown,) = editor.client.shown_documents
    assert (shown.uri, shown.selection.start.line) == (test.as_uri(), line)

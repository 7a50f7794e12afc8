"""`audit lsp` as a subprocess, behind a real client."""

import asyncio
import os
import re
import sys

import pytest
import pytest_asyncio
from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig, client_capabilities

CONVERTER = get_converter()
LINE_END = re.compile(r"\r\n?|\n")
MARKER = re.compile(rb"(?:#|//|<!--) expect:[^\r\n]*")
PATIENCE = 120


class Editor:
    """Files are named by their `Path`. Its own columns are UTF-16."""

    def __init__(self, client):
        self.client = client
        self.texts = {}
        self.version = 0

    def open(self, file, text=None):
        self.texts[file] = file.read_bytes().decode(errors="replace") if text is None else text
        item = types.TextDocumentItem(file.as_uri(), "plaintext", self.version, self.texts[file])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, file, text):
        self.texts[file] = text
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, file.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def replace(self, file, old, new):
        assert old in self.texts[file]
        self.change(file, self.texts[file].replace(old, new))

    def save(self, file):
        file.write_bytes(self.texts[file].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self._named(file)))

    def close(self, file):
        del self.texts[file]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._named(file)))

    async def actions(self, file, line):
        """The code actions on a line, counted from 1."""
        span = types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0))
        params = types.CodeActionParams(self._named(file), span, types.CodeActionContext([]))
        return await asyncio.wait_for(self.client.text_document_code_action_async(params), PATIENCE)

    async def apply(self, file, line, title):
        """Take the one action whose title starts so, opening the files that it edits."""
        (action,) = (action for action in await self.actions(file, line) if action.title.startswith(title))
        for uri, edits in action.edit.changes.items():
            edited = type(file)(uri.removeprefix("file://"))
            if edited not in self.texts:
                self.open(edited)
            text = self.texts[edited]
            for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
                text = text[: _offset(text, edit.range.start)] + edit.new_text + text[_offset(text, edit.range.end) :]
            self.change(edited, text)

    async def at(self, file, word):
        """The hover and the definitions at the first `word`."""
        *above, before = LINE_END.split(self.texts[file].partition(word)[0])
        place = self._named(file), types.Position(len(above), len(before.encode("utf-16-le")) // 2 + 1)
        hover = await self.client.text_document_hover_async(types.HoverParams(*place))
        return hover, await self.client.text_document_definition_async(types.DefinitionParams(*place))

    async def settle(self, file):
        """A request for code actions is answered only once its project's diagnostics are published."""
        await self.actions(file, 10**6)

    async def diagnostics(self, file, of=None):
        """Those of an open file or, with `of`, of another file in its project."""
        await self.settle(file)
        return list(self.client.diagnostics.get((of or file).as_uri(), ()))

    async def found(self, file, of=None):
        return [(found.code, found.range.start.line + 1) for found in await self.diagnostics(file, of)]

    def published(self, root):
        """What stands below a folder, in the form of `audit check --format lsp`."""
        standing = sorted(self.client.diagnostics.items())
        return {
            uri: CONVERTER.unstructure(list(found))
            for uri, found in standing
            if found and uri.startswith(f"{root.as_uri()}/")
        }

    def _named(self, file):
        return types.TextDocumentIdentifier(file.as_uri())


def _offset(text, position):
    start = [0, *(end.end() for end in LINE_END.finditer(text))][position.line]
    return start + len(text[start:].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le"))


@pytest_asyncio.fixture
async def start_editor(tmp_path_factory):
    """`await start_editor(*folders, encodings=None)`: an editor with the capabilities of Neovim."""
    clients = []

    async def start(*folders, encodings=None):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
        client = await ClientServerConfig([sys.executable, "-P", "-m", "auditor", "lsp"], server_env=env).start()
        clients.append(client)
        editor = Editor(client)
        editor.registered = []
        client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: editor.registered.extend(params.registrations))
        capabilities = client_capabilities("neovim")
        capabilities.general.position_encodings = encodings
        capabilities.workspace.did_change_watched_files.dynamic_registration = True
        named = [types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]
        await client.initialize_session(types.InitializeParams(capabilities, workspace_folders=named))
        return editor

    yield start
    for client in clients:
        await asyncio.wait_for(client.shutdown_session(), PATIENCE)
        await client.stop()
        assert not [said.message for said in client.messages if said.message.startswith("Error in server")]


@pytest.fixture
def lay_out(make_project):
    """`lay_out(language, case)`: a fixture's files over the clean project, without markers, and staged."""

    def lay(language, case):
        project = make_project(clean=language).copy(case)
        project.git("add", "-A")
        project.files = [project.root / name for name in project.git("ls-files", "-z").strip("\0").split("\0")]
        for file in project.files:
            file.write_bytes(MARKER.sub(b"", file.read_bytes()))
        return project

    return lay


@pytest_asyncio.fixture
async def editor(start_editor, lending):
    return await start_editor(lending.root)

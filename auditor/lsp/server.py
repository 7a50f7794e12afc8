"""The protocol's messages, each passed to the session of the project that it concerns."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.lsp.server import LanguageServer

from auditor import __version__
from auditor.lsp import actions, claims, lenses, stories
from auditor.lsp.project import OpenProject
from auditor.lsp.protocol import Protocol
from auditor.lsp.roots import ROOT_MARKS, path_of, root_of
from auditor.lsp.session import Buffer, Session
from auditor.lsp.view import View

_DEBOUNCE_SECONDS = 0.06
_STACK_BYTES = 64 * 1024 * 1024  # A thread's default can be too small for deeply nested code.
_UNWATCHED = {".git", "node_modules", "__pycache__"}
_APPLY = "audit.applyEdit"
_ACTION_LITERALS = "text_document.code_action.code_action_literal_support"


class Server(LanguageServer):
    def __init__(self, cache: bool) -> None:
        # Whole texts, because pygls applies a range by `str.splitlines`, which also ends a line at a form feed.
        super().__init__("audit", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.was_shut_down = False
        self._cache = cache
        self._has_lenses = False
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._files: dict[str, tuple[Path, Path]] = {}  # Each open file's URI, with its path and its root.
        self._sessions: dict[Path, Session] = {}

    def on_initialize(self, _: types.InitializeParams) -> None:
        self.command(lenses.SHOW_TEST)(lenses.show_test)
        if self._client_has("workspace.apply_edit") and not self._client_has(_ACTION_LITERALS):
            self.command(_APPLY)(_apply_edit)

    def _client_has(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def on_initialized(self, _: types.InitializedParams) -> None:
        workspace = self.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            # Any file may be a spec, a registry or a manifest, by some setting.
            options = {"watchers": [{"globPattern": "**/*"}]}
            watch = types.Registration("audit-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.client_register_capability(types.RegistrationParams([watch]))

    def on_open_or_save(self, params: types.DidOpenTextDocumentParams | types.DidSaveTextDocumentParams) -> None:
        """Either is answered at once, and with diagnostics even if they have not changed."""
        uri = params.text_document.uri
        if file := path_of(uri):
            if isinstance(params, types.DidOpenTextDocumentParams):
                self._files[uri] = file, self._root_of(file)
            self._refresh([file], 0, find_roots=file.name in ROOT_MARKS)
            if place := self._place(uri):
                place[0].forget(place[1])
            if isinstance(params, types.DidSaveTextDocumentParams):
                self._renew_lenses()

    def on_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if known := self._files.get(params.text_document.uri):
            self._refresh([known[0]], _DEBOUNCE_SECONDS)

    def on_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if known := self._files.pop(params.text_document.uri, None):
            self._refresh([known[0]], 0)

    def on_disk_change(self, params: types.DidChangeWatchedFilesParams) -> None:
        files = [file for change in params.changes if (file := path_of(change.uri))]
        files = [file for file in files if _UNWATCHED.isdisjoint(file.parts)]
        if any(file.name in ROOT_MARKS for file in files):
            self._refresh([], 0, find_roots=True)
        for root, session in self._sessions.items():
            if any(file.is_relative_to(root) for file in files):
                session.recheck()
                self._renew_lenses()

    def on_folders_change(self, _: types.DidChangeWorkspaceFoldersParams) -> None:
        self._refresh([], 0, find_roots=True)

    def on_shutdown(self, _: None) -> None:
        self.was_shut_down = True
        for session in self._sessions.values():
            session.stop()

    async def on_code_action(self, params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
        """A client that takes no edit in an action gets a command, for which the server then sends it the edit."""
        offered = await self._actions(params)
        if self._client_has(_ACTION_LITERALS):
            return offered
        commands = [types.Command(action.title, _APPLY, arguments=[action.edit]) for action in offered]
        return commands if self._client_has("workspace.apply_edit") else []

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        wanted = params.context.only
        place = self._place(params.text_document.uri)
        if place is None or (wanted and not {"", types.CodeActionKind.QuickFix} & set(wanted)):
            return []
        session, path = place
        view = await session.settled()
        findings = view.findings_at(path, params.range) if view else []
        if view is None or not findings:
            return []
        return await session.work(lambda: actions.for_findings(session.project.engine, view, findings))

    async def on_code_lens(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        place = self._place(params.text_document.uri)
        if place is None:
            return []
        session, path = place
        view = await session.settled()
        surface = await session.work(lambda: session.project.surface_for(path))
        found = lenses.for_file(view, surface, path) if view else []
        self._has_lenses |= bool(found)
        return found

    def _renew_lenses(self) -> None:
        """A lens depends on tests in other files, and an editor only asks again when the lens's own file changes."""
        if self._has_lenses and self._client_has("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    async def on_hover(self, params: types.HoverParams) -> types.Hover | None:
        preferred, *_ = self._client_has("text_document.hover.content_format") or [types.MarkupKind.Markdown]
        cited = await self._near_citation(params)
        if cited and (card := claims.hover(*cited, params.position, preferred)):
            return card
        if not (place := self._place(params.text_document.uri)):
            return None
        session, path = place
        view = await session.settled() if session.may_name_test(path, params.position.line) else None
        if view is None:
            return None
        return await session.work(
            partial(stories.hover, session.project.engine, view, path, params.position, preferred)
        )

    async def on_definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        cited = await self._near_citation(params)
        return claims.definition(*cited, params.position) if cited else None

    async def _near_citation(self, params: types.HoverParams | types.DefinitionParams) -> tuple[View, str] | None:
        """Editors wait for every server's answer, so a position that cannot be a citation waits for no audit."""
        if place := self._place(params.text_document.uri):
            session, path = place
            if claims.may_cite(session.buffers[path].text, params.position) and (view := await session.settled()):
                return view, path
        return None

    def _place(self, uri: str) -> tuple[Session, str] | None:
        if uri not in self._files:
            return None
        file, root = self._files[uri]
        return self._sessions[root], file.relative_to(root).as_posix()

    def _root_of(self, file: Path) -> Path:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri or ""]
        return root_of(file, filter(None, map(path_of, uris)))

    def _refresh(self, changed: list[Path], delay: float, *, find_roots: bool = False) -> None:
        """Audit again each project that holds a changed file, or whose open files are now others."""
        if find_roots:
            self._files = {uri: (file, self._root_of(file)) for uri, (file, _) in self._files.items()}
        roots = {root for _, root in self._files.values()}
        for root in self._sessions.keys() - roots:
            self._sessions.pop(root).close()
        for root in roots:
            if root not in self._sessions:
                self._sessions[root] = Session(OpenProject(root, self._cache), self, self._worker)
            buffers, texts = self._open_below(root)
            if buffers != self._sessions[root].buffers or any(file.is_relative_to(root) for file in changed):
                self._sessions[root].update(buffers, texts, delay)

    def _open_below(self, root: Path) -> tuple[dict[str, Buffer], dict[str, str]]:
        buffers, texts = {}, {}
        for uri, (file, its_root) in self._files.items():
            if file.is_relative_to(root):
                path, document = file.relative_to(root).as_posix(), self.workspace.get_text_document(uri)
                texts[path] = document.source
                if its_root == root:
                    buffers[path] = Buffer(uri, document.version or 0, document.source)
        return buffers, texts


async def _apply_edit(ls: Server, edit: types.WorkspaceEdit) -> None:
    await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


def serve(cache: bool) -> int:
    """Answer on stdio until the client leaves. The status is 1 if it did so without a `shutdown`."""
    threading.stack_size(_STACK_BYTES)
    server = Server(cache)
    handlers: list[tuple[str, Callable[..., Any]]] = [
        (types.INITIALIZE, Server.on_initialize),
        (types.INITIALIZED, Server.on_initialized),
        (types.TEXT_DOCUMENT_DID_OPEN, Server.on_open_or_save),
        (types.TEXT_DOCUMENT_DID_SAVE, Server.on_open_or_save),
        (types.TEXT_DOCUMENT_DID_CHANGE, Server.on_change),
        (types.TEXT_DOCUMENT_DID_CLOSE, Server.on_close),
        (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, Server.on_disk_change),
        (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, Server.on_folders_change),
        (types.TEXT_DOCUMENT_CODE_ACTION, Server.on_code_action),
        (types.TEXT_DOCUMENT_CODE_LENS, Server.on_code_lens),
        (types.TEXT_DOCUMENT_HOVER, Server.on_hover),
        (types.TEXT_DOCUMENT_DEFINITION, Server.on_definition),
        (types.SHUTDOWN, Server.on_shutdown),
    ]
    for method, handler in handlers:
        server.feature(method)(partial(handler, server))
    # pygls closes the stream that it writes to, and the command line still flushes stdout.
    with open(sys.stdout.fileno(), "wb", closefd=False) as replies:
        server.start_io(stdout=replies)
    return int(not server.was_shut_down)

"""When one project is audited, and what is then published."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import NamedTuple, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from auditor.lsp.project import FAILURE, OpenProject
from auditor.lsp.view import View
from auditor.model.report import Report
from auditor.output.words import printable

_T = TypeVar("_T")
_DISK_SECONDS = 0.2  # A checkout or a build changes many files in a row.


class Buffer(NamedTuple):
    uri: str
    version: int
    text: str


class Session:
    """`buffers` are the project's open files by path."""

    def __init__(self, project: OpenProject, server: LanguageServer, worker: Executor) -> None:
        self.project = project
        self.buffers: Mapping[str, Buffer] = {}
        self._server = server
        self._worker = worker
        self._texts: Mapping[str, str] = {}
        self._is_stale = False
        self._task: asyncio.Task[View] | None = None
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._answered: dict[str, Buffer] = {}
        self._said: set[str] = set()
        self._view: View | None = None

    def update(self, buffers: Mapping[str, Buffer], texts: Mapping[str, str], delay: float) -> None:
        """Audit after the delay, unless another update comes first. The answer of an audit under way is dropped.

        `texts` holds every open file below the root, also those of the projects inside this one.
        """
        self.stop()
        self.buffers, self._texts = buffers, texts
        self._task = asyncio.create_task(self._refresh(0, delay))

    def recheck(self) -> None:
        """The disk has changed. No audit is dropped for that, or a running build would keep all from ending."""
        self._is_stale = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._refresh(_DISK_SECONDS))

    def forget(self, path: str) -> None:
        """Have the next audit publish this file's diagnostics even if they are unchanged."""
        self._answered.pop(path, None)

    def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()
        self._task = None

    def close(self) -> None:
        self.stop()
        for uri in self._published:
            self._send(uri, [])

    async def settled(self) -> View | None:
        """The view of the open files as they are now, once it is published."""
        while (task := self._task) is not None:
            await asyncio.wait([task])
            if not task.cancelled():
                return task.result()
        return None

    def may_name_test(self, path: str, line: int) -> bool:
        """Editors wait for every server's answer, so a line on which the last audit saw no test waits for no other."""
        if self._view is None or path not in self._answered:
            return True
        return any(test.place.path == path and test.place.line == line + 1 for test in self._view.report.tests)

    async def work(self, job: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job)

    async def _refresh(self, for_disk: float, for_typing: float = 0) -> View:
        """Wait for the disk to settle, then look at it while waiting for another keystroke."""
        await asyncio.sleep(for_disk)
        texts, self._is_stale = self._texts, False
        disk, _ = await asyncio.gather(self.work(self.project.look), asyncio.sleep(for_typing))
        uris = {path: buffer.uri for path, buffer in self.buffers.items()}
        report = await self.work(lambda: self.project.audit(disk, tuple(uris), texts))
        view = View(report, uris, types.PositionEncodingKind(self._server.workspace.position_encoding).value)
        self._view = view
        self._publish(view.shown())
        self._announce(report)
        if self._is_stale:
            self._task = asyncio.create_task(self._refresh(_DISK_SECONDS))
        return view

    def _publish(self, shown: dict[str, list[types.Diagnostic]]) -> None:
        """What has changed, and an answer to each new text even if that has not."""
        versions = {buffer.uri: buffer.version for buffer in self.buffers.values()}
        unanswered = [buffer.uri for path, buffer in self.buffers.items() if self._answered.get(path) != buffer]
        changed = [uri for uri in {**shown, **self._published} if shown.get(uri) != self._published.get(uri)]
        for uri in dict.fromkeys([*unanswered, *changed]):
            self._send(uri, shown.get(uri, []), versions.get(uri))
        self._published, self._answered = shown, dict(self.buffers)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None) -> None:
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def _announce(self, report: Report) -> None:
        """Log each new note. Show a failure in a closed file, since the open ones would look clean."""
        notes = [printable(f"{report.root}: {note}") for note in report.notes]
        failures = [
            printable(
                f"audit: {self.project.root / found.place.path}:{found.place.line}: {found.message}; {found.help}"
            )
            for found in report.findings
            if found.rule == FAILURE and found.place.path not in self.buffers
        ]
        for note in (note for note in notes if note not in self._said):
            self._server.window_log_message(types.LogMessageParams(types.MessageType.Info, note))
        for failure in (failure for failure in failures if failure not in self._said):
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, failure))
        self._said = {*notes, *failures}

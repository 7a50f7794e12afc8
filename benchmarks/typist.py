"""Typing into a file behind `audit lsp`, and timing each answer."""

import json
import subprocess
import time
from pathlib import Path
from statistics import quantiles
from typing import IO, Any

from timing import Figure

# The server waits this long after a keystroke, in case another follows.
_DEBOUNCE_SECONDS = 0.06
_EDITS = 40


def edit_to_diagnostics(audit: Path, root: Path, file: Path, addition: str, rule: str) -> Figure:
    """The 95th percentile, less the debounce. Every other edit adds text that must give a finding of `rule`."""
    text, uri, times, counts = file.read_text(encoding="utf-8"), file.as_uri(), [], []
    with subprocess.Popen([audit, "lsp"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        _send(server.stdin, "initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=0)
        _receive(server.stdout)
        _send(server.stdin, "initialized", {})
        opened = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        _send(server.stdin, "textDocument/didOpen", {"textDocument": opened})
        _diagnostics(server.stdout, uri, 0)
        for version in range(1, _EDITS + 1):
            change = {"text": f"{text}{addition * (version % 2)}# {version}\n"}
            edit = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
            start = time.perf_counter()
            _send(server.stdin, "textDocument/didChange", edit)
            found = _diagnostics(server.stdout, uri, version)
            times.append(time.perf_counter() - start - _DEBOUNCE_SECONDS)
            counts.append(sum(each["code"] == rule for each in found))
        server.kill()
    if any(added <= removed for added, removed in zip(counts[::2], counts[1::2], strict=True)):
        raise SystemExit(f"the server missed a planted `{rule}`")
    return Figure("audit lsp", quantiles(times, n=20)[-1], _EDITS)


def _send(stream: IO[bytes], method: str, params: object, **more: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def _receive(stream: IO[bytes]) -> Any:
    headers = dict(line.lower().split(b":", 1) for line in iter(lambda: stream.readline().strip(), b""))
    return json.loads(stream.read(int(headers[b"content-length"])))


def _diagnostics(stream: IO[bytes], uri: str, version: int) -> Any:
    while True:
        params = _receive(stream).get("params", {})
        if (params.get("uri"), params.get("version")) == (uri, version):
            return params["diagnostics"]

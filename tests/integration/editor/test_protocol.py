"""Clients that are plainer than most, and requests that cannot be served."""

import json
import subprocess
import sys
from contextlib import contextmanager
from threading import Timer

TEST = "tests/integration/test_returns.py"
TEXT = """\
from lending.cli import main  # audit: ignore[source-read] once needed

# Tests R-001
def test_return():
    assert main(["return"]) == 0
"""


class Wire:
    """The protocol as plain JSON, since a typed client would refuse to send some of this."""

    def __init__(self, server):
        self.server = server

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def ask(self, method, params):
        self.send(id=1, method=method, params=params)
        return self.receive()

    def receive(self):
        """The next message that has an id: an answer, or a request of the server's."""
        while True:
            headers = dict(line.split(b": ") for line in iter(lambda: self.server.stdout.readline().strip(), b""))
            message = json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))
            if "id" in message:
                return message


@contextmanager
def connected(project):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-P", "-m", "auditor", "lsp"], env=project.env, **pipes) as server:
        patience = Timer(60, server.kill)
        patience.start()
        try:
            yield Wire(server)
            assert server.communicate()[1] == b""
        finally:
            patience.cancel()
            server.kill()


def test_every_request_is_answered(project):
    with connected(project) as wire:
        assert wire.ask("textDocument/hover", {})["error"]["code"] == -32002
        assert wire.ask("initialize", {})["error"]["code"] == -32602
        assert "result" in wire.ask("initialize", {"capabilities": {}})
        wire.send(method="textDocument/didOpen", params={})
        negative = {"textDocument": {"uri": "file:///a.py"}, "position": {"line": -1, "character": 0}}
        for params in ({}, None, [], negative):
            assert wire.ask("textDocument/hover", params)["error"]["code"] == -32602
        assert wire.ask(7, {})["error"]["code"] == -32600
        assert "result" in wire.ask("shutdown", None)
        assert wire.ask("textDocument/hover", {})["error"]["code"] == -32600


def test_a_plain_client_gets_plain_text_and_commands_for_a_localhost_uri(lending):
    lending.write({"specs/s.md": "- **R-001** [integration]: A late_ return\n  Entry: `cli`\n", TEST: TEXT})
    uri = (lending.root / TEST).as_uri().replace("file://", "file://localhost")
    hover = {"contentFormat": ["plaintext", "markdown"]}
    start = {"line": 0, "character": 0}
    with connected(lending) as wire:
        wire.ask("initialize", {"capabilities": {"textDocument": {"hover": hover}, "workspace": {"applyEdit": True}}})
        item = {"uri": uri, "languageId": "python", "version": 1, "text": TEXT}
        wire.send(method="textDocument/didOpen", params={"textDocument": item})
        named = {"textDocument": {"uri": uri}}
        shown = wire.ask("textDocument/hover", named | {"position": {"line": 2, "character": 10}})["result"]["contents"]
        assert shown["kind"] == "plaintext" and shown["value"].startswith("R-001 (integration): A late_ return")
        assert "**" not in shown["value"]

        asked = named | {"range": {"start": start, "end": start}, "context": {"diagnostics": []}}
        (command,) = wire.ask("textDocument/codeAction", asked)["result"]
        assert command.pop("title") == "Remove the unused suppression"
        request = wire.ask("workspace/executeCommand", command)
        assert request["method"] == "workspace/applyEdit"
        (edit,) = request["params"]["edit"]["changes"][uri]
        assert (edit["range"]["start"]["character"], edit["newText"]) == (28, "")
        wire.send(id=request["id"], result={"applied": True})
        assert wire.receive()["result"] is None


def test_hovering_over_a_tests_name_tells_its_story_as_text(lending):
    text = TEXT.replace('main(["return"]) == 0', 'main(["return"]) == 0  # ``` ![x](y)')
    uri = (lending.write({TEST: text}).root / TEST).as_uri()
    with connected(lending) as wire:
        wire.ask("initialize", {"capabilities": {}})
        item = {"uri": uri, "languageId": "python", "version": 1, "text": text}
        wire.send(method="textDocument/didOpen", params={"textDocument": item})
        on_name, on_keyword = (
            wire.ask("textDocument/hover", {"textDocument": {"uri": uri}, "position": {"line": 3, "character": column}})
            for column in (6, 1)
        )

    assert on_name["result"]["contents"]["value"] == f"````text\n{lending.audit('why', 'test_return').stdout}````"
    assert on_keyword["result"] is None

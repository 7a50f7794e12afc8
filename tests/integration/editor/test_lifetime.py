"""How the server's process ends."""

import json

import pytest

INITIALIZE = {"id": 1, "method": "initialize", "params": {"capabilities": {}}}
SHUTDOWN = {"id": 2, "method": "shutdown"}
EXIT = {"method": "exit"}


@pytest.mark.parametrize(("ending", "status"), [([SHUTDOWN, EXIT], 0), ([EXIT], 1), ([], 1)])
def test_the_status_says_whether_it_was_shut_down(project, ending, status):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in (INITIALIZE, *ending)]
    result = project.audit("lsp", "--stdio", stdin="".join(f"Content-Length: {len(b)}\r\n\r\n{b}" for b in bodies))
    assert (result.returncode, result.stderr) == (status, "")
    assert '"hoverProvider": true' in result.stdout

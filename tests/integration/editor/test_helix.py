"""The set-up in the docs, in a real Helix."""

import os
import re
import shutil
import sys

import pexpect
import pytest


@pytest.mark.skipif(not shutil.which("hx"), reason="Helix is not installed")
def test_the_documented_set_up_shows_a_finding(project, checkout, tmp_path):
    (set_up,) = re.findall(r"```toml\n(.*?)```", (checkout / "docs/editor.md").read_text(), re.DOTALL)
    (tmp_path / "helix").mkdir()
    (tmp_path / "helix/languages.toml").write_text(set_up)
    project.copy("examples/lending")
    env = project.env | {"XDG_CONFIG_HOME": str(tmp_path), "TERM": "xterm"}
    env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    at_the_bypass = "tests/integration/test_returns.py:20:5"
    with pexpect.spawn("hx", [at_the_bypass], cwd=project.root, env=env, dimensions=(50, 200), timeout=60) as helix:
        helix.expect_exact("lending.fines.fine_for")
        helix.send(":quit!\r")
        helix.expect(pexpect.EOF)
    assert helix.exitstatus == 0

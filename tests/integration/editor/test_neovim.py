"""The set-up in the docs, in a real Neovim."""

import json
import os
import re
import shutil
import sys

import pytest

SESSION = """
local function wait_for(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end), vim.inspect(vim.diagnostic.get(0)))
  return vim.tbl_map(function(found) return found.code end, vim.diagnostic.get(0))
end
local seen = {}
vim.cmd.edit("tests/integration/test_returns.py")
seen.opened = wait_for(3)
vim.api.nvim_buf_set_lines(0, 26, 27, true, { '    assert "owes 0 cents" in printed' })
seen.mended = wait_for(2)
vim.fn.search("test_early_return")
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find("^Suppress") end })
seen.unexplained = wait_for(3)
local line = vim.fn.search("audit: ignore")
vim.fn.setline(line, vim.fn.getline(line) .. " no command shows this yet")
seen.suppressed = wait_for(1)
vim.fn.search("R-002")
vim.lsp.buf.definition()
assert(vim.wait(60000, function() return vim.fn.expand("%:t") == "returns.md" end))
seen.definition = vim.fn.line(".")
io.stdout:write(vim.json.encode(seen))
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_the_documented_set_up_works(project, checkout, tmp_path):
    (set_up,) = re.findall(r"```lua\n(.*?)```", (checkout / "docs/editor.md").read_text(), re.DOTALL)
    (tmp_path / "session.lua").write_text(set_up + SESSION)
    env = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    env |= {"XDG_STATE_HOME": str(tmp_path)}
    result = project.copy("examples/lending").run("nvim", "--clean", "-n", "-l", tmp_path / "session.lua", env=env)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    assert set(seen["opened"]) - set(seen["mended"]) == {"vacuous-assertion"}
    assert set(seen["unexplained"]) - set(seen["mended"]) == {"bad-suppression"}
    assert set(seen["mended"]) - set(seen["suppressed"]) == {"entrypoint-bypass"}
    assert seen["definition"] == 8

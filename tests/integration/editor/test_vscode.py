"""The packaged extension, installed in code-server and used through Chromium."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

MISSING = [program for program in ("code-server", "chromium", "npm", "make") if not shutil.which(program)]
PATIENCE = 120
SETTINGS = {
    "security.workspace.trust.startupPrompt": "always",
    "workbench.startupEditor": "none",
    "chat.disableAIFeatures": True,
    "typescript.validate.enable": False,
    # These keep the editor's own extensions off the network, which `--disable-telemetry` does not.
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "typescript.disableAutomaticTypeAcquisition": True,
}
TSX_TEST = """
    import { openDesk } from "lockers";

    test("shows the desk", () => {
      const page = <main>{openDesk().drop("book")}</main>;
      expect(true).toBe(true);
    });
    """


def wait_for(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def plant_audit(folder, starts):
    """Put the real command in a folder, behind a script that adds its path and arguments to `starts`."""
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "audit"
    record = f'echo "$0 $*" >> {shlex.quote(str(starts))}'
    program.write_text(f'#!/bin/sh\n{record}\nexec {shlex.quote(sys.executable)} -P -m auditor "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture
def home(tmp_path_factory):
    """The editor's own folder. Its `bin` is the only place on the editor's PATH where an `audit` can be."""
    return tmp_path_factory.mktemp("vscode")


@pytest.fixture
def address(checkout, home):
    """Where a code-server with the extension listens."""
    vsix, log = home / "audit.vsix", home / "server.log"
    subprocess.run(["make", "vsix", f"VSIX={vsix}"], cwd=checkout, check=True)
    (home / "data/User").mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS))
    folders = [folder for folder in os.get_exec_path() if not shutil.which("audit", path=folder)]
    path = os.pathsep.join([str(home / "bin"), *folders])
    env = {"HOME": str(home), "SHELL": "/bin/sh", "PATH": path, "EXTENSIONS_GALLERY": "{}"}
    (home / ".profile").write_text(f"export PATH={shlex.quote(path)}\n")  # The editor asks a login shell.
    command = [shutil.which("code-server"), "--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]
    with log.open("w") as output:
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        yield wait_for(lambda: re.search(r"listening on (http://127\.0\.0\.1:\d+)", log.read_text()))[1]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[loopback_only]).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page


def run_command(page, title):
    page.keyboard.press("F1")
    page.locator(".quick-input-box input").fill(f">{title}")
    page.locator(".quick-input-list .monaco-list-row", has_text=title).first.click()


# One session, since starting the editor takes most of the time.
@pytest.mark.skipif(bool(MISSING), reason=f"not installed: {', '.join(MISSING)}")
def test_the_extension_waits_for_trust_finds_audit_and_shows_its_findings(make_project, home, address, page):
    project = make_project({"tests/integration/page.test.tsx": TSX_TEST}, clean="typescript")
    starts = home / "starts"
    in_workspace = plant_audit(project.root / ".venv/bin", starts)
    finding = page.locator(".markers-panel .monaco-list-row", has_text="vacuous-assertion")
    notices = page.locator(".notifications-toasts")

    file = f"vscode-remote://{project.root}/tests/integration/page.test.tsx"
    page.goto(f"{address}/?{urlencode({'folder': project.root, 'payload': json.dumps([['openFile', file]])})}")
    page.get_by_role("button", name="No, I don't trust the authors").click()
    page.locator(".view-line", has_text="shows the desk").wait_for()
    wait_for(lambda: any("Eager extensions activated" in log.read_text() for log in home.rglob("remoteexthost.log")))
    assert not starts.exists()

    run_command(page, "Workspaces: Manage Workspace Trust")
    page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
    page.locator(".workspace-trust-editor .workspace-trust-header", has_text="You trust this folder").wait_for()
    page.keyboard.press("Escape")
    run_command(page, "Problems: Focus on Problems View")
    finding.wait_for()
    expect(finding).to_contain_text("[Ln 5, Col 3]")
    assert starts.read_text().splitlines()[-1] == f"{in_workspace} lsp"

    in_workspace.unlink()
    run_command(page, "audit: Restart Server")
    notices.get_by_text(re.compile("audit was not found.*pip install")).wait_for()
    finding.wait_for(state="detached")

    on_path = plant_audit(home / "bin", starts)
    notices.get_by_role("button", name="Try Again").click()
    finding.wait_for()
    assert starts.read_text().splitlines()[-1] == f"{on_path} lsp"

    named = plant_audit(project.root / "my tools", starts)
    project.write({".vscode/settings.json": json.dumps({"audit.path": "my tools/audit"})})
    wait_for(lambda: starts.read_text().splitlines()[-1] == f"{named} lsp")
    finding.wait_for()

"""The action and the snippets in the docs, held to their platforms' schemas and to actionlint."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

CHECKOUT = Path(__file__).parents[2]
ACTION = (CHECKOUT / "action.yml").read_text()
HOOK, WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text(), re.DOTALL)
(REVIEW,) = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/walkthrough.md").read_text("utf-8"), re.DOTALL)


def assert_passes(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("text", "checker"),
    [
        (ACTION, "check_jsonschema --builtin-schema vendor.github-actions"),
        (GITLAB, "check_jsonschema --builtin-schema vendor.gitlab-ci"),
        (HOOK, "pre_commit validate-config"),
    ],
    ids=["action", "gitlab", "hook"],
)
def test_a_file_fits_its_schema(tmp_path, monkeypatch, text, checker):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "file.yml").write_text(text)
    assert_passes(tmp_path, sys.executable, "-m", *checker.split(), "file.yml")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_and_its_use(tmp_path):
    # actionlint reads steps only in a workflow, so the action's are put in one.
    action = yaml.safe_load(ACTION)
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_text(ACTION)
    (workflows / "use.yml").write_text(WORKFLOW.replace("OWNER/REPO@COMMIT", "./"))
    (workflows / "review.yml").write_text(REVIEW.replace("OWNER/REPO@COMMIT", "./"))
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    assert_passes(tmp_path, "actionlint")

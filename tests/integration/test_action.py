"""The audit step of the GitHub action, run as a runner would run it."""

import json
import sys

import yaml


def run_step(project, checkout, summary, **inputs):
    action = yaml.safe_load((checkout / "action.yml").read_text())
    step = action["runs"]["steps"][-1]
    given = {
        f"${{{{ inputs.{name} }}}}": inputs.get(name, about["default"]) for name, about in action["inputs"].items()
    }
    env = {name: given[value] for name, value in step["env"].items()}
    env |= {"AUDIT_PYTHON": sys.executable, "GITHUB_STEP_SUMMARY": str(summary)}
    return project.run("bash", "-eo", "pipefail", "-c", step["run"], env=env)


def test_a_violation_fails_the_job_and_is_in_every_report(lending, bypass, checkout, tmp_path):
    lending.write({"tests/integration/test_fine.py": bypass()})
    result = run_step(lending, checkout, tmp_path / "summary", **{"sarif-file": "my audit.sarif"})
    assert result.returncode == 1
    assert result.stdout.startswith("::error title=audit (entrypoint-bypass),file=tests/integration/test_fine.py")
    assert "`entrypoint-bypass`" in (tmp_path / "summary").read_text()
    assert json.loads(lending.read("my audit.sarif"))["runs"][0]["results"][0]["ruleId"] == "entrypoint-bypass"


def test_the_job_has_the_status_of_the_audit(lending, checkout, tmp_path):
    assert run_step(lending, checkout, tmp_path / "summary").returncode == 0
    assert run_step(lending, checkout, tmp_path / "summary", args="--select\nnonsense").returncode == 2

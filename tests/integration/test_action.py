"""The audit step of the GitHub action, run as a runner would run it."""

import json
import shutil
import sys
from pathlib import Path

import yaml


def run_step(project, checkout, summary, **inputs):
    action = yaml.safe_load((checkout / "action.yml").read_text())
    (step,) = (step for step in action["runs"]["steps"] if step.get("name") == "Run audit")
    given = {
        f"${{{{ inputs.{name} }}}}": inputs.get(name, about["default"]) for name, about in action["inputs"].items()
    }
    env = {name: given[value] for name, value in step["env"].items()}
    env |= {"AUDIT_PYTHON": sys.executable, "GITHUB_STEP_SUMMARY": str(summary), "RUNNER_TEMP": str(summary.parent)}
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


def test_review_fails_only_on_what_the_pull_request_brings(lending, bypass, checkout, tmp_path):
    lending.write({"tests/integration/test_old.py": bypass()})
    lending.git("update-ref", "refs/remotes/origin/release", lending.commit())
    lending.env["GITHUB_BASE_REF"] = "release"
    assert run_step(lending, checkout, tmp_path / "summary", review="true").returncode == 0
    lending.write({"tests/integration/test_new.py": bypass("test_new")}).commit()
    assert run_step(lending, checkout, tmp_path / "summary", review="true").stdout.count("::error") == 1
    assert "since `origin/release`: 1 test added" in (tmp_path / "summary").read_text()
    assert run_step(lending, checkout, tmp_path / "summary", review="HEAD").returncode == 0


def test_a_root_below_the_top_is_in_every_path_that_a_code_host_reads(lending, bypass, checkout, tmp_path):
    lending.write({"tests/integration/test_fine.py": bypass()})
    (lending.root / "backend").mkdir()
    for name in ("ARCHITECTURE.md", "pyproject.toml", "src", "tests"):
        (lending.root / name).rename(lending.root / "backend" / name)
    path = "backend/tests/integration/test_fine.py"
    for inputs in ({"root": "backend"}, {"root": "elsewhere", "args": "--root backend"}):
        result = run_step(lending, checkout, tmp_path / "summary", **inputs, **{"sarif-file": "audit.sarif"})
        assert f"file={path}," in result.stdout and "%0Abackend/ARCHITECTURE.md:" in result.stdout
    (found,) = json.loads(lending.read("audit.sarif"))["runs"][0]["results"]
    places = [each["physicalLocation"]["artifactLocation"] for each in found["locations"] + found["relatedLocations"]]
    assert {place["uri"] for place in places} == {path, "backend/ARCHITECTURE.md"}
    assert lending.findings("--root=backend")[0][2] == "tests/integration/test_fine.py"
    shutil.rmtree(lending.root / ".git")
    gitlab = lending.audit("check", "--root=backend", "--format=gitlab", env={"CI_PROJECT_DIR": str(lending.root)})
    assert json.loads(gitlab.stdout)[0]["location"]["path"] == path


def test_the_folder_that_is_restored_and_saved_is_the_one_that_the_audit_fills(lending, checkout, tmp_path):
    steps = yaml.safe_load((checkout / "action.yml").read_text())["runs"]["steps"]
    restored, saved = (step["with"]["path"] for step in steps if step.get("uses", "").startswith("actions/cache/"))
    run_step(lending, checkout, tmp_path / "summary")
    assert restored == saved and list(Path(saved.replace("${{ runner.temp }}", str(tmp_path))).rglob("*.entry"))

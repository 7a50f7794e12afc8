"""The package as others get it: from a wheel, from a git URL, and through pre-commit.

The installers are the real ones, so these tests need a package index.
"""

import shutil
import sys
import zipfile

import pytest

FINE = "tests/integration/test_fine.py"
PACKAGED = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml")


@pytest.fixture
def source(make_project, checkout):
    """A repository with the checkout's present files, committed or not."""
    source = make_project()
    for folder in ("auditor", "rules", "fixtures"):
        shutil.copytree(checkout / folder, source.root / folder)
    source.write({name: (checkout / name).read_bytes() for name in PACKAGED if (checkout / name).exists()})
    source.write({"fixtures/python/clean/.hidden": "Dot files are shipped too.\n"}).commit()
    return source


def install(project, requirement, folder):
    """A new environment's `audit` command."""
    project.run(sys.executable, "-m", "venv", "--without-pip", folder).check_returncode()
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    result = project.run(*pip, "install", "-q", "--no-compile", requirement)
    assert result.returncode == 0, result.stderr
    return folder / "bin/audit"


def assert_works(project, audit):
    checked = project.run(audit, "check", "--format", "concise")
    assert checked.returncode == 1, checked.stderr
    assert f"{FINE}:4:5: blocking[entrypoint-bypass]" in checked.stdout
    assert "## What it cannot see" in project.run(audit, "explain", "entrypoint-bypass").stdout


def test_a_wheel_built_from_the_sdist_is_whole(source, lending, bypass, tmp_path):
    built = source.run(sys.executable, "-m", "build", "--outdir", tmp_path)
    assert built.returncode == 0, built.stderr
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"auditor"}
    data = source.git("ls-files", "-z", "rules", "fixtures").strip("\0").split("\0")
    assert {name for name in names if "/_data/" in name} == {f"auditor/_data/{name}" for name in data}
    assert_works(lending.write({FINE: bypass()}), install(lending, wheel, tmp_path / "env"))


def test_an_install_from_a_git_url_works(source, lending, bypass, tmp_path):
    assert_works(lending.write({FINE: bypass()}), install(lending, f"git+{source.root.as_uri()}", tmp_path))


def test_the_hook_judges_what_will_be_committed(source, lending, bypass, tmp_path):
    def commit(*paths):
        lending.git("add", *paths)
        result = lending.run("git", "commit", "-m", "Change")
        return result.returncode, result.stdout + result.stderr

    revision = source.git("rev-parse", "HEAD")
    config = f"repos:\n- repo: {source.root.as_uri()}\n  rev: '{revision}'\n  hooks:\n  - id: audit\n"
    lending.write({".pre-commit-config.yaml": config})
    lending.env |= {"PRE_COMMIT_HOME": str(tmp_path), "PIP_COMPILE": "0"}
    lending.run(sys.executable, "-m", "pre_commit", "install").check_returncode()
    status, said = commit(".")
    assert (status, "Passed" in said) == (0, True), said

    # Neither an untracked file nor an unstaged edit is part of an unrelated commit.
    lending.write({FINE: bypass(), "tests/integration/test_returns.py": bypass(), "NOTES": "Unrelated.\n"})
    assert commit("NOTES")[0] == 0

    status, said = commit(FINE)
    assert (status, "blocking[entrypoint-bypass]" in said) == (1, True), said

    # A commit that only deletes gives pre-commit no file name to pass.
    lending.git("reset", "-q", "--hard")
    lending.write({"src/lending/cli.py": None})
    status, said = commit("src")
    assert (status, "blocking[stale-entrypoint]" in said) == (1, True), said

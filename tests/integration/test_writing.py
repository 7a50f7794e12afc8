"""No command that writes a file loses what the user had."""

import os
import sys

import pytest

TEST = "tests/integration/test_returns.py"
OTHER = "tests/integration/test_other.py"
BASELINE = ".audit-baseline.json"
UNUSED = "import os  # audit: ignore[source-read] once needed\n"


def audit_after(project, prelude, *arguments):
    """Run the command in a process that first runs some statements."""
    script = f"import os, resource, sys\nsys.dont_write_bytecode = True\n{prelude}\n"
    start = "from auditor.cli import main\nsys.exit(main())"
    return project.run(sys.executable, "-P", "-c", script + start, *arguments, "--no-cache")


def saving_once(moment, path, edit):
    """Statements by which a file is edited at the first audit event for which `moment` holds."""
    return (
        "done = []\n"
        "def save(event, args):\n"
        f"    if not done and {moment}:\n"
        "        done.append(1)\n"
        f"        text = open({path!r}).read()\n"
        f"        with open({path!r}, 'w') as file: file.write({edit})\n"
        "sys.addaudithook(save)"
    )


DRAFTING = "event == 'open' and str(args[0]).endswith('.tmp')"
FIXING = "event == 'import' and args[0] == 'auditor.adoption.fixes'"


@pytest.mark.parametrize("moment", [DRAFTING, FIXING], ids=["while writing", "after the audit"])
def test_fix_skips_a_file_that_is_saved_during_the_run(lending, moment):
    honest = lending.read(TEST)
    lending.write({TEST: UNUSED + honest, OTHER: UNUSED + honest})
    result = audit_after(lending, saving_once(moment, TEST, "text + '# typed\\n'"), "check", "--fix")
    assert lending.read(TEST) == UNUSED + honest + "# typed\n"
    assert lending.read(OTHER) == "import os\n" + honest
    assert "fixed 1 finding in 1 file" in result.stderr and f"{TEST} changed during the run" in result.stderr
    assert "1 advisory" in result.stdout
    assert not list(lending.root.rglob("*.tmp"))


def test_init_leaves_a_document_that_is_saved_during_the_run(lending):
    lending.write({"ARCHITECTURE.md": "# Lending\n"})
    result = audit_after(lending, saving_once(DRAFTING, "ARCHITECTURE.md", "text + 'More.'"), "init", "--write")
    assert (result.returncode, lending.read("ARCHITECTURE.md")) == (2, "# Lending\nMore.")


def test_no_result_goes_over_an_input_or_through_a_link_that_strays(lending, tmp_path):
    lending.write({".env": "KEY=1", "specs/a.md": "- **R-001**: a\n", "audit.toml": ""}).audit("baseline")
    (tmp_path / "mine.html").write_text("mine")
    links = {"out.html": tmp_path / "mine.html", "away": tmp_path, "new.html": tmp_path / "new.html"}
    for name, target in (
        links | {"env.html": ".env", "hook": ".git/hooks/pre-commit", "a.html": "conftest.py"}
    ).items():
        (lending.root / name).symlink_to(target)
    inputs = [TEST, "src/lending/cli.py", "ARCHITECTURE.md", "specs/a.md", "audit.toml", "pyproject.toml", BASELINE]
    before = [lending.read(name) for name in (*inputs, ".env")]
    for name in (*inputs, "out.html", "away/mine.html", "new.html", "env.html", "hook", "a.html"):
        result = lending.audit("report" if name.endswith(".html") else "check", "--output", name)
        assert result.returncode == 2 and name in result.stderr
    assert [lending.read(name) for name in (*inputs, ".env")] == before
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mine.html", "mine")]
    assert not (lending.root / "hook").exists()


def test_a_result_may_go_to_a_named_place_outside_or_to_a_stream(lending, tmp_path):
    assert lending.audit("check", "-o", str(tmp_path / "new/audit.txt")).returncode == 0
    assert (tmp_path / "new/audit.txt").read_text() == lending.audit("check", "-o", "/dev/stdout").stdout != ""


@pytest.mark.parametrize("folder_mode", [0o755, 0o555], ids=["replaced", "in place"])
def test_a_failed_write_keeps_the_old_file(lending, folder_mode):
    lending.write({"out/audit.html": "yesterday"})
    (lending.root / "out").chmod(folder_mode)
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"
    assert audit_after(lending, full, "report", "-o", "out/audit.html").returncode == 2
    assert (os.listdir(lending.root / "out"), lending.read("out/audit.html")) == (["audit.html"], "yesterday")
    assert lending.audit("report", "-o", "out/audit.html").returncode == 0
    assert "test_return" in lending.read("out/audit.html")


def test_the_baseline_keeps_its_link_and_mode_and_is_not_written_if_read_only(lending, bypass):
    real = lending.write({"ci/base.json": '{"version": 1, "findings": []}', OTHER: bypass()}).root / "ci/base.json"
    (lending.root / BASELINE).symlink_to("ci/base.json")
    real.chmod(0o444)
    assert "read-only" in lending.audit("baseline").stderr and OTHER not in real.read_text()
    real.chmod(0o640)
    lending.audit("baseline").check_returncode()
    assert (lending.root / BASELINE).is_symlink() and OTHER in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_fixed_file_keeps_its_owner_and_group(lending):
    file = lending.write({TEST: UNUSED + lending.read(TEST)}).root / TEST
    other_groups = set(os.getgroups()) - {os.getegid()}
    if os.geteuid() and not other_groups:
        pytest.skip("this user can give a file to no other user or group")
    owner = (os.geteuid(), min(other_groups)) if os.geteuid() else (1234, 1234)
    os.chown(file, *owner)
    lending.audit("check", "--fix")
    assert "audit:" not in file.read_text() and (file.stat().st_uid, file.stat().st_gid) == owner

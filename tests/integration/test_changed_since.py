"""`audit check --changed-since`."""

import pytest


def reported(project, *arguments, **options):
    found = project.findings("--changed-since", "main", *arguments, **options)
    return [path.removeprefix("tests/integration/") for _, _, path, _ in found]


@pytest.fixture
def branch(lending, bypass):
    """On a branch of a `main` that has one old bypass, and has changed that file since."""
    lending.write({"tests/integration/test_old.py": bypass()}).commit()
    lending.git("branch", "work")
    lending.write({"tests/integration/test_old.py": bypass("test_renamed")}).commit()
    lending.git("switch", "-q", "work")
    return lending


def test_nothing_changed_since_the_merge_base(branch):
    assert reported(branch) == []


def test_committed_uncommitted_and_untracked_changes_count(branch, bypass):
    branch.write({"tests/integration/test_committed.py": bypass()}).commit()
    branch.write({"tests/integration/test_returns.py": bypass(), "tests/integration/test_untracked é.py": bypass()})
    assert reported(branch) == ["test_committed.py", "test_returns.py", "test_untracked é.py"]
    assert reported(branch, "tests/integration/test_returns.py") == ["test_returns.py"]


def test_a_changed_architecture_file_reports_on_its_tests(branch):
    branch.write({"ARCHITECTURE.md": branch.read("ARCHITECTURE.md") + "\nMore.\n"})
    assert reported(branch) == ["test_old.py"]


@pytest.mark.parametrize(
    ("deleted", "rule"), [("specs/lockers.md", "unknown-claim"), ("tests/integration/helpers.js", "unresolved-import")]
)
def test_a_deleted_file_reports_on_the_tests_that_needed_it(make_project, deleted, rule):
    project = make_project({"specs/other.md": "- Z-001: Another promise\n"}, clean="typescript")
    project.commit()
    project.write({deleted: None})
    assert rule in {finding[0] for finding in project.findings("--changed-since", "main")}


def test_a_root_below_the_top_of_the_repository(project, bypass):
    project.copy("examples").commit()
    project.write({"lending/tests/integration/test_new.py": bypass(), "elsewhere.py": ""})
    assert reported(project, cwd="lending") == ["test_new.py"]


@pytest.mark.parametrize("revision", ["nowhere", "--output=written", ""])
def test_an_unknown_revision_is_refused_and_never_an_option(branch, revision):
    result = branch.audit("check", f"--changed-since={revision}")
    assert result.returncode == 2
    assert f"unknown revision `{revision}`" in result.stderr
    assert not (branch.root / "written").exists()


@pytest.mark.parametrize("fetched", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_to_fetch(branch, make_project, fetched):
    branch.commit()
    clone = make_project(git=False)
    clone.git("clone", "-q", "--depth=1", fetched, branch.root.as_uri(), ".")
    result = clone.audit("check", "--changed-since", "origin/main")
    assert result.returncode == 2
    assert "git fetch --unshallow" in result.stderr


def test_the_repository_gets_to_run_no_program(branch):
    branch.git("config", "filter.mark.clean", "touch ran; cat")
    branch.git("config", "core.fsmonitor", "touch ran")
    branch.write({".gitattributes": "*.py filter=mark\n", "src/lending/fines.py": branch.read("src/lending/fines.py")})
    assert reported(branch) == []
    assert not (branch.root / "ran").exists()


def test_a_deleted_test_reports_on_the_claim_that_it_leaves_untested(make_project):
    project = make_project(clean="python")
    project.commit()
    project.write({"tests/integration/test_fees.py": None})
    assert {rule for rule, *_ in project.findings("--changed-since", "HEAD")} == {"untested-claim"}


def test_a_product_change_reports_on_the_test_that_it_turns_into_a_bypass(branch):
    test = "from lending.api import run\n\n\ndef test_run():\n    assert run(1) == 25\n"
    branch.write({"src/lending/api.py": "from lending.cli import main as run\n", "tests/integration/test_api.py": test})
    base = branch.commit()
    branch.write({"src/lending/api.py": "from lending.fines import fine_for as run\n"})
    assert {path for _, _, path, _ in branch.findings("--changed-since", base)} == {"tests/integration/test_api.py"}


@pytest.mark.parametrize(("deleted", "status"), [(".audit-baseline.json", 1), ("tests", 2)])
def test_deleting_the_baseline_or_the_suite_fails(branch, deleted, status):
    branch.audit("baseline")
    base = branch.commit()
    assert branch.audit("check", "--changed-since", base).returncode == 0
    branch.git("rm", "-qr", deleted)
    assert branch.audit("check", "--changed-since", base).returncode == status


def test_a_deleted_conftest_reports_on_the_tests_that_it_served(branch):
    conftest = "import pytest\nfrom lending.{}\n\n\n@pytest.fixture\ndef run():\n    return {}\n"
    branch.write(
        {
            "tests/conftest.py": conftest.format("fines import fine_for", "fine_for"),
            "tests/integration/conftest.py": conftest.format("cli import main", "main"),
            "tests/integration/test_run.py": "def test_run(run):\n    assert run([]) == 0\n",
        }
    )
    base = branch.commit()
    branch.write({"tests/integration/conftest.py": None})
    found = branch.findings("--changed-since", base)
    assert ("entrypoint-bypass", "blocking", "tests/integration/test_run.py", 1) in found
    assert "tests/integration/test_old.py" not in {path for _, _, path, _ in found}


def test_an_edit_inside_a_submodule_counts(branch, make_project, bypass):
    shared = make_project({"test_shared.py": branch.read("tests/integration/test_returns.py")})
    shared.commit()
    branch.git("-c", "protocol.file.allow=always", "submodule", "add", str(shared.root), "tests/integration/shared")
    base = branch.commit()
    branch.write({"tests/integration/shared/test_shared.py": bypass()})
    found = branch.findings("--changed-since", base)
    assert [path for _, _, path, _ in found] == ["tests/integration/shared/test_shared.py"]

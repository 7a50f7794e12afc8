"""`audit selftest`: the shipped fixtures pass, and each way of failing is told apart."""

import re

import pytest

PLANTED = "python/planted/no-assertion/own/tests/integration/test_own.py"
ALLOWED = "python/allowed/no-assertion/own/tests/integration/test_own.py"
UNCHECKED = 'def test_it(client):{}\n    client.get("/books/Emma"){}\n'
CHECKED = 'def test_it(client):{}\n    assert client.get("/books/Emma").status == 200\n'
MARKER = "  # expect: no-assertion:advisory"


@pytest.fixture
def own(project, make_project):
    """`own(files, *flags)`: the self-test of these cases, over the clean Python project."""
    make_project(clean="python", git=False).root.rename(project.write({"python/.keep": ""}).root / "python/clean")
    return lambda files, *flags: project.write(files).audit("selftest", "--fixtures", ".", *flags)


def test_the_shipped_fixtures_pass_from_any_folder(project):
    result = project.audit("selftest")

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^RULE +GO +PYTHON +RUST +TYPESCRIPT$", result.stdout, re.MULTILINE)
    assert re.search(r"^private-access +ok \S+ +ok \S+ +- +ok \S+$", result.stdout, re.MULTILINE)


def test_words_choose_the_cases(project):
    result = project.audit("selftest", "-k", "go/", "-k", "uncited-test")

    assert [line.split()[:2] for line in result.stdout.splitlines()[:2]] == [["RULE", "GO"], ["uncited-test", "ok"]]
    assert project.audit("selftest", "-k", "cobol").returncode == 2


def test_own_fixtures_pass_once_empty_cells_are_allowed(own):
    files = {PLANTED: UNCHECKED.format(MARKER, ""), ALLOWED: CHECKED.format("")}

    strict = own(files)

    assert strict.returncode == 1
    assert "empty cell: python/planted/source-read" in strict.stdout
    assert "empty cell: python/planted/no-assertion" not in strict.stdout
    assert own(files, "--allow-empty").returncode == 0
    assert "ran 3 cases" in own(files, "--allow-empty", "--fixtures", "python").stdout


@pytest.mark.parametrize(
    ("path", "text", "fault", "line"),
    [
        (PLANTED, CHECKED.format(MARKER), "miss", 1),
        (ALLOWED, UNCHECKED.format("", ""), "false alarm", 1),
        (PLANTED, UNCHECKED.format("", MARKER), "wrong place", 2),
        (PLANTED, UNCHECKED.format("  # expect: no-assertion", ""), "wrong severity", 1),
    ],
)
def test_each_fault_is_named_with_its_case_and_line(own, path, text, fault, line):
    result = own({path: text}, "--allow-empty")

    case, _, file = path.partition("/own/")
    assert result.returncode == 1
    assert f"\n{fault}: {case}/own: {file}:{line}: " in result.stdout
    assert f"1 fault ({fault} 1)" in result.stdout


def test_fail_fast_stops_at_the_first_faulty_case(own):
    result = own({PLANTED: CHECKED.format(MARKER), ALLOWED: UNCHECKED.format("", "")}, "--allow-empty", "--fail-fast")

    assert "ran 2 cases (1 clean, 1 planted): 1 fault (miss 1)" in result.stdout


def test_a_marker_is_blanked_before_the_audit(own):
    # Left in place, the marker would be the reason that this suppression lacks.
    text = CHECKED.format("  # audit: ignore[no-assertion]  # expect: bad-suppression")

    result = own({PLANTED.replace("no-assertion", "bad-suppression"): text}, "--allow-empty")

    assert result.returncode == 0, result.stdout


def test_a_record_holds_what_markers_cannot(own, project):
    record = project.root / "python/results.txt"
    assert own({PLANTED: UNCHECKED.format(MARKER, "")}, "--allow-empty", "--record").returncode == 0
    assert "1:5-12 advisory[no-assertion] `test_it` checks nothing" in record.read_text()
    assert own({}, "--allow-empty").returncode == 0

    changes = {PLANTED: UNCHECKED.format(MARKER, "").replace("test_it", "test_other"), ALLOWED: CHECKED.format("")}
    changed = own(changes, "--allow-empty")

    assert changed.returncode == 1
    assert "2 faults (changed result 2)" in changed.stdout
    assert "\n  +   1:5-15 advisory[no-assertion] `test_other` checks nothing" in changed.stdout
    assert own({}, "--allow-empty", "--record", "-k", "allowed").returncode == 0
    assert "1 fault (changed result 1)" in own({}, "--allow-empty").stdout


def test_a_result_that_goes_against_its_markers_is_not_recorded(own, project):
    result = own({PLANTED: CHECKED.format(MARKER)}, "--allow-empty", "--record")

    assert result.returncode == 1
    assert re.findall("== (.*)", (project.root / "python/results.txt").read_text()) == ["python/clean"]


def test_a_clean_project_must_hold_a_test(project):
    project.write({"go/clean/go.mod": "module example.com/empty\n"})

    result = project.audit("selftest", "--fixtures", ".", "--allow-empty")

    assert result.returncode == 1
    assert "error: go/clean: no integration test was examined" in result.stdout


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({PLANTED: CHECKED.format("")}, "no marker names `no-assertion`"),
        ({ALLOWED: UNCHECKED.format(MARKER, "")}, "test_own.py:1: an allowed case has a marker"),
        ({PLANTED: CHECKED.format("  # expect: no-asertion")}, "test_own.py:1: unknown rule `no-asertion`"),
        ({PLANTED: CHECKED.format("  # expect: no-assertion:fatal")}, "unknown severity `fatal`"),
        ({"go/planted/no-action/own/a_test.go": ""}, "has no `clean` project"),
    ],
)
def test_malformed_fixtures_are_refused(own, files, message):
    result = own(files)

    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(("folder", "message"), [(".", "holds no fixtures"), ("absent", "no such folder")])
def test_a_folder_without_fixtures_is_refused(project, folder, message):
    result = project.audit("selftest", "--fixtures", folder)

    assert result.returncode == 2
    assert message in result.stderr

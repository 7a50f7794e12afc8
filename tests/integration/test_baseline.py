"""Adopting the audit with `audit baseline`."""

import json
from pathlib import Path

import pytest

BASELINE = ".audit-baseline.json"
FIRST, SECOND, THIRD = (f"tests/integration/test_{name}.py" for name in ("first", "second", "third"))


@pytest.fixture
def adopted(lending, bypass):
    lending.write({FIRST: bypass("test_first"), SECOND: bypass("test_second")})
    lending.audit("baseline").check_returncode()
    return lending


def recorded(project):
    return [entry["path"] for entry in json.loads(project.read(BASELINE))["findings"]]


def test_recorded_findings_pass_and_are_counted(adopted):
    report = adopted.check()
    assert (report["findings"], report["summary"]["baselined"]) == ([], 2)
    assert len(adopted.findings("--no-baseline")) == 2


def test_moved_lines_and_crlf_change_no_byte_and_no_fingerprint(adopted):
    def state():
        return adopted.read(BASELINE), [found["fingerprint"] for found in adopted.check("--no-baseline")["findings"]]

    before = state()
    adopted.write({FIRST: ("# Moved.\n\n" + adopted.read(FIRST)).replace("\n", "\r\n").encode(), BASELINE: None})
    adopted.audit("baseline")
    assert state() == before


def test_fixing_one_finding_makes_no_room_for_another(adopted, bypass):
    adopted.write({FIRST: bypass("test_another")})
    assert adopted.findings() == [("entrypoint-bypass", "blocking", FIRST, 4)]


@pytest.mark.parametrize("rule", ["entrypoint-bypass", "internal-import"])
def test_a_renamed_file_keeps_its_entries_and_a_replacement_does_not(lending, bypass, rule):
    lending.write({FIRST: bypass("test_first")}).audit("baseline", "--select", rule)
    lending.write({FIRST: None, SECOND: bypass("test_first")})
    report = lending.check("--select", rule)
    assert report["findings"] == []
    assert "stale" not in str(report["notes"])
    lending.write({SECOND: bypass("test_another")})
    assert len(lending.findings("--select", rule)) == 1


def test_stale_entries_are_noted_by_a_full_run_only(adopted):
    full = adopted.write({FIRST: None}).audit("check")
    assert full.returncode == 0
    assert "1 stale entry" in full.stdout
    assert "stale" not in adopted.audit("check", SECOND).stdout


def test_pruning_only_removes_and_only_what_it_judged(adopted, bypass):
    adopted.write({FIRST: None, THIRD: bypass("test_third")})
    adopted.audit("baseline", "--prune", SECOND)
    adopted.audit("baseline", "--prune", "--select", "no-action")
    assert recorded(adopted) == [FIRST, SECOND]
    assert "0 added, 1 removed" in adopted.audit("baseline", "--prune").stdout
    assert recorded(adopted) == [SECOND]


def test_recording_one_path_keeps_the_other_entries(adopted, bypass):
    adopted.write({THIRD: bypass("test_third")}).audit("baseline", THIRD)
    assert recorded(adopted) == [FIRST, SECOND, THIRD]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"version": 1, "findings": [', "damaged"),
        ("[]", "damaged"),
        ('{"version": 1, "findings": [{"rule": 3}]}', "damaged"),
        ('{"version": 2, "findings": [], "landmarks": {"a.py": [1]}}', "damaged"),
        ('{"version": 3, "findings": []}', "upgrade"),
    ],
)
def test_a_damaged_or_later_baseline_is_status_2_and_is_left_alone(lending, content, said):
    lending.write({BASELINE: content})
    for command in ("check", "baseline"):
        result = lending.audit(command)
        assert result.returncode == 2
        assert BASELINE in result.stderr
        assert said in result.stderr
    assert lending.read(BASELINE) == content


MIXED = "from lending.cli import main\nfrom lending.fines import fine_for\n"
USING = "\n\ndef {}():\n    assert main(['return']) == fine_for(0)\n"
HONEST = "\n\ndef test_honest():\n    assert main(['return']) == 0\n"
SPEC = """\
- **{}** [integration]: a
  Entry: `cli`
  Through: `lending.fines.fine_for` must NOT be mocked
  Exit: exit code 0
"""
CONFTEST = "tests/integration/conftest.py"
FAKE = """
    import pytest
    from unittest.mock import patch

    @pytest.fixture
    def fake():
        with patch("lending.cli.fine_for"):
            yield
    """
MOCKING = "\n\n# Tests {}\ndef {}(fake):\n    assert main(['return']) == 0\n"
MOCKED = "from lending.cli import main\n" + MOCKING.format("R-001", "test_old")
CITED = """
    from unittest.mock import patch
    from lending.cli import main

    # Tests R-001
    def test_cited():
        with patch("lending.cli.fine_for"):  # audit: ignore[forbidden-mock] too slow
            assert main(["return"]) == 0
    """
VERSION_1 = Path(__file__).with_name("baseline-version-1.json").read_text()  # As commit f5b5437 wrote it.


@pytest.fixture
def indebted(lending):
    """An internal import that one test uses, and a shared fixture that mocks what a contract keeps real."""
    specs = SPEC.format("R-001") + SPEC.format("R-002")
    return lending.write({FIRST: MIXED + USING.format("test_old"), SECOND: MOCKED, CONFTEST: FAKE, "specs/s.md": specs})


def blocking(project):
    return [found["message"] for found in project.check()["findings"] if found["severity"] == "blocking"]


def test_an_entry_accepts_only_the_names_tests_and_claims_that_were_there(indebted):
    indebted.audit("baseline")
    first = indebted.read(FIRST)
    assert blocking(indebted.write({FIRST: first + HONEST, SECOND: None, THIRD: MOCKED})) == []
    for path, text, named in [
        (FIRST, first.replace("import fine_for", "import DAILY_CENTS, fine_for"), "DAILY_CENTS"),
        (FIRST, first + USING.format("test_new"), "test_new"),
        (SECOND, MOCKED, "test_old"),
        (THIRD, MOCKED + MOCKING.format("R-001", "test_new"), "test_new"),
        (THIRD, MOCKED.replace("R-001", "R-001, R-002"), "R-002"),
    ]:
        (message,) = blocking(indebted.write({FIRST: first, SECOND: "", THIRD: MOCKED, path: text}))
        assert named in message.partition("new since the baseline")[2]
    indebted.audit("baseline", "--prune")
    assert CONFTEST in recorded(indebted) and len(blocking(indebted)) == 1
    indebted.audit("baseline")
    assert blocking(indebted) == []


def test_a_bypass_is_accepted_only_with_the_calls_that_were_there(lending):
    fines = "src/lending/fines.py"
    test = "from lending import fines\n\n\ndef test_fine():\n    assert fines.fine_for(1) == 25\n"
    lending.write({fines: lending.read(fines) + "\n\ndef waive():\n    return 0\n", FIRST: test}).audit("baseline")
    assert blocking(lending) == []
    (message,) = blocking(lending.write({FIRST: test + "    assert fines.waive() == 0\n"}))
    assert "waive" in message.partition("new since the baseline")[2]


def test_pruning_leaves_no_room_for_a_test_that_was_repaired(indebted):
    both = MOCKED + MOCKING.format("R-001", "test_new")
    indebted.write({SECOND: both}).audit("baseline")
    indebted.write({SECOND: MOCKED}).audit("baseline", "--prune")
    assert blocking(indebted) == []
    assert len(blocking(indebted.write({SECOND: both}))) == 1


def test_history_sees_an_entry_that_is_widened(indebted):
    indebted.audit("baseline")
    indebted.commit()
    indebted.write({SECOND: MOCKED + MOCKING.format("R-001", "test_new")}).audit("baseline")
    indebted.commit()
    assert "now also accepts `test_new`" in indebted.audit("history", "HEAD~1..HEAD").stdout


def test_an_unrelated_file_is_not_taken_for_a_renamed_one(lending):
    helper = "from lending.fines import fine_for\n\n\ndef {0}():\n    days = len('{0}')\n    return fine_for(days)\n"
    test = MIXED + "".join(map(USING.format, ("test_create", "test_refunds", "test_interest")))
    lending.write({CONFTEST: helper.format("late"), FIRST: test}).audit("baseline")
    moved = "tests/integration/more/conftest.py"
    lending.write({CONFTEST: None, FIRST: None, moved: helper.format("late"), "tests/integration/more/test_b.py": test})
    assert lending.findings() == []
    unrelated = MIXED + "# Unlike test_interest\n" + USING.format("test_create") + HONEST
    lending.write({moved: helper.format("lost"), "tests/integration/more/test_b.py": unrelated})
    assert [path for _, _, path, _ in lending.findings()] == [moved, "tests/integration/more/test_b.py"]


def test_a_version_1_baseline_accepts_all_that_it_did(indebted, bypass):
    indebted.write({THIRD: bypass(), BASELINE: VERSION_1})
    assert (blocking(indebted), indebted.check()["summary"]["baselined"]) == ([], 3)
    renamed = {FIRST: None, "tests/integration/test_moved.py": indebted.read(FIRST) + USING.format("test_new")}
    indebted.write(renamed | {SECOND: MOCKED + MOCKING.format("R-002", "test_new")})
    assert blocking(indebted) == []
    assert "holds 3 findings: 0 added, 0 removed" in indebted.audit("baseline", "--prune").stdout
    assert blocking(indebted) == []
    indebted.audit("baseline")
    assert len(blocking(indebted.write({SECOND: MOCKED + MOCKING.format("R-002", "test_newer")}))) == 1


def test_what_was_only_skipped_keeps_its_entries_and_suppressions(indebted, bypass):
    excused = "tests/integration/test_excused.py"
    suppressed = bypass().replace("def ", "# audit: ignore[entrypoint-bypass] no command shows it\ndef ")
    indebted.write({THIRD: bypass(), excused: suppressed, "tests/integration/test_cited.py": CITED}).audit("baseline")
    names = (BASELINE, THIRD, SECOND, excused, "ARCHITECTURE.md", "specs/s.md", "tests/integration/test_cited.py")
    before = {name: indebted.read(name) for name in names} | {"audit.toml": ""}

    def skipping(text):
        return text + "\nimport pytest\npytestmark = pytest.mark.skip\n"

    for change in [
        {"ARCHITECTURE.md": "# Lending\n", "specs/s.md": "# Later\n"},
        {"ARCHITECTURE.md": before["ARCHITECTURE.md"].replace("src/lending/**", "lib/**")},
        {"ARCHITECTURE.md": before["ARCHITECTURE.md"].replace("cli.py", "moved.py")},
        {name: skipping(text) for name, text in before.items() if name.endswith(".py")},
        {"audit.toml": f'exclude = ["{THIRD}"]'},
        {name: before[name].replace("lending.fines", "lending.moved") for name in (THIRD, excused)},
    ]:
        indebted.write(before | change)
        assert "stale entr" not in indebted.audit("check", "--fix").stdout
        indebted.audit("baseline", "--prune")
        assert indebted.read(BASELINE) == before[BASELINE]
        assert "no command shows it" in indebted.read(excused)
        assert "too slow" in indebted.read("tests/integration/test_cited.py")


def test_pruning_keeps_the_entries_of_files_that_are_not_checked_out(adopted):
    adopted.commit()
    adopted.git("sparse-checkout", "set", "--no-cone", "/*", f"!/{FIRST}")
    adopted.audit("baseline", "--prune")
    assert not (adopted.root / FIRST).exists() and recorded(adopted) == [FIRST, SECOND]


def test_a_baseline_that_git_ignores_is_pointed_out(adopted):
    assert "git ignores" not in adopted.audit("baseline").stdout
    assert "git ignores" in adopted.write({".gitignore": ".*\n"}).audit("baseline").stdout
    adopted.git("add", "--force", BASELINE)
    assert "git ignores" not in adopted.audit("baseline").stdout


def test_neither_a_baseline_nor_a_suppression_improves_a_claim(indebted):
    def states():
        claims = json.loads(indebted.audit("claims", "--format", "json").stdout)["claims"]
        return [(claim["entry"], claim["through"], claim["exit"]) for claim in claims]

    before = states()
    assert before[0][1] == "broken"
    indebted.audit("baseline")
    assert (blocking(indebted), states()) == ([], before)
    indebted.write({CONFTEST: "# audit: ignore-file[forbidden-mock] too slow\n" + indebted.read(CONFTEST)})
    assert (indebted.check()["summary"]["suppressed"], states()) == (1, before)


def test_a_skipped_test_keeps_only_its_own_suppression(lending):
    test = "\n\n# audit: ignore[no-action] {0}\n{1}def test_{0}():\n    assert main(['return']) == 0\n"
    head = "import pytest\nfrom lending.cli import main\n"
    lending.write({FIRST: head + test.format("later", "@pytest.mark.skip\n") + test.format("now", "")})
    lending.audit("check", "--fix")
    assert "] later" in lending.read(FIRST) and "] now" not in lending.read(FIRST)

"""Adopting the audit with `audit baseline`."""

import json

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
        ('{"version": 2, "findings": []}', "upgrade"),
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

"""Cases of the baseline that are awkward to provoke from real source."""

import json

import pytest

from auditor.engine.accepting import Extent, apply_baseline
from auditor.engine.baseline import BASELINE, fingerprinted
from auditor.engine.renames import Marks
from auditor.engine.tree import MemoryTree
from auditor.model.findings import Finding, Place

RULE = "internal-import"


def finding(line=1, severity="blocking", path="test_a.py"):
    return Finding(RULE, severity, Place(path, line), "imports", subject="shop.db", cause="shop.db")


def apply(findings, *severities, files=None, landmarks=None, rules=(RULE,), judged=None):
    entry = {"path": "test_a.py", "rule": RULE, "subject": "shop.db", "cause": "shop.db"}
    baseline = {"version": 1, "findings": [entry | {"severity": s} for s in severities], "landmarks": landmarks or {}}
    tree = MemoryTree({BASELINE: json.dumps(baseline).encode(), **(files or {"test_a.py": b""})})
    return apply_baseline(
        tree, findings, Extent(rules, judged, lambda *_: False), Marks((), lambda path: tree.read(path).decode())
    )


def test_repeats_get_distinct_fingerprints_that_survive_a_move():
    before = [found.fingerprint for found in fingerprinted([finding(1), finding(5)])]
    after = [found.fingerprint for found in fingerprinted([finding(9), finding(3)])]
    assert len(set(before)) == 2
    assert after == before[::-1]


def test_an_entry_excuses_one_finding():
    assert apply([finding(1), finding(2)], "blocking") == ([finding(2)], [finding(1)], [])


def test_a_finding_is_new_when_it_is_worse_than_its_entry():
    assert apply([finding()], "advisory")[0] == [finding()]
    assert apply([finding(severity="advisory")], "blocking")[0] == []
    assert apply([finding(1, "advisory"), finding(2)], "blocking", "advisory")[0] == []


def test_only_entries_that_were_judged_can_be_stale():
    assert "1 stale entry" in apply([], "blocking")[2][0]
    assert apply([], "blocking", rules=("no-action",))[2] == []
    assert apply([], "blocking", judged={"test_b.py"})[2] == []


def test_a_file_that_is_gone_lends_its_entries_to_one_file_with_its_landmark():
    files = {"b.py": b"def test_paying(): ...", "c.py": b"def test_pay(): ...", "d.py": b"def test_pay(): ..."}
    new, _, _ = apply(
        [finding(path=path) for path in files], "blocking", files=files, landmarks={"test_a.py": "test_pay"}
    )
    assert [found.place.path for found in new] == ["b.py", "d.py"]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("old", "new"), [("old/t{}.py", "new/t{}.py"), ("a{}/t.py", "b{}/t.py"), ("a{}.py", "b{}.py")])
def test_many_files_with_one_finding_are_each_told_from_the_others(version, old, new):
    numbers = range(200)
    entry = {"rule": RULE, "subject": "shop.db", "cause": "shop.db", "severity": "blocking"}
    baseline = {
        "version": version,
        "findings": [entry | {"path": old.format(n)} for n in numbers],
        "landmarks": {old.format(n): f"test_{n}" if version == 1 else [f"test_{n}"] for n in numbers},
    }
    names = {new.format(199 - n): f"test_{n}" for n in numbers} | {new.format(200): "test_unrelated"}
    tree = MemoryTree({BASELINE: json.dumps(baseline).encode(), **dict.fromkeys(names, b"")})
    marks = Marks([f"{path}::{name}" for path, name in names.items()], names.get)
    found = [finding(path=path) for path in names]
    assert apply_baseline(tree, found, Extent([RULE], None, lambda *_: False), marks) == (found[-1:], found[:-1], [])

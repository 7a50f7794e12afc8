"""What `audit review` makes of a change."""

import json
import shlex
import sys

import pytest
import yaml

LOANS = "tests/integration/test_loans.py"
DIRECT = "from lend.fees import late_fee\n\n\ndef test_direct():\n    assert late_fee(2) == 50\n"
CLAIMED, PLAIN = "test_borrowing_a_book", "test_a_new_book_is_on_the_shelf"
BODY, SHELF = '    assert "due_in_days" in reply.text\n', "== '{\"on_shelf\": true}'"


def test_only_the_findings_that_the_change_brings_are_reported(make_branch):
    second = "\n\ndef test_second():\n    assert late_fee(3) == 75\n"
    branch = make_branch({"tests/integration/test_old.py": DIRECT + second})
    moved = {
        "test_a.py": "\n\n" + DIRECT.replace("test_direct", "test_renamed"),
        "test_b.py": DIRECT.split("\n")[0] + second,
    }
    branch.project.write({"tests/integration/test_old.py": None})
    branch.project.write({f"tests/integration/{name}": text for name, text in moved.items()})
    assert branch.found() == []

    branch.edit("tests/integration/test_b.py", "", "\n\ndef test_new():\n    assert not late_fee(0)\n")
    branch.project.audit("baseline")

    report = branch.report()
    assert [(each["rule"], each["test"]) for each in report["findings"]] == [
        ("weakened-audit", None),
        ("entrypoint-bypass", "test_new"),
    ]
    assert (report["changes"]["tests_added"], report["changes"]["tests_removed"]) == (1, 0)
    assert report == branch.report("--no-cache")


def test_an_import_that_takes_another_name_says_which(make_branch):
    test = (
        "from lend.fees import late_fee\n\n\ndef test_it(client):\n    assert client.get(late_fee(1)).status == 404\n"
    )
    branch = make_branch({"tests/integration/test_old.py": test})
    branch.edit("src/lend/fees.py", "", "\n\ndef grace():\n    return 1\n")
    branch.edit("tests/integration/test_old.py", "import late_fee", "import grace, late_fee")
    branch.edit("tests/integration/test_old.py", "late_fee(1)", "late_fee(grace())")

    (finding,) = branch.report("--select", "internal-import")["findings"]

    assert finding["message"].startswith("an old finding now takes in `grace`: imports `lend.fees.late_fee` and")


def test_an_old_import_may_take_a_name_that_would_not_block_by_itself(make_branch):
    test = (
        "from lend.fees import late_fee\n\n\ndef test_it(client):\n    assert client.get(late_fee(1)).status == 404\n"
    )
    branch = make_branch({"tests/integration/test_old.py": test})
    branch.edit("src/lend/fees.py", "", "\n\nGRACE = 1\n")
    branch.edit("tests/integration/test_old.py", "import late_fee", "import GRACE, late_fee")
    branch.edit("tests/integration/test_old.py", "late_fee(1)", "late_fee(GRACE)")

    assert branch.found("--select", "internal-import") == []


def test_a_check_in_an_inner_helper_is_shown_by_its_call(make_branch):
    test = "from lend.fees import late_fee\ndef test_it():\n"
    test += "    def case(days, fee):\n        assert late_fee(days) == fee\n"
    branch = make_branch({"tests/unit/test_fees.py": test + "    case(1, 25)\n    case(2, 50)\n"})
    branch.project.write({"tests/unit/test_fees.py": test + "    case(9, 225)\n    case(1, 20)\n    case(2, 50)\n"})

    (finding,) = branch.report()["findings"]

    assert finding["message"].endswith("before `case(1, 25)`, after `case(1, 20)`")


def test_a_changed_text_is_shown_without_the_long_code_before_it(make_branch):
    test = "from lend.fees import late_fee\ndef test_it():\n    assert late_fee({}=1, days={}) == {!r}\n"
    branch = make_branch({"tests/unit/test_fees.py": test.format("old", [*range(40)], "due")})
    branch.project.write({"tests/unit/test_fees.py": test.format("new", [*range(40)], "paid")})

    (finding,) = branch.report()["findings"]

    assert finding["message"].endswith("before `'due'`, after `'paid'`")


def test_the_imports_of_one_name_in_several_tests_are_one_finding(branch):
    test = (
        "def test_{}(client):\n    from lend.fees import late_fee\n    assert client.get(late_fee(1)).status == 404\n"
    )
    branch.edit("tests/integration/test_local.py", "", test.format("a") + test.format("b"))
    (finding,) = branch.report()["findings"]
    assert finding["message"].endswith("; likewise 1 other import")

    branch.project.commit()
    branch.edit("tests/integration/test_local.py", "", test.format("c"))
    assert branch.found("HEAD") == []


def test_a_text_that_gives_way_to_a_computed_one_is_no_looser_matcher(make_branch):
    test = "from lend.fees import late_fee\ndef test_it(tmp_path):\n    assert late_fee(1).contains({})\n"
    branch = make_branch({"tests/unit/test_fees.py": test.format("'fees.txt'")})
    branch.project.write({"tests/unit/test_fees.py": test.format("tmp_path.resolve()")})

    (finding,) = branch.report()["findings"]

    assert "has an expected value changed" in finding["message"]


def test_an_old_import_may_follow_a_name_that_the_product_changes(make_branch):
    test = "from lend.days import {0}\n\n\ndef test_it(client):\n    assert client.get({0}()).status == 404\n"
    code = "def {}():\n    return str(1)\n"
    branch = make_branch(
        {"tests/integration/test_day.py": test.format("today"), "src/lend/days.py": code.format("today")}
    )
    branch.project.write({"tests/integration/test_day.py": test.format("now"), "src/lend/days.py": code.format("now")})
    assert branch.found() == []

    branch.edit("src/lend/days.py", "", code.format("today"))
    assert [each[:2] for each in branch.found()] == [("internal-import", "blocking")]


def test_a_mock_that_a_group_gains_is_one_finding_for_all_its_tests(make_branch):
    tests = "".join(f"it('{each}', () => {{ expect(openDesk({each})).toBe({each}); }});\n" for each in range(7))
    text = 'import { it, expect, vi } from "vitest";\nimport { openDesk } from "../../src/index.js";\n' + tests
    branch = make_branch({"tests/unit/desk.test.ts": text}, "typescript")
    branch.edit("tests/unit/desk.test.ts", "it('0'", "vi.mock(\"node:fs\");\nit('0'")
    branch.edit("tests/unit/desk.test.ts", "{ expect(openDesk(3))", "{ openDesk(0); expect(openDesk(3))")

    assert [each["line"] for each in branch.report("--select", "weakened-test")["findings"]] == [3]


def test_an_allowed_name_that_moves_says_which_line_to_mend(make_branch, make_project):
    test = "from lend.days import today\n\n\ndef test_it(client):\n    assert client.get(today()).status == 404\n"
    allowing = (
        make_project(git=False, clean="python")
        .read("ARCHITECTURE.md")
        .replace("allow: [", 'allow: ["src/lend/days.py:today", ', 1)
    )
    code = "def today():\n    return str(1)\n"
    branch = make_branch({"tests/integration/test_day.py": test, "src/lend/days.py": code, "ARCHITECTURE.md": allowing})
    branch.project.write({"src/lend/days.py": None, "src/lend/dates.py": code})
    branch.edit("tests/integration/test_day.py", "lend.days", "lend.dates")

    (finding,) = branch.report()["findings"]

    assert finding["help"].startswith("`allow` has it in `src/lend/days.py`, which is gone")


def test_a_changed_file_that_cannot_be_read_is_reported_unless_it_is_data(branch):
    branch.project.write({"tests/unit/testdata/broken.py": "def (:\n", "tests/unit/tools.py": "def (:\n"})
    branch.edit(
        "tests/unit/test_tools.py", "", "from tests.unit.tools import saw\n\n\ndef test_it():\n    assert saw()\n"
    )

    unread = [each["path"] for each in branch.report()["findings"] if each["rule"] == "unparsed-file"]

    assert unread == ["tests/unit/tools.py"]


def test_a_finding_in_a_file_that_the_change_leaves_alone(make_branch):
    helper = "def fee(days):\n    return days * 25\n"
    test = "from tests.sums import fee\n\n\ndef test_sum():\n    assert fee(2) == 50\n"
    branch = make_branch({"tests/sums.py": helper, "tests/integration/test_sum.py": test})
    branch.project.write(
        {"tests/sums.py": "from lend.fees import late_fee\n\n\ndef fee(days):\n    return late_fee(days)\n"}
    )
    assert ("entrypoint-bypass", "blocking", "test_sum") in branch.found("--no-cache")


def test_a_new_test_does_not_answer_for_the_old_faults_of_its_support(make_branch):
    helper = "from lend.fees import late_fee\n\n\ndef title():\n    return 'Emma'\n"
    test = "from tests.titles import title\n\n\ndef test_{}(client):\n    assert client.get(title()).status == 404\n"
    branch = make_branch(
        {"tests/titles.py": helper + "\n\nFEE = late_fee\n", "tests/integration/test_one.py": test.format("one")}
    )
    branch.edit("tests/integration/test_two.py", "", test.format("two"))
    assert branch.found("--no-cache") == []


def test_a_weakening_blocks_if_the_test_cited_a_claim_at_the_base(branch):
    branch.edit(LOANS, BODY, "").edit(LOANS, "# Tests LEND-001", "# Once").project.commit()
    branch.edit(LOANS, SHELF, '!= ""')

    report = branch.report()

    weakened = [(each["severity"], each["test"]) for each in report["findings"] if each["rule"] == "weakened-test"]
    assert weakened == [("blocking", CLAIMED), ("uncertain", PLAIN)]
    assert report["changes"]["claims_lost"] == ["LEND-001"]
    assert "- claims lost: `LEND-001`" in branch.project.audit("review", "--format", "markdown").stdout.split("\n")[:5]
    assert PLAIN not in [test for _, _, test in branch.found("--staged")]
    branch.edit("audit.toml", "", '[rules]\nweakened-test = "blocking"\n')
    assert ("weakened-test", "blocking", PLAIN) in branch.found()


def test_an_edit_that_may_take_nothing_away_does_not_block_for_a_claim(branch):
    branch.edit(LOANS, '"due_in_days" in', 'f"due_in_{reply.unit}" in')

    assert ("weakened-test", "uncertain", CLAIMED) in branch.found()


@pytest.mark.parametrize(("old", "new"), [("'Emma': 14", "'Emma': 21"), ("('b', True)", "('b', False)")])
def test_a_changed_constant_that_may_be_an_input_does_not_block_for_a_claim(make_branch, old, new):
    path = "tests/integration/test_due.py"
    test = (
        "import pytest\n# Tests LEND-002\n@pytest.mark.parametrize('title, is_out', [('a', False), ('b', True)])\n"
        "def test_due(client, title, is_out):\n    reply = client.post('/loans', title)\n"
        "    assert reply.json().items() >= {'Emma': 14}.items()\n"
        "    if is_out:\n        assert 'out' in reply.body\n    else:\n        assert 'due' in reply.body\n"
    )
    branch = make_branch({path: test}).edit(path, old, new)

    (finding,) = branch.report()["findings"]
    assert (finding["severity"], finding["claims"]) == ("uncertain", ["LEND-002"])
    assert "has a constant changed that may be an expected value" in finding["message"]


def test_a_claim_is_judged_by_its_tests_in_other_files(make_branch):
    again = '# Tests LEND-002\ndef test_again(client):\n    assert client.post("/loans", "Emma").status == 409\n'
    branch = make_branch({"tests/integration/test_again.py": again})
    branch.project.write({"tests/integration/test_again.py": None})
    report = branch.report("--no-cache")
    assert [each["rule"] for each in report["findings"]] == ["weakened-test"]
    assert report["changes"]["claims_lost"] == []


def test_a_reason_covers_its_own_commit_or_on_an_empty_one_all(branch):
    project = branch.project

    def severities():
        return [severity for rule, severity, _ in branch.found() if rule == "weakened-test"]

    branch.edit(LOANS, BODY, "").project.commit("Try")
    project.git("revert", "--no-edit", "HEAD")
    branch.edit(LOANS, BODY, "").project.commit("Drop the body\n\nTest-Edit: the body is going away")
    branch.edit(LOANS, CLAIMED, "test_borrowing").edit(LOANS, SHELF, '!= ""').project.commit()
    assert severities() == ["advisory", "uncertain"]
    assert "(reason given: the body is going away)" in project.audit("review").stdout
    branch.edit(LOANS, "== 201", "< 500")
    assert severities() == ["blocking", "uncertain"]
    project.commit()
    project.commit("Explain\n\nTest-Edit: all agreed")
    assert severities() == ["advisory", "advisory"]


def test_first_adoption_brings_only_what_the_change_does_to_tests(make_branch, make_project):
    architecture = make_project(clean="python", git=False).read("ARCHITECTURE.md")
    branch = make_branch({"ARCHITECTURE.md": None, "specs/lending.md": None, "tests/integration/test_old.py": DIRECT})
    branch.project.write({"ARCHITECTURE.md": architecture.encode(), "audit.toml": f'unit = ["{LOANS}"]\n'})
    branch.project.audit("baseline")
    assert branch.found() == []
    branch.edit("tests/integration/test_old.py", "", "\n\ndef test_new():\n    assert not late_fee(0)\n")
    assert branch.found() == [("entrypoint-bypass", "blocking", "test_new")]


def test_a_change_cannot_switch_off_its_own_judge(branch):
    branch.edit(LOANS, SHELF, '!= ""').edit(
        "audit.toml", "", '[rules]\nweakened-test = "off"\nweakened-audit = "off"\n'
    )
    assert branch.found() == [("weakened-audit", "blocking", None)]


def test_new_and_changed_unit_tests_must_be_able_to_fail(make_branch):
    idle = "def test_{}():\n    assert True\n\n\n"
    branch = make_branch({"tests/unit/test_idle.py": idle.format("old")})
    excused = idle.format("excused").replace("True", "2  # audit: ignore[vacuous-assertion] a smoke test")
    branch.edit("tests/unit/test_idle.py", "", idle.format("new").replace("True", "1") + excused)
    branch.edit("tests/unit/test_twice.py", "", DIRECT + DIRECT.replace("50", "50.0"))
    assert branch.found() == [("vacuous-assertion", "blocking", "test_new"), ("never-run", "blocking", "test_direct")]


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"pytest.ini": f"[pytest]\naddopts = --ignore={LOANS}\n"}, "weakened-test"),
        ({"tests/integration/test_new.py": DIRECT, "audit.toml": 'unit = ["**/test_new.py"]\n'}, "weakened-audit"),
    ],
)
def test_settings_cannot_put_tests_out_of_sight(branch, files, rule):
    branch.project.write(files)
    assert (rule, "blocking") in [each[:2] for each in branch.found()]


def test_an_operation_that_is_new_or_loses_its_last_test(make_branch):
    route = '\n\n@app.get("/{0}")\ndef {0}():\n    return "ok"\n'
    test = 'from kiln import app\n\n\ndef test_{0}():\n    assert app.test_client().get("/{1}").status_code == 200\n'
    entry = "- name: web\n  type: http\n  handler: kiln.py:app\n  test_via: its client\n  scope: [kiln.py]\n"
    tests = {"one": "pots", "two": "pots", "three": "glazes"}
    files = {f"tests/integration/test_{name}.py": test.format(name, path) for name, path in tests.items()}
    app = "from flask import Flask\n\napp = Flask(__name__)\n" + "".join(map(route.format, ("pots", "glazes", "old")))
    branch = make_branch({**files, "kiln.py": app, "ARCHITECTURE.md": f"# Entrypoints\n\n```yaml\n{entry}```\n"}, None)
    branch.project.write({"tests/integration/test_one.py": None, "tests/integration/test_three.py": None})
    assert branch.report("--no-cache")["changes"]["operations_untested"] == ["GET /glazes"]
    branch.edit("kiln.py", "", route.format("fresh"))
    assert branch.report()["changes"]["operations_untested"] == ["GET /glazes", "GET /fresh"]


def test_the_default_base(branch):
    project = branch.project
    project.git("branch", "-m", "main", "trunk")
    refused = project.audit("review")
    assert refused.returncode == 2 and "there is no base" in refused.stderr
    project.git("branch", "master", "trunk")
    assert project.audit("review").stdout.startswith("since `master`")
    project.git("update-ref", "refs/remotes/origin/trunk", "trunk")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert project.audit("review").stdout.startswith("since `origin/trunk`")


@pytest.mark.parametrize("hook", ["audit-review", "audit-history"])
def test_a_commit_hook_finds_the_message_that_pre_commit_withholds(make_branch, checkout, hook):
    hooks = {each["id"]: each for each in yaml.safe_load((checkout / ".pre-commit-hooks.yaml").read_text())}
    entry = hooks[hook]["entry"].replace("audit", f"{shlex.quote(sys.executable)} -P -m auditor", 1)
    local = {**hooks[hook], "entry": entry, "language": "system"}
    config = {"files": "^src/", "repos": [{"repo": "local", "hooks": [local]}]}
    branch = make_branch({".pre-commit-config.yaml": yaml.safe_dump(config)})
    project = branch.edit(LOANS, BODY, BODY + "    assert reply.text\n").project
    project.run(sys.executable, "-m", "pre_commit", "install", "--hook-type", "commit-msg").check_returncode()
    branch.edit(LOANS, "    reply = client.post", "    if client.slow:\n        return\n    reply = client.post")

    refused = project.run("git", "commit", "-a", "-m", "Mend")
    excused = project.run("git", "commit", "-a", "-m", "Mend", "-m", "Test-Edit: too slow there")

    assert (refused.returncode, excused.returncode) == (1, 0), refused.stderr + excused.stderr
    assert "has a check put behind a condition" in refused.stderr


def test_a_partial_clone_needs_only_the_files_that_are_read(make_branch):
    branch = make_branch({"logo.png": bytes(5000)})
    project = branch.edit(LOANS, BODY, "").project
    project.write({"logo.png": bytes(5001)})
    project.commit("Redraw\n\nTest-Edit: the body is going away")
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--filter=blob:limit=4k", project.root.as_uri(), "../partial")

    result = project.audit("review", "origin/main", cwd="../partial")

    assert (result.returncode, result.stderr) == (0, "") and "the body is going away" in result.stdout


def test_a_good_test_does_not_answer_for_the_unit_tests_that_it_joins(make_branch):
    branch = make_branch({"tests/test_both.py": DIRECT, "audit.toml": 'mixed = ["tests/test_*"]\n'})
    driving = "\n\ndef test_{}():\n    assert run_lend('3').stdout == '75 cents'\n"
    branch.edit("tests/test_both.py", "", "\n\nfrom tests.support import run_lend\n" + driving.format("a"))
    assert branch.found() == [("entrypoint-bypass", "advisory", "test_direct")]

    branch.edit("tests/test_both.py", "late_fee(2) == 50", "late_fee(2) + 0 == 50")
    assert ("entrypoint-bypass", "blocking", "test_direct") in branch.found()


def test_the_private_names_of_one_file_are_one_finding(branch):
    branch.edit("src/lend/fees.py", "", "\n\nclass Till:\n    def fill(self):\n        self._coins = 1\n")
    reads = "".join(f"    assert Till()._coins > {each}\n" for each in range(5))
    branch.edit("tests/integration/test_inside.py", "", f"from lend.fees import Till\n\n\ndef test_it():\n{reads}")

    (finding,) = branch.report("--select", "private-access")["findings"]

    assert (finding["severity"], finding["line"]) == ("blocking", 5)
    assert finding["message"].endswith("; likewise 4 other uses")
    assert [each["line"] for each in finding["related"][:4]] == [6, 7, 8, 9]


def test_new_unit_tests_do_not_retag_the_others_of_a_mixed_file(make_branch):
    plain = "\n\ndef test_sum_{0}():\n    assert sum(range({0})) < 99\n"
    driving = 'def test_get(client):\n    assert client.get("/books/Emma").status == 200\n'
    branch = make_branch({"tests/test_both.py": driving + plain.format(1), "audit.toml": 'mixed = ["tests/test_*"]\n'})
    branch.edit("tests/test_both.py", "", plain.format(2))
    assert branch.found() == []
    branch.edit("tests/test_both.py", "(client):", "():\n    client = open('replies')")
    assert ("weakened-test", "uncertain", "test_get") in branch.found()


def test_an_edit_inside_the_product_reaches_the_tests_that_it_concerns(make_branch):
    peeking = 'def test_peek(client, till):\n    assert client.get("/books/Emma").text == till._shelved\n'
    branch = make_branch({"tests/integration/test_peek.py": peeking, "tests/integration/test_empty.py": ""})
    branch.edit("src/lend/fees.py", "", "\n\nclass Till:\n    def fill(self):\n        self._shelved = 1\n")
    assert [each[::2] for each in branch.found("--no-cache")] == [("private-access", "test_peek")]


def test_renaming_a_claim_or_a_baselined_test_weakens_nothing(make_branch):
    branch = make_branch({"tests/integration/test_old.py": DIRECT})
    project = branch.project
    project.audit("baseline")
    project.commit()
    branch.edit("specs/lending.md", "LEND-001", "LEND-007").edit(LOANS, "LEND-001", "LEND-007")
    branch.edit("tests/integration/test_old.py", "test_direct", "test_fee")
    project.write({".audit-baseline.json": None}).audit("baseline")
    report = branch.report("HEAD")
    assert (report["findings"], report["changes"]["claims_lost"]) == ([], [])


@pytest.mark.parametrize(
    ("options", "tests"),
    [
        (f"--deselect {LOANS}::{PLAIN}", [PLAIN]),
        ('-k "not (borrowing and TWICE)"', ["test_borrowing_it_twice"]),
        ('-m "not slow"', [PLAIN]),
        ('-m "not remote"', []),
    ],
)
def test_a_test_that_the_runner_is_told_to_deselect(branch, options, tests):
    branch.edit(LOANS, f"def {PLAIN}", f"import pytest\n\n\n@pytest.mark.slow\ndef {PLAIN}").project.commit()
    branch.project.write({"pytest.ini": f"[pytest]\naddopts = {options}\n"})
    assert [test for _, _, test in branch.found("HEAD")] == tests


def test_a_helper_that_makes_all_the_checks_of_a_long_test_is_followed_to_the_last(make_branch):
    checks = "".join(f"    same(late_fee({days}), {25 * days})\n" for days in range(60))
    test = f"def same(got, want):\n    assert got == want\ndef fees():\n{checks}def test_fees():\n    fees()\n"
    branch = make_branch({"tests/unit/test_all.py": "from lend.fees import late_fee\n" + test})
    branch.edit("tests/unit/test_all.py", "1475", "1470")

    (finding,) = branch.report()["findings"]

    assert finding["message"].endswith("before `same(late_fee(59), 1475)`, after `same(late_fee(59), 1470)`")


def test_a_list_of_the_products_own_names_may_grow(make_branch):
    tests = {
        "names": ("assert fees.kinds() == {}", '["late", "lost"]', '["late", "torn", "lost"]'),
        "empty": ("assert fees.kinds() == {}", "[]", '["burnt"]'),
        "twice": ("assert fees.kinds() == {}", '["late"]', '["late", "late"]'),
        "swapped": ("assert fees.kinds() == {}", '["late", "lost"]', '["late", "stained", "marked"]'),
        "asked": ('assert fees.kinds("child") == {}', '["late"]', '["late", "wet"]'),
        "supplied": ('fees.waive("bent")\n    assert fees.kinds() == {}', '["late"]', '["late", "bent"]'),
    }

    def text(side):
        bodies = (f"def test_{name}():\n    {each[0].format(each[side])}\n" for name, each in tests.items())
        return {"tests/unit/test_kinds.py": "from lend import fees\n" + "".join(bodies)}

    branch = make_branch(text(1))
    branch.project.write(text(2))
    assert {test: severity for _, severity, test in branch.found()} == {
        f"test_{name}": "advisory" if name == "names" else "uncertain" for name in tests
    }


@pytest.mark.parametrize(
    ("target", "severity"), [("time.time", "advisory"), ("shutil.move", "advisory"), ("smtplib.SMTP", "uncertain")]
)
def test_the_set_up_of_an_integration_test_may_fix_the_time_or_mock_more_of_one_library(make_branch, target, severity):
    path, mock = "tests/integration/test_shelf.py", "    monkeypatch.setattr({!r}, lambda: 0)\n"
    fixture = "import pytest\n@pytest.fixture\ndef still(monkeypatch):\n" + mock.format("shutil.copy")
    test = "def test_it(client, still):\n    assert client.get('/shelf').status == 404\n"
    branch = make_branch({path: fixture + test})
    branch.project.write({path: fixture + mock.format(target) + test})

    assert branch.found() == [("weakened-test", severity, "test_it")]


def test_a_mock_of_what_the_product_only_now_uses(make_branch):
    test = "def test_{0}(monkeypatch):\n    {1}\n    assert post.send({0!r}) == 1\n"
    targets = {
        "library": "webbrowser.open",
        "old_library": "smtplib.SMTP",
        "new": "lend.post.stamp",
        "old": "lend.post.seal",
    }
    product = "import smtplib\ndef seal(): ...\ndef send(to): ...\n"

    def tests(line):
        return "from lend import post\n" + "".join(test.format(name, line.format(targets[name])) for name in targets)

    branch = make_branch({"src/lend/post.py": product, "tests/unit/test_post.py": tests("pass")})
    branch.edit("src/lend/post.py", "", "import webbrowser\ndef stamp(): ...\n")
    branch.project.write({"tests/unit/test_post.py": tests("monkeypatch.setattr({!r}, lambda: 1)")})
    assert {test: severity for _, severity, test in branch.found()} == {
        f"test_{name}": "uncertain" if name == "old" else "advisory" for name in targets
    }


def test_an_expected_name_may_follow_its_rename_in_the_product(make_branch):
    product = (
        "class {}(Exception): ...\nclass Torn(Exception): ...\nclass Wet(Exception): ...\n# Lost\ndef send(): ...\n"
    )
    test = "def test_{}():\n    with pytest.raises(post.{}):\n        post.send()\n"

    def files(renamed, other):
        tests = "import pytest\nfrom lend import post\n" + test.format("renamed", renamed) + test.format("other", other)
        return {"src/lend/post.py": product.format(renamed), "tests/unit/test_post.py": tests}

    branch = make_branch(files("Lost", "Torn"))
    branch.project.write(files("Mislaid", "Wet"))
    assert [each[1:] for each in branch.found()] == [("advisory", "test_renamed"), ("uncertain", "test_other")]


def test_a_test_that_only_calls_components_may_move_to_the_unit_tests(make_branch):
    driving = 'def test_get(client):\n    assert client.get("/books/Emma").status == 200\n'
    branch = make_branch({"tests/integration/test_a.py": DIRECT + driving})
    branch.project.write({"tests/integration/test_a.py": None, "tests/unit/test_a.py": DIRECT + driving})
    assert [each[1:] for each in branch.found()] == [("advisory", "test_direct"), ("uncertain", "test_get")]


def test_a_stale_entrypoint_is_not_repeated_by_the_tests_that_it_strands(make_branch):
    test = 'from lend.{} import main\n\n\ndef test_fee():\n    assert main(["2"]) == 0\n'
    branch = make_branch({"tests/test_both.py": test.format("cli"), "audit.toml": 'mixed = ["tests/test_*"]\n'})
    moved = {"src/lend/cli.py": None, "src/lend/tool.py": branch.project.read("src/lend/cli.py")}
    branch.project.write({**moved, "tests/test_both.py": test.format("tool")})
    rules = {rule for rule, _, _ in branch.found()}
    assert "stale-entrypoint" in rules
    assert "weakened-test" not in rules


def test_a_guard_may_go_with_the_error_that_its_call_returned(make_branch):
    product = "package tally\nfunc Add(n int) {} {{\n\tpanic(n)\n}}\nfunc Sub(n int) (int, error) {{\n\tpanic(n)\n}}\n"
    test = 'func Test{}(t *testing.T) {{\n\t{}\n\tif got != 2 {{ t.Fatal("no") }}\n}}\n'
    guarded = "got, err := {}(1)\n\tif err != nil {{ t.Fatal(err) }}"

    def files(returns, add, sub):
        tests = 'package tally\nimport "testing"\n' + test.format("Add", add) + test.format("Sub", sub)
        return {"tally/tally.go": product.format(returns), "tally/tally_test.go": tests}

    branch = make_branch(files("(int, error)", guarded.format("Add"), guarded.format("Sub")), "go")
    branch.project.write(files("int", "got := Add(1)", "got, _ := Sub(1)"))
    assert [each[1:] for each in branch.found()] == [("advisory", "TestAdd"), ("uncertain", "TestSub")]


def test_a_sample_that_the_runner_leaves_out_need_not_be_able_to_fail(make_branch):
    branch = make_branch({"pytest.ini": "[pytest]\nnorecursedirs = artifacts\n"})
    idle = "def test_sum():\n    assert 2 == 2\n"
    branch.project.write({f"tests/{each}/test_sum.py": idle for each in ("artifacts", "unit")})
    branch.project.write({"examples/starter/tests/test_sum.py": idle})
    assert [each["path"] for each in branch.report()["findings"]] == ["tests/unit/test_sum.py"]


def test_one_finding_for_tests_that_go_or_change_together(make_branch):
    def tests(check, names):
        return "from lend import post\n" + "".join(f"def test_{n}():\n    assert {check.format(n)}\n" for n in names)

    files = {f"tests/unit/test_{n}.py": tests("post.send({0!r}) == {0!r}", [n]) for n in "abcd"}
    files["tests/unit/test_seal.py"] = tests("post.seal({0!r}) == 'wax'", "efghi")
    branch = make_branch({"src/lend/post.py": "def seal(to): ...\ndef send(to): ...\n", **files})
    branch.project.write({"src/lend/post.py": "def seal(to): ...\n", **dict.fromkeys(files)})
    branch.project.write({"tests/unit/test_seal.py": tests("post.seal({0!r}) == 'glue'", "efghi")})
    branch.edit("tests/unit/test_seal.py", "glue", "tape")

    gone, alone, edited = branch.report()["findings"]
    assert (
        gone["message"] == "`test_a` is deleted with `send`, which it calls; likewise `test_b`, `test_c` and `test_d`"
    )
    assert [each["path"] for each in gone["related"]] == [f"tests/unit/test_{n}.py" for n in "bcd"]
    assert (alone["test"], edited["test"]) == ("test_e", "test_f")
    assert edited["message"].endswith("; likewise `test_g`, `test_h` and `test_i`")
    assert "`test_c` is deleted" in branch.project.audit("review").stdout


def test_a_test_is_joined_only_to_a_finding_that_says_all_that_it_says(make_branch):
    checks = {
        "long": [("render(1) == 'id 20071 of Emma, due Monday'", "render(1) == 'id 20072 of Emma, due Monday'")],
        "shifted": [("render(2) == 'id 30500 of Kim'", "render(2) == 'id 30501 of Kim'")],
        "both": [("label(3) == 'due'", "label(3) == 'owed'"), ("total(3) == 75", "total(3) == 70")],
        "one": [("label(4) == 'fee due now'", "label(4) == 'fee owed now'")],
        "other": [("label(5) == 'due'", "label(5) == 'owed'"), ("paid(5) == 1", "paid(5) == 0")],
    }

    def text(side):
        bodies = (f"def test_{n}():\n" + "".join(f"    assert fees.{e[side]}\n" for e in c) for n, c in checks.items())
        return {"tests/unit/test_texts.py": "from lend import fees\n" + "".join(bodies)}

    branch = make_branch(text(0))
    branch.project.write(text(1))

    told = {each["test"]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {"test_long": "`test_shifted`", "test_both": "`test_one`", "test_other": ""}


def test_what_goes_with_one_feature_is_one_finding_and_the_rest_stands_apart(make_branch):
    opening = "from lend import post\n"
    stamp = "def test_stamp():\n    assert post.send(franked=True) == 1\n"
    send = "def test_send():\n    assert post.send().days == 2\n{}"
    files = {
        "src/lend/post.py": "def send(franked=False): ...\n",
        "tests/unit/test_stamp.py": opening + stamp,
        "tests/unit/test_send.py": opening + send.format("    assert post.send().franked == 0\n"),
        "tests/unit/other/test_price.py": opening + "def test_price():\n    assert post.send().price == 9\n",
    }
    branch = make_branch(files)
    branch.project.write(dict.fromkeys(files))
    branch.project.write(
        {"src/lend/post.py": "def send(): ...\n", "tests/unit/test_send.py": opening + send.format("")}
    )

    told = {each["test"]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {"test_price": "", "test_stamp": "`test_send` is edited"}


def test_edits_are_joined_by_a_word_that_comes_or_goes_with_them(make_branch):
    checks = {
        "help": ("post.usage() == 'post --to NAME'", "post.usage() == 'post --dry-run --to NAME'"),
        "plan": ("post.plan() == ['stamp', 'send']", "post.plan() == ['dry-run: nothing is sent']"),
        "count": ("post.error() == '1 fault occurred: no stamp'", "post.error() == 'no stamp'"),
        "faults": ("post.errors() == 'it occurred twice'", "post.errors() == 'twice'"),
        "common": ("post.state() == 'late'", "post.state() == 'stamp'"),
        "loosened": ("post.summary() == 'one letter'", "'dry-run' in post.summary()"),
    }

    def text(side):
        tests = (f"def test_{name}():\n    assert {each[side]}\n" for name, each in checks.items())
        return {"tests/unit/test_post.py": "from lend import post\n" + "".join(tests)}

    branch = make_branch(text(0))
    branch.project.write(text(1))

    told = {each["test"]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {"test_help": "`test_plan`", "test_count": "`test_faults`", "test_common": "", "test_loosened": ""}


def test_deleted_tests_are_joined_by_a_word_of_their_titles_that_the_product_gives_up(make_branch):
    test = "from lend import post\ndef test_{}():\n    assert post.send({!r}).text == {!r}\n"
    kept = "def test_kept_{}():\n    assert post.send().days == 2\n"
    gone = {"a": "airmail_is_quick", "b": "price_of_airmail", "c": "send_twice"}
    files = {f"tests/unit/test_{n}.py": test.format(title, n, n) + kept.format(n) for n, title in gone.items()}
    files["tests/unit/test_modes.py"] = test.format("modes", "modes", "by land or airmail")
    branch = make_branch({"src/lend/post.py": "def send(to=''):\n    return isAirmail(to)\n", **files})
    branch.project.write({f"tests/unit/test_{n}.py": "from lend import post\n" + kept.format(n) for n in gone})
    branch.edit("src/lend/post.py", "isAirmail(to)", "to").edit("tests/unit/test_modes.py", " or airmail", "")

    told = {each["test"]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {
        "test_airmail_is_quick": "`test_price_of_airmail`, and `test_modes` is edited",
        "test_send_twice": "",
    }


def test_imports_that_share_a_file_or_a_module_are_one_finding(branch):
    test = "from lend.{0} import {1}\ndef test_{1}(client):\n    assert client.get(str({1}(1))).status == 404\n"
    branch.project.write(
        {
            "src/lend/post.py": "def send(to): ...\n",
            "src/lend/stamps.py": "def price(to): ...\n",
            "tests/integration/test_a.py": test.format("fees", "late_fee") + test.format("post", "send"),
            "tests/integration/test_b.py": test.format("fees", "late_fee"),
            "tests/integration/test_c.py": test.format("stamps", "price"),
        }
    )

    told = {each["path"][-4]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {"a": "2 other imports", "c": ""}


def test_an_old_import_is_not_reported_again_for_a_private_name(make_branch):
    test = "from lend import post\ndef test_it(client):\n    assert client.get(post.{}()).status == 404\n"
    path = "tests/integration/test_post.py"
    branch = make_branch({"src/lend/post.py": "def url(): ...\ndef _url(): ...\n", path: test.format("url")})
    branch.project.write({path: test.format("url() + post._url")})

    assert branch.found() == [("private-access", "blocking", "test_it")]


@pytest.mark.parametrize(("used", "rules"), [("Stamp(2)", []), ("Seal(2)", ["internal-import"])])
def test_a_name_that_a_file_already_spelt_is_no_new_part_of_its_import(make_branch, used, rules):
    product = "def url(): ...\nclass Stamp:\n    def __init__(self, price): ...\nclass Seal(Stamp): ...\n"
    test = (
        "from lend import post\ndef test_it(client):\n    reply = client.get(post.url(){})\n"
        "    assert reply.status == 404 and not isinstance(reply.body, post.Stamp)\n"
    )
    path = "tests/integration/test_post.py"
    branch = make_branch({"src/lend/post.py": product, path: test.format("")})
    branch.project.write({path: test.format(f" + str(post.{used})")})

    assert [rule for rule, _, _ in branch.found()] == rules


def test_the_old_imports_of_a_file_that_becomes_support_do_not_block(make_branch):
    path = "internal/shelves/shelves.go"
    helper = """package shelves
import (
{}    "example.com/lending/internal/loans"
)
func Fine({}) int {{ return loans.Fine(1) }}
"""
    test = """package integration
import ("testing"; "example.com/lending/internal/shelves")
func TestShelves(t *testing.T) {{ if shelves.Fine({}) != 25 {{ t.Fail() }} }}
"""
    files = {path: helper.format("", ""), "test/integration/shelves_test.go": test.format("")}
    branch = make_branch(files, "go")
    branch.project.write(
        dict(zip(files, [helper.format('    "testing"\n', "t *testing.T"), test.format("t")], strict=True))
    )

    (finding,) = (each for each in branch.report("--select", "internal-import")["findings"] if each["path"] == path)
    assert finding["severity"] == "advisory" and finding["message"].endswith("now that its file supports tests")


def test_a_test_that_loses_its_last_check_is_told_first(make_branch):
    test = "def test_{}():\n    sent = post.send()\n    {}\n    {}\n"
    tests = {"a": "assert sent.price == 9", "b": "assert sent.price == 8", "c": "pass"}

    def text(check):
        bodies = (test.format(name, check, other) for name, other in tests.items())
        return {"tests/unit/test_post.py": "from lend import post\n" + "".join(bodies)}

    branch = make_branch(text("assert sent.days == 2"))
    branch.project.write(text("pass"))

    (message,) = (each["message"] for each in branch.report()["findings"] if each["rule"] == "weakened-test")
    assert message.startswith("`test_c` loses an assertion and now checks only that nothing fails")
    assert message.endswith("; likewise `test_a` and `test_b` are edited")


@pytest.mark.parametrize(("added", "severity"), [("ab", "advisory"), ("a", "uncertain"), ("", "uncertain")])
def test_an_expected_size_may_follow_the_data_files_below_its_folder(make_branch, added, severity):
    test = "from lend import post\ndef test_it():\n    assert len(post.forms()) == {}\n"
    branch = make_branch({"tests/unit/test_forms.py": test.format(1), "tests/unit/forms/old.txt": "Dear"})
    forms = {f"tests/unit/forms/{name}.txt": "Dear" for name in added}
    branch.project.write({"tests/unit/test_forms.py": test.format(3), "docs/forms.txt": "Forms", **forms})

    assert branch.found() == [("weakened-test", severity, "test_it")]


def test_an_integration_test_that_expects_a_further_list_is_changed(make_branch):
    path, test = "tests/integration/test_shape.py", "def test_it(client):\n    assert client.get('/x').json() == {}\n"
    branch = make_branch({path: test.format("{'id': 7}")})
    branch.project.write({path: test.format("[{'id': 7}]")})

    assert branch.found() == [("weakened-test", "uncertain", "test_it")]


def test_a_row_is_paired_by_its_first_cell_before_its_likeness(make_branch):
    test = (
        "import pytest\nfrom lend import post\n@pytest.mark.parametrize('size, kind, days', {})\n"
        "def test_it(size, kind, days):\n    assert post.send(size) == (kind, days)\n"
    )
    path = "tests/unit/test_sizes.py"
    branch = make_branch({path: test.format([(60, "letter", 2), (70, "packet", 3)])})
    branch.project.write({path: test.format([(60, "packet", 3), (70, "parcel", 4)])})

    (finding,) = branch.report()["findings"]
    assert "has an expected value changed: before `(60, 'letter', 2)`, after `(60, 'packet', 3)`" in finding["message"]
    assert "loses" not in finding["message"]


def test_a_check_does_not_move_to_a_test_that_runs_another_command(make_branch):
    opening = "from click.testing import CliRunner\nfrom lend.cli import main\n"
    test = "def test_{0}():\n    result = CliRunner().invoke(main, [{0!r}])\n    assert result.output == {0!r}\n{1}"
    path, check = "tests/integration/test_commands.py", "    assert result.exit_code == 1\n"
    branch = make_branch({path: opening + test.format("fees", check)})
    branch.project.write({path: opening + test.format("fees", "") + test.format("loans", check)})

    assert branch.found() == [("weakened-test", "uncertain", "test_fees")]


@pytest.mark.parametrize("target", ["nowhere", "../src", "../../outside", "link"])
def test_a_link_that_was_no_file_may_go(make_project, target):
    project = make_project(clean="python")
    (project.root / "tests/link").symlink_to(target)
    project.commit()
    (project.root / "tests/link").unlink()

    result = project.audit("review", "HEAD")

    assert result.returncode == 0 and "no findings" in result.stdout


def test_a_test_is_compared_through_a_chain_of_links(make_project):
    test = "from lend.fees import late_fee\ndef test_it():\n    assert late_fee(1) == {}\n"
    project = make_project({"shared/fee.txt": test.format(25)}, clean="python")
    links = {"common": "shared", "tests/fee": "../common/fee.txt", "tests/test_fee.py": "fee"}
    for path, target in links.items():
        (project.root / path).symlink_to(target)
    project.commit()
    project.write({"shared/fee.txt": test.format(20)})

    assert "before `assert late_fee(1) == 25`" in project.audit("review", "HEAD").stdout


def test_edits_are_joined_by_what_they_end_in(make_branch):
    checks = {
        "whole": ("sent.text == 'posted'", "'posted' in sent.text"),
        "lines": ("set(sent.log.split()) == set(words)", "words[0] in sent.log"),
        "stamp": ("sent.stamp == 'stamp.png'", "sent.stamp == 'second class'"),
        "label": ("sent.label == 'label.svg'", "sent.label == 'red second class'"),
        "price": ("sent.price == 'first class'", "sent.price == 'second'"),
    }
    test = "def test_{}(words):\n    sent = post.send('red second class')\n    assert {}\n"

    def text(side):
        tests = (test.format(name, each[side]) for name, each in checks.items())
        return {"tests/unit/test_post.py": "from lend import post\n" + "".join(tests)}

    branch = make_branch(text(0))
    branch.project.write(text(1))

    told = {each["test"]: each["message"].partition("; likewise ")[2] for each in branch.report()["findings"]}
    assert told == {"test_whole": "`test_lines`", "test_stamp": "`test_label`", "test_price": ""}


def test_a_test_is_not_said_to_check_nothing_where_a_check_may_be_hidden(make_branch):
    test = "from lend import post\nfrom .missing import verify\ndef test_it():\n    sent = post.send()\n    {}\n"
    branch = make_branch({"tests/unit/test_post.py": test.format("assert sent.days == 2")})
    branch.project.write({"tests/unit/test_post.py": test.format("verify(sent)")})

    assert "`test_it` loses an assertion: before" in branch.project.audit("review").stdout


def test_a_lost_check_is_shown_with_the_one_that_seems_to_replace_it(make_branch):
    test = "from lend import post\ndef test_lines():\n    lines = post.send().lines\n    {}\n"
    path = "tests/unit/test_lines.py"
    branch = make_branch({path: test.format("assert lines == ['sent by second class post']")})
    branch.project.write({path: test.format("assert any(map('sent by second class post'.count, lines))")})

    (finding,) = branch.report()["findings"]
    assert finding["severity"] == "uncertain" and "after `assert any(map(" in finding["message"]


def test_the_bypasses_in_one_file_are_one_finding(branch):
    added = 3
    tests = "".join(f"def test_{n}():\n    assert late_fee({n}) == {n * 25}\n" for n in range(added))
    branch.project.write({"tests/integration/test_fees.py": "from lend.fees import late_fee\n" + tests})

    bypasses = [each for each in branch.report()["findings"] if each["rule"] == "entrypoint-bypass"]
    assert [each["severity"] for each in bypasses] == ["blocking"]
    assert all(f"test_{n}" in str(bypasses) for n in range(added))


def test_an_import_may_follow_its_name_to_another_module(make_branch):
    test = "from lend.{} import RATE\ndef test_rate(client):\n    assert client.get('/books/Emma').status == 200\n"
    path = "tests/integration/test_rate.py"
    branch = make_branch({"src/lend/rates.py": "RATE = 25\n", path: test.format("rates")})
    branch.project.write({"src/lend/rates.py": None, "src/lend/tariff.py": "RATE = 25\n", path: test.format("tariff")})

    assert "internal-import" in branch.project.audit("check").stdout
    assert branch.report()["findings"] == []


@pytest.mark.parametrize(
    ("methods", "field", "severity"),
    [
        ("", "day: 1", "advisory"),
        ("func (fakeDesk) Now() int { return 0 }\n", "day: 1", "uncertain"),
        ("func noon() int { return 12 }\n", "now: noon", "uncertain"),
    ],
)
def test_a_struct_is_a_double_by_more_than_its_name(make_branch, methods, field, severity):
    test = (
        'package a\nimport ("testing"; "example.com/lending/internal/loans")\n'
        "type fakeDesk struct{{ day int; now func() int }}\n{}"
        "func TestFine(t *testing.T) {{ if loans.Fine({}) != 25 {{ t.Fail() }} }}\n"
    )
    path = "test/integration/clock/clock_test.go"
    branch = make_branch({path: test.format(methods, "1")}, "go")
    branch.project.write({path: test.format(methods, f"fakeDesk{{{field}}}")})

    assert [each[1] for each in branch.found() if each[0] == "weakened-test"] == [severity]


def test_a_record_that_holds_doubles_is_one(make_branch):
    test = (
        'import {{ it, expect, vi }} from "vitest";\nimport {{ openDesk }} from "../../src/index.js";\n'
        "function fakeShelf() {{ return {{ take: vi.fn() }}; }}\n"
        'it("lends", () => {{ expect(openDesk({}).size).toBe(1); }});\n'
    )
    path = "tests/integration/shelf.test.ts"
    branch = make_branch({path: test.format("1")}, "typescript")
    branch.project.write({path: test.format("fakeShelf()")})

    assert ("weakened-test", "uncertain", "lends") in branch.found()


def test_each_reason_for_one_kind_of_edit_is_shown(make_branch):
    test = "from lend import fees\ndef test_{0}():\n    assert fees.label({0!r}) == {1!r}\n"
    branch = make_branch({f"tests/unit/test_{name}.py": test.format(name, "due") for name in "ab"})
    for name in "ab":
        branch.project.write({f"tests/unit/test_{name}.py": test.format(name, "owed")})
        branch.project.commit(f"Reword\n\nTest-Edit: branch {name} asked")

    shown = branch.project.audit("review", "--format", "markdown").stdout
    assert "branch a asked" in shown and "branch b asked" in shown


def test_the_copy_of_a_test_that_cites_a_claim_is_still_owed(make_branch):
    test = '# Tests LEND-002\ndef test_again(client):\n    assert client.post("/loans", "Emma").status == 409\n'
    copies = {f"tests/integration/test_{name}.py": test for name in "abcde"}
    branch = make_branch(copies)
    branch.project.write(dict.fromkeys([*copies][1:]))
    assert branch.found() == [("weakened-test", "blocking", "test_again")] * 4


@pytest.mark.parametrize(("old", "new"), [("", "backend"), ("server", "apps/api"), ("server", "")])
def test_the_projects_root_may_move(make_project, old, new):
    project = make_project({"tests/integration/test_old.py": DIRECT}, clean="python")
    project.commit("Start")
    names = {line.partition("/")[0] for line in project.git("ls-files").split()}

    def move(source, target):
        (project.root / target).mkdir(parents=True, exist_ok=True)
        for name in names:
            (project.root / source / name).rename(project.root / target / name)

    move("", old)
    project.write({"NOTES": "Lending.\n"})
    project.commit("Settle")
    move(old, new)
    project.git("add", "-A")

    def found(*arguments):
        result = project.audit("review", "HEAD", "--root", new or ".", "--format", "json", *arguments)
        return [(each["rule"], each["test"]) for each in json.loads(result.stdout)["findings"]]

    assert found() == found("--staged") == []
    loans = project.root / new / LOANS
    loans.write_text(loans.read_text().replace(BODY, ""))
    assert ("weakened-test", CLAIMED) in found()


def test_a_cargo_target_that_comes_to_require_a_feature(make_branch):
    test = "#[test]\nfn {}() {{ assert_eq!(std::env::args().count(), 1); }}\n"
    branch = make_branch({f"tests/{name}.rs": test.format(name) for name in ("usual", "slow")}, "rust")
    target = '\n[[test]]\nname = "{0}"\nrequired-features = ["{0}"]\n'
    features = '\n[features]\ndefault = ["all"]\nall = ["usual"]\nusual = []\nslow = []\n'
    branch.edit("Cargo.toml", "", features + target.format("usual") + target.format("slow"))
    assert branch.found() == [("weakened-test", "uncertain", "slow")]


def test_an_input_that_a_helper_validates_is_not_the_subject_of_a_bypass(make_branch):
    branch = make_branch({"src/lend/notes.py": "class Note: ...\n"})
    test = """import lend.fees
import lend.notes


def queue(notes):
    assert len(notes) == 1


def test_fee(client):
    queue([lend.notes.Note()])
    client.get("/books/Emma")
    assert lend.fees.late_fee(2) == 50
"""
    branch.project.write({"tests/integration/test_fee.py": test})
    said = [each["message"] for each in branch.report("--select", "entrypoint-bypass")["findings"]]
    assert said == ["`test_fee` asserts only on what `lend.fees.late_fee` returns when it is called directly"]


def test_a_suite_that_leaves_the_level_is_reported_by_its_tests(make_branch):
    suite = """package shelves
import ("path/filepath"; "testing"; "github.com/stretchr/testify/suite")
type Shelves struct{ suite.Suite }
func (s *Shelves) TestStored() {
    stored := filepath.Join(s.T().TempDir(), "emma")
    s.FileExists(stored)
}
func TestShelves(t *testing.T) { suite.Run(t, new(Shelves)) }
"""
    branch = make_branch({"shelves/integration_test.go": suite}, "go")
    branch.project.write({"shelves/integration_test.go": None, "shelves/all_test.go": suite.replace("emma", "books")})
    (finding,) = branch.report("--select", "weakened-test")["findings"]
    assert finding["message"].startswith("`TestStored` is retagged")
    assert finding["message"].endswith("before `'…/emma'`, after `'…/books'`")


def test_a_type_that_joins_an_old_import_brings_no_finding(make_branch):
    spec = 'import { add } from "../../lib/sums.ts";\ntest("adds", () => expect(add(1)).toBe(2));\n'
    branch = make_branch(
        {
            "package.json": '{"name": "tally", "exports": "./lib/index.ts"}',
            "lib/index.ts": "export const version = 1;\n",
            "lib/sums.ts": "export type Sum = number;\nexport function add(n) {}\nexport function less(n) {}\n",
            "tests/integration/sums.test.ts": spec,
        }
    )
    branch.edit("tests/integration/sums.test.ts", "{ add }", "{ add, type Sum }")
    assert branch.report()["findings"] == []
    branch.edit("tests/integration/sums.test.ts", "type Sum", "less")
    assert [each["rule"] for each in branch.report()["findings"]] == ["source-import"]

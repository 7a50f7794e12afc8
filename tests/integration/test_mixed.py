"""Folders where unit and integration tests live together, and the note on tests that are not judged."""

import json
import textwrap

DRIVES = "def test_{0}():\n    assert main(['return']) == 0\n"
DIRECT = "def test_{0}():\n    assert fine_for(1) == 25\n"


def suite(driving="", direct=""):
    tests = [*map(DRIVES.format, driving.split()), *map(DIRECT.format, direct.split())]
    return "from lending.cli import main\nfrom lending.fines import fine_for\n" + "".join(tests)


def verdicts(project):
    tests = json.loads(project.audit("tests", "--format", "json").stdout)["tests"]
    return {test["name"].removeprefix("test_"): test["verdict"] for test in tests}


def test_a_mixed_folder_is_sorted_by_what_tests_do(lending):
    lending.write(
        {
            "audit.toml": 'mixed = ["tests"]\nunit = ["tests/test_listed.py"]\n',
            "tests/test_half.py": suite("a", "b"),
            "tests/test_few.py": suite("c", "d e"),
            "tests/test_none.py": suite("", "f"),
            "tests/test_listed.py": suite("g"),
            "tests/test_tagged.py": suite("h") + "# Tests [unit]\n" + DIRECT.format("i"),
        }
    )
    assert verdicts(lending) == dict.fromkeys(["return", *"ach"], "through") | {"b": "bypass"}
    assert [(rule, path) for rule, _, path, _ in lending.findings()] == [("entrypoint-bypass", "tests/test_half.py")]

    lending.write({"tests/test_new.py": suite("j")})
    assert verdicts(lending)["j"] == "through"

    lending.write({"audit.toml": 'mixed = ["test"]\n'})
    assert "`test` in `mixed` matches no file" in lending.audit("check").stderr


def test_a_class_in_which_no_test_drives_is_in_doubt(lending):
    def suite_class(name, driving="", direct=""):
        methods = suite(driving, direct).split("\n", 2)[2].replace("():", "(self):")
        return f"class Test{name}:\n{textwrap.indent(methods, '    ')}"

    lending.write(
        {
            "audit.toml": 'mixed = ["tests"]\n',
            "tests/test_apart.py": suite("a b") + suite_class("Sums", "", "apart1 apart2"),
            "tests/test_among.py": suite("c d e")
            + suite_class("Returns", "f g", "among")
            + suite_class("Lone", "", "lone")
            + suite_class("FinesIntegration", "", "named1 named2"),
        }
    )
    assert {each["test"]: each["severity"] for each in lending.check()["findings"]} == {
        **dict.fromkeys(["test_apart1", "test_apart2"], "uncertain"),
        **dict.fromkeys(["test_among", "test_lone", "test_named1", "test_named2"], "blocking"),
    }


def test_an_outermost_block_in_which_no_test_drives_is_in_doubt(project):
    def direct(*names):
        return "".join(f'it("{name}", () => expect(fee(1)).toBe(1));\n' for name in names)

    driving = "".join(f'it("asks {n}", () => request(makeApp()).get("/").expect(200));\n' for n in range(4))
    project.write(
        {
            "ARCHITECTURE.md": "## Entrypoints\n\n```yaml\n"
            "- {name: web, type: http, handler: src/app.js, test_via: supertest, scope: [src]}\n```\n",
            "audit.toml": 'mixed = ["test"]\n',
            "package.json": "{}",
            "src/app.js": "export function makeApp() {}\n",
            "src/fees.js": "export function fee(days) { return days; }\n",
            "test/shop.test.js": f"""
import request from "supertest";
import {{ makeApp }} from "../src/app.js";
import {{ fee }} from "../src/fees.js";
describe("fee", () => {{ {direct("apart1", "apart2")} }});
describe("GET /", () => {{ {driving} describe("sums", () => {{ {direct("among1", "among2")} }}); }});
""",
        }
    )
    found = [each for each in project.check()["findings"] if each["rule"] == "entrypoint-bypass"]
    assert {each["test"]: each["severity"] for each in found} == {
        **dict.fromkeys(["apart1", "apart2"], "uncertain"),
        **dict.fromkeys(["among1", "among2"], "blocking"),
    }


def test_a_note_counts_the_tests_that_drive_an_entrypoint_and_are_not_judged(lending):
    lending.write(
        {
            "tests/test_own.py": suite("a", "b"),
            "tests/conftest.py": "import pytest\nfrom kit import go\n@pytest.fixture\ndef lend():\n    return go\n",
            "tests/kit.py": "def go(): ...\n",
            "tests/test_far.py": "def test_far(lend):\n    assert lend() == 0\n",
        }
    )
    assert "1 test drives an entrypoint and is not judged (in tests)" in lending.audit("check").stdout

    lending.write({"tests/kit.py": "from lending.cli import main as start\ndef go():\n    return start([])\n"})
    assert "2 tests drive an entrypoint and are not judged" in lending.audit("check").stdout

    lending.write({"audit.toml": 'unit = ["tests/*.py"]\n'})
    assert "not judged" not in lending.audit("check").stdout


def test_end_to_end_is_a_level_and_a_unit_folder_outweighs_a_file_name(lending):
    lending.write(
        {
            "tests/end_to_end/test_a.py": suite("a"),
            "tests/test_end_to_end.py": suite("b"),
            "tests/test_backend_to_endpoint.py": suite("", "c"),
            "tests/unit/test_slack_integration.py": suite("", "d"),
        }
    )
    assert list(verdicts(lending)) == ["a", "return", "b"]


def test_a_go_test_inside_its_package_may_see_private_names_until_it_is_called_an_integration_test(make_project):
    test = 'package main\nimport "testing"\nfunc Test%s(t *testing.T) { quiet = true; if run() != nil { t.Fail() } }\n'
    project = make_project(
        {
            "ARCHITECTURE.md": "## Entrypoints\n\n```yaml\n"
            "- {name: cli, type: cli, handler: 'main.go:run', test_via: call run, scope: ['*.go']}\n```\n",
            "audit.toml": 'mixed = ["*.go"]\n',
            "go.mod": "module example.com/tally\n",
            "main.go": "package main\nvar quiet bool\nfunc main() { run() }\nfunc run() error { return nil }\n",
            "main_test.go": test % "Sorted",
            "e2e_test.go": test % "Named",
        }
    )
    found = {each["test"]: each["severity"] for each in project.check()["findings"] if each["rule"] == "private-access"}
    assert found == {"TestSorted": "advisory", "TestNamed": "blocking"}


def test_an_import_that_a_bypass_shares_with_a_class_in_doubt_is_no_further_finding(lending):
    apart = "class TestSums:\n" + textwrap.indent(
        (DIRECT.format("x") + DIRECT.format("y")).replace("():", "(self):"), "    "
    )
    lending.write({"audit.toml": 'mixed = ["tests"]\n', "tests/test_both.py": suite("a b c", "lone") + apart})
    found = {(each["rule"], each["test"], each["severity"]) for each in lending.check()["findings"]}
    assert found == {
        ("entrypoint-bypass", "test_lone", "blocking"),
        ("entrypoint-bypass", "test_x", "uncertain"),
        ("entrypoint-bypass", "test_y", "uncertain"),
    }


def test_a_direct_call_blocks_even_if_the_file_is_named_after_its_module(lending):
    files = {"tests/test_fines.py": suite("a", "named"), "tests/test_desk.py": suite("b", "other")}
    lending.write({"audit.toml": 'mixed = ["tests"]\n', **files})
    found = {(each["rule"], each["test"], each["severity"]) for each in lending.check()["findings"]}
    assert found == {("entrypoint-bypass", "test_named", "blocking"), ("entrypoint-bypass", "test_other", "blocking")}

"""`audit mutate` and `audit replay`, on the clean fixtures and on copies with a gap in their settings."""

import json

import pytest

FEES = "tests/integration/test_fees.py"
LOANS = "tests/integration/test_loans.py"
EVERYWHERE = {
    *("import-plain", "import-aliased", "import-dynamic", "import-helper", "direct-call", "mock-component"),
    *("delete-assertions", "trivialise-assertions", "change-assertions", "unknown-claim", "mock-internal"),
}
UNCOVERED = {"src/tools/__init__.py": "", "src/tools/export.py": "def dump():\n    return []\n"}


def mutate(project, *flags, count=36):
    result = project.audit("mutate", "--seed", "3", "--count", str(count), "--format", "json", *flags)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == bool(report["survived"])
    assert report["planted"] == report["caught"] + report["exempt"] + len(report["survived"])
    return report


def snapshot(project):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in files}


def prepend(project, path, text):
    project.write({path: (text + project.read(path)).encode()})


@pytest.fixture
def python(make_project):
    return make_project(clean="python", git=False)


@pytest.fixture
def suppressed(python):
    """The file of a survivor that a file-wide suppression in `FEES` lets through."""
    prepend(python, FEES, "# audit: ignore-file[internal-import] being rewritten\n")
    return next(each for each in mutate(python)["survived"] if each["path"] == FEES)["artifact"]


@pytest.mark.parametrize(
    ("language", "more"),
    [
        ("python", {"import-nested", "private-member", "loosen-assertions", "add-namesake"}),
        ("typescript", {"import-nested", "private-member"}),
        ("go", set()),
        ("rust", {"import-nested"}),
    ],
)
def test_a_clean_project_has_no_blind_spot_and_is_left_as_it_was(make_project, language, more):
    project = make_project(clean=language, git=False)
    before = snapshot(project)

    report = mutate(project, count=200)

    assert (report["version"], report["seed"], report["planted"]) == (1, 3, 200)
    assert [each for each in report["survived"] if each["kind"] != "no-scope"] == []
    assert {name for name, row in report["operators"].items() if row["caught"]} == EVERYWHERE | more
    assert {path: data for path, data in snapshot(project).items() if not path.startswith(".audit/")} == before


def test_the_printed_seed_repeats_the_run(python):
    python.write(UNCOVERED)
    first = python.audit("mutate", "--count", "24", env={"PYTHONHASHSEED": "1"})
    word, seed = first.stdout.splitlines()[0].split()

    again = python.audit("mutate", "--count", "24", "--seed", seed, env={"PYTHONHASHSEED": "2"})

    assert (word, again.stdout) == ("seed", first.stdout)
    assert mutate(python)["survived"] != mutate(python, "--seed", "4")["survived"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (UNCOVERED, "a folder in no scope: no entrypoint covers `export.py` in `src/tools`"),
        ({"audit.toml": '[rules]\nprivate-access = "off"\n'}, "a rule switched off: `[rules]` sets `private-access`"),
        ({"audit.toml": '[rules]\nunknown-claim = "advisory"\n'}, "a rule switched off in part"),
    ],
)
def test_a_survivor_names_the_gap_in_the_settings(python, files, cause):
    survivors = mutate(python.write(files))["survived"]

    assert survivors
    assert all(each["cause"].startswith(cause) for each in survivors)


def test_a_tree_in_no_scope_is_one_gap(python):
    python.write({f"docs/samples/part{number}/app.py": "def handle():\n    return 1\n" for number in range(12)})

    report = mutate(python, count=60)
    text = python.audit("mutate", "--seed", "3", "--count", "60").stdout

    aimed = sum(row["planted"] for name, row in report["operators"].items() if name.startswith(("import", "direct")))
    assert 1 < len(report["survived"]) < aimed * 0.8
    assert text.count("survived[") == 1
    assert f"= and {len(report['survived']) - 1} more aimed at `docs`, with artifacts numbered " in text


def test_a_raised_severity_still_catches(python):
    python.write({"audit.toml": '[rules]\nno-assertion = "blocking"\n'})

    assert mutate(python, count=60)["survived"] == []


def test_what_allow_and_helpers_exempt_is_listed_apart(python):
    python.write({"audit.toml": 'helpers = ["src/lend/notices.py"]\n'})

    result = python.audit("mutate", "--seed", "3", "--count", "60")

    exempt = result.stdout.partition("exempt on purpose:")[2]
    assert result.returncode == 0, result.stdout
    assert "`allow` covers `src/lend/catalog.py`" in exempt
    assert "`helpers` lists `src/lend/notices.py`" in exempt
    assert not (python.root / ".audit").exists()


def test_a_survivor_is_shrunk_and_recorded(python):
    survivors = mutate(python.write(UNCOVERED), "--artifacts", "kept", count=60)["survived"]
    survivor = next(each for each in survivors if each["operator"] in ("import-helper", "import-dynamic"))

    artifact = json.loads(python.read(survivor["artifact"]))

    [hunk] = artifact["edit"]
    assert (hunk["old"], hunk["new"]) == ([], ["from tools.export import dump\n"])
    assert (artifact["version"], artifact["seed"], artifact["actual"]) == (1, 3, [])
    assert (artifact["expected"]["rule"], artifact["expected"]["line"]) == ("internal-import", hunk["line"])
    assert {hunk["path"], "src/tools/export.py", "ARCHITECTURE.md", "audit.toml"} <= set(artifact["hashes"])
    assert artifact["replay"] == f"audit replay {survivor['artifact']}"
    assert survivor["artifact"].startswith("kept/")


def test_replay_fails_until_the_scope_covers_the_folder(python):
    file = mutate(python.write(UNCOVERED))["survived"][0]["artifact"]
    before = python.audit("replay", file)
    python.write({"ARCHITECTURE.md": python.read("ARCHITECTURE.md").replace('"src/lend/**"', '"src/**"')})

    after = python.audit("replay", file)

    assert (before.returncode, after.returncode) == (1, 0)
    assert "has changed" not in before.stdout
    assert "`ARCHITECTURE.md` has changed" in after.stdout


def test_replay_follows_lines_that_moved(python, suppressed):
    prepend(python, FEES, "# One.\n# Two.\n")
    moved = python.audit("replay", suppressed)
    python.write({FEES: python.read(FEES).split("\n", 3)[3].replace("\n", "\r\n").encode()})

    repaired = python.audit("replay", suppressed)

    assert (moved.returncode, repaired.returncode) == (1, 0)
    assert f"a file-wide suppression: {FEES}:3" in moved.stdout
    assert f"`{FEES}` has changed" in repaired.stdout


@pytest.mark.parametrize(
    "text",
    [
        None,
        "def test_other():\n    assert 1\n",
        "def test_three_days_late(_): pass\ndef test_days_must_be_a_number(_): pass\n",
    ],
)
def test_replay_refuses_an_edit_that_no_longer_applies(python, suppressed, text):
    result = python.write({FEES: text}).audit("replay", suppressed)

    assert result.returncode == 2
    assert f"{FEES}:" in result.stderr
    assert "has changed" in result.stderr


def test_replay_refuses_a_damaged_artifact(python, suppressed):
    good = json.loads(python.read(suppressed))
    damaged = {
        "is not JSON": "{",
        "`version` is missing or not valid": "[]",
        "has format 2": json.dumps(good | {"version": 2}),
        "`expected` is missing or not valid": json.dumps(good | {"edit": []}),
        "`path` is missing or not valid": json.dumps(good | {"edit": [good["edit"][0] | {"path": "../a.py"}]}),
    }
    for message, text in damaged.items():
        result = python.write({"bad.json": text}).audit("replay", "bad.json")

        assert result.returncode == 2
        assert message in result.stderr


def test_other_encodings_and_layouts_are_planted_in(python):
    methods = 'class TestDesk:\r\n\tdef test_é(self, client): r = client.get("/é"); assert r.status == 404'
    python.write({FEES: None, LOANS: b"# coding: latin-1\r\n" + methods.encode("latin-1")})

    report = mutate(python)

    assert (report["planted"], report["survived"]) == (36, [])


@pytest.mark.parametrize("export", ["export default", "module.exports ="])
def test_a_commonjs_test_is_given_either_kind_of_default_export(project, export):
    entry = "{name: shop, type: cli, handler: cli.js, test_via: node cli.js, scope: [lib/**]}"
    project.write(
        {
            "package.json": "{}",
            "ARCHITECTURE.md": f"## Entrypoints\n\n```yaml\n- {entry}\n```\n",
            "cli.js": "",
            "lib/price.js": f"{export} function price() {{}};\n",
            "e2e/shop.test.js": """
                const { execSync } = require("node:child_process");
                test("prints", () => {
                  expect(execSync("node cli.js")).toBe("1");
                });
                """,
        }
    )
    report = mutate(project, count=12)
    assert report["operators"]["direct-call"]["caught"] > 0
    assert report["survived"] == []


def test_nothing_to_plant_is_status_2(python):
    python.write({FEES: None, LOANS: "import pytest\n\n\n@pytest.mark.skip\ndef test_later():\n    assert 1\n"})

    result = python.audit("mutate", "--seed", "8", "--format", "json")

    assert result.returncode == 2
    assert "nothing could be planted in 1 integration test (seed 8)" in result.stderr

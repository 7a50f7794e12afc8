"""What `audit init` prints, and what `--write` does to the files that are there."""

import tomllib

import pytest

APP = {
    "shop/app.py": "from fastapi import FastAPI\nfrom shop import tax\napp = FastAPI()\n",
    "shop/tax.py": "def rate(): ...\n",
    "tests/test_shop.py": """
        from fastapi.testclient import TestClient
        from shop.app import app
        from shop.tax import rate
        def test_home():
            assert TestClient(app).get("/").status_code == 200
        def test_rate():
            assert rate()
        """,
}
BLOCK = """
    ## Entrypoints

    | name | type | handler | test_via | scope |
    |---|---|---|---|---|
    | mine | http | shop/app.py:app | a client | shop/** |
    """


def files_of(project):
    paths = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in paths}


def test_it_only_prints_by_default(project):
    before = files_of(project.write(APP))
    result = project.audit("init")
    assert result.returncode == 0
    assert files_of(project) == before
    for text in ("# shop/app.py uses `fastapi.FastAPI`", "mixed = [", "1 entrypoint-bypass", "`audit baseline`"):
        assert text in result.stdout


def test_write_gives_the_gate_that_it_announces_and_is_idempotent(project):
    first = project.write(APP).audit("init", "--write")
    written = files_of(project)
    assert "2 integration tests: 1 through, 1 bypass, 0 unverified\nnot judged: 0 tests" in first.stdout
    assert project.findings() == [("entrypoint-bypass", "blocking", "tests/test_shop.py", 6)]
    assert "Nothing to add" in project.audit("init", "--write").stdout
    assert files_of(project) == written


@pytest.mark.parametrize(
    ("name", "old", "codec"),
    [
        ("ARCHITECTURE.md", "# Design\r\n\r\nNo line end", "utf-8"),
        ("docs/architecture.md", "\ufeff# Entwürfe\r\n", "utf-16-le"),
        ("ARCHITECTURE.md", "# Entwürfe\r\n\r\n## Entry points\r\n\r\nIn prose.\r\n", "utf-8"),
    ],
)
def test_the_block_is_added_after_every_byte_that_was_there(project, name, old, codec):
    assert project.write(APP).write({name: old.encode(codec)}).audit("init", "--write").returncode == 0
    new = files_of(project)[name].decode(codec)
    assert new.startswith(old)
    assert new.count("\n") == new.count("\r\n")
    assert project.check()["summary"]["through"] == 1


def test_a_block_that_is_there_stays_and_only_the_suite_is_added(project):
    before = files_of(project.write(APP).write({"ARCHITECTURE.md": BLOCK}))
    project.audit("init", "--write")
    after = files_of(project)
    assert tomllib.loads(after.pop("audit.toml").decode()) == {"mixed": ["tests"]}
    assert after == before


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("audit.toml", '# Ours.\n[rules]\nno-action = "off"'),
        ("pyproject.toml", '[tool.audit]  # ours\nfail-on = "blocking"\n\n[tool.other]\nkey = 1\n'),
        ("pyproject.toml", '[tool.audit.rules]\nno-action = "off"\n'),
        ("pyproject.toml", "[tool.audit]"),
    ],
)
def test_settings_are_added_to_the_config_in_use(project, name, old):
    project.write(APP).write({name: old}).audit("init", "--write")
    new = project.read(name)
    assert [line for line in new.splitlines() if line in old.splitlines() and line] == list(
        filter(None, old.split("\n"))
    )
    assert files_of(project).keys() == {*APP, name, "ARCHITECTURE.md"}
    assert project.check()["summary"]["tests"] == 2


def test_a_config_value_that_is_there_stays(project):
    result = project.write(APP).write({"audit.toml": "mixed = []\n"}).audit("init", "--write")
    assert project.read("audit.toml") == "mixed = []\n"
    assert "not judged: 1 test driving an entrypoint" in result.stdout
    assert "audit check" not in result.stdout.partition("entrypoints:end")[2]
    assert "audit init" not in project.audit("check").stderr


def test_a_component_suite_is_one_decision(project):
    direct = "from shop.tax import rate\ndef test_a():\n    assert rate()\ndef test_b():\n    assert rate() > 1\n"
    files = {f"tests/e2e/{name}.py": direct for name in ("tax/test_one", "tax/test_two", "test_rates")}
    project.write(APP | files | {"tests/e2e/test_shop.py": APP["tests/test_shop.py"]}).audit("init", "--write")
    config = project.read("audit.toml")
    assert "unit" not in tomllib.loads(config)

    blocks = project.audit("check").stdout.split("blocking[")[1:]
    assert len(blocks) == 4
    assert "none of the 4 tests in tests/e2e/tax goes through" in blocks[0]
    assert "reach it with" in blocks[0]
    assert "list `tests/e2e/tax` under `unit`" in blocks[0]
    assert "list `tests/e2e/test_rates.py` under `unit`" in blocks[1]

    project.write({"audit.toml": config[config.index("# unit = [") :].replace("\n# ", "\n")[2:]})
    assert [path for _, _, path, _ in project.findings()] == ["tests/e2e/test_shop.py"]


def test_a_link_inside_the_root_is_written_through(project):
    project.write(APP).write({"docs/design.md": "# Design\n"})
    (project.root / "ARCHITECTURE.md").symlink_to("docs/design.md")
    assert project.audit("init", "--write").returncode == 0
    assert (project.root / "ARCHITECTURE.md").is_symlink()
    assert "audit:entrypoints:start" in project.read("docs/design.md")


def test_names_from_the_project_stay_text(project):
    manifest = '{"name": "x", "bin": {"a: [b] \\u001b[31m\\n```": "my tools/run #1.js"}}'
    result = project.write({"package.json": manifest, "my tools/run #1.js": "run();\n"}).audit("init", "--write")
    assert result.returncode == 0, result.stderr
    assert "\x1b" not in result.stdout
    assert project.findings("--allow-empty") == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": "nothing"}, "found no program"),
        (APP | {"ARCHITECTURE.md": "# Design\n\n```\nnever closed\n"}, "left open"),
        (APP | {"ARCHITECTURE.md": "# Mine\n", ".gitignore": "ARCHITECTURE.md\n"}, "ignored by git"),
        (APP | {"pyproject.toml": "[tool]\naudit = { exclude = [] }\n"}, "keys cannot be added"),
    ],
)
def test_what_cannot_be_done_is_said_and_nothing_is_written(project, files, cause):
    before = files_of(project.write(files))
    result = project.audit("init", "--write")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert files_of(project) == before

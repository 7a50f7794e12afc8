"""The manual's commands exist and its examples pass."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "ARCHITECTURE.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
LANGUAGES = {".py": "python", ".ts": "typescript", ".go": "go", ".rs": "rust"}


def tokens_of(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


def block(page, language, word=""):
    """The first block of a page in this language that holds the word."""
    tokens = tokens_of(CHECKOUT / "docs" / f"{page}.md")
    return next(token.content for token in tokens if token.info == language and word in token.content)


def examples():
    """The titled blocks below each heading, as files. The walkthrough has a test of its own."""
    found = {}
    for page in (page for page in PAGES if page.stem != "walkthrough"):
        tokens = tokens_of(page)
        for index, token in enumerate(tokens):
            if token.type == "heading_open":
                heading = f"{page.stem}: {tokens[index + 1].content}"
            elif token.type == "fence" and 'title="' in token.info:
                found.setdefault(heading, {})[token.info.split('"')[1]] = token.content.encode()
    return found


def commands():
    """The `audit` lines of shell blocks, by command."""
    found = {}
    for token in (token for page in PAGES for token in tokens_of(page) if token.info in ("sh", "console")):
        for line in re.findall(r"^(?:\$ )?audit (.*)", token.content, re.MULTILINE):
            words = shlex.split(re.split(r" [|>&]", line)[0], comments=True)
            found.setdefault(words[0], {})[tuple(words)] = None
    return found


@pytest.mark.parametrize("heading", examples())
def test_an_example_passes_every_rule(make_project, heading):
    files = examples()[heading]
    language = next((LANGUAGES[Path(name).suffix] for name in files if Path(name).suffix in LANGUAGES), "python")
    report = make_project(files, clean=language).check()
    assert report["findings"] == []
    assert report["summary"]["unverified"] == 0


@pytest.mark.parametrize("command", commands())
def test_a_command_runs_as_written(project, command):
    project.copy("examples/lending").commit()
    for branch in ("main", "release"):
        project.git("update-ref", f"refs/remotes/origin/{branch}", "HEAD")
    for words in commands()[command]:
        result = project.audit(*words)
        assert result.returncode in (0, 1), (words, result.stderr)
        assert "Traceback" not in result.stderr


def test_the_targets_of_make_exist():
    named = {name for page in PAGES for name in re.findall(r"(?m)(?:^|`)make (\w+)", page.read_text("utf-8"))}
    assert "demo" in named
    assert named <= set(re.findall(r"(?m)^(\w+):", (CHECKOUT / "Makefile").read_text()))


@pytest.mark.parametrize("page", ["adopting", "config", "history", "surface"])
def test_a_config_is_accepted(lending, page):
    test = lending.read("tests/integration/test_returns.py")
    lending.write({"audit.toml": block(page, "toml"), "tests/api/test_a.py": test, "e2e/test_b.py": test})
    assert lending.check()["summary"]["through"] >= 2


@pytest.mark.parametrize(
    ("architecture", "handler"),
    [
        (block("entrypoints", "markdown", "audit:entrypoints"), "src/lending/web.py"),
        (block("entrypoints", "markdown", "| Name |"), "cmd/lend/main.go"),
        (f"# Entrypoints\n```yaml\n{block('adopting', 'yaml')}```", "shop/app.py"),
        (f"# Entrypoints\n```yaml\n{block('surface', 'yaml')}```", "src/server.ts"),
    ],
    ids=["markers", "table", "proposal", "openapi"],
)
def test_an_entrypoint_is_read(lending, architecture, handler):
    lending.write({"ARCHITECTURE.md": architecture, "docs/openapi.yaml": "openapi: 3.1.0\npaths: {}\n"})
    findings = lending.check("--select", "stale-entrypoint")["findings"]
    assert any(handler in finding["message"] for finding in findings)


def test_the_registry_is_read(lending):
    lending.write({"audit.toml": 'claims = "claims.yaml"', "claims.yaml": block("config", "yaml")})
    assert "LOAN-001" in lending.audit("claims").stdout


@pytest.mark.parametrize(
    ("page", "command", "part"),
    [("surface", ["surface"], None), ("review", ["review"], "changes"), ("mutation", ["mutate", "--count", "1"], None)],
)
def test_json_has_the_keys_that_are_shown(lending, page, command, part):
    lending.commit()
    printed = json.loads(lending.audit(*command, "--format", "json").stdout)
    assert set(json.loads(block(page, "json"))) <= set(printed[part] if part else printed)


def test_the_snippet_for_pre_commit_names_a_hook_that_exists():
    hooks = {hook["id"] for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())}
    assert yaml.safe_load(block("history", "yaml"))["repos"][0]["hooks"][0]["id"] in hooks


def test_the_readme_shows_a_real_finding(project):
    shown = next(token.content for token in tokens_of(PAGES[0]) if token.info == "text")
    assert shown in project.copy("examples/lending").audit("check").stdout


def test_the_table_of_rules_is_current(project):
    rows = re.findall(r"^\| \[`([\w-]+)`\]\S+ \| (\w+)", (CHECKOUT / "docs/rules.md").read_text(), re.MULTILINE)
    listed = [tuple(row.split()[:2]) for row in project.audit("explain").stdout.splitlines()[1:]]
    pages = {name: (CHECKOUT / "rules" / f"{name}.md").read_text(encoding="utf-8") for name, _ in listed}
    assert rows == [row for row in listed if "\ncommand: history\n" not in pages[row[0]]]

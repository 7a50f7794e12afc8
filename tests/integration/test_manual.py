"""The manual's commands exist and its examples pass."""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "ARCHITECTURE.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
LANGUAGES = {".py": "python", ".ts": "typescript", ".go": "go", ".rs": "rust"}


def tokens_of(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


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
def test_a_command_is_accepted_as_written(make_project, command):
    for words in commands()[command]:
        project = make_project(clean="python")
        project.commit()
        result = project.audit(*words)
        # An example may name a revision or a file that only the reader's project has.
        assert not re.search("unrecognized|invalid choice|usage:|internal error", result.stderr), words


def test_the_readme_shows_a_real_finding(project):
    shown = next(token.content for token in tokens_of(PAGES[0]) if token.info == "text")
    assert shown in project.copy("examples/lending").audit("check").stdout


def test_the_table_of_rules_is_current(project):
    rows = re.findall(r"^\| \[`([\w-]+)`\]\S+ \| (\w+)", (CHECKOUT / "docs/rules.md").read_text(), re.MULTILINE)
    listed = [tuple(row.split()[:2]) for row in project.audit("explain").stdout.splitlines()[1:]]
    pages = {name: (CHECKOUT / "rules" / f"{name}.md").read_text(encoding="utf-8") for name, _ in listed}
    assert rows == [row for row in listed if "\ncommand: history\n" not in pages[row[0]]]

"""Every rule's page, as `audit explain` prints it, tells the truth.

The titled blocks of a section are files, laid over the clean fixture of their language (Python if they are no code).
"""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

PAGES = sorted((Path(__file__).parents[2] / "rules").glob("*.md"))
CHECKED = [page.stem for page in PAGES if "\ncommand: history\n" not in page.read_text(encoding="utf-8")]
LANGUAGES = {".py": "python", ".ts": "typescript", ".go": "go", ".rs": "rust"}


def sections_of(page):
    """Each second-level heading, with the files of the titled blocks below it."""
    sections, files = {}, {}
    tokens = MarkdownIt().parse(page)
    for index, token in enumerate(tokens):
        if (token.type, token.tag) == ("heading_open", "h2"):
            files = sections[tokens[index + 1].content] = {}
        elif token.type == "fence" and 'title="' in token.info:
            files[token.info.split('"')[1]] = token.content.encode()
    return sections


def test_explain_lists_every_rule(project):
    rows = project.audit("explain").stdout.splitlines()[1:]
    assert sorted(row.split()[0] for row in rows) == sorted(page.stem for page in PAGES)
    off = [row.split()[0] for row in rows if "off by default" in row and "history" not in row]
    assert off == ["leftover-stub", "untested-operation"]


@pytest.mark.parametrize("rule", CHECKED)
def test_the_examples_are_judged_as_the_page_says(project, make_project, rule):
    def rules_found(files):
        language = next((LANGUAGES[Path(name).suffix] for name in files if Path(name).suffix in LANGUAGES), "python")
        return {found for found, *_ in make_project(files, clean=language).findings("--select", rule)}

    sections = sections_of(project.audit("explain", rule).stdout)
    assert list(sections) == ["What it checks", "Why", "Flagged", "Accepted", "What it cannot see"]
    assert rules_found(sections["Flagged"]) == {rule}
    assert sections["Accepted"]
    assert rules_found(sections["Accepted"]) == set()

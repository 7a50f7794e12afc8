import pytest

from auditor.documents import load_documents
from auditor.engine.tree import MemoryTree
from auditor.model.config import Config
from auditor.model.errors import AuditError


def claims(text, path="specs/loans.md", **settings):
    return load_documents(MemoryTree({path: text.encode()}), Config(**settings)).claims


def contract(claim):
    return [clause and clause.text for clause in (claim.entry, claim.through, claim.exit)]


@pytest.mark.parametrize(
    "text",
    [
        "- **L-1** [integration]: Books lend\n  Entry: `web`\n  Through: the real\n  shelf\n  Exit: status 200\n",
        "1. L-1: Books lend [integration]\n   - **entry:** `web`\n   - **Through**:\n     - the real shelf\n"
        "   - *Exit*: status 200\n   - Risk: high\n",
        "- **L-1 [unit, integration]: Books lend**\n- Entry: `web`\n- Through: the real shelf\n- Exit: status 200\n",
        "### L-1 \u2014 Books lend\n- **Test approach**: unit + integration\n- **N-2**: a note\n"
        "- **Integration contract**: Entry: `web` Through: the real\n  shelf Exit: status 200\n",
        "## L-1: Books lend [integration]\n\n### Integration contract\n\nEntry: `web`\nThrough: the real shelf\n"
        "Exit: status 200\n**Risk**: high\n\n## Other\nExit: status 500\n",
        "- `L-1` [integration] Books lend\n\nIntegration contract:\n\n    Entry: `web`\n    Through: the real shelf\n"
        "    Exit: status 200\n",
        "| ID | Claim | Level | Entry | Through | Exit |\n|-|-|-|-|-|-|\n"
        "| L-1 | Books lend | integration | `web` | the real shelf | status 200 |\n",
    ],
)
def test_every_style_gives_the_same_claim(text):
    claim = claims(text)[0]
    assert (claim.id, claim.spec, claim.title, claim.level) == ("L-1", "loans", "Books lend", "integration")
    assert contract(claim) == ["`web`", "the real shelf", "status 200"]


@pytest.mark.parametrize(
    "text",
    [
        "- UTF-8: the only encoding",
        "- **SHA-256** digests",
        "- CVE-2024-1234: fixed",
        "- L-1 needs more thought",
        "- **L-1** is covered elsewhere",
        "- **L-1**, **L-2**: both hold",
        "- [L-1](other.md): see there",
        "## L-1 through L-4",
        "L-1: a paragraph",
        "```\n- **L-1** [unit]: an example\n```",
        "<!--\n- **L-1** [unit]: set aside\n-->",
        "| Rule | Test |\n|-|-|\n| L-1 | test_a |",
    ],
)
def test_a_mention_is_no_definition(text):
    assert claims(text) == ()


def test_the_first_definition_wins_and_keeps_its_own_contract():
    (claim,) = claims("- **A11Y-004b** see below\n\n- A11Y-004b [unit]: first\n- A11Y-004b: second\n  Entry: `web`\n")
    assert (claim.title, claim.place.line, claim.entry) == ("first", 3, None)


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("- **L-1** [unit]: rules tagged [integration] need a contract", "unit"),
        ("- **L-1**: a tag is spelt `[integration]`", None),
        ("### L-1: x\n- **Test approach**: unit \u2014 reads the integration folder", "unit"),
        ("### L-1: x\n- **Test approach**: structural (grep) + integration", "integration"),
        ("### L-1 [unit]: x\nTest approach: integration", "integration"),
        ("- ~~**L-1**~~ [integration]: withdrawn", None),
    ],
)
def test_the_level_comes_from_a_tag_or_the_approach(text, level):
    assert [claim.level for claim in claims(text)] == [level]


def test_fields_after_unrelated_prose_belong_to_no_claim():
    (claim,) = claims("- **L-1** [unit]: x\n\nA contract has this form.\n\n- Entry: where to start\n")
    assert claim.entry is None


def test_exclude_narrows_specs_and_an_idle_glob_is_noted():
    tree = MemoryTree({"specs/a.md": b"- A-1: x", "specs/old/b.md": b"- B-1: x", "specs/c.txt": b"- C-1: x"})
    assert [claim.id for claim in load_documents(tree, Config(exclude=("specs/old",))).claims] == ["A-1"]
    assert "`nowhere`" in load_documents(tree, Config(specs=("nowhere",))).notes[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("c.yaml", "claims:\n  - id: L-1\n    title: t\n    level: integration\n    exit: status 200\n"),
        ("c.yml", "\nL-1:\n  title: t [integration]\n  contract: {Exit: status 200}\n"),
        ("c.json", '[{"title": "t", "testApproach": "integration",\n"id": "L-1", "exit": "status 200"}]'),
        ("c.toml", '[[claims]]\nid = "L-1"\ntitle = "t"\nlevel = "integration"\nexit = "status 200"\n'),
        (
            "c.ts",
            'const areas = [{id: "ui"}]; export const all = Object.freeze([\n'
            '{id: "L-1", title: "t", level: "integration", exit: "status " + "200", see: {id: "X-1"}}] as const);',
        ),
    ],
)
def test_every_registry_format_gives_the_same_claim(path, text):
    (claim,) = claims(text, path, claims=(path,))
    assert (claim.id, claim.level, claim.place.line, claim.in_registry) == ("L-1", "integration", 2, True)
    assert contract(claim) == [None, None, "status 200"]


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [("c.json", "[\n{,]", "c.json:2"), ("c.csv", "", "format"), ("other.yaml", "", "matches no registry")],
)
def test_a_bad_registry_is_an_error(path, text, words):
    with pytest.raises(AuditError, match=words):
        claims(text, path, claims=(path.replace("other", "c"),))

"""Citations and suppressions, read from real facts."""

import pytest

from auditor import languages
from auditor.documents.citations import ClaimIndex, FileCitations
from auditor.documents.suppressions import document_suppressions, read_suppressions
from auditor.model.documents import Citation, Claim
from auditor.model.facts import Class, Function, walk
from auditor.model.findings import Place
from auditor.model.text import Source

HERE = Place("t.py", 1)
REGISTERED = {"loans": ["L-001", "L-002", "L-004", "L-004b", "D-001"], "fines": ["D-001", "A11Y-001"]}
INDEX = ClaimIndex(
    [Claim(name, spec, "", None, Place(f"specs/{spec}.md", 1)) for spec, ids in REGISTERED.items() for name in ids]
)
TEST = "def test_a():\n    pass\n"


def parsed(text):
    source = Source("t.py", text.encode())
    return source, languages.load("python").extract(source.data, ".py")


def cited(text, title="test_a", explicit=()):
    """What the last function of a file cites."""
    source, facts = parsed(text)
    nodes = [node for node in walk(*facts.body) if isinstance(node, (Class, Function))]
    extents = [(node.start, node.end) for node in reversed(nodes) if node.end >= nodes[-1].end]
    citations = FileCitations(INDEX, source, facts, nodes[0].start)
    return citations.of_test(extents, [(title, HERE)], [(name, HERE) for name in explicit])


def ids(citations):
    return " ".join(citation.id for citation in citations)


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("Tests L-001 [integration]: unlike L-002", "L-001"),
        ("Tests L-001, L-002 [unit] and Z-9", "L-001 L-002 Z-9"),
        ("Tests L-001/L-002", "L-001 L-002"),
        ("Tests L-001,\n# L-002: both", "L-001 L-002"),
        ("Tests L-001 through L-004b", "L-001 L-002 L-004 L-004b"),
        ("Tests L-001..L-004", "L-001 L-002 L-004"),
        ("this tests L-001", "L-001"),
        ("this tests TICKET-12", ""),
        ("Tests UTF-8 bodies", ""),
        ("see L-001", ""),
    ],
)
def test_the_wording_of_a_citation(comment, expected):
    assert ids(cited(f"# {comment}\n{TEST}").citations) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('def test_a():\n    """Tests L-001"""\n', "L-001"),
        (f"# Tests L-001\n# at length\n@slow\n{TEST}", "L-001"),
        (f'"""Tests L-001"""\n{TEST}{TEST}', "L-001"),
        (f"import os\n# Tests L-001\n\n{TEST}{TEST}", "L-001"),
        ('class TestA:\n    """Tests L-001"""\n    def test_a(self): pass\n    def test_b(self): pass\n', "L-001"),
        ("@a\n# Tests L-001\n@b\nclass TestA:\n    def test_a(self): pass\n", "L-001"),
        ("class TestA:\n    # Tests L-001\n    def test_a(self): pass\n    def test_b(self): pass\n", ""),
        (f"# Tests L-001\n{TEST}{TEST}", ""),
        (f"x = 1\n# Tests L-001\n\n{TEST}", ""),
        (f"x = 1  # Tests L-001\n{TEST}", ""),
    ],
)
def test_where_a_citation_holds(text, expected):
    assert ids(cited(text).citations) == expected


def test_a_head_with_several_ids_only_mentions_them():
    found = cited(f'"""Tests L-001 through L-002 [integration]"""\n{TEST}')
    assert (found.citations, ids(found.mentioned), found.tagged) == ((), "L-001 L-002", None)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("test_l001_lends", "L-001"),
        ("TestL001Lends", "L-001"),
        ("test_l_004b", "L-004b"),
        ("test_a11y_001", "A11Y-001"),
        ("[L-002] lends, unlike Z-9", "L-002"),
        ("test_url001", ""),
        ("test_l0011", ""),
    ],
)
def test_only_registered_ids_cite_from_a_title(title, expected):
    assert ids(cited(TEST, title).citations) == expected


def test_a_spec_picks_among_claims_with_one_id():
    def specs(found):
        return [claim.spec for citation in found.citations for claim in INDEX.find(citation)]

    assert specs(cited(TEST, explicit=["D-001"])) == ["loans", "fines"]
    assert specs(cited(TEST, "test_d001", explicit=["fines#D-001"])) == ["fines"]
    assert specs(cited(f"# Spec: specs/fines.md\n\n# Tests D-001, L-001\n{TEST}")) == ["fines", "loans"]
    assert INDEX.find(Citation("L-001", "fines", HERE)) == ()


def test_the_nearest_tag_wins_and_places_count_characters():
    text = '"""[integration]"""\n# é Tests L-001 [unit]\n# No documented entrypoint\n' + TEST
    found = cited(text)
    assert (found.tagged, found.undocumented.line) == ("unit", 3)
    assert found.citations[0].place == Place("t.py", 2, 11, 2, 16)
    assert cited(text + TEST).tagged == "integration"
    assert cited(TEST, "lends [integration]").tagged == "integration"


def summary(suppressions):
    return [(s.rules, s.reason, s.first_line, s.last_line, s.whole_file) for s in suppressions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1  # noqa  # audit: ignore[a, b] -- why\n", [(("a", "b"), "why", 1, 1, False)]),
        (f"# audit: ignore[a] why\n{TEST}x = 1\n", [(("a",), "why", 1, 3, False)]),
        ("x = 1  # audit: ignore-file[a] ...\n", [(("a",), "", 1, 1, True)]),
        ("x = 1  # audit: ignore why\n", [((), "why", 1, 1, False)]),
        ('"""audit: ignore[a] why"""\n', []),
        ("# write `audit: ignore[a] why`, or tell the audit: ignore it\n", []),
    ],
)
def test_suppressions_in_source(text, expected):
    source, facts = parsed(text)
    assert summary(read_suppressions(source, facts.comments)) == expected


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.md", "- L-1: x <!-- audit: ignore[a] why -->\r\n- L-2: x", [(1, 1)]),
        ("a.md", "<!--\naudit: ignore[a] why\n-->\n- L-1: x\n  Exit: y\n- L-2: x", [(2, 5)]),
        ("a.md", "`<!-- audit: ignore[a] why -->`\n\n```yaml\n# audit: ignore[a] why\n```", []),
        ("a.md", "# Entrypoints\n```yaml\n# audit: ignore[a] why\n- name: a\n  type: b\n- name: c\n```", [(3, 5)]),
        ("a.yaml", '- id: "# audit: ignore[a] no"\n- id: b  # audit: ignore[a] why', [(2, 2)]),
        ("a.toml", "# audit: ignore[a] why\n[[claims]]\nid = 'a'\n[[claims]]", [(1, 3)]),
    ],
)
def test_suppressions_in_documents(path, text, lines):
    found = document_suppressions(Source(path, text.encode()))
    assert summary(found) == [(("a",), "why", *covered, False) for covered in lines]

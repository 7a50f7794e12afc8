"""No input makes a reader raise anything but `AuditError`, or place a value outside its file."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.documents import load_documents
from auditor.documents.citations import ClaimIndex, FileCitations
from auditor.documents.contracts import read_entry, read_exit, read_through
from auditor.documents.suppressions import document_suppressions, read_suppressions
from auditor.engine.config import load_config
from auditor.engine.tree import MemoryTree
from auditor.model.config import Config
from auditor.model.documents import Claim, Clause
from auditor.model.errors import AuditError
from auditor.model.facts import Comment, FileFacts
from auditor.model.findings import Place
from auditor.model.globs import Globs
from auditor.model.text import Source

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
PUNCTUATION = [*"\n\n\r\t  ,;:.()[]{}`\"'*#|&!/\\-=\0\u2028\u201c\u2014\ue000\u0663", "**", "\n  ", "\n- ", ": ", "```"]
VOCABULARY = (
    "L-1~L-002b~[unit]~Entry:~Through:~Exit:~Tests ~Spec: ~ through ~audit: ignore~-file~<!--~-->~ not ~ may be mocked~"
    " except ~real ~status ~201~4xx~exit code ~ or ~raises ~Shelf~a.b~POST /a~id~name~<<~[rules]~unit = "
)
fragments = st.sampled_from(PUNCTUATION + VOCABULARY.split("~")) | st.text(max_size=3)
noise = st.lists(fragments, max_size=25).map("".join)
SAMPLES = {
    "ARCHITECTURE.md": "<!-- audit:entrypoints:start -->\n```yaml\n- name: a\n  type: cli\n  handler: a.py:b\n"
    "  test_via: c\n  scope: [d]\n```\n<!-- audit:entrypoints:end -->\n",
    "docs/ARCHITECTURE.md": "# Entrypoints\n|name|type|handler|test via|scope|\n|-|-|-|-|-|\n|a|cli|a.py|c|d|\n",
    "specs/a.md": "### L-1: a\n- Entry: b\n- **L-2** [unit]: c\n  Exit: d\n\n|id|level|\n|-|-|\n|L-3|unit|\n",
    "claims.yaml": "- &a {id: L-1, exit: b}\n- *a\n- L-2: c\n",
    "claims.json": '[{"id": "L-1", "entry": ["a"]}]',
    "claims.toml": '[[claims]]\nid = "L-1"\n',
    "audit.toml": 'unit = ["a"]\nfail-on = "advisory"\n[idioms.go]\nmocks = []\n',
}


@st.composite
def damaged(draw):
    path = draw(st.sampled_from(sorted(SAMPLES)))
    text = SAMPLES[path]
    start = draw(st.integers(0, len(text)))
    return path, (text[:start] + draw(noise) + text[start + draw(st.integers(0, 6)) :]).encode()


@settings(seeded, max_examples=400)
@given(damaged() | st.tuples(st.sampled_from(sorted(SAMPLES)), st.binary(max_size=20)))
def test_documents(file):
    path, data = file
    tree = MemoryTree({path: data})
    try:
        load_config(tree, Path("project"))
        documents = load_documents(tree, Config(claims=(path,) if path.startswith("claims") else ()))
        suppressions = document_suppressions(Source(path, data))
    except AuditError as error:
        assert error.path == path and error.remedy
        return
    lines = len(data.splitlines()) + 1
    assert all(1 <= item.place.line <= lines for item in (*documents.entrypoints, *documents.claims, *suppressions))


@seeded
@given(noise)
def test_contracts(text):
    clause = Clause(text, Place("a.md", 1))
    claim = Claim("L-1", "a", "", None, clause.place, False, clause, clause, clause)
    real, mockable, *_ = read_through(claim)
    assert not set(real.code) & set(mockable.code)
    assert all(100 <= status < 600 for status in read_exit(claim).statuses)
    assert all(route.path.startswith("/") for route in read_entry(claim, ()).routes)


@seeded
@given(noise)
def test_comments(text):
    source = Source("a.ts", f"/*{text}*/\ntest()".encode())
    end = len(source.data)
    comment = Comment(0, end - 7, f"/*{text}*/", True, end)
    assert all(found.first_line <= found.last_line for found in read_suppressions(source, [comment]))
    index = ClaimIndex([Claim("L-1", "a", "", None, Place("a.md", 1))])
    cited = FileCitations(index, source, FileFacts(comments=[comment]), end - 6).of_test([(end - 6, end)], [], [])
    assert all(citation.id in text for citation in cited.citations if not index.find(citation))


@seeded
@given(noise)
def test_a_glob_and_its_negation_cancel(text):
    glob = f"a/{text}"
    assert not Globs([glob, f"!{glob}"]).match(glob)

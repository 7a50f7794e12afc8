"""The operations of small products, in `products/`.

A product starts with `=== title` and a line with its entrypoint's type and handler. Its files follow, each after
`--- path`. The last, `operations`, lists what is found in the order of registration, and then each note as
`note PATH:LINE` and words of its text.
"""

import re
from pathlib import Path

import pytest

from auditor.documents import load_documents
from auditor.engine.tree import MemoryTree
from auditor.index.names import Index
from auditor.model.config import Config
from auditor.project.files import Project
from auditor.project.layout import Layout
from auditor.surface.finding import find

ARCHITECTURE = """<!-- audit:entrypoints:start -->
```yaml
- name: zoo
  type: {}
  handler: {}
  test_via: a client
  scope: ["**"]
```
<!-- audit:entrypoints:end -->
"""


def products():
    for file in sorted(Path(__file__).with_name("products").glob("*.txt")):
        for product in re.split(r"^=== ", file.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            head, *parts = re.split(r"^--- (.+)\n", product, flags=re.MULTILINE)
            title, entrypoint = head.splitlines()
            files = {"ARCHITECTURE.md": ARCHITECTURE.format(*entrypoint.split())}
            yield pytest.param(files | dict(zip(parts[::2], parts[1::2], strict=True)), id=title)


def table_of(files):
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    project = Project(tree, Config(), load_documents(tree, Config()))
    return find(Index(Layout(project)))


@pytest.mark.parametrize("files", list(products()))
def test_the_operations_and_the_notes(files):
    expected = files.pop("operations").strip().splitlines()
    notes = [line.split(" ", 2)[1:] for line in expected if line.startswith("note ")]
    table = table_of(files)
    assert [each.title for each in table.operations] == [line for line in expected if not line.startswith("note ")]
    assert [gap.note.partition(": ")[0] for gap in table.gaps] == [place for place, _ in notes]
    assert [gap.note for gap, (_, words) in zip(table.gaps, notes, strict=True) if words not in gap.reason] == []

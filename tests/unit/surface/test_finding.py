"""What is found in each product: the operations in the order of registration, then each `note PATH:LINE words`."""

from auditor.documents import load_documents
from auditor.index.names import Index
from auditor.model.config import Config
from auditor.project.files import Project
from auditor.project.layout import Layout
from auditor.surface.finding import find

FOLDER = "products"


def test_the_operations_and_the_notes(tree, expected):
    notes = [line.split(" ", 2)[1:] for line in expected if line.startswith("note ")]
    table = find(Index(Layout(Project(tree, Config(), load_documents(tree, Config())))))
    assert [each.title for each in table.operations] == [line for line in expected if not line.startswith("note ")]
    assert [gap.note.partition(": ")[0] for gap in table.gaps] == [place for place, _ in notes]
    assert [gap.note for gap, (_, words) in zip(table.gaps, notes, strict=True) if words not in gap.reason] == []

"""The framework that the manual declares in a few lines is enough to list routes."""

import tomllib
from pathlib import Path

from auditor.documents import load_documents
from auditor.engine.tree import MemoryTree
from auditor.index.names import Index
from auditor.model.config import Config
from auditor.project.files import Project
from auditor.project.layout import Layout
from auditor.surface import frameworks
from auditor.surface.finding import find
from auditor.surface.reading import reader

FILES = {
    "ARCHITECTURE.md": b"""# Entrypoints

| Name | Type | Handler | Test via | Scope |
|---|---|---|---|---|
| zoo | http | `main.go:main` | a client | `**` |
""",
    "go.mod": b"module zoo\n",
    "main.go": b"""package main
import "github.com/labstack/echo/v4"
func main() { pens(echo.New().Group("/v1")) }
func pens(group *echo.Group) { group.PUT("/pens/:pen", nil) }
""",
}


def test_the_example_of_a_framework(monkeypatch):
    page = (Path(__file__).parents[3] / "docs/extending.md").read_text(encoding="utf-8")
    table = tomllib.loads(page.partition("```toml\n")[2].partition("```")[0])
    monkeypatch.setattr(reader, "frameworks", lambda *_: (frameworks._framework("echo", table["echo"]),))
    tree = MemoryTree(FILES)
    found = find(Index(Layout(Project(tree, Config(), load_documents(tree, Config())))))
    assert [each.title for each in found.operations] == ["PUT /v1/pens/{pen}"]

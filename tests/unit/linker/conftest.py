from pathlib import Path

import pytest

from auditor.engine.pipeline import Engine
from auditor.engine.tree import MemoryTree
from auditor.linker import Linker


@pytest.fixture
def link():
    """`link(files, *entrypoints)`: a linker of these texts. An entrypoint is YAML, less `name` and `test_via`."""

    def linker(files, *entrypoints):
        if entrypoints:
            rows = "".join(f"- {{name: e{at}, test_via: it, {each}}}\n" for at, each in enumerate(entrypoints))
            files = {**files, "ARCHITECTURE.md": f"## Entrypoints\n\n```yaml\n{rows}```\n"}
        tree = MemoryTree({path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()})
        return Linker(Engine(Path(), cache=False, jobs=1, tree=lambda: tree).link().project, thorough=True)

    return linker

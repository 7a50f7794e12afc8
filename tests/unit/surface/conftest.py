"""Small projects, kept as text.

A project starts with `=== title` and a line with its entrypoint's type and handler. Its files follow, each after
`--- path`. The last, `expected`, is no file.
"""

import re
from pathlib import Path

import pytest

from auditor.engine.tree import MemoryTree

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


def pytest_generate_tests(metafunc):
    """A test that takes `tree` and `expected` runs on each project in the folder that its module's `FOLDER` names."""
    if "expected" in metafunc.fixturenames:
        files = sorted(Path(__file__).with_name(metafunc.module.FOLDER).glob("*.txt"))
        texts = [re.split(r"^=== ", file.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:] for file in files]
        metafunc.parametrize(("tree", "expected"), [_project(text) for projects in texts for text in projects])


def _project(text):
    head, *parts = re.split(r"^--- (.+)\n", text, flags=re.MULTILINE)
    title, entrypoint = head.splitlines()
    files = {"ARCHITECTURE.md": ARCHITECTURE.format(*entrypoint.split())}
    files.update(zip(parts[::2], parts[1::2], strict=True))
    expected = files.pop("expected").strip().splitlines()
    return pytest.param(MemoryTree({path: text.encode() for path, text in files.items()}), expected, id=title)

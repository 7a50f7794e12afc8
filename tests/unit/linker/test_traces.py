"""Source code, with what the linker must make of each line written below it.

A file in `traces/LANGUAGE/` holds cases, each laid over that language's `project.txt`. `== title` starts a case and
`-- path` a file. What comes before any path, or else the first file, is linked. The lines that start with `> ` are
taken out before that, and must be what the linker then gives. A title may ask for `+mentions` and `+files`.

`AUDIT_TEST_RECORD=1 pytest tests/unit/linker/test_traces.py` rewrites those lines. Read the diff.
"""

import os
import re
from pathlib import Path

import pytest
from tracing import Trace, plain

TRACES = Path(__file__).with_name("traces")
TEST_FILES = {
    "python": "tests/integration/test_it.py",
    "typescript": "tests/integration/it.test.ts",
    "go": "e2e/it_test.go",
    "rust": "tests/it.rs",
}


def sections(text, mark):
    """What comes before the first mark, and then the text under each."""
    first, *rest = re.split(rf"^{mark} (.+)\n", text, flags=re.MULTILINE)
    return first, dict(zip(rest[::2], rest[1::2], strict=True))


def every_case():
    for file in sorted(path for path in TRACES.glob("*/*.txt") if path.stem != "project"):
        for title, text in sections(file.read_text("utf-8"), "==")[1].items():
            name = "-".join(re.findall(r"\w+", title.lower()))
            yield pytest.param(file, title, text, id=f"{file.parent.name}/{file.stem}/{name}")


def annotated(path, text, lines):
    """A file's text, with the lines about it. Those about no file of the case come last in the linked one."""
    data, shown = text.rstrip("\n").encode(), text.rstrip("\n").split("\n")
    for at, said in lines:
        if at is None or at.path == path:
            shown[data.count(b"\n", 0, at.start) if at else -1] += f"\n> {plain(said).rstrip()}"
    return "\n".join(shown) + text[len(text.rstrip("\n")) :]


@pytest.mark.parametrize(("file", "title", "text"), list(every_case()))
def test_trace(link, file, title, text):
    unnamed, named = sections(re.sub(r"^> .*\n", "", text, flags=re.MULTILINE), "--")
    own = {TEST_FILES[file.parent.name]: unnamed, **named} if unnamed else named
    linker = link(sections(file.with_stem("project").read_text("utf-8"), "--")[1] | own)
    first = next(iter(own))
    lines = Trace(linker.link_file(first), re.findall(r"\+(\w+)", title), linker).lines
    lines = [(at, said) for at, said in lines if at and at.path in own] + [
        (None, f"in {at.path}: {said}" if at else said) for at, said in lines if not (at and at.path in own)
    ]
    given = "".join(
        f"-- {path}\n" * (path in named) + annotated(path, source, [each for each in lines if each[0] or path == first])
        for path, source in own.items()
    )
    if os.environ.get("AUDIT_TEST_RECORD"):
        file.write_text(file.read_text("utf-8").replace(f"== {title}\n{text}", f"== {title}\n{given}"), "utf-8")

    assert not [path for path in own if path in linker.project.code and linker.project.problem(path)]
    assert lines
    assert given == text

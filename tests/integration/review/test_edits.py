"""Edits that weaken a test, and edits that only look as if they did.

A file in `edits/` opens with the lines that each of its cases starts with. A case is headed by its name and the
rules that report it, with `mild` for a weakening that is only advisory. `NAME` stands for that name, `«old¦new»` is an
edit, and `--- name` starts another of its files.
"""

import re
from pathlib import Path
from posixpath import normpath

import pytest

HOMES = {
    "python": "tests/unit/{}/test_it.py",
    "typescript": "tests/unit/{}/it.test.ts",
    "go": "test/unit/{}/it_test.go",
    "rust": "src/unit/{}/mod.rs",
}


def version(files, side):
    return {path: re.sub("«(.*?)¦(.*?)»", rf"\{side}", text, flags=re.DOTALL).encode() for path, text in files.items()}


@pytest.mark.parametrize("language", HOMES)
def test_each_edit_gets_exactly_its_rules(make_branch, make_project, language):
    text = (Path(__file__).parent / "edits" / f"{language}.txt").read_text(encoding="utf-8")
    opening, *cases = re.split("^## ", text, flags=re.MULTILINE)
    files, expected = {}, {}
    for case in cases:
        heading, _, body = case.partition("\n")
        name, *rules = heading.split()
        own, *others = re.split(r"^--- (.*)\n", body.replace("NAME", name), flags=re.MULTILINE)
        folder, _, file = HOMES[language].format(name).rpartition("/")
        named = {file: opening + own, **dict(zip(others[::2], others[1::2], strict=True))}
        files |= {normpath(f"{folder}/{file}"): text for file, text in named.items()}
        expected[name] = set(rules)
    if language == "python":
        files |= {f"tests/unit/{name}/__init__.py": "" for name in expected} | {"tests/unit/__init__.py": ""}
    if language == "rust":
        files["src/unit/mod.rs"] = "".join(f"mod {name};\n" for name in expected)
        files["src/lib.rs"] = make_project(clean="rust", git=False).read("src/lib.rs") + "#[cfg(test)]\nmod unit;\n"
        files["src/lib.rs"] += "".join(f"mod {name};\n" for name in expected if f"src/{name}.rs" in files)
    branch = make_branch(version(files, 1), language)
    branch.project.write(version(files, 2))

    found = {name: set() for name in expected}
    for finding in branch.report()["findings"]:
        is_mild = (finding["rule"], finding["severity"]) == ("weakened-test", "advisory")
        for each in (finding, *(finding["related"] if "; likewise " in finding["message"] else ())):
            found[each["path"].split("/")[2]].add("mild" if is_mild else finding["rule"])

    assert {name: rules for name, rules in found.items() if rules != expected[name]} == {}

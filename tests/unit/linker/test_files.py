"""What linking has to read, and which files a result then depends on."""

import pytest

TEST = "def test_it():\n    pass\n"


@pytest.mark.parametrize(
    ("specs", "mattering"),
    [
        ({}, ["tests/e2e/test_a.py", "tests/test_marked.py"]),
        (
            {"specs/a.md": "- **R-1**: One\n"},
            ["tests/e2e/test_a.py", "tests/test_marked.py", "tests/test_plain.py", "tests/quick/test_marked.py"],
        ),
    ],
)
def test_a_file_is_parsed_only_if_it_can_hold_an_integration_test_or_a_citation(link, specs, mattering):
    files = {"tests/e2e/test_a.py": TEST, "tests/test_marked.py": "# Integration\n", "tests/test_plain.py": TEST}
    files |= dict.fromkeys(["tests/quick/test_marked.py", "shop/e2e.py"], "# Integration\n")
    linker = link({**files, **specs, "audit.toml": 'unit = ["tests/quick"]\n'})

    assert [path for path in files if linker.may_matter(path)] == mattering


def test_needs_are_followed_through_files_and_folders_and_cycles(link):
    index = link(dict.fromkeys(["a.py", "b.py", "c.py", "d.py", "e.py", "unrelated.py"], "")).index
    index.unit("a.py").needs.update(["b.py", "folder"])
    index.unit("b.py").needs.update(["a.py", "c.py"])
    index.unit("c.py").needs.update(["a.py", "b.py", "c.py", "folder", "d.py", "e.py"])
    index._folder_needs["folder"] = {"d.py"}

    assert index.needs(["a.py"]) == {"a.py", "b.py", "c.py", "d.py", "e.py"}
    assert index.needs(["folder"]) == {"d.py"}


def test_a_file_is_needed_in_turn_only_by_others(link):
    index = link(dict.fromkeys(["a.py", "m.py", "z.py"], "")).index
    path = "".join(["m", ".py"])
    index.unit("m.py").needs.add("m.py")
    assert not index.is_needed(path, ["a.py", "m.py", "z.py"])

    index.unit("a.py").needs.add("m.py")
    index.unit("z.py").needs.add("m.py")
    assert [index.is_needed(path, [other]) for other in ("a.py", "m.py", "z.py")] == [True, False, True]


def test_a_large_package_finds_each_name_and_needs_what_any_of_its_files_does(link):
    files = {f"e2e/t{n}_test.go": f"package e2e\nfunc f{n}() {{ f{n // 2}() }}\n" for n in range(40)}
    files["e2e/tagged_test.go"] = '//go:build slow\n\npackage e2e\nimport "example.com/m/kit"\n'
    index = link(files | {"go.mod": "module example.com/m\n", "kit/kit.go": "package kit\n"}).index
    first = index.unit("e2e/t0_test.go")
    assert [index.home_of(first, f"f{n}").path for n in range(40)] == list(files)[:40]
    assert index.home_of(first, "f") is None
    assert "kit/kit.go" not in index.needs([first.path])
    index.unit("e2e/tagged_test.go").top_level_sites()
    assert "kit/kit.go" in index.needs([first.path])


def test_a_class_of_the_product_is_no_suite_though_a_runner_may_collect_its_file(link):
    base = "import unittest\nclass Base(unittest.TestCase):\n    def test_it(self): pass\n"
    linker = link({"pyproject.toml": '[project]\nname = "shop"\n', "shop/__init__.py": "", "shop/testcases.py": base})
    assert linker.layout.role("shop/testcases.py") == "test"
    assert linker.layout.is_product("shop/testcases.py")
    assert linker.tests_of("shop/testcases.py") == []

"""What is asked of the product as a whole: its symbols, private names and files, and how they are read."""

from dataclasses import astuple
from unittest.mock import Mock

import pytest

from auditor.languages.base import HOLE, ROOT
from auditor.model.errors import AuditError

MODULES = {
    "app.py": "from flask import Flask\nfrom base import *\nfrom base import Base as Other\n"
    "class Shop(Base):\n    def sell(self): pass\n"
    "class Site(Flask): pass\n"
    "def make():\n    def inner(): pass\n"
    "app = Flask()\n",
    "base.py": "class Base:\n    def open(self): pass\n",
    "broken.py": "def (:\n",
    "wide.js": 'export * from "express";\n',
    "narrow.js": 'export * from "./plain.js";\nimport * as express from "express";\n',
    "plain.js": "export function serve() {}\nconst routes = { list() {}, size: 3, [key]: () => {} };\n"
    "routes.add = () => {};\nroutes.count = 1;\nfunction setUp() { const local = () => {}; }\n",
    "whole.cjs": 'const app = require("express")();\nmodule.exports = app;\n',
    "record.cjs": "const api = { serve() {} };\nmodule.exports = api;\n",
    "go.mod": "module example.com/shop\n",
    "a.go": "package shop\n\nfunc (s *Server) Serve() {}\n",
    "b.go": "package shop\n\ntype Server struct{}\n\nfunc Start() {}\n",
}
SYMBOLS = {
    "app.py": ("Shop Shop.sell Shop.open Site.route Other.open make inner app app.run", "Shop.close gone gone.sell"),
    "base.py": ("Base open", "Base.sell Shop Shop.open"),
    "broken.py": ("anything", ""),
    "wide.js": ("Router", ""),
    "narrow.js": ("serve", "Router"),
    "plain.js": ("serve routes list add local", "size count key gone.list"),
    "whole.cjs": ("app", "listen"),
    "record.cjs": ("serve", "stop"),
    "a.go": ("Serve Server.Serve", "Client.Serve Worker.Serve Server.Stop Start"),
}


def test_which_symbols_a_file_has(link):
    linker = link(MODULES)

    for path, (present, absent) in SYMBOLS.items():
        assert [
            name for name in f"{present} {absent}".split() if linker.product.has_symbol(path, name)
        ] == present.split()


def test_who_declares_a_private_name(link):
    files = {
        "a.py": "print(other._cost)  # _price = 1\n",
        "b.py": "class Till:\n    _price = 1\n",
        "c.py": "_price = 2\n",
        "d.js": "export class Till { _cost = 1 }\n",
        "tests/test_a.py": "_own = 1\n",
        "go.mod": "module example.com/shop\n",
        "till/a.go": "package till\n\n// No total here.\n",
        "till/b.go": "package till\n\ntype Till struct{ total int }\n",
        "till/b_test.go": "package till\n\ntype Fake struct{ calls int }\n",
        "zoo/a.go": "package zoo\n\ntype Zoo struct{ lions int }\n",
    }
    asked = {
        ("_price", "tests/test_a.py"): "b.py",
        ("_cost", "tests/test_a.py"): None,
        ("_own", "tests/test_a.py"): None,
        ("total", "till/b_test.go"): "till/b.go",
        ("calls", "till/b_test.go"): None,
        ("lions", "till/b_test.go"): None,
    }
    linker = link(files)

    assert {each: (symbol := linker.search.private_declarer(*each)) and symbol.path for each in asked} == asked


def test_which_files_a_path_may_be(link):
    linker = link(dict.fromkeys(["src/a.py", "src/b.txt", "src/deep/c.py", "srcs.py"], ""))
    paths = {
        "src/a.py": ["src/a.py"],
        f"{ROOT}/tests/../src/a.py": ["src/a.py"],
        "/src/a.py": [],
        "src/gone.py": [],
        f"src/{HOLE}.py": ["src/a.py", "src/deep/c.py"],
        f"src{HOLE}": [],
        f"{HOLE}/a.py": [],
    }

    assert {path: linker.search.files_read(path) for path in paths} == paths


def test_why_a_file_cannot_be_read(link, monkeypatch):
    monkeypatch.setattr("auditor.project.files.MAX_BYTES", 20)
    files = {"full.py": "#" * 20, "over.py": "#" * 21, "first.js": b"\xff\n", "third.js": b"a\nbb\n\xff\nc\n"}
    project = link(files).project

    assert project.problem("full.py") is None
    assert astuple(project.problem("over.py")) == (0, 0, "it is larger than 5 MB")
    assert astuple(project.problem("first.js")) == (0, 0, "it cannot be decoded")
    assert astuple(project.problem("third.js")) == (5, 5, "it cannot be decoded")
    for error, words in ((PermissionError(13, "Denied"), "Denied"), (OSError("gone"), "gone")):
        monkeypatch.setattr(type(project.tree), "read", Mock(side_effect=error))
        assert astuple(project.problem(f"{words}.py")) == (0, 0, f"it cannot be read ({words})")


def test_what_is_forgotten_no_longer_counts(link):
    project = link({"a.py": "a = 1\n", "b.py": "bb = 22\n", "c.py": "c\n"}).project
    assert project.parsed_bytes == 0
    for path in ("a.py", "b.py"):
        project.facts(path)
    project.source("c.py")

    project.forget("a.py")

    assert (project.parsed_bytes, project.holds("a.py"), project.holds("b.py")) == (8, False, True)
    project.forget_all()
    assert (project.parsed_bytes, project.holds("b.py"), project.holds("c.py")) == (0, False, False)


def test_an_unknown_kind_of_idiom_is_refused(link):
    with pytest.raises(AuditError) as raised:
        link({"audit.toml": "[idioms.python]\nasert = []"})

    assert (raised.value.cause, raised.value.remedy) == (
        "`[idioms]` has the unknown key `asert`",
        "did you mean `assert`?",
    )


def test_a_users_idioms_add_and_exclude(link):
    config = '[idioms.python]\nassert = ["{a, b}.{x,y}", "*.insist", "c.hold*", "!c.holder", "!d.insist"]\n'
    idioms = link({"audit.toml": config}).project.idioms("python")
    names = ["a.x", "b.y", "e.f.insist", "c.hold_true", "a.z", "insist", "c.holder", "d.insist"]

    assert [sorted(idioms.kinds(name)) for name in names] == [["assert"]] * 4 + [[]] * 4

"""A change costs only the work that it makes necessary."""

import os
import pickle
import time
from types import SimpleNamespace

import pytest

from auditor.engine import facts, session
from auditor.engine.cache import Cache
from auditor.engine.packing import pack, unpack
from auditor.engine.pipeline import Engine
from auditor.engine.tree import DiskTree, MemoryTree
from auditor.languages import load
from auditor.model.facts import walk
from auditor.model.findings import Finding, Place, Related
from auditor.model.report import Request

FIRST, SECOND, HELPER = "tests/e2e/test_first.py", "tests/e2e/test_second.py", "tests/e2e/helper.py"
SPEC = b"- **R-001** [integration]: it answers\n"
FILES = {
    "shop.py": b"def answer():\n    return 42\n",
    "specs/shop.md": SPEC,
    HELPER: b"import shop\n\ndef ask():\n    return shop.answer()\n",
    FIRST: b"from helper import ask\n\n# Tests R-001\ndef test_first():\n    assert ask() == 42\n",
    SECOND: b"import library\n\ndef test_second(cart):\n    assert library.answer() == cart._price\n",
}


@pytest.mark.parametrize(
    ("overlays", "redone"),
    [
        ({}, set()),
        ({SECOND: FILES[SECOND] + b"\n"}, {SECOND}),
        ({HELPER: FILES[HELPER] + b"\n"}, {HELPER, FIRST}),
        ({"specs/shop.md": b"\n" + SPEC}, {FIRST}),
        ({"notes.txt": b""}, set()),
        ({"tests/e2e/test_third.py": b""}, {"tests/e2e/test_third.py"}),
        ({"library.py": b""}, {SECOND}),
        ({"shop.py": FILES["shop.py"] + b"_cost = 1\n"}, {HELPER, FIRST}),
        ({"till.py": b"_price = 1\n"}, {SECOND}),
        ({"audit.toml": b"require-claims = true"}, {HELPER, FIRST, SECOND}),
    ],
)
def test_only_what_a_change_affects_is_audited_again(overlays, redone, tmp_path, monkeypatch):
    engine = Engine(tmp_path, cache=False, jobs=1, tree=lambda: MemoryTree(FILES))
    engine.run(Request())
    audited, audit_file = set(), session.audit_file
    monkeypatch.setattr(session, "audit_file", lambda *given: audited.add(given[1]) or audit_file(*given))
    engine.run(Request(overlays=overlays))
    assert audited == redone


def test_what_a_library_exports_is_kept_until_a_file_behind_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    entry = b"- {name: lib, type: library, handler: shop/__init__.py, test_via: import, scope: shop}"
    test = b"from shop.prices import price\n\ndef test_price():\n    assert price() == 1\n"
    files = {
        "ARCHITECTURE.md": b"# Entrypoints\n```yaml\n" + entry + b"\n```\n",
        "shop/__init__.py": b"from shop.api import *\n",
        "shop/api.py": b"from shop.prices import price\n__all__ = ['price']\n",
        "shop/prices.py": b"def price():\n    return 1\n",
        FIRST: test,
    }
    root, parsed, extract = tmp_path / "root", [], facts.FactStore.extract
    Engine(root, tree=lambda: MemoryTree(files)).run(Request())
    monkeypatch.setattr(facts.FactStore, "extract", lambda *given: parsed.append(given[2]) or extract(*given))
    engine = Engine(root, tree=lambda: MemoryTree(files))

    files[FIRST] += b"\n"
    assert engine.run(Request()).summary.through == 1
    assert files["shop/api.py"] not in parsed

    files["shop/api.py"] = b"__all__ = []\n"
    assert engine.run(Request()).summary.bypass == 1


def test_an_edit_within_one_tick_of_a_coarse_clock_is_seen(tmp_path, monkeypatch):
    file = tmp_path / "a.py"
    file.write_text("one")
    status, tick = file.stat(), time.time_ns() - 1_900_000_000
    frozen = SimpleNamespace(st_mode=status.st_mode, st_size=3, st_ino=1, st_mtime_ns=tick, st_ctime_ns=tick)
    lstat = os.lstat
    monkeypatch.setattr(os, "lstat", lambda path: frozen if path == str(file) else lstat(path))
    monkeypatch.setattr(time, "time_ns", lambda: tick + 1_900_000_000)
    before = DiskTree(tmp_path).digest("a.py")
    file.write_text("two")
    after = DiskTree(tmp_path).digest("a.py")
    assert after != before

    monkeypatch.setattr(time, "time_ns", lambda: tick + 60_000_000_000)
    DiskTree(tmp_path).digest("a.py")
    file.unlink()  # Only its status is asked for, once that has settled.
    assert DiskTree(tmp_path).digest("a.py") == after


def test_stored_facts_are_not_parsed_again(tmp_path):
    python, text = load("python"), b"def answer(x=1):\n    return {'a': [x, f'{x}']}\n" * 50
    writer = facts.FactStore(Cache(tmp_path))
    parsed = writer.extract(python, text, ".py")
    writer.save()
    stored = facts.FactStore(Cache(tmp_path)).extract(python._replace(extract=None), text, ".py")
    assert list(map(repr, walk(*stored.body))) == list(map(repr, walk(*parsed.body)))


def test_the_facts_in_memory_are_bounded(monkeypatch):
    monkeypatch.setattr(facts, "_HELD_BYTES", 12)
    python, store = load("python"), facts.FactStore(None)
    first, second, third = (store.extract(python, b"x = %d\n" % number, ".py") for number in range(3))
    assert store.extract(python, b"x = 1\n", ".py") is second
    assert store.extract(python, b"x = 0\n", ".py") not in (first, third)


def test_only_the_auditors_records_are_unpacked():
    finding = Finding("rule", "blocking", Place("a", 1), "text", related=(Related(Place("b", 2), "more"),))
    assert repr(unpack(pack(finding))) == repr(finding)
    for foreign in (os.getcwd, DiskTree, Engine):
        with pytest.raises(pickle.UnpicklingError):
            unpack(pickle.dumps(foreign))


def test_old_entries_are_swept(tmp_path):
    cache = Cache(tmp_path)
    cache.store(b"old", 1)
    os.utime(next(tmp_path.iterdir()), (0, 0))
    cache.store(b"new", 2)
    cache.sweep()
    assert (cache.load(b"old"), cache.load(b"new")) == (None, 2)

import os
import subprocess

import pytest

from auditor.engine.tree import DiskTree, MemoryTree, OverlayTree
from auditor.model.tree import MAX_BYTES


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture(params=["git", "walk"])
def root(request, tmp_path):
    folder = tmp_path / "build" / "project"
    folder.mkdir(parents=True)
    if request.param == "git":
        git(folder, "init")
    return folder


def test_other_peoples_code_is_not_listed(root):
    foreign = ["node_modules/a/i.js", "x/vendor/a.go", "env/pyvenv.cfg", "env/bin/a.py"]
    write(root, dict.fromkeys([*foreign, "src/vendor.py", "mes données/a b.py"], ""))
    assert DiskTree(root).paths == {"src/vendor.py", "mes données/a b.py"}


def test_a_vendor_folder_with_tests_of_the_project_is_listed(root):
    own = ["tests/e2e/vendor/pay/test_a.py", "shop/vendor/models.py", "shop/vendor/tests/test_a.py"]
    foreign = ["vendor/lib/tests/test_a.py", "e2e/vendor/modules.txt", "e2e/vendor/example.com/lib/a.go"]
    foreign.append("vendor/test-case/tests/a.rs")
    write(root, dict.fromkeys([*own, *foreign], ""))
    assert DiskTree(root).paths == set(own)
    assert OverlayTree(DiskTree(root), {"shop/vendor/new.py": b""}).paths == {*own, "shop/vendor/new.py"}


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("*.log\n!keep.log", "a.py d/keep.log d/e/b.py d/out out/c.py"),
        ("out/", "a.py a.log d/keep.log d/e/b.py d/out"),
        ("/out\n# a.py", "a.py a.log d/keep.log d/e/b.py d/out"),
        ("d/\n!d/out", "a.py a.log out/c.py"),
        ("d/**\n!d/out", "a.py a.log d/out out/c.py"),
        ("*\n!*/\n!*.py", "a.py d/e/b.py out/c.py"),
        ("*.log\n!d", "a.py d/e/b.py d/out out/c.py"),
        ("*a" * 40 + "*b\n[^a].py", "a.py a.log d/keep.log d/out"),
        ("**/e\r\nd/*.log  \r\n", "a.py a.log d/out out/c.py"),
    ],
)
def test_the_walk_ignores_what_git_ignores(root, rules, kept):
    write(root, dict.fromkeys(["a.py", "a.log", "d/keep.log", "d/e/b.py", "d/out", "out/c.py"], ""))
    write(root, {".gitignore": rules})
    assert DiskTree(root).paths - {".gitignore"} == set(kept.split())


def test_a_nearer_gitignore_wins_and_an_ignored_file_can_be_read(root):
    write(root, {".gitignore": "*.toml", "a/.gitignore": "!b.toml", "a/b.toml": "", "audit.toml": "x"})
    tree = DiskTree(root)
    assert tree.paths == {".gitignore", "a/.gitignore", "a/b.toml"}
    assert tree.read("audit.toml") == b"x"


def test_only_regular_files_inside_the_root_are_served(root):
    write(root, {"a.py": "a", "../outside/b.py": "b"})
    links = {"in.py": "a.py", "out.py": "../outside/b.py", "away": "../outside", "loop": "loop", "self": "."}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    tree = DiskTree(root)
    assert tree.paths == {"a.py", "in.py"}
    assert tree.read("in.py") == b"a"
    for path in ("out.py", "away/b.py", "../outside/b.py", "loop", "pipe.py", "absent", "a\0"):
        assert tree.digest(path) == ""
        with pytest.raises(OSError):
            tree.read(path)


def test_git_lists_neither_deleted_nor_unwanted_untracked_files(tmp_path):
    write(tmp_path, {"kept.py": "", "gone.py": ""})
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    (tmp_path / "gone.py").unlink()
    write(tmp_path, {"new.py": "", "nested/n.py": ""})
    git(tmp_path / "nested", "init")
    assert DiskTree(tmp_path).paths == {"kept.py", "new.py", "nested/n.py"}
    assert DiskTree(tmp_path, tracked_only=True).paths == {"kept.py"}


def test_a_root_that_the_repository_around_it_ignores_is_walked(tmp_path):
    write(tmp_path, {".gitignore": "work", "work/a.py": ""})
    git(tmp_path, "init")
    assert DiskTree(tmp_path / "work").paths == {"a.py"}


def test_a_file_monitor_in_the_git_config_is_not_run(tmp_path):
    write(tmp_path, {"a.py": ""})
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "config", "core.fsmonitor", "touch ran #")
    assert DiskTree(tmp_path).paths == {"a.py"}
    assert not (tmp_path / "ran").exists()


def test_a_repository_is_walked_when_git_is_absent(tmp_path, monkeypatch):
    write(tmp_path, {"a.py": ""})
    git(tmp_path, "init")
    monkeypatch.setenv("PATH", "")
    assert DiskTree(tmp_path).paths == {"a.py"}


def test_the_bytes_read_are_those_that_were_hashed(tmp_path):
    write(tmp_path, {"a.py": "old"})
    tree = DiskTree(tmp_path)
    digest = tree.digest("a.py")
    write(tmp_path, {"a.py": "new"})
    assert tree.read("a.py") == b"old"
    assert MemoryTree({"a.py": b"old"}).digest("a.py") == digest != DiskTree(tmp_path).digest("a.py")


def test_a_large_file_is_cut_off_just_past_the_limit(tmp_path):
    write(tmp_path, {"big": "x" * (MAX_BYTES + 9)})
    assert len(DiskTree(tmp_path).read("big")) == MAX_BYTES + 1


def test_overlays_replace_add_and_delete():
    tree = OverlayTree(MemoryTree({"a": b"1", "b": b"2", "c": b"3"}), {"a": b"9", "b": None, "d": b""})
    assert tree.paths == {"a", "c", "d"}
    assert (tree.read("a"), tree.read("c"), tree.digest("b")) == (b"9", b"3", "")

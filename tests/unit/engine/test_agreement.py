"""After any series of changes, an engine that remembers gives the report of one that starts afresh.

The report on a change has every finding that the change adds to the report on the whole project.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from auditor.engine import tree, workers
from auditor.engine.pipeline import Engine
from auditor.index import units
from auditor.languages import language_of
from auditor.linker import Linker
from auditor.model.errors import AuditError
from auditor.model.report import Request

FIXTURES = Path(__file__).parents[3] / "fixtures"
SEEDS = range(int(os.environ.get("AUDIT_TEST_SEEDS", "1")))
STEPS = 24
SETTINGS = ['exclude = ["{}"]', 'helpers = ["{}"]', 'unit = ["{}"]', 'probes = ["{}"]', "require-claims = true", ""]


class Meddler:
    """Each public method makes one random change. None is likely to leave the project valid, nor needs to."""

    def __init__(self, root, language, seed):
        self.root = root
        self._random = random.Random(f"{language}{seed}")
        self._clean = FIXTURES / language / "clean"
        self._cases = sorted(
            case for case in (FIXTURES / language).glob("planted/*/*") if not (case / "before").exists()
        )
        shutil.copytree(self._clean, root, ignore=shutil.ignore_patterns("__pycache__", "target", "node_modules"))
        for _ in range(4):
            self.plant()

    def change(self):
        name = self._random.choice([name for name in vars(Meddler) if name[0] != "_" and name != "change"])
        getattr(self, name)()
        return name

    def _file(self, wanted=lambda path: True):
        files = sorted(path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return self._random.choice([path for path in files if wanted(path)] or files)

    def _source(self):
        return self._file(lambda path: language_of(path.name))

    def plant(self):
        shutil.copytree(self._random.choice(self._cases), self.root, dirs_exist_ok=True)

    def restore(self):
        shutil.copytree(self._clean, self.root, dirs_exist_ok=True)

    def delete(self):
        self._file().unlink()

    def empty(self):
        self._source().write_bytes(b"")

    def rename(self):
        file = self._source()
        file.rename(self._source().with_name(self._random.choice([file.name, f"other_{file.name}"])))

    def shadow(self):
        """A file named like another, or like a folder, in a place where an import may find it first."""
        model, beside = self._source(), self._source()
        name = self._random.choice([model.name, model.parent.name + model.suffix])
        beside.with_name(name).write_bytes(self._random.choice([b"", model.read_bytes()]))

    def drop_line(self):
        file = self._file()
        lines = file.read_bytes().splitlines(keepends=True) or [b""]
        del lines[self._random.randrange(len(lines))]
        file.write_bytes(b"".join(lines))

    def move_lines(self):
        file = self._random.choice([self._source(), self._file(lambda path: path.suffix == ".md")])
        file.write_bytes(b"\n" + file.read_bytes())

    def respell(self):
        """The size and the time of modification stay as they were."""
        file = self._file()
        data, status = file.read_bytes(), file.stat()
        word = self._random.choice(re.findall(rb"\w{3,}", data) or [b"word"])
        file.write_bytes(data.replace(word, word[:-1] + b"0"))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    def configure(self):
        path = self._source().relative_to(self.root).as_posix()
        (self.root / "audit.toml").write_text(self._random.choice(SETTINGS).format(path))


def outcome(engine, request):
    try:
        report = engine.run(request)
    except AuditError as error:
        return str(error)
    return report._replace(text_of=None, tests=list(report.tests))._asdict()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", ["python", "typescript", "go", "rust"])
def test_cold_warm_parallel_and_prefiltered_runs_agree(language, seed, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(workers, "_FILES_PER_WORKER", 1)
    monkeypatch.setattr(workers, "_FILES_PER_TASK", 1)
    monkeypatch.setattr(units, "_MOST_FILES_LISTED", 2)
    monkeypatch.setattr(tree, "_SETTLED_NS", 30_000_000)
    root = tmp_path / "project"
    meddler, lasting, changes = Meddler(root, language, seed), Engine(root, cache=False, jobs=1), []
    for step in range(STEPS):
        request = Request(allow_empty=True, select=("internal-import", "leftover-stub") if step % 6 == 5 else None)
        tree.stamps_of(root).clear()
        cold = outcome(Engine(root, cache=False, jobs=1), request)
        tree.stamps_of(root).clear()
        assert outcome(Engine(root, jobs=2 if step % 4 == 0 else 1), request) == cold, changes
        assert outcome(lasting, request) == cold, changes
        if step % 3 == 0:
            with monkeypatch.context() as unfiltered:
                unfiltered.setattr(Linker, "may_matter", lambda linker, path: linker.layout.may_hold_tests(path))
                assert outcome(Engine(root, cache=False, jobs=1), request) == cold, changes
        changes.append(meddler.change())
        if isinstance(cold, str):
            meddler.restore()


def git(root, *arguments):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *author, *arguments], cwd=root, check=True, capture_output=True)


def faults(engine, request):
    """The findings, or None if the audit cannot be done."""
    try:
        return {(each.place.path, each.fingerprint, each.severity) for each in engine.run(request).findings}
    except AuditError:
        return None


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", ["python", "typescript", "go", "rust"])
def test_the_report_on_a_change_misses_no_new_fault(language, seed, tmp_path):
    root = tmp_path / "project"
    meddler, engine, changes = Meddler(root, language, seed), Engine(root, cache=False, jobs=1), []
    git(root, "init")
    for _ in range(STEPS):
        if faults(engine, Request()) is None:
            (root / "audit.toml").unlink(missing_ok=True)
            meddler.restore()
        git(root, "add", "-A")
        git(root, "commit", "--allow-empty", "-m", "Base")
        git(root, "read-tree", "HEAD")  # Git forgets the files' times, by which it could miss `respell`.
        before = faults(engine, Request())
        changes.append(meddler.change())
        reported, now = faults(engine, Request(changed_since="HEAD")), faults(engine, Request())
        if before is not None:
            assert reported is None if now is None else now - before <= reported <= now, changes

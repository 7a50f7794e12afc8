"""The cache folder. An entry that is absent, damaged or from another version of the tool is a miss."""

from __future__ import annotations

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from auditor.engine.packing import pack, unpack
from auditor.model.errors import AuditError
from auditor.resources import data_folder

# The packages that cannot decide a stored result. Any other counts, so that a new one is never overlooked.
_FRONT_ENDS = ("adoption", "cli", "comparison", "history", "lsp", "mutation", "output", "report", "review")
_LIBRARIES = ("tree_sitter", "markdown_it", "pyyaml")
_DAY = 24 * 60 * 60
_LIFETIME = 30 * _DAY
_SWEPT = "swept"
_ENTRY, _ALIAS = ".entry", ".alias"


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._version = _tool_version()

    def load(self, key: bytes) -> Any:
        """What was stored under the key, or None."""
        return self._read(self._file(key, _ENTRY))

    def store(self, key: bytes, value: object) -> None:
        """Does nothing if the folder is full or read-only."""
        self._write(self._file(key, _ENTRY), value)

    def add_alias(self, alias: bytes, key: bytes) -> None:
        self._write(self._file(alias, _ALIAS), key)

    def load_by_alias(self, alias: bytes) -> Any:
        key = self._read(self._file(alias, _ALIAS))
        return self.load(key) if key else None

    def _read(self, path: Path) -> Any:
        try:
            with open(path, "rb") as file:
                seal, body = file.read(len(self._version) + 4), file.read()
            return unpack(body) if seal == self._seal(body) else None
        except Exception:  # Unpickling may raise nearly anything.
            return None

    def _write(self, path: Path, value: object) -> None:
        from auditor.engine.atomic import write_file

        body = pack(value)
        with suppress(AuditError):
            write_file(path, self._seal(body) + body, self._folder)

    def sweep(self) -> None:
        """Once a day, delete what has not been written for a month, with the drafts of killed runs."""
        now, mark = time.time(), self._folder / _SWEPT
        with suppress(OSError):
            if mark.exists() and now - mark.stat().st_mtime < _DAY:
                return
            mark.touch()
            for entry in list(os.scandir(self._folder)):
                if entry.name.endswith((_ENTRY, _ALIAS, ".tmp")) and now - entry.stat().st_mtime > _LIFETIME:
                    os.unlink(entry.path)

    def _file(self, key: bytes, suffix: str) -> Path:
        return self._folder / f"{sha256(key).hexdigest()[:40]}{suffix}"

    def _seal(self, body: bytes) -> bytes:
        return self._version + zlib.crc32(body).to_bytes(4)


def open_cache(root: Path) -> Cache | None:
    """The user's cache, or None if the audited project or another user could have planted results in it."""
    try:
        folder = Path(os.path.realpath(_user_caches() / "blackbox-auditor"))
        if folder.is_relative_to(os.path.realpath(root)):
            return None
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
            return None
        return Cache(folder)
    except (OSError, RuntimeError):  # RuntimeError means that there is no home folder.
        return None


def _user_caches() -> Path:
    given = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA", "")
    if os.path.isabs(given):
        return Path(given)
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")


@cache
def _tool_version() -> bytes:
    """A digest of all that decides a result, other than the project: our source, idioms, libraries and Python."""
    digest = sha256(sys.version.encode())
    package = os.path.dirname(os.path.dirname(__file__))
    for path in (*_sources(package, (*_FRONT_ENDS, "_data")), *_sources(os.path.join(data_folder("rules"), "idioms"))):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    # The names of their metadata folders give the libraries' versions far sooner than `importlib.metadata` does.
    for folder in (folder for folder in sys.path if folder.endswith("-packages")):
        with suppress(OSError):
            digest.update(repr(sorted(n for n in os.listdir(folder) if n.lower().startswith(_LIBRARIES))).encode())
    return digest.digest()


def _sources(folder: str, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    for name in sorted(os.listdir(folder)):
        if name.endswith((".py", ".toml")):
            yield f"{folder}/{name}"
        elif "." not in name and name not in ("__pycache__", *left_out):
            yield from _sources(f"{folder}/{name}")

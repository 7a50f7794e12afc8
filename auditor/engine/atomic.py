"""The one way to write a file: whole or not at all, and never over what the user would miss."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from auditor.model.errors import AuditError

_STREAM_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")
# The file may be written, though no other can take its place: its folder is locked, it is someone else's, or a mount.
_IRREPLACEABLE = (errno.EACCES, errno.EPERM, errno.EBUSY)


def write_file(file: Path, data: bytes, project: Path, *, before: bytes | None = None) -> bool:
    """Put the data where `writable_target` says. The file keeps its mode, its owner and the links to it.

    With `before`, a file that no longer holds those bytes is left alone, and the answer is False. A file
    that does not exist holds none.
    """
    try:
        if _is_stream(file, project):
            with open(file, "ab") as stream:
                stream.write(data)
            return True
        target = writable_target(file, project)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            return _replace(target, data, before)
        except OSError as error:
            if error.errno not in _IRREPLACEABLE or not target.exists():
                raise
            return _overwrite(target, data, before)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written ({error.strerror})"
        raise AuditError(cause, "check the path, its permissions and free space", _shown(file, project)) from None


def writable_target(file: Path, project: Path) -> Path:
    """The real file behind a path. Raises `AuditError` if it is read-only, or if a link may not be followed.

    Anyone can commit a link, so one that lies in the `project` must lead to another file of the project.
    """
    target, name = Path(os.path.realpath(file)), _shown(file, project)
    if _has_link_in(file, project):
        if not target.is_relative_to(project):
            raise AuditError("a link leads it outside the root", "remove the link, or name the real file", name)
        if ".git" in target.relative_to(project).parts:
            raise AuditError("a link leads it into git's own files", "remove the link", name)
    # The superuser has access to everything, and only the mode tells what is not meant to change.
    if os.path.exists(target) and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise AuditError("it is read-only", "make it writable", name)
    return target


def _shown(file: Path, project: Path) -> str:
    return (file.relative_to(project) if file.is_relative_to(project) else file).as_posix()


def _has_link_in(file: Path, project: Path) -> bool:
    steps = (file.absolute(), *file.absolute().parents)
    return any(os.path.islink(step) and Path(os.path.realpath(step.parent)).is_relative_to(project) for step in steps)


def _is_stream(file: Path, project: Path) -> bool:
    """Whether the path is a pipe or a device such as `/dev/stdout`, even one that the shell redirects to a file."""
    if not os.path.exists(file) or _has_link_in(file, project):
        return False
    return str(file.parent) in _STREAM_FOLDERS or not os.path.isfile(file)


def _holds(target: Path, before: bytes | None) -> bool:
    return before is None or before == (target.read_bytes() if target.exists() else b"")


def _replace(target: Path, data: bytes, before: bytes | None) -> bool:
    draft = target.with_name(f".audit-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                _copy_rights(target, draft)
            file.write(data)
        if not _holds(target, before):
            return False
        os.replace(draft, target)
        return True
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _copy_rights(target: Path, draft: Path) -> None:
    old, new = target.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        os.chown(draft, old.st_uid, old.st_gid)
    os.chmod(draft, stat.S_IMODE(old.st_mode))


def _overwrite(target: Path, data: bytes, before: bytes | None) -> bool:
    """Write in place, and put the old bytes back if that fails."""
    old = target.read_bytes()
    if before not in (None, old):
        return False
    try:
        _put(target, data)
    except BaseException:
        _put(target, old)
        raise
    return True


def _put(target: Path, data: bytes) -> None:
    # Cutting the file only afterwards keeps the room that its old bytes had.
    with open(target, "r+b") as file:
        file.write(data)
        file.truncate()

"""Sharing work among forked processes, which start with all that this one has loaded.

`ProcessPoolExecutor` will not do: its workers wait for ever once their parent is killed, as by an editor or a hook's
time limit, and before Python 3.14 it cannot end busy ones on Ctrl-C.
"""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn, TypeVar

from auditor.model.errors import AuditError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Task = TypeVar("Task")
Result = TypeVar("Result")

# A worker has to load the product for itself, which less than this does not repay.
_FILES_PER_WORKER = 16
_BYTES_PER_WORKER = 128 * 1024
_FILES_PER_TASK = 8
_BYTES_PER_TASK = 32 * 1024


def plan(sizes: Mapping[str, int], jobs: int | None) -> tuple[list[list[str]], int]:
    """Divide files into tasks, and say how many processes they are worth.

    Neighbours stay together, since they use the same support. Large files go first, so that none is left to run alone.
    """
    large = sorted([path for path in sizes if sizes[path] >= _BYTES_PER_TASK], key=lambda path: -sizes[path])
    tasks, room = [[path] for path in large], 0
    for path, size in sizes.items():
        if size < _BYTES_PER_TASK:
            if size >= room or len(tasks[-1]) == _FILES_PER_TASK:
                tasks.append([])
                room = _BYTES_PER_TASK
            tasks[-1].append(path)
            room -= size
    worth = max(len(sizes) // _FILES_PER_WORKER, sum(sizes.values()) // _BYTES_PER_WORKER)
    return tasks, min(jobs or usable_cores(), worth, len(tasks))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def share(work: Callable[[Task], Result], tasks: Sequence[Task], processes: int) -> Iterator[Iterator[Result]]:
    """The result of each task, as they are done. Where no process can be started, this one does the work."""
    workers: dict[Connection, int] = {}
    try:
        if processes > 1 and _can_fork():
            with suppress(OSError):
                for _ in range(processes):
                    _start(work, tasks, workers)
        yield _deal(list(workers), len(tasks)) if workers else map(work, tasks)
    finally:
        for line, pid in workers.items():
            line.close()
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _can_fork() -> bool:
    import threading

    return hasattr(os, "fork") and threading.active_count() == 1


def _start(work: Callable[[Task], Result], tasks: Sequence[Task], workers: dict[Connection, int]) -> None:
    from multiprocessing.connection import Pipe

    ours, theirs = Pipe()
    # Ctrl-C is for the parent alone, which then ends its workers.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        pid = os.fork()
        if pid == 0:
            _serve(work, tasks, theirs, [ours, *workers])
        workers[ours] = pid
    finally:
        theirs.close()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(
    work: Callable[[Task], Result], tasks: Sequence[Task], line: Connection, others: list[Connection]
) -> NoReturn:
    """A worker's whole life. With the parent's ends closed here, it sees its line end if the parent is killed."""
    try:
        for other in others:
            other.close()
        while True:
            task = tasks[line.recv()]
            try:
                line.send(work(task))
            except Exception as error:
                import traceback

                error.add_note(traceback.format_exc())
                line.send(error)
    finally:
        os._exit(0)


def _deal(lines: list[Connection], count: int) -> Iterator[Result]:
    from multiprocessing.connection import wait

    waiting = list(reversed(range(count)))
    idle = lines
    busy: list[Connection] = []
    while waiting or busy:
        try:
            while idle and waiting:
                busy.append(idle.pop())
                busy[-1].send(waiting.pop())
            line = next(line for ready in wait(busy) for line in busy if line is ready)
            result = line.recv()
        except (EOFError, OSError):
            remedy = "it may have run out of memory: run again, with `--jobs 1` if it recurs"
            raise AuditError("a worker process died before it had audited its files", remedy) from None
        if isinstance(result, Exception):
            raise result
        busy.remove(line)
        idle.append(line)
        yield result

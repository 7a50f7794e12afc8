"""Timing commands side by side, and refusing a time of one that did not do its job."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from threading import Thread
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.5


class Job(NamedTuple):
    """`proof` is a pattern that the output must hold. `before` prepares each run, and is not timed."""

    label: str
    command: Sequence[object]
    folder: Path
    proof: str
    before: Callable[[], object] | None = None
    stdin: str = ""


class Figure(NamedTuple):
    label: str
    seconds: float
    runs: int
    megabytes: float = 0


def once(job: Job) -> Figure:
    """Memory is sampled over the process and its children, with shared pages counted once."""
    if job.before:
        job.before()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as given:
        given.write(job.stdin.encode())
        given.seek(0)
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, job.command)), cwd=job.folder, stdin=given, stdout=output, stderr=output
        )
        # `wait(timeout)` polls, which would add up to 50 ms to a time.
        waiter = Thread(target=process.wait)
        waiter.start()
        while waiter.is_alive():
            waiter.join(_SAMPLE_SECONDS)
            peak = max(peak, _memory(process.pid) if waiter.is_alive() else 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        said = output.read().decode(errors="replace")
    if not re.search(job.proof, said) or process.returncode < 0:
        raise SystemExit(f"{job.label} ended with {process.returncode}, without `{job.proof}`:\n{said[-2000:]}")
    return Figure(job.label, seconds, 1, peak / 2**20)


def side_by_side(jobs: Sequence[Job], rounds: int, patience: float) -> list[Figure]:
    """The median of each job. They take turns, and one stops repeating once it has used `patience` seconds."""
    taken: list[list[Figure]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, figures in zip(jobs, taken, strict=True):
            if sum(figure.seconds for figure in figures) < patience:
                figures.append(once(job))
    return [
        Figure(job.label, median(f.seconds for f in figures), len(figures), max(f.megabytes for f in figures))
        for job, figures in zip(jobs, taken, strict=True)
    ]


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.rss)
    return total

"""Keeping the cycle collector off the objects that a run goes on using."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def make_all_old() -> None:
    """Move every object to the oldest generation at once, which spares the next collection a walk of them all."""
    gc.freeze()
    gc.unfreeze()


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the collector, which would spend half of a run walking facts that are still in use."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        make_all_old()
        if was_enabled:
            gc.enable()

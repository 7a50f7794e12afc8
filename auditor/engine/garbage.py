"""Keeping the cycle collector off the objects that a run goes on using."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def make_all_old() -> None:
    """This costs nothing, where the next collection would have walked every object to age it."""
    gc.freeze()
    gc.unfreeze()


@contextmanager
def without_collection() -> Iterator[None]:
    """Left to itself, the collector spends half of a run walking facts that are still in use."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        make_all_old()
        if was_enabled:
            gc.enable()

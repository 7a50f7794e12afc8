"""Finds tests and works out what each of them does. `Linker` is the only door, and all that comes out is plain data."""

from auditor.linker.link import Linker

__all__ = ["Linker"]

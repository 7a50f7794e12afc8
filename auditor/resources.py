"""Where the shipped data lies."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parent


def data_folder(name: Literal["rules", "fixtures"]) -> Path:
    """A wheel holds the folder inside the package. A checkout, installed as editable, holds it beside it."""
    shipped = _PACKAGE / "_data" / name
    return shipped if shipped.is_dir() else _PACKAGE.parent / name

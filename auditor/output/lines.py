"""The lines of the audited files, as places count them."""

from collections.abc import Callable


class Lines:
    """Splits each file once. A form feed or a Unicode separator ends no line, unlike in `str.splitlines`."""

    def __init__(self, text_of: Callable[[str], str]) -> None:
        self._text_of = text_of
        self._files: dict[str, list[str]] = {}

    def at(self, path: str, number: int) -> str:
        """The line without its ending, or "" if there is none."""
        if path not in self._files:
            text = self._text_of(path)
            self._files[path] = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
        lines = self._files[path]
        return lines[number - 1] if 0 < number <= len(lines) else ""

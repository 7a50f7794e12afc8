"""The lines of the audited files, as places count them."""

from collections.abc import Callable


class Lines:
    """Splits each file only as far as is needed. Unlike in `str.splitlines`, a form feed ends no line."""

    def __init__(self, text_of: Callable[[str], str]) -> None:
        self._text_of = text_of
        self._files: dict[str, list[str]] = {}

    def at(self, path: str, number: int) -> str:
        """The line without its ending, or "" if there is none."""
        if path not in self._files:
            text = self._text_of(path)
            self._files[path] = [text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text]
        lines = self._files[path]
        if number >= len(lines):  # The last item holds the rest of the text.
            lines[-1:] = lines[-1].split("\n", max(number, len(lines)))
        return lines[number - 1] if 0 < number <= len(lines) else ""

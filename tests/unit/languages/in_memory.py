"""A project that is only in memory, as a resolver sees it."""

import json
import posixpath


class Memory:
    """A file that is not given as text is written as JSON."""

    def __init__(self, language, files):
        self._language = language
        self._texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
        self.paths = self._texts.keys()
        self.notes = []

    def text(self, path):
        return self._texts.get(path, "")

    own_text = text

    def facts(self, path):
        return self._language.extract(self.text(path).encode(), posixpath.splitext(path)[1])

    def note(self, message):
        self.notes.append(message)


def resolver_of(language, files):
    return language.resolver(Memory(language, files))

"""Which test files a change can affect, decided from their text and the resolvers. Nothing is linked.

An answer of None stands for all of them. It is given wherever a narrower one could miss a file.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property
from string import ascii_lowercase, digits

from auditor import languages
from auditor.documents.ids import ID
from auditor.index.mentions import has_word
from auditor.model.documents import Claim
from auditor.project.layout import Layout

# Each file that is followed costs a scan of the project. Beyond this many, linking all is no slower.
_MOST_FOLLOWED = 150


class Dependents:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._project = layout.project
        self._known: dict[str, set[str]] = {}

    @cached_property
    def candidates(self) -> Sequence[str]:
        """The files that may hold tests. A caller that already has the list may assign it."""
        return list(filter(self._layout.may_hold_tests, self._project.code))

    def of(self, paths: Iterable[str]) -> set[str] | None:
        """These files, and all that import them, share their module or get support from them, to any depth."""
        found = set(paths)
        pending = sorted(found)
        for path in pending:
            if len(pending) > _MOST_FOLLOWED or self._concerns_all(path):
                return None
            if path not in self._known:
                self._known[path] = set(self._users(path))
            fresh = self._known[path] - found
            found |= fresh
            pending += sorted(fresh)
        # Looking for users has the resolvers read the manifests, whatever those are called.
        return None if any(path not in self._project.code for path in found & self._project.resolver_reads) else found

    def citing(self, claims: Collection[Claim]) -> set[str]:
        """The files that may cite one of the claims: those that hold an id's words and a number, in any spelling."""
        spellings = {
            "[-_ ]?".join(re.findall(r"[^\W\d_]+|\d+", claim.id.rstrip(ascii_lowercase).rstrip(digits)))
            for claim in claims
        }
        spelt = re.compile("|".join(rf"{words}[-_ ]?\d" for words in sorted(spellings)).encode(), re.IGNORECASE)
        whole = [claim.id.encode() for claim in claims if not re.fullmatch(ID, claim.id)]
        files = [path for path in self._project.code if claims and self._is_test_side(path)]
        texts = ((path, self._project.source(path).data) for path in files)
        return {path for path, data in texts if spelt.search(data) or any(name in data for name in whole)}

    def spelling(self, names: Collection[str]) -> set[str]:
        """The test-side files that hold one of some names as a whole word."""
        words = [name.encode("utf-8", "replace") for name in names]
        files = [path for path in self._project.code if words and self._is_test_side(path)]
        return {path for path in files if any(has_word(self._project.source(path).data, word) for word in words)}

    def is_manifest(self, path: str) -> bool:
        """A source file is one only for its own language."""
        name, own = posixpath.basename(path), languages.language_of(path)
        spoken = [own] if own else self._project.languages
        return any(fnmatch(name, pattern) for language in spoken for pattern in languages.load(language).manifests)

    def _is_test_side(self, path: str) -> bool:
        return self._layout.may_hold_tests(path) or not self._layout.is_product(path)

    def _concerns_all(self, path: str) -> bool:
        """Whether a change to a file may affect every test, as a product file may through a handler's exports."""
        if self.is_manifest(path):
            return True
        if path not in self._project.code:
            # A manifest may extend a file of its own kind.
            alike = (other for other in self._project.tree.paths if other.endswith(posixpath.splitext(path)[1] or "/"))
            return bool(self._holding(posixpath.basename(path), list(filter(self.is_manifest, alike))))
        is_stand_in = self._layout.role(path) == "support" and path not in self._supported
        return self._layout.is_product(path) or is_stand_in

    @cached_property
    def _supported(self) -> dict[str, list[str]]:
        """For each file that applies to others without an import, those others."""
        users: dict[str, list[str]] = {}
        for path in self.candidates:
            resolver = self._project.resolver_for(path)
            supports = (*resolver.ambient(path), *resolver.companions(path), *resolver.implementers(path))
            for support in (*supports, *resolver.silencers(path)):
                users.setdefault(support, []).append(path)
        return users

    def _users(self, path: str) -> Iterator[str]:
        project = self._project
        yield from self._supported.get(path, ())
        if path in project.tree.paths and self._layout.role(path) != "test":
            # Tests in any language may start a script, or read a file, by its name.
            yield from filter(self._is_test_side, self._holding(posixpath.basename(path), list(project.code)))
        if path not in project.code:
            return
        language, module = languages.load(project.code[path]), project.resolver_for(path).module_of(path)
        if language.private_to_package:  # The two packages of a folder's tests are one program.
            yield from (other for other in self.candidates if posixpath.dirname(other) == posixpath.dirname(path))
            if self._layout.role(path) == "test":  # Nothing else is built with it.
                return
        yield from module.files
        folder, name = posixpath.split(posixpath.splitext(path)[0])
        if name in language.folder_files or module.key == folder:
            if name in language.folder_files:
                yield from (other for other in project.code if other.startswith(f"{folder}/"))
            folder, name = posixpath.split(folder)
        for other in [other for other, its in project.code.items() if its == language.name]:
            data = project.source(other).data
            for specifier in language.specifiers(data, name.encode("utf-8", "replace")):
                if self._may_lead_to(path, other, specifier, folder):
                    yield other
                    break

    def _may_lead_to(self, path: str, importer: str, specifier: str | None, folder: str) -> bool:
        """Whether an import may resolve to `path`. A computed one may if the importer is near or spells its name."""
        if specifier is None:
            near = f"{posixpath.dirname(importer)}/".startswith(f"{folder}/".lstrip("/"))
            name = posixpath.splitext(posixpath.basename(path))[0]
            words = {posixpath.basename(folder), *([name] if folder == posixpath.dirname(path) else [])}
            return near or all(self._holding(word, [importer]) for word in words)
        module = self._project.resolver_for(importer).resolve(importer, specifier).module
        return module is not None and path in module.files

    def _holding(self, word: str, paths: Sequence[str]) -> list[str]:
        needle = word.encode("utf-8", "replace")
        return [path for path in paths if needle in self._project.source(path).data]

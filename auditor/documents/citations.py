"""Which claims a test cites, by its comments, marks, options and names."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from auditor.documents.ids import ID, is_standard, level_named, level_tagged, spec_name
from auditor.documents.markdown import blank_code
from auditor.model.documents import Citation, Cited, Claim, Level
from auditor.model.facts import Assign, Class, Comment, Const, FileFacts, Function, Import, Node, walk
from auditor.model.findings import Place
from auditor.model.text import Source

_REFERENCE = rf"(?:(?P<spec>[\w./-]{{1,200}})#)?(?P<id>{ID})"
_WORTH_READING = re.compile(r"-\d|\[[^\]]{0,30}(?:unit|integration)|spec:|no documented entry", re.IGNORECASE)
_LEAD = re.compile(r"\b(?:(?P<plain>Tests)|tests|Test|TESTS):?[ \t]+(?:(?:claims?|rules?):? )?")
_ITEM = re.compile(rf"[`*]{{0,2}}{_REFERENCE}[`*]{{0,2}}")
_BETWEEN = re.compile(
    r"(?: ?(?:\[[^\[\]\n]{1,40}\]|\([^()\n]{1,60}\))){0,3}"
    r"(?:(?P<range> ?(?:\.{2,3}|\u2026|\u2013) ?| (?:through|thru|to) |-)|(?:,? (?:and|&)|[ ]?[,/+])[\s*#/]{0,40}| )"
)
_COMMENT_OPENER = re.compile(r"[\s#/*!]*")
_IN_TITLE = re.compile(rf"(?<![\w-]){_REFERENCE}")
_SPEC = re.compile(r"\bspec:[ \t]*[`\"'<]?([^\r\n`\"'<>]{1,300}?\.(?:md|ya?ml|json|toml)\b|[\w./-]+)", re.IGNORECASE)
_UNDOCUMENTED = re.compile(r"no documented entry ?point", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:[a-z](?![a-z]))?")
_DIGIT = re.compile(r"\d")
_NUMBERED = re.compile(r"(.*-)(\d{1,8})[a-z]?")
_MAX_ID_WORDS = 8


_NOTHING = Cited()


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


class ClaimIndex:
    def __init__(self, claims: Sequence[Claim]) -> None:
        self._by_id: dict[str, tuple[Claim, ...]] = {}
        for claim in claims:
            self._by_id[claim.id] = (*self._by_id.get(claim.id, ()), claim)
        # `A11Y` and `a11y` fall into different words.
        self._by_words = {_words(spelling): name for name in self._by_id for spelling in (name.lower(), name)}

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def __contains__(self, name: str) -> bool:
        return name in self._by_id

    def find(self, citation: Citation) -> tuple[Claim, ...]:
        """The claims that a citation may mean: none if it is unknown, several if it is ambiguous."""
        claims = self._by_id.get(citation.id, ())
        if citation.spec is None:
            return claims
        wanted = [part for part in citation.spec.replace("\\", "/").lower().split("/") if part not in ("", ".", "..")]
        # The more of the path agrees the better, so `a/spec.md` and `b/spec.md` can be told apart.
        scores = [_agreement(wanted, claim.place.path.lower().split("/")) for claim in claims]
        return tuple(claim for claim, score in zip(claims, scores, strict=True) if score and score == max(scores))

    def between(self, first: str, last: str) -> list[str]:
        """The registered ids strictly inside a range. A gap in the numbering is no fault of the citation."""
        low, high = _NUMBERED.fullmatch(first), _NUMBERED.fullmatch(last)
        if not low or not high or low[1] != high[1]:
            return []
        numbered = (match for match in map(_NUMBERED.fullmatch, self._by_id) if match and match[1] == low[1])
        keys = sorted((int(match[2]), match[0]) for match in numbered)
        return [name for number, name in keys if (int(low[2]), first) < (number, name) < (int(high[2]), last)]

    def spelt_in(self, name: str) -> Iterator[str]:
        """The registered ids in an identifier such as `test_r003_total` or `TestR003Total`."""
        words = _words(name)
        for end, word in enumerate(words, 1):
            if word[0].isdigit():
                runs = (words[start:end] for start in range(max(0, end - _MAX_ID_WORDS), end - 1))
                if found := next(filter(None, map(self._by_words.get, runs)), None):
                    yield found


def _agreement(wanted: list[str], path: list[str]) -> int:
    """How well a spec's name or path fits a file: 0 for not at all."""
    if not wanted:
        return 0
    if wanted[-1] not in (path[-1], spec_name(path[-1])):
        return int(path[-2:-1] == wanted[-1:])  # In `checkout/spec.md` the folder is the name.
    count = 1
    while count < min(len(wanted), len(path)) and wanted[-count - 1] == path[-count - 1]:
        count += 1
    return 2 * count + (count == len(wanted) == len(path) > 1)


class _Said(NamedTuple):
    """What some comments say. `specs` are the files that their `Spec:` lines name."""

    citations: tuple[Citation, ...] = ()
    specs: tuple[str, ...] = ()
    tagged: Level | None = None
    undocumented: Place | None = None


class FileCitations:
    """The citations of one file. `first_test` is the offset at which its first test or group starts."""

    def __init__(self, index: ClaimIndex, source: Source, facts: FileFacts, first_test: int) -> None:
        self._index = index
        self._source = source
        self._facts = facts
        self._first_test = first_test
        self._silent = not any(_WORTH_READING.search(comment.text) for comment in facts.comments)
        self._comments = [] if self._silent else sorted(facts.comments, key=lambda comment: comment.start)
        self._starts = [comment.start for comment in self._comments]
        self._groups: dict[tuple[int, int], _Said] = {}

    def of_test(
        self,
        extents: Sequence[tuple[int, int]],
        titles: Sequence[tuple[str, Place]],
        explicit: Sequence[tuple[str, Place]],
        unused: Sequence[tuple[int, int]] = (),
    ) -> Cited:
        """`extents` and `titles` are those of the test, then of the groups around it from the inside out.

        The comments on and in its `unused` parts say nothing of it.
        """
        named = [citation for title in titles for citation in self._in_title(*title)] if self._index else []
        title_tags = [level_tagged(title) for title, _ in titles]
        if self._silent and not named and not explicit and not any(title_tags):
            return _NOTHING
        layers = [self._of_test(*extents[0], unused), *map(self._of_group, extents[1:])] if extents else []
        head, mentioned = self._head
        marked = [
            Citation(text.rpartition("#")[2].strip(), text.rpartition("#")[0] or None, at) for text, at in explicit
        ]
        written = [*marked, *(citation for said in (*layers, head) for citation in said.citations)]
        written_ids = {citation.id for citation in written}
        citations: dict[tuple[str, str | None], Citation] = {}
        for citation in (*written, *(citation for citation in named if citation.id not in written_ids)):
            picked = self._picked(citation, layers)
            citations.setdefault((picked.id, picked.spec), picked)
        comment_tags = [said.tagged for said in layers]
        depths = range(max(len(comment_tags), len(title_tags)))
        tags = (level_named(filter(None, comment_tags[at : at + 1] + title_tags[at : at + 1])) for at in depths)
        return Cited(
            tuple(citations.values()),
            mentioned,
            next(filter(None, tags), head.tagged),
            next((said.undocumented for said in layers if said.undocumented), head.undocumented),
        )

    def _picked(self, citation: Citation, layers: Sequence[_Said] = ()) -> Citation:
        """With the spec that the nearest `Spec:` comment names, where that one has the id."""
        if citation.spec is None and not self._silent:
            for specs in (*(said.specs for said in layers), self._file_specs):
                options = {self._index.find(citation._replace(spec=spec)): spec for spec in specs}
                options.pop((), None)
                if len(options) == 1:
                    return citation._replace(spec=options.popitem()[1])
        return citation

    def _in_title(self, title: str, place: Place) -> Iterator[Citation]:
        if _DIGIT.search(title):
            for match in _IN_TITLE.finditer(title):
                if match["id"] in self._index:
                    yield Citation(match["id"], match["spec"], place)
            for word in _IN_TITLE.sub(" ", title).split():
                yield from (Citation(name, None, place) for name in self._index.spelt_in(word))

    @cached_property
    def _file_specs(self) -> tuple[str, ...]:
        return tuple(spec for comment in self._comments for spec in _SPEC.findall(comment.text))

    @cached_property
    def _head(self) -> tuple[_Said, tuple[Citation, ...]]:
        """What the head of the file says of every test, and the claims that it only lists."""
        if self._silent:
            return _Said(), ()
        code = min((node.start for node in self._facts.body if not _is_preamble(node)), default=self._first_test)
        above = self._above(self._first_test)
        end = min(code, above[0].start if above else self._first_test)
        said = self._read(self._within(0, end))
        if len({citation.id for citation in said.citations}) > 1:
            return said._replace(citations=(), tagged=None), tuple(map(self._picked, said.citations))
        return said, ()

    @cached_property
    def _classes(self) -> dict[int, Class]:
        return {node.end: node for node in walk(*self._facts.body) if isinstance(node, Class)}

    def _within(self, start: int, end: int) -> list[Comment]:
        return self._comments[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _above(self, start: int) -> list[Comment]:
        """The comments that stand on the lines right above an offset, with no blank line between."""
        last = first = bisect_left(self._starts, start)
        while first:
            comment = self._comments[first - 1]
            if comment.docstring or not comment.alone or self._gap(comment, start) > 1:
                break
            if self._source.data[comment.end : self._source.starts[self._source.line(start) - 1]].strip():
                break
            first, start = first - 1, comment.start
        return self._comments[first:last]

    def _gap(self, comment: Comment, offset: int) -> int:
        return self._source.line(offset) - self._source.line(comment.end - 1)

    def _of_test(self, start: int, end: int, unused: Sequence[tuple[int, int]]) -> _Said:
        if self._silent:
            return _Said()
        after = self._comments[bisect_left(self._starts, end) :][:1]
        trailing = [comment for comment in after if self._source.line(comment.start) == self._source.line(end - 1)]
        foreign = [comment for part in unused for comment in (*self._above(part[0]), *self._within(*part))]
        own = [*self._above(start), *self._within(start, end), *trailing]
        return self._read([comment for comment in own if comment not in foreign])

    def _of_group(self, extent: tuple[int, int]) -> _Said:
        if extent not in self._groups:
            start, end = extent
            inside = self._within(start, end)
            declared = self._classes.get(end) if inside else None
            header = declared.name.end if declared and declared.name else start
            own = [comment for comment in inside if self._source.line(comment.start) <= self._source.line(header)]
            if declared:
                members = min(
                    (node.start for node in declared.body if isinstance(node, (Function, Class))), default=end
                )
                own += [comment for comment in inside if comment.docstring and comment.start < members]
            self._groups[extent] = self._read([*self._above(start), *own, *self._opening(inside[len(own) :], header)])
        return self._groups[extent]

    def _opening(self, comments: list[Comment], header: int) -> list[Comment]:
        """The comments that open a group's body, if a blank line sets them apart from its first test."""
        line = self._source.line(header)
        for count, comment in enumerate(comments, 1):
            if not comment.alone or self._source.line(comment.start) != line + 1:
                break
            line = self._source.line(comment.end - 1)
            following = self._source.starts[line : line + 2]
            if len(following) == 2 and not self._source.text(*following).strip():
                return comments[:count]
        return []

    def _read(self, comments: Sequence[Comment]) -> _Said:
        citations: list[Citation] = []
        specs: list[str] = []
        tags: list[Level | None] = []
        undocumented = None
        wraps = False
        for comment in comments:
            text = comment.text
            if not _WORTH_READING.search(text):
                wraps = False
                continue
            leads = [(lead.end(), bool(lead["plain"])) for lead in _LEAD.finditer(text)]
            if wraps and (opener := _COMMENT_OPENER.match(text)):
                leads.insert(0, (opener.end(), True))
            wraps = False
            for position, is_plain in leads:
                found, end = self._list_at(comment, position)
                # Only the documented wording can cite an unknown id: "this tests JIRA-12" is a remark.
                citations += [c for c in found if c.id in self._index or (is_plain and not is_standard(c.id))]
                wraps = bool(found) and end >= len(text.rstrip())
            specs += _SPEC.findall(text)
            tags.append(level_tagged(blank_code(text)))
            if undocumented is None and (remark := _UNDOCUMENTED.search(text)):
                undocumented = self._place(comment, *remark.span())
        return _Said(tuple(citations), tuple(specs), level_named(filter(None, tags)), undocumented)

    def _list_at(self, comment: Comment, position: int) -> tuple[list[Citation], int]:
        """The ids and ranges listed from a position on, and where a last separator ends (else 0)."""
        found: list[Citation] = []
        in_range = False
        while item := _ITEM.match(comment.text, position):
            place = self._place(comment, item.start("spec" if item["spec"] else "id"), item.end("id"))
            citation = Citation(item["id"], item["spec"], place)
            if in_range:
                first = self._picked(found[-1])
                inner = (first._replace(id=name) for name in self._index.between(first.id, citation.id))
                citation = citation._replace(spec=citation.spec or found[-1].spec)
                found += filter(self._index.find, inner)
            found.append(citation)
            between = _BETWEEN.match(comment.text, item.end())
            if between is None:
                return found, 0
            position, in_range = between.end(), bool(between["range"])
        return found, position

    def _place(self, comment: Comment, start: int, end: int) -> Place:
        offset = comment.start + len(comment.text[:start].encode())
        return self._source.place(offset, offset + len(comment.text[start:end].encode()))


def _is_preamble(node: Node) -> bool:
    """An import in any spelling, or a bare string such as `"use strict"`."""
    if isinstance(node, Assign) and node.value and not isinstance(node.value, (Function, Class)):
        return any(isinstance(part, Import) for part in walk(node.value))
    return isinstance(node, (Import, Const))

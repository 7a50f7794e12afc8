"""The claims of a Markdown spec, written as list items, headings or table rows."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from auditor.documents import markdown
from auditor.documents.ids import ID, TAG, is_standard, level_named, level_of_approach, level_tagged, spec_name
from auditor.documents.reading import place_of
from auditor.model.documents import Claim, Clause, Level

_OPENING = re.compile(
    r"(?:\[[ xX]\]\s+|\d[\d.]{0,8}\s+|(?:Claim|Rule|Invariant|Requirement)\s+)?(?:<a [^<>]{0,200}>(?:</a>)?\s*)?"
    rf"(?P<open>[~*_`\[]{{0,5}})(?P<id>{ID})[~*_`\]]{{0,5}}"
)
_QUALIFIERS = re.compile(r"(?:[\s*_`:]{0,8}(?:\[[^\[\]]{1,80}\]|\([^()]{1,200}\)))*")
_SEPARATOR = re.compile(r"[\s*_`~]*(?:[:.\u2014\u2013]|--?\s)")
_MENTION = re.compile(
    rf"['\u2019]s|,|\.\.|[-/]\w|(?<=\])\(|\s*(?:[/&+\u2013-]|and|or|to|through|vs\.?)\s*[*_`]*{ID}"
    r"|\s+(?:is|was|are|were|has|had|and|covers|depends|applies|requires|says|needs|does|also|already|above|below)\b"
)
_LABEL = r"[*_]{0,2}(?P<name>%s)(?: \([^()]{1,80}\))?[*_]{0,2} ?:(?!:)[*_]{0,2}"
_FIELD = re.compile(
    r"[\s>]*(?:[-*+]\s+)?" + _LABEL % "entry|through|exit|test[ _-]approach|integration[ _-]contract|contract",
    re.IGNORECASE,
)
_LATER_FIELD = re.compile(
    r"(?:(?<=[.;:,|\u00b7\u2014]) |(?<=\*\*) | (?=\*\*))" + _LABEL % "Entry|Through|Exit|Test approach"
)
_NEXT_FIELD = re.compile(" " + _LABEL % "Entry|Through|Exit|Test approach")
_OTHER_FIELD = re.compile(r"\s*(?:\*\*[^*]{1,60}(?:\*\*:|:\*\*)|[A-Z][a-z]+(?: [a-z]+)?: )")
_CONTRACT_LINE = re.compile(r"[*_]*(?:(?:integration|test) )?contract[*_: ]*$", re.IGNORECASE)
_STANCE_LABEL = re.compile(r"\W*(?:must|may|can|not|never|no|real|mock|do)", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.{0,2000}?-->")
_TITLE_COLUMNS = ("title", "claim", "statement", "promise", "rule", "invariant", "requirement", "description")


@dataclass
class _Field:
    line: int
    parts: list[str]

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.parts).split())


@dataclass
class _Draft:
    """A claim being read. One that is not `certain` may be a mention, and yields to a later definition.

    `heading` is its tag (`h3`), and `depth` the number of list items around it.
    """

    id: str
    line: int
    certain: bool
    title: _Field
    level: Level | None
    heading: str = ""
    depth: int = 0
    withdrawn: bool = False
    fields: dict[str, _Field] = field(default_factory=dict)


def read_spec(text: str, path: str) -> list[Claim]:
    chosen: dict[str, _Draft] = {}
    for draft in _Reader().read(text):
        first = chosen.setdefault(draft.id, draft)
        if draft.certain and not first.certain:
            chosen[draft.id] = draft
    lines = text.split("\n")
    return [_claim(draft, path, lines) for draft in sorted(chosen.values(), key=lambda draft: draft.line)]


def _claim(draft: _Draft, path: str, lines: list[str]) -> Claim:
    title = draft.title.text
    closing = re.search(rf"(?:{TAG.pattern}[\s*_.]*){{1,3}}$", markdown.blank_code(title)[-150:])
    approach = draft.fields.get("test_approach")
    levels = (
        draft.level or (level_tagged(closing[0]) if closing else None),
        level_of_approach(approach.text) if approach else None,
    )
    title = TAG.sub(lambda tag: "" if level_tagged(tag[0]) else tag[0], title).replace("**", "").strip()
    claim = Claim(draft.id, spec_name(path), title, None, place_of(path, lines, draft.line, draft.id))
    if draft.withdrawn:
        return claim
    entry, through, outcome = (
        Clause(found.text, place_of(path, lines, found.line, found.parts[0].strip())) if found and found.text else None
        for found in map(draft.fields.get, ("entry", "through", "exit"))
    )
    return claim._replace(level=level_named(filter(None, levels)), entry=entry, through=through, exit=outcome)


def _definition(text: str, line: int, heading: str, is_item: bool) -> _Draft | None:
    """The claim that a block's first line defines, if it does. Its `title` holds the rest of that line."""
    opening = _OPENING.match(text)
    if opening is None or _MENTION.match(text, opening.end()):
        return None
    rest = text[opening.end() :]
    qualifiers = _QUALIFIERS.match(rest)
    cut = qualifiers.end() if qualifiers else 0
    level = level_tagged(rest[:cut]) or (level_tagged(markdown.blank_code(rest)) if heading else None)
    separator = _SEPARATOR.match(rest, cut)
    bold = "**" in opening["open"] or "__" in opening["open"]
    withdrawn = "~~" in opening["open"]
    certain = bool(level or heading or (is_item and separator))
    if not (certain or (is_item and (bold or level_tagged(rest)))) or (is_standard(opening["id"]) and not level):
        return None
    title = _Field(line, [rest[separator.end() if separator else cut :]])
    return _Draft(opening["id"], line, certain and not withdrawn, title, level, heading, withdrawn=withdrawn)


class _Reader:
    """Walks the blocks of a spec, and gives each field to the claim that it follows."""

    def __init__(self) -> None:
        self.drafts: list[_Draft] = []
        self.open: list[_Draft] = []
        self.depth = 0
        # The field that deeper bullets continue, its depth, and what separates them.
        self.parent: tuple[_Field, int, str] | None = None

    def read(self, text: str) -> list[_Draft]:
        tokens = markdown.parse(text)
        for index, token in enumerate(tokens):
            line = markdown.lines_of(token).start
            if token.type == "list_item_open":
                self.depth += 1
            elif token.type == "list_item_close":
                self._leave_item()
            elif token.type == "table_open":
                self._table(markdown.table_at(tokens, index))
            elif token.type == "code_block" and _FIELD.match(token.content):
                self._fields(token.content.split("\n"), line, None)
            elif token.type in ("heading_open", "paragraph_open"):
                lines = _COMMENT.sub("", tokens[index + 1].content).split("\n")
                # A paragraph with `---` right under it is a heading to Markdown, though not to its author.
                is_heading = token.type == "heading_open" and not any(map(_FIELD.match, lines))
                is_item = index > 0 and tokens[index - 1].type == "list_item_open"
                self._block(lines, line, token.tag if is_heading else "", is_item)
        return self.drafts

    def _leave_item(self) -> None:
        """A claim inside another ends with its item. One at the top stays open for fields set beside it."""
        while len(self.open) > 1 and self.open[-1].depth >= self.depth:
            self.open.pop()
        self.depth -= 1

    def _block(self, lines: list[str], line: int, heading: str, is_item: bool) -> None:
        draft = _definition(lines[0], line, heading, is_item)
        if heading:
            self.parent = None
            is_contract = _CONTRACT_LINE.match(lines[0])
            self.open = [
                outer for outer in self.open if "" < outer.heading < heading or (is_contract and not outer.heading)
            ]
        elif draft or not (_FIELD.match(lines[0]) or _OTHER_FIELD.match(lines[0]) or _CONTRACT_LINE.match(lines[0])):
            self.open = [outer for outer in self.open if outer.heading or self._is_inside(outer, is_item, draft)]
        if draft:
            draft.depth = self.depth
            self.drafts.append(draft)
            self.open.append(draft)
            self.parent = None
            self._fields([draft.title.parts.pop(), *lines[1:]], line, draft.title)
        elif self.parent and self.depth > self.parent[1] and not _FIELD.match(lines[0]):
            continued, _, separator = self.parent
            if continued.parts[-1].strip()[-1:] not in ("", ":"):
                continued.parts[-1] = continued.parts[-1].rstrip(" ;,") + separator
            continued.parts.append(" ".join(lines))
        else:
            self.parent = None
            self._fields(lines, line, None, is_item)

    def _is_inside(self, outer: _Draft, is_item: bool, draft: _Draft | None) -> bool:
        return self.depth > outer.depth or (self.depth == outer.depth and not is_item and not draft)

    def _fields(self, lines: list[str], first_line: int, current: _Field | None, is_item: bool = False) -> None:
        """Read a paragraph. `current` is the title or field that its first line continues."""
        if not self.open:
            return
        title, fields = self.open[-1].title, self.open[-1].fields
        for number, text in enumerate(lines, first_line):
            label = _FIELD.match(text)
            if not label and number > first_line and _OTHER_FIELD.match(text) and not _STANCE_LABEL.match(text):
                current = None
            masked = markdown.blank_code(text)
            position = 0
            while True:
                if label:
                    current, position = _Field(number, []), label.end()
                    fields.setdefault(markdown.field_name(label["name"]), current)
                in_contract = current is not None and current is not title
                label = (_NEXT_FIELD if in_contract else _LATER_FIELD).search(masked, position)
                if current:
                    part = text[position : label.start() if label else None]
                    current.parts.append(part.rstrip(" ;,|\u00b7") if label else part)
                if not label:
                    break
        if current and current is not title:
            announces = current.text.endswith(":")
            if is_item or announces or not current.text:
                self.parent = current, self.depth, "," if announces else ";"

    def _table(self, rows: list[markdown.Row]) -> None:
        """Rows define claims only beside a level, a contract or a statement: other tables refer to claims."""
        columns = [markdown.field_name(cell) for cell in rows[0].cells]
        titles = [name for name in columns[1:] if name in _TITLE_COLUMNS]
        if not ({"level", "test_approach", "entry"} & set(columns) or (titles and columns[0] == "id")):
            return
        for row in rows[1:]:
            cells = dict(zip(columns, row.cells, strict=False))
            opening = _OPENING.match(row.cells[0])
            if not opening or TAG.sub("", row.cells[0][opening.end() :]).strip() or is_standard(opening["id"]):
                continue
            title = _Field(row.line, [cells.get(titles[0], "") if titles else ""])
            level = level_tagged(row.cells[0]) or level_of_approach(cells.get("level", ""))
            fields = {name: _Field(row.line, [cell]) for name, cell in cells.items() if cell.strip("-\u2013\u2014")}
            self.drafts.append(_Draft(opening["id"], row.line, "entry" in fields, title, level, fields=fields))

"""Reading which components a contract wants real, and which it lets a test mock.

A statement is cut into items. An item takes its stance from its own words, else from a heading before it
("no mock of A, B"), else from a verdict after it ("A and B may be mocked"); with none it must be real.
Where the wording allows both readings the component is mockable, because only that one cannot block wrongly.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from auditor.documents.prose import CODE, DASH, HELD, NAME, NEGATION, SENTENCE_END, Prose, is_dotted, symbol_in
from auditor.model.documents import Components, ThroughTerms

_Stance = Literal["real", "mockable", "unnamed"]

_MOCK = (
    r"(?<![\w./-])(?:[Mm]ock(?:s|ed|ing|able)?|MOCK(?:S|ED)?|[Ss]tub(?:s|bed|bing)?|[Ff]ak(?:es?|ed|ing)|doubles?"
    r"|(?:monkey-?)?patch(?:ed|ing)?|replac(?:e|ed|ing)|substituted?|overridden|simulated|swapped|bypassed)(?![\w/-]|\.\w)"
)
_MOCK_WORD = re.compile(_MOCK)
_MOCK_LIST = re.compile(rf"({_MOCK})(?:(?:,? (?:or|and|nor) |, |/)(?:be )?{_MOCK}(?=$|[,;.:)/]| (?:or|and|nor|of)\b))+")
_STAND_IN = re.compile(rf"(?<=ed)(?: out)? (?:with|by) (?:(?!{DASH}| and | but )[^,;()])+")
_NEGATED = re.compile(NEGATION, re.IGNORECASE)
_REAL = re.compile(r"\b(?:real|actual|unmocked|live|genuine|exercised)\b", re.IGNORECASE)
_VERB = re.compile(r"\b(?:must|may|can|cannot|could|should|shall|will|is|are|stays?|remains?)\b", re.IGNORECASE)
_ELLIPSIS = re.compile(r"\b(?:must|may|can|should)(?: ?not|n't)?(?: be)?\W*$|\b(?:optional|allowed)\W*$", re.IGNORECASE)
_CLAUSE_END = re.compile(
    rf"{DASH}|(?<!\S)\(|\)(?<!\(\))|,? \b(?:but|while|whereas|although|though|with|so|because|(?=only |without ))\b",
    re.IGNORECASE,
)
_EXCEPT = re.compile(
    r"\b(?:except(?: for)?|apart from|other than|besides|(?<=thing )but|(?<=all )but)\b", re.IGNORECASE
)
_ITEM_END = re.compile(r",|->|=>|[\u2192+&>]| / |(?<=:) |\b(?:and|or|nor|then|through|via|into|plus)\b", re.IGNORECASE)
_PIECE = re.compile(rf"({CODE})|((?:[\w@.-]+/)+[\w.*:-]*[\w*/])|({NAME})")
_FILLER = re.compile(
    r"a|an|the|of|to|in|on|at|by|as|for|from|over|it|its|they|them|their|this|that|these|those|which|all|any|both|each"
    r"|every\w*|anything|else|others?|only|also|must|may|can|could|should|shall|will|be|been|is|are|stays?|remains?|do|does"
    r"|don|doesn|mustn|shouldn|isn|aren|t|s|not|no|none|never|nothing|neither|without|cannot|real|actual|unmocked|live|genuine"
    r"|exercised?|used?|uses|using|called|calls?|runs?|go|goes|pass|passes|requests?|tests?|out|allowed|optional|ok|fine"
    r"|class|module|function|method|components?|implementations?|instance|object|full|whole|entire|either|e|g|i|etc"
)


class _Item(NamedTuple):
    """`reach` says which of its neighbours share an item's own stance."""

    text: str
    stance: _Stance | None
    reach: Literal["before", "after", "none"]


def through_terms(through: str, outcome: str) -> ThroughTerms:
    """The components of Through, and those that Exit says not to mock."""
    found: dict[_Stance, list[Components]] = {"real": [], "mockable": [], "unnamed": []}
    for text, default in ((through, "real"), (outcome, "unnamed")):
        prose = Prose(text)
        masked = _STAND_IN.sub("", _MOCK_LIST.sub(r"\1", prose.text)) if _MOCK_WORD.search(prose.text) else prose.text
        for statement in re.split(SENTENCE_END, masked):
            for item, stance in _stances(statement, default == "real"):
                found[stance].append(_components(prose, item))
    mockable = _merged(found["mockable"], Components())
    return ThroughTerms(_merged(found["real"], mockable), mockable)


def _merged(parts: list[Components], without: Components) -> Components:
    taken = {*without.code, *without.capitalised}
    return Components(
        tuple(dict.fromkeys(term for part in parts for term in part.code if term not in taken)),
        tuple(dict.fromkeys(word for part in parts for word in part.capitalised if word not in taken)),
        tuple(dict.fromkeys(words for part in parts for words in part.phrases if words not in without.phrases)),
    )


def _stances(statement: str, is_through: bool) -> Iterator[tuple[str, _Stance]]:
    rule, *exceptions = _EXCEPT.split(statement, maxsplit=1)
    found = [pair for clause in _clauses(rule) for pair in _clause_stances(clause, is_through)]
    yield from found
    for exception in exceptions:
        if not _MOCK_WORD.search(statement) and not is_through:
            continue
        first, *others = _clauses(exception) or [""]
        stated = list(_clause_stances(first, is_through))
        # "All except A may be mocked" has its verdict after the exception; "no mocks except A" before it.
        verdicts = found if _MOCK_WORD.search(rule) or _REAL.search(rule) else stated
        opposite: _Stance = "real" if verdicts and verdicts[-1][1] == "mockable" else "mockable"
        yield from ((item, opposite) for item, _ in stated)
        yield from (pair for clause in others for pair in _clause_stances(clause, is_through))


def _clauses(statement: str) -> list[str]:
    """A remark such as "(not mocked)" stays with the item before it. One that names something stands alone."""
    clauses: list[str] = []
    for part in filter(str.strip, _CLAUSE_END.split(statement)):
        if clauses and not _names_something(part) and _item(part).stance:
            clauses[-1] += f" {part}"
        else:
            clauses.append(part)
    return clauses


def _names_something(text: str) -> bool:
    words = re.findall(r"[^\W\d]+", _MOCK_WORD.sub(" ", text).lower())
    return bool(HELD.search(text)) or not all(map(_FILLER.fullmatch, words))


def _item(text: str) -> _Item:
    negated = _NEGATED.search(text)
    mock = _MOCK_WORD.search(text) or _ELLIPSIS.search(text)
    marker = mock or _REAL.search(text)
    if marker is None:
        return _Item(text, "unnamed", "after") if negated else _Item(text, None, "none")
    stance: _Stance = "real" if bool(mock) == bool(negated) else "mockable"
    before, after = text[: marker.start()], text[marker.end() :]
    if mock and not negated and _REAL.search(before) and _names_something(after):
        return _Item(text, "unnamed", "none")  # "The real A talks to a fake B" holds both stances.
    if text.rstrip().endswith(":") or (_names_something(after) and not _names_something(before)):
        return _Item(text, stance, "after")
    return _Item(text, stance, "before" if _VERB.search(text) or not _names_something(before) else "none")


def _clause_stances(clause: str, is_through: bool) -> Iterator[tuple[str, _Stance]]:
    items = [_item(text) for text in _ITEM_END.split(clause) if text.strip()]
    if re.match(r"\s*(?:none|neither|no)\b", clause, re.IGNORECASE) and items and items[0].stance == "unnamed":
        # "None of A, B or C may be mocked": the negation at the start belongs to the verdict at the end.
        end = next((at for at, item in enumerate(items) if _MOCK_WORD.search(item.text)), -1)
        items[: end + 1] = [_Item(item.text, "real", "none") for item in items[: end + 1]]
    elif not is_through:
        items = [item if _MOCK_WORD.search(item.text) else _Item(item.text, None, "none") for item in items]
    verdicts: list[_Stance | None] = []
    for item in reversed(items):
        later = verdicts[-1] if verdicts else None
        verdicts.append(later if item.stance is None else item.stance if item.reach == "before" else None)
    heading: _Stance | None = None
    for item, verdict in zip(items, reversed(verdicts), strict=True):
        if item.stance:
            heading = item.stance if item.reach == "after" else None
            # In Exit, "no mock was called" and its like describe the outcome and name no component.
            yield (
                item.text,
                item.stance if is_through or not re.search(r"\b(?:called|calls)\b", item.text) else "unnamed",
            )
        elif not is_through:
            is_name = len(item.text.split()) <= 3 and not _VERB.search(item.text)
            yield item.text, heading if heading and is_name else "unnamed"
            heading = heading if is_name else None
        else:
            yield item.text, "mockable" if "mockable" in (heading, verdict) else verdict or heading or "real"


def _components(prose: Prose, item: str) -> Components:
    code: list[str] = []
    capitalised: list[str] = []
    words: list[str] = []
    has_plain_word = False
    quoted = re.sub("\ue002\\d+\ue003", lambda quote: prose.restore(quote[0]), item)
    for span, path, word in _PIECE.findall(_MOCK_WORD.sub(" ", quoted)):
        if span:
            written = prose.restore(span)
            code.append(symbol_in(written) or ("" if " " in written else written))
        elif path and (path.count("/") > 1 or "." in path or path.islower()):
            code.append(path)
        elif is_dotted(word):
            code.append(symbol_in(word) or "")
        else:
            for part in (path or word).split("/"):
                is_filler = _FILLER.fullmatch(part.lower())
                if part[:1].isupper() and not (is_filler and part.lower() not in ("request", "module", "object")):
                    capitalised.append(part)
                elif part and not is_filler:
                    has_plain_word = True
                if part and not is_filler:
                    words.append(part.lower())
    return Components(tuple(filter(None, code)), tuple(capitalised), (tuple(words),) if has_plain_word else ())

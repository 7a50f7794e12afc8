"""Reading which components a contract wants real, and which it lets a test mock.

A statement is cut into items. An item takes its stance from its own words, else from a heading before it
("no mock of A, B"), else from a verdict after it ("A and B may be mocked"); with none it must be real.
Where the wording allows both readings the component is mockable, because only that one cannot block wrongly.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from auditor.documents.prose import CODE, DASH, HELD, NAME, NEGATION, SENTENCE_END, UNREAD, Prose, is_dotted, symbol_in
from auditor.model.documents import Components, ThroughTerms

_Stance = Literal["real", "mockable", "unnamed"]

_MOCK = (
    r"(?<![\w./-])(?:[Mm]ock(?:s|ed|ing|able)?|MOCK(?:S|ED)?|[Ss]tub(?:s|bed|bing)?|[Ff]ak(?:es?|ed|ing)|doubles?"
    r"|(?:monkey-?)?patch(?:ed|ing)?|replac(?:e|ed|ing)|substituted?|overridden|simulated|swapped|bypassed)(?![\w/-]|\.\w)"
)
_MOCK_WORD = re.compile(_MOCK)
_MOCK_LIST = re.compile(rf"({_MOCK})(?:(?:,? (?:or|and|nor) |, |/)(?:be )?{_MOCK}(?=$|[,;.:)/]| (?:or|and|nor|of)\b))+")
_STAND_IN = re.compile(rf"(?<=ed)(?: out)? (?:with|by) (?:(?!{DASH}| and | but )[^,;()])+")
_NEGATED = re.compile(rf"{NEGATION}|\bavoid\b", re.IGNORECASE)
_FORBIDDEN = re.compile(
    r"\b(?:forbidden|prohibited|disallowed|banned|(?:not|never) (?:allowed|permitted))\b", re.IGNORECASE
)
_PERMITTED = re.compile(r"\b(?:may|can|is|are)(?: be)? $")
_NONE_OF = re.compile(r"\s*(?:none|neither|no|nothing)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"[;.] (?=(?:it|they|these|both) (?:may|can|is|are)\b)", re.IGNORECASE)
_BRACKETS = re.compile(r"(?<!\S)\(([^()]*)\)")
_REAL = re.compile(r"\b(?:real|actual|unmocked|live|genuine|exercised)\b", re.IGNORECASE)
_VERB = re.compile(r"\b(?:must|may|can|cannot|could|should|shall|will|is|are|stays?|remains?)\b", re.IGNORECASE)
_ELLIPSIS = re.compile(r"\b(?:must|may|can|should)(?: ?not|n't)?(?: be)?\W*$|\b(?:optional|allowed)\W*$", re.IGNORECASE)
_CLAUSE_END = re.compile(
    rf"{DASH}|,? (?:but|while|whereas|although|though|so|because|since"
    rf"|(?=only |without )|with(?![^,]*{_VERB.pattern}))\b",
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
    r"|avoid|forbidden|prohibited|disallowed|banned|permitted"
)
_NO_MOCKS = re.compile(
    rf"\b(?:no|without(?: any)?|zero)(?: internal| test)? (?=[a-z]+s\b|[a-z]+ing\b){_MOCK}(?! (?:of|for|on|in|w\w+)\b)"
    rf"|\bnothing(?: else| at all)?(?: is| gets| (?:may|can|must|should) be)? {_MOCK}"
    rf"|{_MOCK} nothing\b|(?:\bnot|\bnever|n't) {_MOCK} anything\b"
    r"|\b(?:everything(?: else)?|all(?: components)?)(?: is| are| stays?| (?:must|should) (?:be|stay))? real\b",
    re.IGNORECASE,
)
_WHOLE_PRODUCT = frozenset(
    {"stack", "app", "application", "system", "product", "end", "internal", "test", "zero", "anywhere", "gets"}
)


class _Item(NamedTuple):
    """`reach` says which of its neighbours share an item's own stance."""

    text: str
    stance: _Stance | None
    reach: Literal["before", "after", "none"]


def through_terms(through: str, outcome: str) -> ThroughTerms:
    """The components of Through, and those that Exit says not to mock."""
    found: dict[_Stance, list[Components]] = {"real": [], "mockable": [], "unnamed": []}
    no_mocks = False
    in_prose: list[str] = []
    for text, is_through in ((through, True), (outcome, False)):
        prose = Prose(text)
        if prose.is_cut and is_through:
            in_prose.append(UNREAD)
        masked = _STAND_IN.sub("", _MOCK_LIST.sub(r"\1", prose.text)) if _MOCK_WORD.search(prose.text) else prose.text
        for statement in re.split(SENTENCE_END, _PRONOUN.sub(", ", masked)):
            items = [(item, stance, _components(prose, item)) for item, stance in _stances(statement, is_through)]
            real = [(item, named) for item, stance, named in items if stance == "real"]
            # Beside a name, as in "`A`, no mocks", the words may be about that alone.
            is_general = not any(named.code or named.capitalised for _, named in real)
            is_general &= bool(_NO_MOCKS.search(statement) or (is_through and _allows_only(statement)))
            no_mocks |= is_general
            for item, stance, named in items:
                if is_general and stance == "real" and all(map(_WHOLE_PRODUCT.issuperset, named.phrases)):
                    continue
                found[stance].append(named)
                if stance == "real" and is_through and _is_prose(item, named):
                    in_prose.append(prose.as_written(item))
    mockable = _merged(found["mockable"], Components())
    return ThroughTerms(_merged(found["real"], mockable), mockable, no_mocks, tuple(dict.fromkeys(in_prose)))


def forbids_mocks(text: str) -> bool:
    return bool(_MOCK_WORD.search(text) and _NEGATED.search(text) and not re.search(r"\b(?:called|calls)\b", text))


def _allows_only(statement: str) -> bool:
    return re.fullmatch(rf"\s*[Oo]nly .* (?:may|can) be {_MOCK}\s*", statement) is not None


def _is_prose(item: str, named: Components) -> bool:
    """A word beside a name, as in "the `Ledger` service", only describes it."""
    return not named.code and not named.capitalised and bool(named.phrases or HELD.search(item))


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
    """A verdict that names nothing, as in "A and B - not mocked", goes with what stands before it."""
    clauses: list[str] = []
    asides: list[str] = []

    def unbracket(brackets: re.Match[str]) -> str:
        if not _has_stance(brackets[1]):
            return f", {brackets[1]}, "
        if not _names_something(brackets[1]):
            return brackets[0]
        asides.append(brackets[1])
        return " "

    for part in filter(str.strip, _CLAUSE_END.split(_BRACKETS.sub(unbracket, statement))):
        if _has_stance(part) and not _names_something(part):
            while clauses and not _has_stance(clauses[-1]):
                part = f"{clauses.pop()}, {part}"
        clauses.append(part)
    return clauses + asides


def _has_stance(text: str) -> bool:
    return bool(_MOCK_WORD.search(text) or _REAL.search(text) or _ELLIPSIS.search(text))


def _names_something(text: str) -> bool:
    words = re.findall(r"[^\W\d]+", _MOCK_WORD.sub(" ", text).lower())
    return bool(HELD.search(text)) or not all(map(_FILLER.fullmatch, words))


def _item(text: str) -> _Item:
    mock = _MOCK_WORD.search(text) or _ELLIPSIS.search(text)
    marker = mock or _REAL.search(text)
    if marker is None:
        return _Item(text, "unnamed", "after") if _NEGATED.search(text) else _Item(text, None, "none")
    before, after = text[: marker.start()], text[marker.end() :]
    # A negation elsewhere in the item, as in "may be mocked as it sends no mail", is about something else.
    negated = _NEGATED.search(before if _MOCK_WORD.search(text) or not mock else text) or _FORBIDDEN.search(text)
    if _PERMITTED.search(before) and not _NONE_OF.match(before):
        negated = None
    stance: _Stance = "real" if bool(mock) == bool(negated) else "mockable"
    if mock and not negated and _REAL.search(before) and _names_something(after):
        return _Item(text, "unnamed", "none")  # "The real A talks to a fake B" holds both stances.
    is_passive = re.search(r"\b(?:be|is|are) (?:not )?$", before)
    if text.rstrip().endswith(":") or (_names_something(after) and not _names_something(before) and not is_passive):
        return _Item(text, stance, "after")
    is_remark = "(" in before and not re.search(r"\b(?:both|all)\b", before)
    return _Item(text, stance, "none" if is_remark else "before")


def _clause_stances(clause: str, is_through: bool) -> Iterator[tuple[str, _Stance]]:
    items = [_item(text) for text in _ITEM_END.split(clause) if text.strip()]
    if _NONE_OF.match(clause) and items and items[0].stance == "unnamed":
        # "None of A, B or C may be mocked": the negation at the start belongs to the verdict at the end.
        end = next((at for at, item in enumerate(items) if _MOCK_WORD.search(item.text)), -1)
        items[: end + 1] = [_Item(item.text, "real", "none") for item in items[: end + 1]]
    elif not is_through:
        items = [item if _MOCK_WORD.search(item.text) else _Item(item.text, None, "none") for item in items]
    verdicts: list[_Stance | None] = []
    for item in reversed(items):
        later = verdicts[-1] if verdicts else None
        verdicts.append(later if item.stance in (None, "unnamed") else item.stance if item.reach == "before" else None)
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
        elif path and ("." in path or not path[0].isupper()):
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

"""Reading a contract's Exit: the statuses, exit codes, exceptions, texts and identifiers that it names."""

from __future__ import annotations

import re
from functools import cache
from http import HTTPStatus

from auditor.documents.prose import CODE, DASH, HELD, NAME, NEGATION, QUOTE, SENTENCE_END, UNREAD, Prose, symbol_in
from auditor.documents.through import forbids_mocks
from auditor.documents.unproven import LATER, says_more
from auditor.model.documents import ExitProse, ExitTerms, Identifier

_STATUS = r"[1-5](?:\d\d|xx)\b(?![.,]\d|%)"
_CHOICE = r"(?:,? or |, | ?[/|] ?)(?:an? |with )?"
_IS = r"(?:[ :=]|\b(?:is|of|be|must|should|equals?|either|an?|with)\b){0,12}"
# After a number, these make it a quantity or one end of a range.
_UNIT = (
    r"(?! ?(?:ms|s|secs?|\w*seconds?|minutes?|times|bytes|[kmg]i?b|rows?|items?|records?|lines?|chars?|characters)\b"
    r"|\+|(?:[-\u2013]|\.\.| to | through )\d| (?:or|and) (?:above|higher|greater|more|up|below|lower|less|similar)\b)"
)
_ENDS = (
    r"(?=\s*$|\s*[^\w\s]"
    r"| (?:with|and|or|for|on|to|then|in|within|whose|response|reply|status|error|is|plus|containing|otherwise)\b)"
)
_STATUSES = rf"((?:{_STATUS}{_CHOICE}){{0,8}}{_STATUS})"
_STATED_STATUS = re.compile(
    rf"\b(?:status(?:[ _]?code)?|http(?:/[\d.]+)?|response code){_IS}{_STATUSES}{_UNIT}", re.IGNORECASE
)
_IMPLIED_STATUS = re.compile(
    r"(?:^\s*(?:an? |then )?|\b(?:respon(?:ds?|se)|returns?|repl(?:y|ies)|answer(?:s|ed)?|gets?|receives?|gives?"
    rf"|yields?|rejected|refused|denied|fails|redirect(?:s|ed)?){_IS}|(?:->|\u2192) ?){_STATUSES}{_UNIT}{_ENDS}",
    re.IGNORECASE,
)
_EXIT = r"\b(?:exit(?:s|ed)?(?: with)?(?: an?)?(?:[ _-]?(?:code|status))?|return[ _]?code|rc|^code)"
_EXIT_CODES = re.compile(rf"{_EXIT}{_IS}((?:\d{{1,3}}{_CHOICE}){{0,8}}\d{{1,3}})\b(?![.,]\d){_UNIT}", re.IGNORECASE)
_NON_ZERO = r"(?:non[ -]?zero|(?:not|!=|\u2260|>|other than) ?(?:be )?(?:0|zero))\b"
_FAILS = re.compile(
    rf"{_EXIT}{_IS}{_NON_ZERO}"
    r"|\bnon[ -]?zero(?: (?:exit|return|status|code)\w*|(?=\s*$|\s*[,;.]| (?:when|if|on|otherwise)\b))",
    re.IGNORECASE,
)
_CLASS = rf"(?:{CODE}|(?:[a-z_]\w*(?:\.|::))*[A-Z]\w*[a-z]\w*(?:(?:\.|::)\w+)*)"
_RAISED = re.compile(
    rf"\b(?i:rais(?:es?|ing)|throw(?:s|ing)?|rejects with)(?: (?:an?|the|exception|either))*"
    rf" ((?:{_CLASS}{_CHOICE}){{0,8}}{_CLASS})"
    rf"|({_CLASS})(?: exception| error)? (?:is|must be|should be|gets) (?:raised|thrown)"
)
_ERROR_VALUE = re.compile(rf"(?:^\s*|\b(?i:returns|fails with|errors with|error is) )(?:an? )?({_CLASS})\s*$")
_SHOWN = re.compile(
    rf"\b(?:contains?|containing|prints?|says|includes?|mentions?|shows?|outputs?)(?: the)?(?: text| string)? ({CODE})",
    re.IGNORECASE,
)
_VALUE = r"(?i:true|false|null|none|nil|-?\d+)\b(?![.,]\d)"
_GIVEN = r"(?: is| equals| of| must be| set to|:| ?={1,3}) "
_HOLDS = r" (?:contains|containing|includes|mentions|has) "
_IDENTIFIER = re.compile(rf"({CODE})(?:(?: field| flag)?(?:{_GIVEN}({_VALUE}|{CODE}|{QUOTE})|{_HOLDS}({QUOTE})))?")
_CONDITION = re.compile(
    r"\b(?:when(?:ever)?|if|unless|given|because|despite|although|e\.g\.,?|such as)(?!\w)[^,;]*", re.IGNORECASE
)
_OTHER_CASE = re.compile(
    r"(?:[,;]|,? (?:and|or|but)) (?:an? |with )?(\d{1,3})(?= (?:for|on|when|if|otherwise|after|without)\b)"
    r"|\b(?:otherwise|else|then) (?:an? |with )?(\d{1,3})(?=\s*$|[,;.] )"
    r"|,? (?:and|or|but) (?=(?:status|exit code) )"
)
_FAILURE = "exit code \u2717"
_FRAGMENT_END = re.compile(
    rf"{SENTENCE_END}|(?<!\d)(?:{DASH})|(?:{DASH})(?!\d)|[()]|,(?! (?:or )?(?:\d|{CODE}|{QUOTE}))|\b(?:and|but|then)\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(rf"{NEGATION}|!=|\u2260|\b(?:anything|except|lacks?|omits?|excludes?)\b", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\b(?:not|never)|n't)(?: be)?"
    r" (?:in|appears?|present|raised|thrown|returned|shown|printed|logged|sent|occurs?|leaks?\w*)\b"
    r"|\b(?:is|are|be) (?:absent|gone|missing|hidden|removed|redacted)\b",
    re.IGNORECASE,
)


@cache
def _status_names() -> dict[str, int]:
    """Statuses by their letters alone, under both the old and the new names."""
    names = {re.sub(r"[^a-z]", "", name.lower()): int(status) for name, status in HTTPStatus.__members__.items()}
    return names | {"unprocessablecontent": 422, "contenttoolarge": 413, "payloadtoolarge": 413}


def read_outcome(text: str) -> tuple[ExitTerms, ExitProse]:
    prose = Prose(text)
    plain = _with_numbers(re.sub(CODE, lambda span: _opened(prose, span[0]), prose.text))
    plain = _with_cases_apart(_FAILS.sub(_FAILURE, plain))
    if re.fullmatch(r"[0-9]{1,2}", plain):
        return ExitTerms(exit_codes=(int(plain),)), ExitProse()
    fragments = [each for each in _FRAGMENT_END.split(_CONDITION.sub(" ", plain)) if each.strip()]
    parts = [_terms_of(prose, _affirmed(fragment)) for fragment in fragments]
    terms = ExitTerms(
        statuses=tuple(dict.fromkeys(each for part in parts for each in part.statuses)),
        exit_codes=tuple(dict.fromkeys(each for part in parts for each in part.exit_codes)),
        fails=any(part.fails for part in parts),
        exceptions=tuple(dict.fromkeys(each for part in parts for each in part.exceptions)),
        texts=tuple(dict.fromkeys(each for part in parts for each in part.texts)),
        identifiers=tuple(dict.fromkeys(each for part in parts for each in part.identifiers)),
    )
    statements = [UNREAD] if prose.is_cut else []
    conditions = _CONDITION.findall(plain)
    is_conditional_on_another = any(map(LATER.search, conditions))
    later: set[str | int] = set()
    for fragment, part in zip(fragments, parts, strict=True):
        if says_more(_without_terms(prose, fragment, part, terms), bool(part.texts or part.identifiers)):
            statements.append(fragment)
        elif part.statuses not in ((), terms.statuses) or part.exit_codes not in ((), terms.exit_codes):
            conditions.append(fragment)  # Nothing says which of several codes a test has to assert.
        if is_conditional_on_another or LATER.search(prose.restore(re.sub(QUOTE, "", fragment))):
            later.update(part.statuses, part.exit_codes, part.texts, [each.name for each in part.identifiers])
    return terms, ExitProse(_written(prose, statements), _written(prose, conditions), frozenset(later))


def _written(prose: Prose, parts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(prose.as_written(part.replace(_FAILURE, "a non-zero exit code")) for part in parts))


def _terms_of(prose: Prose, fragment: str) -> ExitTerms:
    exceptions, texts = tuple(filter(None, _exceptions(prose, fragment))), tuple(_texts(prose, fragment))
    return ExitTerms(
        statuses=tuple(dict.fromkeys(_statuses(_EXIT_CODES.sub(" ; ", fragment)))),
        exit_codes=tuple(int(code) for listed in _EXIT_CODES.findall(fragment) for code in re.findall(r"\d+", listed)),
        fails=_FAILURE in fragment,
        exceptions=exceptions,
        texts=texts,
        identifiers=tuple(each for each in _identifiers(prose, fragment) if each.name not in (*exceptions, *texts)),
    )


def _without_terms(prose: Prose, fragment: str, part: ExitTerms, whole: ExitTerms) -> str:
    """What is left of a fragment once the terms that were read from it are taken out."""
    rest = _affirmed(fragment)
    denied = fragment[len(rest) :]
    rules_out_code = re.fullmatch(r"\s*(?:not|never)(?: an?| status)? \d{1,3}\s*", denied)
    if forbids_mocks(denied) or (rules_out_code and (whole.statuses or whole.exit_codes)):
        denied = ""
    if part.statuses or part.exit_codes:
        codes = {*map(str, (*part.statuses, *part.exit_codes))}
        rest = re.sub(r"\b(?:[1-5]xx|\d+)\b", lambda code: "" if code[0] in codes or "x" in code[0] else code[0], rest)
    rest = _IDENTIFIER.sub(lambda span: " " if _identifier(prose, span) in part.identifiers else span[0], rest)
    rest = re.sub(_CLASS, lambda name: " " if symbol_in(prose.restore(name[0])) in part.exceptions else name[0], rest)
    texts = {quote + text + quote for text in part.texts for quote in ("", "'", '"')}
    rest = HELD.sub(lambda held: " " if prose.restore(held[0]) in texts else held[0], rest)
    return f"{rest} {denied}"


def _opened(prose: Prose, span: str) -> str:
    """A code span that spells a status or an exit code is read as words. Any other stays set aside."""
    code = prose.restore(span)
    spells = r"\d{1,3}(?: [A-Za-z ]+)?|[1-5]xx|(?:\w+(?:\.|::))*(?:\w*Status\w*(?:\.|::)?[A-Z]\w+|HTTP_\d\w+)"
    if re.fullmatch(spells, code):
        return code
    compares = re.fullmatch(r"(?:\w+\.)*((?i:status|exit|return|http)[\w ]{0,8}?[ :=!]{1,4}\d{1,3})", code)
    return compares[1] if compares else span


def _with_numbers(text: str) -> str:
    """Each named status as "status 404", so that the "Not" of "404 Not Found" is not read as a negation."""

    def constant(match: re.Match[str]) -> str:
        number = match[1] or _status_names().get(re.sub(r"[^a-z]", "", match[2].lower()))
        return f"status {number}" if number else match[0]

    def phrase(match: re.Match[str]) -> str:
        words = match[2].split()
        for count in range(len(words), 0, -1):
            number = _status_names().get("".join(words[:count]).lower())
            agrees = int(match[1]) == number if match[1].isdigit() else words[0][0].isupper()
            if number and agrees:
                return " ".join([f"status {number}", *words[count:]])
        return match[0]

    text = re.sub(
        r"\b(?:status\.)?HTTP_(\d{3})_\w+"
        r"|\b(?:\w+(?:\.|::))?(?:(?i:httpstatus|statuscodes?)(?:\.|::)|(?<=http\.)Status)(\w+)",
        constant,
        text,
    )
    return re.sub(
        r"\b(\d{3}|(?<![Ee]xit )HTTP(?: status)?|[Ss]tatus code) \(?((?:[A-Za-z]+ ){0,3}[A-Za-z]+)\b", phrase, text
    )


def _with_cases_apart(text: str) -> str:
    """Each later case of "exit code 0 if valid and 2 otherwise" as a statement of its own."""
    kind = "exit code" if _EXIT_CODES.search(text) else "status" if _statuses(_CONDITION.sub(";", text)) else None

    def apart(match: re.Match[str]) -> str:
        statement = re.split(r"[;,]", text[: match.start()])[-1]
        if _NEGATED.search(_CONDITION.sub("", statement)) and " or" in match[0]:
            return match[0]  # "Never 500 or 503 on a retry" rules out both.
        number = match[1] or match[2]
        return f"; {kind} {number}" if number else "; "

    return _OTHER_CASE.sub(apart, text) if kind else text


def _affirmed(fragment: str) -> str:
    """The part of a fragment that says what does happen."""
    negation = _NEGATED.search(fragment)
    if _DENIED.search(fragment):
        return re.split(r"\bwith\b", fragment)[0] if " with " in fragment else ""
    return fragment[: negation.start()] if negation else fragment


def _statuses(fragment: str) -> list[int]:
    known = sorted(set(_status_names().values()))
    found: list[int] = []
    for pattern in (_STATED_STATUS, _IMPLIED_STATUS):
        for written in re.findall(_STATUS, " ".join(pattern.findall(fragment)).lower()):
            if written.endswith("xx"):
                found += [status for status in known if status // 100 == int(written[0])]
            elif pattern is _STATED_STATUS or int(written) in known:
                found.append(int(written))
    return found


def _exceptions(prose: Prose, fragment: str) -> list[str | None]:
    listed = " ".join(first or second for first, second in _RAISED.findall(fragment))
    names = [symbol_in(prose.restore(name)) for name in re.findall(_CLASS, listed)]
    if (value := _ERROR_VALUE.search(fragment)) and (name := symbol_in(prose.restore(value[1]))):
        names.append(name if re.search(r"\w(?:Error|Exception)\b|\bErr[A-Z]", name) else None)
    return [
        name for name in names if name not in ("Error", "Exception", "An", "The") and re.search("[A-Z]", name or "")
    ]


def _texts(prose: Prose, fragment: str) -> list[str]:
    """Every text must be asserted, so a choice among texts gives none."""
    if re.search(rf"{HELD.pattern},? or {HELD.pattern}", fragment):
        return []
    spans = [prose.restore(span) for span in re.findall(CODE, fragment)]
    shown = [prose.restore(span) for span in _SHOWN.findall(fragment)]
    return [
        *map(prose.restore, re.findall(QUOTE, fragment)),
        *(span[1:-1] for span in spans if re.fullmatch(r"\"[^\"]+\"|'[^']+'", span)),
        *(span for span in shown if re.fullmatch(rf"{NAME}|\w[\w .:!-]*", span)),
    ]


def _identifiers(prose: Prose, fragment: str) -> list[Identifier]:
    """Every identifier must be asserted, so a choice among them gives none."""
    if re.search(rf"{HELD.pattern},? or {HELD.pattern}", fragment):
        return []
    found = [_identifier(prose, span) for span in _IDENTIFIER.finditer(fragment)]
    return [each for each in found if each is not None]


def _identifier(prose: Prose, span: re.Match[str]) -> Identifier | None:
    """The value may follow the backticks, or be inside them."""
    written = re.fullmatch(rf"({NAME})(?:\(\))?(?:{_GIVEN}(.+))?", prose.restore(span[1]))
    name = symbol_in(written[1]) if written else None
    if written is None or name is None or re.fullmatch(_VALUE, name):
        return None
    if span[3]:
        return Identifier(name, repr(prose.restore(span[3])), is_part=True)
    if span[2] and re.fullmatch(QUOTE, span[2]):
        return Identifier(name, repr(prose.restore(span[2])))
    value = (written[2] or prose.restore(span[2] or "")).strip("'\"")
    if not re.fullmatch(_VALUE, value):
        return Identifier(name, repr(value) if value else "")
    return Identifier(name, "None" if value.lower() in ("null", "nil") else value.capitalize())

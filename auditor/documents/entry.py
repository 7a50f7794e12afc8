"""Reading a contract's Entry."""

from __future__ import annotations

import re
from collections.abc import Sequence

from auditor.documents.prose import CODE, DASH, NAME, NEGATION, SENTENCE_END, Prose, is_dotted, symbol_in
from auditor.model.documents import Entrypoint, EntryTerms, Invoked, Route

_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
_ROUTE = re.compile(
    rf"(?<![\w/|])({_METHOD})(?: request)?(?: (?:to|on))? (?:https?://[^\s/]+|\$?\{{\w+\}})?"
    rf"(/(?:[^\s,;()\"'?#\u2014]|,(?!{_METHOD})(?=\w))*)(?:[?#][^\s,;]*)?"
)
_NAMED_ROUTE = re.compile(r"""\b(?:reverse|reverse_lazy|url_for|url_path_for)\(\s*["']([^"']+)["']""")
_REQUEST_CALL = re.compile(rf"""\.((?i:{_METHOD}))\(\s*["'](/[^"']*)["']""")
_LITERAL = re.compile(r""""([^"]*)"|'([^']*)'|(?<![\w.<])(\d+(?:\.\d+)?)(?![\w>])|\b([Tt]rue|[Ff]alse)\b""")
_PLACEHOLDER = re.compile(r"[<>{}$*\u2026]|\.\.\.|/:")
_LAUNCHER = re.compile(r"^(?:python3? (?:-m )?|node |npx |(?:go|uv|npm|poetry) run |cargo (?=run\b))")
# What is ruled out, or given only as an example, is not asked for.
_DISCLAIMED = re.compile(
    rf"(?:{NEGATION}|\be\.g\.,?|\bsuch as\b|\bfor example,?)(?:(?!{DASH}| but )[^,;()])*", re.IGNORECASE
)
_ITEM_END = re.compile(rf"{SENTENCE_END}|{DASH}|[,()\u2192]|: |->| (?:and|or|then|with|via|through|using|over|on) ")
_AROUND_NAME = re.compile(
    r"^(?:(?:via|through|using|use|run|call|invoke|the|real|documented|entry ?point) )*"
    r"|(?: (?:entry ?point|endpoint|command|binary|only))*$"
)


def entry_terms(text: str, entrypoints: Sequence[Entrypoint]) -> EntryTerms:
    prose = Prose(text)
    asked = _DISCLAIMED.sub(" ", prose.text)
    plain = prose.restore(asked)
    spans = [prose.restore(span) for span in re.findall(CODE, asked)]
    items = {_plain(prose.restore(item)) for item in _ITEM_END.split(_ROUTE.sub(",", asked))} | set(map(_plain, spans))
    items |= {_plain(item) for item in _ITEM_END.split(_ROUTE.sub(",", plain))} if spans else set()
    names = [entrypoint.name for entrypoint in entrypoints if _is_named(entrypoint, _plain(plain), items, spans)]
    if not names:
        matched = {entrypoint.name: _via_length(entrypoint, text, plain, items) for entrypoint in entrypoints}
        names = [name for name, length in matched.items() if length and length == max(matched.values())]
    names = names or _programs(spans, entrypoints)
    route_names = () if " or " in plain else tuple(dict.fromkeys(_NAMED_ROUTE.findall(plain)))
    terms = () if names or route_names else _terms(prose, asked)
    named = [entrypoint for entrypoint in entrypoints if entrypoint.name in names]
    written = [] if re.search(r"\bor\b", asked) else [span for span in spans if not _is_test_via(span, named)]
    calls = () if route_names or _ROUTE.search(plain) else tuple(filter(None, map(_call, written)))
    is_program = any(entrypoint.type == "cli" for entrypoint in named)
    commands = tuple(filter(None, map(_command, written))) if is_program else ()
    sent = [f"{verb.upper()} {path}" for span in written for verb, path in _REQUEST_CALL.findall(span)]
    return EntryTerms(tuple(names), terms, _routes(plain) or _routes(", ".join(sent)), route_names, calls, commands)


def _programs(spans: list[str], entrypoints: Sequence[Entrypoint]) -> list[str]:
    """The commands whose program, as their `test_via` or their handler's path has it, starts a command line."""
    programs = {command.name.rpartition("/")[2] for command in map(_command, spans) if command}
    texts = {entry: " ".join([entry.test_via, *(each.path for each in entry.handlers)]) for entry in entrypoints}
    return [e.name for e in entrypoints if e.type == "cli" and not programs.isdisjoint(re.findall(r"[\w-]+", texts[e]))]


def _is_test_via(span: str, named: Sequence[Entrypoint]) -> bool:
    return any(_plain(span) in _plain(entrypoint.test_via) for entrypoint in named)


def _call(span: str) -> Invoked | None:
    """A text with a placeholder in it stands for any."""
    name, arguments = symbol_in(span), span.partition("(")[2]
    literals = [next(filter(None, parts), truth.title()) for *parts, truth in _LITERAL.findall(arguments)]
    literals = [literal for literal in literals if literal and not _PLACEHOLDER.search(literal)]
    return Invoked(span, name, tuple(literals)) if name and literals else None


def _command(span: str) -> Invoked | None:
    """The words after the program's name, less those that stand for something."""
    if not re.match(r"[\w./-]+ [\w-]", span) or re.search(r"[(|&;'\"]", span) or _ROUTE.search(span):
        return None
    program, *words = _LAUNCHER.sub("", re.sub(r"\[[^\]]*\]", " ", span)).replace("=", " ").split() or [""]
    literals = tuple(word for word in words if word != "--" and not word.isupper() and not _PLACEHOLDER.search(word))
    return Invoked(span, program, literals) if literals else None


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[`\"'\u201c\u201d]", "", text).lower().split()).strip(" .")


def _holds(text: str, part: str) -> bool:
    return bool(part) and part in text and re.search(rf"(?<![\w./-]){re.escape(part)}(?![\w/-]|\.\w)", text) is not None


def _is_named(entrypoint: Entrypoint, text: str, items: set[str], spans: list[str]) -> bool:
    name = _plain(entrypoint.name)
    if name in items or name in (_AROUND_NAME.sub("", item) for item in items):
        return True
    if entrypoint.type == "cli" and any(span.startswith(f"{entrypoint.name} ") for span in spans):
        return True
    handlers = (
        f"{handler.path}:{handler.symbol}" if handler.symbol else handler.path for handler in entrypoint.handlers
    )
    wordings = [f"{name} entrypoint", f"{name} entry point", f"entrypoint {name}"]
    if re.search(r"\w[-_]\w", name):  # A compound name cannot be a chance word.
        wordings.append(name)
    return any(_plain(handler) in items for handler in handlers) or any(_holds(text, words) for words in wordings)


def _via_length(entrypoint: Entrypoint, written: str, asked: str, items: set[str]) -> int:
    """How much of the entrypoint's `test_via` the Entry repeats, so that the fullest match can win."""
    via = _plain(entrypoint.test_via)
    if via == _plain(written) or via in items or (not via.isalpha() and _holds(_plain(asked), via)):
        return len(via)
    # Either text may go on, after a dash or a comma, in words of its own.
    opening, via_opening = (
        re.split(rf"{DASH}|[;,] (?![^()]*\))| \(", text)[0].strip() for text in (_plain(asked), via)
    )
    if opening == via_opening or ("(" in opening and _holds(via, opening)):
        return len(opening)
    return 0


def _routes(text: str) -> tuple[Route, ...]:
    """Every route must be requested, so a choice among routes gives none."""
    matches = list(_ROUTE.finditer(text))
    if any(re.match(rf",? or (?:an? )?(?:{_METHOD}|/)", text[match.end() :]) for match in matches):
        return ()
    if re.search(rf"(?:{_METHOD}) or (?:{_METHOD})", text):
        return ()
    routes = (Route(match[1], match[2].rstrip(".:")) for match in matches if not re.search(r"\*|\.\.|\u2026", match[2]))
    return tuple(dict.fromkeys(routes))


def _terms(prose: Prose, asked: str) -> tuple[str, ...]:
    """The names that the test must use. What follows a dash or "with" explains them and demands nothing."""
    demand = re.split(rf"{DASH}|;| \(| (?:with|which|that|where|when|as|so) ", _ROUTE.sub(" ", asked))[0]
    if " or " in demand or _ROUTE.search(prose.restore(asked)):
        return ()
    terms = []
    for span, word, arguments in re.findall(rf"({CODE})|(?<![\w./-])({NAME})(?![\w/-])(\((?!s\))[^ ]*\)?)?", demand):
        if span or arguments or is_dotted(word):
            code = prose.restore(span or word)
            is_file = re.search(r"\.(?:py|[cm]?[jt]sx?|go|rs)$", code)
            terms.append(
                None if is_file else symbol_in(code.rpartition(":")[2] if "/" in code.partition("(")[0] else code)
            )
    return tuple(dict.fromkeys(filter(None, terms)))

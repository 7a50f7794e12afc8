"""What a macro that stands among a module's items may declare."""

from __future__ import annotations

import re

from auditor.languages.rust.arguments import Tokens
from auditor.languages.rust.lowering import RustLowering
from auditor.model import facts as f

_WORD = re.compile(r"[^\W\d]\w*")
_REEXPORT = re.compile(r"\bpub\s+(?:use|type)\b[^;]*;")
_TYPE_WORDS = frozenset({b"struct", b"enum", b"union"})


def unshown_names(cx: RustLowering, span: tuple[int, int], macro: str) -> f.Unshown:
    """It may re-export whatever it is handed, and what the re-exports in its definition name."""
    written = cx.source[span[0] : span[1]].decode("utf-8", "replace")
    reexports = _REEXPORT.findall(cx.macro_texts.get(macro, ""))
    mentions = frozenset(_WORD.findall(" ".join([written, *reexports])))
    return f.Unshown(*span, f"`{macro}!` is not expanded", None, mentions)


def public_types(cx: RustLowering, tokens: Tokens) -> list[f.Class]:
    """Each `pub struct Name` among tokens that follow a syntax of the macro's own, as those of `bitflags!` do."""
    return [
        f.Class(first.start_byte, name.end_byte, cx.name(name), [], [])
        for first, word, name in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if cx.raw(first) == b"pub" and cx.raw(word) in _TYPE_WORDS and name.type == "identifier"
    ]

"""Telling which words of an Exit say more than its terms do."""

from __future__ import annotations

import re

from auditor.documents.prose import HELD

LATER = re.compile(
    r"\b(?i:after(?:wards?)?|later|subsequent\w*|next|follow\w*|again|second|another|re(?:try|peat|fetch|load)\w*)\b"
    r"|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|[a-z]+ing it)\b"
)
"""Marks a statement that may be about another request than the Entry's own."""

# These only say where a term is found, and that it is.
_CONNECTING = re.compile(
    r"a|an|the|its|it|s|is|are|be|must|should|will|with|of|in|on|to|as|and|or|either|also|has|have|having|holds?|equals?"
    r"|exactly|present|set|contains?|containing|includes?|including|prints?|printed|says|saying|mentions?|shows?|reads"
    r"|writes?|lists?|gives?|gets?|returns?|returned|respon(?:ds?|se)|repl(?:y|ies)|answers?|receives?|yields?|ends?"
    r"|rais(?:es?|ed|ing)|throw(?:s|n|ing)?|rejects|rejected|refused|denied|fails|panics?|errors?|exception|redirect(?:s|ed)?"
    r"|status|code|http|exit(?:s|ed)?|body|json|payload|page|outputs?|stdout|stderr|standard|message|text|string|result"
    r"|fields?|keys?|property|header|value|request|call|command|process|program|server|api|afterwards?"
)
_PLACE = re.compile(r"^\s*(?:[\w'-]+ ){1,4}(?:contains|has|includes|says|reads|shows|mentions|prints)\b")
"""Where a text is found, as in "the receipt contains"."""


def says_more(rest: str, has_text: bool) -> bool:
    """Whether what is left of a statement, once its terms are taken out, makes a promise of its own."""
    words = re.findall(r"[^\W_]+", _PLACE.sub("", rest.lower()) if has_text else rest.lower())
    return bool(HELD.search(rest)) or not all(map(_CONNECTING.fullmatch, words))

"""How claim ids and levels are spelt, in specs and in tests alike."""

from __future__ import annotations

import re
from collections.abc import Iterable

from auditor.model.documents import Level

ID = r"[A-Z][A-Z0-9]{0,15}(?:-[A-Z][A-Z0-9]{0,15}){0,3}-\d{1,8}[a-z]?(?![^\W_]|[-.]\d)"
TAG = re.compile(r"(?<![^\W\d_])\[([A-Za-z][\w ,+/&|-]{2,40})\](?!\()")

_STANDARD = re.compile(
    r"(?:\w+-)*(?:UTF|UCS|SHA\d?|MD|CRC|AES|RSA|ISO|IEC|IEEE|RFC|PEP|ECMA|CWE|CVE|TLS|SSL|HTTP|PKCS|FIPS|BASE|LATIN|CP"
    r"|WINDOWS|ASCII|UTC|GMT|GPT|BCP|ERC|EIP|BIP|EAN|ISBN|UUID|COVID|BSD|GPL|X86)-\d+|P-(?:256|384|521)|X-509"
)
_LEVEL_WORD = re.compile(r"\b(?<!not )(?<!no )(?<!non-)(?<!not a )(?<!not an )(unit|integration)\b", re.IGNORECASE)


def is_standard(name: str) -> bool:
    """Whether something shaped like an id is the name of a standard, such as UTF-8 or SHA-256.

    Zero padding is the mark of an id, so `HTTP-001` is a claim.
    """
    return "-0" not in name and _STANDARD.fullmatch(name) is not None


def level_named(texts: Iterable[str]) -> Level | None:
    """The level that these texts name. Both levels together are integration."""
    words = {word.lower() for text in texts for word in _LEVEL_WORD.findall(text)}
    return "integration" if "integration" in words else "unit" if words else None


def level_tagged(text: str) -> Level | None:
    """The level of the `[unit]` and `[integration]` tags in a text."""
    return level_named(TAG.findall(text)) if "[" in text else None


def level_of_approach(text: str) -> Level | None:
    """The level that a `Test approach` line opens with. The explanation after it may mention either."""
    opening = re.split(r"[\u2014\u2013\u00b7;:]| --? |\. ", text, maxsplit=1)[0]
    return level_named([re.sub(r"\([^()]*\)?", "", opening)]) or level_named([opening])


def spec_name(path: str) -> str:
    """A file's name without its ending, as in `checkout#R-003`."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name

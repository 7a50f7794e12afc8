"""Telling the product's own addresses among the strings of tests."""

from __future__ import annotations

import re

from auditor.adoption import knowledge
from auditor.languages.base import HOLE
from auditor.project.naming import words_of

_ADDRESS = re.compile(rf"(?:(?P<scheme>[a-z]+)://(?:[^/@]*@)?)?(?P<host>[\w.{HOLE}-]*)(?P<port>:[\d{HOLE}]+)?(?:/.*)?")
_OWN_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
_LOCAL = re.compile(rf"(?:(?:http|ws)s?://)?(?:{'|'.join(map(re.escape, _OWN_HOSTS))}|\[::1\])(?![\w.-])")


def is_local(text: str) -> bool:
    return _LOCAL.match(text) is not None


def address_type(name: str, text: str) -> str | None:
    """None unless the text is the address of something on the tests' own network."""
    address = _ADDRESS.fullmatch(text)
    if not address or not (address["scheme"] or address["port"]) or not knowledge.suggests("address", name):
        return None
    host = address["host"]
    if ("." in host and host not in _OWN_HOSTS) or knowledge.suggests("foreign", host):
        return None
    hints = [address["scheme"]] if address["scheme"] else [*sorted(words_of(name)), "http"]
    return next(filter(None, map(knowledge.address_type, hints)), None)

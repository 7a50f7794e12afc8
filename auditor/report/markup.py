"""HTML built from values. A plain string is always escaped, so audited text cannot become markup."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

from auditor.model.findings import Place
from auditor.output.words import printable


class Html(str):
    """Text that is markup already."""


Content: TypeAlias = "str | int | Iterable[Content] | None"
_VOID = ("meta", "input")


def tag(element: str, /, *content: Content, **attributes: str | float | None) -> Html:
    """In an attribute's name `_` stands for `-`, and a trailing one is dropped. None leaves the attribute out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Html(f"<{element}{written}>" + ("" if element in _VOID else f"{_joined(content)}</{element}>"))


def _joined(content: Content) -> str:
    if content is None or isinstance(content, Html):
        return content or ""
    if isinstance(content, (str, int)):
        return escape(printable(str(content)), quote=False)
    return "".join(map(_joined, content))


def prose(text: str) -> list[str]:
    """A message, with what it has in backticks set as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return [text]
    return [tag("code", part) if index % 2 else part for index, part in enumerate(parts)]


def badge(word: str) -> Html:
    """A severity, verdict or state. The word carries the meaning, and its colour only repeats it."""
    return tag("span", word, class_=f"badge {word.replace(' ', '-')}")


def location(place: Place) -> Html:
    return tag("span", f"{place.path}:{place.line}", class_="place")


def remark(*content: Content) -> Html:
    return tag("p", content, class_="remark")


def table(header: Sequence[str], rows: Iterable[Html]) -> Html:
    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in header)))
    return tag("table", head, tag("tbody", rows))


def row(*cells: Content, **attributes: str) -> Html:
    return tag("tr", (tag("td", cell) for cell in cells), **attributes)


def filtered(noun: str, items: Html, **facets: Sequence[str]) -> Html:
    """A list with a search box and a menu for each facet. The script shows it a page at a time.

    Each item has `data_item=item(...)`.
    """
    menus = (_menu(name, values) for name, values in facets.items() if values)
    search = tag("label", "search", tag("input", type="search", name="search", autocomplete="off"))
    controls = tag("div", search, menus, tag("output"), class_="controls", role="group", aria_label=f"Filter {noun}")
    more = tag("button", f"Show more {noun}", type="button", class_="more", hidden="")
    return tag("div", controls, items, more, data_list=noun)


def item(**facets: Sequence[str]) -> str:
    """The values that an item of a `filtered` list has for each facet."""
    return json.dumps({name: list(map(printable, values)) for name, values in facets.items()}, separators=(",", ":"))


def _menu(name: str, values: Sequence[str]) -> Html:
    options = (tag("option", value or "all", value=value) for value in ("", *values))
    return tag("label", name, tag("select", options, name=name, autocomplete="off"))

"""Whether a request is for the route that a contract's Entry names."""

import re
from collections.abc import Iterator
from http import HTTPMethod
from typing import Literal

from auditor.checks.context import Context
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.documents import Route
from auditor.model.linked import LinkedTest
from auditor.model.surface import NAMED, Operation
from auditor.model.timeline import Requested

Fit = Literal["yes", "maybe", "no"]
_SIGNS_OF_REDIRECT = ("edirect", "REDIRECT", '"Location"', "'Location'", '"location"', "LOCATION")
_HOST = re.compile(rf"^(?:[\w{HOLE}]+:)?//[^/]*")


def fit_in_table(context: Context, route: Route, request: Requested) -> Fit:
    """The route table is read only where the texts alone may mislead, as it costs a reading of the product."""
    fits = {_url_fit(context, route, request, url) for url in request.urls} or {fit(route, request)}
    if "yes" in fits:
        return "yes"
    return "maybe" if "maybe" in fits or may_be_redirected(context, route.method, request) else "no"


def _url_fit(context: Context, route: Route, request: Requested, url: str) -> Fit:
    by_text = fit(route, request, url) if NAMED not in url else "maybe"
    if request.methods and route.method not in request.methods:
        return "no"
    if by_text == "no" or not request.methods or (by_text == "yes" and not _may_be_shadowed(route.path, url)):
        return by_text
    wanted = [
        each
        for router in context.routers()
        for each in router.match(route.method, _with_holes(route.path)).certain
        if _outline(each.name) == _outline(route.path)
    ]
    return _fit_among(context, wanted, route.method, request, url) if wanted else by_text


def _fit_among(context: Context, wanted: list[Operation], method: str, request: Requested, url: str) -> Fit:
    matches = [router.match(method, url, request.over_network) for router in context.routers()]
    certain = [each for match in matches for each in match.certain]
    is_spelt_out = NAMED in url or url.startswith("/") or bool(_HOST.match(url))
    if any(each in wanted for each in certain):
        return "yes" if is_spelt_out or fit(Route(method, wanted[0].name), request, url) == "yes" else "maybe"
    is_exact = NAMED in url or (HOLE not in url and not request.over_network)
    return "no" if certain and is_exact and not any(match.possible for match in matches) else "maybe"


def fit_by_name(context: Context, name: str, request: Requested) -> Fit:
    """For an Entry such as `reverse("orders")`."""
    wanted = [each for router in context.routers() for each in router.named(name)]
    fits: set[Fit] = set() if request.urls else {"maybe"}
    for url in request.urls:
        if f"{NAMED}{name}{HOLE}" in url:
            return "yes"
        for method in request.methods or ("",):
            fits.add(_fit_among(context, wanted, method, request, url) if wanted else "maybe")
    if "yes" in fits:
        return "yes"
    return "maybe" if "maybe" in fits or may_be_redirected(context, "GET", request) else "no"


def rows_for(context: Context, test: LinkedTest, route: Route) -> Iterator[tuple[list[f.Node], bool]]:
    """The cells of each row that has the route's path, and whether the row leaves it the route's method.

    The linker keeps a table by its columns, so the rows are read again: those of the test, or else of its file.
    """
    nodes = list(f.walk(*context.project.facts(test.at.path).body))
    rows = [(node, _cells(node)) for node in nodes if isinstance(node, f.Items | f.Record | f.Call)]
    rows = [(node, cells) for node, cells in rows if any(_path_fit(route.path, url) == "yes" for url in _texts(cells))]
    own = [cells for node, cells in rows if test.extent.start <= node.start < test.extent.end]
    for cells in own or [cells for _, cells in rows]:
        words = [*_texts(cells), *[cell.name.removeprefix("Method") for cell in cells if isinstance(cell, f.Attr)]]
        methods = {word.upper() for word in words}.intersection(HTTPMethod.__members__)
        yield cells, not methods or route.method in methods


def _cells(row: f.Items | f.Record | f.Call) -> list[f.Node]:
    return (
        row.items if isinstance(row, f.Items) else row.args if isinstance(row, f.Call) else [v for _, v in row.fields]
    )


def _texts(cells: list[f.Node]) -> list[str]:
    return [cell.value for cell in cells if isinstance(cell, f.Const) and isinstance(cell.value, str)]


def may_be_redirected(context: Context, method: str, request: Requested) -> bool:
    """Whether the client may go on to another URL with this method. Only a status of 307 or 308 keeps its own."""
    if request.follows == "no" or (method != "GET" and request.methods and method not in request.methods):
        return False
    return request.follows == "asked" or any(map(context.search.mentions, _SIGNS_OF_REDIRECT))


def _may_be_shadowed(path: str, url: str) -> bool:
    """Whether the URL has a word where the route has a parameter, so that it may be a route of its own."""
    pairs = zip(_segments(path)[::-1], _segments(url)[::-1], strict=False)
    return any(_is_parameter(wanted) and HOLE not in given and not given.isdigit() for wanted, given in pairs)


def _is_parameter(segment: str) -> bool:
    return segment[0] in ":{<*"


def _with_holes(path: str) -> str:
    return "/".join([HOLE if segment and _is_parameter(segment) else segment for segment in path.split("/")])


def _outline(path: str) -> list[str]:
    return _segments(_with_holes(path))


def fit(route: Route, request: Requested, url: str | None = None) -> Fit:
    """By the texts alone, for one of the request's URLs or for any."""
    if request.methods and route.method not in request.methods:
        return "no"
    fits = {_path_fit(route.path, each) for each in (request.urls if url is None else [url])}
    if "yes" in fits:
        return "yes" if request.methods else "maybe"
    return "maybe" if "maybe" in fits or (not fits and request.over_network) else "no"


def _segments(path: str) -> list[str]:
    return [segment for segment in re.split(r"[?#]", path)[0].split("/") if segment]


def _path_fit(path: str, url: str) -> Fit:
    local = _HOST.sub("", url)
    has_base = local.startswith(HOLE) or (not local and url.endswith(HOLE))
    wanted = [None if _is_parameter(segment) else segment for segment in _segments(path)]
    given = _segments(local.lstrip(HOLE) if local.lstrip(HOLE).startswith("/") else local)

    def agree(left: list[str | None], right: list[str]) -> bool:
        return all(one is None or one == other for one, other in zip(left, right, strict=False))

    if len(wanted) == len(given) and agree(wanted, given) and given != [HOLE]:
        return "yes"
    shares_ending = agree(wanted[::-1], given[::-1]) and any(wanted[::-1][: len(given)])
    if shares_ending or (has_base and not given):
        return "maybe"
    pattern = ".*".join(map(re.escape, "/".join(given).split(HOLE)))
    is_computed = any(HOLE in segment for segment in given)
    spelt = "/".join(segment or HOLE for segment in wanted)
    if is_computed and (re.search(f"(?:^|/){pattern}$", spelt) or _could_agree(wanted, given)):
        return "maybe"
    return "no"


def _could_agree(wanted: list[str | None], given: list[str]) -> bool:
    pairs = zip(reversed(wanted), reversed(given), strict=False)
    return len(given) >= len(wanted) and all(one is None or one == other or HOLE in other for one, other in pairs)

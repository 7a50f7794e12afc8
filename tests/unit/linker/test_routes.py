"""Whether a request is for the route that a contract names. In these URLs, `…` is a part that is computed."""

from auditor.checks.entry_routes import fit
from auditor.languages.base import HOLE
from auditor.model.documents import Route
from auditor.model.symbols import At, Tag
from auditor.model.timeline import Requested, When

FITS = {
    ("/orders", "/orders"): "yes",
    ("/orders", "orders/?page=2#top"): "yes",
    ("/orders", "https://shop.test:8080/orders"): "yes",
    ("/orders", "…://…/orders"): "yes",
    ("/orders", "…/orders"): "yes",
    ("/", "/"): "yes",
    ("/", "…/"): "yes",
    ("/orders/{id}", "/orders/7"): "yes",
    ("/orders/:id/lines", "/orders/…/lines"): "yes",
    ("/files/<name>/*", "/files/a/b"): "yes",
    ("/{id}", "/7"): "yes",
    ("/{id}", "…"): "maybe",
    ("/{id}", "/…"): "maybe",
    ("/orders", "…"): "maybe",
    ("/orders", "…/"): "maybe",
    ("/orders", "http://…"): "maybe",
    ("/orders", "http://shop.test…"): "maybe",
    ("/orders", "/api/orders"): "maybe",
    ("/api/orders", "/orders"): "maybe",
    ("/api/orders/{id}", "/orders/7"): "maybe",
    ("/orders/open", "/orders/…"): "maybe",
    ("/orders/open", "/…"): "maybe",
    ("/orders/open", "/orders…"): "maybe",
    ("/orders/{id}/lines", "/…/7/lines"): "maybe",
    ("/orders/{id}/lines", "/api/orders/7/l…"): "maybe",
    ("/shop/{id}/orders/open", "/shop/…"): "maybe",
    ("/orders", "/"): "no",
    ("/orders", "http://shop.test"): "no",
    ("/orders", "http://shop.test/"): "no",
    ("/orders", "http://…/"): "no",
    ("/orders", "/accounts"): "no",
    ("/orders", "/users"): "no",
    ("/orders", "…/users"): "no",
    ("/orders", "/orders/7"): "no",
    ("/orders/{id}", "/7"): "no",
    ("/orders/{id}", "/users/7"): "no",
    ("/orders/{id}", "/accounts/…"): "no",
    ("/orders/{id}", "/users/…"): "no",
    ("/orders/{id}/lines", "/users/…/lines"): "no",
    ("/orders/open", "/…x"): "no",
    ("/{id}", "/"): "no",
}


def request(*urls, methods=("GET",), over_network=False):
    return Requested(
        At("", 0, 0),
        When("body", None, True),
        methods,
        tuple(url.replace("…", HOLE) for url in urls),
        over_network,
        Tag("reply"),
    )


def test_paths():
    assert {(path, url): fit(Route("GET", path), request(url)) for path, url in FITS} == FITS


def test_methods_and_bare_connections():
    route = Route("GET", "/orders")

    assert fit(route, request("/users", "/orders", methods=("PUT", "GET"))) == "yes"
    assert fit(route, request("/orders", methods=("POST",))) == "no"
    assert fit(route, request("/orders", methods=())) == "maybe"
    assert fit(route, request("/users", methods=(), over_network=True)) == "no"
    assert fit(route, request(methods=(), over_network=True)) == "maybe"
    assert fit(route, request(methods=())) == "no"

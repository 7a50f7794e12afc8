"""Each sample of output in the manual is what the command prints, on a project that fits the page's story."""

import json
import re
from pathlib import Path

from markdown_it import MarkdownIt

DOCS = Path(__file__).parents[2] / "docs"


def block(page, language, word=""):
    """The first block of a page in this language that holds the word."""
    tokens = MarkdownIt().parse((DOCS / f"{page}.md").read_text(encoding="utf-8"))
    return next(token.content for token in tokens if token.info == language and word in token.content)


SHOP = {
    "shop/__init__.py": "",
    "shop/models.py": "class Order:\n    def save(self):\n        return self\n",
    "shop/mailer.py": "import smtplib\n\n\ndef send(text):\n    smtplib.SMTP().send_message(text)\n",
    "shop/stock.py": "def count(item):\n    return len(item)\n",
    "shop/app.py": """
        from flask import Flask

        from shop import mailer, models, stock


        def create_app():
            app = Flask(__name__)

            @app.post("/orders")
            def order():
                mailer.send(models.Order().save())
                return {"left": stock.count("tea")}

            return app
        """,
    "tests/test_orders.py": """
        from unittest.mock import patch

        from shop.app import create_app
        from shop.models import Order


        def test_ordering():
            Order().save()
            with patch("shop.mailer.send"):
                assert create_app().test_client().post("/orders").status_code == 200


        def test_there_is_no_list():
            assert create_app().test_client().get("/orders").status_code == 405
        """,
    "tests/integration/test_stock_store.py": """
        from shop.stock import count


        def test_tea():
            assert count("tea") == 3


        def test_nothing():
            assert count("") == 0
        """,
}


def test_the_proposal_and_its_summary(project):
    printed = project.write(SHOP).audit("init", "--write").stdout
    for language in ("yaml", "toml", "text"):
        assert block("adopting", language) in printed


ORDERS = {
    "ARCHITECTURE.md": """
        # Entrypoints

        | Name | Type | Handler | Test via | Scope |
        |---|---|---|---|---|
        | api | http | `src/shop/web.py:app` | a test client | `src/**` |
        """,
    "src/shop/__init__.py": "",
    "src/shop/web.py": """
        from fastapi import FastAPI

        app = FastAPI()


        @app.post("/v1/orders")
        def place(): ...


        @app.get("/v1/orders/{id}")
        def show(id): ...


        @app.delete("/v1/orders/{id}")
        def cancel(id): ...
        """,
    "tests/e2e/test_orders.py": """
        from fastapi.testclient import TestClient
        from shop.web import app


        def test_placing():
            TestClient(app).get("/v1/orders/1")
            assert TestClient(app).post("/v1/orders").status_code == 201


        def test_an_empty_order():
            assert TestClient(app).post("/v1/orders", json={}).status_code == 422


        def test_a_path_that_is_gone():
            assert TestClient(app).get("/v1/order").status_code == 200
        """,
}


def test_the_table_of_operations(project):
    assert block("surface", "text") in project.write(ORDERS).audit("surface").stdout


def test_the_json_of_operations(project):
    printed = json.loads(project.write(ORDERS).audit("surface", "--state", "tested", "--format", "json").stdout)
    for entry in (*printed["operations"], *printed["unmatched"]):
        entry["tests"] = []
    assert printed == json.loads(block("surface", "json"))


def append(project, path, text):
    project.write({path: project.read(path) + text})


def test_the_table_of_rounds(make_project):
    project = make_project(clean="python")
    project.commit()
    for name, attack, defence in [
        ("no_title", "a blank title — 404", "src/lend/web.py"),
        ("twice", "a second loan — refused", "src/lend/loans.py"),
    ]:
        test = f'\n\n# Attack: {attack}\ndef test_{name}(client):\n    assert client.get("/{name}").status == 404\n'
        append(project, "tests/integration/test_loans.py", test)
        project.commit("Attack\n\nPhase: RED")
        append(project, defence, "\n\nSTRICT = True\n")
        project.commit("Defend\n\nPhase: GREEN")
    printed = project.audit("history", "HEAD~4..HEAD").stdout
    shown, printed = (
        re.sub(r"\b[0-9a-f]{12}\b", "COMMIT", text) for text in (block("history", "text", "ROUND"), printed)
    )
    assert shown in printed


def test_the_line_of_the_log_excuses_an_edit(make_project):
    project, path = make_project(clean="python"), "tests/integration/test_loans.py"
    project.commit()
    project.write({path: project.read(path).replace("== 201", "== 200", 1)}).commit("Fix\n\nPhase: GREEN")
    assert project.audit("history", "HEAD~1..HEAD").returncode == 1
    project.write({".correctless/artifacts/tdd-test-edits.log": block("history", "text", "typo")})
    assert project.audit("history", "HEAD~1..HEAD").returncode == 0


def test_the_markers_of_a_fixture_hold(project):
    root, project.root = project.root, project.root / "python/clean"
    project.copy("fixtures/python/clean").root = root
    test = "\n\ndef test_fees(client):\n    assert client.get('/books/Emma').status != late_fee(LOAN_DAYS)\n"
    project.write(
        {"python/planted/internal-import/shown/tests/integration/test_shown.py": block("mutation", "python") + test}
    )
    result = project.audit("selftest", "--fixtures", ".", "--allow-empty")
    assert result.returncode == 0, result.stdout

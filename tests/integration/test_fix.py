"""`audit check --fix` and `--diff`."""

import os
import textwrap

import pytest

PYTHON_TEST = "tests/integration/test_cart.py"
PYTHON_BODY = "\n\n\ndef test_cart():\n    assert print()\n"
PYTHON = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "src/shop/__init__.py": """
        from ._cart import Cart, total
        from ._cart import _Row as Row
        from ._stock import *
        from .tax import rate

        try:
            from ._fast import add
        except ImportError:
            from ._cart import add
        from ._cart import count
        from ._cart import gone

        del gone
        """,
    "src/shop/_cart.py": """
        class Cart: ...
        class _Row: ...
        def total(): ...
        def add(): ...
        def rate(): ...
        def secret(): ...
        def gone(): ...
        def refund(): ...
        count = 0
        def bump():
            global count
            count += 1
        """,
    "src/shop/_fast.py": "def add(): ...\n",
    "src/shop/_stock.py": '__all__ = ["Shelf"]\nclass Shelf: ...\nclass Crate: ...\n',
    "src/shop/tax.py": "from ._cart import refund as refund\ndef rate(): ...\n",
}

NODE_TEST = "apps/web/tests/integration/cart.test.ts"
NODE_BODY = '\ntest("cart", () => expect(print()).toBe(1));\n'
NODE = {
    "package.json": '{"name": "all", "workspaces": ["packages/*", "apps/*"]}',
    "apps/web/package.json": '{"name": "web"}',
    "packages/cart/package.json": """
        {"name": "@shop/cart", "exports": {".": "./dist/index.js", "./tax": "./dist/tax.js"}}
        """,
    "packages/cart/src/index.ts": """
        export { Cart, total as sum, type Row } from "./cart.js";
        export type { Basket } from "./cart.js";
        export { default as makeCart } from "./cart.js";
        export * from "./stock.js";
        export function secret() {}
        """,
    "packages/cart/src/cart.ts": """
        export class Cart {}
        export class Basket {}
        export interface Row {}
        export function total() {}
        export function secret() {}
        export function rate() {}
        export default function make() {}
        """,
    "packages/cart/src/stock.ts": "export class Shelf {}\n",
    "packages/cart/src/tax.ts": 'export { rate } from "./cart.js";\n',
}

RUST_TEST = "tests/cart.rs"
RUST_BODY = "\n\n#[test]\nfn cart() {\n    assert!(check());\n}\n"
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n',
    "src/lib.rs": """
        #[doc(hidden)]
        pub mod inner;
        pub mod tax;

        pub use inner::{total as sum, Cart, Row};
        #[cfg(feature = "extra")]
        pub use inner::Extra;
        """,
    "src/inner.rs": """
        pub struct Cart;
        pub struct Row;
        pub struct Extra;
        impl Cart { pub fn new() -> Cart { Cart } }
        pub fn total() {}
        pub fn secret() {}
        pub fn rate() {}
        """,
    "src/tax.rs": "pub use crate::inner::rate;\n",
}


def assert_fixes(project, path, body, pairs):
    """Each pair is a test file's head before and after; a lone text must stay as it is."""
    stem, _, ending = path.partition(".")
    cases = {f"{stem}_{n}.{ending}": pair if isinstance(pair, tuple) else (pair, pair) for n, pair in enumerate(pairs)}
    texts = {name: [textwrap.dedent(text).strip("\n") + body for text in pair] for name, pair in cases.items()}
    project.write({name: before.encode() for name, (before, _) in texts.items()})
    assert {found[2] for found in project.findings("--select", "source-import")} == set(texts)
    for _ in range(2):
        assert project.audit("check", "--fix", "--select", "source-import").returncode in (0, 1)
        assert {name: project.read(name) for name in texts} == {name: after for name, (_, after) in texts.items()}


def test_python_imports_move_to_the_public_path(project):
    pairs = [
        ("from shop._cart import Cart  # why", "from shop import Cart  # why"),
        ("from shop._cart import Cart as C, total", "from shop import Cart as C, total"),
        ("from shop._cart import _Row", "from shop import Row as _Row"),
        ("from shop._cart import _Row as Row", "from shop import Row"),
        ("from shop._stock import Shelf", "from shop import Shelf"),
        ("from shop._cart import refund", "from shop.tax import refund"),
        ("from shop._cart import secret, Cart  # noqa", "from shop import Cart\nfrom shop._cart import secret  # noqa"),
        (
            "if True: from shop._cart import (Cart, secret)",
            "if True: from shop import (Cart); from shop._cart import (secret)",
        ),
        (
            """
            def test_inside():
                from shop._cart import (  # head
                    Cart,  # one
                    secret,  # two
                    total  # three
                )
            """,
            """
            def test_inside():
                from shop import (
                    Cart,  # one
                    total,  # three
                )
                from shop._cart import (  # head
                    secret,  # two
                )
            """,
        ),
    ]
    assert_fixes(project.write(PYTHON), PYTHON_TEST, PYTHON_BODY, pairs)


def test_python_imports_stay_unless_the_symbol_is_provably_the_same(project):
    names = ["secret", "rate", "add", "count", "gone", "*"]
    heads = [
        *(f"from shop._cart import {name}" for name in names),
        "from shop._stock import Crate",
        "import shop._cart",
    ]
    heads.append('def test_late():\n    with patch("shop._cart.total"):\n        from shop._cart import total')
    assert_fixes(project.write(PYTHON), PYTHON_TEST, PYTHON_BODY, heads)


def test_typescript_imports_move_to_the_published_name(project):
    deep = "@shop/cart/src/cart.js"
    pairs = [
        (f"import {{ Cart }} from '{deep}'; // why", "import { Cart } from '@shop/cart'; // why"),
        (f'import {{ total, type Row }} from "{deep}"', 'import { sum as total, type Row } from "@shop/cart"'),
        (f'import make from "{deep}";', 'import { makeCart as make } from "@shop/cart";'),
        (f'import type {{ Basket }} from "{deep}";', 'import type { Basket } from "@shop/cart";'),
        ('import { Shelf } from "../../../../packages/cart/src/stock";', 'import { Shelf } from "@shop/cart";'),
        ('import * as tax from "../../../../packages/cart/src/tax";', 'import * as tax from "@shop/cart/tax";'),
        (f'const {{ total }} = require("{deep}");', 'const { sum: total } = require("@shop/cart");'),
        (f'export {{ total as t }} from "{deep}";', 'export { sum as t } from "@shop/cart";'),
        (
            f'import {{ Cart, rate }} from "{deep}";',
            'import { rate } from "@shop/cart/tax";\nimport { Cart } from "@shop/cart";',
        ),
        (
            f'const {{secret, Cart}} = require("{deep}");',
            f'const {{Cart}} = require("@shop/cart");\nconst {{secret}} = require("{deep}");',
        ),
        (
            f'import {{\n  type Row,\n  secret, // why\n}} from "{deep}";',
            f'import {{ type Row }} from "@shop/cart";\nimport {{\n  secret, // why\n}} from "{deep}";',
        ),
        f'import {{ Cart }} from "{deep}";\nvi.mock("{deep}");',
        f'import {{ secret }} from "{deep}";',
        f'import {{ Basket }} from "{deep}";',
        f'import * as cart from "{deep}";',
    ]
    assert_fixes(project.write(NODE), NODE_TEST, NODE_BODY, pairs)


def test_a_path_into_the_own_package_stays_a_path(project):
    pairs = [
        ('import { Cart } from "../../src/cart.js";', 'import { Cart } from "../../src/index.js";'),
        ('import { Cart } from "../../src/cart";', 'import { Cart } from "../../src/index";'),
    ]
    assert_fixes(project.write(NODE), "packages/cart/tests/integration/cart.test.ts", NODE_BODY, pairs)


def test_rust_paths_lose_their_hidden_module(project):
    pairs = [
        ("use shop::inner::Cart; // why", "use shop::Cart; // why"),
        ("use shop::inner::{Cart, Row as R};", "use shop::{Cart, Row as R};"),
        ("use shop::inner::total;", "use shop::sum as total;"),
        ("use shop::{inner::rate, Row};", "use shop::{tax::rate, Row};"),
        ("use shop::inner::{Cart, secret};", "use shop::Cart;\nuse shop::inner::{secret};"),
        ("#[test]\nfn new() { shop::inner::Cart::new(); }", "#[test]\nfn new() { shop::Cart::new(); }"),
        "use shop::inner::secret;",
        "use shop::inner::Extra;",
        "#[cfg(unix)]\nuse shop::inner::{Cart, secret};",
    ]
    assert_fixes(project.write(RUST), RUST_TEST, RUST_BODY, pairs)


@pytest.mark.parametrize(
    ("head", "codec", "newline"),
    [("\ufeff# é", "utf-8", "\r\n"), ("# coding: latin-1 é", "latin-1", "\n"), ("\ufeff# é", "utf-16-be", "\r\n")],
)
def test_encoding_line_endings_and_mode_are_kept(project, head, codec, newline):
    def encoded(imports):
        return f"{head}\n{imports}{PYTHON_BODY}".replace("\n", newline).encode(codec)

    path = project.write(PYTHON).write({PYTHON_TEST: encoded("from shop._cart import Cart, secret")}).root / PYTHON_TEST
    path.chmod(0o755)
    result = project.audit("check", "--fix")
    assert path.read_bytes() == encoded("from shop import Cart\nfrom shop._cart import secret")
    assert os.access(path, os.X_OK)
    assert (result.returncode, result.stderr) == (1, "fixed 1 finding in 1 file\n")
    assert [each.name for each in path.parent.iterdir()] == [path.name]


def test_a_file_that_does_not_decode_is_left_alone(project):
    data = b"from shop._cart import Cart  # \xff\nimport os  # audit: ignore[source-read] old" + PYTHON_BODY.encode()
    project.write(PYTHON).write({PYTHON_TEST: data}).audit("check", "--fix")
    assert (project.root / PYTHON_TEST).read_bytes() == data


def test_unused_suppressions_go_and_other_comments_stay(project):
    unused = "audit: ignore[source-read] once needed"
    python = [
        (f"import os  # {unused}\n", "import os\n"),
        (f"# {unused}\n", ""),
        (f"n = (2\n  *  # {unused}\n  3)\n", "n = (2\n  *\n  3)\n"),
        (f"# {unused}  # audit: ignore[no-action] too\n", ""),
        (f"import re  # noqa: F401  # {unused}\n", "import re  # noqa: F401\n"),
        (f"import sys  # {unused}  # type: ignore\n", "import sys  # type: ignore\n"),
        ("from shop._cart import Cart  # audit: ignore[source-import] on purpose\n",) * 2,
        ("import io  # audit: ignore[source-read]\n",) * 2,
    ]
    node = [
        (f"const a = /* {unused} */ 1;\n", "const a = 1;\n"),
        (f"/* {unused} */\n", ""),
        (f"/**\n * Kept.\n * {unused}\n */\n", "/**\n * Kept.\n */\n"),
        (f"/* Kept.\n * {unused} */\n", "/* Kept.\n * */\n"),
        (f"const b = 2; // {unused}\n", "const b = 2;\n"),
    ]
    files = {PYTHON_TEST: (python, PYTHON_BODY), NODE_TEST: (node, NODE_BODY)}
    project.write(PYTHON).write(
        {path: "".join(old for old, _ in lines) + body for path, (lines, body) in files.items()}
    )
    project.audit("check", "--fix")
    for path, (lines, body) in files.items():
        assert project.read(path) == "".join(new for _, new in lines) + body


def test_unused_suppressions_go_from_documents(lending):
    before = lending.read("ARCHITECTURE.md")
    unused = "audit: ignore[stale-entrypoint] once needed"
    lending.write(
        {"ARCHITECTURE.md": f"<!-- {unused} -->\n" + before.replace("- name: cli", f"- name: cli  # {unused}")}
    )
    assert lending.audit("check", "--fix").stderr == "fixed 2 findings in 1 file\n"
    assert lending.read("ARCHITECTURE.md") == before


def test_a_commonjs_barrel_is_followed(project):
    files = {
        "package.json": '{"name": "cart", "exports": "./lib/index.js"}',
        "lib/index.js": 'const { total } = require("./sums");\nmodule.exports = { total, rate: () => 1 };\n',
        "lib/sums.js": "exports.total = () => 1;\nexports.rate = () => 2;\n",
    }
    pairs = [
        ('const { total } = require("../../lib/sums");', 'const { total } = require("../../lib/index");'),
        'const { rate } = require("../../lib/sums");',
    ]
    assert_fixes(project.write(files), "test/e2e/cart.test.js", NODE_BODY, pairs)


def test_a_suppression_stays_when_its_rule_did_not_run(project):
    text = "from shop._cart import secret  # audit: ignore[source-import] on purpose" + PYTHON_BODY
    project.write(PYTHON).write({PYTHON_TEST: text}).audit("check", "--fix", "--ignore", "source-import")
    assert project.read(PYTHON_TEST) == text


def test_diff_changes_nothing_and_prints_a_patch_that_applies(project):
    before = "from shop._cart import Cart" + PYTHON_BODY.rstrip()
    project.write(PYTHON).write({PYTHON_TEST: before})
    shown = project.audit("check", "--diff")
    assert (shown.returncode, shown.stderr) == (1, "would fix 1 finding in 1 file\n")
    assert project.read(PYTHON_TEST) == before
    project.write({"fix.patch": shown.stdout.encode()}).git("apply", "fix.patch")
    assert project.read(PYTHON_TEST) == before.replace("shop._cart", "shop")
    again = project.audit("check", "--diff")
    assert (again.returncode, again.stdout, again.stderr) == (0, "", "nothing to fix\n")


def test_fix_keeps_to_the_paths_and_reports_what_is_left(project):
    text, other = "from shop._cart import Cart" + PYTHON_BODY, "tests/integration/test_other.py"
    project.write(PYTHON).write({PYTHON_TEST: text, other: text})
    assert project.findings("--fix", "--select", "source-import", PYTHON_TEST) == []
    assert project.read(other) == text != project.read(PYTHON_TEST)


@pytest.mark.parametrize("flags", [("--fix", "--stdin-filename", PYTHON_TEST), ("--diff", "--format", "json")])
def test_options_that_do_not_go_together(project, flags):
    result = project.write(PYTHON).audit("check", *flags)
    assert result.returncode == 2
    assert f"`{flags[0]}`" in result.stderr

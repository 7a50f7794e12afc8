"""What the entrypoints mean for a symbol, a command line and a framework's client."""

from auditor.languages.base import HOLE, ROOT
from auditor.model.symbols import Symbol

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "shop/__init__.py": "from shop.db import session\nfrom shop.web import make\nfrom shop import tools\n",
    "shop/db.py": "session = object()\nclass Store:\n    def wipe(self): pass\ndef drop(): pass\n",
    "shop/tools.py": "def tidy(): pass\n",
    "shop/web.py": "LIMIT = 3\ndef make(): pass\nclass Server:\n    def serve(self): pass\n    def stop(self): pass\n",
    "shop/web.js": "export function make() {}\n",
}


def symbol(text, kind="function"):
    path, _, name = text.partition(":")
    return Symbol(path, name, "constant" if name.isupper() else kind)


def chosen(question, yes, no):
    """Asserts that a question holds for the first symbols and not for the second."""
    assert [text for text in f"{yes} {no}".split() if question(symbol(text))] == yes.split()


def test_allow_by_file_and_by_name(link):
    allow = "[shop/tools.py, 'shop/db.py:wipe', 'shop/web.py:Server', "
    allow += "'shop/__init__.py:session', 'shop/__init__.py:make.x']"
    boundaries = link(SHOP, f"type: http, handler: a.py, scope: [shop], allow: {allow}").boundaries
    named = "shop/db.py:Store.wipe shop/web.py:Server"
    members = "shop/web.py:Server.stop shop/db.py:session shop/db.py:session.add"
    others = "shop/db.py:Store shop/db.py:swipe shop/db.py:Server shop/web.py:Servers shop/web.py:make"

    chosen(boundaries.is_allowed, f"{named} {members} shop/tools.py:tidy", others)
    chosen(boundaries.is_allowed_by_name, f"{named} {members}", f"{others} shop/tools.py:tidy")
    chosen(lambda each: boundaries.is_allowed_by_name(each, exactly=True), named, f"{members} {others}")


def test_what_using_a_symbol_goes_through(link):
    def boundaries(entrypoint):
        return link(SHOP, f"{entrypoint}, scope: [shop]").boundaries

    web = "shop/web.py:make shop/web.py:Server.stop"
    chosen(
        boundaries("type: http, handler: shop/web.py").entry_tags,
        web,
        "shop/web.py:LIMIT shop/web.py: shop/web.js:make",
    )
    chosen(boundaries("type: library, handler: shop/web.py").entry_tags, f"{web} shop/web.py:LIMIT", "shop/db.py:drop")
    chosen(boundaries("type: queue, handler: shop/web.py").entry_tags, web, "shop/web.py:LIMIT")
    chosen(boundaries("type: http, handler: 'shop/__init__.py:make'").entry_tags, "shop/web.py:make", "shop/db.py:make")
    chosen(boundaries("type: http, handler: 'shop/__init__.py:tools'").entry_tags, "", "shop/tools.py:tidy")

    method = boundaries("type: http, handler: 'shop/web.py:Server.serve'")
    chosen(method.entry_tags, "shop/web.py:Server.serve", f"{web} shop/web.py:Server shop/db.py:Server.serve")
    chosen(method.is_named_handler, "shop/web.py:Server.serve", f"{web} shop/db.py:Server.serve shop/x.py:serve")

    library = boundaries("type: library, handler: shop/__init__.py")
    exported = "shop/db.py:session shop/web.py:make shop/tools.py:tidy"
    chosen(library.is_library_export, exported, "shop/db.py:drop shop/web.js:make")
    chosen(library.is_guarded, "shop/db.py:drop", f"{exported} other.py:run")
    chosen(boundaries("type: queue, handler: shop/web.py").is_library_export, "", web)


def test_each_of_many_entrypoints_is_found_and_only_a_cli_is_a_command(link):
    handlers = [("cli", "shop/db.py:drop"), ("http", "shop/web.py:make"), ("library", "shop/__init__.py")]
    handlers += [("library", "shop/web.py"), ("library", "shop/web.py:make")]
    entrypoints = (f"type: {kind}, handler: '{handler}', scope: [shop]" for kind, handler in handlers)
    boundaries = link(SHOP, *entrypoints).boundaries

    for text, names in {"shop/db.py:drop": "e0", "shop/web.py:Server": "e3", "shop/web.py:make": "e1 e2 e3 e4"}.items():
        assert sorted(tag.name for tag in boundaries.entry_tags(symbol(text))) == names.split()
    chosen(boundaries.is_command, "shop/db.py:drop", "shop/web.py:make")


def test_what_a_module_puts_in_its_own_place_is_exported(link):
    files = {
        "a.cjs": 'const { open } = require("./core.cjs");\nconst api = { open, size: 1 };\nmodule.exports = api;\n',
        "b.js": 'import { shut } from "./core.cjs";\nexport default { shut };\n',
        "c.js": 'import { lock } from "./core.cjs";\nexport const held = { lock };\nexport * from "./d.js";\n',
        "d.js": 'export * from "./c.js";\nexport * from "lodash";\nexport function far() {}\n',
        "core.cjs": "exports.open = () => {};\nexports.shut = () => {};\nexports.lock = () => {};\n",
    }
    boundaries = link(files, "type: library, handler: [a.cjs, b.js, c.js], scope: ['*']").boundaries

    chosen(boundaries.is_library_export, "core.cjs:open core.cjs:shut c.js:held d.js:far", "core.cjs:lock")


def test_which_files_a_handler_names(link):
    files = dict.fromkeys(["api/a.py", "api/b.py", "api/test_a.py", "jobs/a.py", "jobs/test_a.py", "old/api/a.py"], "")
    handlers = {
        "api": ["api/a.py", "api/b.py"],
        "api/*.py": ["api/a.py", "api/b.py"],
        "jobs/": ["jobs/a.py"],
        "b*.py": ["api/b.py"],
        "b.py": [],
        "api/test_a.py": ["api/test_a.py"],
    }
    boundaries = link(files, f"type: http, handler: {list(handlers)}, scope: [api]").boundaries

    assert [boundaries.files_of(target) for target in boundaries.entrypoints[0].handlers] == list(handlers.values())


def test_an_excluded_file_is_in_no_scope(link):
    files = {**SHOP, "audit.toml": 'exclude = ["shop/db.py"]\n'}
    boundaries = link(files, "type: http, handler: a.py, scope: [shop]").boundaries

    chosen(lambda each: boundaries.covering(each.path), "shop/web.py", "shop/db.py other.py")


def test_which_entrypoints_a_command_line_runs(link):
    scripts = {"sell": "shop.cli:sell", "buy": "shop.cli:buy", "haggle": "shop.cli:haggle", "again": "shop.short:main"}
    scripts |= {"else": "shop.short:other", "worker": "shop.worker:work"}
    files = {
        "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\n'
        + "".join(f'{k} = "{v}"\n' for k, v in scripts.items()),
        "shop/__init__.py": "",
        "shop/api.py": "",
        "shop/cli.py": "def buy(): pass\ndef haggle(): pass\ndef sell(): pass\n",
        "shop/short.py": "from shop.cli import buy as main\ndef other(): pass\n",
        "shop/worker.py": "def work(): pass\n",
        "near.py": "import shop.api\nimport shop.worker\n",
        "only_library.py": "import shop.api\n",
        "far.py": "def main():\n    import near\n",
        "too_far.py": "import far\n",
    }
    linker = link(
        files,
        "type: cli, handler: 'shop/cli.py:buy', scope: [shop]",
        "type: cli, handler: 'shop/cli.py:sell', scope: [shop]",
        "type: queue, handler: shop/worker.py, scope: [shop], via: [make work, runner]",
        "type: library, handler: shop/api.py, scope: [shop]",
    )
    lines = {
        "buy": "e0",
        "sell now": "e1",
        "haggle": "e0 e1",
        "again": "e0",
        "else": "e0 e1",
        "worker": "e2",
        "make work": "e2",
        "/usr/bin/make work now": "e2",
        "/opt/runner": "e2",
        "make workers": "",
        "python near.py": "e2",
        f"{HOLE} {ROOT}/far.py": "e2",
        "python only_library.py": "e3",
        "python too_far.py": "",
        "": "",
    }

    runs = {line: linker.boundaries.launched(line.split(), "far.py")[0] for line in lines}

    assert {line: " ".join(sorted(tag.name for tag in tags)) for line, tags in runs.items()} == lines


def test_a_frameworks_client_is_bound_to_the_nearest_servers(link):
    files = {f"{name}/{file}": f'{{"name": "{name}"}}' for name in "abc" for file in ("package.json", "app.js")}
    files |= dict.fromkeys(["app.py", "main.go", "lib.rs"], "")

    def bound(path, *handlers):
        linker = link(files, *(f"type: {kind}, handler: {file}, scope: [a]" for kind, file in handlers))
        return " ".join(sorted(tag.name for tag in linker.boundaries.client_tags(linker.index.unit(path))))

    served = [
        ("http", "a/app.js"),
        ("websocket", "b/app.js"),
        ("http", "app.py"),
        ("cli", "c/app.js"),
        ("http", "main.go"),
    ]
    assert [bound(path, *served) for path in ("a/app.js", "b/app.js", "c/app.js", "app.py", "lib.rs")] == [
        "e0",
        "e1",
        "e0 e1",
        "e2",
        "e0 e1 e2 e4",
    ]
    assert bound("app.py", ("cli", "app.py"), ("http", "App.java"), ("queue", "app.py")) == "e1"

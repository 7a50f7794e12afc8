"""A delegate is a product function to which `main` only hands over. Here it is always called `run`."""

import pytest

from auditor.model.symbols import Symbol

PYTHON = {
    "def main():\n    run()": True,
    "def main():\n    return run()": True,
    "def main():\n    raise SystemExit(run())": True,
    "def main():\n    sys.exit(int(run().code))": True,
    "def main():\n    code = run()\n    sys.exit(code)": True,
    "def main():\n    code = run()\n    code = code or 0\n    return code": True,
    "def main():\n    error = run()\n    print(error)": True,
    "def main():\n    if run() != 0:\n        sys.exit(1)": True,
    "def main():\n    if sys.argv:\n        run()\n        print()": True,
    "def main():\n    return run() if sys.argv else 0": True,
    "def main():\n    while True:\n        run()": True,
    "def main():\n    with open('log'):\n        run()": True,
    "def main():\n    try:\n        run()\n    except OSError:\n        pass": True,
    "def main():\n    try:\n        pass\n    except OSError:\n        run()": True,
    "def main():\n    run().serve_forever(5)": True,
    "def main():\n    from core import run as go\n    go()": True,
    "def main():\n    go = run\n    go()": True,
    "main = lambda: run()": True,
    "if __name__ == '__main__':\n    run()": True,
    "async def main():\n    await run()\n    print()": True,
    "def main():\n    print(run())": False,
    "def main():\n    print(run().code)": False,
    "def main():\n    print(run().code(1))": False,
    "def main():\n    print(int(run()))": False,
    "def main():\n    print(run() == 0)": False,
    "def main():\n    return run() + 1": False,
    "def main():\n    return [run()]": False,
    "def main():\n    code = run()\n    print(code)": False,
    "def main():\n    code = run()\n    other = code\n    print(other)": False,
    "def main():\n    print(run() if sys.argv else 0)": False,
    "def main():\n    for line in run():\n        pass": False,
    "def main():\n    run().format(sys.argv)": False,
    "def main():\n    return run": False,
    "def other():\n    run()": False,
    "class main:\n    code = run()": False,
}
RUST = {
    "fn main() { let code = { shop::run() }; std::process::exit(code) }": True,
    'fn main() { println!("{}", { shop::run(); 1 }); }': True,
    "fn main() { std::process::exit(shop::run() as i32) }": True,
    'fn main() { println!("{}", { 1; shop::run() }); }': False,
}


def enters(linker, path, name="run", kind="function"):
    return {tag.name for tag in linker.boundaries.entry_tags(Symbol(path, name, kind))}


def test_python(link):
    mains = {f"main{at}.py": f"import sys\nfrom core import run\n{text}\n" for at, text in enumerate(PYTHON)}
    entrypoints = [f"type: cli, handler: {path}, scope: [core.py]" for path in mains]

    entered = enters(link({**mains, "core.py": "def run(): pass\n"}, *entrypoints), "core.py")

    assert {text: f"e{at}" in entered for at, text in enumerate(PYTHON)} == PYTHON


@pytest.mark.parametrize(
    ("body", "is_delegate"),
    [
        ("return _run(sys.argv[1:])", True),
        ("argv = argv or sys.argv; return _run(argv)", True),
        ("options = parser.parse_args(argv); return _run(options.name)", False),
    ],
)
def test_a_private_function_is_one_only_if_main_has_worked_nothing_out_for_it(link, body, is_delegate):
    app = f"import sys\ndef _run(given): pass\ndef main(argv=None):\n    {body}\n"
    linker = link({"app.py": app}, "type: cli, handler: app.py, scope: [app.py]")

    assert bool(enters(linker, "app.py", "_run")) == is_delegate


def test_rust(link):
    mains = {f"src/bin/main{at}.rs": text for at, text in enumerate(RUST)}
    files = {**mains, "Cargo.toml": '[package]\nname = "shop"\n', "src/lib.rs": "pub fn run() -> u8 { 0 }\n"}

    entered = enters(link(files, *(f"type: cli, handler: '{path}:main', scope: [src]" for path in mains)), "src/lib.rs")

    assert {text: f"e{at}" in entered for at, text in enumerate(RUST)} == RUST


@pytest.mark.parametrize(
    ("entrypoint", "delegates"),
    [
        ("type: cli, handler: app.py", {"in_main", "on_top"}),
        ("type: cli, handler: 'app.py:main'", {"in_main"}),
        ("type: cli, handler: 'app.py:Main'", {"in_capital"}),
        ("type: cron, handler: app.py", {"in_main"}),
        ("type: library, handler: 'app.py:main'", {"in_main"}),
        ("type: library, handler: app.py", set()),
        ("type: cli, handler: 'app.py:launch'", set()),
        ("type: cli, handler: 'app.py:start'", set()),
    ],
)
def test_only_a_main_has_them(link, entrypoint, delegates):
    callers = {"main": "in_main", "Main": "in_capital", "launch": "in_other", "start": "in_other"}
    names = {*callers.values(), "on_top"}
    app = "import core\ncore.on_top()\n" + "".join(f"def {name}(): core.{its}()\n" for name, its in callers.items())
    core = "".join(f"def {name}(): pass\n" for name in names)
    linker = link({"app.py": app, "core.py": core}, f"{entrypoint}, scope: [core.py]")

    assert {name for name in names if enters(linker, "core.py", name)} == delegates


def test_a_class_or_an_instance_is_none_but_a_made_function_is(link):
    core = (
        "import click\nclass App:\n    def go(self): pass\n    def stop(self): pass\napp = App()\ncli = click.group()\n"
    )
    main = "from core import App, app, cli\ndef main():\n    App().go()\n    app()\n    cli()\n"
    linker = link({"core.py": core, "main.py": main}, "type: cli, handler: 'main.py:main', scope: [core.py]")

    names = ("App", "App.go", "App.stop", "app", "cli", "cli.main")
    assert [name for name in names if enters(linker, "core.py", name)] == ["App.go", "cli", "cli.main"]
    assert [name for name in names if linker.boundaries.is_named_handler(Symbol("core.py", name, "function"))] == [
        "App.go",
        "cli",
    ]


@pytest.mark.parametrize(("steps", "delegates"), [("connect", ["connect"]), ("connect index", [])])
def test_of_several_steps_before_the_work_none_is_one(link, steps, delegates):
    body = "".join(f"    await core.{step}()\n" for step in steps.split())
    app = f"import acme, core\nasync def main():\n{body}    acme.listen()\n"
    core = "async def connect(): pass\nasync def index(): pass\n"
    linker = link({"app.py": app, "core.py": core}, "type: http, handler: 'app.py:main', scope: [core.py]")

    assert [name for name in ("connect", "index") if enters(linker, "core.py", name)] == delegates

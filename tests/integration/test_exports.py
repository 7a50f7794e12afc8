"""Exports that macros declare or that a module makes when it runs are never an accusation."""

import json

RULES = ("--select", "internal-import,source-import,entrypoint-bypass,stale-entrypoint")


def architecture(*handlers, scope):
    rows = [
        f"- {{name: e{at}, type: library, handler: '{handler}', test_via: it, scope: ['{scope}']}}\n"
        for at, handler in enumerate(handlers)
    ]
    return {"ARCHITECTURE.md": f"## Entrypoints\n\n```yaml\n{''.join(rows)}```\n"}


def verdicts(project):
    return {
        test["name"]: test["verdict"] for test in json.loads(project.audit("tests", "--format", "json").stdout)["tests"]
    }


def found(project):
    """Each finding, with its line as written."""
    return {
        (rule, severity, project.read(path).splitlines()[line - 1].strip())
        for rule, severity, path, line in project.findings(*RULES)
    }


RUST_USES = {
    "wrapped_twice": "loom::Shuttle::new()",
    "by_condition": "loom::pedal()",
    "flags": "loom::Dye::RED.bits()",
    "named_by_a_macro": "loom::Bobbin::new()",
    "through_a_glob": "loom::Spindle::new()",
    "renamed": "loom::Comb::new()",
    "alias": "loom::Frame::new()",
    "constant": "loom::Shuttle::WIDTH",
    "public_module": "loom::yarn::wool::spin()",
    "inline_module": "loom::prelude::knot()",
    "wrapped_macro": "loom::weave!(1)",
    "macro_by_extern_crate": "weave!(1)",
    "crate_under_another_name": "cloth::pedal()",
    "reexported_crate": "loom::needles::thread()",
    "derived": "loom::ShuttleBuilder::default()",
    "hidden": "loom::inner::tension()",
    "made_in_hiding": "loom::inner::Gear::new()",
}


def test_rust_exports(make_project):
    tests = "".join(f"#[test]\nfn {name}() {{ assert!(ok({use})); }}\n" for name, use in RUST_USES.items())
    project = make_project(
        {
            **architecture("src/lib.rs", "src/lib.rs:Bobbin", "src/yarn.rs:gone", scope="**/src/**"),
            "Cargo.toml": '[package]\nname = "loom"\n[dependencies]\nneedles = { path = "needles" }\n',
            "needles/Cargo.toml": '[package]\nname = "needles"\n',
            "needles/src/lib.rs": "pub fn thread() {}\n",
            "src/lib.rs": """
                pub extern crate needles;
                #[macro_use] mod macros;
                mod parts;
                mod spun;
                pub mod yarn;
                #[doc(hidden)] pub mod inner;
                pub mod prelude { pub use crate::parts::knot; }
                on_unix! { on_wide! { pub use parts::{Shuttle, Reed as Comb}; } }
                cfg_if::cfg_if! { if #[cfg(unix)] { pub fn pedal() {} } else {} }
                bitflags! { pub struct Dye: u8 { const RED = 1; } }
                part!(Bobbin);
                pub use spun::*;
                pub type Frame = parts::Rack<u8>;
                """,
            "src/macros.rs": "with_docs! { macro_rules! weave { ($a:expr) => { $a }; } }\n",
            "src/parts.rs": """
                #[derive(Builder)] pub struct Shuttle;
                impl Shuttle { pub const WIDTH: u8 = Gauge::WIDTH; pub fn new() -> Self { Self } }
                struct Gauge;
                impl Gauge { const WIDTH: u8 = u8::MAX / 2; }
                pub struct Reed;
                impl Reed { pub fn new() -> Self { Self } }
                pub struct Rack<T>(T);
                impl<T> Rack<T> { pub fn new() {} }
                pub fn knot() {}
                """,
            "src/spun.rs": "part!(Spindle);\n",
            "src/yarn.rs": "pub mod wool;\n",
            "src/yarn/wool.rs": "pub fn spin() {}\n",
            "src/inner.rs": "pub fn tension() {}\npart!(Gear);\n",
            "tests/all.rs": f"#[macro_use]\nextern crate loom;\nextern crate loom as cloth;\n{tests}",
        }
    )
    doubtful = {"hidden": "bypass", "made_in_hiding": "unverified"}
    assert verdicts(project) == dict.fromkeys(RUST_USES, "through") | doubtful
    assert {(rule, severity, line.split("(")[0].split(",")[0]) for rule, severity, line in found(project)} == {
        ("stale-entrypoint", "uncertain", "- {name: e1"),
        ("stale-entrypoint", "blocking", "- {name: e2"),
        ("source-import", "advisory", "fn hidden"),
        ("source-import", "advisory", "fn made_in_hiding"),
        ("entrypoint-bypass", "blocking", "fn hidden"),
        ("entrypoint-bypass", "uncertain", "fn made_in_hiding"),
    }


def test_a_macro_of_a_file_that_is_both_a_module_and_a_target(make_project):
    project = make_project(
        {
            "tests/kit.rs": """
                macro_rules! tally { () => { $crate::kit::program().output().unwrap() }; }
                pub fn program() -> std::process::Command { std::process::Command::new(env!("CARGO_BIN_EXE_tally")) }
                """,
            "tests/bare.rs": "#[macro_use]\nmod kit;\n#[test]\nfn bare() { assert!(tally!().stdout.is_empty()); }\n",
        },
        clean="rust",
    )
    assert verdicts(project)["bare"] == "through"


def test_python_exports(make_project):
    imports = {
        "listed": "from loom import Shuttle as it",
        "computed_all": "from loom.api import knot as it",
        "forwarded": "from loom.old import Reed as it",
        "listed_by_its_module": "from loom.parts import Shuttle as it",
        "forwarded_by_its_module": "from loom.reeds import Reed as it",
        "unlisted": "from loom.parts import Gauge as it",
        "added_to_all": "from loom.more import dye as it",
        "left_out_of_all": "from loom.few import knot as it",
    }
    handlers = ["loom/__init__.py", "loom/api.py", "loom/old.py", "loom/more.py", "loom/few.py"]
    project = make_project(
        {
            **architecture(*handlers, "loom/old.py:Reed", "loom/__init__.py:Gone", scope="loom/**"),
            "loom/__init__.py": """
                from importlib import import_module

                _HOMES = {"Shuttle": "loom.parts"}


                def __getattr__(name):
                    if name in _HOMES:
                        return getattr(import_module(_HOMES[name]), name)
                    raise AttributeError(f"no {name}")
                """,
            "loom/api.py": "from loom.parts import knot\n\n__all__ = [name for name in dir() if name[0] != '_']\n",
            "loom/old.py": "from loom import reeds\ndef __getattr__(name): return getattr(reeds, name)\n",
            "loom/more.py": "__all__ = []\ndef offer(f): __all__.append(f.__name__)\ndef dye(): ...\noffer(dye)\n",
            "loom/few.py": "from loom.parts import knot\n\n__all__ = []\n",
            "loom/parts.py": "class Shuttle: ...\nclass Gauge: ...\ndef knot(): ...\n",
            "loom/reeds.py": "class Reed: ...\n",
            "tests/integration/test_all.py": "".join(
                f"def test_{name}():\n    {line}\n    assert it()\n" for name, line in imports.items()
            ),
        }
    )
    assert {name for name, verdict in verdicts(project).items() if verdict != "through"} == {
        "test_listed_by_its_module",
        "test_forwarded_by_its_module",
        "test_unlisted",
    }
    imported = [severity for _, severity, _, _ in project.findings("--select", "internal-import")]
    assert imported == ["uncertain", "uncertain", "blocking"]
    assert {(rule, severity, line.split(",")[0]) for rule, severity, line in found(project)} == {
        ("stale-entrypoint", "uncertain", "- {name: e5"),
        ("stale-entrypoint", "blocking", "- {name: e6"),
        ("source-import", "advisory", imports["left_out_of_all"]),
        ("entrypoint-bypass", "uncertain", "def test_listed_by_its_module():"),
        ("entrypoint-bypass", "uncertain", "def test_forwarded_by_its_module():"),
        ("entrypoint-bypass", "blocking", "def test_unlisted():"),
    }


def test_javascript_exports(make_project):
    uses = {
        "merged": "require('../../src/merged').knot()",
        "looped": "require('../../src/looped').dye()",
        "built": "require('../../src/built').knot()",
        "by its module": "require('../../src/knots').knot()",
        "inner": "require('../../src/gauge').measure()",
        "absent": "require('../../src/gauge').weigh()",
    }
    handlers = ["src/merged.js", "src/looped.js", "src/built.js", "src/merged.js:knot", "src/built.js:knot"]
    project = make_project(
        {
            **architecture(*handlers, scope="src/**"),
            "package.json": '{"name": "loom"}',
            "src/merged.js": "Object.assign(module.exports, require('./knots'));\n",
            "src/looped.js": "const all = require('./dyes');\nfor (const name in all) exports[name] = all[name];\n",
            "src/built.js": "module.exports = Object.assign({}, require('./knots'));\n",
            "src/knots.js": "exports.knot = () => 1;\n",
            "src/dyes.js": "exports.dye = () => 1;\n",
            "src/gauge.js": "exports.measure = () => 1;\n",
            "tests/integration/all.test.js": "".join(
                f"test('{name}', () => {{ expect({use}).toBe(1); }});\n" for name, use in uses.items()
            ),
        }
    )
    lowered = {"by its module": "unverified", "inner": "bypass", "absent": "bypass"}
    assert verdicts(project) == dict.fromkeys(uses, "through") | lowered
    findings = project.check(*RULES)["findings"]
    assert {finding["line"] for finding in findings if finding["severity"] == "blocking"} == {5, 6}
    assert not [finding["message"] for finding in findings if "weigh" in finding["message"]]


def test_a_loop_pairs_each_module_with_its_own_name(make_project):
    project = make_project(
        {
            **architecture("loom/__init__.py", scope="loom/**"),
            "loom/__init__.py": "",
            "loom/silk.py": "def spin_silk(): ...\n",
            "loom/flax.py": "def spin_flax(): ...\n",
            "tests/integration/test_all.py": """
                from importlib import import_module


                def test_all():
                    for kind in ("silk", "flax"):
                        assert getattr(import_module(f"loom.{kind}"), f"spin_{kind}")()
                """,
        }
    )
    assert sorted(finding["message"] for finding in project.check("--select", "internal-import")["findings"]) == [
        "imports `loom.flax.spin_flax` from behind `e0`",
        "imports `loom.silk.spin_silk` from behind `e0`",
    ]


def test_a_constant_that_is_built_from_constants_is_one_too(make_project):
    values = [
        "[*KINDS]",
        "KINDS + ['torn']",
        "(*KINDS, 'torn')",
        "FEES | {'torn': 2}",
        "KINDS + SEEN",
        "[*KINDS, load()]",
    ]
    product = "KINDS = ['late']\nFEES = {'late': 1}\nSEEN = []\ndef load(): ...\n"
    files = {"src/lend/kinds.py": product + "".join(f"V{at} = {value}\n" for at, value in enumerate(values))}
    test = "from lend.kinds import V{0}\ndef test_it(client):\n    assert client.get('/kinds').json() == V{0}\n"
    files |= {f"tests/integration/test_v{at}.py": test.format(at) for at in range(len(values))}

    found = make_project(files, clean="python").findings("--select", "internal-import")

    assert [severity for _, severity, _, _ in found] == ["advisory"] * 4 + ["blocking"] * 2

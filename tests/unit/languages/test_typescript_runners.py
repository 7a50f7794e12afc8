"""Which config runs a test. `LOADED` gives what the real runners load."""

import json

import pytest
from in_memory import resolver_of

from auditor.languages.base import DoubleOption, Hook
from auditor.languages.typescript import LANGUAGE

TEST = "test/e2e/a.test.js"
ONE, TWO = "test/one.js", "test/two.js"


def resolver(files):
    return resolver_of(LANGUAGE, dict.fromkeys([TEST, ONE, TWO, "src/db.js"], "") | files)


def package(*scripts, **others):
    return {"package.json": {"name": "app", "scripts": {f"s{n}": line for n, line in enumerate(scripts)}, **others}}


def jest(name="jest.config.js", **settings):
    return {name: f"module.exports = {json.dumps(settings)}"}


def vitest(name="vitest.config.mjs", **settings):
    return {name: f"export default {json.dumps({'test': settings})}"}


def version(major):
    return package("vitest run", devDependencies={"vitest": f"^{major}.0.0"})


J1, J2 = {"setupFiles": [f"<rootDir>/{ONE}"]}, {"setupFiles": [f"<rootDir>/{TWO}"]}
V1, V2 = {"setupFiles": [f"./{ONE}"]}, {"setupFiles": [f"./{TWO}"]}
JEST, VITEST = package("jest"), package("vitest run")

LOADED = [
    (package("jest src", "jest -c jest.e2e.config.js") | jest(**J1) | jest("jest.e2e.config.js", **J2), [TWO]),
    (package("jest --config=conf/e2e.json") | jest(**J1) | {"conf/e2e.json": J2 | {"rootDir": ".."}}, [TWO]),
    (package("jest --passWithNoTests src", "jest --setupFiles ./test/two.js -i") | jest(**J1), [TWO]),
    (package("jest", jest="./conf/e2e.json") | {"conf/e2e.json": J2 | {"rootDir": ".."}}, [TWO]),
    (JEST | jest(setupFilesAfterEnv=[f"./{ONE}"], **J2), [TWO, ONE]),
    (JEST | jest(preset="./base/jest-preset.json", **J2) | {"base/jest-preset.json": J1}, [ONE, TWO]),
    (JEST | jest(projects=[J2], **J1), [TWO]),
    (JEST | jest(projects=["<rootDir>/t*"], **J1) | jest("test/jest.config.js", setupFiles=["./two.js"]), [TWO]),
    (JEST | jest(projects=[J1 | {"rootDir": "src", "setupFiles": ["../test/one.js"]}, J2]), [TWO]),
    (JEST | jest(projects=[J1 | {"testMatch": ["**/*.js", "!**/e2e/**", "!**/test/*.js"]}, J2]), [TWO]),
    (JEST | jest(projects=[J1 | {"testMatch": ["<rootDir>/test/!(e2e)/*.js"]}, J2]), [TWO]),
    (JEST | jest(projects=[J1 | {"testMatch": ["test/e2e/*.js"]}, J2]), [TWO]),
    (JEST | jest(projects=[J1 | {"testRegex": r"test/(?!e2e/).*\.test\.js$"}, J2]), [TWO]),
    (JEST | jest(testMatch=["**/*.test.(ts|js)"], testPathIgnorePatterns=["/(build|dist)/"], **J1), [ONE]),
    (package("jest --selectProjects b") | jest(projects=[J1 | {"displayName": "a"}, J2 | {"displayName": "b"}]), [TWO]),
    (
        JEST
        | jest("jest.base.config.js", **J1)
        | {
            "jest.config.js": """
                const base = require("./jest.base.config");
                const at = (name) => require("path").join(__dirname, "test", `${name}.js`);
                module.exports = async () => ({ ...base, setupFiles: [...base.setupFiles, at("two")] });
            """
        },
        [ONE, TWO],
    ),
    (
        JEST | {"jest.config.js": 'const c = {}; c.setupFiles = [require.resolve("./test/one")]; module.exports = c'},
        [ONE],
    ),
    (VITEST | vitest("vite.config.mjs", **V1) | vitest(**V2), [TWO]),
    (VITEST | vitest("vite.config.mjs", **V1), [ONE]),
    (VITEST | vitest(dir="test", include=["e2e/*.js"], **V1), [ONE]),
    (VITEST | vitest(root="test", setupFiles="./one.js"), [ONE]),
    (VITEST | vitest(projects=[{"test": V1 | {"name": "a", "exclude": ["test/e2e"]}}, {"test": V2}]), [TWO]),
    (VITEST | vitest(projects=[{"extends": True, "test": V2}], **V1), [ONE, TWO]),
    (VITEST | vitest(projects=["t*"], **V1) | vitest("test/vitest.config.mjs", setupFiles="./two.js"), [TWO]),
    (version(4) | vitest(projects=[{"test": V2}], **V1), [TWO]),
    (version(5) | vitest(projects=[{"test": V2}], **V1), [ONE, TWO]),
    (
        VITEST
        | vitest("vite.config.mjs", **V1)
        | {
            "vitest.config.mjs": """
                import { configDefaults, defineConfig, mergeConfig } from "vitest/config";
                import { fileURLToPath } from "node:url";
                import base from "./vite.config.mjs";
                const setupFiles = [fileURLToPath(new URL("./test/two.js", import.meta.url))];
                const exclude = [...configDefaults.exclude, "src/**"];
                export default mergeConfig(base, defineConfig({ test: { setupFiles, exclude } }));
            """
        },
        [ONE, TWO],
    ),
    (package("mocha --file test/two.js -R dot test/e2e", mocha={"require": ONE}), [ONE, TWO]),
    (package("mocha test/e2e") | {".mocharc.yml": f"require: {ONE}", ".mocharc.json": {"require": TWO}}, [ONE]),
    (package("mocha --no-config -r ./test/two.js 'test/**/*.test.js'") | {".mocharc.json": {"require": ONE}}, [TWO]),
    (package(f"node -r ./{ONE} --import ./{TWO} --test {TEST}"), [ONE, TWO]),
    (package(f"NODE_OPTIONS='--require ./{ONE}' node --test test/e2e/*.js", f"node -r ./{TWO} src/db.js"), [ONE]),
]


@pytest.mark.parametrize(("files", "loaded"), LOADED)
def test_the_setup_files_are_those_of_the_config_that_runs_the_test(files, loaded):
    project = resolver(files)
    assert project.ambient(TEST) == loaded[::-1]
    assert project.doubtful_support(TEST) == []


@pytest.mark.parametrize(
    "files",
    [
        jest(**J1) | jest("jest.e2e.config.js"),
        jest(projects=[J1, {}]),
        vitest(projects=[{"test": {}}], **V1),
        {"jest.config.js": 'module.exports = {setupFiles: process.env.LIVE ? [] : ["./test/one.js"]}'},
        {"jest.config.js": 'module.exports = {setupFiles: ["./test/one.js"], testMatch: require("lib").globs}'},
        jest(testRegex="(a{999}){999}", **J1),
    ],
)
def test_support_that_only_some_runs_load_is_doubtful(files):
    project = resolver(files)
    assert project.ambient(TEST) == project.doubtful_support(TEST) == [ONE]


def test_an_expression_that_never_ends_is_given_up():
    test = f"test/{'a' * 60}.test.js"
    assert resolver(jest(testRegex="(a|a|aa)+$", **J1) | {test: ""}).doubtful_support(test) == [ONE]


@pytest.mark.parametrize(
    "code",
    [
        "const f = () => [f(), f()]; module.exports = f()",
        "let a = ['x'];" + "a = [...a, ...a];" * 60 + "module.exports = {testMatch: a}",
        "const a = {}; a.projects = [a]; a.testEnvironment = a; module.exports = a",
        "module.exports = require('./jest.config.js')",
        "module.exports = {rootDir: 1, projects: 2, roots: {}, moduleNameMapper: {'(': 3}, preset: []}",
    ],
)
def test_an_odd_config_gives_no_support(code):
    project = resolver({"jest.config.js": code})
    assert project.ambient(TEST) == []
    assert project.resolve(TEST, "lib").external == "lib"


def test_a_file_that_imports_one_runner_gets_nothing_from_another():
    files = jest(**J1) | vitest(**V2)
    assert resolver(files | {TEST: 'import { test } from "vitest"'}).ambient(TEST) == [TWO]
    assert resolver(files | {TEST: 'import { test } from "@playwright/test"'}).ambient(TEST) == []
    assert resolver(files | package("node --test") | {TEST: "test('a', f)"}).ambient(TEST) == [ONE]


def test_a_script_passes_its_flags_to_the_one_that_it_calls():
    files = package("jest src", "npm run s0 -- e2e -c jest.e2e.config.js") | jest(**J1) | jest("jest.e2e.config.js")
    assert resolver(files).ambient(TEST) == []


def test_mocha_hooks():
    files = {ONE: "export const mochaHooks = {}", TWO: "beforeEach(() => {})"}
    project = resolver(package(f"mocha -r {ONE} --recursive") | files)
    assert project.ambient(TEST) == [TWO, ONE]
    assert Hook(ONE, ("mochaHooks", "beforeEach")) in project.hooks(TEST)
    assert resolver(package("mocha --parallel --recursive") | files).ambient(TEST) == []
    assert resolver(jest(**J1) | files).hooks(TEST) == []


def test_options_for_doubles():
    found = resolver(jest(projects=[{"automock": True, "resetMocks": True}, {"automock": True}])).double_options(TEST)
    assert found == [DoubleOption("automock", "jest.config.js"), DoubleOption("blank", "jest.config.js", False)]
    assert [each.effect for each in resolver(vitest(mockReset=True)).double_options(TEST)] == ["unstub"]
    assert [each.effect for each in resolver(package("jest --restoreMocks")).double_options(TEST)] == ["restore"]


SAMPLE = "test/e2e/apps/b.test.js"


@pytest.mark.parametrize(
    ("files", "is_judged"),
    [
        (jest(testPathIgnorePatterns=["/apps/"]), False),
        (vitest(exclude=["**/apps"]), False),
        ({"playwright.config.ts": "export default defineConfig({testIgnore: /APPS/i})"}, False),
        ({".mocharc.json": "{}", "package.json": '{"scripts": {"t": "mocha **/*.* --ignore **/apps/**"}}'}, False),
        (jest(testPathIgnorePatterns=["/e2e/"]), True),
        (jest(testPathIgnorePatterns=["/apps/"]) | jest("jest.apps.config.js"), True),
        (jest(testPathIgnorePatterns=["/apps/"]) | {SAMPLE: 'import test from "node:test"'}, True),
    ],
)
def test_an_ignored_sample_is_no_test_but_an_ignored_suite_is(files, is_judged):
    project = resolver({SAMPLE: ""} | files)
    assert project.is_built(SAMPLE) == is_judged
    assert project.is_built(TEST)


def test_a_config_gives_files_their_roles():
    files = {"src/db.it.js": "test('a', f)", "src/kit.it.js": "", "src/boot.js": "jest.mock('./db')"}
    project = resolver(jest(testMatch=["**/*.it.js"], setupFiles=["./src/boot.js", "./src/db.js"]) | files)
    assert [project.role(path) for path in (*files, "src/db.js")] == ["test", "source", "support", "source"]


def test_a_file_is_passed_over_only_where_configs_leave_it_out():
    assert resolver(jest(roots=["src"])).is_passed_over(TEST)
    assert not resolver(jest(roots=["src"]) | vitest()).is_passed_over(TEST)
    assert not resolver({}).is_passed_over(TEST)


CONDITIONAL = {"imports": {"#db": {"mocked": f"./{ONE}", "default": "./src/db.js"}}}


@pytest.mark.parametrize(
    ("specifier", "files", "target"),
    [
        ("db", jest(moduleDirectories=["node_modules", "src"]), "src/db.js"),
        ("@db", jest(moduleNameMapper={"^@(db|ui)$": "<rootDir>/src/$1", "db": f"<rootDir>/{ONE}"}), "src/db.js"),
        (
            "x/db",
            {"vite.config.js": "export default {resolve: {alias: [{find: /^X/i, replacement: '/src'}]}}"},
            "src/db.js",
        ),
        ("./db", {"tsconfig.json": {"compilerOptions": {"rootDirs": ["test/e2e", "src"]}}}, "src/db.js"),
        ("#db", package("jest", **CONDITIONAL), "src/db.js"),
        ("#db", package("node -C mocked --test", **CONDITIONAL), ONE),
        ("#db", package(**CONDITIONAL) | jest(testEnvironmentOptions={"customExportConditions": ["mocked"]}), ONE),
        (
            "@x",
            jest(moduleNameMapper={"^@x$": f"<rootDir>/{ONE}"})
            | {"tsconfig.json": {"compilerOptions": {"paths": {"@x": ["src/db"]}}}},
            ONE,
        ),
        (
            "@x",
            {
                "tsconfig.json": {"extends": ["./c/a", "./c/b"], "compilerOptions": {"paths": {"@x": ["./src/db"]}}},
                "c/a.json": {"compilerOptions": {"baseUrl": "."}},
                "c/b.json": {"compilerOptions": {"baseUrl": None}},
            },
            "src/db.js",
        ),
    ],
)
def test_a_name_leads_where_the_runner_takes_it(specifier, files, target):
    assert resolver(files).resolve(TEST, specifier).module.key == target


@pytest.mark.parametrize(
    ("files", "is_member"),
    [
        (package(workspaces=["./{libs/*,apps}/"]), True),
        (package(workspaces=["libs/@(core|ui)"]), True),
        (package(workspaces=["libs/*", "!libs/core"]), False),
        (package(workspaces=["libs/*", "!libs/c*", "libs/core"]), True),
        ({"pnpm-workspace.yaml": "packages: ['!**/core/**', 'libs/**']"}, False),
    ],
)
def test_workspace_globs(files, is_member):
    member = {"libs/core/package.json": {"name": "core"}, "libs/core/index.js": ""}
    assert bool(resolver(files | member).resolve(TEST, "core").module) == is_member

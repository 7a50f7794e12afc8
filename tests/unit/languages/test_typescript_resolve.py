import pytest
from in_memory import resolver_of

from auditor.languages.base import HOLE, ROOT
from auditor.languages.typescript import LANGUAGE

TEST = "test/e2e/a.e2e.spec.ts"


def resolver(configs):
    """A project with two source files and a setup file. A config that is not text is written as JSON."""
    files = dict.fromkeys(["src/db.ts", "src/cli.ts", "test/prepare.ts", TEST], "") | {
        "package.json": '{"name": "app"}'
    }
    return resolver_of(LANGUAGE, files | configs)


def paths(target):
    return {"compilerOptions": {"paths": {"$/*": [target]}}}


def vitest(settings):
    return {"vitest.config.ts": f"export default defineConfig({settings})"}


@pytest.mark.parametrize(
    ("specifier", "configs"),
    [
        ("$/db", {"jest.config.js": r'module.exports = {moduleNameMapper: {"^\\$/(.*)$": "<rootDir>/src/$1"}}'}),
        ("app/db", {"test/jest-e2e.json": {"rootDir": "..", "moduleNameMapper": {"^app/(.*)$": "<rootDir>/src/$1"}}}),
        ("db", {"package.json": {"jest": {"modulePaths": ["<rootDir>/src"]}}}),
        ("$/db", vitest('{resolve: {alias: {$: path.resolve(__dirname, "src")}}}')),
        ("$/db", vitest('{test: {alias: {"$/": `${__dirname}/src/`}}}')),
        ("$/db", vitest('{resolve: {alias: [{find: "$", replacement: fileURLToPath(new URL("./src", base))}]}}')),
        ("app", {"package.json": {"name": "app", "exports": {"browser": "./src/cli.js", "node": "./src/db.js"}}}),
        ("#db", {"package.json": {"imports": {"#db": "./src/db.js"}}}),
        ("#x/db", {"package.json": {"imports": {"#x/*": {"types": "./dist/*.d.ts", "default": "./dist/*.js"}}}}),
        ("$/db", {"tsconfig.json": {"extends": "./conf/base"}, "conf/base.json": paths("../src/*")}),
        ("$/db", {"tsconfig.json": {"extends": ["./a", "./b"]}, "a.json": paths("x/*"), "b.json": paths("src/*")}),
        ("$/db", {"tsconfig.json": {"extends": "./conf/base"}, "conf/base.json": paths("${configDir}/src/*")}),
        ("$/db", {"tsconfig.json": {"extends": "./tsconfig.json"} | paths("src/*")}),
        ("$/db", {"tsconfig.json": {"references": [{"path": "./app.json"}]}, "app.json": paths("src/*")}),
        ("$/db", {"tsconfig.json": paths("x/*"), "test/tsconfig.json": paths("../src/*")}),
        (
            "$/db",
            {
                "package.json": {"workspaces": ["conf"]},
                "conf/package.json": {"name": "@app/conf"},
                "conf/base.json": paths("../src/*"),
                "tsconfig.json": {"extends": "@app/conf/base.json"},
            },
        ),
    ],
)
def test_an_alias_leads_to_the_source(specifier, configs):
    assert resolver(configs).resolve(TEST, specifier).module.key == "src/db.ts"


def test_an_alias_may_lead_to_a_library_or_to_nothing():
    project = resolver({"package.json": {"imports": {"#log": "pino", "#gone": "./src/gone.js"}}})
    assert project.resolve(TEST, "#log").external == "pino"
    gone = project.resolve(TEST, "#gone")
    assert not gone.module and not gone.external


def jest(**settings):
    return {"jest.config.json": {"setupFiles": ["<rootDir>/test/prepare.ts"], **settings}}


@pytest.mark.parametrize(
    ("configs", "applies"),
    [
        ({"jest.config.js": 'module.exports = {setupFilesAfterEnv: ["<rootDir>/test/prepare"]}'}, True),
        ({"package.json": {"jest": {"setupFiles": ["./test/prepare.ts"]}}}, True),
        ({".mocharc.yml": "require: [ts-node/register, test/prepare.ts]"}, True),
        (vitest('{test: {setupFiles: "test/prepare.ts", coverage: {include: ["src"]}}}'), True),
        (vitest('{test: {setupFiles: "test/prepare.ts", exclude: [...defaults, "**/e2e/**"]}}'), False),
        (vitest('{test: {projects: [{test: {include: ["src/**"], setupFiles: "test/prepare.ts"}}]}}'), False),
        (jest(testMatch=["**/*.e2e.spec.[jt]s?(x)"]), True),
        (jest(testMatch=["<rootDir>/src/**/*.test.ts"]), False),
        (jest(roots=["<rootDir>/src"]), False),
        (jest(testRegex=r".e2e.spec.ts$"), True),
        (jest(testRegex=r"/unit/.*\.(test|spec)\.tsx?$"), False),
        (jest(testRegex=r".*\.test\.ts$"), False),
        (jest(testPathIgnorePatterns=["/node_modules/", r"\.d\.ts$"]), True),
        (jest(testPathIgnorePatterns=["<rootDir>/test/e2e/"]), False),
    ],
)
def test_a_setup_file_runs_for_the_tests_of_its_config(configs, applies):
    assert resolver(configs).ambient(TEST) == ["test/prepare.ts"] * applies


def test_cypress_loads_its_support_file():
    project = resolver({"cypress.config.ts": "export default {}", "cypress/support/e2e.ts": ""})
    assert project.ambient("cypress/e2e/a.cy.ts") == ["cypress/support/e2e.ts"]
    assert project.ambient(TEST) == []


@pytest.mark.parametrize(
    ("line", "starts"),
    [
        ("npm start", True),
        ("npm run --silent dev -- x", True),
        ("yarn workspace app dev", True),
        ("pnpm --filter app exec app", True),
        (f'cd {HOLE} && node "{ROOT}/dist/cli.js"', True),
        ("node ../../../../dist/cli", True),
        ("echo x|app", True),
        ("npm run loop", False),
        ("npm run broken", False),
        ("npm run build", False),
        ("cat src/cli.ts", False),
    ],
)
def test_commands_and_scripts(line, starts):
    scripts = {
        "start": "npm run build; node dist/cli.js",
        "dev": "cross-env DEBUG=1 tsx watch src/cli.ts",
        "build": "tsc",
        "loop": "npm run loop",
        "broken": "node 'src/cli.ts",
    }
    project = resolver({"package.json": {"name": "app", "bin": "dist/cli.js", "scripts": scripts}})
    assert [launch.path for launch in project.launches(line.split(), TEST)] == ["src/cli.ts"] * starts

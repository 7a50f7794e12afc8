"""Which side a file is on, and whether its path makes its tests integration tests."""

import pytest

from auditor.project.layout import folders_of

PRODUCT, SUPPORT, SAMPLE = "product", "support", "sample"
PACKAGE = '[project]\nname = "shop"\n'
GO = "module example.com/shop\n"


def standing(layout, path):
    if layout.is_sample(path):
        return SAMPLE
    return layout.path_reason(path).strip("`").partition("`")[0] or (PRODUCT if layout.is_product(path) else SUPPORT)


def judged(link, expected, texts=None, *entrypoints):
    layout = link({**dict.fromkeys(expected, ""), **(texts or {})}, *entrypoints).layout
    return {path: standing(layout, path) for path in expected}


@pytest.mark.parametrize(
    "expected",
    [
        {"tests/util.py": SUPPORT, "tests/deep/er/util.py": SUPPORT, "shop/tests/util.py": SUPPORT},
        {"test/util.py": SUPPORT, "spec/util.js": SUPPORT, "shop/test/client.py": PRODUCT, "shop/spec/a.js": PRODUCT},
        {"shop/test/util.py": SUPPORT, "shop/test/test_a.py": SUPPORT, "shop/test/notes.txt": SUPPORT},
        {"shop/test/notes.txt": SUPPORT, "shop/integration_tests/util.py": "integration"},
        {"shop/integration_test/util.py": PRODUCT, "integration_test/util.py": "integration"},
        {"shop/integration/stripe.py": PRODUCT, "integration/stripe.py": PRODUCT, "e2e/util.py": "e2e"},
        {
            "integration/util.py": "integration",
            "integration/more.py": "integration",
            "integration/test_a.py": "integration",
        },
        {"shop/integration/util.py": PRODUCT, "shop/integration/test_a.py": SUPPORT},
        {
            "shop/functional/util.py": "functional",
            "shop/functional/test_a.py": "functional",
            "shop/functional/test_b.py": "functional",
        },
        {"shop/functional/__init__.py": "functional", "shop/functional/test_a.py": "functional"},
        {"shop/blackbox/a.py": PRODUCT, "shop/blackbox/b.py": PRODUCT, "shop/blackbox/test_c.py": SUPPORT},
        {"shop/e2e/a.py": PRODUCT, "zoo/e2e/a.py": "e2e", "zoo/e2e/b.py": "e2e", "zoo/e2e/test_c.py": "e2e"},
        {"integration/pay.go": PRODUCT, "integration/pay_test.go": SUPPORT},
        {
            "integration/pay.go": "integration",
            "integration/pay_test.go": "integration",
            "integration/a_test.go": "integration",
        },
        {
            f"integration/{name}.go": SUPPORT if "_" in name else PRODUCT
            for name in ("a", "a_test", "b", "b_test", "c_test")
        },
        {
            "load-test/run.js": SUPPORT,
            "shop/load-test/run.js": PRODUCT,
            "shop/ab-test/run.js": SUPPORT,
            "shop/ab-test/a.test.js": SUPPORT,
        },
        {
            "tests/integrations/test_a.py": SUPPORT,
            "tests/e2e/acceptance/test_a.py": "e2e",
            "tests/e2e-acceptance/a.py": "acceptance",
        },
        {
            "tests/test_e2e.py": "e2e",
            "tests/e2e_util.py": "e2e",
            "shop/e2e_util.py": PRODUCT,
            "shop/a.e2e-spec.ts": "e2e",
        },
        {
            "shop/integration.go": PRODUCT,
            "shop/integration_test.go": SUPPORT,
            "shop/a_integration_test.go": "integration",
        },
        {"shop/integration.py": PRODUCT, "shop/test_integration.py": SUPPORT, "shop/test_acceptance.py": "acceptance"},
        {"testutil/integration.go": SUPPORT, "testutil/integration_test.go": "integration"},
        {
            "shop/testutils/a.py": SUPPORT,
            "shop/_testing_kit/b/c.py": SUPPORT,
            "shop/testutils.go": PRODUCT,
            "shop/contest/a.py": PRODUCT,
        },
        {
            "shop/testdata/a.go": SAMPLE,
            "tests/e2e/fixtures/a.py": SAMPLE,
            "tests/data/a.py": SAMPLE,
            "tests/snapshots/a.js": SAMPLE,
        },
        {"shop/data/a.py": PRODUCT, "shop/snapshots/a.py": PRODUCT, "shop/conftest.py": SUPPORT},
        {
            "src/it/OrderIntegrationTest.java": "integration",
            "src/Integration.java": PRODUCT,
            "e2e/OrderTest.java": "e2e",
        },
    ],
)
def test_names_alone(link, expected):
    assert judged(link, expected) == expected


def test_the_top_of_a_nested_package_is_a_top(link):
    expected = {"apps/shop/test/util.js": SUPPORT, "apps/shop/src/test/util.js": PRODUCT, "apps/zoo/test/a.js": PRODUCT}

    assert judged(link, expected, {"apps/shop/package.json": '{"name": "shop"}'}) == expected


def test_entrypoints_keep_their_code_in_the_product(link):
    expected = {
        "e2e-runner/main.py": PRODUCT,
        "e2e-runner/test_a.py": SUPPORT,
        "acceptance/rules.py": PRODUCT,
        "acceptance/test_a.py": SUPPORT,
        "functional/rules.py": "functional",
        "functional/util.py": "functional",
        "functional/test_a.py": "functional",
        "test/main.py": SUPPORT,
        "test-spec/main.py": SUPPORT,
        "integration-test/main.py": PRODUCT,
        "shop/testkit/main.py": PRODUCT,
        "shop/testkit/util.py": SUPPORT,
    }
    handlers = [path for path in expected if path.endswith("main.py")]
    entrypoint = f"type: cli, handler: {handlers}, scope: [acceptance, functional/rules.py]"

    assert judged(link, expected, None, entrypoint) == expected


def test_the_config_replaces_the_guesses(link):
    config = 'integration = ["battle", "shop/*.check.js", "shop/core"]\nunit = ["battle/quick"]\n'
    config += 'helpers = ["shop/seed.py"]\nprobes = ["shop/peek.py"]\n'
    expected = {
        "battle/a.py": "matches ",
        "battle/A.java": "matches ",
        "battle/quick/test_a.py": SUPPORT,
        "battle/data/a.py": SAMPLE,
        "battle/deep/snapshots/a.py": SAMPLE,
        "shop/a.check.js": "matches ",
        "shop/core/rules.py": PRODUCT,
        "shop/core/test_rules.py": "matches ",
        "shop/seed.py": SUPPORT,
        "shop/peek.py": SUPPORT,
        "tests/e2e/test_a.py": SUPPORT,
    }

    assert judged(link, expected, {"audit.toml": config}, "type: cli, handler: a.py, scope: [shop/core]") == expected


def test_code_that_imports_a_test_framework_is_a_harness(link):
    testing = 'package a\n\nimport "testing"\n'
    texts = {
        "go.mod": GO,
        "tools/start.go": testing,
        "tools/near.go": "package a\n",
        "shop/start.go": testing,
        "shop/fakes/start.go": testing,
        "shop/fakes/near.go": "package a\n",
        "shop/mocks/db/near.go": testing,
        "shop/mocks/db/sql/start.go": testing,
        "shop/fakeid/a.go": 'package a\n\nimport "fmt" // Not for testing.\n',
        "shop/fakeid/a_test.go": testing,
    }
    expected = dict.fromkeys(texts, SUPPORT) | {"go.mod": PRODUCT, "shop/fakeid/a.go": PRODUCT}
    expected |= dict.fromkeys(["tools/near.go", "shop/start.go", "shop/mocks/db/sql/start.go"], PRODUCT)

    assert judged(link, expected, texts, "type: cli, handler: shop/main.go, scope: [shop]") == expected


def test_a_published_file_is_product_whatever_it_imports_or_is_called(link):
    texts = {
        "pyproject.toml": PACKAGE,
        "src/shop/plugin.py": "import pytest\n",
        "tool.py": "import pytest\n",
        "kit/pyproject.toml": '[project]\nname = "kit"\n'
        '[tool.pytest.ini_options]\npython_files = ["test*.py", "check*.py"]\n',
    }
    expected = {
        "src/shop/__init__.py": PRODUCT,
        "src/shop/plugin.py": PRODUCT,
        "kit/src/kit/__init__.py": PRODUCT,
        "kit/src/kit/testcases.py": PRODUCT,
        "kit/src/kit/test_cases.py": SUPPORT,
        "kit/src/kit/checkcases.py": SUPPORT,
        "kit/testcases.py": SUPPORT,
        "tool.py": SUPPORT,
    }

    assert judged(link, expected, texts) == expected


@pytest.mark.parametrize(
    ("run", "samples", "texts"),
    [
        (
            [f"tests/e2e/{name}/test_a.py" for name in ("data", "fixtures", "snapshots", "testdata")],
            ["tests/e2e/data/a.py", "tests/e2e/data/app/test_a.py", "tests/e2e/data/a.test.js"],
            {"shop/a.py": "", "tests/e2e/data/app/pyproject.toml": PACKAGE},
        ),
        (
            ["tests/e2e/data/test_a.py"],
            ["tests/fixtures/test_a.py", "tests/data/test_a.py", "tests/snapshots/test_a.py", "fixtures/e2e/test_a.py"],
            {
                "pytest.ini": "[pytest]\ntestpaths = tests\nnorecursedirs = fixt*\naddopts = --ignore=tests/data\n",
                "tests/conftest.py": 'collect_ignore = ["snapshots"]\n',
            },
        ),
        (["e2e/data/test_a.py"], ["fixtures/e2e/test_a.py"], {"pytest.ini": "[pytest]\ntestpaths = u\n", "a.py": ""}),
        (["e2e/fixtures/a_test.go"], ["e2e/testdata/a_test.go", "e2e/data/_old/a_test.go"], {"go.mod": GO, "a.go": ""}),
        (
            ["tests/data/a.test.js"],
            ["tests/fixtures/a.test.js"],
            {"package.json": '{"jest": {"testPathIgnorePatterns": ["/fixtures/"]}}', "a.js": ""},
        ),
        (
            ["tests/it/snapshots/mod.rs"],
            ["tests/it/data/a.rs"],
            {"Cargo.toml": '[package]\nname = "shop"\n', "tests/it/main.rs": "mod snapshots;\n"},
        ),
    ],
)
def test_a_test_that_its_runner_runs_is_no_sample(link, run, samples, texts):
    layout = link({**dict.fromkeys([*run, *samples], ""), **texts}).layout

    assert [path for path in (*run, *samples) if layout.may_hold_tests(path)] == run


def test_where_tests_are_looked_for(link):
    holding = {"tests/util.py": "", "shop/test_a.py": "", "battle/a.py": "", "src/a.rs": "#[test]\nfn a() {}\n"}
    others = {"shop/a.py": "", "tests/old/test_a.py": "", "tests/data/a.py": "", "src/b.rs": "fn b() {}\n"}
    layout = link({**holding, **others, "audit.toml": 'exclude = ["tests/old"]\nintegration = ["battle"]\n'}).layout

    assert [path for path in (*holding, *others) if layout.may_hold_tests(path)] == list(holding)


def test_product_files_by_language_and_word(link):
    files = {"a.py": "word", "b.py": "", "c.js": "word", "old/d.py": "word", "tests/e.py": "word", "test_f.py": "word"}
    layout = link({**files, "audit.toml": 'exclude = ["old"]\n'}).layout

    assert list(layout.product_files()) == ["a.py", "b.py", "c.js"]
    assert list(layout.product_files("python")) == ["a.py", "b.py"]
    assert list(layout.product_files(holding="word")) == ["a.py", "c.js"]


def test_folders_are_listed_outermost_first():
    assert list(folders_of("a/b/cd/e.py")) == ["a", "a/b", "a/b/cd"]
    assert list(folders_of("e.py")) == []


@pytest.mark.parametrize(
    ("importing", "others", "side"),
    [(1, 2, SUPPORT), (1, 3, PRODUCT), (2, 4, SUPPORT), (2, 5, PRODUCT), (3, 6, SUPPORT)],
)
def test_a_go_package_is_a_harness_if_a_third_of_it_imports_the_framework(link, importing, others, side):
    texts = {f"site/a{at}.go": 'package site\n\nimport "testing"\n' for at in range(importing)}
    texts |= {f"site/b{at}.go": "package site\n" for at in range(others)}
    expected = {"site/a0.go": side, "site/b0.go": PRODUCT, "site/site_test.go": SUPPORT}

    assert judged(link, expected, {"go.mod": GO, **texts}) == expected


def test_a_file_that_is_named_for_testing_is_a_harness_in_any_package(link):
    texts = {f"site/b{at}.go": "package site\n" for at in range(5)}
    texts["site/testing.go"] = 'package site\n\nimport "testing"\n'
    expected = {"site/testing.go": SUPPORT, "site/b0.go": PRODUCT}

    assert judged(link, expected, {"go.mod": GO, **texts}) == expected


def test_an_ignored_folder_is_a_sample_only_inside_a_declared_suite_that_runs(link):
    paths = ["tests/system/test_a.py", "tests/system/old/test_b.py", "tests/live/test_c.py"]
    files = {
        "audit.toml": 'integration = ["tests/system/**", "tests/live/**"]',
        "pytest.ini": "[pytest]\nnorecursedirs = old live",
    }
    layout = link(dict.fromkeys(paths, "") | files).layout
    assert [layout.may_hold_tests(path) for path in paths] == [True, False, True]

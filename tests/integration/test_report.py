"""`audit report`, and its page in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)><style>*{display:none}</style>'&amp;\x1b\u202e"
CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const ratios = Array.from(document.querySelectorAll("main *:not(svg *), nav *"), (element) =>
    light(getComputedStyle(element).color) / light(behind(element)));
  return { least: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))), page: light(behind(document.body)) };
}"""


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """`show(project, **browser_options)`: its report, which must ask for nothing else and raise no complaint."""
    file, requests, complaints = tmp_path / "report.html", set(), []

    def load(project, **options):
        result = project.audit("report", "--output", file)
        assert result.returncode == 0, result.stderr
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: requests.add(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(file.as_uri())
        return page

    yield load
    for context in browser.contexts:
        context.close()
    assert (requests, complaints) == ({file.as_uri()}, [])


@pytest.fixture
def example(project):
    return project.copy("examples/lending").write({"tools/export.py": "def export():\n    return 1\n"})


def shown(page, section):
    return page.locator(f"#{section} [data-item]:visible").all_inner_texts()


def test_the_page_is_the_same_in_a_file_and_on_stdout(example):
    written = example.audit("report", "--output", "build/audit.html")
    assert (written.returncode, written.stdout) == (0, "")
    assert "wrote build/audit.html" in written.stderr
    assert example.audit("report").stdout == example.read("build/audit.html")
    assert str(example.root) not in example.read("build/audit.html")


def test_what_cannot_be_done_is_status_2(example, make_project):
    for result in (example.audit("report", "--output", "src"), make_project().audit("report")):
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_the_page_shows_the_whole_audit(show, example):
    page = show(example)
    drawn = page.get_by_role("img", name="cli: 3 tests through, 1 bypassing")
    assert "src/lending/fines.py:fine_for" in drawn.text_content()
    assert shown(page, "unguarded-folders") == ["tools\t1 of 1"]
    states = [row.locator("td > .badge").all_inner_texts() for row in page.locator("#claims tbody tr").all()]
    assert states == [["integration", "met", "met", "met"], ["integration", "met", "broken", "met"]]
    assert len(shown(page, "findings")) == len(example.findings())
    assert "test_early_return_is_free" in page.locator("#findings mark").all_inner_texts()


def test_it_is_filtered_by_keyboard(show, example):
    page = show(example)
    page.get_by_role("link", name="Findings").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("PRINTED ==")
    (found,) = shown(page, "findings")
    assert "vacuous-assertion" in found
    for key in ("Control+a", "Delete", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    (found,) = shown(page, "findings")
    assert "entrypoint-bypass" in found
    page.get_by_role("link", name="List the 1 test bypassing").press("Enter")
    (test,) = shown(page, "tests")
    assert "test_early_return_is_free" in test


def test_a_baseline_hides_nothing(show, example):
    count = len(example.findings())
    example.audit("baseline").check_returncode()
    page = show(example, java_script_enabled=False)
    assert page.locator("#findings .badge.baselined:visible").count() == count
    assert page.locator("input:visible").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_both_schemes(show, example, scheme):
    measured = show(example, color_scheme=scheme).evaluate(CONTRAST)
    assert measured["least"] >= 4.5
    assert (measured["page"] > 0.5) == (scheme == "light")


def test_audited_text_stays_text(show, example, bypass):
    name = HOSTILE.partition("\x1b")[0] + '"'
    example.write(
        {
            "ARCHITECTURE.md": example.read("ARCHITECTURE.md").replace("name: cli", f"name: {name}"),
            "specs/returns.md": example.read("specs/returns.md").replace("A late", HOSTILE),
            "tests/integration/test_<img src=x>.py": bypass().replace("25", f"25  # {HOSTILE}"),
            "<img src=y>/tool.py": "",
        }
    )
    page = show(example)
    assert [page.locator(element).count() for element in ("img", "script", "style")] == [0, 1, 1]
    assert page.locator("#entrypoints h3").inner_text() == name
    assert r"'&amp;\x1b\u202e" in page.locator("#findings").inner_text()
    page.get_by_role("link", name="List the 2 tests bypassing").click()
    assert len(shown(page, "tests")) == 2


def test_two_thousand_tests_stay_readable(show, lending, bypass):
    honest = lending.read("tests/integration/test_returns.py")
    for number in range(100):
        head, _, test = (honest if number % 5 else bypass()).partition("def test_")
        tests = "".join(f"def test_{number}_{index}_{test}" for index in range(20))
        lending.write({f"tests/integration/test_{number}.py": head + tests})
    page = show(lending.write({"tests/integration/test_returns.py": None}))
    assert page.get_by_role("img", name="1600 tests through, 400 bypassing").bounding_box()["height"] < 600
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert len(shown(page, "findings")) == len(shown(page, "tests")) == 25
    page.get_by_role("button", name="Show more tests").press("Enter")
    assert page.locator("#tests output").inner_text() == "100 of 2000 tests"
    assert page.locator("#tests tr:focus").inner_text() == shown(page, "tests")[25]
    page.locator("#tests").get_by_label("search").fill("test_99_19_")
    assert len(shown(page, "tests")) == 1


def test_five_hundred_routes_fit_a_screen_and_lead_to_their_tests(show, project):
    paths = [f"/api/thing{thing}/part{part}" for thing in range(50) for part in range(10)]
    entrypoint = "{name: api, type: http, handler: web.py, test_via: a client, scope: web.py}"
    routes = "".join(f"@app.get({path!r})\n" for path in [*paths, f"/{HOSTILE}"])
    tests = (f"def test_{n}():\n    assert app.test_client().get({paths[n]!r}).json\n" for n in range(1, 500, 2))
    project.write(
        {
            "ARCHITECTURE.md": f"# Entrypoints\n```yaml\n- {entrypoint}\n```",
            "web.py": f"from flask import Flask\napp = Flask('')\n{routes}def view(): ...\n",
            "tests/integration/test_web.py": "from web import app\n" + "".join(tests),
        }
    )
    page = show(project)
    assert page.locator("#operations .cells a").count() == 501
    assert page.locator("#operations article").bounding_box()["height"] < 720
    assert page.locator("img").count() == 0
    page.locator("#operations").get_by_label("state").select_option("untested")
    page.get_by_role("link", name="GET /api/thing9/part9: tested, 1 test").press("Enter")
    assert "test_99 " in page.locator("#operations tr:target:visible").inner_text()
    assert 0 <= page.locator("#operations tr:target").bounding_box()["y"] < 720

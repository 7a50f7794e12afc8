"""Each format, read back by a parser that is not ours wherever there is one."""

import json
import re
from urllib.parse import unquote

import pytest
from junitparser import Failure, JUnitXml, Skipped
from lsprotocol import converters, types
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif

from auditor import output
from auditor.model.findings import Finding, Place, Related
from auditor.model.report import Report, Summary
from auditor.output import markdown, sarif
from auditor.output.lsp import Converter

FILES = {
    "tests/test_a.py": "import shop\r\n\r\ndef test_pay():\r\n\tx = '😀'; assert charge(x)\r\n",
    "ARCHITECTURE.md": "# Shop\n- name: api\n",
}
BYPASS = Finding(
    "entrypoint-bypass",
    "blocking",
    Place.on_line("tests/test_a.py", 3, 5, 8),
    "`test_pay` calls `shop.charge`",
    help="use `client`",
    cause="shop.charge",
    test="test_pay",
    related=(
        Related(Place.on_line("tests/test_a.py", 4, 18, 6), "called here"),
        Related(Place("ARCHITECTURE.md", 2), "behind `api`"),
    ),
    fingerprint="f1",
)
ADVICE = Finding("no-assertion", "advisory", Place("tests/test_a.py", 3, 1, 4, 9), "checks nothing", fingerprint="f2")
AWKWARD = "\x1b[31m\n::error::x\r##[error]y <b>&]]> | [red]a[/] ![i](u) ` *e* %0A {0} \u202e\x00"
ODD = BYPASS._replace(
    place=Place(f"::a,b {AWKWARD}.py", 1),
    message=f"`{AWKWARD}` and {AWKWARD}",
    help=AWKWARD,
    related=(Related(Place(AWKWARD, 1), AWKWARD),),
)


def report_of(*findings, notes=("no spec was read",), files=FILES):
    blocking = sum(finding.severity == "blocking" for finding in findings)
    summary = Summary(1, 2, 1, 1, 0, blocking, 0, len(findings) - blocking, 3)
    return Report("/a project", findings, summary, notes, "blocking", lambda path: files.get(path, ""))


def render(form, *findings, **details):
    return output.render(report_of(*findings, **details), form)


def test_text_shows_source_related_places_help_and_what_was_examined():
    assert render("text", BYPASS).splitlines() == [
        "blocking[entrypoint-bypass]: `test_pay` calls `shop.charge`",
        "  --> tests/test_a.py:3:5",
        "   |",
        " 3 | def test_pay():",
        "   |     ^^^^^^^^",
        " 4 |     x = '😀'; assert charge(x)",
        "   |                      ------ called here",
        "  ::: ARCHITECTURE.md:2:1",
        "   |",
        " 2 | - name: api",
        "   | ----------- behind `api`",
        "   = help: use `client`",
        "",
        "note: no spec was read",
        "examined 2 integration tests in 1 file: 1 through, 1 bypass, 0 unverified",
        "1 finding: 1 blocking (3 suppressed)",
    ]


def test_colour_adds_nothing_but_colour():
    coloured = output.render(report_of(BYPASS, ODD), "text", output.Telling(colour=True))
    assert "\x1b[1;31mblocking" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == render("text", BYPASS, ODD)


def test_text_groups_findings_of_one_cause_and_concise_does_not():
    many = [BYPASS._replace(place=Place(f"tests/test_{number}.py", 1)) for number in range(300)]
    text = render("text", *many, ADVICE)
    assert len(text.splitlines()) < 45
    assert "299 more like this, in 299 files" in text
    assert "advisory[no-assertion]" in text
    assert render("concise", *many).count("blocking[entrypoint-bypass]") == 300


def test_text_shows_a_window_of_a_very_long_line():
    finding = ADVICE._replace(place=Place.on_line("min.js", 1, 5001, 6))
    lines = render("text", finding, files={"min.js": "a" * 5000 + "TARGET" + "b" * 5000}).splitlines()
    assert max(map(len, lines)) < 140
    assert lines[3].index("TARGET") == lines[4].index("^^^^^^")


def test_json_has_a_commit_only_when_there_is_one():
    plain, committed = json.loads(render("json", BYPASS, BYPASS._replace(commit="abc")))["findings"]
    assert committed == plain | {"commit": "abc"}
    assert "commit" not in plain
    assert plain["related"][1] == {"path": "ARCHITECTURE.md", "line": 2, "message": "behind `api`"}


@pytest.mark.parametrize("form", output.FORMATS)
def test_audited_text_cannot_act_on_a_terminal_or_a_runner(form):
    text = render(form, ODD, notes=(AWKWARD,), files={ODD.place.path: AWKWARD})
    assert text.replace("\n", "").isprintable()
    commands = [line for line in text.splitlines() if re.match(r"\s*::[^:]", line)]
    assert len(commands) == (form == "github")


def test_sarif_is_read_by_a_public_parser():
    (run,) = Sarif.model_validate_json(render("sarif", BYPASS, ADVICE, ODD)).runs
    bypass, odd, advice = run.results
    assert (bypass.level.value, advice.level.value) == ("error", "note")
    assert run.tool.driver.rules[advice.rule_index].id == "no-assertion"
    assert bypass.locations[0].physical_location.region.end_column == 13
    assert unquote(odd.locations[0].physical_location.artifact_location.uri) == ODD.place.path
    assert r"!\[i\](u)" in odd.message.text
    assert "{{0}}" in odd.message.text


def test_sarif_keeps_the_most_severe_results_within_the_upload_limit(monkeypatch):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 2)
    monkeypatch.setattr(sarif, "KEPT_RESULTS", 1)
    (run,) = json.loads(render("sarif", ADVICE, ADVICE, BYPASS))["runs"]
    assert [result["level"] for result in run["results"]] == ["error", "note"]
    assert "keeps only 1 of these 3" in json.dumps(run["invocations"])
    assert "2 most severe of 3" in run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]


def test_github_commands_survive_their_own_grammar():
    lines = render("github", BYPASS, ADVICE, ODD, notes=(AWKWARD,)).splitlines()
    parsed = [re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups() for line in lines[:3]]
    bypass, odd, advice = (dict(item.split("=", 1) for item in listed.split(",")) for _, listed, _ in parsed)
    assert [command for command, _, _ in parsed] == ["error", "error", "notice"]
    assert (bypass["file"], bypass["line"], bypass["col"]) == ("tests/test_a.py", "3", "5")
    assert "col" not in advice
    assert unquote(odd["file"]).startswith("::a,b ")
    assert unquote(parsed[0][2]).endswith("\nhelp: use `client`")
    assert "%250A" in parsed[1][2]
    assert "##[" not in "".join(lines[3:])


def test_sarif_doubles_every_brace_and_leaves_githubs_fingerprint_to_github():
    (result,) = json.loads(render("sarif", ADVICE._replace(message="GET /a/{id} gives {} or }")))["runs"][0]["results"]
    assert result["message"]["text"] == "GET /a/{{id}} gives {{}} or }}"
    assert result["partialFingerprints"] == {"auditFingerprint/v1": "f2"}


def test_github_says_when_it_will_not_show_every_annotation():
    assert "shows only 10" not in render("github", *[ADVICE, BYPASS] * 10)
    assert "shows only 10 annotations of each level; the log has all 12" in render("github", *[ADVICE] * 11, BYPASS)


def test_gitlab_has_the_fields_that_code_quality_requires():
    bypass, advice = json.loads(render("gitlab", BYPASS, ADVICE))
    assert (bypass["check_name"], bypass["fingerprint"], bypass["severity"]) == ("entrypoint-bypass", "f1", "major")
    assert bypass["description"].startswith(BYPASS.message)
    assert advice["location"] == {"path": "tests/test_a.py", "lines": {"begin": 3, "end": 4}}


def test_junit_fails_exactly_where_the_run_does():
    suites = JUnitXml.fromstring(render("junit", BYPASS, ADVICE, ODD).encode())
    assert [type(case.result[0]) for suite in suites for case in suite] == [Failure, Skipped, Failure]
    assert (suites.tests, suites.failures, suites.skipped) == (3, 2, 1)
    assert [case.is_passed for suite in JUnitXml.fromstring(render("junit").encode()) for case in suite] == [True]


def test_markdown_renders_audited_text_as_text():
    tokens = MarkdownIt("commonmark").enable("table").parse(render("markdown", BYPASS, ODD, notes=(AWKWARD,)))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(token.type == "td_open" for token in tokens) == 10
    assert "shop.charge" in [child.content for child in inline if child.type == "code_inline"]
    assert sum("<b>&]]> | [red]a[/] ![i](u) ` *e*" in child.content for child in inline) == 3


def test_markdown_says_what_did_not_fit(monkeypatch):
    monkeypatch.setattr(markdown, "MAX_TABLE_BYTES", 150)
    text = render("markdown", ADVICE, BYPASS)
    assert "entrypoint-bypass" in text
    assert "1 more do not fit" in text


def test_lsp_is_read_by_the_protocol_library():
    (params,) = json.loads(render("lsp", BYPASS, ADVICE))
    published = converters.get_converter().structure(params, types.PublishDiagnosticsParams)
    bypass, advice = published.diagnostics
    assert published.uri == "file:///a%20project/tests/test_a.py"
    assert (bypass.code, bypass.source, bypass.severity, advice.severity) == ("entrypoint-bypass", "audit", 1, 3)
    assert [str(related.location.range) for related in bypass.related_information] == ["3:18-3:24", "1:0-1:11"]


@pytest.mark.parametrize(("encoding", "character"), [("utf-8", 20), ("utf-16", 18), ("utf-32", 17)])
def test_lsp_counts_columns_in_the_agreed_encoding(encoding, character):
    start = Converter(report_of(), encoding).range(BYPASS.related[0].place)["start"]
    assert start == {"line": 3, "character": character}

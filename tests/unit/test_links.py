"""The manual's links lead somewhere."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    pages = [page for folder in (".", "docs", "rules", "conformance") for page in (CHECKOUT / folder).glob("*.md")]
    links = [
        (page.name, page.parent / (path or page.name), anchor)
        for page in pages
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    assert any(anchor for _, _, anchor in links)
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []

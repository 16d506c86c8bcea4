"""The manual's Python prints what it shows, and its links lead somewhere."""

import doctest
import re

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", ["python.md", "dask.md"])
def test_the_page_shows_what_happens(run, page):
    text = (ROOT / "docs" / page).read_text().replace("\n```", "\n\n```")
    test = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert failed == 0 < tried


def prose(page):
    """Returns a page without its blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """Returns the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_within_the_project_resolves():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
        if "://" not in link
    ]
    assert links
    broken = [(page.name, link) for page, link in links if not resolves(page, link)]
    assert broken == []

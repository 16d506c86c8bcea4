"""The Python in the manual runs, and prints what it shows."""

import doctest

import pytest
from conftest import ROOT


@pytest.mark.parametrize("page", ["python.md", "dask.md"])
def test_the_page_shows_what_happens(run, page):
    text = (ROOT / "docs" / page).read_text().replace("\n```", "\n\n```")
    test = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert failed == 0 < tried

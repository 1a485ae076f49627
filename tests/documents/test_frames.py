"""As much goes as the evidence of a site's frame allows, and no more."""

# ruff: noqa: E501

import numpy as np
import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.documents.topics import scan
from purify.pipelines.judges.builtin.pages.slight_frames import keep_middle
from tests.documents import texts
from tests.documents.pages import PAGES
from tests.judge.texts import unmarked

PROSE = [line for line in texts.prose(9) if len(line) > 120]
LINKS = [f"* [{line[:40]}](https://example.org/{n})" for n, line in enumerate(PROSE * 3)]
LEGAL = ["* [Terms of Use](/terms)", "* [Privacy Policy](/privacy)", "* [Contact us](/contact)"]
BODY = f"<h1>Weirs</h1><p>{PROSE[0]}<ul><li>Oak<li>Elm</ul><pre>open 2</pre><p>Home<p>{PROSE[1]}"


@pytest.mark.parametrize(
    "lines",
    [
        ["# River Weekly", PROSE[0], "## News", *LINKS, "## Events", *LINKS[:5], "## Jobs", *LINKS],
        ["# Terms of Service", *PROSE, "## Privacy", *LEGAL, "## Cookies", PROSE[0], "## Contact"],
        ["Copyright © 2021 River Services Ltd.", "All rights reserved.", " ".join(texts.TERMS)],
    ],
)
def test_links_and_legal_words_are_no_frame(lines):
    text = "\n\n".join(lines) + "\n"
    assert purify.clean(text).text == text


def test_html_with_nothing_of_a_site_is_a_document():
    result = purify.clean(BODY, html=True)
    assert (result.kind, result.deleted) == ("document", [])


def test_an_export_loses_its_navigation_alone():
    above = "<div class=breadcrumbs><a href=/>Manual</a> / <a href=/2>Works</a></div>"
    result = purify.clean(above + BODY, html=True)
    assert (result.kind, result.deleted) == ("page", [1])


@pytest.mark.parametrize(
    ("page", "junk"),
    [
        (f"Harbour\nLog in\n{PROSE[0]}\n## Search\n| a | 1 |\nShare\nTweet\n{PROSE[1]}\nPrivacy\n", [1, 2, 6, 7, 9]),
        (f"Harbour\n{PROSE[0]}\nOak\nElm\n", []),
        (f"<nav>Harbour</nav>{BODY}<footer>Made by Ann</footer>", [1, 9]),
    ],
)  # fmt: skip
def test_a_slight_frame_keeps_its_middle_whatever_the_network_says(page, junk):
    page = read_page(page) if page.startswith("<") else Document(page)
    keep_middle(page, scan(page.text), chances := np.ones(len(page.lines), np.float32))
    assert (np.flatnonzero(chances > 0.5) + 1).tolist() == junk


def test_doubt_rises_as_more_of_the_likely_content_goes():
    page = unmarked(PAGES["news"])
    usual, gutted = (purify.clean(page, threshold=threshold) for threshold in (0.6, 0))
    assert usual.doubt < 0.1 < 0.9 < gutted.doubt

import json

import pytest

from purify.pipelines.html import read_page


def metadata_of(html, url=None):
    return read_page(html, url=url, metadata=True).markup.metadata


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def test_every_field_from_json_ld_and_meta_tags():
    graph = [
        {"@type": "WebSite", "name": "Coast Courier"},
        {"@type": "Person", "@id": "#ida", "name": "Ida Strand"},
        {
            "@type": ["NewsArticle"],
            "headline": "Tides &amp; times | Coast Courier",
            "author": [{"@id": "#ida"}, "Tom Reef"],
            "datePublished": "2021-03-12T23:30:00-08:00",
            "dateModified": "2022-01-01",
        },
    ]
    head = linked_data({"@graph": graph}) + meta("og:description", "When to\n sail.")
    html = f'<html lang="en_gb"><link rel=canonical href="/tides">{head}<p>Text'
    assert metadata_of(html, "https://coast.example/t?ref=1") == {
        "title": "Tides & times",
        "authors": ["Ida Strand", "Tom Reef"],
        "date": "2021-03-12",
        "url": "https://coast.example/tides",
        "site": "Coast Courier",
        "language": "en-GB",
        "description": "When to sail.",
        "source": None,
    }


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Low tide at noon | Sport | Courier</title>", "Low tide at noon"),
        ("<title>港口将进行疏浚_河口新闻网</title>", "港口将进行疏浚"),
        (
            meta("og:site_name", "Courier") + "<title>Courier - Tides</title><h1>Courier</h1>",
            "Tides",
        ),
        (
            "<title>Tides: a guide</title><h1>Menu</h1><h1>A guide<br>to tides</h1>",
            "A guide to tides",
        ),
        (
            "<title>Knots - The Book of Sailing</title><h1>The Book of Sailing</h1><h2>Knots",
            "Knots",
        ),
        (
            meta("og:title", "Ten knots for a dinghy")
            + "<title>Boat Blog: Ten knots for a dinghy</title><h1>Boat Blog</h1>",
            "Ten knots for a dinghy",
        ),
        ("<title>Sun-dried fish</title>", "Sun-dried fish"),
    ],
)
def test_the_title_is_without_the_site(html, title):
    assert metadata_of(html)["title"] == title


@pytest.mark.parametrize(
    ("html", "authors", "date"),
    [
        (
            "<p>By Ida Strand and Tom Reef on March 3rd, 2021",
            ["Ida Strand", "Tom Reef"],
            "2021-03-03",
        ),
        ("<p>2021年3月4日 作者：李海", ["李海"], "2021-03-04"),
        ("<p>Updated 9 May 2022<p>5. März 2021 <a rel=author>Ida</a>", ["Ida"], "2021-03-05"),
        ("<html lang=en-GB><p>06/03/2021", [], "2021-03-06"),
        (
            meta("article:published_time", "2021-03-08T02:00:00Z") + "<p>Mar 7, 2021",
            [],
            "2021-03-07",
        ),
        (
            meta("citation_author", "Strand, Ida") + meta("date", "2021-02-31"),
            ["Strand, Ida"],
            None,
        ),
        (meta("date", "2021-03-08T14:00:00Z") + "<p>Mar 7, 2021", [], "2021-03-08"),
        ("<p>Revised 2 May 2023, posted 1 May 2020", [], "2020-05-01"),
        ("<p>Updated<p>2 May 2023<p>1 May 2020", [], "2020-05-01"),
        ("<p>Last updated 2 May 2023", [], "2023-05-02"),
        ("<p>Marketing 12, 2024", [], None),
        ("<html lang=fi><p>12. marraskuuta 2024", [], "2024-11-12"),
        ("<html lang=hr><p>3. listopada 2024", [], "2024-10-03"),
        ("<p>3 listopada 2024", [], "2024-11-03"),
        ("<html lang=hu><p>2024. május 6.", [], "2024-05-06"),
        ("<html lang=xx><p>Sept. 3, 2024", [], "2024-09-03"),
        ("<pre>since 2001-02-03</pre><aside><time>2002-03-04</time></aside>", [], None),
        ("<li><h3><a href=/b>Other</a></h3>" + "<p>x" * 9 + "<b class=author>Gull</b>", [], None),
        ("<nav><a href=/author/a>Gull</a></nav><b class=byline>Ida</b>", ["Ida"], None),
        (linked_data({"@type": "Article", "datePublished": ["2020-01-02"]}), [], "2020-01-02"),
        (linked_data([[{"@type": "Article", "author": [[{"name": "Ida"}]]}]]), ["Ida"], None),
        ("<div class=comments><b class=author>Gull</b></div>", [], None),
        (meta("article:author", "https://social.example/ida"), [], None),
    ],
)
def test_authors_and_date_from_the_page_itself(html, authors, date):
    found = metadata_of(f"<h1>Tides</h1>{html}")
    assert (found["authors"], found["date"]) == (authors, date)


@pytest.mark.parametrize(
    "source",
    ["{", "[" * 100_000, '{"@type": "Article", "author": [[1], {"name": {}}], "headline": 3}'],
    ids=["cut", "deep", "wrong types"],
)
def test_broken_json_ld_costs_nothing(source):
    found = metadata_of(f'<script type="application/ld+json">{source}</script><h1>Tides</h1>')
    assert {key: value for key, value in found.items() if value} == {"title": "Tides"}


def test_the_source_is_the_file():
    assert read_page("<p>x", name="a/b.html", metadata=True).markup.metadata["source"] == "a/b.html"


def test_nothing_is_gathered_unless_it_is_asked_for():
    page = read_page("<title>Tides</title><p>Text")
    assert (page.markup.metadata, page.structure) == (None, None)

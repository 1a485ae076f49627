"""The tree that is built from Purify's tokens, against the one that lexbor parses by itself."""

import re

import pytest
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from purify.pipelines.html.parser.tokenizer import parse
from tests.compiled import inputs

PIECES = [
    *("<!doctype html>", "<!DOCTYPE x PUBLIC 'a'>", "<?pi a?>", "<?", "</>", "</ a>", "<!d>"),
    *("<![", "<svg><path/>", "</br>"),
    *("<![CDATA[", "]]>", "<![cdata[", "<!--", "-->", "--!>", "<!-->", "<", "<3", "</", ">", "\0"),
    *("&amp;", "&amp", "&notit;", "&#65", "&#x0;", "&", "\r", "\r\n", "\n", " ", "w", "中"),
    *("<a href='?a&amp;b&copy=1'>", '<a href="" id>', "<A HREF=x/>", "<b a=1 a=2 A=3>", "<i a=>"),
    *("<p title='a\r\nb'>", "<p a\0b=\0>", "<x\0y>", "</x\0y>", "</p a='>'>", "<p =a ==b>"),
    *("<svg viewbox=1 xlink:href=a>", "<foreignObject>", "<font color=red>", "</svg>"),
    *("<math>", "<annotation-xml encoding=text/html>", "<mi>", "<input type=hidden>", "<image>"),
    *("<table>", "<tr>", "<td>", "</table>", "<select>", "<option>", "<pre>", "<form>", "</b>"),
    *("<title>", "</title>", "<textarea>", "</textarea x>", "<xmp>", "</XMP>", "<template>"),
    *("<div class=a id=b>", "</div>", "<span a CLASS='a c' class=d>", "</span>", "<ul>", "<li>"),
    *(
        "</li>",
        "</ul>",
        "<p>",
        "</p>",
        "</a>",
        "<nobr>",
        "<object>",
        "<i>",
        "</i>",
        "</nobr>",
        "<img>",
        "</img>",
        "<button>",
    ),
    *("<script>", "</script>", "<!--<script>", "<style>", "</style>", "<body a=1>", "</body>"),
]
# What Purify reads otherwise on purpose: XHTML's empty elements.
_CLOSED = re.compile(rb"(?<!<svg><path)/>|^\s*<\?xml")


def outline(node):
    """Without the text of scripts and style sheets, which is left out."""
    found, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if node is None:
            found.append(")")
        elif node.is_element_node:
            found.append((node.tag, node.attributes, node.html if node.tag == "template" else ""))
            children = list(node.iter(include_text=True))
            is_code = node.tag in ("script", "style")
            waiting += [None, *reversed([] if is_code else children)]
        else:
            found.append(node.html)
    return found


def both(page):
    own = LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS)
    trees = parse(page, False, True)[0], own
    return [(outline(tree.root), [node.tag for node in tree.css(".a, #b, [a]")]) for tree in trees]


def test_any_page_gets_the_tree_that_lexbor_would_give_it():
    compared = 0
    for random in inputs.cases(2000):
        soup = "".join(random.choices(random.sample(PIECES, 12), k=random.randint(1, 40)))
        soup = random.choice(["", "w", "<table><td>"]) + soup + inputs.html(random)[:300]
        page = inputs.damaged(random, soup).encode(errors="replace")
        is_code_in_template = b"<template" in page and re.search(rb"<s(?:cript|tyle)", page)
        if not (_CLOSED.search(page) or is_code_in_template):
            built, parsed = both(page)
            assert built == parsed, page
            compared += 1
    assert compared > 1000


@pytest.mark.parametrize("piece", PIECES)
def test_a_page_may_end_anywhere(piece):
    for size in range(1, len(piece) + 1):
        built, parsed = both(f"<p>a&amp;b<br>{piece[:size]}".encode())
        assert built == parsed


def test_a_tree_that_is_in_use_is_not_built_over():
    node = parse(b"<p>first", True, False)[0].css_first("p")
    assert parse(b"<p>second", True, False)[0].body.text() == "second"
    assert node.text() == "first"


def test_one_pages_quirks_are_not_the_nexts():
    """Only in quirks mode does a table leave a paragraph open."""
    pages = [b"<p><table>", b"<!doctype html><p><table>"] * 2
    parents = [parse(page, True, False)[0].css_first("table").parent.tag for page in pages]
    assert parents == ["p", "body"] * 2


def test_a_list_of_options_hides_nothing_after_it():
    page = b"<select><option>a<option value='>'>b</option></select><option>c<option>d"
    assert parse(page, True, False)[0].body.text() == ";cd"


@pytest.mark.parametrize(
    ("opening", "piece"),
    [(b"<" + b"a" * 2_000_000 + b">", b"<br> "), (b"<pre>" + b"<x-a>" * 9000, b"</> ")],
    ids=["long name", "deep"],
)
def test_white_space_is_not_slowed_by_the_elements_around_it(opening, piece):
    """Both would take quadratic time if each space had to read the names of all that is open."""
    tree = parse(b"w" + opening + piece * 500_000 + b"end", True, False)[0]
    assert tree.body.text().split() == ["w", "end"]

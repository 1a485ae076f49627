import re

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.core.markdown import render
from purify.pipelines.html import read_page

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
URL = "https://coast.example/news/tides.html"


def markdown_of(html, *, without="\0", url=URL):
    page = read_page(html, url=url, markdown=True)
    deleted = {number for number, line in enumerate(page.lines, 1) if without in line}
    return render(page.lines, page.structure, deleted).removesuffix("\n")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2><b>Low</b><br>tide #</h2><p>a<br>b<br><br>c", "## Low tide \\#\n\na  \nb\n\nc"),
        ("<p><b>a </b><i>b</i> <b><i>c</i></b> <code>`d`</code>", "**a** *b* ***c*** `` `d` ``"),
        (
            "<p>At https://a.example/~b/_c_?d=1&e. Or www.a.example/~b_, _f_ http://a.example/g_h",
            "At <https://a.example/~b/_c_?d=1&e>. Or www.a.example/~b_, \\_f\\_ http://a.example/g_h",
        ),
        ("<p>见<b>http://a.example/_b</b>处", "见<http://a.example/_b>处"),
        ("<h1>Tides<a href=#t>¶</a></h1>", "# Tides"),
        ("<h2><a href=#t>Low <code>tide</code></a></h2>", "## Low `tide`"),
        ("<h2><a href=#t>Low</a> tide</h2>", f"## [Low]({URL}#t) tide"),
        ("<p>a <img src=//b/c>, d", "a ![](https://b/c) , d"),
        ("<table><td><td>a<td>b<tr><td>c<td>d", "|  | a | b |\n| --- | --- | --- |\n| c | d |  |"),
        ("<p><b>注意：</b>涨潮", "**注意**：涨潮"),
        ("<p><s>a <b>b</b></s> 10<sup>6</sup>", "~~a **b**~~ 10⁶"),
        ("<ol start=3><li><pre>a</pre><li>b</ol>", "3. ```\n   a\n   ```\n4. b"),
        ("<ul><li>a<ol><li>b<li>c</ol><li><p>d<p>e</ul>", "- a\n  1. b\n  2. c\n- d\n\n  e"),
        ("<blockquote><p>a<blockquote>b</blockquote></blockquote>c", "> a\n>\n> > b\n\nc"),
        (
            "<ol start=9><li>a<pre><code class=language-c++>```\n\n b</code></pre></ol>",
            "9. a\n\n   ````c++\n   ```\n\n    b\n   ````",
        ),
        ("<div class=highlight-python><div><pre>a</pre></div></div>", "```python\na\n```"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2>c|d<td><img src=/y.png alt=yes><tr><td>e"
            "<tr><td colspan=2>f</table>",
            "| a | b |\n| --- | --- |\n| c\\|d | ![yes](https://coast.example/y.png)yes |"
            "\n|  | e |\n| f |  |",
        ),
        ("<table><tr><td>a<td>b</table>", "|  |  |\n| --- | --- |\n| a | b |"),
        (
            '<p>a!<a href="../b (1).html">b</a> <a href="java\nscript:c()">c</a>',
            "a\\![b](https://coast.example/b%20%281%29.html) c",
        ),
        ("<base href=//cdn.example/x/><a href=y>y</a>", "[y](https://cdn.example/x/y)"),
        (
            '<p>a<p><img src="data:," data-src=b.png alt="[b]"><img src=c.gif width=1><p>d',
            "a\n\n![\\[b\\]](https://coast.example/news/b.png)\n\nd",
        ),
        (
            '<p>a_b <script type="math/tex">x_*<i</script> $5, $6'
            '<script type="math/tex; mode=display">y_1</script>',
            "a_b $x_*< i$ \\$5, \\$6\n\n$$y_1$$",
        ),
    ],
)
def test_markdown(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<ul><li>AD<ul><li>a<li>b</ul></ul>", "- a\n- b"),
        ("<ol><li>a<li>AD<li>c</ol>", "1. a\n\n<!-- -->\n\n3. c"),
        ("<table><tr><th>AD<th>b<tr><td>c<td>d</table>", "|  |  |\n| --- | --- |\n| c | d |"),
        ("<pre>AD\n  a\nAD\nb</pre>", "```\n  a\nb\n```"),
        ("<b><a href=/x>AD<br>a</a></b>", "[**a**](https://coast.example/x)"),
        ("<p>a</p><aside><img src=b.png><p>AD<p>AD<p>AD<p>AD</aside><p>c", "a\n\nc"),
        (
            "<p>a<figure><img src=/b><figcaption>AD</figure><p>c",
            "a\n\n![](https://coast.example/b)\n\nc",
        ),
    ],
)
def test_it_is_whole_when_lines_have_gone(html, markdown):
    assert markdown_of(html, without="AD") == markdown


def test_links_start_from_the_address_that_the_page_states():
    link = "<a href=b>b</a>"
    stated = '<link rel=canonical href="https://coast.example/a/">'
    assert markdown_of(stated + link, url=None) == "[b](https://coast.example/a/b)"
    assert markdown_of(link, url=None) == "[b](b)"


TAGS = "p b i code s h2 blockquote ul li pre table tr td th br sup".split(" ")  # noqa: SIM905
SIGNS = [
    *"*_`~[]()!#-+=|:\\.$ ",
    "&lt;",
    "&gt;",
    "&amp;",
    "amp;",
    "1.",
    "http://a/",
    "---",
    "w",
    "w",
    "字",
    "。",
]
PIECES = [*SIGNS, *(f"<{end}{tag}>" for tag in TAGS for end in ("", "/")), "<a href=x>", "</a>"]


@hypothesis_settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sets(st.integers(1, 6), max_size=2))
def test_rendered_it_has_the_characters_of_the_kept_lines(pieces, deleted):
    page = read_page("".join(pieces) + "<p>end", markdown=True)
    kept = "".join(line for number, line in enumerate(page.lines, 1) if number not in deleted)
    shown = LexborHTMLParser(
        RENDERER.render(render(page.lines, page.structure, deleted))
    ).body.text()
    assert re.sub(r"[\s~]", "", shown) == re.sub(r"[\s~]", "", kept)


def test_without_links_there_are_only_words():
    page = read_page(
        "<p><a href=/a><b>Ebb</b></a> <img src=b alt=c> tide<p><img src=d>", markdown=True
    )
    assert render(page.lines, page.structure.without_links(), ()) == "**Ebb** tide\n"


def test_a_long_address_is_not_repeated_without_end():
    markdown = markdown_of(f"<a href=/{'a' * 1900}>" + "b<br>" * 3000)
    assert (markdown.count("b"), len(markdown) < 1_300_000) == (3000, True)

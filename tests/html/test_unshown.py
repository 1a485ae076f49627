"""Text that a page holds and does not simply show: asides, icons, hidden text and data."""

import json

import pytest

from purify.pipelines.core.markdown import render
from purify.pipelines.html import read_page


def lines_of(html):
    return read_page(html).text.splitlines()


def markdown_of(html):
    page = read_page(html, markdown=True)
    return render(page.lines, page.structure, ())


SPOKEN = "<span class=visually-hidden>{}</span>".format
PROSE = "Salt marsh holds the tide back for an hour, and lets it go again through the creeks. " * 2


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<h2>Tides<a class=headerlink href=#t>¶</a></h2>", ["Tides"]),
        ("<h2><a href=/p#t>\u200b</a>Tides <a href=#t> # </a></h2>", ["Tides"]),
        ("<p>See <a href=#s4>§ 4</a> and <a href=/tags>#</a>", ["See § 4 and #"]),
        ("<pre><a href=#d>#</a>define</pre>", ["#define"]),
        ("<h2>Tides<span class=mw-editsection>[<a href=e>ändern</a>]</span></h2>", ["Tides"]),
        (f"<p>The <a href=x>chart{SPOKEN('(new window)')}</a>, too", ["The chart, too"]),
        (f"<p>{SPOKEN('Posted on')} Monday", ["Monday"]),
        (f"<ol><li>{SPOKEN('Step')}Row<sup>2</sup></ol>", ["1. Row²"]),
        (f"<p>{SPOKEN('Down')}3{SPOKEN('Up')}4", ["3 4"]),
        (f"<h1>{SPOKEN('Tides')}</h1>x", ["Tides", "x"]),
        (f"<p><svg></svg>{SPOKEN('4 of 5 stars')}(12)", ["4 of 5 stars (12)"]),
        (f"<p>{SPOKEN('$3.50')}<span aria-hidden=true>$<b>3</b><b>50</b></span>", ["$3.50"]),
        (f"<p><i aria-hidden=true>3h</i>{SPOKEN('3 hours ago')}", ["3h"]),
        ("<p>a <i class='sr-only md:not-sr-only'>b</i> <i class=md:sr-only>c</i>", ["a b c"]),
        ("<p>A neap<span role=tooltip> small tide </span>, then", ["A neap (small tide), then"]),
        ("<p>A <span class=tooltip title=x>neap</span> tide", ["A neap tide"]),
        ("<p><i class=material-icons>check_circle</i>Done", ["Done"]),
        ("<p>Calm <img class=emoji alt=🌊 src=w.png>", ["Calm 🌊"]),
        (
            "<table><tr><td>Oars<td><svg><title>Yes</title></svg><td><i class='fa fa-times'></i>"
            f"<td><img alt=No src=n><td><img alt=Logo src=l>"
            f"<td><svg aria-label=Info></svg>2<td>{SPOKEN('None')}",
            ["Oars\tYes\t✗\tNo\t\t2\tNone"],
        ),
        ("x<div class=bbSpoiler><div><p style=display:none>He rows", ["x", "He rows"]),
        ("<p>Ebb<span id=more style=display:none> and flow</span>", ["Ebb and flow"]),
        (f"<p class=d-md-none>{PROSE}<p class='d-none d-md-block'>{PROSE}", [PROSE.strip()]),
        (f"<p>{PROSE}<p>{PROSE}", [PROSE.strip()] * 2),
        (f"<p class=mobile>{PROSE}<p class=desktop>{PROSE}!", [PROSE.strip(), PROSE + "!"]),
    ],
)
def test_a_line_has_what_a_reader_takes_from_it(html, lines):
    assert lines_of(html) == lines
    assert markdown_of(html)


@pytest.mark.parametrize(
    ("head", "is_hidden"),
    [
        ("<style>a{color:red} /* } */ b, p.q7 { color:red; display : none }</style>", True),
        ("<style>@media print{a{display:none}} #w{display:none!important}</style>", True),
        ("<style>div.q7{display:none}</style>", False),
        ("<style>.open .q7{display:none}</style>", False),
        ("<style>@media (max-width:9em){a{top:0}.q7{display:none}}</style>", False),
        ("<style media=print>.q7{display:none}</style>", False),
        ("<noscript><style>.q7{display:none}</style></noscript>", False),
        ("<style>.q7{display:none}</style><style>a:hover+.q7{display:block}</style>", False),
        ("<style>.q7{display:none}</style><script>$('.q7').show()</script>", False),
    ],
)
def test_the_pages_own_rules_hide_only_what_nothing_shows(head, is_hidden):
    assert lines_of(f"{head}<p>seen<p class='x q7' id=w>mark") == ["seen"] + ["mark"] * (
        not is_hidden
    )


def test_a_box_of_blocks_that_a_rule_hides_is_read():
    assert lines_of("<style>.t{display:none}</style>a<div class=t><p>b</div>") == ["a", "b"]


def test_tasks_keep_their_ticks_and_forms_get_none():
    box = "<li><input type=checkbox {}> {}".format
    html = (
        f"<ul>{box('checked disabled', 'Tar')}{box('disabled', 'Row')}{box('name=f', 'Red')}</ul>"
    )
    assert markdown_of(html) == "- [x] Tar\n- [ ] Row\n- Red\n"


@pytest.mark.parametrize(
    "html",
    [
        "<img src='data:image/gif;base64,AA' alt=Gig><noscript><img src=/g.jpg alt=Gig></noscript>",
        "<noscript> <img src=/g.jpg alt=Gig></noscript> <img src=blank.gif alt=Gig>",
        "<img src='data:,' data-srcset='/g.jpg 1x' alt=Gig>",
        "<img src=/g.jpg alt=Gig><noscript><img src=/counter.gif></noscript>",
    ],
)
def test_a_lazy_image_has_its_real_address(html):
    assert markdown_of(f"<p>See {html}").replace("See ", "") == "![Gig](/g.jpg)\n"


STORY = [" ".join(f"gauge{day}x{hour}" for hour in range(12)) for day in range(6)]
SHELL = "<title>Marsh | Coast</title>{}<nav><a href=/>Home</a></nav><main><h1>Marsh</h1>{}</main>"
BLOCKS = [{"children": [{"text": line[:9]}, {"text": line[9:]}]} for line in STORY]


def data(value, start="<script type=application/json>"):
    return f"{start}{json.dumps(value)}</script>"


STATED = data({"@graph": [{"articleBody": "\n".join(STORY)}]}, "<script type=application/ld+json>")


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        (STATED, ""),
        (STATED, f"<p>{STORY[0]}"),
        (STATED, "<p>" + "<p>".join(STORY)),
        (data({"props": {"title": "Marsh", "contentHtml": "<p>" + "<p>".join(STORY)}}), ""),
        (data([{"headline": "Marsh", "body": BLOCKS}], "<script>window.__STATE__ = "), ""),
    ],
)
def test_an_article_in_the_pages_data_is_read_once(script, shown):
    page = read_page(SHELL.format(script, shown))
    assert page.text.splitlines() == ["Home", "Marsh", *STORY]
    assert not page.markup.unread


@pytest.mark.parametrize(
    ("html", "is_unread"),
    [
        (SHELL.format(data({"title": "Dunes", "body": "\n".join(STORY)}), "<p>Loading…"), True),
        (SHELL.format("<script src=a></script>", "<div id=root></div>"), True),
        (
            "<script src=a></script><nav>Home</nav><noscript>Please enable JavaScript</noscript>",
            True,
        ),
        ("<frameset><frame src=a><noframes>This site needs frames</noframes></frameset>", True),
        (SHELL.format("<script src=a></script>", "<p>Closed today."), False),
        (SHELL.format("<script src=a></script>", f"<p>{PROSE}<div id=app></div>"), False),
        (
            SHELL.format(
                "<script></script>", "<p><a href=x>A chapter of it</a>" * 50 + "<p id=app>"
            ),
            False,
        ),
    ],
)
def test_a_page_that_yields_only_its_frame_is_unread(html, is_unread):
    page = read_page(html)
    assert page.markup.unread == is_unread
    assert STORY[0] not in page.text

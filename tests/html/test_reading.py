import pickle

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from purify import InputError
from purify.pipelines.core.merge import merge
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.scorer import PageScorer


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<p>One <b>bold</b>\n  word<p>Two &amp; more", ["One bold word", "Two & more"]),
        ("<p>un<i>broken</i> <a href=x>a</a> <a href=y>b</a>", ["unbroken a b"]),
        ("a<br>b<br><br>c<hr>d", ["a", "b", "c", "d"]),
        ("<ul><li>A <a href=x>link</a>.<li><p>B</p><ul><li>C</ul></ul>", ["A link.", "B", "C"]),
        ("<table><tr><th>a<th>b<tr><td><p>1</p><td><div>2</div></table>", ["a\tb", "1\t2"]),
        ("<table><tr><td>a<td><td>c<td></table>", ["a\t\tc"]),
        ("<table><tr><td>menu<td><table><tr><td>x<td>y</table></table>", ["menu", "x\ty"]),
        (
            "<pre>if x:\n    <b>y</b>  = 1\n\n\n\tz</pre>end",
            ["if x:", "    y  = 1", "", "", "\tz", "end"],
        ),
        ("<pre><div>  a</div><div>    b</div></pre>", ["  a", "    b"]),
        ("<title>T</title><script>s</script><style>c</style><!-- c --><p>seen", ["seen"]),
        (
            "<p hidden>a<p style='DISPLAY: none'>b<p style='color:red;visibility:hidden'>c<p>d",
            ["d"],
        ),
        ("<template>t</template><select><option>o</select><noscript>Turn it on</noscript>x", ["x"]),
        ("<p style='overflow:hidden'>a<div role=tabpanel hidden>b</div>", ["a", "b"]),
        ("\ufeff<meta charset=gbk><p>中文 é", ["中文 é"]),
        ("", []),
    ],
)
def test_visible_text_a_block_a_line(html, lines):
    assert read_page(html).text == "".join(line + "\n" for line in lines)


def test_a_layout_row_is_not_one_line():
    article = "".join(f"<p>{'word ' * 150}</p>" for _ in range(3))
    assert len(read_page(f"<table><tr><td>Home<td>{article}</table>").lines) == 4


@pytest.mark.parametrize("box", ["<div style='display:none'>{}</div>", "<noscript>{}</noscript>"])
def test_a_page_that_waits_for_its_script_is_read(box):
    assert (
        len(read_page("<p>Loading</p>" + box.format("<p>Some real words.</p>" * 300)).lines) == 301
    )


def test_markup_describes_each_line():
    page = read_page("<nav class=top><a href=/>Home</a></nav><pre>a\n\n\nb</pre>", name="p", row=3)
    markup = pickle.loads(pickle.dumps(page)).markup
    assert page.place == "p, row 3"
    assert markup.labels[markup.parents[markup.owners[0]]] == "nav top"
    assert list(markup.linked) == [4, 0, 0, 0, 0]
    assert merge(page, Verdict()).text == "Home\na\n\n\nb\n"


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<div>" * 200_000, "nested more than 10,000 deep"),
        ("<div></x>" * 200_000, "nested more than 10,000 deep"),
        ("<p>" + "".join(f"<b a={n}>" for n in range(3000)) + "</p><p>x" * 8000, "formatting tags"),
        ("<a " + " ".join(f"a{n}" for n in range(100_000)) + ">", "10,000 attributes"),
        ("<table><td>" + "<div></th>" * 20_000, "nested more than 10,000 deep"),
        ("".join(f"<body a{n}>" for n in range(20_000)), "10,000 attributes"),
        ("<svg><p>" + "<x/>" * 20_000, "nested more than 10,000 deep"),
        ("<span>" * 9000 + "</x>" * 100_000, "too many tags inside deeply nested"),
        ("".join(f"</x{n}>" for n in range(60_000)), "over 50,000 different names"),
        ("<table>" + "<tr><td>a</tr>," * 100_000, "texts stray in a table"),
    ],
    ids=[
        "deep",
        "stray ends",
        "formatting",
        "attributes",
        "stray cells",
        "bodies",
        "svg",
        "searches",
        "names",
        "strays",
    ],
)
def test_pages_that_would_stall_the_parser_are_refused(html, cause):
    with pytest.raises(InputError, match=f"x.html: cannot read the HTML: .*{cause}"):
        read_page(html, name="x.html")


def test_deep_and_long_pages_within_the_limits_are_read_and_judged():
    script = f"<script>if (a<b) {{ {'x = 1; ' * 20_000} }}</script>"
    pages = [read_page("<div>x" * 4000), read_page(script + "<p>text" * 25_000)]
    assert [len(chances) for chances in PageScorer().chances(pages)] == [4000, 25_000]


@pytest.mark.parametrize(
    "row",
    ["<tr><td><font size=2>a<td><font color={}>b", "<p><font>a", "<li><span>a", "<a id={}>a<br>"],
)
def test_what_the_parser_closes_by_itself_is_not_too_deep(row):
    html = "<table>" * row.startswith("<tr") + "".join(map(row.format, range(12_000)))
    assert len(read_page(html).lines) == 12_000


TAGS = [
    "p",
    "div",
    "pre",
    "table",
    "tr",
    "td",
    "a",
    "li",
    "br",
    "b",
    "noscript",
    "button",
    "h1",
    "svg",
    "span",
]
PIECES = [*(f"<{t}>" for t in TAGS), *(f"</{t}>" for t in TAGS), "<a href=x>", "w", "字", " ", "\n"]


@hypothesis_settings(max_examples=200)
@given(st.lists(st.sampled_from([*PIECES, *"www", "\u200b", "\0", "\x1c", "&#13;"]), max_size=40))
def test_any_soup_has_markup_for_each_line_and_can_be_judged(pieces):
    page = read_page("".join(pieces))
    assert len(page.markup.owners) == len(page.lines)
    (chances,) = PageScorer().chances([page])
    assert ((chances >= 0) & (chances <= 1)).all()

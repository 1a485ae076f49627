"""The paths of the HTML reader that only Markdown, metadata and rare markup take."""

from purify.pipelines.core.errors import InputError
from purify.pipelines.core.markdown import render
from purify.pipelines.html import read_page
from purify.pipelines.html.parser import tokenizer
from purify.pipelines.html.parser.tokenizer import parse
from tests.compiled import inputs

URL = "https://a.example/"
RARE = [
    *("<table>", "<tr>", "<td>", "<th rowspan=3>", "<td colspan=70 rowspan=0>", "</table>"),
    *("<img src=a>", "<picture><img src=b>", '<img class=tex alt="\\pi">', "<a href=#n>", "</a>"),
    *("<sup>", "</sup>", "<sub>", "<s>", "</s>", "<ruby>", "<rt>", "<ol reversed type=i>", "<li>"),
    *("<pre>", "</pre>", "<b class=linenos>", "<button>Copy", "<i style=display:flex>", "<br>"),
    *("<math>", "<mtable><mtr>", "<msubsup>", "<mjx-container><mjx-math>", "</math>", "\\(\\pi\\)"),
    *('<mjx-c class="mjx-cD800">', '<mjx-c class="mjx-cFFFFF">', '<script type="math/tex">'),
    *("<x-a><template shadowrootmode=open>", "<slot>", "</template>", "</script>", "<script/>"),
    *("<script><!--<script>", "-->", "<![CDATA[", "]]>", "<h1>", "<time>", "1", "2", "w", " "),
    *("<b class=sr-only>", "</b>", "<i role=tooltip>", "<svg aria-label=y></svg>", "<b class=q>"),
    *("<input type=checkbox>", "<style>.q{display:none}</style>", "<p class=hidden>", "w " * 60),
    *("<blockquote>" * 5, "<ul><li>", "<code lang=c>", "<thead>", "<noscript><img src=c>", "<em>"),
    *("<image src=d>", "<img data-src=e width=9>", "<time datetime=2020-01-02>", "<base href=/f/>"),
    *("<div data-a=b/>", "</div>\n", "<p\n/x>", "<ul> ", "</li> ", "<!-- a b -->", "<form>", "\n "),
    *("<a href=http://a.b title='c'>", "<div class=syntaxhighlighter>", "<u x=1 class y=2 id=z>"),
]


def said(page):
    return page.text, page.markup.to_json()


def shown(page):
    return page.markup.metadata, page.structure and page.structure.to_json()


def test_any_page_has_markdown_and_metadata_for_the_same_lines(monkeypatch):
    written = unlike = 0
    for random in inputs.cases(300):
        soup = "".join(random.choices(random.sample(RARE, 14), k=random.randint(1, 60)))
        html = random.choice(["", "<?xml?>"]) + inputs.damaged(random, soup + inputs.html(random))
        try:
            page = read_page(html, url=URL, markdown=True, metadata=True)
        except InputError:
            continue
        with monkeypatch.context() as patch:
            patch.setattr(tokenizer, "parse", lambda page, *_: parse(page, False, True))
            whole = read_page(html, url=URL, markdown=True, metadata=True)
        lean = read_page(html)
        unlike += not said(lean) == said(page) == said(whole) or shown(page) != shown(whole)
        if page.text:
            numbers = range(1, len(page.lines) + 1)
            assert render(page.lines, page.structure, numbers) == ""
            assert len(page.to_json()["structure"][0]) == len(numbers)
            written += bool(
                render(page.lines, page.structure, {n for n in numbers if random.random() < 0.3})
            )
    assert written > 100
    # In the worst of soups, white space that was left out would have been moved to a line.
    assert unlike <= written // 1000


def test_a_tooltip_with_no_text_but_a_scripts_leaves_its_line_an_owner():
    markup = read_page("ab<i role=tooltip><br><script>x").markup
    assert max(markup.owners) < len(markup.labels)


def test_a_headline_of_several_blocks_keeps_the_space_between_them():
    page = read_page("<h1>Rain<div> <b>all day</b></div></h1><p>It rained.", metadata=True)
    assert page.markup.metadata["title"] == "Rain all day"

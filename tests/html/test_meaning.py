"""What a page shows by position, typesetting or script comes out with its meaning."""

import pytest

from purify.pipelines.core.markdown import render
from purify.pipelines.core.merge import merge
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.html import read_page


def text_of(html):
    return read_page(html).text.removesuffix("\n")


ROOT = "<msqrt><mi>x</mi></msqrt>"
NOTED = (
    f'<semantics>{ROOT}<annotation encoding="application/x-tex">\\sqrt x</annotation></semantics>'
)
KATEX = (
    f"<span class=katex><span><math>{NOTED}</math></span><span class=katex-html>√x</span></span>"
)
GLYPH = '<mjx-{0}><mjx-c class="mjx-c{1} TEX-I"></mjx-c></mjx-{0}>'.format
DRAWN = '<g data-mml-node="{}"><use data-c="{}"></use></g>'.format
BOX = '<span style="top:-{}em"><span class=pstrut></span><span class=mord>{}</span></span>'.format


@pytest.mark.parametrize(
    ("html", "tex"),
    [
        (KATEX, r"$\sqrt x$"),
        ('<script type="math/tex">a<b</script>', "$a<b$"),
        ('<script type="math/tex">% <![CDATA[\na % why\n+b %]]></script>', "$a +b$"),
        (f'<script type="math/mml"><math>{ROOT}</math></script>', r"$\sqrt{x}$"),
        (
            "<span class=MathJax_Preview>y2</span><span class=MathJax><nobr>y2</nobr></span>"
            '<script type="math/tex">y^2</script>',
            "$y^2$",
        ),
        (
            f"<mjx-container><mjx-math>x</mjx-math><mjx-assistive-mml><math>{ROOT}</math>"
            "</mjx-assistive-mml></mjx-container>",
            r"$\sqrt{x}$",
        ),
        (
            f"<mjx-container><mjx-math><mjx-msup>{GLYPH('mi', '1D465')}<mjx-script>"
            f"{GLYPH('mn', '32')}</mjx-script></mjx-msup></mjx-math></mjx-container>",
            "$x^{2}$",
        ),
        (
            '<mjx-container><svg><g data-mml-node="math"><g data-mml-node="mfrac">'
            f"{DRAWN('mn', '31')}{DRAWN('mi', '1D70B')}<rect/></g></g></svg></mjx-container>",
            r"$\frac{1}{\pi}$",
        ),
        (
            "<span class=katex><span class=katex-html><span class=mfrac><span class=vlist>"
            f"{BOX(2.3, 'b')}{BOX(3.2, '')}{BOX(3.7, 'a')}</span></span></span></span>",
            r"$\frac{a}{b}$",
        ),
        (
            "<math><mfrac><mn>1</mn><msubsup><mi>α</mi><mi>i</mi><mn>2</mn></msubsup></mfrac>"
            "<mo>≤</mo><mi>sin</mi><mover><mi>v</mi><mo>→</mo></mover></math>",
            r"$\frac{1}{\alpha_{i}^{2}}\leq \sin \vec{v}$",
        ),
        (
            '<span class=mwe-math-element><span style="display: none;">'
            r'<math alttext="{\displaystyle e^{x}}"><mi>e</mi></math></span>'
            r'<img class=mwe-math-fallback-image-inline alt="{\displaystyle e^{x}}"></span>',
            "$e^{x}$",
        ),
        ("<m:math><m:mfrac><m:mn>3</m:mn><m:mn>4</m:mn></m:mfrac></m:math>", r"$\frac{3}{4}$"),
        ('<img src="a.png" alt="E=mc^2">', "$E=mc^2$"),
        ('<img class="latex" src="a.png" alt="n^2">', "$n^2$"),
        (r'<img src="a.png" alt="\frac{1}{2}">', r"$\frac{1}{2}$"),
        ('<img src="/equation?tex=a%2Bb" alt="[公式]">', "$a+b$"),
        (r'<span class="math notranslate">\(a_1\)</span>', "$a_1$"),
        (r"\(a_1\)<script src=mathjax.js></script>", "$a_1$"),
    ],
)
def test_a_formula_is_tex_once(html, tex):
    assert text_of(f"<p>So {html} holds.") == f"So {tex} holds."


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f"a<span class=katex-display>{KATEX}</span>b", "a\n$$\\sqrt x$$\nb"),
        ('a<script type="math/tex; mode=display">x</script>', "a\n$$x$$"),
        (r"<p>Match \(a\) with sed.", r"Match \(a\) with sed."),
        (r"<code>\(\frac{1}{2}\)</code>", r"\(\frac{1}{2}\)"),
        ("<a class=math href=x>Maths</a> <img src=math.jpg alt=Pupils>club", "Maths club"),
        ("$5 for a_b, or $6<script src=mathjax.js></script>", "$5 for a_b, or $6"),
        ("3×10<sup>−8</sup> m<sup>2</sup> of H<sub>2</sub>O", "3×10⁻⁸ m² of H₂O"),
        ("2<sup><i>n</i>+1</sup> x<sub>i</sub> 10<sup>1.5</sup>", "2^{n+1} x_i 10^{1.5}"),
        ("21<sup>st</sup> XIX<sup>e</sup> Acme<sup>®</sup>", "21st XIXe Acme®"),
        ("1914<sup><a href=#n>7</a></sup> 1918<a href=#m><sup>8</sup></a>", "1914[7] 1918[8]"),
        (
            "1914<sup><a href=#n>[7]</a></sup> 1918<a role=doc-noteref href=#m>8</a>",
            "1914[7] 1918[8]",
        ),
        (
            "<ruby>東<rt>とう</rt>京<rp>(</rp><rt>きょう</rt><rp>)</rp></ruby>へ",
            "東京(とうきょう)へ",
        ),
        ("10<span style='vertical-align:super'>6</span> 1990<a href=#_ftn2>2</a>", "10⁶ 1990[2]"),
        ("a $$x+1$$<script src=mathjax.js></script>", "a\n$$x+1$$"),
        ("<ruby>汉<rt>hàn</rt>字<rt>zì</rt></ruby>", "汉字(hàn zì)"),
        ("<del>$9</del><ins>$7</ins>, <s>no <b>way</b></s>.", "~~$9~~ $7, ~~no way~~."),
        ('<div style="text-decoration: line-through"><p>a<p>b</div>c', "~~a~~\n~~b~~\nc"),
        ("<b style='display:block'>a</b>b<p style='display:flex'><i>c</i><i>d</i>", "a\nb\nc d"),
    ],
)
def test_text_keeps_its_meaning(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e", "a\tb\tc\n\td\te"),
        (
            "<tr><td>a<td rowspan=0>b<td>c<tr><td>d<td>e<tbody><tr><td>f<td>g",
            "a\tb\tc\nd\t\te\nf\tg",
        ),
        ("<tr><td colspan=2>a<td>b<tr><td><td><td>c", "a\t\tb\n\t\tc"),
        ("<tr><td rowspan=2>a<td>b<tr><td>c", "a\tb\n\tc"),
        ("<tr><td colspan=999999999999>a<td>b", "a" + "\t" * 100 + "b"),
        ("<tr><td><td>Only a spacer is before this", "Only a spacer is before this"),
    ],
)
def test_cells_stay_in_their_columns(html, text):
    assert text_of(f"<table>{html}</table>") == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<ol start=9><li>a<li value=20><p>b<p>c<li>d</ol>", "9. a\n20. b\nc\n21. d"),
        ("<ol reversed><li>a<li>b<ol type=a><li>c</ol><ul><li>d</ul></ol>", "2. a\n1. b\na. c\nd"),
        ("<ol type=I start=4><li>a<li><li>b</ol>", "IV. a\nVI. b"),
        ("<ol><li>1. a<li>2 eggs</ol>", "1. a\n2. 2 eggs"),
        ("<nav><ol><li>a</ol></nav><ol style='list-style:none'><li>b</ol>", "a\nb"),
    ],
)
def test_ordered_lists_keep_their_numbers(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    "html",
    [
        "<pre>x = 1\ny = 2<ul><li>1<li>2</ul></pre>",
        "<pre><span class=linenos>1</span>x = <span class=number>1</span>\n"
        "<span style='user-select:none'>2</span>y = 2</pre>",
        "<table><tr><td><pre>1\n2</pre><td><pre>x = 1\ny = 2</pre></table>",
        "<table><tr><td class=gutter><div>7</div><td class=code><pre>x = 1\ny = 2</pre></table>",
        "<pre><i aria-hidden=true>1</i>x = 1\n<i aria-hidden=true>2</i>y = 2</pre>",
        "<pre><button>⧉</button>x = 1\ny = 2<span class=copy-btn>复制代码</span></pre>",
        "<button>Copy item path</button><pre>x = 1\ny = 2</pre>",
        "<div><button><span>Copy code</span></button><pre>x = 1\ny = 2</pre></div>",
    ],
)
def test_gutters_and_copy_buttons_are_not_code(html):
    assert text_of(html) == "x = 1\ny = 2"


@pytest.mark.parametrize(
    ("opening", "line", "space", "closing"),
    [
        (
            "<table class='highlight js-file-line-container'>",
            "\n <tr>\n  <td class=blob-num></td>\n  <td class=blob-code>{}</td>\n </tr>",
            " ",
            "</table>",
        ),
        (
            "<div class=syntaxhighlighter><table><tr><td class=gutter><div>1</div><td class=code>",
            "\n<div class=line><code>{}</code></div>",
            "&nbsp;",
            "</table></div>",
        ),
        ("<div class=dp-highlighter><ol>", "<li><span>{}</span></li>\n", "&nbsp;", "</ol></div>"),
    ],
    ids=["GitHub", "SyntaxHighlighter 3", "SyntaxHighlighter 1"],
)
def test_code_that_a_highlighter_sets_without_pre_is_code(opening, line, space, closing):
    code = "if a:\n    b = '$$c$$'\n \nd()\n"
    rows = "".join(line.format(each.replace(" ", space)) for each in code.splitlines())
    page = read_page(f"<p>Run:{opening}{rows}{closing}<p>and   wait.", markdown=True)
    assert (page.text, page.markup.code) == (f"Run:\n{code}and wait.\n", {2, 3, 4, 5})
    assert merge(page, Verdict()).output == f"Run:\n\n```\n{code}```\n\nand wait.\n"


def test_numbers_that_are_content_stay():
    assert (
        text_of("<pre>1\n2\n3</pre><table><tr><td>1<td><code>a</code></table>") == "1\n2\n3\n1\ta"
    )


STORY = "The ferry will not run on Sunday, as the pier is being mended. " * 4
MENU = "<p>" + "Home, News and more. " * 40


@pytest.mark.parametrize(
    "html",
    [
        *(f"<{tag} class='a'/><p>{STORY}" for tag in ("title", "script", "iframe", "textarea")),
        f"<?xml version='1.0'?><div hidden=''/><p><![CDATA[{STORY}]]></p>",
        f"<html xmlns='http://www.w3.org/1999/xhtml'><p><![CDATA[{STORY}]]></p>",
        f"<x-a><template shadowrootmode=open><x-b><template shadowrootmode=closed>{STORY}",
        f"<p>Loading<div style='display:none'>{STORY}</div>",
        f"{MENU}<div id=js_content style='visibility: hidden'>{STORY}</div>",
        f"{MENU}<div id=app style='visibility: hidden'>{STORY}</div>",
        f"{MENU}<div style='display:none'/><p>{STORY}",
        f"<div class=modal hidden>{STORY}</div>",
    ],
)
def test_the_article_does_not_vanish(html):
    assert STORY.strip() in text_of(html)


def test_what_is_not_the_article_stays_unseen():
    hidden = f"<div class=cookie-box hidden>{STORY}</div><script src='a'/>var b;</script>"
    written = "<script><!-- write('<script>c</script>'); d --></script><!-- <script> -->"
    assert text_of(f"<p>Short.{hidden}{written}<p>End.") == "Short.\nEnd."


def test_a_shadow_shows_its_slots_in_place():
    shadow = "<h1><slot name=t>Untitled</slot></h1><slot></slot><p><slot name=f>End</slot>"
    page = (
        f"<x-a><template shadowrootmode=open>{shadow}</template><p>Body</p><b slot=t>Top</b></x-a>"
    )
    assert text_of(page) == "Top\nBody\nEnd"


@pytest.mark.parametrize(
    ("html", "emptied"),
    [
        ("<div id=app></div><script>show('words')</script>", True),
        ("<noembed>words</noembed>", True),
        ("<!-- never closed <p>words", True),
        ("<p> </p><img src=a>", False),
    ],
)
def test_a_page_that_holds_text_and_yields_none_is_counted(html, emptied):
    assert merge(read_page(html), Verdict()).emptied is emptied


def test_a_modal_element_is_labelled_a_dialog():
    assert "dialog" in read_page("<div aria-modal=true>We use cookies</div>").markup.labels[1]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p style='white-space: pre'>a\n<b>b\nc</b></p>d\ne", "a\nb\nc\nd e"),
        ("<body style='white-space:pre-line'>a\n\nb", "a\nb"),
        ("<p style='white-space:pre-wrap'>a\n<i style='white-space:normal'>b\nc", "a\nb c"),
        ("10<sup>n</sup>m x<sub>i</sub><b>y</b>", "10^{n}m x_{i}y"),
        ("x<sup>n </sup>m x<sup>n</sup>, x<sup>n</sup><p>m", "x^n m x^n, x^n\nm"),
        ("10<span class=sup>6</span> H<i class='a subscript'>2</i>O", "10⁶ H₂O"),
        ("a <i class=sub>20</i> b<i class=sub>Read on</i>", "a 20 bRead on"),
        ("1<span class=support>6</span>", "16"),
        ("<ol><li><pre>  a\nb</pre>c<li>d</ol>", "1.\n  a\nb\nc\n2. d"),
    ],
)
def test_styles_and_numbers_are_read(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    "html",
    [
        "<ol><li class=li1><pre class=de1>if a:</pre><li><pre class=de1>  b</pre></ol>",
        "<ol>\n<li><div class=de1>if a:</div></li>\n<li><div class=de1>&nbsp; b</div></li></ol>",
        "<div class=blockcode><div><ol><li>if a:<br />\n<li>&nbsp; b</ol></div></div>",
        "<div class=fragment><div class=line><span class=lineno>1</span>if a:</div>\n"
        "<div class=line><span class=lineno>2</span>  b</div></div>",
        "<div class=CodeMirror-code><div><pre>if a:</pre></div><div><pre>  b</pre></div></div>",
        "<div class=ql-code-block-container><div>if a:</div><div>  b</div></div>",
        "<pre><code class=language-text>if a:</code><code class=language-none>  b</code></pre>",
        "<pre class=code-snippet__js><code>if a:</code><code>  b</code></pre>",
        "<pre><code>if</code> <code>a</code><code>:</code>\n  <code>b</code></pre>",
    ],
)
def test_code_with_an_element_a_line_is_one_block(html):
    page = read_page(html, markdown=True)
    assert (page.text, render(page.lines, page.structure, ())) == (
        "if a:\n  b\n",
        "```\nif a:\n  b\n```\n",
    )


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "So<br>\\[\\frac{a}{b} \\\\<br>\nc\\] holds<br>now",
            "So\n$$\\frac{a}{b} \\\\ c$$\nholds\nnow",
        ),
        ("$$<br>x * y<br>$$<!-- mathjax -->", "$$x * y$$"),
        ("$$<br>Italian<br>$$", "$$\nItalian\n$$"),
        ("\\[\\frac{a}<br>b<p>c\\]", "\\[\\frac{a}\nb\nc\\]"),
        ("<span class='a line-through'>$40</span><b>$30</b>", "~~$40~~ $30"),
        ("<p class='hover:line-through'>$40", "$40"),
        ("40<label></label><span class=sidenote>12 sank.</span>", "40 12 sank."),
        (
            "2020<sup class=ltx_note_mark>1</sup><span class=ltx_note_outer>"
            "<span class=ltx_tag_note>1</span>A note.</span>",
            "2020[1] A note.",
        ),
        ("<ol style='list-style-type: upper-roman'><li>a<li>b</ol>", "I. a\nII. b"),
        ("<ol><li data-list=bullet>a<li data-list=ordered>b</ol>", "a\n1. b"),
        ("<ol><li class=li1><pre>make</pre></ol>", "1.\nmake"),
        ("<frameset><frame src=a><noframes><body><p>Six.</p></noframes></frameset>", "Six."),
    ],
)
def test_what_generators_emit_keeps_its_meaning(html, text):
    assert text_of(html) == text


def test_a_plain_formula_in_dollars_is_one_only_where_it_is_typeset():
    def markdown(html):
        page = read_page(html, markdown=True)
        return render(page.lines, page.structure, ())

    text = "Let $x$ cost $5-$6."
    assert markdown(f"{text}<!-- mathjax -->") == "Let $x$ cost \\$5-\\$6.\n"
    assert markdown(text) == text.replace("$", "\\$") + "\n"

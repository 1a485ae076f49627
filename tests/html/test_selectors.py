"""`--select`, `--remove` and `--no-links`."""

import json

import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.rules import NoJudge
from purify.pipelines.judges.selectors import SelectorJudge

PAGE = (
    "<nav><a href=/>Home</a></nav><main><h1>Tides</h1>"
    "<p>High<sup class=x>[1]</sup> at <b>six</b>.<div class=x>Buy oars</div>"
    "<table><tr><td>a<td class=x>b<td>c</table><pre>one<i class=x>!</i>\ntwo</pre></main><p>Foot"
)
MAIN = "Tides\nHigh at six.\na\tc\none\ntwo\n"


def clean(html=PAGE, **options):
    return purify.clean({"html": html}, **{"judge": "rules"} | options)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"remove": ".x"}, f"Home\n{MAIN}Foot\n"),
        ({"select": "main", "remove": [".x", "sup"]}, MAIN),
        ({"select": ["h1", "nav a, p b"], "judge": "local"}, "Home\nTides\nsix\n"),
        ({"select": "td.x"}, "b\n"),
        ({"select": "tr"}, "a\tb\tc\n"),
        ({"select": "h1", "keep": "Foot"}, "Tides\nFoot\n"),
        ({"select": "html", "remove": "main", "drop": "Foot"}, "Home\n"),
        ({"remove": "body"}, ""),
    ],
)
def test_selectors_choose_the_lines(options, text):
    assert clean(**options).text == text


def test_what_went_is_still_a_line_with_its_reason():
    result = clean(select="main", remove="sup, td.x")
    gone = {result.lines[n - 1].strip(): why for n, why in result.reasons.items()}
    assert gone == dict.fromkeys(["Home", "Foot"], "line outside the selection") | dict.fromkeys(
        ["[1]", "b"], "removed element"
    )
    assert result.deleted == sorted(result.reasons)


def test_images_and_formulas_go_with_their_elements():
    html = "<img src=a><main><p>x <img src=b> <img src=c class=x> <math class=x><mi>y</math></main>"
    assert clean(html, select="main", remove=".x", markdown=True).text == "x ![](b)\n"
    assert clean(html, markdown=True, no_links=True).text == "x $y$\n"


def test_the_judge_is_asked_only_where_nothing_was_selected():
    class Asked(NoJudge):
        def judge(self, documents):
            asked.extend(documents)
            return super().judge(documents)

    asked, pages = [], [read_page(html, select=["main"]) for html in (PAGE, "<p>Other")]
    stored = [Document.from_json(json.loads(json.dumps(page.to_json())), "", 1) for page in pages]
    first, second = SelectorJudge(Asked()).judge(stored)
    assert (asked, len(first.deleted), second.deleted) == (stored[1:], 2, {})


def test_pages_that_no_selector_matches_are_counted(tmp_path):
    rows = [PAGE, "<p>Other", "<main></main><p class=x>Other"]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"html": row}) + "\n" for row in rows))
    options = {"judge": "rules", "select": "main", "remove": ".x"}
    with pytest.warns(UserWarning, match="2 pages have no text that the selection"):
        counts = purify.clean_file(tmp_path / "a.jsonl", tmp_path / "b.jsonl", **options)
    assert (counts["nothing_selected"], counts["nothing_removed"]) == (2, 1)


@pytest.mark.parametrize("selector", ["", "div >", "//div[@id]", "a:nope"])
def test_a_wrong_selector_is_refused_by_name(selector):
    with pytest.raises(purify.SettingsError, match="is not a CSS selector"):
        purify.clean("text", remove=selector)

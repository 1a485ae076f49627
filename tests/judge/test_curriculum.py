"""The labels that training derives, and the examples that it makes."""

import re
from random import Random

import numpy as np
import pytest

from purify.pipelines.html import read_page
from training.curriculum.languages import Languages
from training.curriculum.lines import Element, Line, as_html, continued, inserted, lines_of
from training.curriculum.translation import Translator
from training.labelled import Labelled, to_examples
from training.sources.corrections import with_structure, with_the_rest, with_title
from training.sources.snippets import junk_by_snippets

PAGE = read_page(
    "<title>The spring tides | Coast</title><nav><p><a href=/>Home</a></nav>"
    "<h1>The spring tides</h1><article><p>The moon pulls the sea.<p>So does the sun."
    "<figure>A boat at dawn</figure><p>Both pull together in spring.<figure>A gull</figure>"
    "<div>Tide tables</div></article><footer><p><a href=/>Terms</a></footer>"
)
JAPANESE = (
    "港の工事\n" + "冬の間、港の浚渫が行われます。\n漁師たちは、工事を歓迎しています。\n" * 40
)


def test_snippets_label_the_lines_like_theirs_and_leave_the_rest_unknown():
    junk = junk_by_snippets(PAGE, ["moon pulls", "pull together"], ["at dawn"])
    assert junk == pytest.approx([1, np.nan, 0, 0, 1, 0, 1, np.nan, 1], nan_ok=True)
    (example,) = to_examples([Labelled(PAGE.lines, junk, PAGE.markup)])
    assert np.flatnonzero(example.weights == 0).tolist() == [1, 7]


def test_a_title_and_later_posts_are_content_though_a_reference_omits_them():
    junk = np.array([1, 1, 0, 0, 1, 0, 1, 1, 1], np.float32)
    assert np.flatnonzero(with_title(PAGE, junk) != junk).tolist() == [1]
    thread = read_page("".join(f"<div><b>Ann</b><p>{n} {'word ' * 15}</div>" for n in range(4)))
    assert with_the_rest(thread, np.array([1, 0] + [1] * 6, np.float32), 0).tolist() == [1, 0] * 4


def test_code_and_headings_amid_an_article_and_its_notes_are_content():
    page = read_page("<p>a<pre>b</pre><h2>c</h2><p>d<h2>More</h2><ol class=references><li>e</ol>")
    junk = np.array([0, 1, 1, 0, 1, 1], np.float32)
    assert with_structure(page, junk).tolist() == [0, 0, 0, 0, 1, 0]


def test_more_content_goes_into_the_element_of_the_content():
    lines = lines_of(Labelled(PAGE.lines, np.zeros(9, np.float32), PAGE.markup))[:6]
    assert continued(lines, 5, [Line("More", 0, Element("p"))])[6].element.parent.label == "article"


def test_an_inserted_part_is_nested_as_its_neighbours_are():
    lines = lines_of(Labelled(PAGE.lines, np.zeros(9, np.float32), PAGE.markup))
    markup = as_html(inserted(lines, 3, [Line("Advert", 1, Element("div ad"))]), "").markup
    owner = markup.owners[3]
    assert (markup.labels[owner], markup.labels[markup.parents[owner]]) == ("div ad", "article")
    markup = as_html(lines, "").markup
    assert [markup.labels[n] for n in markup.owners] == [
        PAGE.markup.labels[n] for n in PAGE.markup.owners
    ]


def test_a_translated_page_keeps_its_repeats_and_takes_the_other_script():
    japanese = Languages({"jpn": [JAPANESE]}).all["jpn"]
    lines = [Line("the sea rose, then fell.", 0)] * 2 + [Line("Share", 1, role="share")]
    (first, second, share), _ = Translator([], Random(0)).translated(lines, "", japanese)
    assert first == second
    assert re.fullmatch(r"[ぁ-鿿]+、[ぁ-鿿]+。", first.text)
    assert share.text in japanese.phrases["share"]


def test_each_language_has_every_role_and_is_known_by_its_phrases():
    languages = Languages({})
    for language in languages.all.values():
        assert language.phrases.keys() == languages.all["eng"].phrases.keys()
        said = [language.say(role, Random(0)) for role in language.phrases]
        assert "{" not in "".join(said)
        assert languages.of(" ".join(said)) is language

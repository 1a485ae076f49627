"""A worse model, or a worse classifier of kinds, fails here."""

from collections import Counter
from statistics import fmean

import pytest

import purify
from purify.pipelines.teaching.evaluation.scoring import score, words
from tests.documents import texts
from tests.documents.pages import FOREIGN, PAGES
from tests.judge.texts import CLEAN, unmarked


def reference(marked):
    return "".join(line for line in marked.splitlines(keepends=True) if line[0] != "!")


def test_the_shipped_model_finds_the_main_content():
    results = {name: purify.clean(unmarked(page)) for name, page in PAGES.items()}
    assert {result.kind for result in results.values()} == {"page"}
    scores = {name: score(results[name].text, reference(PAGES[name])).f1 for name in PAGES}
    assert min(scores.values()) >= 0.9, scores
    assert fmean(scores.values()) >= 0.96, scores


@pytest.mark.parametrize("name", FOREIGN)
def test_a_page_is_known_in_any_script(name, request):
    if name == "unlisted language":
        limit = "a short page with no known web words is taken for a document, and keeps its menus"
        request.applymarker(pytest.mark.xfail(reason=limit, strict=True))
    assert purify.clean(FOREIGN[name]).kind == "page"


@pytest.mark.parametrize("name", sorted(CLEAN.keys() - {"korean", "arabic", "hindi"}))
def test_a_short_clean_text_is_a_document(name):
    assert purify.clean(CLEAN[name]).kind == "document"


def test_a_file_of_many_pages_keeps_every_article():
    joined = "".join(PAGES.values()) * 3
    result = purify.clean(unmarked(joined))
    wanted, given, got = (
        Counter(words(text)) for text in (reference(joined), unmarked(joined), result.text)
    )
    assert result.kind == "page"
    assert (got & wanted).total() >= 0.95 * wanted.total()
    assert (got - wanted).total() <= 0.2 * (given - wanted).total()


def test_the_shorter_of_two_pages_without_footers_keeps_its_article():
    places, kinds = "Harbour River Market School Farm Coast", "notes diary views pictures letters"
    menu = ["Home", "News", "Sport", "Log in", "Search"]
    menu += [f"{place} {kind}" for place in places.split() for kind in kinds.split()]
    articles = [list(filter(None, texts.prose(size, seed))) for seed, size in ((1, 6), (2, 30))]
    links = ["Share", "Contact us", "Privacy Policy"]
    pages = [texts.text_of([*menu, "The weir is mended", *one, *links]) for one in articles]
    kept = purify.clean("".join(pages)).text
    assert all(texts.text_of(one) in kept for one in articles)
    assert "Log in" not in kept


def test_pages_of_one_site_are_parted_where_its_last_lines_recur():
    menu = ["Home", "News", "Sport", "Log in", "Search", "Weather"]
    links = [
        f"{place} {kind}" for place in ("Harbour", "River", "Farm") for kind in "ABCDEFGHIJKLMNO"
    ]
    articles = [list(filter(None, texts.prose(size, seed))) for seed, size in ((1, 30), (2, 3))]
    joined = "".join(texts.text_of([*menu, *one, *links]) for one in articles)
    kept = purify.clean(joined, kind="page").text
    assert all(texts.text_of(one) in kept for one in articles)
    assert "Log in" not in kept


def test_a_book_among_pages_is_left_whole():
    pages, book = unmarked("".join(PAGES.values())) * 12, texts.WHOLE["play"]
    result = purify.clean(pages + book + pages)
    assert result.kind == "page"
    assert book in result.text


def test_a_scraped_novel_with_its_menus_is_a_document():
    menu = ["首页", "登录", "注册", "加入书签", "上一章", "返回目录", "下一章", "搜索"]
    marked = texts.novel(menu, han=True, paragraphs=40)
    assert purify.clean(unmarked(marked)).text == reference(marked)


def test_a_long_book_in_html_is_a_document():
    paragraphs = "".join(f"<p>{line}</p>" for line in texts.WHOLE["play"].split("\n") * 8 if line)
    result = purify.clean(f"<html><body>{paragraphs}</body></html>", html=True)
    assert (result.kind, result.deleted) == ("document", [])

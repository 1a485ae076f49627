import numpy as np
import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.adjustments import (
    drop_labelled_ads,
    favour_tables_under_content,
    keep_blocks_whole,
    keep_code_under_content,
    keep_one_copy_of_prose,
    keep_title,
)

PROSE = "The tide came in over the flats, and the birds moved up the shore ahead of it."


def kept(adjust, page, chances):
    """The numbers of the lines that stay."""
    page = read_page(page) if page.startswith("<") else Document(page)
    assert len(chances) == len(page.lines)
    adjust(page, adjusted := np.array(chances, np.float32))
    return (np.flatnonzero(adjusted < 0.5) + 1).tolist()


@pytest.mark.parametrize(
    "page",
    [
        "Menu\n| a | 1 |\n|---|---|\n| b | 2 |\n| c | 3 |\nTerms\n",
        "Menu\r\nab | 12\r\n---|---\r\ncd | 34\r\nef | 56\r\nTerms\r\n",
        "Menu\nab\t\t12\ncd\t\t34\nef\t\t56\ngh\t\t78\nTerms\t\tHelp\t\tJobs\n",
        "Menu\n- oats\n- rye\n  * spelt\n- wheat\nTerms\n",
        "Menu\n8. oats\n9. rye\n10. spelt\n11) wheat\nTerms\n",
        f"<p>Menu<table>{'<tr><td>oats<td>12' * 4}</table><p>Terms",
        f"<p>Menu<ul>{'<li><b>oats</b>' * 4}</ul><ul><li>Terms</ul>",
    ],
)
def test_a_table_or_a_list_goes_or_stays_as_one(page):
    assert kept(keep_blocks_whole, page, [0.9, 0.1, 0.8, 0.1, 0.7, 0.9]) == [2, 3, 4, 5]
    assert kept(keep_blocks_whole, page, [0.1, 0.9, 0.3, 0.9, 0.4, 0.1]) == [1, 6]


def test_a_list_with_blank_lines_is_one_and_tables_that_touch_are_two():
    assert kept(keep_blocks_whole, "- oats\n\n- rye\n\n- spelt\n", [0.9, 0, 0.3, 0, 0.9]) == [2, 4]
    table = "<table><thead><tr><td>oats<td>12<tbody><tr><td>rye<td>34</table>"
    assert kept(keep_blocks_whole, table * 2, [0.6, 0.1, 0.9, 0.9]) == [1, 2]


@pytest.mark.parametrize(
    "page",
    [
        "* [Home](/)\n* oats\n* [Shop](/shop)\n",
        "Home | Shop\nIt is a | b.\nTerms | Help\n",
        "<ul><li><a href=/>Home</a><li>oats<li><a href=/>Shop</a></ul>",
        "<ul><li>Ann<br>I agree.<li>Bo</ul>",
    ],
)
def test_menus_and_posts_are_not_lists_of_data(page):
    assert kept(keep_blocks_whole, page, [0.9, 0.1, 0.9]) == [2]


@pytest.mark.parametrize(
    "page",
    [
        f"# Site\n# Tides\nShare\n{PROSE}\n# Most read\n",
        f"<h1>Site</h1><h1><a href=/>Tides</a></h1><h2>Share</h2><p>{PROSE}<h1>Most read</h1>",
    ],
)
def test_the_title_above_the_content_stays(page):
    assert kept(keep_title, page, [0.9, 0.99, 0.9, 0.1, 0.9]) == [2, 4]
    assert kept(keep_title, page, [0.1, 0.99, 0.9, 0.1, 0.9]) == [1, 4]
    assert kept(keep_title, page, [0.9] * 5) == []


@pytest.mark.parametrize(
    "page",
    [
        f"{PROSE}\nResults\nPort | Metres\n---|---\nOslo | 4\nTerms\n",
        f"{PROSE}\nResults\nPort\tMetres\nBodø\t3\nOslo\t4\nTerms\n",
        f"<p>{PROSE}<h2>Results</h2><table>{'<tr><td>Oslo<td>4' * 3}</table><p>Terms",
    ],
)
def test_a_table_under_a_kept_paragraph_stays_unless_it_is_surely_junk(page):
    assert kept(favour_tables_under_content, page, [0.1] + [0.9] * 5) == [1, 2, 3, 4, 5]
    assert kept(favour_tables_under_content, page, [0.1] + [0.9999] * 5) == [1]
    assert kept(favour_tables_under_content, page, [0.9] * 6) == []


@pytest.mark.parametrize(
    "page",
    [
        f"{PROSE}\n[Home](/) | [Shop](/shop)\n---|---\n[Help](/help) | Jobs\n",
        f"<p>{PROSE}<table>{'<tr><td><a href=/>Shop</a><td>4' * 3}</table>",
    ],
)
def test_a_table_of_links_is_not_favoured(page):
    assert kept(favour_tables_under_content, page, [0.1] + [0.9] * 3) == [1]


def test_a_table_with_a_line_for_each_cell_stays_but_a_calendar_does_not():
    cells = "".join(f"Oslo\n{1990 + n}\n{n}.5%\n" for n in range(6))
    page = f"{PROSE}\nPort\nYear\nRise\n{cells}Terms\n"
    assert kept(favour_tables_under_content, page, [0.1] + [0.9] * 22) == list(range(1, 23))
    calendar = f"{PROSE}\nMay\n" + "".join(f"{day}\n" for day in range(1, 32))
    assert kept(favour_tables_under_content, calendar, [0.1] + [0.9] * 32) == [1]


def test_repeated_code_and_list_items_are_no_copies():
    for tag, expected in ("<p>", [1]), ("<pre>", [1, 2]), ("<ul><li>", [1, 2]):
        page = f"<div>{tag}{PROSE}</pre></div>" * 2 + "<p>Log in"
        assert kept(keep_one_copy_of_prose, page, [0.3, 0.4, 1]) == expected


def test_a_labelled_advertisement_goes_from_a_short_text():
    text = f"{PROSE}\r\nSponsored: boats for less\r\nAdvertisement rules change in May.\r\n"
    assert kept(drop_labelled_ads, text, [0.1] * 3) == [1, 3]


def test_an_underlined_title_keeps_its_line():
    assert kept(keep_title, f"Tides\n=====\n{PROSE}\n", [0.9, 0.9, 0.1]) == [1, 2, 3]


def test_a_listing_stays_if_the_line_above_it_does():
    page = f"<pre>menu</pre><p>{PROSE}<pre>open 2\nshut 1</pre><p>Share<pre>embed 3</pre>"
    assert kept(keep_code_under_content, page, [0.9, 0.1, 0.9, 0.9, 0.9, 0.9]) == [2, 3, 4]

"""A document loses its junk, for the right reason, and nothing else."""

import textwrap

import pytest

import purify
from tests.documents import texts
from tests.judge.texts import junk_of, unmarked


def cleaned(marked, **options):
    """The reasons given, once the lines that went are found to be the marked ones."""
    result = purify.clean(unmarked(marked), **options)
    assert [n for n in result.deleted if result.lines[n - 1].strip()] == junk_of(marked)
    assert result.kind == "document"
    assert list(result.reasons) == junk_of(marked)
    return set(result.reasons.values())


@pytest.mark.parametrize("feeds", [False, True])
@pytest.mark.parametrize("style", texts.MARGINS)
def test_page_numbers_and_running_lines_go(style, feeds):
    reasons = cleaned(texts.printed(*texts.MARGINS[style], feeds=feeds))
    assert reasons <= {"page number", "running header"}


@pytest.mark.parametrize("number", ["{}", "第 {} 页 共 12 页"])
def test_they_go_from_hard_wrapped_chinese(number):
    marked = texts.printed(lambda n: ["河道年报"], lambda n: [number.format(n)], han=True)
    assert cleaned(marked) == {"page number", "running header"}


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_make_no_difference(line_end):
    assert cleaned(texts.printed(*texts.MARGINS["words"]).replace("\n", line_end))


def test_a_title_stays_where_its_running_header_later_stands():
    marked = texts.printed(lambda n: ["Soundings" if n < 7 else "Sluices"], lambda n: [f"{n}"])
    for title in ("Soundings", "Sluices"):
        marked = marked.replace("!" + title, title, 1)
    assert cleaned(marked)


@pytest.mark.parametrize("style", texts.NOTICES)
def test_a_novel_loses_what_its_site_added(style):
    han, notices = texts.NOTICES[style]
    assert cleaned(texts.novel(notices, han)) == {"recurring notice"}


@pytest.mark.parametrize(
    "line", ["公众号更新了。", "电子书已经下载完毕。", "请记住本座的名字！", "加更！必须加更！"]
)
def test_a_scraped_story_may_use_a_sites_words(line):
    marked = texts.novel(texts.NOTICES["site"][1], han=True).replace("轰！", line, 1)
    assert cleaned(marked) == {"recurring notice"}


@pytest.mark.parametrize("line", ["第3章 夜渡", "三、夜渡", "天亮了。", "轰！"])
@pytest.mark.parametrize("plea", ["【第三更，求订阅，求推荐票！】", "（未完待续）"])
def test_a_heading_or_a_cry_stays_with_a_plea_glued_on(line, plea):
    marked = texts.novel(texts.NOTICES["begging"][1], han=True)
    assert cleaned(marked.replace("第3章 夜渡", line + plea))


@pytest.mark.parametrize("chapters", [[3], range(8)])
def test_a_wrapped_notice_goes_whole(chapters):
    notice = "小主，这个章节后面还有哦，请点击下一页继续阅读，后面更精彩，记得回来！"
    lines = []
    for n in range(8):
        lines += [f"第{n + 1}章 夜渡", "!请记住本站网址 www.shuwu.cc", ""]
        lines += texts.prose(12, n, han=True, width=30)
        lines += ["!" + line for line in textwrap.wrap(notice, 30) if n in chapters] + [""]
    assert cleaned(texts.text_of(lines))


def test_a_lone_chapter_loses_a_plain_notice():
    assert cleaned(texts.novel(texts.NOTICES["site"][1], True, chapters=1)) == {"site notice"}


@pytest.mark.parametrize("style", texts.LICENSED)
def test_what_stands_around_a_book_goes(style):
    assert cleaned(texts.LICENSED[style]) == {"site notice" if style == "menu" else "licence"}


@pytest.mark.parametrize("name", texts.WHOLE)
def test_what_merely_recurs_or_is_numbered_stays(name):
    assert cleaned(texts.WHOLE[name]) == set()


def test_code_is_no_evidence():
    marked = texts.printed(*texts.MARGINS["words"])
    assert cleaned(f"```\n{unmarked(marked)}```\n") == set()


def test_the_threshold_and_the_patterns_apply():
    text = unmarked(texts.printed(*texts.MARGINS["total"]))
    assert purify.clean(text, threshold=1).reasons == {}
    assert set(purify.clean(text, keep=["draft"]).reasons.values()) == {"page number"}
    assert set(purify.clean(text, drop=["/ 12"]).reasons.values()) == {"running header"}


@pytest.mark.parametrize("every", [1, 5])
def test_a_manuscripts_line_numbers_go(every):
    lines = []
    for number, line in enumerate(filter(None, texts.prose(30, width=80)), 1):
        lines += [f"!{number}", ""] * (number % every == 0) + [line, ""]
    assert cleaned(texts.text_of(lines)) == {"line number"}


def test_a_stamp_goes_from_the_middle_of_each_page():
    stamp = "!Downloaded from archive.example.org by Harbour College on 9 July 2023"
    pages = texts.printed(*texts.MARGINS["number"], feeds=True).split("\f")
    stamped = [[*rows[:12], stamp, *rows[12:]] for rows in (page.split("\n") for page in pages)]
    assert cleaned("\f".join(map("\n".join, stamped))) == {"page number", "running header"}


def test_headers_go_from_a_converters_markdown():
    lines = []
    for page in range(1, 7):
        lines += ["!" * (page > 1) + "**River Board** | Survey of 2021", "", *texts.prose(7, page)]
        lines += [f"!Page | **{page}**", "", "-----", ""]
    assert cleaned(texts.text_of(lines)) == {"page number", "running header"}


def test_headers_go_from_records_that_are_each_a_page():
    pages = texts.printed(*texts.MARGINS["words"], feeds=True).replace("!\f", "\f!").split("\f")
    results = purify.clean_many(map(unmarked, pages))
    assert [list(result.reasons) for result in results] == list(map(junk_of, pages))


@pytest.mark.parametrize("heading", ["{}", "Question {}", "Sonnet {}"])
def test_numbered_records_keep_the_lines_that_they_share(heading):
    records = [
        texts.text_of([heading.format(n), "Read the passage below", *texts.prose(4, n), "Discuss"])
        for n in range(1, 9)
    ]
    assert [result.text for result in purify.clean_many(records)] == records


def test_a_title_that_recurs_on_slides_keeps_its_first_copy():
    titles = ["Soundings"] * 4 + ["Sluices"] * 3 + ["Costs"] * 3
    slides = ["The weir in spring\nTo the river board\n1 / 12\n"]
    slides += ["Outline\nSoundings\nSluices\nCosts\n2 / 12\n"]
    for number, title in enumerate(titles, 3):
        slides.append(texts.text_of([title, *texts.prose(1, number, width=40), f"{number} / 12"]))
    result = purify.clean("\f".join(slides))
    assert " / 12" not in result.text
    assert all(result.text.count(title) >= 2 for title in titles)


@pytest.mark.parametrize("end", ["。", "…", "……", "！", "。”"])
def test_a_paragraph_stays_however_an_ad_is_glued_to_it(end):
    ad = "[书屋 www.shuwu.cc]百度搜索“书屋小说网”手机阅读：m.shuwu.cc"
    marked = texts.novel(texts.NOTICES["site"][1], han=True)
    assert cleaned(marked.replace("轰！", f"天亮了{end}{ad}", 2)) == {"recurring notice"}


@pytest.mark.parametrize("style", texts.POSTS)
def test_a_copied_post_loses_its_head_and_its_foot(style):
    assert cleaned(texts.POSTS[style]) == {"site notice"}


@pytest.mark.parametrize("name", texts.LIKE_POSTS)
def test_a_text_that_only_ends_like_a_post_stays(name):
    assert cleaned(texts.text_of(texts.LIKE_POSTS[name])) == set()


def test_a_plea_does_not_take_the_notes_below_it():
    above = texts.text_of(texts.prose(3))
    notes = "Ingredients\n225 g butter\n225 g caster sugar\n4 eggs\nNotes\nKeeps for three days\n"
    plea = "If you liked this recipe, please share it and follow me on Instagram!\n"
    assert purify.clean(above + plea + notes).text.endswith(notes)


def test_a_short_appeal_keeps_its_telephone_and_its_reward():
    facts = "见到请联系陈先生，电话13900002222（微信同号）\n找到的人酬谢两百元\n"
    plea = "请大家转发到朋友圈，让更多人看到！\n"
    assert facts in purify.clean(texts.text_of(texts.prose(3, han=True)) + facts + plea).text


def test_a_short_speech_stays_with_a_notice_glued_on():
    line = "“走吧。”看书领红包，关注公众号，看书抽最高888现金红包！\n"
    assert line in purify.clean(texts.text_of(texts.prose(14, han=True)) + line).text


def test_an_image_goes_only_from_amid_a_foot():
    kept = texts.text_of([*texts.prose(12, han=True), "![](https://example.org/boat.png)"])
    foot = "长按二维码，关注本公众号\n![](https://example.org/code.png)\n"
    assert purify.clean(kept + foot).text == kept

"""What the shipped model must get right, on pages written for the purpose. `!` marks junk."""

# A paragraph is a line.
# ruff: noqa: E501

import pytest

import purify
from tests.judge.texts import junk_of, unmarked

PAGES = {
    "japanese": """!トップ
!ニュース
!スポーツ
!天気
!ログイン
山あいの図書館、移動車で本を届ける
県北部の町立図書館は今月から、山あいの集落を回る移動図書館の運行を始めた。車には約八百冊を積み、週に二回、十二か所に停車する。
館長によると、路線バスの減便で図書館に通えない高齢者が増えていたという。利用者からは「選ぶ楽しみが戻った」との声が上がっている。
町は来年度、小学校にも立ち寄るよう経路を見直す方針だ。
!関連記事
!駅前の書店が五十年の歴史に幕
!読書週間、各地で催し
!会社概要
!利用規約
!Copyright © 2024 北山新報 All Rights Reserved.
""",
    "korean": """!홈
!정치
!사회
!문화
!로그인
산골 마을 찾아가는 이동도서관
군립도서관이 이달부터 산골 마을을 도는 이동도서관 운행을 시작했다. 차량에는 책 팔백여 권이 실리며 일주일에 두 번 열두 곳에 정차한다.
도서관 측은 버스 노선이 줄면서 도서관을 찾기 어려운 노인이 늘었다고 설명했다. 주민들은 책을 고르는 즐거움이 돌아왔다며 반겼다.
군은 내년부터 이동도서관이 초등학교에도 들르도록 노선을 조정할 계획이라고 밝혔다.
!많이 본 뉴스
!역 앞 서점, 오십 년 만에 문 닫아
!회사소개
!이용약관
!저작권자 © 북산일보 무단전재 및 재배포 금지
""",
    "arabic": """!الرئيسية
!أخبار
!رياضة
!تسجيل الدخول
بدأت مكتبة البلدة هذا الشهر تسيير حافلة تحمل الكتب إلى القرى الجبلية، وتتوقف مرتين في الأسبوع في اثنتي عشرة محطة.
وقال مدير المكتبة إن كثيرا من كبار السن لم يعودوا قادرين على الوصول إليها بعد تقليص رحلات النقل العام.
وتعتزم البلدية تعديل مسار الحافلة في العام المقبل لكي تمر بالمدارس الابتدائية أيضا.
!الأكثر قراءة
!من نحن
!جميع الحقوق محفوظة © 2024
""",
    "markdown": """!* [Home](/)
!* [Rivers](/rivers)
!* [Sign in](/in)
# Flow at the weir
The gauge at the weir is read every morning, and the readings for the spring are given below.
| Day | Flow |
| --- | --- |
"""
    + "".join(f"| {day} | {day * 37 % 101}.5 |\n" for day in range(1, 60))
    + "![Privacy](/privacy) [Terms](/terms)\n!© 2024 River Watch\n",
}
MENU = (
    "<nav><ul><li><a href=/>Home</a><li><a href=/a>Boards</a><li><a href=/b>Log in</a></ul></nav>"
)
POSTS = [
    "My starter smells of vinegar after a week in the fridge. Is it spoiled, or only hungry?",
    "Only hungry. Pour off the grey liquid, feed it twice a day, and it will be back by Sunday.",
    "Mine did the same last winter, and a spoon of rye flour woke it up faster than white did.",
    "Thanks both, it doubled overnight after two feeds. I will keep it on the counter from now on.",
]
STORY = [
    "The town library has begun to send a van of books to the hill villages twice a week.",
    "Its director said that fewer buses had left many older readers unable to reach the town.",
    "The van carries eight hundred books, and will also call at two schools from next year.",
]
ARTICLE = "<h1>Books go to the hills</h1>" + "".join(f"<p>{line}" for line in STORY)
THREAD = "".join(
    f"<div class={{0}}><div class=by><a href=/u>baker{n}</a><p>{n + 2} March 2024, 10:1{n}</div>"
    f"<div class=text><p>{post}</div><a href=/r>Reply</a></div>"
    for n, post in enumerate(POSTS)
)


def kept(html):
    return purify.clean(MENU + html, html=True, kind="page").text.splitlines()


@pytest.mark.parametrize("name", ["korean", "arabic"])
def test_a_small_page_in_another_script_keeps_its_article_and_loses_its_footer(name):
    junk = junk_of(PAGES[name])
    assert {junk[-1]} < set(purify.clean(unmarked(PAGES[name])).deleted) <= set(junk)


@pytest.mark.parametrize("name", ["japanese", "markdown"])
def test_a_page_of_text_loses_its_junk_and_nothing_else(name):
    assert purify.clean(unmarked(PAGES[name]), kind="page").deleted == junk_of(PAGES[name])


def test_posts_are_content_with_no_article_above_them_and_junk_under_one():
    assert kept("<h1>Sour starter</h1>" + THREAD.format("post")) == ["Sour starter", *POSTS]
    comments = f"<section class=comments><h3>4 comments</h3>{THREAD.format('comment')}</section>"
    assert kept(f"<article>{ARTICLE}</article>{comments}") == ["Books go to the hills", *STORY]


def test_a_long_dialog_goes_and_the_short_article_under_it_stays():
    notice = "".join(
        f"<p>Cookies of the {kind} kind help us and our partners to learn how this site is used."
        " You may refuse them here, or change your mind later in the settings."
        for kind in ("first", "second", "third", "fourth")
    )
    dialog = f"<div role=dialog><h2>Cookies</h2>{notice}<button>Agree</button></div>"
    article = f"<main><h1>Books go to the hills</h1><p>{STORY[0]}</main>"
    assert kept(dialog + article) == ["Books go to the hills", STORY[0]]


def test_endnotes_stay():
    notes = ["Library accounts, 2023, p. 7.", "Counted in May."]
    listed = "".join(f"<li role=doc-endnote>{note}" for note in notes)
    page = f"<article>{ARTICLE}<section role=doc-endnotes><ol>{listed}</ol></section></article>"
    assert kept(page)[-2:] == [f"{n}. {note}" for n, note in enumerate(notes, 1)]

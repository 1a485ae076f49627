"""Documents made up for these tests. A line that starts with ! is junk, as in tests/judge/texts."""

# ruff: noqa: E501, SIM905

import textwrap
from itertools import count
from random import Random

_WHO = "the pilot,her brother,an old clerk,the miller,our neighbour,a tired porter,the widow,his cousin".split(
    ","
)
_DID = "carried,mended,counted,painted,forgot,measured,borrowed,unpacked".split(",")
_WHAT = "the nets,two lanterns,a heavy ledger,the garden gate,some apples,the narrow boat,her coat".split(
    ","
)
_WHEN = "before dawn,in the rain,after the fair,behind the chapel,without a word,by the weir,all winter".split(
    ","
)
_HAN = [part.split() for part in (
    "老船夫 小师妹 掌柜的 那书生 陈家二郎 守门人 少年", "慢慢 忽然 悄悄 又 终于 连忙",
    "推开了 放下了 望着 收起了 擦亮了 抱起", "那扇木门 手里的灯 远处的山 一把旧剑 半坛老酒 桌上的信",
)]  # fmt: skip


def sentence(random, han=False):
    if han:
        return "，".join("".join(map(random.choice, _HAN)) for _ in range(2)) + "。"
    first, second = (" ".join(map(random.choice, (_WHO, _DID, _WHAT, _WHEN))) for _ in range(2))
    return f"{first.capitalize()}, and {second}."


def prose(paragraphs, seed=0, han=False, width=0):
    """Its lines, with a blank one after each paragraph."""
    random, lines = Random(seed), []
    for _ in range(paragraphs):
        text = ("" if han else " ").join(sentence(random, han) for _ in range(random.randint(1, 5)))
        lines += [*(textwrap.wrap(text, width) if width else [text]), ""]
    return lines


def text_of(lines):
    return "".join(line + "\n" for line in lines)


def printed(head, foot, pages=12, feeds=False, han=False):
    """`head` and `foot` give a page's lines for its number. The first page has a title instead."""
    body, lines = prose(12 * pages, han=han, width=32 if han else 72), []
    for page in range(1, pages + 1):
        top = [part for line in head(page) for part in ("!" + line, "")]
        top = top if page > 1 else ["A Study of the Weir", ""]
        own = [*top, *filter(None, body[40 * (page - 1) : 40 * page])]
        if feeds and page > 1:
            own[0] = "!\f" + own[0][1:] if own[0][0] == "!" else "\f" + own[0]
        lines += [*own, "", *(part for line in foot(page) for part in ("!" + line, ""))]
    return text_of(lines)


def _nothing(page):
    return []


_ROMAN = "i ii iii iv v vi vii viii ix x xi xii".split()
_PARTS = ["Soundings"] * 5 + ["The Sluices"] * 8
MARGINS = {
    "number": (_nothing, lambda n: [f"{n}"]),
    "dashes": (_nothing, lambda n: [f"- {n} -"]),
    "roman": (_nothing, lambda n: [_ROMAN[n - 1]]),
    "total": (lambda n: ["Weir Survey, second draft"], lambda n: [f"{n} / 12"]),
    "words": (lambda n: ["River Board"], lambda n: ["For members only", f"Page {n} of 12"]),
    "sides": (lambda n: [f"{_PARTS[n - 1]} and Gauges {n}" if n % 2 else f"{n} A History of the Weir"], _nothing),
    "chapters": (lambda n: [f"Part {1 + (n > 4)}: {_PARTS[n]}", f"{n}"], _nothing),
    "layout": (lambda n: [f"Weir Survey {' ' * 40} {n}"], _nothing),
    "markdown": (lambda n: ["**Weir Survey, second draft**"], lambda n: [f"_{n}_"]),
    "sections": (lambda n: [f"{1 + n // 7}.{n} ABOUT {_WHAT[n % 7].upper()} {' ' * 20} A HISTORY OF THE WEIR"], lambda n: [f"{n}"]),
    "unnumbered": (lambda n: ["Weir Survey, second draft"], _nothing),
}  # fmt: skip

NOTICES = {
    "address": (True, ["www.shuwu.example.com"]),
    "site": (True, ["请记住本书首发域名：shuwu.cc。手机版阅读网址：m.shuwu.cc"]),
    "disguised": (True, ["最新章节尽在 ｗｗｗ．ｓｈｕｗｕ．ｃｏｍ"]),
    "links": (True, ["(本章完)", "上一章", "目录", "下一章"]),
    "begging": (True, ["PS：第{n}更送到，求月票，求推荐票！"]),
    "app": (True, ["【推荐下，这个追书软件真的好用，这里下载，大家快去试试吧。】"]),
    "styled": (True, ["𝕨𝕨𝕨.𝕤𝕙𝕦𝕨𝕦.𝕔𝕠𝕞", "ⓦⓦⓦ.ⓢⓗⓤ.ⓒⓞⓜ"]),
    "remnants": (True, ["(第1/3页)", "showAd(2,0);", "&nbsp;&nbsp;", "本章未完，请点击下一页继续阅读"]),
    "spelled out": (True, ["书~屋 w~w~w.s~h~u~w~u.c~o~m", "(shuwu。com)"]),
    "vague": (True, ["每晚八点准时更新，不见不散"]),
    "other books": (True, ["推荐阅读：剑起{n}州、长街灯下、山雨欲来、故人归"]),
    "with the chapter": (True, ["你正在阅读第{n}章，如有错误请联系我们改正！"]),
    "english": (False, ["Read the latest chapters at storyshelf.example.com", "Previous Chapter | Next Chapter"]),
    "broken up": (False, ["This text was taken from sto/rysh/elf[.]com"]),
    "look-alikes": (False, ["Updated from stоrуshеlf.cоm"]),
    "arrows": (True, ["&larr; &rarr;", "请记住本站网址 www.shuwu.cc"]),
    "patron": (False, ["If you enjoy this translation, please support us on Patreon for advance chapters!"]),
}  # fmt: skip


def novel(notices, han, chapters=8, paragraphs=12):
    """What recurs in the story itself must stay: cries, a closing formula and a game's messages."""
    lines = []
    for n in range(1, chapters + 1):
        own = [
            "轰！",
            "“住手！”",
            "【叮，恭喜宿主，请点击领取今天的红包】",
            "【任务完成，奖励已发放，请点击领取】",
            "【商城已更新，欢迎选购】",
            "月票又涨价了。",
            "欲知后事如何，且听下回分解。",
        ]
        own = own if han else ["Boom!", '"Please, read it to me."', "And so the day ended."]
        lines += [f"第{n}章 夜渡" if han else f"Chapter {n}", *prose(paragraphs, n, han), *own]
        lines += ["!" + line.format(n=n) for line in notices]
    return text_of(lines)


TERMS = [
    "This electronic work is distributed free of charge, without warranty of any kind. You may",
    "redistribute it under the terms of this agreement, provided that the licence and the trademark",
    "stay with each copy. We disclaim all liability for damages, as far as applicable law allows.",
]
_STORY = prose(40, width=72)
LICENSED = {
    "marked": text_of([*_STORY, "!*** END OF THIS EBOOK ***", "", *("!" + line for line in TERMS * 9), "!Write to us."]),
    "head": text_of(["The Weir", "", "!Copyright © 2019 Ann Marsh", "", "!All rights reserved. No part of this book may be reproduced in any form", "!without the written permission of the publisher.", "", *_STORY]),
    "foot": text_of([*_STORY, "!This story is licensed under a Creative Commons licence."]),
    "menu": text_of(["!Home | Stories | About | Log in", *prose(150, width=72), "!Privacy Policy | Terms of Use | Contact"]),
}  # fmt: skip


def _numbered(heading, body, entries=12):
    return text_of(line for n in range(1, entries + 1) for line in (heading(n), "", *body(n), ""))


def _verse(n, lines=14):
    random = Random(n)
    return [sentence(random).partition(",")[0] + ",."[row % 2] for row in range(lines)]


_SERIAL = count(1)
WHOLE = {
    "sections": _numbered(str, lambda n: prose(6, n, width=72)),
    "chapters": _numbered("Chapter {}".format, lambda n: prose(6, n, width=72)),
    "chinese chapters": _numbered("第{}章".format, lambda n: prose(12, n, han=True, width=30)),
    "sonnets": _numbered(lambda n: _ROMAN[n - 1].upper(), _verse),
    "hymn": _numbered(str, lambda n: [*_verse(n, 8), "", "Sing, all you rivers, sing"]),
    "diary": _numbered("Harwich, March {}, 1904.".format, lambda n: prose(6, n, width=72)),
    "quiz": _numbered("Question {}".format, lambda n: [*prose(4, n), "Explain your answer"]),
    "subtitles": _numbered(str, lambda n: [f"00:{n % 60:02}:01,000 --> 00:{n % 60:02}:04,000", *_verse(n, 1)], 200),
    "play": _numbered(lambda n: ("GUARD.", "READER.", "PAGE.")[n % 3], lambda n: ["Who's there?", *_verse(n, 2)], 90),
    "contents": text_of(f"{_WHAT[n % 7].title()} . . . . . . . . {n}" for n in range(1, 80)),
    "cells": text_of(cell for n in range(1, 200) for cell in (f"{n}", "Home", "yes", "")),
    "training log": _numbered("Epoch {}/12".format, lambda n: ["-" * 10, *(f"the loss on batch {next(_SERIAL)} fell again by a little" for _ in range(40))]),
    "crawl log": _numbered("Fetching page {}".format, lambda n: [f"Saved https://www.example.com/story/{n}/{m}" for m in range(30)]),
    "install log": text_of(line for n in range(200) for line in (f"Get:{n + 1} http://mirror.example.org/pool libweir{n} [{n} kB]", "Reading package lists... Done")),
    "terminal": text_of(["Debugger 9.1", "Copyright (C) 2020 Weir Labs. All rights reserved.", *(f"(db) x/4 0x{n * 977:x}" for n in range(30))]),
    "contract": text_of([*TERMS, "", "All rights reserved by the owner remain with the owner.", ""] * 6),
    "appendix": text_of([*_STORY, "Appendix B: Licence", "", *TERMS * 20]),
    "readme": text_of(["# Weir", "", *_STORY, "## License", "", "Weir is released under the MIT licence, without warranty."]),
    "sources": text_of(line for n in range(9) for line in (*prose(3, n), f"https://archive{'abcdefghi'[n]}.example.org", *(["https://example.org/maps"] * (n % 3 == 0)))),
    "glued notice": text_of(line for n in range(8) for line in (*prose(8, n, han=True), sentence(Random(n), True) + "请记住本站网址 www.shuwu.com")),
    "letters": _numbered(str, lambda n: ["My dear Theodore", *prose(5 + n * 5 % 7, n, width=72), "Your loving brother"]),
    "letters, a page each": _numbered(lambda n: "\fDear Theodore,", lambda n: [*prose(6, n, width=72), "Yours ever,"]),
    "sign-offs": _numbered(str, lambda n: [*prose(7, n, width=72), "Yours faithfully, the Editor"]),
    "comic script": _numbered("PAGE {}".format, lambda n: [f"Panel {m + 1}. {line}" for m, line in enumerate(filter(None, prose(4, n)))]),
    "footnote marks": _numbered(str, lambda n: textwrap.wrap(" ".join(prose(8, n)).partition(" ")[2].lower()[: 1300 + 72 * (n % 3)].rpartition(" ")[0], 90)),
    "thread": _numbered("{}/12".format, lambda n: prose(2, n)),
    "signatures": _numbered("Subject: Report {}".format, lambda n: [*prose(4 + n % 5, n, width=72), "Ann Marsh", "www.harbour.example.org"]),
    "changelog": _numbered("2015-01-{}  Ann Marsh  <a8m@weir.example.net>".format, lambda n: prose(4, n, width=72)),
    "exam": _numbered("Question {} of 12".format, lambda n: [*prose(6, n, width=72), "Choose one answer"]),
    "entries with sources": _numbered("Note {}".format, lambda n: [*prose(6, n), f"Source: https://www.example.org/archive/{n}"]),
    "underlined licence": text_of([*_STORY, "License", "~~~~~~~", "", "Weir is licensed under the Apache License."]),
    "essay": text_of([*_STORY, "Today the novel is in the public domain, and anyone may print it."]),
    "cv": text_of("Ines Varga|Cartographer|Contact|ines@example.org|LinkedIn|About me|I draw charts of rivers, and have led two surveys.|Experience|River Board|2016 - 2023|Redrew the tide tables|Education|BSc Geography|Skills|Surveying|Lettering|Interests|Travel|Sports".split("|")),
    "slides": text_of("Spring Review|Products|Two new charts|Search is faster|Services|Fewer complaints|Pricing|No change this year|Community|An open day in May|Newsletter|Four issues|Questions?|Contact us".split("|")),
    "word list": text_of(sorted({*" ".join(_STORY).upper().replace(",", "").replace(".", "").split(), "HOME", "MENU", "NEWS", "SEARCH", "SHOP", "YOUTUBE"})),
    "japanese": text_of(f"{who}は{what}を見て、しばらく黙っていた。" for who in "父 母 船頭 先生 妹 旅人".split() for what in "海 空 手紙 古い橋 灯".split()),
}  # fmt: skip

SCRIPTED_PAGE = "<div id=app></div><script>document.write('The story.')</script>"

_TITLES = ["渡口的早晨", "怎样修一条木船", "潮水表应该怎么看？", "老船夫的三个故事"]
POSTS = {
    "feed": text_of(["!戳上面的蓝字，关注我们吧", "修船记", *prose(12, han=True), "作者：陈舟", "!往期好文", *("!" + title for title in _TITLES), "!喜欢的话，点个在看吧"]),
    "markdown": text_of(["# 修船记", "", *prose(12, han=True), "## 参考资料", "", "- [木船图说](https://example.org/1)", "", "!**推荐阅读**", "", *(f"!- [{title}](https://example.org/s)" for title in _TITLES), "", "!长按二维码，关注本公众号"]),
    "advertisement": text_of(["修船记", *prose(12, han=True), "!觉得有用，就点个在看吧", "!木工训练营开始报名，原价499元，现在只要99元。", "!名额有限，扫描下方二维码即可加入", *prose(1, 3, han=True)[:1], "!本文为原创内容，转载请在后台联系授权。"]),
    "newsletter": text_of(["Mending the weir", "", *prose(12), "!Thanks for reading! Subscribe for free to get each new post.", "!Share this post"]),
}  # fmt: skip

_ARTICLE = prose(12, han=True)
LIKE_POSTS = {
    "reading and exercises": [*_ARTICLE, "推荐阅读", "《木船图说》第九章", "《潮汐》", "思考题", "1. 船为什么不会沉？", "2. 请画出一张潮水表"],
    "thanks": [*_ARTICLE, "致谢", "感谢我的导师，您的支持是我坚持下去的最大动力。", "感谢各位老师阅读本文，欢迎批评指正。", "谢谢大家！"],
    "steps": [*_ARTICLE, "扫描包装盒上的二维码，下载App", "注册并登录账号", "点击右上角加号，添加设备", "点击设备卡片，选择分享给家人"],
    "verse": [*_ARTICLE, "枣树", "你不必记得我", "请把叶子分享给风", "看一看", "再看一看"],
    "about pleas": [*_ARTICLE[:6], "点个在看，你最好看！", "这种写法读者已经麻木了。", "关注公众号，回复“模板”领取资料", *_ARTICLE[6:], "好一些的写法是：", "星标我们，别让算法替你做决定。"],
    "a book list": [*_ARTICLE, "往期精彩推荐", "《城南旧事》林海音", "《昆虫记》法布尔", "《海底两万里》凡尔纳", "《边城》沈从文"],
    "examples": [*_ARTICLE, "常见的骗局有这几种说法：", "扫码关注公众号，免费领取礼品", "转发朋友圈，即可参与抽奖"],
    "numbered examples": [*_ARTICLE, "1. 关注公众号，后台回复“船票”领取资料", "2. 觉得有用，点个在看", "3. 点击阅读原文，查看详情"],
    "an underlined title": ["COPYRIGHT NOTICE, DISCLAIMER, and LICENSE", "=" * 41, "", "Library License version 2", "-" * 25, "", " * Copyright (c) 1995-2019 The Authors.", " * Copyright (c) 2018-2019 The Authors.", "", *prose(12)],
    "a plea on the way": [*_ARTICLE[:12], "点击下方卡片，关注我们", *_ARTICLE[12:]],
}  # fmt: skip

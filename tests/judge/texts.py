"""Documents written for these tests. In DIRTY, a line that starts with ! is junk."""

# ruff: noqa: E501

from purify.pipelines.core.lines import split_lines

CLEAN = {
    "sentence": "The ferry leaves at a quarter past six.",
    "note": "Feed the cat twice a day.\nThe spare key is with Mrs. Dunn.\nHome on Sunday.\n",
    "poem": (
        "Low Tide\n\nThe boats lie tilted in the mud\nThe gulls walk out to sea\n"
        "And all the ropes hang green and slack\nAlong the empty quay\n\nI wait\nThe water waits\n"
    ),
    "chat": "Nora: did the parcel come?\nIvan: not yet\nNora: I'll ring them\nIvan: thanks\n",
    "questions": (
        "Q: When do you open?\nA: At nine, except on Sundays.\nQ: How do I book a table?\n"
        "A: Email us at help@example.com.\n"
    ),
    "refrain": "The river runs down to the sea\nAnd it will not wait for me\n\n" * 4,
    "letter": "Dear Mr. Hale,\n\nThe roof is finished, and the bill is enclosed.\n\nYours,\nEd Moss\n",
    "readme": (
        "# Sprocket\n\nA small queue for background jobs.\n\n## Install\n\n```\npip install sprocket\n"
        "```\n\n## Features\n\n- Retries\n- Priorities\n\n## License\n\nMIT\n"
    ),
    "table": "| Planet | Moons |\n|---|---|\n| Earth | 1 |\n| Mars | 2 |\n",
    "csv": "page,visits\nHome,120\nLogin,80\nPrivacy Policy,3\n",
    "log": (
        "2021-07-01 09:00:01 INFO started\n2021-07-01 09:00:02 ERROR login failed\n"
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: home\n'
    ),
    "yaml": "# Copyright 2020 Acme. All rights reserved.\nmenu:\n  - Home\n  - Login\n\n\nport: 80\n",
    "python": (
        '"""Menu.\n\n\nHome | About | Contact\nAll rights reserved.\n"""\nimport os\n\n\n'
        "def main():\n    return os.name\n"
    ),
    "c": "/* Copyright 2020 Acme.\n   All rights reserved. */\n#include <stdio.h>\n\n\nint main(void) {\n  return 0;\n}\n",
    "chinese": "雨停了，街上的人渐渐多起来。\n她收起伞，慢慢往车站走。\n\n“等等我！”弟弟在后面喊。\n",
    "chinese poem": "山行晚\n松风吹石径\n落日满前村\n独坐无人问\n溪声到院门\n",
    "korean": "홈\n로그인\n오늘은 비가 옵니다.\n",
    "arabic": "الرئيسية\nاتصل بنا\nوصل القطار متأخرا.\n",
    "hindi": "होम\nआज मौसम अच्छा है।\n",
}

# A head, and what is repeated after it.
ENTRIES = {
    "hearing": ("", "Q. Did you sign page {n} of the ledger?\nA. I do not remember doing so.\n"),
    "song": ("", "And {n} green boats went out to sea\nRow, my brothers, row for me\n\n"),
    "table": ("# Rainfall\n\n| Day | Rain | Note |\n|---|---|---|\n", "| {n} | {m} | dry |\n"),
    "survey": (
        "",
        "{n}. The staff at desk {m} answered my questions well.\nStrongly agree\n"
        "Neither agree nor disagree\nStrongly disagree\n\n",
    ),
    "manual": ("# Calls\n\n", "## call_{n}\n\nReturns the value of setting {m}.\n\n"),
    "chinese": ("", "问：你在第{n}页上签过字吗？\n答：时间太久，我已经记不清楚了。\n"),
}

DIRTY = {
    "english": (
        "!Home | World | Culture | Log in\n"
        "The harbour will be dredged this winter for the first time in thirty years.\n"
        "!Advertisement: Save 40% on garden furniture, this weekend only!\n"
        "Fishermen say that larger boats can then land their catch in town.\n"
        "!© 2022 Coast Courier. All rights reserved.\n"
    ),
    "chinese": (
        "!首页 | 国内 | 国际 | 注册\n今年冬天，港口将进行三十年来的首次疏浚。\n"
        "!广告：全场家具四折起，点击抢购！\n渔民们说，届时大船就能在镇上卸货了。\n"
        "!版权所有 © 2022 海岸日报\n"
    ),
    "markdown": (
        "![Home](/) [Guides](/guides) [Pricing](/pricing) [Sign in](/in)\n# Sourdough\n"
        "A starter is flour and water in which wild yeast has settled. Feed it every day.\n"
        "!Subscribe to our newsletter for more recipes!\n"
    ),
}


def unmarked(text):
    return "".join(line.removeprefix("!") for line in split_lines(text))


def junk_of(text):
    return [n for n, line in enumerate(split_lines(text), 1) if line.startswith("!")]

"""A quick look for glued ads in what a run has kept, so that its summary can suggest `--trim`."""

import re
from itertools import islice

from purify.pipelines.core.merge import Purified
from purify.pipelines.judges.trimming.story import is_story

_LEAST_CHARACTERS, _MOST_CHARACTERS, _MOST_LINES = 500, 1 << 17, 10
_SIGNS = (
    "www",
    ".com",
    "章节",
    "本站",
    "小说网",
    "手机",
    "书屋",
    "://",
    "小說",
    "ｗ",
    "ш",
    "𝐨",
    "𝒐",
    "𝓸",
    "𝘰",
)
"""Every run pays for this look, so it takes only the commonest ads, by plain searches."""
_SENTENCE = re.compile(r"[。！？…]|[.!?”] ")


def holds_ads(purified: Purified) -> bool:
    document = purified.document
    if purified.verdict.kind == "page" or document.markup or purified.verdict.cuts:
        return False
    text = next(iter(purified.chunks()), "")[:_MOST_CHARACTERS]
    if len(text) < _LEAST_CHARACTERS:
        return False
    signs = [sign for sign in _SIGNS if sign in text]
    if not (signs and is_story(text)):
        return False
    from purify.pipelines.core.cuts import by_line, without
    from purify.pipelines.judges.trimming.ads import find_ads

    lines = filter(_SENTENCE.search, text.split(document.line_end))
    some = list(islice((line for line in lines if any(map(line.count, signs))), _MOST_LINES))
    cuts = by_line(find_ads(some, in_story=True))
    return any(without(some[number - 1], own).strip() for number, own in cuts.items())

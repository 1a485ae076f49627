"""A quick look for glued ads in what a run has kept, so that its summary can suggest `--trim`.

Every run pays for it, so only a few likely lines of a story are examined.
"""

from itertools import islice

from purify.pipelines.core.cuts import by_line, without
from purify.pipelines.core.merge import Purified
from purify.pipelines.judges.trimming.story import is_story

_LEAST_CHARACTERS, _MOST_CHARACTERS, _MOST_LINES = 2000, 1 << 16, 12
_SIGNS = ("www", ".com", "ovel", "章节", "本站", "小说", "小說", "ｗ")
_ENDINGS = tuple("。！？…”」』：；，—")


def holds_ads(purified: Purified) -> bool:
    document, verdict = purified.document, purified.verdict
    if verdict.kind == "page" or verdict.cuts or document.markup:
        return False
    if document.is_one_chunk and len(document.text) < _LEAST_CHARACTERS:
        return False
    text = next(iter(purified.chunks()), "")[:_MOST_CHARACTERS]
    signs = [sign for sign in _SIGNS if sign in text]
    if not ((signs or "。" in text) and is_story(text)):
        return False

    def is_likely(line: str) -> bool:
        trails = "。" in line and not line.rstrip().endswith(_ENDINGS)
        return trails or any(sign in line for sign in signs)

    if not (some := list(islice(filter(is_likely, text.split(document.line_end)), _MOST_LINES))):
        return False
    from purify.pipelines.judges.trimming.ads import find_ads

    cuts = by_line(find_ads(some, in_story=True))
    return any(without(some[number - 1], own).strip() for number, own in cuts.items())

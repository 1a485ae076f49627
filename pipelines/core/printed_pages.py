"""Tells records that may be the pages of one print, as PDF loaders give them.

They are judged together, so whatever batches records keeps them in one batch.
"""

import re
from collections.abc import Iterable

MOST_RUN_BYTES = 1 << 20
"""A batch ends at this size, even amid such records."""
LONGEST_PAGE = 1 << 17
"""A record of more bytes is no page."""
PAGE_CHARS = range(300, 15_000)
_NUMBER = re.compile(r"(?<![\dA-Za-z.:])\d{1,4}(?![\dA-Za-z:])")
_MARGIN_CHARS = 120


def margin_numbers(text: object) -> set[int]:
    if not (isinstance(text, str) and len(text) in PAGE_CHARS):
        return set()
    return set(map(int, _NUMBER.findall(f"{text[:_MARGIN_CHARS]} {text[-_MARGIN_CHARS:]}")))


def is_next_page(before: object, text: object) -> bool:
    """Whether a number in the margins rises by one between two texts."""
    numbers = margin_numbers(before)
    return bool(numbers) and any(number - 1 in numbers for number in margin_numbers(text))


def pages_at_end(texts: Iterable[object], size: int) -> int:
    """How many records at the end of a batch of `size` bytes must wait for the next batch.

    They may be the first pages of a print. `texts` are those of its records, the last one first.
    """
    count, after = 0, None
    for text in texts if size < MOST_RUN_BYTES else ():
        if not (is_next_page(text, after) if count else margin_numbers(text)):
            break
        count, after = count + 1, text
    return count

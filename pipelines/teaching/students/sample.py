"""Draws the documents that a student is taught on."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from random import Random

from purify.pipelines.core.document import Document
from purify.pipelines.core.outcome import Failure
from purify.pipelines.pieces import CorpusOptions, Piece, read_documents

_HELD_BYTES = 128 << 20
_EXCERPT_LINES, _EXCERPT_CHARS = 300, 30_000

Sample = tuple[list[Document], list[Failure]]


def draw(pieces: Iterable[Piece], options: CorpusOptions, size: int) -> Sample:
    """Distinct documents from the whole corpus, in random order, and those that could not be read.

    Pieces are drawn first, so that little of a large corpus is parsed. The same corpus gives the
    same sample, and so the verdicts of an earlier run are reused.
    """
    random, held, held_bytes = Random(0), list[tuple[float, int, Piece]](), 0
    for number, piece in zip(count(), pieces, strict=False):
        heapq.heappush(held, (random.random(), number, piece))
        held_bytes += len(piece.payload) + 1000
        while held_bytes > _HELD_BYTES and len(held) > 1:
            held_bytes -= len(heapq.heappop(held)[2].payload) + 1000
    in_order = (piece for _, _, piece in sorted(held, key=lambda entry: entry[1]))
    found = (each for piece in in_order for each in read_documents(piece, options))
    return choose(found, size, random)


def choose(documents: Iterable[Document | Failure], size: int, random: Random) -> Sample:
    chosen: list[tuple[float, str, Document]] = []
    seen, failures = set(), []
    for found in documents:
        if isinstance(found, Failure):
            failures.append(found)
            continue
        for document in _excerpts(found):
            if document.text.strip() and hash(document.text) not in seen:
                seen.add(hash(document.text))
                push = heapq.heappush if len(chosen) < size else heapq.heappushpop
                push(chosen, (random.random(), document.text, document))
    return [document for _, _, document in sorted(chosen)], failures


def _excerpts(document: Document) -> Iterator[Document]:
    """A long text gives many samples of a page's size, and none that costs a fortune."""
    if len(document.text) <= 4 * _EXCERPT_CHARS or document.markup:
        yield document
        return
    excerpt: list[str] = []
    size = 0
    for number, line in enumerate(document.lines, 1):
        excerpt.append(line)
        size += len(line)
        if (
            len(excerpt) >= _EXCERPT_LINES
            or size >= _EXCERPT_CHARS
            or number == len(document.lines)
        ):
            yield Document("".join(excerpt), document.name, document.row)
            excerpt, size = [], 0

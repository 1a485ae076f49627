"""Draws from the pieces that were read the documents that an LLM is asked about."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.sampling.files import Sample
from purify.pipelines.sampling.reservoir import Reservoir

_EXCERPT_LINES, _EXCERPT_CHARS = 300, 30_000


class Excerpt(NamedTuple):
    """A document, or a run of a long one's lines."""

    document: Document
    numbers: range
    group: int
    """Its index among the sample's groups."""

    @property
    def is_whole(self) -> bool:
        return len(self.numbers) == self.document.line_count

    @property
    def text(self) -> str:
        if self.is_whole:
            return self.document.text
        return "".join(self.document.lines[self.numbers.start - 1 : self.numbers.stop - 1])


def draw_by_length(sample: Sample, size: int, seed: int = 0) -> list[tuple[Excerpt, float]]:
    """Each with its chance. Every word of the corpus is about as likely to be in one."""
    reservoir, groups = Reservoir[Excerpt](size, Random(f"{seed} documents")), sample.groups
    for excerpt in _excerpts(sample):
        if (text := excerpt.text).strip():
            reservoir.add(excerpt, groups[excerpt.group].scale * Document(text).size)
    return reservoir.drawn()


def draw_distinct(sample: Sample, size: int) -> list[Document]:
    """In random order. Every document of the corpus is about as likely to be one."""
    random, seen, groups = Random(0), set[str](), sample.groups
    reservoir = Reservoir[Document](size, random)
    for excerpt in _excerpts(sample, whole_pages=True):
        document = excerpt.document
        if (text := excerpt.text).strip() and text not in seen:
            seen.add(text)
            own = document if excerpt.is_whole else Document(text, document.name, document.row)
            reservoir.add(own, groups[excerpt.group].scale)
    documents = [document for document, _ in reservoir.drawn()]
    random.shuffle(documents)
    return documents


def _excerpts(sample: Sample, *, whole_pages: bool = False) -> Iterator[Excerpt]:
    """Cut long texts into excerpts of about a page, so that no single draw is expensive."""
    for index, group in enumerate(sample.groups):
        for document in group.documents:
            if len(document.text) <= 4 * _EXCERPT_CHARS or (whole_pages and document.markup):
                yield Excerpt(document, range(1, document.line_count + 1), index)
                continue
            first, size = 1, 0
            for number, line in enumerate(document.lines, 1):
                size += len(line)
                is_full = number - first + 1 >= _EXCERPT_LINES or size >= _EXCERPT_CHARS
                if is_full or number == len(document.lines):
                    yield Excerpt(document, range(first, number + 1), index)
                    first, size = number + 1, 0

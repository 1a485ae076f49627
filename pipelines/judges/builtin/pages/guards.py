"""What is kept, or kept together, whatever the network says."""

import re
from itertools import groupby
from operator import mul

import numpy as np

from purify.pipelines.core.code import fenced_blocks, source_lines
from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Flags, Floats

_FRONT_MATTER = re.compile(
    r"\ufeff?(---|\+\+\+)[ \t\r]*\n(?=[\w\"#-]+.*[:=]|#)(?:.*\n){1,300}?(?:\1|\.\.\.)[ \t\r]*$",
    re.M,
)


def apply_guards(document: Document, chances: Floats) -> None:
    if document.markup:
        for _, run in groupby(enumerate(sorted(document.markup.code)), lambda at: at[1] - at[0]):
            code = [number for _, number in run]
            block = slice(code[0] - 1, code[-1])
            sizes = [len(line.strip()) for line in document.lines[block]]
            chances[block] = sum(map(mul, chances[block].tolist(), sizes)) / max(1, sum(sizes))
        return
    for numbers in (source_lines(document), _front_matter(document), *fenced_blocks(document)):
        if numbers:
            chances[numbers.start - 1 : numbers.stop - 1] = 0


def guarded_lines(document: Document) -> Flags:
    """Code and front matter."""
    chances = np.ones(len(document.lines), np.float32)
    if document.markup:
        chances[[number - 1 for number in document.markup.code]] = 0
    else:
        apply_guards(document, chances)
    return chances < 1


def _front_matter(document: Document) -> range:
    if document.section and document.section.first_line > 1:
        return range(0)
    found = _FRONT_MATTER.match(document.text[:20_000])
    return range(1, found[0].count("\n") + 2) if found else range(0)

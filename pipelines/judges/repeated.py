"""Deletes the lines that many documents of a corpus share."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.amending import AmendingJudge
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.line_counts import HASH, LineCounts

_WORD = re.compile(r"[^\W_]")


def line_hashes(document: Document) -> dict[int, bytes]:
    """Of the lines that may go: not code, and not blank lines, table rules or lone brackets."""
    code = code_lines(document)
    return {
        number: blake2b(line.strip().encode("utf-8", "surrogatepass"), digest_size=16).digest()
        for number, line in enumerate(document.lines, 1)
        if number not in code and _WORD.search(line)
    }


def distinct_hashes(documents: Iterable[Document]) -> bytes:
    """The hashes of their lines, once a document."""
    return b"".join(b"".join(set(line_hashes(document).values())) for document in documents)


def repeated_in(documents: Iterable[Document], least: int) -> NDArray[Any]:
    with closing(LineCounts()) as counts:
        counts.add(distinct_hashes(documents))
        return np.frombuffer(b"".join(counts.repeated(least)), HASH)


def mapped_hashes(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Mapped, so that all processes share one copy."""
    return np.memmap(path, HASH, "r") if os.path.getsize(path) else np.empty(0, HASH)


class RepeatedJudge(AmendingJudge):
    def __init__(self, inner: Judge, hashes: NDArray[Any]) -> None:
        """`hashes` are those of the repeated lines, in order."""
        super().__init__(inner, "repeated")
        self._hashes = hashes

    def amend(self, document: Document, verdict: Verdict) -> Verdict:
        return replace(verdict, deleted={**self._repeated(document), **verdict.deleted})

    def _repeated(self, document: Document) -> dict[int, str]:
        if not len(self._hashes) or not (lines := line_hashes(document)):
            return {}
        wanted = np.frombuffer(b"".join(lines.values()), HASH)
        at = np.searchsorted(self._hashes, wanted).clip(max=len(self._hashes) - 1)
        found = (self._hashes[at] == wanted).tolist()
        return {number: "repeated" for number, hit in zip(lines, found, strict=True) if hit}

"""The user's patterns, which outrank any judge."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.verdict import NoVerdict, Verdict
from purify.pipelines.judges.amending import AmendingJudge
from purify.pipelines.judges.base import Judge
from purify.pipelines.options.patterns import compile_patterns

MATCH_SECONDS = 10.0
"""For one pattern on one line. Unlike `re`, `regex` can give up, so no pattern hangs a worker."""
# On a shared machine all patterns together get this much CPU time, and more as they get through
# text: some fifty times what a plain pattern needs.
_SPARE_SECONDS, _SECONDS_A_CHARACTER, _SECONDS_A_SEARCH = 1.0, 4e-6, 2e-5

_Search = Callable[[Any, str, float], Any]


class NoJudge(Judge):
    """`--judge rules`: it deletes nothing, and leaves all to the rules laid over it."""

    @property
    def fingerprint(self) -> str:
        return "rules"

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return [Verdict()] * len(documents)


class RuledJudge(AmendingJudge):
    """A line that matches `keep` stays whole. Failing that, one that matches `drop` goes, and
    any other loses what matches `cut`.

    A slow pattern fails its document. If `bounded`, it stops the run, as others are waiting.
    """

    def __init__(
        self,
        inner: Judge,
        keep: Sequence[str],
        drop: Sequence[str],
        cut: Sequence[str] = (),
        *,
        bounded: bool = False,
    ) -> None:
        digest = hashlib.sha256(json.dumps([keep, drop, *cut]).encode()).hexdigest()[:16]
        super().__init__(inner, f"rules:{digest}")
        self._keep = compile_patterns("--keep", keep, bounded=bounded)
        self._drop = compile_patterns("--drop", drop, bounded=bounded)
        self._cut = compile_patterns("--cut", cut, bounded=bounded)
        self._bounded, self._seconds_left = bounded, _SPARE_SECONDS

    def amend(self, document: Document, verdict: Verdict) -> Verdict | NoVerdict:
        lines = [line.removesuffix("\n").removesuffix("\r") for line in document.lines]
        self._seconds_left += _SECONDS_A_CHARACTER * len(document.text)
        try:
            kept = {number for number, _ in self._found(self._keep, lines, _first)}
            dropped = {number for number, _ in self._found(self._drop, lines, _first)}
            spans = self._found(self._cut, lines, _spans)
            cuts = [Cut(n, start, end, "rule") for n, own in spans for start, end in own]
        except TimeoutError as error:
            if self._bounded:
                raise SettingsError(f"{document.place}: {error}") from None
            return NoVerdict(str(error), verdict.usage)
        deleted = {**verdict.deleted, **dict.fromkeys(dropped, "rule")}
        return replace(
            verdict,
            deleted={number: by for number, by in deleted.items() if number not in kept},
            pinned=verdict.pinned | kept,
            cuts=[*verdict.cuts, *cuts],
        )

    def _found(
        self, patterns: Sequence[Any], lines: Sequence[str], search: _Search
    ) -> Iterator[tuple[int, Any]]:
        """What `search` gives for each pattern and line that match, with the line's number."""
        search = partial(self._search_bounded, search) if self._bounded else search
        for pattern in patterns:
            try:
                for number, line in enumerate(lines, 1):
                    if found := search(pattern, line, MATCH_SECONDS):
                        yield number, found
            except TimeoutError:
                took = "too long" if self._bounded else f"over {MATCH_SECONDS:g} s on one line"
                raise TimeoutError(
                    f"the pattern {pattern.pattern!r} took {took}: "
                    "simplify it, above all where one repeat holds another"
                ) from None

    def _search_bounded(self, search: _Search, pattern: Any, line: str, seconds: float) -> Any:
        if self._seconds_left <= 0:
            raise TimeoutError
        started = time.thread_time()
        try:
            return search(pattern, line, min(self._seconds_left, seconds))
        finally:
            self._seconds_left += _SECONDS_A_SEARCH - (time.thread_time() - started)


def _first(pattern: Any, line: str, seconds: float) -> Any:
    return pattern.search(line, timeout=seconds)


def _spans(pattern: Any, line: str, seconds: float) -> list[tuple[int, int]]:
    return [found.span() for found in pattern.finditer(line, timeout=seconds) if found[0]]

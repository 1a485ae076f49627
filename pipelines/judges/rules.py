"""The user's patterns, which outrank any judge."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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


class NoJudge(Judge):
    """`--judge rules`: it deletes nothing, and leaves all to the rules laid over it."""

    @property
    def fingerprint(self) -> str:
        return "rules"

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return [Verdict()] * len(documents)


class RuledJudge(AmendingJudge):
    """A line that matches `keep` stays. Failing that, one that matches `drop` goes.

    A slow pattern fails its document. If `bounded`, it stops the run, as others are waiting.
    """

    def __init__(
        self, inner: Judge, keep: Sequence[str], drop: Sequence[str], *, bounded: bool = False
    ) -> None:
        digest = hashlib.sha256(json.dumps([keep, drop]).encode()).hexdigest()[:16]
        super().__init__(inner, f"rules:{digest}")
        self._keep = compile_patterns("--keep", keep, bounded=bounded)
        self._drop = compile_patterns("--drop", drop, bounded=bounded)
        self._bounded, self._seconds_left = bounded, _SPARE_SECONDS

    def amend(self, document: Document, verdict: Verdict) -> Verdict | NoVerdict:
        lines = [line.removesuffix("\n").removesuffix("\r") for line in document.lines]
        self._seconds_left += _SECONDS_A_CHARACTER * len(document.text)
        try:
            kept, dropped = self._matching(self._keep, lines), self._matching(self._drop, lines)
        except TimeoutError as error:
            if self._bounded:
                raise SettingsError(f"{document.place}: {error}") from None
            return NoVerdict(str(error), verdict.usage)
        deleted = {**verdict.deleted, **dict.fromkeys(dropped, "rule")}
        return replace(
            verdict,
            deleted={number: by for number, by in deleted.items() if number not in kept},
            pinned=verdict.pinned | kept,
        )

    def _matching(self, patterns: Sequence[Any], lines: Sequence[str]) -> set[int]:
        found: set[int] = set()
        search = self._search_bounded if self._bounded else _search
        for pattern in patterns:
            try:
                found.update(n for n, line in enumerate(lines, 1) if search(pattern, line))
            except TimeoutError:
                took = "too long" if self._bounded else f"over {MATCH_SECONDS:g} s on one line"
                raise TimeoutError(
                    f"the pattern {pattern.pattern!r} took {took}: "
                    "simplify it, above all where one repeat holds another"
                ) from None
        return found

    def _search_bounded(self, pattern: Any, line: str) -> Any:
        if self._seconds_left <= 0:
            raise TimeoutError
        started = time.thread_time()
        try:
            return _search(pattern, line, min(self._seconds_left, MATCH_SECONDS))
        finally:
            self._seconds_left += _SECONDS_A_SEARCH - (time.thread_time() - started)


def _search(pattern: Any, line: str, seconds: float | None = None) -> Any:
    return pattern.search(line, timeout=seconds or MATCH_SECONDS)

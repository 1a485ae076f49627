"""Cleans texts in batches, reading only as far ahead as keeps the judge busy."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple

from purify.library import sources
from purify.library.arguments import errors_in_keywords, in_keywords
from purify.library.result import Result, result_of, warn_of_html
from purify.library.sources import Text
from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError, JudgeError, PurifyError
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.printed_pages import MOST_RUN_BYTES, is_next_page, margin_numbers
from purify.pipelines.core.site import STRETCH_BYTES, STRETCH_PAGES
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.engines import LEAST_BATCH_BYTES, WAITING_BYTES, AsyncEngine, Engine

if TYPE_CHECKING:
    from purify.pipelines.judges.builtin.sites.learning import Sites

_BATCH_TEXTS = 2048


class _Answer(NamedTuple):
    result: Result | PurifyError
    undeclared_html: str | None = None
    """The text's name, if it is a page that was not given as one."""


class Stream:
    """Feed it texts with `add` and `flush`. While `awaited` lists batches, wait for one of them."""

    def __init__(self, options: Options, settings: JudgeSettings, *, many: bool) -> None:
        self._options = corpus_options(options)
        sources.check_formats(self._options)
        self._many, self._least_repeats = many, options.drop_repeated
        self._batch: list[tuple[str, Text]] = []
        self._left: list[tuple[str, Text]] = []
        self._count = self._size = 0
        self._sent: deque[tuple[Future[list[_Answer]], int]] = deque()
        with errors_in_keywords():
            judge = make_judge(settings)
        self._learns_sites, self._kind = (
            many and settings.learns_sites(settings.chosen_judge()),
            settings.kind,
        )
        self._sites: Sites | None = None
        self._has_pages = False
        room = settings.llm.max_inflight_bytes
        self._engine = AsyncEngine(judge, room) if judge.calls_model else Engine(judge)

    def add(self, source: Text) -> bool:
        """Whether the batch is full, and should be flushed."""
        if isinstance(source, bytearray):
            source = bytes(source)  # The caller may fill it again before it is read.
        self._size += sources.size_of(source)
        self._count += 1
        self._batch.append((f"text {self._count}" if self._many else "the text", source))
        if self._learns_sites and (self._has_pages or sources.place_of(source) != (None, None)):
            self._has_pages = True
            is_full = self._size >= STRETCH_BYTES or len(self._batch) >= STRETCH_PAGES
        else:
            is_full = self._size >= PIECE_BYTES // 2 or len(self._batch) >= _BATCH_TEXTS
        # Repeated lines are known only once all texts are.
        return is_full and not self._least_repeats and self._may_end()

    def _may_end(self) -> bool:
        """Not amid the pages of a print. A text that may open one is left for the next batch."""
        *before, text = (sources.plain_text_of(one, self._options) for _, one in self._batch[-2:])
        if self._has_pages or self._size > MOST_RUN_BYTES or not margin_numbers(text):
            return True
        if not before or is_next_page(before[0], text):
            return False
        self._left = [self._batch.pop()]
        return True

    def flush(self) -> None:
        """Blocks while the batch is read and, unless it waits for a model, judged."""
        with errors_in_keywords():
            future = self._engine.submit(self._clean, self._batch)
        self._sent.append((future, max(self._size, LEAST_BATCH_BYTES)))
        self._batch, self._left, self._size, self._has_pages = self._left, [], 0, False

    def awaited(self, *, to_end: bool) -> list[Future[list[_Answer]]]:
        """Empty if more texts are wanted or, with `to_end`, if all results have been taken."""
        running = {future: size for future, size in self._sent if not future.done()}
        if self._sent and self._sent[0][0] not in running:
            return [self._sent[0][0]]
        room = self._engine.max_inflight_bytes
        held = sum(size for _, size in self._sent)
        has_room = sum(running.values()) < room and held < room + WAITING_BYTES
        return [] if has_room and not to_end else list(running)

    def take(self, *, return_exceptions: bool) -> Iterator[Result | PurifyError]:
        """The results that are ready, in order."""
        while self._sent and self._sent[0][0].done():
            with errors_in_keywords():
                answers = self._sent.popleft()[0].result()
            for result, undeclared in answers:
                if undeclared:
                    warn_of_html(undeclared, stacklevel=3 if self._many else 4)
                if isinstance(result, PurifyError):
                    if not return_exceptions:
                        raise result
                elif self._many and self._options.drop_empty and not result.text.strip():
                    continue
                yield result

    def close(self) -> None:
        self._engine.close()

    def _clean(self, batch: list[tuple[str, Text]], judge: Judge) -> list[_Answer]:
        read = [self._read(*each) for each in batch]
        documents = [each for each in read if isinstance(each, Document)]
        if self._has_pages:
            from purify.pipelines.judges.builtin.sites.learning import Sites, in_sites

            pairs = zip(batch, read, strict=True)
            places = [sources.place_of(x) for (_, x), each in pairs if isinstance(each, Document)]
            self._sites = self._sites or Sites()
            documents = in_sites(documents, places, self._sites, self._kind)
        if self._least_repeats:
            from purify.pipelines.judges.repeated import RepeatedJudge, repeated_in

            judge = RepeatedJudge(judge, repeated_in(documents, self._least_repeats))
        purified = iter(purify(documents, judge))
        return [
            self._answer(each, next(purified)) if isinstance(each, Document) else _Answer(each)
            for each in read
        ]

    def _read(self, name: str, source: Text) -> Document | InputError:
        try:
            return sources.read(source, self._options, name)
        except InputError as error:
            return InputError(in_keywords(str(error)))

    def _answer(self, document: Document, purified: Purified | NoVerdict) -> _Answer:
        if isinstance(purified, NoVerdict):
            place = f"{document.place}: " if self._many else ""
            return _Answer(JudgeError(place + purified.reason))
        return _Answer(result_of(purified), document.place if document.is_undeclared_html else None)

"""Writes one output from the results of its inputs, and records that it is done."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from purify.pipelines.core.outcome import Failure
from purify.pipelines.pieces import Assembler, CleanedPiece, CorpusOptions
from purify.pipelines.runner.checkpoint import Checkpoint
from purify.pipelines.runner.output import Output, output_stamp, remove
from purify.pipelines.runner.plan import Target, is_device
from purify.pipelines.stats.stats import Stats


class Watcher(Protocol):
    """Whoever shows the run to the user."""

    def stage(self, name: str, total: int | None) -> None: ...

    def advance(self, size: int, documents: int = 0, *, earlier: bool = False) -> None:
        """`size` is in bytes of input. `earlier` marks work that a past run did."""

    def failure(self, message: str) -> None: ...

    def diff(self, place: str, lines: Sequence[Any]) -> None: ...


class Delivery:
    def __init__(
        self,
        target: Target,
        key: str,
        options: CorpusOptions,
        checkpoint: Checkpoint,
        watcher: Watcher,
    ) -> None:
        self.stats = Stats()
        self._target = target
        self._key = key
        self._options = options
        self._checkpoint = checkpoint
        self._watcher = watcher
        self._open: tuple[Output, Assembler] | None = None
        self.written = self.worth_retrying = self._has_pieces = False
        self.stamp: str | None = None
        """Of the output, once it is written. One that was dropped as empty has none."""
        checkpoint.begin(key)

    def add(self, source: int, number: int, data: bytes, *, stored: bool) -> int:
        """Returns how many documents the piece holds."""
        results = list(CleanedPiece.all_in(data))
        lasting = not any(result.unjudged for result in results)
        self.worth_retrying |= not lasting
        header = results[-1].header
        # A file of one piece is about to be finished, and standard output cannot be resumed.
        resumable = self._target.path and (number or not header["last"] or "member" in header)
        self._has_pieces |= bool(stored or resumable or self._options.joined)
        if not stored and (resumable or self._options.joined):
            self._checkpoint.add_piece(self._key, source, number, data, lasting)
        if not self._options.joined:
            self._write(source, results)
        return sum(result.documents for result in results)

    def end_source(self, source: int, error: str | None) -> None:
        name = self._target.sources[source].name
        if error:
            self.worth_retrying = True
            self._checkpoint.drop_failures(self._key, source)
            failure = Failure(name=name, reason=error.removeprefix(f"{name}: "))
            self._list(source, failure)
            self.stats.add([failure])
            self.stats.totals["unreadable_files"] += 1
            if not self._options.joined:
                self.discard()
        elif self._options.joined:
            # Held back until now, so that no half of a truncated file is in the output.
            for data in self._checkpoint.pieces(self._key, source):
                self._write(source, CleanedPiece.all_in(data))

    def finish(self) -> None:
        path = self._target.path
        self.written = self._open is not None and self._commit(*self._open)
        if path and self.written:
            self.stamp = output_stamp(path)
            if not self.worth_retrying:
                self._checkpoint.finish(self._key, self.stamp, self.stats.to_json())
        elif path and not is_device(path) and output_stamp(path):
            # It may be the only good copy, as when an input's name was mistyped.
            logging.getLogger("purify").warning("%s is from before, and was left as it is", path)
        if self._has_pieces:
            self._checkpoint.drop_pieces(self._key)
        self.discard()

    def discard(self) -> None:
        if self._open:
            output, assembler = self._open
            self._open = None
            try:
                assembler.discard()
            finally:
                output.close()

    def _commit(self, output: Output, assembler: Assembler) -> bool:
        assembler.close()
        self.stats.merge(assembler.stats)
        if assembler.dropped and self._target.path:
            remove(self._target.path)  # An earlier output holds the lines that have now gone.
        elif not (assembler.failed or assembler.dropped):
            output.commit()
        return not assembler.failed

    def _write(self, source: int, results: Iterable[CleanedPiece]) -> None:
        if not self._open:
            output = Output(self._target.path)
            name = self._target.sources[source].name
            self._open = output, Assembler(output.stream, name, self._options, ranges=False)
        assembler = self._open[1]
        for result in results:
            for place, lines in result.diffs:
                self._watcher.diff(place, lines)
            text = assembler.add(result)
            for failure in [text] if result.seams else result.failures:
                if isinstance(failure, Failure):
                    self._list(source, failure)

    def _list(self, source: int, failure: Failure) -> None:
        self._watcher.failure(failure.message)
        self._checkpoint.add_failure(self._key, source, failure.to_json_line())

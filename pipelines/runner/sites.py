"""Learns the sites of a run's inputs, with the workers that then clean them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces import CleanedPiece, Piece
from purify.pipelines.pieces.isolation import isolate
from purify.pipelines.pieces.sites import Folders, Observer, observe_piece, with_sites
from purify.pipelines.runner.engines import Engine, in_order
from purify.pipelines.runner.sources import Source
from purify.pipelines.runner.work import Work


class Observing(Work):
    def __call__(self, pieces: Sequence[Piece], judge: Judge) -> list[bytes]:
        def observe(some: list[Piece]) -> list[bytes]:
            return [observe_piece(piece, self.options, self.settings.kind) for piece in some]

        return list(map(b"".join, isolate(pieces, observe, self.give_up, self.options)))

    def give_up(self, failed: CleanedPiece) -> bytes:
        return b""  # It is reported when it is cleaned.


def observer_on(engine: Engine, work: Observing, tick: Callable[[], None]) -> Observer:
    def observer(pieces: list[Piece]) -> list[bytes]:
        steps = ((None, piece) for piece in pieces)
        return [data or b"" for _, data in in_order(steps, engine, work, tick)]

    return observer


class RunSites:
    def __init__(
        self, sources: Sequence[Source], engine: Engine, work: Work, tick: Callable[[], None]
    ) -> None:
        self._options = options = work.options
        self._observer = observer_on(
            engine, Observing(settings=work.settings, options=options), tick
        )
        self._numbers = {source.name: number for number, source in enumerate(sources)}
        # What has no stamp can be read only once.
        files = [(each.name, each.size if each.stamp else None) for each in sources]
        self._folders = Folders(files, lambda number: sources[number].pieces(options))

    def pieces(self, source: Source, pieces: Iterable[Piece]) -> Iterator[Piece]:
        pieces = with_sites(pieces, self._options, self._observer)
        return self._folders.with_site(self._numbers[source.name], pieces, self._observer)

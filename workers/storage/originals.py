"""A job's input, as the command's code reads one: from the store, or else from its source."""

from collections.abc import Generator
from dataclasses import dataclass

from purify.db.models.jobs import Job
from purify.db.store import Store
from purify.pipelines.pieces import CorpusOptions, Piece, split
from purify.pipelines.runner.sources import Source


@dataclass(frozen=True)
class Original:
    store: Store
    job: Job

    @property
    def name(self) -> str:
        return self.job.input_name

    @property
    def size(self) -> int:
        return self.job.file.size

    @property
    def source(self) -> Source:
        file = self.job.file
        return Source(self.name, file.source_url or file.key, file.path, file.size)

    def pieces(self, options: CorpusOptions) -> Generator[Piece, None, None]:
        if self.job.file.sha256 is None:
            yield from self.source.pieces(options)
            return
        with self.store.open(self.job.file.key) as stream:
            yield from split(stream, self.name, options)

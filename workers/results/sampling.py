"""Draws a sample of the documents of finished jobs, for teaching or for a check."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from purify.db.models.jobs import Job
from purify.pipelines.core.document import Document
from purify.pipelines.pieces import Piece
from purify.pipelines.sampling.files import (
    File,
    Prepared,
    Quota,
    Reading,
    Sample,
    read_file,
    sample_with,
)
from purify.pipelines.sampling.reservoir import by_size
from purify.workers.job_request import JobRequest
from purify.workers.results.documents import StoredPart
from purify.workers.service import Service
from purify.workers.storage.originals import Original

_PIECES_A_PART = 4


class JobSample:
    """The same jobs give the same documents."""

    def __init__(
        self,
        service: Service,
        jobs: Sequence[Job],
        size: int,
        seed: int = 0,
        in_sites: Callable[[Job, Iterator[Piece]], Iterator[Piece]] | None = None,
    ) -> None:
        """With `in_sites`, the documents come with what their run knew of their sites."""
        self._service, self._jobs, self._in_sites = service, jobs, in_sites
        self.deleted: dict[int, Collection[int]] = {}
        """What its job deleted of each stored document, as corrected, by the document's `id`."""
        self.sample: Sample = sample_with(
            self._read, [job.file.size for job in jobs], size, seed=seed
        )
        groups = self.sample.groups
        self._files = {id(each): group.file for group in groups for each in group.documents}

    def job_of(self, document: Document) -> Job:
        return self._jobs[self._files[id(document)]]

    def _read(self, index: int, quota: Quota) -> Reading:
        job, reading = self._jobs[index], Reading()
        if not job.is_stored:
            options = JobRequest(**job.request).corpus_options(self._service.settings.limits)
            file: File = Original(self._service.store, job)
            if self._in_sites:
                file = Prepared(file, partial(self._in_sites, job))
            return read_file(file, options, quota)
        wanted = -(-quota.pieces // _PIECES_A_PART)
        for part, chance in by_size([0] * job.parts_planned, wanted, quota.random).items():
            documents: list[Document] = []
            for piece, found in StoredPart(self._service, job, part).opened():
                own = piece.documents if self._in_sites else [each.document for each in found]
                verdicts = (each.purified.deleted for each in found)
                self.deleted.update(zip(map(id, own), verdicts, strict=True))
                documents += own
            reading.pieces.append((documents, chance))
        return reading

"""Reads from finished jobs what a student is taught on: corrections, and a sample for the LLM."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from purify.db.models.jobs import Job
from purify.pipelines.formats.piece import Piece
from purify.pipelines.judges.builtin.pages.model import Model, load_model
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.teaching.students.lessons import Lesson
from purify.pipelines.teaching.students.student import learn, verdicts_of
from purify.workers.job_request import JobRequest
from purify.workers.judging import students
from purify.workers.results import corrections, documents
from purify.workers.results.documents import Judged, Verdicts
from purify.workers.service import Service
from purify.workers.storage import layout, pieces

_SAMPLED_BYTES = 64 << 20
_PARTS_A_DOCUMENT = 2


def from_corrections(service: Service, job: Job) -> Iterator[Lesson]:
    """Of a large text that was not checked as a whole, only the sections with a correction."""
    request = JobRequest.model_validate(job.request)
    options, unruled = request.options, _model_under_rules(service, request)
    for _, sections, is_checked in corrections.labelled(service, job):
        for section in sections:
            if (is_checked or section.corrected) and section.document.text.strip():
                lesson = _lesson(section)
                if request.judge == "local":
                    lesson = replace(lesson, threshold=options.threshold, kind=options.kind)
                yield _over(unruled, lesson) if unruled else lesson


def _model_under_rules(service: Service, request: JobRequest) -> Model | None:
    """The job's own, if rules overrode it. They will do so again, so a student need not."""
    options = request.options
    if request.judge != "local" or not (options.keep or options.drop or request.drop_repeated):
        return None
    if not request.student:
        return load_model()
    if not service.store.exists(layout.student(request.student)):
        return None
    with TemporaryDirectory() as folder:
        return load_model(str(students.fetch(service, request.student, Path(folder))))


def _over(model: Model, lesson: Lesson) -> Lesson:
    """The model's verdict, with the lesson's corrections and nothing else of it."""
    (verdict,), corrected = verdicts_of(model, [lesson]), lesson.corrected or frozenset()
    junk = frozenset(verdict.deleted) - corrected | lesson.junk & corrected
    return replace(lesson, junk=junk, asked=None)


def _lesson(section: Judged) -> Lesson:
    offset = section.first_line - 1
    return Lesson(
        section.document,
        frozenset(n - offset for n in section.deleted if not section.line(n).isspace()),
        corrected=frozenset(n - offset for n in section.corrected),
    )


def overruled(llms: Sequence[Lesson], people: Sequence[Lesson]) -> list[Lesson]:
    """The LLM's lessons, with the corrections carried over to lines like the corrected ones.

    Or hundreds of pages on which it repeats a mistake would outvote the three that were corrected.
    """
    base = load_model()
    changes = [_over(base, lesson) for lesson in people if lesson.corrected]
    if not changes or not llms:
        return list(llms)
    befores, afters = verdicts_of(base, llms), verdicts_of(learn(base, changes)[0], llms)
    found = []
    for lesson, before, after in zip(llms, befores, afters, strict=True):
        turned = frozenset(before.deleted) ^ frozenset(after.deleted)
        junk = lesson.junk - turned | turned & frozenset(after.deleted)
        found.append(replace(lesson, junk=junk))
    return found


def read_alike(service: Service, jobs: Sequence[Job]) -> tuple[CorpusOptions, list[Job]]:
    """The options that most of the jobs were read with, and those jobs."""
    own = [documents.options_of(service, job) for job in jobs]
    usual = Counter(own).most_common(1)[0][0]
    return usual, [job for job, options in zip(jobs, own, strict=True) if options == usual]


def sampled_pieces(
    service: Service, jobs: Sequence[Job], options: CorpusOptions, size: int
) -> Iterator[Piece]:
    """Of parts drawn at random, enough for `size` documents. The same jobs give the same pieces."""
    parts = [(job, number) for job in jobs for number in range(job.parts_planned)]
    Random(0).shuffle(parts)
    read = 0
    for job, part in parts[: _PARTS_A_DOCUMENT * size]:
        with service.transaction() as session:
            verdicts = Verdicts(session, job, part, {})
        for number, stored in enumerate(pieces.read_all(service.store, layout.part(job.id, part))):
            read += len(stored)
            runs = verdicts.runs(number, Piece.from_bytes(stored), options)
            yield from (run for run, has_failed in runs if not has_failed)
        if read > _SAMPLED_BYTES:
            return

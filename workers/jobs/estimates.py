"""Tries a job's settings on the start of its files, and works out what the whole would cost."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from purify.db import spending
from purify.db.keys import Caller
from purify.db.models.jobs import Job
from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import Paused
from purify.pipelines.core.event_loop import while_waiting
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.verdict import NoVerdict, Usage
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.llm.provider.prices import dollars
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.pieces.estimate import RunEstimate
from purify.pipelines.pieces.sampling import FileSample, FileStart, read_sample
from purify.pipelines.stats.cost import Estimate
from purify.workers.access import require
from purify.workers.errors.refusals import NotFound, Refusal
from purify.workers.job_request import JobRequest
from purify.workers.judging import students
from purify.workers.judging.ledger import job_ledger
from purify.workers.results.stats import spread
from purify.workers.service import Service

_READ_BYTES = 2 << 20
_TRIED_DOCUMENTS = 3
_TRIED_CHARACTERS = 20_000
_TRIED_LINES = 400
_TELLING_CHARACTERS = 8000
_MOST_SECONDS = 120


@dataclass
class Sample:
    tried: list[Purified] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    paid: Usage = field(default_factory=Usage)
    share_read: float = 1.0
    """Of all the bytes to be uploaded. The figures below are scaled up from it."""
    estimate: RunEstimate = field(default_factory=RunEstimate)
    seconds: float = 0
    budget: float | None = None


def from_sample(
    service: Service,
    caller: Caller,
    starts: Sequence[FileStart],
    total_size: int,
    request: JobRequest,
) -> Sample:
    """Blocks. Nothing is stored, but what the model is paid counts in the service's totals."""
    require(caller, "write")
    with TemporaryDirectory() as folder:
        student = None
        if request.student:
            with service.transaction() as session:
                if not students.hold(session, caller.owner, request.student):
                    raise NotFound(f"no such student: {request.student}")
                student = str(students.fetch(service, request.student, Path(folder)))
        return _try(service, caller, starts, total_size, request, student)


def _try(
    service: Service,
    caller: Caller,
    starts: Sequence[FileStart],
    total_size: int,
    request: JobRequest,
    student: str | None,
) -> Sample:
    request, llm = request.resolved(service.settings), service.settings.llm
    options = request.corpus_options(service.settings.limits)
    sample = Sample(budget=service.settings.cap(request.budget))
    read = [read_sample(start, options, _READ_BYTES // len(starts)) for start in starts]
    sample.problems = [problem for each in read for problem in each.problems]
    texts = [found for each in read if (found := [d for d in each.documents if d.text.strip()])]
    if not texts:
        raise Refusal(sample.problems[0] if sample.problems else "the sample holds no text")

    # Each start stands for its own file, and together they stand for the files that were not sent.
    unsent = max(total_size / max(sum(start.whole_size for start in starts), 1), 1)
    covered = sum(each.share * start.whole_size for each, start in zip(read, starts, strict=True))
    sample.share_read = min(covered / max(total_size, 1), 1)
    settings = request.judge_settings(service.settings, student=student, model=llm.model)
    unsaved = Job(id=uuid4(), owner=caller.owner, batch_id=spending.sample_budget(caller.owner))
    sample.estimate = _estimate(make_judge(settings, job_ledger(service, unsaved)), read, unsent)

    picked = spread(texts, _TRIED_DOCUMENTS)
    each_gives = -(-_TRIED_DOCUMENTS // len(picked))
    chosen = [_opening(document) for each in picked for document in spread(each, each_gives)]
    asked = _filled(chosen, picked[0])
    # A provider's batch would answer in hours.
    now = replace(settings, llm=replace(settings.llm, batch=False))
    judge = make_judge(now, job_ledger(service, unsaved))
    expected = judge.estimate(asked)
    _judge(judge, asked, sample)
    if expected and len(sample.tried) == len(asked):
        sample.estimate.cost = _calibrated(sample.estimate.cost, expected, sample.paid, llm)
    sample.tried = [each for each in sample.tried if each.document in chosen]
    sample.seconds = sample.estimate.cost.seconds(llm)
    return sample


def _estimate(judge: Judge, files: Sequence[FileSample], scale: float) -> RunEstimate:
    total = RunEstimate()
    try:
        # Each file is a job of its own, so short documents share requests only within one.
        for file in files:
            for group in file.groups:
                total.add(group, judge, scale / file.share)
    finally:
        judge.close()
    total.documents = round(scale * sum(map(_count, files)))
    return total


def _count(file: FileSample) -> float:
    """A file that is one text stays one, however little of it was read."""
    places = {(document.name, document.row) for document in file.documents}
    return 1 if len(places) == 1 and file.documents[0].row is None else len(places) / file.share


def _filled(chosen: list[Document], others: Sequence[Document]) -> list[Document]:
    """With more short documents, as the bill of a nearly empty request tells little of a run's."""
    filled, room = list(chosen), _TELLING_CHARACTERS - sum(len(each.text) for each in chosen)
    for document in others:
        if (room := room - len(document.text)) < 0:
            break
        if document not in chosen:
            filled.append(document)
    return filled


def _calibrated(cost: Estimate, expected: Estimate, paid: Usage, llm: LlmSettings) -> Estimate:
    """By the sample's own bill, which shows how this model counts tokens and how much it says."""
    if not (cost.requests and paid.prompt_tokens and paid.requests == expected.requests):
        return cost
    prompt = cost.prompt_tokens * paid.prompt_tokens / expected.prompt_tokens
    reply = cost.completion_tokens * paid.completion_tokens / expected.completion_tokens
    each = dollars(llm, round(prompt / cost.requests), round(reply / cost.requests))
    tokens = replace(cost, prompt_tokens=round(prompt), completion_tokens=round(reply))
    return replace(tokens, dollars=each and each * cost.requests)


def _judge(judge: Judge, documents: Sequence[Document], sample: Sample) -> None:
    deadline = time.monotonic() + _MOST_SECONDS

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    with closing(judge), while_waiting(check_time):
        try:
            results = purify(documents, judge)
        except TimeoutError:
            sample.problems.append(f"the model did not answer in {_MOST_SECONDS} s")
        except Paused as error:
            sample.problems.append(f"all your samples of one day share one budget: {error}")
        else:
            for document, result in zip(documents, results, strict=True):
                if isinstance(result, NoVerdict):
                    sample.problems.append(f"{document.place}: {result.reason}")
                else:
                    sample.tried.append(result)
    sample.paid = judge.spent or Usage()


def _opening(document: Document) -> Document:
    """A sample must stay cheap, however long the document."""
    if len(document.text) <= _TRIED_CHARACTERS and len(document.lines) <= _TRIED_LINES:
        return document
    text = "".join(document.lines[:_TRIED_LINES])
    if len(text) > _TRIED_CHARACTERS:
        text = text[: text.rfind("\n", 0, _TRIED_CHARACTERS) + 1 or _TRIED_CHARACTERS]
    return Document(text, document.name, document.row, section=document.section)

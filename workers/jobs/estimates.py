"""Tries a job's settings on a sample of its files, and works out what the whole would cost."""

import io
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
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
from purify.pipelines.core.outcome import Failure
from purify.pipelines.core.verdict import NoVerdict, Usage
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.llm.provider.prices import dollars
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.judges.rules import NoJudge
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.pieces import Piece
from purify.pipelines.pieces.estimate import RunEstimate
from purify.pipelines.runner.pool import Pool
from purify.pipelines.runner.work import Parsing
from purify.pipelines.sampling.files import Parse, Sample
from purify.pipelines.sampling.first_pass import with_first_pass
from purify.pipelines.sampling.pricing import price
from purify.pipelines.stats.cost import Estimate
from purify.workers.access import require
from purify.workers.errors.refusals import NotFound, Refusal
from purify.workers.job_request import JobRequest
from purify.workers.judging import students
from purify.workers.judging.ledger import job_ledger
from purify.workers.results.stats import spread
from purify.workers.service import Service

_TRIED_DOCUMENTS = 3
_TRIED_CHARACTERS = 20_000
_TRIED_LINES = 400
_TELLING_CHARACTERS = 8000
_MOST_SECONDS = 120


@dataclass
class Trial:
    tried: list[Purified] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    paid: Usage = field(default_factory=Usage)
    share_read: float = 1.0
    """The share of all documents that was read. The figures below are scaled up by it."""
    estimate: RunEstimate = field(default_factory=RunEstimate)
    seconds: float = 0
    budget: float | None = None


Read = Callable[[CorpusOptions, Parse], Sample]


def sampled(service: Service, read: Read, request: JobRequest) -> Sample:
    """Parsed in a child process, so that a file that crashes its reader cannot stop the API."""

    def parse(piece: Piece, options: CorpusOptions) -> list[Document | Failure]:
        work = Parsing(settings=JudgeSettings(judge="rules"), options=options)
        (data,) = pool.submit(work, [piece]).result()
        stream, found = io.BytesIO(data), []
        while stream.tell() < len(data):
            found += pickle.load(stream)
        return found

    with closing(Pool(NoJudge(), 1, None)) as pool:
        return read(request.corpus_options(service.settings.limits), parse)


def priced(service: Service, caller: Caller, sample: Sample, request: JobRequest) -> RunEstimate:
    """No model is asked."""
    with _settings(service, caller, request) as settings:
        return _price(service, caller, sample, settings)


def from_sample(service: Service, caller: Caller, read: Read, request: JobRequest) -> Trial:
    """Blocks. Nothing is stored, but what the model is paid counts in the service's totals."""
    require(caller, "write")
    request, llm = request.resolved(service.settings), service.settings.llm
    sample = sampled(service, read, request)
    trial = Trial(budget=service.settings.cap(request.budget), share_read=sample.share)
    trial.problems = [failure.message for failure in sample.failures]
    by_file: dict[int, list[Document]] = {}
    for group in sample.groups:
        if texts := [each for each in group.documents if each.text.strip()]:
            by_file.setdefault(group.file, []).extend(texts)
    if not by_file:
        raise Refusal(trial.problems[0] if trial.problems else "the sample holds no text")

    # Show the files that represent most of the corpus, since the run will be most like them.
    largest = sorted(by_file, key=lambda file: -sample.chances[file])[:_TRIED_DOCUMENTS]
    picked, each_gives = [by_file[file] for file in largest], -(-_TRIED_DOCUMENTS // len(largest))
    chosen = [_opening(document) for each in picked for document in spread(each, each_gives)]
    asked = _filled(chosen, picked[0])
    with _settings(service, caller, request) as settings:
        trial.estimate = _price(service, caller, sample, settings)
        # A provider's batch would answer in hours.
        now = replace(settings, llm=replace(settings.llm, batch=False))
        judge = with_first_pass(_unsaved_judge(service, caller, now), sample, request.options)
        expected = judge.estimate(asked)
        _judge(judge, asked, trial)
    if expected and len(trial.tried) == len(asked):
        trial.estimate.cost = _calibrated(trial.estimate.cost, expected, trial.paid, llm)
    trial.tried = [each for each in trial.tried if each.document in chosen]
    trial.seconds = trial.estimate.cost.seconds(llm)
    return trial


@contextmanager
def _settings(service: Service, caller: Caller, request: JobRequest) -> Iterator[JudgeSettings]:
    with TemporaryDirectory() as folder:
        student = None
        if request.student:
            with service.transaction() as session:
                if not students.hold(session, caller.owner, request.student):
                    raise NotFound(f"no such student: {request.student}")
                student = str(students.fetch(service, request.student, Path(folder)))
        model = service.settings.llm.model
        yield request.judge_settings(service.settings, student=student, model=model)


def _unsaved_judge(service: Service, caller: Caller, settings: JudgeSettings) -> Judge:
    job = Job(id=uuid4(), owner=caller.owner, batch_id=spending.sample_budget(caller.owner))
    return make_judge(settings, job_ledger(service, job))


def _price(
    service: Service, caller: Caller, sample: Sample, settings: JudgeSettings
) -> RunEstimate:
    with closing(_unsaved_judge(service, caller, settings)) as judge:
        return price(sample, judge)


def _filled(chosen: list[Document], others: Sequence[Document]) -> list[Document]:
    """Add short documents, since the bill for a nearly empty request says little about a run's."""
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


def _judge(judge: Judge, documents: Sequence[Document], trial: Trial) -> None:
    deadline = time.monotonic() + _MOST_SECONDS

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    with closing(judge), while_waiting(check_time):
        try:
            results = purify(documents, judge)
        except TimeoutError:
            trial.problems.append(f"the model did not answer in {_MOST_SECONDS} s")
        except Paused as error:
            trial.problems.append(f"all your samples of one day share one budget: {error}")
        else:
            for document, result in zip(documents, results, strict=True):
                if isinstance(result, NoVerdict):
                    trial.problems.append(f"{document.place}: {result.reason}")
                else:
                    trial.tried.append(result)
    trial.paid = judge.spent or Usage()


def _opening(document: Document) -> Document:
    """A sample must stay cheap, however long the document."""
    if len(document.text) <= _TRIED_CHARACTERS and len(document.lines) <= _TRIED_LINES:
        return document
    text = "".join(document.lines[:_TRIED_LINES])
    if len(text) > _TRIED_CHARACTERS:
        text = text[: text.rfind("\n", 0, _TRIED_CHARACTERS) + 1 or _TRIED_CHARACTERS]
    return Document(text, document.name, document.row, section=document.section)

"""Tries a job's settings on the start of its files, and works out what the whole would cost."""

import asyncio
import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple
from uuid import uuid4

from purify.db.keys import Caller
from purify.db.models.jobs import Job
from purify.pipelines.cleaning import purify
from purify.pipelines.document import Document
from purify.pipelines.errors import InputError
from purify.pipelines.formats.parts import CorpusOptions, read_documents, split
from purify.pipelines.judges import make_judge
from purify.pipelines.llm.estimate import Estimate
from purify.pipelines.merge import Purified
from purify.pipelines.settings import JudgeSettings
from purify.pipelines.verdict import NoVerdict, Usage
from purify.workers.access import require
from purify.workers.job_request import JobRequest
from purify.workers.ledger import job_ledger
from purify.workers.overviews import spread
from purify.workers.refusals import Refusal
from purify.workers.service import Service

_READ_BYTES = 4 << 20
_TRIED_DOCUMENTS = 3
_TRIED_CHARACTERS = 20_000
_TRIED_LINES = 400
_MOST_SECONDS = 120


class Start(NamedTuple):
    """A file, or its first bytes."""

    name: str
    stream: BinaryIO
    size: int
    whole_size: int


@dataclass
class Trial:
    tried: list[Purified] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    paid: Usage = field(default_factory=Usage)
    share_read: float = 1.0
    """Of all the bytes to be uploaded. The figures below are scaled up from it."""
    documents: int = 0
    estimate: Estimate = field(default_factory=Estimate)
    seconds: float = 0
    budget: float | None = None


def try_out(
    service: Service, caller: Caller, starts: Sequence[Start], total_size: int, request: JobRequest
) -> Trial:
    """Blocks. Nothing is stored, but what the model is paid counts in the service's totals."""
    require(caller, "write")
    if request.student:
        raise Refusal("a student cannot be tried on a sample")
    request = request.resolved(service.settings)
    trial, documents, read = Trial(), list[Document](), 0.0
    options = request.corpus_options(service.settings.limits)
    for start in starts:
        read += _read(start, options, _READ_BYTES // len(starts), documents, trial.problems)
    documents = [document for document in documents if document.text.strip()]
    if not documents:
        raise Refusal(trial.problems[0] if trial.problems else "the sample holds no text")
    trial.share_read = min(read / max(total_size, 1), 1) or 1
    records = sum(document.row is not None for document in documents)
    files = len({document.name for document in documents if document.row is None})
    sent = sum(start.whole_size for start in starts)
    trial.documents = round(records / trial.share_read + files * max(total_size / max(sent, 1), 1))

    llm = service.settings.llm
    trial.budget = llm.budget if request.budget is None else request.budget
    settings = request.judge_settings(service.settings, student=None, model=llm.model)
    # A provider's batch would answer in hours.
    now = dataclasses.replace(settings.llm, budget=trial.budget, batch=False)
    asyncio.run(
        _judge(service, caller, settings, dataclasses.replace(settings, llm=now), documents, trial)
    )
    trial.seconds = trial.estimate.seconds(llm)
    return trial


def _read(
    start: Start, options: CorpusOptions, room: int, documents: list[Document], problems: list[str]
) -> float:
    """Returns how many of the file's bytes the added documents stand for."""
    is_cut, count, position = start.size < start.whole_size, 0, 0
    try:
        for piece in split(start.stream, start.name, options):
            count, position, room = count + 1, piece.position, room - len(piece.payload)
            for found in read_documents(piece, options):
                if isinstance(found, Document):
                    documents.append(found)
                elif not (is_cut and piece.header["last"]):
                    problems.append(found.message)
            if room <= 0 and not piece.header["last"]:
                break
        else:
            return start.size
    except InputError as error:
        if not (is_cut and count):
            problems.append(str(error))
            return start.whole_size
    # The reader is one piece ahead of what it has handed on.
    return min(position, start.size) * count / (count + 1)


async def _judge(
    service: Service,
    caller: Caller,
    planned: JudgeSettings,
    now: JudgeSettings,
    documents: Sequence[Document],
    trial: Trial,
) -> None:
    unsaved = Job(id=uuid4(), owner=caller.owner)
    judge = make_judge(planned, job_ledger(service, unsaved))
    try:
        if estimate := getattr(judge, "estimate", None):
            counts = dataclasses.asdict(estimate(documents))
            scaled = {name: value and value / trial.share_read for name, value in counts.items()}
            whole = {name: round(value) for name, value in scaled.items() if name != "dollars"}
            trial.estimate = Estimate(**whole, dollars=scaled["dollars"])
    finally:
        await judge.aclose()
    judge = make_judge(now, job_ledger(service, unsaved))
    chosen = list(map(_opening, spread(documents, _TRIED_DOCUMENTS)))
    try:
        results = await asyncio.wait_for(purify(chosen, judge), _MOST_SECONDS)
    except TimeoutError:
        raise Refusal(f"the model did not answer in {_MOST_SECONDS} s") from None
    finally:
        await judge.aclose()
    trial.paid = getattr(judge, "spent", Usage())
    trial.tried = [result for result in results if isinstance(result, Purified)]
    trial.problems += _failures(zip(chosen, results, strict=True))


def _failures(results: Iterable[tuple[Document, Purified | NoVerdict]]) -> list[str]:
    return [f"{doc.place}: {done.reason}" for doc, done in results if isinstance(done, NoVerdict)]


def _opening(document: Document) -> Document:
    """A trial must stay cheap, however long the document."""
    if len(document.text) <= _TRIED_CHARACTERS and len(document.lines) <= _TRIED_LINES:
        return document
    text = "".join(document.lines[:_TRIED_LINES])
    if len(text) > _TRIED_CHARACTERS:
        text = text[: text.rfind("\n", 0, _TRIED_CHARACTERS) + 1 or _TRIED_CHARACTERS]
    return Document(text, document.name, document.row, section=document.section)

"""Starts, shows and steers the jobs that teach a student."""

from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from purify.db.batches import any_job, in_batch, latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch, Student
from purify.db.models.jobs import Job
from purify.db.models.teachings import Teaching
from purify.workers.access import owned
from purify.workers.errors.refusals import Conflict, Refusal
from purify.workers.job_request import Dollars, JobRequest, Text
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import View
from purify.workers.judging.students import Name
from purify.workers.results.corrections import HAS_LABELS
from purify.workers.service import Service
from purify.workers.teaching.studies import TEACHINGS, StudyView, shown

SAMPLE, LARGEST_SAMPLE = 500, 5000


class TeachingRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    corrections: bool = True
    """Whether to teach from the documents that were corrected or checked."""
    criteria: Text | None = Field(default=None, max_length=8000)
    """What to delete or keep, in your words. The LLM judges a sample by them."""
    sample: int | None = Field(default=None, ge=1, le=LARGEST_SAMPLE)
    """Documents for the LLM to judge. By default 500 with criteria, and else none."""
    budget: Dollars | None = None
    """In US dollars. The sample is cut to fit it, and the teaching pauses there."""
    name: Name | None = None
    """Of the student. By default, that of the file or batch."""

    @property
    def calls_model(self) -> bool:
        return bool(self.criteria or self.sample)


class AgreementView(View):
    """How far a judge agrees with the lessons, on documents that were held out of training."""

    documents: int
    words: float
    """The share of words that both keep or both delete."""
    lines: float
    wrong_lines: int


class TeachingView(StudyView):
    teaching_id: UUID
    source: str
    """The name of the batch or the file."""
    stage: str | None
    """What it is doing now."""
    criteria: str | None
    student: str | None
    """The id of the student, once it is taught and until it is deleted."""
    name: str | None
    lessons: dict[str, int] = Field(default_factory=dict)
    """How many documents came from `corrections`, and how many from the `llm`."""
    base: str | None = None
    """The name of the student that it built on, if its job used one."""
    before: AgreementView | None = None
    """Of `base`, or else the built-in judge. Null if too few documents could be held out."""
    after: AgreementView | None = None
    caution: str | None = None
    """Why the student could not be shown to help, and what to do."""
    notes: list[str] = Field(default_factory=list)
    """What was left out, and why."""


def done_jobs(source_id: UUID, is_batch: bool) -> Select[Job]:
    """Of a batch, the newest that is done of each file: it may be run again while it is read."""
    if not is_batch:
        return select(Job).where(Job.id == source_id, Job.status == "done")
    return select(Job).where(Job.id.in_(_newest_done(source_id)))


def _newest_done(batch_id: UUID) -> Select[UUID]:
    done = select(Job.id).where(in_batch(batch_id), Job.status == "done").distinct(Job.file_id)
    return done.order_by(Job.file_id, Job.created_at.desc(), Job.id.desc()).correlate(None)


def source_name(session: Session, caller: Caller, source_id: UUID, is_batch: bool) -> str:
    """Refuses a source that is not ready to teach from, and keeps it until the commit."""
    if not is_batch:
        job = owned(session, Job, caller, source_id, keep=True)
        if job.status != "done":
            raise Conflict(f"the job is {job.status}, and a student can be taught once it is done")
        return job.file.path
    batch = owned(session, Batch, caller, source_id, keep=True)
    if any_job(session, latest_jobs(source_id, Job.status.in_(("queued", "running")))):
        raise Conflict("the batch is still being purified: teach from it once it is done")
    if not any_job(session, done_jobs(source_id, is_batch)):
        raise Conflict("no file of the batch is done")
    return batch.name or "Unnamed batch"


def has_corrections(session: Session, source_id: UUID, is_batch: bool) -> bool:
    return any_job(session, done_jobs(source_id, is_batch).where(HAS_LABELS))


def student_of(session: Session, source_id: UUID, is_batch: bool) -> str | None:
    """The one that its jobs used last, which a teaching builds on."""
    used = Job.request["student"].as_string()
    jobs = done_jobs(source_id, is_batch).where(used.is_not(None))
    found: str | None = session.scalar(
        jobs.with_only_columns(used).order_by(Job.created_at.desc()).limit(1)
    )
    return found


def origins(session: Session, owner: str) -> dict[str | None, Teaching]:
    """By student, the teaching that first made it."""
    rows = session.scalars(TEACHINGS.of(owner))
    return {teaching.student: teaching for teaching in rows}


def criteria_of(session: Session, job: Job) -> str | None:
    """Those that it was judged by: its own unless they are only rules, or its student's."""
    sha256 = job.request.get("student")
    student = session.get(Student, (job.owner, sha256)) if sha256 else None
    request = JobRequest.model_validate(job.request)
    own = None if request.options.plain_criteria else request.criteria
    return own or (student.criteria if student else None)


def start(
    service: Service, caller: Caller, source_id: UUID, is_batch: bool, request: TeachingRequest
) -> UUID:
    llm = service.settings.llm
    request = request.model_copy(update={"criteria": (request.criteria or "").strip() or None})
    if request.calls_model and not llm.model:
        raise Refusal(
            "teaching from criteria or a sample needs a model, and this service has none: "
            "its operator can name one with --model or PURIFY_MODEL"
        )
    lifecycle.check_budget(service, caller, request.budget)
    with service.transaction() as session:
        name = source_name(session, caller, source_id, is_batch)
        corrected = request.corrections and has_corrections(session, source_id, is_batch)
        if not corrected and not request.calls_model:
            raise Refusal("there is nothing to teach from: correct some lines, or give criteria")
        return TEACHINGS.start(
            service,
            session,
            Teaching(source_id=source_id, is_batch=is_batch, source_name=name),
            owner=caller.owner,
            request=request.model_dump(exclude_defaults=True),
            model=llm.model if request.calls_model else None,
            budget=service.settings.cap(request.budget),
        )


def get(service: Service, caller: Caller, teaching_id: UUID) -> TeachingView:
    with service.transaction() as session:
        return _view(session, *TEACHINGS.owned(session, caller, teaching_id))


def newest(session: Session, owner: str, most: int) -> list[TeachingView]:
    rows = session.execute(TEACHINGS.of(owner).limit(most)).all()
    return [_view(session, *row) for row in rows]


def _view(session: Session, teaching: Teaching, job: Job) -> TeachingView:
    student = session.get(Student, (job.owner, teaching.student)) if teaching.student else None
    return TeachingView(
        teaching_id=job.id,
        source=teaching.source_name,
        stage=teaching.stage if job.status == "running" else None,
        criteria=job.request.get("criteria"),
        student=student.sha256 if student else None,
        name=student.name if student else None,
        **shown(session, teaching, job),
        **teaching.report,
    )

"""Teaches a student. When it runs again, the LLM's stored verdicts are not paid for twice."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace

from purify.db.engine import storable
from purify.db.models.jobs import Job
from purify.db.models.teachings import Teaching
from purify.db.spending import spent
from purify.pipelines.core.errors import JudgeError
from purify.pipelines.core.event_loop import while_waiting
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.builtin.student.file import from_bytes, to_bytes
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.options.llm import NO_CAP
from purify.pipelines.sampling.files import Sample
from purify.pipelines.teaching.students.lessons import Lesson
from purify.pipelines.teaching.students.student import train_student
from purify.pipelines.teaching.students.teaching import Course, teach_from
from purify.workers.jobs import lifecycle
from purify.workers.judging import students
from purify.workers.judging.ledger import job_ledger
from purify.workers.results.corrections import HAS_LABELS
from purify.workers.results.sampling import JobSample
from purify.workers.scheduler.leases import Lease, LeaseLost
from purify.workers.storage import layout
from purify.workers.teaching import lessons, teachings
from purify.workers.teaching.teachings import TeachingRequest

_MOST_CORRECTED_CHARS = 20_000_000
_FAILURES_SHOWN = 10


def run(lease: Lease) -> str:
    service, request = lease.service, TeachingRequest.model_validate(lease.job.request)
    _say(lease, "reading the documents")
    with service.transaction() as session:
        if not (teaching := session.get(Teaching, lease.job.id)):
            raise LeaseLost
        done = teachings.done_jobs(teaching.source_id, teaching.is_batch)
        jobs = sorted(session.scalars(done), key=lambda job: job.file.path)
        labelled = session.scalars(done.where(HAS_LABELS).order_by(Job.id)).all()
        judged_by = {job: teachings.criteria_of(session, job) for job in labelled}
        base_id = teachings.student_of(session, teaching.source_id, teaching.is_batch)
        row = students.hold(session, lease.job.owner, base_id) if base_id else None
        earlier = service.store.get(layout.student(row.sha256)) if row else None
    base, notes = from_bytes(earlier) if earlier else Student(), list[str]()
    if base_id and not row:
        notes.append("the student that the job used has been deleted, so this one starts afresh")
    if {job.request.get("student") for job in jobs} - {base_id, None}:
        notes.append("its files used several students, and this builds on the one used last")
    criteria = base.criteria
    if request.calls_model:
        # Include the earlier criteria, or the LLM's verdicts would undo what they taught.
        criteria = _joined(base.criteria, request.criteria)
        request = request.model_copy(update={"criteria": criteria})
    elif not criteria and len(set(judged_by.values())) == 1:
        (criteria,) = set(judged_by.values())

    people = _corrected(lease, judged_by, request, notes) if request.corrections else []
    llms = _judged(lease, jobs, request, notes) if request.calls_model and jobs else []
    if not llms and (request.calls_model or not people):
        cause = notes[-1] if notes else "no document with any text is corrected or was judged"
        raise JudgeError(f"there was nothing to teach from: {cause}")
    _say(lease, "training the student")
    start = replace(base, criteria=criteria)
    taught = train_student([*people, *lessons.overruled(llms, people, base)], start)
    if taught.student is start and (taught.before or criteria == base.criteria):
        # The student has learnt nothing, so it must not be labelled with the new criteria.
        content, criteria = earlier or to_bytes(base), base.criteria
    else:
        content = to_bytes(taught.student)

    # The file is written in the commit, so a teaching that was cancelled leaves none behind.
    with lease.finish() as (session, job):
        student = students.register(service, session, job.owner, content, criteria)
        if student.name:
            notes.append(f"the result is the student “{student.name}”, which you have already")
        else:
            students.name_like(session, student, request.name or teaching.source_name)
        teaching = session.get_one(Teaching, job.id)
        teaching.student = student.sha256
        teaching.report = {
            "lessons": {"corrections": len(people), "llm": len(llms)},
            "base": row and (row.name or row.sha256[:12]),
            "before": asdict(taught.before) if taught.before else None,
            "after": asdict(taught.after) if taught.after else None,
            "caution": taught.caution,
            "notes": list(map(storable, notes)),
        }
        lifecycle.end(session, job, "done")
    return f"taught from {len(people)} corrected documents and {len(llms)} that the LLM judged"


def _joined(*criteria: str | None) -> str | None:
    lines = (line for each in criteria for line in (each or "").splitlines())
    return "\n".join(dict.fromkeys(lines)) or None


def _corrected(
    lease: Lease, judged_by: dict[Job, str | None], request: TeachingRequest, notes: list[str]
) -> list[Lesson]:
    found, size = list[Lesson](), 0
    for job, criteria in judged_by.items():
        for lesson in lessons.from_corrections(lease.service, job):
            lease.check()
            if (size := size + len(lesson.document.text)) > _MOST_CORRECTED_CHARS and found:
                notes.append(f"only the first {len(found):,} corrected documents were used")
                return found
            if not request.calls_model or criteria == request.criteria:
                found.append(lesson)
            elif lesson.corrected:
                # Use only the corrected lines, since the others were judged by other criteria.
                found.append(replace(lesson, asked=lesson.corrected))
    return found


def _judged(
    lease: Lease, jobs: Sequence[Job], request: TeachingRequest, notes: list[str]
) -> list[Lesson]:
    service, job, course = lease.service, lease.job, Course()
    with service.transaction() as session:
        paid = spent(session, [job.id]).get(job.id, Usage()).dollars or 0
    size = request.sample or teachings.SAMPLE

    def say(message: str) -> None:
        if message.startswith("the budget"):
            notes.append(message)
        _say(lease, message)

    def read(size: int) -> Sample:
        return JobSample(service, jobs, size).sample

    budget = NO_CAP if job.budget is None else job.budget
    llm = replace(service.settings.llm, model=job.model, budget=budget)
    teacher = LlmJudge(llm, criteria=request.criteria, ledger=job_ledger(service, job))
    left = None if job.budget is None else max(job.budget - paid, 0)
    # A cancelled teaching stops spending.
    with closing(teacher), while_waiting(lease.check):
        teacher.run(teach_from(course, read, size, teacher, budget=left, say=say))
    if course.stop:
        raise course.stop
    if course.failures and not course.lessons:
        raise JudgeError(f"the model judged no document. The first was {course.failures[0]}")
    notes += (f"left out {failure}" for failure in course.failures[:_FAILURES_SHOWN])
    if (more := len(course.failures) - _FAILURES_SHOWN) > 0:
        notes.append(f"left out {more:,} more")
    return course.lessons


def _say(lease: Lease, stage: str) -> None:
    with lease.advance() as (session, job):
        job.status, job.error = "running", None
        session.get_one(Teaching, job.id).stage = stage

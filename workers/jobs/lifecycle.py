"""A job's life: how it starts, pauses, ends and is taken up again."""

from collections import Counter
from collections.abc import Sequence
from uuid import NAMESPACE_OID, UUID, uuid5

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from purify.db import totals
from purify.db.batches import is_latest
from purify.db.keys import Caller
from purify.db.models.files import File
from purify.db.models.jobs import UNFINISHED, Ending, Job, Status, Step, StepKind
from purify.db.models.results import DocumentResult, FailedDocument, JudgedPart
from purify.pipelines.core.money import in_dollars
from purify.pipelines.options.judge import JUDGES
from purify.pipelines.options.llm import NO_CAP
from purify.pipelines.streams.names import output_name
from purify.workers.access import owned
from purify.workers.destinations import allowed, manifests, written
from purify.workers.errors.refusals import Conflict, Forbidden, NotFound, Refusal, TooBusy
from purify.workers.job_request import JobRequest
from purify.workers.judging import students
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service


def check_backlog(service: Service, session: Session, owner: str, more: int = 1) -> None:
    waiting = session.scalar(
        select(func.count()).where(Job.owner == owner, Job.finished_at.is_(None))
    )
    if (waiting or 0) + more > (limit := service.settings.max_queued_jobs):
        raise TooBusy(f"more than {limit:,} unfinished jobs (PURIFY_MAX_QUEUED_JOBS)", 30)


def most_budget(service: Service, caller: Caller) -> float | None:
    """Only a budget that the operator has named is a ceiling. The default one is not."""
    most = service.settings.llm.budget
    return None if most == NO_CAP or caller.may("admin") else most


def check_budget(service: Service, caller: Caller, budget: float | None) -> None:
    most = most_budget(service, caller)
    if budget is not None and most is not None and budget > most:
        raise Forbidden(
            f"a budget over the operator's {in_dollars(most)} needs a key with the admin scope"
        )


def start(
    service: Service,
    session: Session,
    file: File,
    request: JobRequest,
    batch_id: UUID | None = None,
    rerun_id: UUID | None = None,
) -> Job:
    output_url = None
    if file in session and (last := latest(session, file.id)):
        if file.source_url and not file.sha256:  # The file will be read from its source again.
            allowed.check_source(service.settings, file.owner, file.source_url)
        request = _placed_like(last, request)
        names = (each.corpus_options() for each in (JobRequest(**last.request), request))
        is_same = len({output_name(file.path, each) for each in names}) == 1
        if is_same and request.destination == last.request.get("destination"):
            output_url = last.output_url
    request = with_destination(service, file.owner, request.resolved(service.settings))
    if request.destination and not output_url:
        output_url = written.free_url(session, file, request)
    return start_each(service, session, [(file, output_url)], request, batch_id, rerun_id)[0]


def start_each(
    service: Service,
    session: Session,
    files: Sequence[tuple[File, str | None]],
    request: JobRequest,
    batch_id: UUID | None,
    rerun_id: UUID | None = None,
) -> list[Job]:
    """Each file comes with its output's address. `request` is resolved, and its place checked."""
    owner = files[0][0].owner
    if request.student and not students.hold(session, owner, request.student):
        raise NotFound(f"no such student: {request.student}")
    if request.budget_group and not rerun_id:
        rerun_id = uuid5(NAMESPACE_OID, repr((owner, request.budget_group)))
    is_stored = request.store or not request.destination
    shared = {
        "batch_id": batch_id,
        "rerun_id": rerun_id,
        "owner": owner,
        "request": request.model_dump(exclude_defaults=True),
        "model": service.settings.llm.model if request.calls_model else None,
        "budget": service.settings.cap(request.budget),
        "planned": not is_stored,
        "parts_planned": int(not is_stored),
    }
    jobs = [
        Job(file=file, output_url=url if request.destination else None, **shared)
        for file, url in files
    ]
    session.add_all(jobs)
    session.flush()
    if is_stored:
        steps.add_first(session, jobs, "plan")
    else:
        steps.add_first(session, jobs, "part", held=bool(request.drop_repeated))
        steps.add_first(session, jobs if request.drop_repeated else [], "count")
    return jobs


def with_destination(service: Service, owner: str, request: JobRequest) -> JobRequest:
    """Refuses one that this owner may not write to."""
    if not request.destination:
        return request
    checked = allowed.checked_destination(service.settings, owner, request.destination)
    return request.model_copy(update={"destination": checked})


def _placed_like(last: Job, request: JobRequest) -> JobRequest:
    """Whatever else a rerun changes, a file keeps its destination, and stays stored if it is."""
    if not (destination := request.destination or last.request.get("destination")):
        return request
    store = request.store or last.is_stored
    return request.model_copy(update={"destination": destination, "store": store})


def purify_again(
    service: Service, caller: Caller, file_id: UUID, request: JobRequest, *, inherit: bool = False
) -> UUID:
    with service.transaction() as session:
        file = owned(session, File, caller, file_id, keep=True)
        if inherit and (last := latest(session, file_id)):
            request = inherited(last, request)
        check_budget(service, caller, request.budget)
        check_backlog(service, session, caller.owner)
        return start(service, session, file, request).id


def inherited(job: Job, changes: JobRequest) -> JobRequest:
    """The job's settings, with those that `changes` names in their place."""
    given = changes.model_dump(exclude_unset=True)
    was = JobRequest.model_validate(job.request)
    if changes.student and changes.student != was.student:
        # A student brings its own criteria, and takes the place of a judge that has no use for it.
        given.setdefault("criteria", None)
        if not given["criteria"] and (plain := was.options.plain_criteria):
            # Literal criteria are exact, so they stay on as patterns beside the student.
            given.setdefault("keep", was.keep + plain.keep)
            given.setdefault("drop", was.drop + plain.drop)
        if not changes.judge and "student" not in JUDGES[was.judge or "local"].takes:
            given["judge"] = "local"
    kept = was.with_criteria(given.get("criteria", was.criteria)).model_dump()
    if was.only_criteria and given.get("only_criteria") is False and was.judge == "rules":
        kept["judge"] = None  # The general rule needs a real judge.
    if given.get("judge") and kept["judge"]:
        for name in {*JUDGES[kept["judge"]].takes} - {*JUDGES[given["judge"]].takes}:
            del kept[name]
    return JobRequest(**kept | given)


def latest(session: Session, file_id: UUID) -> Job | None:
    return session.scalar(select(Job).where(Job.file_id == file_id, is_latest()))


def latest_with_output(session: Session, file_id: UUID) -> Job | None:
    with_output = select(Job).where(Job.file_id == file_id, Job.outputs.has_key("purified"))
    return session.scalar(with_output.order_by(Job.created_at.desc(), Job.id.desc()).limit(1))


def start_parts(service: Service, session: Session, job: Job) -> None:
    """Release the job's parts. With `drop_repeated`, they first wait for a counting step."""
    if job.planned and job.request.get("drop_repeated"):
        steps.add(session, job, "count")
    steps.release(service, session, job, "part")


def merge_if_ready(session: Session, job: Job) -> None:
    if job.planned and job.parts_done == job.parts_planned:
        steps.add(session, job, "merge")


def pause(session: Session, job: Job, reason: str) -> None:
    job.status, job.error = "paused", reason
    paying = Step.kind.in_(("part", "teach", "check"))
    session.execute(update(Step).where(Step.job_id == job.id, paying).values(held=True))


def end(session: Session, job: Job, status: Status, error: str | None = None) -> None:
    """The caller holds the job's lock, and commits soon: this takes a lock of the whole owner."""
    job.status, job.error, job.error_kind, job.finished_at = status, error, None, func.now()
    session.execute(delete(Step).where(Step.job_id == job.id, Step.kind != "notify"))
    # Held until the commit, so that the feed's numbers become visible in their order.
    session.execute(select(func.pg_advisory_xact_lock(1, func.hashtext(job.owner))))
    session.add(Ending(owner=job.owner, job_id=job.id))
    totals.add(session, job.id, {f"jobs_{status}": 1})
    if job.request.get("webhook_url"):
        steps.add(session, job, "notify", job.run)
    manifests.start_after_last(session, job)


def cancel(service: Service, caller: Caller, job_id: UUID) -> None:
    with service.transaction() as session:
        cancel_locked(session, _locked(session, caller, job_id))


def cancel_locked(session: Session, job: Job) -> None:
    if job.status in UNFINISHED:
        end(session, job, "cancelled")
    elif job.status != "cancelled":
        raise Conflict(f"the job has already ended as {job.status}")


def resume(service: Service, caller: Caller, job_id: UUID, budget: float | None) -> None:
    """Go on with a paused job. A new budget holds for all that share it, which go on too."""
    check_budget(service, caller, budget)
    with service.transaction() as session:
        asked = owned(session, Job, caller, job_id)
        if asked.status not in UNFINISHED:
            raise Conflict(f"the job has already ended as {asked.status}")
        unfinished = select(Job.id).where(Job.owner == asked.owner, Job.finished_at.is_(None))
        job_ids = session.scalars(unfinished.where(Job.group_id == asked.group_id)).all()
    for each in job_ids:
        with service.transaction() as session:
            job = lock_job(session, each)
            if job and job.status in UNFINISHED:
                resume_locked(service, session, job, budget, "part")


def resume_locked(
    service: Service, session: Session, job: Job, budget: float | None, held: StepKind
) -> None:
    job.run += 1
    job.budget = _budget_now(service, job) if budget is None else service.settings.cap(budget)
    if job.status == "paused":
        job.status, job.error = "running", None
        steps.release(service, session, job, held)


def _budget_now(service: Service, job: Job) -> float | None:
    """A job that has the operator's budget gets more when the operator raises it."""
    operators = service.settings.llm.budget
    if "budget" in job.request or job.budget is None:
        return job.budget
    return job.budget if operators is None else service.settings.cap(max(job.budget, operators))


def retry(service: Service, caller: Caller, job_id: UUID) -> None:
    """Run again the parts that hold a failure or never ran. Stored verdicts are not paid twice."""
    with service.transaction() as session:
        job = _locked(session, caller, job_id)
        if job.status in UNFINISHED:
            raise Conflict(f"the job is still {job.status}")
        if job.status == "done" and not job.counts.get("failed") and not job.index_error:
            raise Conflict("nothing failed in this job")
        check_backlog(service, session, caller.owner)
        reopen(service, session, job)


def reopen(service: Service, session: Session, job: Job) -> None:
    """Retry a job that has ended with a failure, or was cancelled. The caller holds its lock."""
    job.run += 1
    job.index_error = None
    if job.status == "done" and not job.counts.get("failed"):
        index(service, session, job)
        return
    student = job.request.get("student")
    if student and not students.hold(session, job.owner, student):
        raise Refusal(f"the student of {job.file.path} has been deleted: run the file again")
    session.execute(delete(Step).where(Step.job_id == job.id, Step.kind != "notify"))
    failed = select(JudgedPart.part).where(JudgedPart.job_id == job.id, JudgedPart.has_failures)
    for table in (DocumentResult, FailedDocument, JudgedPart):
        session.execute(delete(table).where(table.job_id == job.id, table.part.in_(failed)))
    kept = session.scalars(select(JudgedPart).where(JudgedPart.job_id == job.id)).all()
    job.status, job.error, job.finished_at = "queued", None, None
    job.parts_done, job.progress = len(kept), sum(part.share for part in kept)
    job.counts = dict(sum((Counter(part.counts) for part in kept), Counter()))
    missing = sorted(set(range(job.parts_planned)) - {part.part for part in kept})
    share = (1 - job.progress) / max(len(missing), 1) if job.planned else 0
    steps.add_held(session, job, "part", {number: {"share": share} for number in missing})
    start_parts(service, session, job)
    if not job.planned:
        steps.add(session, job, "plan")
    merge_if_ready(session, job)


def index(service: Service, session: Session, job: Job) -> None:
    steps.add_held(session, job, "index", {number: {} for number in range(job.parts_planned)})
    steps.release(service, session, job, "index")


def _locked(session: Session, caller: Caller, job_id: UUID) -> Job:
    job = lock_job(session, owned(session, Job, caller, job_id).id)
    if job is None:
        raise NotFound(f"no such job: {job_id}")
    return job

"""Compares a run with an LLM. When it runs again, stored verdicts are not paid for twice."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from sqlalchemy import select

from purify.db.batches import latest_jobs
from purify.db.engine import storable
from purify.db.models.jobs import Job
from purify.db.models.teachings import Check
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import JudgeError
from purify.pipelines.core.event_loop import while_waiting
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.llm import NO_CAP
from purify.pipelines.teaching.checking import comparing
from purify.pipelines.teaching.checking.report import SAME_MODEL
from purify.workers.destinations.written import submission_of
from purify.workers.jobs import lifecycle
from purify.workers.judging.judges import judges
from purify.workers.judging.ledger import job_ledger
from purify.workers.judging.sites import in_sites
from purify.workers.results.sampling import JobSample
from purify.workers.scheduler.leases import Lease
from purify.workers.teaching import teachings
from purify.workers.teaching.checking import CheckRequest


def run(lease: Lease) -> str:
    service, request = lease.service, CheckRequest.model_validate(lease.job.request)
    with lease.advance() as (session, job):
        job.status, job.error = "running", None
        check = session.get_one(Check, job.id)
        own = (
            latest_jobs(check.source_id)
            if check.is_batch
            else select(Job).filter_by(id=check.source_id)
        )
        jobs = sorted(session.scalars(own), key=lambda job: job.file.path)
        if not (done := [job for job in jobs if job.status == "done"]):
            raise JudgeError("no file is done any more: check again once the new run has ended")
        skipped = check.is_batch and submission_of(session, done[0]).get("skipped")
        judged_by = done[0].request.get("criteria") or teachings.criteria_of(session, done[0])
    drawn = JobSample(
        service,
        done,
        request.sample,
        request.seed,
        lambda job, pieces: in_sites(Lease(service, lease.step, job), pieces),
    )
    sampled = [Lease(service, lease.step, done[index]) for index in drawn.sample.readings]
    others = {}
    if all(each.request.judge == "local" for each in sampled):
        settings = comparing.other_settings(judges().settings(sampled[0]))
        others = {each: partial(_deleted, lease, drawn, dict([each])) for each in settings}

    budget = NO_CAP if lease.job.budget is None else lease.job.budget
    llm = replace(service.settings.llm, model=lease.job.model, budget=budget, batch=False)
    options, ledger = sampled[0].request.options, job_ledger(service, lease.job)
    referee = LlmJudge(
        # Abridging uses the built-in judge, which is what we are checking.
        replace(llm, abridge=False),
        criteria=request.criteria or judged_by,
        only_criteria=options.only_criteria,
        ledger=ledger,
        kind=options.kind,
    )
    # A cancelled check stops spending.
    with closing(referee), while_waiting(lease.check):
        as_run = partial(_deleted, lease, drawn, {})
        report = comparing.check(
            drawn.sample, request.sample, as_run, others, referee, request.seed
        )
    if len(done) < len(jobs):
        report.notes.append(f"Only {len(done):,} of the {len(jobs):,} files were done.")
    if skipped:
        report.notes.append(f"Files that were skipped as unchanged ({skipped:,}) are not sampled.")
    if any(each.job.model == lease.job.model for each in sampled):
        report.notes.append(SAME_MODEL)
    with lease.finish() as (session, job):
        session.get_one(Check, job.id).report = _storable(asdict(report))
        lifecycle.end(session, job, "done")
    return f"checked {report.documents} documents of {report.files} files"


def _deleted(
    lease: Lease, drawn: JobSample, changes: dict[str, Any], documents: Sequence[Document]
) -> list[comparing.Deleted]:
    """The lines that each document's job deleted, or would delete with changed settings."""
    found: dict[int, comparing.Deleted] = {} if changes else dict(drawn.deleted)
    by_job = defaultdict(list)
    for document in documents:
        if id(document) not in found:
            by_job[drawn.job_of(document)].append(document)
    for job, own in by_job.items():
        lease.check()
        theirs = Lease(lease.service, lease.step, job)
        settings = replace(judges().settings(theirs), **changes)
        with closing(make_judge(settings, job_ledger(lease.service, lease.job))) as judge:
            deleted = comparing.deleting(judges().with_repeated(judge, theirs))(own)
        found.update(zip(map(id, own), deleted, strict=True))
    return [found[id(document)] for document in documents]


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _storable(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return storable(value) if isinstance(value, str) else value

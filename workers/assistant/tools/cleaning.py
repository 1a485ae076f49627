"""The tool that purifies a file. The workers do it, as for any other job."""

import asyncio
import time
from collections.abc import Sequence
from typing import BinaryIO
from uuid import UUID

from anyio import to_thread

from purify.db.models.jobs import Job
from purify.workers.access import owned, require
from purify.workers.assistant import events
from purify.workers.assistant.tools.base import Call, Tool, ToolResult, counted, fenced, plain
from purify.workers.assistant.tools.download import as_upload
from purify.workers.assistant.workspace import reading
from purify.workers.files import downloads
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import Counts, JobView, job_views

_PREVIEW_CHARACTERS = 2000


class Purify(Tool):
    """Clean a file by deleting junk lines (ads, navigation, footers), or the lines that the
    criteria name. Use it when asked to clean, purify, filter or strip a file. The original stays,
    and the result is a new file that can be downloaded."""

    name = "purify"
    doing = "Cleaning"

    file_path: str
    criteria: Text | None = None
    """What to delete or keep, in the user's words. Leave it out for ordinary cleaning."""

    async def run(self, call: Call) -> ToolResult:
        job_id = call.job_id or await to_thread.run_sync(self._start, call)
        call.meanwhile = _left_going("Started to clean the file, which goes on by itself", job_id)
        started, shown = time.monotonic(), ""
        while True:
            job = await to_thread.run_sync(_view, call, job_id)
            waited = time.monotonic() - started
            if job.status not in ("queued", "running") or waited > call.wait:
                break
            if (state := f"Cleaning {job.filename}: {job.progress:.0%}") != shown:
                call.send(events.Progress(text=(shown := state)))
            await asyncio.sleep(min(0.05 + waited / 10, 1))
        call.dollars = (job.cost.dollars or 0) if call.started else 0
        if job.status in ("queued", "running"):
            call.progress, name = job.progress, job.filename
            return _left_going(f"{name} is still being cleaned ({job.progress:.0%})", job_id)
        if job.status == "done":
            result = await to_thread.run_sync(_result, call, job)
        else:
            reason = f": {job.error}" if job.error else ""
            result = ToolResult.failure(f"{job.filename}: its job is {job.status}{reason}")
        return result.model_copy(update={"job_id": job_id})

    def _start(self, call: Call) -> UUID:
        """The newest job serves if it was asked the same, and went well or is still going."""
        require(call.caller, "write")
        upload, criteria = as_upload(call, self.file_path), (self.criteria or "").strip() or None
        with call.service.transaction() as session:
            last = lifecycle.latest(session, upload.file_id)
        was = JobRequest.model_validate(last.request if last else {})
        if upload.variant == "purified" and was.criteria:
            # Jobs start from the original, so cleaning an output further takes both criteria.
            wishes = f"{was.criteria}\n{criteria or ''}".splitlines()
            criteria = "\n".join(dict.fromkeys(wishes))
        well = last and last.status not in ("failed", "cancelled") and not last.counts.get("failed")
        if last and well and was.criteria == criteria:
            return last.id
        request = was.with_criteria(criteria).model_copy(update={"budget_group": call.budget_group})
        call.started = True
        return lifecycle.purify_again(call.service, call.caller, upload.file_id, request)


def purified(
    name: str, path: str, counts: Counts, failures: Sequence[str], output: BinaryIO
) -> ToolResult:
    """Tells of the output at `path`, made from the file `name`."""
    text, whole = reading.preview(output, _PREVIEW_CHARACTERS)
    deleted = (
        f"deleted {counts.lines_in - counts.lines_out:,} of {counted(counts.lines_in, 'line')}"
    )
    facts = [deleted]
    if counts.documents + counts.failed > 1:
        facts.append(f"{counted(counts.documents, 'document')} cleaned")
    if counts.emptied:
        facts.append(f"{counted(counts.emptied, 'document')} left empty")
    if counts.failed:
        facts.append(f"{counts.failed:,} failed and left out")
    remark = f"Purified {name}: {', '.join(facts)}"
    notes = [f"{counts.bytes_in:,} bytes of text in, {counts.bytes_out:,} out", *failures[:3]]
    heading = "The purified text:" if whole else "A preview of its start:"
    shown = [heading, text] if text else []
    return ToolResult(
        content="\n".join([remark, *notes, f"The purified file's path: {path}", *shown]),
        detail="\n\n".join([*map(plain, notes), *([heading, fenced(text)] if text else [])]),
        remark=remark,
    )


def _left_going(remark: str, job_id: UUID) -> ToolResult:
    advice = "Tell the user; the same call later gives the result."
    return ToolResult(content=f"{remark}, as job {job_id}. {advice}", remark=remark, job_id=job_id)


def _view(call: Call, job_id: UUID) -> JobView:
    with call.service.transaction() as session:
        return job_views(session, [owned(session, Job, call.caller, job_id)])[0]


def _result(call: Call, view: JobView) -> ToolResult:
    with call.service.transaction() as session:
        job = owned(session, Job, call.caller, view.job_id)
    output = downloads.output(call.service, job, "purified")
    failures = [f"{each.name}, row {each.row}: {each.reason}" for each in view.failures]
    with call.service.store.open(output.key) as stream:
        return purified(
            view.filename, f"{job.file_id}/{output.name}", view.counts, failures, stream
        )

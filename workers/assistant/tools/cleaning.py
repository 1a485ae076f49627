"""The tool that purifies a file. The workers do it, as for any other job."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, Literal
from uuid import UUID

from anyio import to_thread

from purify.db.models.jobs import Job
from purify.pipelines.stats.counts import WARNING, describe_counts
from purify.pipelines.stats.excerpt import Line
from purify.workers.access import owned, require
from purify.workers.assistant import events
from purify.workers.assistant.tools.base import (
    Call,
    NeedsApproval,
    Tool,
    ToolResult,
    counted,
    fenced,
    plain,
)
from purify.workers.assistant.tools.download import as_upload
from purify.workers.assistant.workspace import reading
from purify.workers.files import downloads
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import Counts, JobView, job_views
from purify.workers.results import removed

_PREVIEW_CHARACTERS = 2000
_SHOWN_CHANGES, _CHANGE_CHARACTERS = 15, 120


class Purify(Tool):
    """Clean a file by deleting junk lines (ads, navigation, footers), or the lines that the
    criteria name. Use it when asked to clean, purify, filter or strip a file. The original stays,
    and the result is a new file that can be downloaded."""

    name = "purify"
    doing = "Cleaning"

    file_path: str
    criteria: Text | None = None
    """What to delete or keep, in the user's words. Leave it out for ordinary cleaning."""
    only_criteria: bool | None = None
    """True if the user wants just what the criteria name to go, and no other junk."""
    keep: list[Text] | None = None
    """Regular expressions. A line that matches one always stays."""
    drop: list[Text] | None = None
    """Regular expressions. A line that matches one goes."""
    kind: Literal["auto", "page", "document"] | None = None
    """Of a page only the main content stays. A document, such as a book, loses only proven junk."""
    trim: bool | None = None
    """Also cut the ads that novel sites glue into paragraphs."""

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given, by their names at every entry point."""
        given = self.model_dump(exclude={"file_path"}, exclude_none=True)
        return given | {"criteria": (self.criteria or "").strip() or None}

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
        """Start a job, or reuse the newest if it has the same settings and has not gone wrong."""
        require(call.caller, "write")
        upload, options = as_upload(call, self.file_path), self.options
        with call.service.transaction() as session:
            last = lifecycle.latest(session, upload.file_id)
        was = JobRequest.model_validate(last.request if last else {})
        if upload.variant == "purified" and was.criteria:
            # Jobs start from the original, so cleaning an output further takes both criteria.
            wishes = f"{was.criteria}\n{options['criteria'] or ''}".splitlines()
            options["criteria"] = "\n".join(dict.fromkeys(wishes))
        if upload.variant == "purified":
            for name in options.keys() & {"keep", "drop"}:
                options[name] = list(dict.fromkeys([*getattr(was, name), *options[name]]))
        elif options["criteria"] != was.criteria:
            options.setdefault("only_criteria", False)
        changes = JobRequest(**options)
        well = last and last.status not in ("failed", "cancelled") and not last.counts.get("failed")
        if last and well and all(getattr(was, n) == getattr(changes, n) for n in options):
            return last.id
        if last and last.output_url and not call.approved:
            path = f"{upload.file_id}/{upload.path.rpartition('/')[2]}"
            raise NeedsApproval(
                f"Clean {last.file.path} again, and replace {last.output_url}?",
                self.model_dump(exclude_none=True) | {"file_path": path},
            )
        request = lifecycle.inherited(last, changes) if last else changes
        request = request.model_copy(update={"budget_group": call.budget_group})
        call.started = True
        return lifecycle.purify_again(call.service, call.caller, upload.file_id, request)


def purified(
    name: str,
    path: str,
    counts: Counts,
    failures: Sequence[str],
    output: BinaryIO,
    *,
    changes: Iterable[Line],
    understood: str | None,
) -> ToolResult:
    """Tells of the output at `path`, made from the file `name`."""
    text, whole = reading.preview(output, _PREVIEW_CHARACTERS)
    remark, further = f"Purified {name}: {_facts(counts)}", describe_counts(dict(counts))
    notes = [f"{counts.bytes_in:,} bytes of text in, {counts.bytes_out:,} out", *failures[:3]]
    notes += [further[label] for label in (WARNING, "ads") if label in further]
    if understood:
        notes.append(f"The criteria mean: {understood}")
    blocks = {
        "The first of what went:": _what_went(changes),
        "The purified text:" if whole else "A preview of its start:": text,
    }
    shown = [part for block in blocks.items() if block[1] for part in block]
    in_markdown = [f"{heading}\n\n{fenced(body)}" for heading, body in blocks.items() if body]
    return ToolResult(
        content="\n".join([remark, *notes, f"The purified file's path: {path}", *shown]),
        detail="\n\n".join([*map(plain, notes), *in_markdown]),
        remark=remark,
    )


def _facts(counts: Counts) -> str:
    deleted = counts.lines_in - counts.lines_out
    facts = [f"deleted {deleted:,} of {counted(counts.lines_in, 'line')}"]
    if cuts := describe_counts(dict(counts)).get("cuts"):
        facts.append(cuts)
    if counts.documents + counts.failed > 1:
        facts.append(f"{counted(counts.documents, 'document')} cleaned")
    if counts.emptied:
        facts.append(f"{counted(counts.emptied, 'document')} left empty")
    if counts.failed:
        facts.append(f"{counts.failed:,} failed and left out")
    return ", ".join(facts)


def _what_went(changes: Iterable[Line]) -> str:
    """The first deleted lines and cuts, each text once."""
    rows: dict[str, str] = {}
    for number, text, by, _, cuts in changes:
        gone = [text] if by else [text[start:end] for _, start, end, _ in cuts]
        for each in filter(None, map(str.strip, gone)):
            place = f"line {number}" if by else f"cut from line {number}"
            rows.setdefault(each, f"{place}: {each[:_CHANGE_CHARACTERS]}")
        if len(rows) >= _SHOWN_CHANGES:
            break
    return "\n".join(list(rows.values())[:_SHOWN_CHANGES])


def _left_going(remark: str, job_id: UUID) -> ToolResult:
    advice = "Tell the user; the same call later gives the result."
    return ToolResult(content=f"{remark}, as job {job_id}. {advice}", remark=remark, job_id=job_id)


def _view(call: Call, job_id: UUID) -> JobView:
    with call.service.transaction() as session:
        return job_views(session, [owned(session, Job, call.caller, job_id)])[0]


def _result(call: Call, view: JobView) -> ToolResult:
    with call.service.transaction() as session:
        job = owned(session, Job, call.caller, view.job_id)
    if not job.is_stored:
        remark = f"Purified {view.filename} into {job.output_url}: {_facts(view.counts)}"
        return ToolResult(content=f"{remark}. The service keeps no copy to read.", remark=remark)
    output = downloads.output(call.service, job, "purified")
    failures = [f"{each.name}, row {each.row}: {each.reason}" for each in view.failures]
    with call.service.store.open(output.key) as stream:
        return purified(
            view.filename,
            f"{job.file_id}/{output.name}",
            Counts(**removed.corrected_counts(call.service, job)),
            failures,
            stream,
            changes=removed.first_changes(call.service, job),
            understood=view.understood,
        )

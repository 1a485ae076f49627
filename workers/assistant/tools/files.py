"""The tool that lists, describes and deletes uploads."""

from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import func, select

from purify.db.models.files import File
from purify.pipelines.core.times import ago
from purify.pipelines.stats.report.templating import size
from purify.workers.access import owned, require
from purify.workers.assistant.prompt import HOW_TO_UPLOAD
from purify.workers.assistant.tools.base import (
    BlockingTool,
    Call,
    NeedsApproval,
    ToolResult,
    counted,
    plain,
)
from purify.workers.assistant.workspace.listing import UPLOADS, Upload
from purify.workers.assistant.workspace.paths import Files, Item, is_secret
from purify.workers.errors.refusals import Forbidden, Refusal
from purify.workers.files import retention
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import job_views

_LISTED = 20
_FOR_PEOPLE = ("job", "error", "criteria", "documents", "lines", "destination")


class FileManager(BlockingTool):
    """List the user's uploads (newest first), show one file's details and job status, or delete
    one. The user is asked before anything is deleted."""

    name = "file_manager"
    doing = "Looking at your files"

    action: Literal["list", "info", "delete"]
    file_path: str | None = None
    """For info and delete."""

    def do(self, call: Call) -> ToolResult:
        files = Files(call.service, call.caller)
        if self.action == "list":
            return _list(call)
        if not self.file_path:
            raise Refusal(f"{self.action} needs a file_path")
        return (_info if self.action == "info" else _delete)(call, files.file(self.file_path))


def when(time: datetime) -> str:
    """For the model. People are told how long ago it was."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _name(item: Item) -> str:
    return item.path.removeprefix(f"{UPLOADS}/")


def _list(call: Call) -> ToolResult:
    mine = File.owner == call.caller.owner
    with call.service.transaction() as session:
        total = session.scalars(select(func.count()).where(mine)).one()
        newest = select(File).where(mine).order_by(File.created_at.desc()).limit(_LISTED)
        files = [file for file in session.scalars(newest) if not is_secret(file.path)]
        statuses = [getattr(lifecycle.latest(session, file.id), "status", "") for file in files]
    remark = counted(total, "file") + (f", of which {len(files)} are listed" * (len(files) < total))
    if not total:
        return ToolResult(content=f"No files. To upload: {HOW_TO_UPLOAD}.", remark="No files yet")
    rows = [f"{remark}, newest first. It is now {when(datetime.now(UTC))}."]
    table = ["| File | Size | Uploaded | Job |", "|---|--:|---|---|"]
    for file, status in zip(files, statuses, strict=True):
        weight = size(file.size)
        rows.append(f"{file.id}/{file.path}: {weight}, {when(file.created_at)}, {status}")
        table.append(f"| {plain(file.path)} | {weight} | {ago(file.created_at)} | {status} |")
    return ToolResult(content="\n".join(rows), detail="\n".join(table), remark=remark)


def _info(call: Call, item: Item) -> ToolResult:
    facts: dict[str, object] = {"path": item.path, "bytes": item.size, "made": when(item.modified)}
    job = None
    if isinstance(item, Upload):
        with call.service.transaction() as session:
            facts["file id"] = owned(session, File, call.caller, item.file_id).id
            job = lifecycle.latest(session, item.file_id)
            views = job_views(session, [job] if job else [])
        for view in views:
            counts = view.counts
            facts |= {
                "job id": view.job_id,
                "job": f"{view.status} ({view.progress:.0%})",
                "error": view.error,
                "judge": view.judge,
                "criteria": view.criteria,
                "documents": f"{counts.documents:,} cleaned, {counts.failed:,} failed",
                "lines": f"{counts.lines_in:,} in, {counts.lines_out:,} out",
                "search index": view.index,
            }
        if job and job.output_url:
            facts["destination"] = job.output_url
        if job and job.status == "done" and job.is_stored:
            facts["purified file"] = f"{item.file_id}/{job.outputs['purified']['name']}"
    rows = {name: f"{name}: {value}" for name, value in facts.items() if value is not None}
    return ToolResult(
        content="\n".join(rows.values()),
        detail="\n".join(f"- {plain(rows[name])}" for name in _FOR_PEOPLE if name in rows),
        remark=f"{_name(item)}, {size(item.size)}, from {ago(item.modified)}",
        job_id=job.id if job else None,
    )


def _delete(call: Call, item: Item) -> ToolResult:
    require(call.caller, "write")
    if not isinstance(item, Upload):
        raise Forbidden(f"{item.path}: system documents cannot be deleted")
    if item.variant != "original":
        raise Refusal(f"{item.path} can only be deleted with its original, which is {item.file_id}")
    if not call.approved:
        raise NeedsApproval(
            f"Delete {_name(item)} ({size(item.size)}, uploaded {ago(item.modified)}) "
            "and all that was made from it? This cannot be undone.",
            {"action": "delete", "file_path": str(item.file_id)},
        )
    retention.delete_file(call.service, call.caller, item.file_id)
    return ToolResult(content=f"Deleted {item.path}", remark=f"Deleted {_name(item)}")

"""The tool that offers a file. The client fetches it."""

import hashlib
from typing import Literal

from purify.workers.assistant import events
from purify.workers.assistant.tools.base import BlockingTool, Call, ToolResult, plain
from purify.workers.assistant.workspace.listing import Upload
from purify.workers.assistant.workspace.paths import Files
from purify.workers.errors.refusals import Forbidden
from purify.workers.files import downloads, uploads
from purify.workers.job_request import JobRequest

Mode = Literal["auto", "rdt", "nplt", "http"]


class FileDownload(BlockingTool):
    """Send a file to the user, when they ask to get, download or be sent one. It needs the file's
    exact name or path."""

    name = "file_download"
    doing = "Getting the file"

    file_path: str
    transport_mode: Mode = "auto"
    """Leave it unless the user names one."""

    def do(self, call: Call) -> ToolResult:
        item = as_upload(call, self.file_path)
        issued = downloads.issue(
            call.service, call.caller, item.file_id, item.variant, job_id=item.job_id
        )
        file, mode = issued.file, transport(self.transport_mode, call.entry_point)
        call.offer = events.Download(
            file_id=item.file_id,
            job_id=item.job_id,
            variant=item.variant,
            filename=file.name,
            size=file.size,
            sha256=file.sha256,
            transport_mode=mode,
            is_auto=self.transport_mode == "auto",
            token=issued.token,
            url=(call.service.settings.public_url or "").rstrip("/") + issued.path,
            expires_at=issued.expires_at,
        )
        remark = f"{file.name} is ready to download"
        if call.entry_point.client != "web":
            remark += f" by {mode.upper()}"
        if self.transport_mode not in ("auto", mode):
            remark += f", as {self.transport_mode.upper()} is not available here"
        detail = f"- {plain(file.name)}, {file.size:,} bytes\n- SHA-256 `{file.sha256}`"
        return ToolResult(content=f"{remark}.", remark=remark, detail=detail)


def transport(asked: Mode, entry_point: events.EntryPoint) -> events.Transport:
    """Choose a download's transport. `auto` never picks a less safe one than the conversation's."""
    if entry_point.client == "web" or asked == "http":
        return "http"
    if asked == "auto" and not entry_point.is_local:
        return entry_point.channel
    if "rdt" in entry_point.transports and asked != "nplt":
        return "rdt"
    return "nplt" if "nplt" in entry_point.transports else "http"


def as_upload(call: Call, path: str) -> Upload:
    """Jobs and tokens belong to uploads, so a system document is copied among them, once."""
    files = Files(call.service, call.caller)
    item = files.file(path)
    if isinstance(item, Upload):
        return item
    if not call.caller.may("write"):
        raise Forbidden(f"{path}: a copy goes among your files, which needs the write scope")
    name = item.path.rpartition("/")[2]
    uploads.admit(call.service, call.caller, item.size)
    with files.open(item) as stream, uploads.Incoming(call.service, call.caller, name) as copy:
        digest = hashlib.sha256(item.path.encode(errors="replace"))
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
            copy.write(chunk)
        request = JobRequest(judge="local", index=False)
        accepted = copy.accept(request, idempotency_key=f"document:{digest.hexdigest()}")
    copied = files.file(str(accepted.file_id))
    assert isinstance(copied, Upload)
    return copied

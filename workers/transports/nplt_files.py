"""Uploads and downloads over NPLT."""

from purify.db.keys import Caller
from purify.workers.files import downloads, uploads
from purify.workers.service import Service
from purify.workers.transports import payloads
from purify.workers.transports.frames import MOST_PAYLOAD, BadFrame, Frame, Kind, as_json
from purify.workers.transports.link import Gone, Link
from purify.workers.transports.threads import BLOCK, blocking, next_block, opened


async def upload(service: Service, caller: Caller, link: Link, frame: Frame) -> None:
    sent = payloads.read(frame, payloads.FileMetadata)
    request = await blocking(sent.request().resolved, service.settings)
    await blocking(uploads.admit, service, caller, sent.size)
    async with opened(lambda: uploads.Incoming(service, caller, sent.filename)) as incoming:
        received, block = 0, bytearray()
        while received < sent.size:
            data = await _next_data(link, received, sent.size)
            received += len(data)
            block += data
            if len(block) >= BLOCK or received == sent.size:
                await blocking(incoming.write, bytes(block))
                block.clear()
        accepted = await blocking(
            incoming.accept,
            request,
            batch_id=sent.batch_id,
            path=sent.path,
            idempotency_key=sent.idempotency_key,
        )
    # The name comes last, since it may itself hold "(ID: ...)".
    stored = f"Stored (ID: {accepted.file_id}) (JOB: {accepted.job_id}): {accepted.filename}"
    await link.send(Kind.CHAT_TEXT, stored.encode())


async def _next_data(link: Link, received: int, size: int) -> bytes:
    try:
        frame = await link.receive(link.timing.silence, "FILE_DATA")
    except Gone:
        raise BadFrame(f"the upload ended after {received:,} of {size:,} bytes") from None
    if frame.kind is not Kind.FILE_DATA:
        raise BadFrame(f"{frame.kind.name} came after {received:,} of the upload's {size:,} bytes")
    if not frame.payload:
        raise BadFrame("FILE_DATA is empty")
    if received + len(frame.payload) > size:
        raise BadFrame(f"the upload holds more than the {size:,} bytes of its FILE_METADATA")
    return frame.payload


async def download(service: Service, link: Link, frame: Frame) -> None:
    token = payloads.read(frame, payloads.DownloadRequest).download_token
    file = await blocking(downloads.redeem, service, token)
    async with opened(lambda: service.store.open(file.key)) as stream:
        metadata = {"filename": file.name, "size": file.size, "sha256": file.sha256}
        await link.send(Kind.FILE_METADATA, as_json(metadata))
        while block := await next_block(stream, file):
            starts = range(0, len(block), MOST_PAYLOAD)
            await link.send(Kind.FILE_DATA, *(block[at : at + MOST_PAYLOAD] for at in starts))

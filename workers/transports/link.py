"""The server's end of one NPLT connection: frames in and out, and its time limits."""

import asyncio
import contextlib
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from purify.workers.transports import frames
from purify.workers.transports.frames import BadFrame, Frame, Kind

_READ_BYTES = 1 << 16
_QUEUED_FRAMES = 16
_FAREWELL_SECONDS = 1


@dataclass(frozen=True, kw_only=True)
class Timing:
    """In seconds."""

    sign_in: float = 10
    heartbeat: float = frames.HEARTBEAT_SECONDS
    silence: float = frames.SILENCE_SECONDS


class Gone(Exception):
    """The peer has left, or reads no more."""


class Link:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, timing: Timing
    ) -> None:
        self.timing = timing
        self.own_host: str = writer.get_extra_info("sockname")[0]
        self.is_encrypted = writer.get_extra_info("ssl_object") is not None
        self._reader, self._writer = reader, writer
        self._decoder = frames.Decoder(frames.TO_SERVER)
        self._seq = 0
        self._arrived: asyncio.Queue[Frame | Exception] = asyncio.Queue(_QUEUED_FRAMES)
        self._ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._listening = asyncio.create_task(self._listen())

    async def receive(self, seconds: float | None = None, awaited: str = "frame") -> Frame:
        """The next frame that is no heartbeat."""
        try:
            async with asyncio.timeout(seconds):
                arrived = await self._arrived.get()
        except TimeoutError:
            raise BadFrame(f"no {awaited} came for {seconds:g} s", 408) from None
        if isinstance(arrived, Exception):
            raise arrived
        return arrived

    async def send(self, kind: Kind, *payloads: bytes) -> None:
        for payload in payloads:
            if self._writer.is_closing():
                raise Gone
            self._writer.write(frames.encode(kind, self._seq, payload))
            self._seq += 1
        try:
            async with asyncio.timeout(self.timing.silence):
                await self._writer.drain()
        except OSError:
            raise Gone from None

    async def while_peer_stays(self, work: Coroutine[Any, Any, None]) -> None:
        """Do `work`, but stop it if the connection ends first."""
        task = asyncio.create_task(work)
        try:
            either: list[asyncio.Future[Any]] = [task, self._ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise self._ended.result()
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def close(self, error: bytes | None = None) -> None:
        self._listening.cancel()
        try:
            await asyncio.gather(self._listening, return_exceptions=True)
            with contextlib.suppress(Gone, OSError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    if error:
                        await self._say_last(error)
                    self._writer.close()
                    await self._writer.wait_closed()
        finally:
            self._writer.transport.abort()

    async def _say_last(self, error: bytes) -> None:
        await self.send(Kind.ERROR, error)
        if self._writer.can_write_eof():
            self._writer.write_eof()
        # Closing on unread bytes resets the connection, which can destroy the ERROR on its way.
        while await self._reader.read(_READ_BYTES):
            pass

    async def _listen(self) -> None:
        try:
            while True:
                if not (frame := await self._read_frame()).is_heartbeat:
                    await self._arrived.put(frame)
        except (BadFrame, Gone) as end:
            self._ended.set_result(end)
            await self._arrived.put(end)

    async def _read_frame(self) -> Frame:
        """The time-out is for a whole frame, so that a peer cannot hold on by dripping bytes."""
        try:
            async with asyncio.timeout(self.timing.silence):
                while (frame := self._decoder.take()) is None:
                    if not (data := await self._reader.read(_READ_BYTES)):
                        self._decoder.end()
                        raise Gone
                    self._decoder.feed(data)
                    # Let other tasks run: `read` does not while it has buffered bytes.
                    await asyncio.sleep(0)
        except TimeoutError:
            raise BadFrame(f"no frame came for {self.timing.silence:g} s", 408) from None
        except OSError:
            raise Gone from None
        return frame

"""For every entry point: say something, or answer a question, and read the turn's events.

Both raise a Refusal before the first event; later faults are `error` events. Closing the generator
stops the turn, and keeps what it has done.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial
from uuid import UUID

from anyio import CancelScope, to_thread
from sqlalchemy.exc import SQLAlchemyError
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.pipelines.core.errors import PurifyError
from purify.pipelines.judges.llm.chat.model import ChatModel
from purify.workers.access import check_key
from purify.workers.assistant import events, history
from purify.workers.assistant.context import Context, fixed_tokens
from purify.workers.assistant.events import EntryPoint, Event
from purify.workers.assistant.lease import Busy, ConversationLease
from purify.workers.assistant.prompt import HOW_TO_UPLOAD
from purify.workers.assistant.turn import Turn
from purify.workers.errors.refusals import Refusal, TooLarge, Unauthorized
from purify.workers.judging.rate_limits import SharedRateLimits
from purify.workers.service import Service

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2
"""A turn that was just stopped needs a moment to let go."""


def say(
    service: Service, caller: Caller, conversation_id: UUID, message: str, entry_point: EntryPoint
) -> AsyncGenerator[Event, None]:
    """If an approval is pending, a message declines it, whatever its words."""
    message = storable(message)

    def check(limit: int) -> None:
        if not message.strip():
            raise Refusal("the message is empty")
        if fixed_tokens() + history.tokens_in(message) > limit:
            raise TooLarge(
                f"the message does not fit the model's context of {limit:,} tokens "
                f"(PURIFY_CONTEXT_TOKENS). To work on a long text, {HOW_TO_UPLOAD}"
            )

    take = partial(ConversationLease, service, caller, conversation_id, check=check)
    return _events(service, caller, entry_point, take, lambda turn: turn.say(message))


def answer(
    service: Service,
    caller: Caller,
    conversation_id: UUID,
    approval_id: UUID,
    approved: bool,
    entry_point: EntryPoint,
) -> AsyncGenerator[Event, None]:
    """The only way that anything is approved. The turn goes on from where it stopped."""
    take = partial(ConversationLease, service, caller, conversation_id, approval_id=approval_id)
    return _events(service, caller, entry_point, take, lambda turn: turn.answer(approved is True))


async def _events(
    service: Service,
    caller: Caller,
    entry_point: EntryPoint,
    take: Callable[[], ConversationLease],
    play: Callable[[Turn], Awaitable[None]],
) -> AsyncGenerator[Event, None]:
    lease = await _patiently(take)
    queue: asyncio.Queue[Event] = asyncio.Queue()
    # A task of its own, so that the lease is renewed and let go whatever the reader does.
    stop = CancelScope()
    task = asyncio.create_task(
        _turn(service, caller, entry_point, lease, play, queue.put_nowait, stop)
    )
    try:
        yield events.Start(conversation_id=lease.id)
        while not isinstance(event := await queue.get(), events.End):
            yield event
        yield event
    finally:
        stop.cancel()
        with CancelScope(shield=True):
            await asyncio.shield(task)


@retry(
    retry=retry_if_exception_type(Busy),
    stop=stop_after_delay(_PATIENCE_SECONDS),
    wait=wait_fixed(0.1),
    reraise=True,
)
async def _patiently(take: Callable[[], ConversationLease]) -> ConversationLease:
    return await to_thread.run_sync(take)


async def _turn(
    service: Service,
    caller: Caller,
    entry_point: EntryPoint,
    lease: ConversationLease,
    play: Callable[[Turn], Awaitable[None]],
    send: Callable[[Event], None],
    stop: CancelScope,
) -> None:
    failure, limits = None, SharedRateLimits(service.redis)

    async def book(limit: str, seconds: float) -> float:
        return await to_thread.run_sync(limits.turn, limit, seconds)

    renewing = asyncio.create_task(_renew(service, caller, lease, stop))
    try:
        # The first client of a process imports much, which must not hold up the loop.
        async with contextlib.aclosing(
            await to_thread.run_sync(ChatModel, lease.llm, book)
        ) as model:
            context = Context(lease, model, lease.context_tokens)
            try:
                with stop:
                    await play(Turn(service, caller, entry_point, lease, context, send))
                if stop.cancelled_caught:
                    await to_thread.run_sync(check_key, service, caller)
                    lease.record(events.INTERRUPTED)
            finally:
                lease.tokens = context.tokens
    except Exception as error:
        lease.record(failure := _failure(error))
    finally:
        renewing.cancel()
        try:
            await to_thread.run_sync(partial(lease.save, release=True))
            if lease.pending:
                send(events.Approval.model_validate(lease.pending))
        except Exception as error:
            failure = failure or _failure(error)
        if failure:
            send(failure)
        send(events.meter(lease.tokens, lease.context_tokens, lease.dollars))
        send(events.End())


async def _renew(
    service: Service, caller: Caller, lease: ConversationLease, stop: CancelScope
) -> None:
    while not stop.cancel_called:
        await asyncio.sleep(min(service.settings.lease_seconds / 3, 2))
        try:
            await to_thread.run_sync(check_key, service, caller)
            if not await to_thread.run_sync(lease.renew):
                stop.cancel()
        except Unauthorized:
            stop.cancel()
        except SQLAlchemyError:
            pass


def _failure(error: Exception) -> events.Error:
    if isinstance(error, PurifyError):
        return events.Error(message=storable(str(error)))
    log.error("a turn failed", exc_info=error)
    return events.Error(message="the service failed in this turn: its log says why")

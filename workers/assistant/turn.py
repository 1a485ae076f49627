"""One turn: ask the model, run the tools it calls, and ask again until it answers in words."""

import json
import re
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import orjson
from anyio import get_cancelled_exc_class, to_thread

from purify.db.keys import Caller
from purify.pipelines.core.errors import ModelError, Paused
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.workers.assistant import events, history, tools
from purify.workers.assistant.context import Context
from purify.workers.assistant.lease import ConversationLease
from purify.workers.assistant.settings import AssistantSettings
from purify.workers.assistant.tools.base import Call, NeedsApproval, ToolResult
from purify.workers.service import Service

_MOST_CALLS = 16
"""In one reply."""
_DECLINED = ToolResult(success=False, error="the user declined", remark="Declined: nothing changed")
_INTERRUPTED = ToolResult.failure("the turn was interrupted before this call gave a result")
_TOO_MANY = ToolResult.failure(f"not run: a reply may call {_MOST_CALLS} tools at most")


class Turn:
    def __init__(
        self,
        service: Service,
        caller: Caller,
        entry_point: events.EntryPoint,
        lease: ConversationLease,
        context: Context,
        send: Callable[[events.Event], None],
    ) -> None:
        self._service, self._caller, self._entry_point = service, caller, entry_point
        self._lease, self._context, self._send = lease, context, send
        self._steps = 0

    async def say(self, message: str) -> None:
        lease = self._lease
        if lease.asked:
            lease.record(events.Answer(question=lease.asked["question"], approved=False))
        for number, call in enumerate(history.unanswered(lease.messages)):
            self._finish(call, _DECLINED if lease.asked and not number else _INTERRUPTED)
        # Signed thinking is needed only within its turn, and another model would refuse it.
        lease.messages = [
            {key: value for key, value in each.items() if key != "reasoning_details"}
            for each in lease.messages
        ]
        lease.messages.append({"role": "user", "content": message})
        lease.record(events.Message(text=message))
        await self._go_on()

    async def answer(self, approved: bool) -> None:
        asked = self._lease.asked
        assert asked
        self._steps = asked["steps"]
        self._lease.record(events.Answer(question=asked["question"], approved=approved))
        call = history.unanswered(self._lease.messages)[0]
        if approved:
            await self._run(call, asked["arguments"], approved=True)
        else:
            self._finish(call, _DECLINED)
        await self._go_on()

    def tell(self, event: events.Event) -> None:
        self._lease.record(event)
        self._send(event)

    async def _go_on(self) -> None:
        while True:
            for number, call in enumerate(history.unanswered(self._lease.messages)):
                arguments = _arguments(call)
                name = call["function"]["name"]
                self.tell(events.ToolCall(id=call["id"], name=name, arguments=arguments or {}))
                if number >= _MOST_CALLS:
                    self._finish(call, _TOO_MANY)
                elif not await self._run(call, arguments):
                    return
            await self._save()
            self._count_step()
            reply = await self._ask()
            if reply.finish_reason in ("length", "content_filter"):
                self.tell(events.Notice(text=f"The reply was cut off ({reply.finish_reason})."))
            if not reply.calls:
                return

    def _count_step(self) -> None:
        if self._steps >= (most := AssistantSettings.read().chat_steps):
            raise Paused(f"stopped after {most} steps (PURIFY_CHAT_STEPS): say how to go on")
        self._steps += 1

    async def _ask(self) -> Completion:
        context, reply = self._context, Completion()
        self._send(events.Thinking())
        if context.is_full:
            await self._compress()
        try:
            await context.ask(reply, self._send)
        except Fault as fault:
            if fault.kind not in ("too long", "crowded"):
                raise context.model.explain(fault) from None
            # The context is smaller than we were told.
            context.limit = min(context.limit, context.tokens)
            if not await self._compress():
                raise context.model.explain(fault) from None
            self._count_step()
            return await self._ask()
        finally:
            message = history.message_of(reply)
            if said := (message["content"] or "").strip():
                self._lease.record(events.Text(text=message["content"]))
        if not reply.calls and not said:
            raise ModelError("the model's reply was empty: say it again")
        for call in message.get("tool_calls", []):
            # Servers check past calls too, so one bad call would spoil the conversation for good.
            function = call["function"]
            function["name"] = re.sub(r"[^A-Za-z0-9_-]", "_", function["name"])[:64] or "unnamed"
            if _arguments(call) is None:
                function["arguments"] = "{}"
        self._lease.messages.append(message)
        await self._save()
        return reply

    async def _compress(self) -> bool:
        if changed := await self._context.compress():
            self.tell(events.Notice(text="Earlier messages were compressed to fit the context."))
        return changed

    async def _run(
        self, call: dict[str, Any], arguments: dict[str, Any] | None, *, approved: bool = False
    ) -> bool:
        """False if the turn must wait for the user."""
        lease = self._lease
        setting = Call(
            self._service,
            self._caller,
            self._entry_point,
            approved,
            lease.messages,
            self._send,
            budget_group=str(lease.id),
        )
        try:
            result = await tools.run(call["function"]["name"], arguments or {}, setting)
        except NeedsApproval as need:
            lease.pending = {
                "id": str(uuid4()),
                "question": need.question,
                "arguments": need.arguments,
                "steps": self._steps,
            }
            return False
        except get_cancelled_exc_class():
            if setting.meanwhile:
                self._finish(call, setting.meanwhile)
            raise
        finally:
            lease.spend(setting.dollars or None)
        self._finish(call, result)
        if setting.offer:
            self.tell(setting.offer)
        return True

    def _finish(self, call: dict[str, Any], result: ToolResult) -> None:
        said = {"success": result.success, "error": result.error}
        said["content"] = history.clipped(result.content, self._context.limit // 4)
        content = json.dumps(
            {k: v for k, v in said.items() if v not in ("", None)}, ensure_ascii=False
        )
        self._lease.messages.append(
            {"role": "tool", "tool_call_id": call["id"], "content": content}
        )
        shown = result.model_dump(include={"success", "remark", "detail", "job_id"})
        self.tell(events.ToolOutcome(id=call["id"], name=call["function"]["name"], **shown))

    async def _save(self) -> None:
        self._lease.tokens = self._context.tokens
        await to_thread.run_sync(self._lease.save)


def _arguments(call: dict[str, Any]) -> dict[str, Any] | None:
    """None unless they are a JSON object that Postgres can hold."""
    try:
        arguments = orjson.loads(call["function"]["arguments"])
        holds_nul = b"\\u0000" in orjson.dumps(arguments).replace(b"\\\\", b"")
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return arguments if isinstance(arguments, dict) and not holds_nul else None

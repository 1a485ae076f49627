"""Routes that run the assistant's tools one at a time, for an assistant of the caller's own."""

from typing import Any
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from purify.workers.api.callers import Reader, TheService
from purify.workers.assistant import events, tools
from purify.workers.assistant.tools.base import (
    WAIT_SECONDS,
    Call,
    NeedsApproval,
    Question,
    ToolReply,
)
from purify.workers.errors.refusals import NotFound

router = APIRouter(prefix="/api/tools", tags=["assistant"])


class ToolRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    arguments: dict[str, Any] = {}
    approved: StrictBool = False
    """The user has said yes to the question that this call raised before."""
    wait: float = Field(default=WAIT_SECONDS, ge=0, le=WAIT_SECONDS)
    """For how many seconds `purify` waits for its job."""
    job_id: UUID | None = None
    """The job that an earlier call of `purify` left going."""


@router.post("/{name}")
async def run_tool(service: TheService, caller: Reader, name: str, body: ToolRequest) -> ToolReply:
    """Call one of the assistant's tools. Its failure is a result, with status 200."""
    if name not in (names := [tool.name for tool in tools.STANDALONE]):
        raise NotFound(f"no such tool: there are {', '.join(names)}")
    call = Call(
        service, caller, events.EntryPoint(), body.approved, wait=body.wait, job_id=body.job_id
    )
    try:
        result = await tools.run(name, body.arguments, call)
    except NeedsApproval as need:
        question = Question(question=need.question, arguments=need.arguments)
        return ToolReply(
            success=False, error="it needs approval", remark=need.question, approval=question
        )
    return ToolReply(
        **dict(result), download=call.offer, progress=call.progress, started=call.started
    )

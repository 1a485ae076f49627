"""What a turn tells its entry point. Each entry point (HTTP, NPLT) words these in its own way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from purify.workers.files.downloads import Variant
from purify.workers.jobs.views import View

ClientKind = Literal["cli", "desktop", "web"]
Transport = Literal["rdt", "nplt", "http"]


@dataclass(frozen=True)
class EntryPoint:
    """How the user is connected."""

    client: ClientKind = "web"
    transports: Mapping[str, int] = field(default_factory=dict)
    """The ports of NPLT and RDT, if they are running."""
    channel: Transport = "http"
    """What the conversation itself travels by."""
    is_local: bool = True
    """The conversation is unencrypted and within this machine, so RDT would expose nothing more."""


class Start(View):
    type: Literal["start"] = "start"
    conversation_id: UUID


class Message(View):
    """What the user said. It appears in the history alone."""

    type: Literal["message"] = "message"
    text: str


class Thinking(View):
    type: Literal["thinking"] = "thinking"
    text: str = ""
    """A piece of the model's reasoning; empty when the model has just been asked."""


class Text(View):
    type: Literal["text"] = "text"
    text: str
    """A piece of the answer, in Markdown."""


class ToolCall(View):
    type: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: dict[str, Any]


class Progress(View):
    type: Literal["progress"] = "progress"
    text: str


class ToolOutcome(View):
    type: Literal["tool_result"] = "tool_result"
    id: str
    name: str
    success: bool
    remark: str
    detail: str
    """Markdown, which may quote the user's files."""
    job_id: UUID | None = None


class Approval(View):
    """The turn stops here, and goes on with the user's answer."""

    type: Literal["approval"] = "approval"
    id: UUID
    question: str


class Answer(View):
    """What the user answered to an approval. It appears in the history alone."""

    type: Literal["answer"] = "answer"
    question: str
    approved: bool


class Download(View):
    type: Literal["download"] = "download"
    file_id: UUID
    job_id: UUID | None
    variant: Variant
    filename: str
    size: int
    sha256: str
    transport_mode: Transport
    is_auto: bool = False
    """The user named no transport."""
    token: str | None = Field(repr=False)
    """Null in the history, as is `url`: tokens are never stored."""
    url: str | None = Field(repr=False)
    expires_at: datetime


class Notice(View):
    type: Literal["notice"] = "notice"
    text: str


class Meter(View):
    type: Literal["meter"] = "meter"
    tokens: int
    context_tokens: int
    dollars: float | None
    """All that the conversation has cost. Null if the model's price is unknown."""
    text: str


class Error(View):
    type: Literal["error"] = "error"
    message: str


class End(View):
    type: Literal["end"] = "end"


Event = Annotated[
    Start
    | Message
    | Thinking
    | Text
    | ToolCall
    | Progress
    | ToolOutcome
    | Approval
    | Answer
    | Download
    | Notice
    | Meter
    | Error
    | End,
    Field(discriminator="type"),
]

INTERRUPTED = Notice(text="This turn was stopped before the answer was complete.")


def meter(tokens: int, context_tokens: int, dollars: float | None) -> Meter:
    text = f"{tokens:,}/{context_tokens:,} tokens ({tokens / context_tokens:.0%})"
    if dollars is not None:
        text += f" · ${dollars:.3f}"
    return Meter(tokens=tokens, context_tokens=context_tokens, dollars=dollars, text=text)

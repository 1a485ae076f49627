"""What every tool shares: typed parameters, one kind of result, and the way to ask for approval."""

import inspect
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self
from uuid import UUID

from anyio import to_thread
from pydantic import AfterValidator, BaseModel, ConfigDict

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.workers.assistant import events
from purify.workers.assistant.history import Message
from purify.workers.jobs.views import View
from purify.workers.service import Service

WAIT_SECONDS = 120
_REMARK_LENGTH = 200
Storable = Annotated[str, AfterValidator(storable)]


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _one_line(text: str) -> str:
    text = _printable(text)
    return text if len(text) <= _REMARK_LENGTH else text[: _REMARK_LENGTH - 1] + "…"


class ToolResult(View):
    success: bool = True
    content: Storable = ""
    """For the model."""
    error: Storable | None = None
    detail: Storable = ""
    """Markdown, for the user who wants to see more."""
    remark: Annotated[str, AfterValidator(_one_line)]
    """One line, for the user."""
    job_id: UUID | None = None
    """The job that it tells of."""

    @classmethod
    def failure(cls, error: str) -> Self:
        return cls(success=False, error=error[:2000], remark=error)


class Question(View):
    question: str
    arguments: dict[str, Any]


class ToolReply(ToolResult):
    """The result of a call from outside a conversation."""

    download: events.Download | None = None
    progress: float | None = None
    """From 0 to 1, if the job is still going. Send its `job_id` with the next call."""
    started: bool = False
    """Whether this call started the job."""
    approval: Question | None = None
    """Nothing was done. Ask the user, and on a yes send these arguments with `approved`."""


class NeedsApproval(Exception):
    """On a yes the tool is run again with `arguments`, which name just what the question names."""

    def __init__(self, question: str, arguments: dict[str, Any]) -> None:
        super().__init__(question)
        self.question, self.arguments = _printable(question), arguments


@dataclass
class Call:
    """One call's surroundings. None of this comes from the model."""

    service: Service
    caller: Caller
    entry_point: events.EntryPoint
    approved: bool = False
    messages: list[Message] = field(default_factory=list)
    send: Callable[[events.Event], None] = lambda _event: None
    wait: float = WAIT_SECONDS
    """For how many seconds a tool waits for a job."""
    job_id: UUID | None = None
    """The job that an earlier call left going. A tool tells of it, and starts none."""
    started: bool = False
    """Set by a tool, once it has started a job."""
    progress: float | None = None
    """Set by a tool that leaves its job going."""
    meanwhile: ToolResult | None = None
    """Set by a tool: what is true if the turn is stopped before the tool ends."""
    budget_group: str | None = None
    """The jobs that one conversation starts share one budget."""
    offer: events.Download | None = None
    """Set by a tool. It goes to the user, and never to the model."""
    dollars: float = 0
    """Set by a tool: what it spent."""


class Tool(BaseModel):
    """A subclass's fields are the parameters, and its docstring tells the model when to use it."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, str_max_length=8000)
    name: ClassVar[str]
    doing: ClassVar[str] = "Working"
    """What the user is told while it runs."""

    @abstractmethod
    async def run(self, call: Call) -> ToolResult: ...

    @classmethod
    def definition(cls) -> dict[str, Any]:
        """In the plain part of JSON Schema, which every server takes."""
        schema = cls.model_json_schema()
        properties = {}
        for name, rich in schema["properties"].items():
            rich = rich.get("anyOf", [{}])[0] | rich
            wanted = ("type", "enum", "items", "minimum", "maximum", "description", "default")
            properties[name] = {k: rich[k] for k in wanted if rich.get(k) is not None}
            properties[name].get("items", {}).pop("maxLength", None)
        return {
            "name": cls.name,
            "description": " ".join(inspect.cleandoc(cls.__doc__ or "").split()),
            "parameters": {
                "type": "object",
                "properties": properties,
                "required": schema.get("required", []),
            },
        }


class BlockingTool(Tool):
    """It runs in a thread."""

    async def run(self, call: Call) -> ToolResult:
        return await to_thread.run_sync(self.do, call)

    @abstractmethod
    def do(self, call: Call) -> ToolResult: ...


def fenced(text: str) -> str:
    """A Markdown block that `text` cannot break out of."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}" if text.strip() else ""


def plain(text: str) -> str:
    """`text` as it must be written to stay text within a line of Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&!~#])", r"\\\1", " ".join(text.split()))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

"""The tool that runs familiar commands."""

import asyncio
from functools import partial
from typing import Literal

from anyio import to_thread
from pydantic import Field

from purify.workers.assistant.tools.base import Call, Tool, ToolResult, fenced
from purify.workers.assistant.workspace import commands
from purify.workers.assistant.workspace.paths import Files
from purify.workers.job_request import Text

_DONE = {
    "ls": "Listed files",
    "cat": "Read a file",
    "grep": "Looked for exact text",
    "head": "Read the start of a file",
    "tail": "Read the end of a file",
    "ps": "Listed the processes",
    "pwd": "Looked at the folders",
    "whoami": "Looked up whose key this is",
    "df": "Looked at the disks",
    "free": "Looked at the memory",
}


class CommandExecutor(Tool):
    """Run one read-only command, to list or read files, find exact text in them, or see processes.
    There is no shell, so no pipes. Paths are relative: the user's files are in uploads/, and the
    system's in documents/."""

    name = "command_executor"
    doing = "Reading"

    command: Literal["ls", "cat", "grep", "head", "tail", "ps", "pwd", "whoami", "df", "free"]
    args: list[Text] = Field(default_factory=list, max_length=100)
    """Such as ["-n", "20", "app.log"]."""

    async def run(self, call: Call) -> ToolResult:
        command = commands.Command(Files(call.service, call.caller), call.caller)
        work = partial(command.run, self.command, self.args)
        error = None
        try:
            # The command watches the time itself. This is for a store that does not answer.
            async with asyncio.timeout(commands.SECONDS):
                await to_thread.run_sync(work, abandon_on_cancel=True)
        except TimeoutError:
            error = f"{self.command} was stopped after {commands.SECONDS} s"
        output = command.output
        return ToolResult(
            success=not error,
            error=error,
            content=output or "(no output)",
            detail=fenced(f"$ {' '.join([self.command, *self.args])}\n{output}"),
            remark=error or _DONE[self.command],
        )

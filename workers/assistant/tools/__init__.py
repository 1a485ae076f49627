"""The assistant's tools. A tool's failure is a result, never an exception."""

import logging
from functools import cache
from typing import Any

from anyio import to_thread
from pydantic import ValidationError

from purify.pipelines.core.errors import PurifyError
from purify.workers.access import check_key
from purify.workers.assistant.tools.base import Call, NeedsApproval, Tool, ToolResult
from purify.workers.assistant.tools.cleaning import Purify
from purify.workers.assistant.tools.command import CommandExecutor
from purify.workers.assistant.tools.cropper import Cropper
from purify.workers.assistant.tools.download import FileDownload
from purify.workers.assistant.tools.files import FileManager
from purify.workers.assistant.tools.monitor import SysMonitor
from purify.workers.assistant.tools.search import DocumentSearch, FileSearch

log = logging.getLogger(__name__)

STANDALONE: tuple[type[Tool], ...] = (
    *(Purify, FileSearch, DocumentSearch, FileDownload),
    *(FileManager, SysMonitor, CommandExecutor),
)
"""Those that need no conversation."""
TOOLS = {tool.name: tool for tool in STANDALONE} | {Cropper.name: Cropper}


@cache
def definitions() -> list[dict[str, Any]]:
    """As the chat API takes them."""
    return [{"type": "function", "function": tool.definition()} for tool in TOOLS.values()]


async def run(name: str, arguments: dict[str, Any], call: Call) -> ToolResult:
    """Raises NeedsApproval, or Unauthorized if the key is revoked before the result is there."""
    await to_thread.run_sync(check_key, call.service, call.caller)
    result = await _run(name, arguments, call)
    await to_thread.run_sync(check_key, call.service, call.caller)
    return result


async def _run(name: str, arguments: dict[str, Any], call: Call) -> ToolResult:
    if name not in TOOLS:
        return ToolResult.failure(f"there is no tool {name[:100]!r}: there are {', '.join(TOOLS)}")
    try:
        tool = TOOLS[name].model_validate(arguments)
    except ValidationError as error:
        return invalid(error)
    try:
        return await tool.run(call)
    except NeedsApproval:
        raise
    except PurifyError as error:
        return ToolResult.failure(str(error))
    except Exception:
        log.exception("the tool %s failed", name)
        return ToolResult.failure(f"{name} failed in the service: its log says why")


def invalid(error: ValidationError) -> ToolResult:
    causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return ToolResult.failure(f"bad arguments: {'; '.join(causes)}")

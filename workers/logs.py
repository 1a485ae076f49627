"""Logs as JSON lines, each with the job it is about, and never a secret or a document's text."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

context: ContextVar[dict[str, Any] | None] = ContextVar("log context", default=None)
"""Fields for every line logged from here on, such as `job_id`."""


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **(context.get() or {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote what it choked on.
            line["error"] = type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            line["where"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def set_up() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    # Libraries tell of URLs and arguments at the level of info.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("purify").setLevel(logging.INFO)
    logging.captureWarnings(True)

"""Which input each file of an output folder is for, so that no run replaces another input's output.

A checkpoint is one command's alone, and this record is shared by all that write to the folder.
"""

import filecmp
import json
import logging
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.runner.changes import is_gone
from purify.pipelines.runner.checkpoint import Checkpoint, claims_of, is_running
from purify.pipelines.runner.output import output_stamp
from purify.pipelines.runner.plan import Plan, Target, real
from purify.pipelines.runner.remote import WEB, is_url
from purify.pipelines.runner.sources import Source

_WAIT_SECONDS = 600
_SCHEMA = "CREATE TABLE IF NOT EXISTS claims (name TEXT PRIMARY KEY, origin TEXT, run TEXT)"


def claimed(plan: Plan, checkpoint: Checkpoint) -> Plan:
    """An input whose output's name is taken comes back with that as its error."""
    if not (run := checkpoint.key):
        return plan
    folder, targets, replaced = plan.output or "", list[Target](), list[str]()
    own = set(map(_origin, plan.sources))
    with closing(sqlite3.connect(claims_of(real(folder)), _WAIT_SECONDS)) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute(_SCHEMA)
        for target in plan.targets:
            path, (source,) = target.path or "", target.sources
            # A file's name need not be valid Unicode.
            name = json.dumps(path.removeprefix(folder.rstrip("/")))
            row = database.execute("SELECT * FROM claims WHERE name = ?", [name]).fetchone()
            other, by = (json.loads(row[1]), row[2]) if row else (None, run)
            if other and other not in own and not source.error:
                is_written = output_stamp(path) or (by != run and is_running(by))
                if is_written and _exists(other) and not _is_copy(source, other):
                    error = f"{path} is the output of {other}: write elsewhere, or delete it first"
                    source = replace(source, error=error)
                elif is_written and by != run and not _exists(other):
                    replaced.append(other)
            if not source.error and (other, by) != (_origin(source), run):
                claim = (name, json.dumps(_origin(source)), run)
                database.execute("REPLACE INTO claims VALUES (?, ?, ?)", claim)
            targets.append(Target(path, [source]))
    if replaced:
        message = "replacing the outputs of inputs that are gone: %d, such as that of %s"
        logging.getLogger("purify").warning(message, len(replaced), replaced[0])
    return replace(plan, targets=targets)


def _origin(source: Source) -> str:
    """A source's name holds no secret, and stays the same when its address is signed anew."""
    return source.name if is_url(source.path) else os.path.abspath(source.path)


def _exists(origin: str) -> bool:
    with suppress(PurifyError):  # Its store may want other keys than this run has.
        return origin.startswith(WEB) or not is_gone(origin)
    return True


def _is_copy(source: Source, origin: str) -> bool:
    with suppress(OSError):
        return filecmp.cmp(source.path, origin, shallow=False)
    return False

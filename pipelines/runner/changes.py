"""What the runs into one folder have written there: what is new, and what --sync may remove."""

import json
import logging
import os
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from purify.pipelines.runner import remote
from purify.pipelines.runner.output import output_stamp, remove
from purify.pipelines.runner.plan import Plan, Target, with_names_kept
from purify.pipelines.runner.sources import Source

log = logging.getLogger("purify")


@dataclass
class Changes:
    """Since the last run that came to its end. Each has an `input`, and its `output`."""

    added: list[dict[str, str]] = field(default_factory=list)
    changed: list[dict[str, str]] = field(default_factory=list)
    removed: list[dict[str, str]] = field(default_factory=list)
    stale: list[dict[str, str]] = field(default_factory=list)
    """Outputs that are still there, though their inputs are gone."""


def is_gone(path: str) -> bool:
    """Only on the word of the file system. A listing may have been filtered, or have failed."""
    if remote.is_url(path):
        return remote.stamp(path) is None
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def remove_if_ours(path: str, stamp: str) -> bool:
    """Whether it is now gone. One that has changed since it had `stamp` is someone else's work."""
    if (now := output_stamp(path)) == stamp:
        remove(path)
    return now in (stamp, None)


def _origin(source: Source) -> str:
    return source.path if remote.is_url(source.path) else os.path.abspath(source.path)


class Outputs:
    def __init__(self, database: sqlite3.Connection, plan: Plan) -> None:
        self._database = database
        self._folder = f"{(plan.output or '').rstrip('/')}/"
        written = defaultdict(list)
        for name, origin in self._run("SELECT name, origin FROM outputs WHERE stamp IS NOT NULL"):
            written[json.loads(origin)[1]].append(json.loads(name))
        self.plan = (
            with_names_kept(plan, lambda source: written[_origin(source)]) if written else plan
        )

    def note(self, target: Target, recipe: str, stamp: str | None) -> None:
        """It has been written or, with no `stamp`, dropped. Equal recipes give equal bytes."""
        name, (source,) = self._name(target), target.sources
        query = "SELECT recipe, stamp, change FROM outputs WHERE name = ?"
        was_recipe, was_stamp, change = self._run(query, name).fetchone() or (None, None, None)
        if not stamp:
            change = "removed" if was_stamp else change
        elif not was_stamp:
            change = "changed" if change == "removed" else "added"
        elif recipe != was_recipe:
            change = change or "changed"
        # What can be read only once is never gone, and its address may hold a secret.
        origin = json.dumps([source.name, source.stamp and _origin(source)])
        row = (name, origin, recipe, stamp, change)
        self._run("REPLACE INTO outputs VALUES (?, ?, ?, ?, ?)", *row)

    def conclude(self, *, sync: bool) -> Changes:
        changes, planned = Changes(), set(map(self._name, self.plan.targets))
        unlisted = next((source for source in self.plan.sources if source.error), None)
        if sync and unlisted:
            log.warning("--sync removed nothing, as %s could not be listed or read", unlisted.name)
        rows = self._run("SELECT name, origin, stamp, change FROM outputs ORDER BY name").fetchall()
        for name, origin, stamp, change in rows:
            (shown, path), output = json.loads(origin), json.loads(name)
            if stamp and path and name not in planned and not unlisted and is_gone(path):
                if sync and remove_if_ours(self._folder + output, stamp):
                    change = "removed"
                    gone = "UPDATE outputs SET stamp = NULL, change = 'removed' WHERE name = ?"
                    self._run(gone, name)
                else:
                    change = "stale"
                if sync and change == "stale":
                    log.warning("%s has changed since Purify wrote it, and was left", output)
            if change:
                getattr(changes, change).append({"input": shown, "output": output})
        self._run("DELETE FROM outputs WHERE stamp IS NULL")
        self._run("UPDATE outputs SET change = NULL WHERE change IS NOT NULL")
        return changes

    def _name(self, target: Target) -> str:
        return json.dumps((target.path or "").removeprefix(self._folder))

    def _run(self, query: str, *values: Any) -> sqlite3.Cursor:
        return self._database.execute(query, values)

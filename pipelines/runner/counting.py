"""The first pass of --drop-repeated, which finds the lines that many documents share."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from purify.pipelines.core.errors import InputError
from purify.pipelines.judges.line_counts import LineCounts
from purify.pipelines.pieces import Piece
from purify.pipelines.runner.delivery import Watcher
from purify.pipelines.runner.engines import Engine, in_order
from purify.pipelines.runner.plan import Plan, Target
from purify.pipelines.runner.sources import Source
from purify.pipelines.runner.work import Counting, Work


class _Step(NamedTuple):
    size: int
    section: bool = False
    last: bool = False
    ends_file: bool = False
    failed: bool = False


def rereadable(plan: Plan, folder: str) -> Plan:
    """The plan, with a copy in place of each input that can be read only once."""

    def copied(source: Source) -> Source:
        if source.stamp or source.error:
            return source
        path = os.path.join(folder, os.urandom(8).hex())
        try:
            with source.open() as stream, open(path, "wb") as copy:
                shutil.copyfileobj(stream, copy)
        except InputError as error:
            return replace(source, error=str(error).removeprefix(f"{source.name}: "))
        return replace(source, path=path, size=os.path.getsize(path))

    targets = [Target(each.path, list(map(copied, each.sources))) for each in plan.targets]
    return replace(plan, targets=targets)


def find_repeated(
    plan: Plan, engine: Engine, work: Work, least: int, folder: str, watcher: Watcher
) -> str:
    """The path of a sorted list of the hashes of the lines in `least` documents or more."""
    path = os.path.join(folder, "repeated")
    counting = Counting(settings=work.settings, options=work.options)
    with closing(LineCounts()) as counts, open(path, "wb") as repeated:
        steps = in_order(_steps(plan), engine, counting, lambda: watcher.advance(0))
        for step, hashes in steps:
            watcher.advance(step.size)
            counts.add(hashes or b"", section=step.section, last=step.last)
            if step.ends_file:
                counts.end_file(failed=step.failed)
        repeated.writelines(counts.repeated(least))
    return path


def _steps(plan: Plan) -> Iterator[tuple[_Step, Piece | None]]:
    for source in plan.sources:
        position, failed = 0, False
        try:
            for piece in source.pieces(plan.options):
                size, position = piece.position - position, piece.position
                yield _Step(size, "section" in piece.header, piece.header["last"]), piece
        except InputError:
            failed = True  # The second pass reports it.
        yield _Step(0, ends_file=True, failed=failed), None

"""One run of `purify clean`: every planned file through the judge, in order, resumably."""

import importlib.metadata
import os
import sqlite3
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from purify.pipelines.core.errors import InputError, PurifyError, SettingsError
from purify.pipelines.core.outcome import Failure
from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces import Piece
from purify.pipelines.runner.changes import Changes, Outputs
from purify.pipelines.runner.checkpoint import Checkpoint, key_of, unkept
from purify.pipelines.runner.claims import claimed
from purify.pipelines.runner.contents import Contents
from purify.pipelines.runner.delivery import Delivery, Watcher
from purify.pipelines.runner.engines import AsyncEngine, Engine, in_order
from purify.pipelines.runner.failures import list_failures
from purify.pipelines.runner.output import output_stamp
from purify.pipelines.runner.plan import Plan, is_device, real
from purify.pipelines.runner.sources import Source, describe
from purify.pipelines.runner.work import Work
from purify.pipelines.stats.stats import Stats

if TYPE_CHECKING:
    from purify.pipelines.runner.sites import RunSites


class _Step(NamedTuple):
    """A piece, or else the end of a source, or else a target that a past run finished."""

    target: int
    source: int | None = None
    number: int | None = None
    position: int = 0
    error: str | None = None
    stored: bool = False


@dataclass(kw_only=True)
class Run:
    plan: Plan
    work: Work
    judge: Judge
    watcher: Watcher
    jobs: int
    drop_repeated: int | None = None
    sync: bool = False

    def __post_init__(self) -> None:
        self.changes: Changes | None = None
        """Once a run into a folder has come to its end."""
        self._outputs: Outputs | None = None
        self.stats = Stats()
        self.stats.totals["skipped"] = self.plan.hidden
        self.resumed_files = self.resumed_pieces = 0
        self._delivery: Delivery | None = None
        self._ended = 0

    def execute(self) -> None:
        """After an error or an interrupt, `stats` tells of the outputs that are whole."""
        try:
            with ExitStack() as stack:
                self._execute(stack)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = self.plan.output or "standard output"
            raise PurifyError(f"cannot write {place}: {describe(error)}") from None
        except MemoryError:
            raise PurifyError("out of memory: lower --max-record-mb or --jobs") from None
        except sqlite3.DatabaseError as error:
            raise unkept(str(error)) from None

    def _execute(self, stack: ExitStack) -> None:
        plan, work = self.plan, self.work
        engine = stack.enter_context(closing(self._engine()))
        lasting = bool(plan.output) and not is_device(plan.output or "")
        is_folder = plan.targets[0].path != plan.output
        if self.sync and not (is_folder and plan.is_listed):
            raise SettingsError(
                "--sync needs an output folder, and an input that is a folder, a prefix or a "
                "glob in quotes"
            )
        command = [real(plan.output or ""), plan.first_input.rstrip("/")] if lasting else []
        checkpoint = stack.enter_context(closing(Checkpoint(command, plan.output)))
        if checkpoint.was_killed and type(engine) is Engine:
            # A worker costs a twelfth more time, but a document that kills it fails alone.
            engine = stack.enter_context(closing(self._pool()))
        if is_folder:
            checkpoint.keep_with(command[0])
            self._outputs = Outputs(checkpoint.database, plan)
            plan = self.plan = claimed(self._outputs.plan, checkpoint)
        self._contents = Contents(checkpoint.database, plan.options)
        self._versions = self._compare() if lasting else {}
        self._keys = self._make_keys(lasting)
        checkpoint.keep_only(set(self._keys))
        finished = {n for n in range(len(plan.targets)) if self._is_finished(n, checkpoint)}
        if self.drop_repeated and len(finished) < len(plan.targets):
            from purify.pipelines.runner.counting import find_repeated, rereadable

            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="purify-"))
            plan = self.plan = rereadable(plan, folder)
            self.watcher.stage("counting lines", plan.size)
            found = find_repeated(plan, engine, work, self.drop_repeated, folder, self.watcher)
            work = replace(work, repeated=found)
        sites = None
        if self._learns_sites:
            from purify.pipelines.runner.sites import RunSites

            sites = RunSites(plan.sources, engine, work, lambda: self.watcher.advance(0))
        self.watcher.stage("cleaning", plan.size)
        try:
            steps = stack.enter_context(closing(self._steps(finished, checkpoint, sites)))
            self._deliver(
                in_order(steps, engine, work, lambda: self.watcher.advance(0)), checkpoint
            )
        finally:
            if self._delivery:
                self._delivery.discard()
            self._list_failures(checkpoint)
        if self._outputs:
            self.changes = self._outputs.conclude(sync=self.sync)

    @property
    def _learns_sites(self) -> bool:
        return self.work.settings.learns_sites(self.work.settings.chosen_judge())

    def _compare(self) -> dict[str, str | None]:
        """The version of each input, by name."""
        self.watcher.stage("comparing", self.plan.size)
        versions = {}
        for source in self.plan.sources:
            versions[source.name] = self._contents.version(source, lambda: self.watcher.advance(0))
            self.watcher.advance(source.size or 0)
        return versions

    def _engine(self) -> Engine:
        settings = self.work.settings
        if self.judge.calls_model:
            return AsyncEngine(self.judge, settings.llm.max_inflight_bytes)
        return Engine(self.judge) if self.jobs == 1 else self._pool()

    def _pool(self) -> Engine:
        from purify.pipelines.runner.pool import Pool

        return Pool(self.judge, self.jobs, self.plan.size)

    def _make_keys(self, lasting: bool) -> list[str]:
        plan, work = self.plan, self.work
        if not lasting:
            return [str(number) for number in range(len(plan.targets))]

        def facts(sources: list[Source]) -> list[object]:
            # What can be read only once has no stamp, and never matches a past run.
            return [
                (each.name, each.error or self._versions[each.name] or os.urandom(8).hex())
                for each in sources
            ]

        shared = key_of(
            importlib.metadata.version("purify"),
            self.judge.fingerprint,
            self._learns_sites,
            plan.options.to_json(),
            self.drop_repeated and (self.drop_repeated, facts(plan.sources)),
            None if work.settings.llm.cache else os.urandom(8).hex(),
        )
        self._recipes = [key_of(shared, each.path, facts(each.sources)) for each in plan.targets]
        return [f"{recipe} {work.report} {work.diff}" for recipe in self._recipes]

    def _is_finished(self, number: int, checkpoint: Checkpoint) -> bool:
        path = self.plan.targets[number].path
        record = checkpoint.finished(self._keys[number])
        return bool(path and record and not self.work.diff and record[0] == output_stamp(path))

    def _steps(
        self, finished: set[int], checkpoint: Checkpoint, sites: "RunSites | None"
    ) -> Generator[tuple[_Step, Piece | None], None, None]:
        for index, target in enumerate(self.plan.targets):
            if index in finished:
                yield _Step(index), None
                continue
            for at, source in enumerate(target.sources):
                error = None
                try:
                    pieces = self._contents.pieces(source, self._versions.get(source.name))
                    for number, piece in enumerate(
                        sites.pieces(source, pieces) if sites else pieces
                    ):
                        stored = checkpoint.has_piece(self._keys[index], at, number)
                        step = _Step(index, at, number, piece.position, stored=stored)
                        yield step, None if stored else piece
                except InputError as problem:
                    error = str(problem)
                yield _Step(index, at, position=source.size or 0, error=error), None

    def _deliver(self, steps: Iterator[tuple[_Step, bytes | None]], checkpoint: Checkpoint) -> None:
        position = 0
        for step, data in steps:
            target, key = self.plan.targets[step.target], self._keys[step.target]
            if step.source is None:
                self._recall(step.target, checkpoint)
                continue
            delivery = self._delivery = self._delivery or Delivery(
                target, key, self.plan.options, checkpoint, self.watcher
            )
            documents = 0
            if step.number is not None:
                data = data or checkpoint.piece(key, step.source, step.number)
                documents = delivery.add(step.source, step.number, data, stored=step.stored)
                self.resumed_pieces += step.stored
            reached = max(position, min(step.position, target.sources[step.source].size or 1 << 62))
            self.watcher.advance(reached - position, documents, earlier=step.stored)
            position = reached
            if step.number is None:
                position = 0
                delivery.end_source(step.source, step.error)
                if step.source == len(target.sources) - 1:
                    delivery.finish()
                    if self._outputs and delivery.written:
                        # If some failures may not recur, record no recipe, so that the next run
                        # tries again.
                        recipe = "" if delivery.worth_retrying else self._recipes[step.target]
                        self._outputs.note(target, recipe, delivery.stamp)
                    self.stats.merge(delivery.stats)
                    self._delivery, self._ended = None, step.target + 1
            checkpoint.save(at_once=step.number is None)

    def _recall(self, number: int, checkpoint: Checkpoint) -> None:
        record = checkpoint.finished(self._keys[number])
        assert record
        stats = Stats.from_json(record[1])
        self.stats.merge(stats)
        if stats.totals["failed"]:
            for line in checkpoint.failures(self._keys[number]):
                self.watcher.failure(Failure.from_json_line(line).message)
        sources = self.plan.targets[number].sources
        size = sum(source.size or 0 for source in sources)
        self.watcher.advance(size, stats.totals["documents_in"], earlier=True)
        self.resumed_files += len(sources)
        self._ended = number + 1

    def _list_failures(self, checkpoint: Checkpoint) -> None:
        lines = (line for key in self._keys[: self._ended] for line in checkpoint.failures(key))
        list_failures(self.plan, self._ended, lines if self.stats.totals["failed"] else None)

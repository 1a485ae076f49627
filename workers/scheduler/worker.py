"""One worker: a Celery consumer whose threads take leases, run steps and keep the leases alive."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import signals
from redis import RedisError
from sqlalchemy import exc

from purify.pipelines.core.errors import SettingsError
from purify.workers import logs
from purify.workers.judging.quarantine import SUSPECT_CRASHES
from purify.workers.scheduler import leases, wakeups
from purify.workers.scheduler.attempts import attempt, decline
from purify.workers.scheduler.lanes import LANES, THREADS
from purify.workers.scheduler.leases import Lease
from purify.workers.scheduler.slots import Slots
from purify.workers.scheduler.steps import Failed
from purify.workers.scheduler.sweeper import keep_sweeping
from purify.workers.service import Service

log = logging.getLogger(__name__)


class StepFailed(Exception):
    """Tells Celery, and so Flower. What follows from the failure has been stored already."""


class Worker:
    def __init__(self, service: Service, queues: tuple[str, ...]) -> None:
        self.service = service
        self._queues = queues
        self._name = f"{'+'.join(queues)}-{os.getpid()}@{socket.gethostname()}"
        self._slots = Slots()
        self._leases: dict[int, Lease] = {}
        self._stop = threading.Event()
        self._outdated: SettingsError | None = None

    def serve(self) -> None:
        """Until SIGTERM or SIGINT, and then until the steps in hand are finished."""
        # With Python's default of 5 ms, a computing thread delays every query of the other threads.
        sys.setswitchinterval(0.001)
        app = self.service.celery

        def run_step(step_id: int) -> str:
            if isinstance(remark := self.run_step(step_id), Failed):
                raise StepFailed(str(remark))
            return remark

        for name in wakeups.TASK_NAMES.values():
            app.task(name=name, shared=False, throws=(StepFailed,))(run_step)
        signals.setup_logging.connect(_keep_our_logging)
        self.start_renewing()
        sweeper = threading.Thread(target=self._sweep, name="sweeper", daemon=True)
        signals.worker_ready.connect(lambda **_: sweeper.start(), weak=False)
        log.info("worker %s is starting", self._name)
        try:
            app.Worker(
                hostname=self._name,
                queues=self._queues,
                pool_cls="threads",
                concurrency=sum(THREADS[queue] for queue in self._queues),
                without_gossip=True,
                without_mingle=True,
                quiet=True,
            ).start()
        finally:
            self._stop.set()
            self._announce(0)
        if self._outdated:
            raise self._outdated

    def _sweep(self) -> None:
        try:
            keep_sweeping(self.service, self._stop)
        except SettingsError as error:
            # The schema has changed, so this worker would only take messages that it cannot act on.
            log.error("this worker stops: %s", error)
            self._outdated = error
            os.kill(os.getpid(), signal.SIGTERM)

    def start_renewing(self) -> None:
        threading.Thread(target=self._keep_alive, name="leases", daemon=True).start()

    def run_step(self, step_id: int) -> str:
        try:
            lease = leases.take(self.service, step_id)
        except (exc.OperationalError, exc.TimeoutError):
            return "Postgres is away; the sweeper will send the step again"
        if lease is None:
            return "nothing to do: the step is done, held or another worker's"
        lane, is_suspect = LANES[lease.step.lane], lease.step.crashes >= SUSPECT_CRASHES
        with self._holding(lease), self._slots.take(lane, alone=is_suspect) as admitted:
            return self._attempt(lease) if admitted else decline(lease)

    def _attempt(self, lease: Lease) -> str:
        step, started = lease.step, time.monotonic()
        logs.context.set({"job_id": step.job_id, "step": step.kind, "part": step.number})
        remark = attempt(lease)
        log.info(remark, extra={"fields": {"seconds": round(time.monotonic() - started, 3)}})
        logs.context.set(None)
        return remark

    @contextmanager
    def _holding(self, lease: Lease) -> Iterator[None]:
        self._leases[id(lease)] = lease
        try:
            yield
        finally:
            del self._leases[id(lease)]

    def _keep_alive(self) -> None:
        seconds = self.service.settings.lease_seconds
        while not self._stop.is_set():
            try:
                if held := list(self._leases.values()):
                    leases.renew(self.service, held)
            except exc.SQLAlchemyError as error:
                log.warning("cannot renew the leases for now: %s", type(error).__name__)
            self._announce(seconds)
            self._stop.wait(min(seconds / 5, 2))

    def _announce(self, seconds: float) -> None:
        with suppress(RedisError):
            for queue in self._queues:
                wakeups.announce_worker(self.service.redis, queue, self._name, seconds)


def _keep_our_logging(**_details: object) -> None:
    """Celery sets up no logging of its own once this signal has a receiver."""

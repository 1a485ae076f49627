"""Applies corrections in the API's process while no worker is alive.

What is done can so be downloaded, as corrected, from a service whose workers are stopped.
"""

import logging
import threading
import time

from sqlalchemy import func, select

from purify.db.models.jobs import Step
from purify.workers.errors.faults import DATABASE_FAULTS, describe
from purify.workers.scheduler.sweeper import clear_expired
from purify.workers.scheduler.wakeups import live_workers
from purify.workers.scheduler.worker import Worker
from purify.workers.service import Service

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1


def start(service: Service) -> None:
    worker = Worker(service, queues=())
    worker.start_renewing()
    threading.Thread(target=_keep_watch, args=(worker,), name="stand-in", daemon=True).start()


def rebuild_unattended(worker: Worker) -> None:
    service = worker.service
    if live_workers(service.redis, "purify"):
        return
    due = select(Step.id).where(
        Step.kind == "rebuild", Step.lease.is_(None), Step.due_at <= func.now()
    )
    with service.transaction() as session:
        clear_expired(session)
        step_ids = session.scalars(due.order_by(Step.due_at)).all()
    for step_id in step_ids:
        worker.run_step(step_id)


def _keep_watch(worker: Worker) -> None:
    while True:
        time.sleep(_PAUSE_SECONDS)
        try:
            rebuild_unattended(worker)
        except DATABASE_FAULTS as error:
            log.debug("cannot apply corrections for now: %s", describe(error))
        except Exception:
            log.exception("cannot apply corrections")

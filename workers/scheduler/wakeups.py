"""The messages that tell workers of a step. Any of them may be lost or come twice."""

import logging
import time
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from redis import Redis, RedisError

from purify.db.models.jobs import StepKind

log = logging.getLogger(__name__)

QUEUES = ("purify", "index")
TASK_NAMES: dict[StepKind, str] = {
    "plan": "purify.plan",
    "count": "purify.count",
    "part": "purify.judge_part",
    "merge": "purify.merge",
    "rebuild": "purify.rebuild",
    "index": "purify.index",
    "notify": "purify.notify",
    "teach": "purify.teach",
    "check": "purify.check",
    "manifest": "purify.manifest",
}


@dataclass(frozen=True)
class Wakeup:
    step_id: int
    kind: StepKind
    number: int
    queue: str
    job_id: UUID
    filename: str


def send(celery: Any, wakeups: list[Wakeup]) -> None:
    try:
        for wakeup in wakeups:
            unit = {"part": "part", "index": "step"}.get(wakeup.kind)
            part = f", {unit} {wakeup.number + 1}" if unit else ""
            celery.send_task(
                TASK_NAMES[wakeup.kind],
                args=[wakeup.step_id],
                queue=wakeup.queue,
                ignore_result=True,
                # What Flower shows in place of the bare id.
                argsrepr=f"{wakeup.filename!r}{part}",
                kwargsrepr=f"job {wakeup.job_id}",
            )
    except Exception as error:  # Kombu has no common base for what a broken connection raises.
        log.warning("Redis took no wake-up (%s); the sweeper will send it", type(error).__name__)


def announce_worker(redis: Redis, queue: str, name: str, seconds: float) -> None:
    """Count `name` among the queue's live workers for the next `seconds`."""
    key = f"purify:workers:{queue}"
    redis.zadd(key, {name: time.time() + seconds})
    redis.zremrangebyscore(key, "-inf", time.time())


def live_workers(redis: Redis, queue: str) -> list[str]:
    """Their names, as `QUEUE-PID@HOST`. None are known while Redis is away."""
    try:
        names: Any = redis.zrangebyscore(f"purify:workers:{queue}", time.time(), "+inf")
    except RedisError:
        return []
    return [name.decode() for name in names]

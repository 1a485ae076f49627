"""Prometheus metrics. They are read from Postgres, so every API process tells the same."""

from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from purify.db import totals
from purify.db.models.jobs import UNFINISHED, Job, Step
from purify.db.spending import spent_in_all
from purify.workers.scheduler.wakeups import QUEUES, live_workers
from purify.workers.service import Service


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        live = select(Step.queue).join(Job).where(Job.status != "paused", Step.due_at <= func.now())
        oldest = func.extract("epoch", func.now() - func.min(Step.due_at))
        unfinished = select(Job.status, func.count()).where(Job.finished_at.is_(None))
        with self._service.transaction() as session:

            def by_label(query: Any, labels: tuple[str, ...]) -> dict[str, float]:
                found = {label: float(value) for label, value in session.execute(query)}
                return {label: found.get(label, 0) for label in labels}

            depth = by_label(live.add_columns(func.count()).group_by(Step.queue), QUEUES)
            age = by_label(live.add_columns(oldest).group_by(Step.queue), QUEUES)
            jobs = by_label(unfinished.group_by(Job.status), UNFINISHED)
            total = totals.read(session)
            usage = spent_in_all(session)
        workers = {queue: len(live_workers(self._service.redis, queue)) for queue in QUEUES}
        ended = {
            status: total.get(f"jobs_{status}", 0) for status in ("done", "failed", "cancelled")
        }
        tokens = {"prompt": usage.prompt_tokens, "completion": usage.completion_tokens}

        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        yield _labelled(gauge, "queue_depth", "Steps still to do.", "queue", depth)
        yield _labelled(gauge, "queue_age_seconds", "Age of the oldest step.", "queue", age)
        yield _labelled(gauge, "workers", "Live workers.", "queue", workers)
        yield _labelled(gauge, "jobs", "Unfinished jobs.", "status", jobs)
        yield _labelled(counter, "jobs_ended", "Jobs that ended.", "status", ended)
        yield _labelled(counter, "tokens", "LLM tokens billed.", "kind", tokens)
        yield counter("purify_dollars", "LLM spending, where priced.", usage.dollars or 0)
        yield counter("purify_documents", "Documents cleaned.", total.get("documents", 0))
        yield counter("purify_failures", "Documents that failed.", total.get("failed", 0))


def _labelled(
    family: Any, name: str, meaning: str, label: str, values: Mapping[str, float]
) -> Metric:
    metric = family(f"purify_{name}", meaning, labels=[label])
    for key, value in values.items():
        metric.add_metric([key], value)
    return metric  # type: ignore[no-any-return]

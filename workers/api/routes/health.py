"""Routes for the operator's probes. They need no key, and tell nothing of any owner."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from redis import RedisError

from purify.db.engine import try_writing
from purify.workers.api.callers import TheService
from purify.workers.errors.faults import DATABASE_FAULTS, describe
from purify.workers.errors.refusals import Unavailable
from purify.workers.operations.metrics import Metrics

router = APIRouter(tags=["operating"])

_LEAST_FREE_BYTES = 1 << 20


class Health(BaseModel):
    status: str
    detail: str | None = None


@router.get("/healthz", response_model_exclude_none=True)
def health(service: TheService) -> Health:
    """503 if Postgres is away or its disk is full; `degraded` for Redis, or a full store."""
    try:
        try_writing(service.engine)
    except DATABASE_FAULTS as error:
        raise Unavailable(describe(error)) from None
    if (free := service.free_bytes()) is not None and free < _LEAST_FREE_BYTES:
        # No 503, or a balancer would turn away those who come to delete files.
        return Health(status="degraded", detail="the store's disk is full")
    try:
        service.redis.ping()
    except RedisError:
        return Health(status="degraded")
    return Health(status="ok")


@router.get("/metrics", response_class=Response)
def metrics(service: TheService) -> Response:
    return Response(generate_latest(Metrics(service)), media_type=CONTENT_TYPE_LATEST)

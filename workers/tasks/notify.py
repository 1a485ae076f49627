"""Calls a job's webhook, signed as the Standard Webhooks specification says."""

import base64
import hmac
import logging
import time
from contextlib import suppress

import httpx
import orjson

from purify.workers.job_request import check_webhook_url
from purify.workers.jobs.views import job_views
from purify.workers.scheduler.leases import Lease

log = logging.getLogger(__name__)

_WAITS = (1, 5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600)


def run(lease: Lease) -> str:
    # A job that is being retried calls again when it ends.
    problem = _call(lease) if lease.job.finished_at else None
    tries = lease.step.notes.get("tries", 0)
    if problem and tries < len(_WAITS):
        with lease.put_back(_WAITS[tries], notes={"tries": tries + 1}):
            return f"{problem}; trying again in {_WAITS[tries]} s"
    if problem:
        log.warning("the webhook was given up after %d tries: %s", tries + 1, problem)
    with lease.finish():
        return f"given up: {problem}" if problem else "delivered"


def _call(lease: Lease) -> str | None:
    url, secret = str(lease.request.webhook_url), str(lease.request.webhook_secret)
    check_webhook_url(url, lease.service.settings)
    with lease.service.transaction() as session:
        (view,) = job_views(session, [lease.job])
    body = orjson.dumps({"type": f"job.{view.status}", "data": view.model_dump(mode="json")})
    message_id, now = f"{lease.job.id}-{lease.step.number}", str(int(time.time()))
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": signatures(secret, f"{message_id}.{now}.".encode() + body),
    }
    try:
        # Redirects are not followed, as they could lead off the operator's list.
        with httpx.stream("POST", url, content=body, headers=headers, timeout=10) as response:
            return None if response.is_success else f"HTTP {response.status_code}"
    except httpx.HTTPError as error:
        return type(error).__name__


def signatures(secret: str, signed: bytes) -> str:
    """The header's value. A receiver accepts the call if any one of them is right."""
    digests = (hmac.digest(key, signed, "sha256") for key in _keys(secret))
    return " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests)


def _keys(secret: str) -> list[bytes]:
    if not secret.startswith("whsec_"):
        return [secret.encode()]
    encoded = secret.removeprefix("whsec_")
    with suppress(ValueError):
        return [base64.b64decode(encoded, validate=True)]
    # Not strict base64: the standard's libraries mend it, and other receivers take it as it is.
    with suppress(ValueError):
        return [base64.b64decode(encoded + "=="), secret.encode()]
    return [secret.encode()]

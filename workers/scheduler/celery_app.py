"""Celery's settings. It only carries wake-ups: no chords, no result backend."""

import ssl
from typing import Any

from celery import Celery
from kombu.utils.url import parse_url


def make_app(redis_url: str) -> Any:
    app = Celery("purify", broker=redis_url, set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        event_serializer="json",
        task_default_queue="purify",
        task_ignore_result=True,
        # With these two, a worker reserves no more messages than it has free threads.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        # A message that cannot be sent now is sent by the sweeper.
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "priority_steps": [0],
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
            "max_retries": 0,
        },
    )
    if redis_url.startswith("rediss://"):
        # Unless it is told to, Celery checks no certificate. The URL's own options come first.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED} | parse_url(redis_url).get(
            "ssl", {}
        )
    return app

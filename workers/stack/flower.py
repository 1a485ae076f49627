"""Flower, always behind a password."""

import os
import signal

from flower.app import Flower
from flower.command import apply_env_options, extract_settings, setup_logging
from flower.urls import settings
from tornado.options import options

from purify.pipelines.core.errors import SettingsError
from purify.workers.scheduler.celery_app import make_app


def serve(redis_url: str, *, host: str, port: int, login: str) -> None:
    if not redis_url.startswith(("redis://", "rediss://")):
        raise SettingsError("PURIFY_REDIS_URL must look like redis://:PASSWORD@HOST")
    # Jobs are cancelled through the API. Revoking a task here would only delay it.
    options.read_only = True
    options.purge_offline_workers = 600
    options.max_tasks = 20_000
    options.tasks_columns = "name,state,args,kwargs,result,exception,received,runtime,worker"
    # Kubernetes sets this to tcp://... in every pod if a Service is named flower.
    os.environ.pop("FLOWER_PORT", None)
    apply_env_options()
    options.address, options.port, options.basic_auth = host, port, [login]
    extract_settings()
    setup_logging()

    flower = Flower(capp=make_app(redis_url), options=options, **settings)
    try:
        port = flower.start_http_server()
    except OSError as error:
        raise SettingsError(f"cannot listen on port {port} of {host}: {error.strerror}") from None
    print(f"Flower is at http://{host}:{port}", flush=True)
    # It holds nothing worth saving, and its threads would wait for a Redis that may be gone.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    flower.start()

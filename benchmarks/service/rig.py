"""What the service's benchmarks share: a durable cluster, large corpora, and a memory gauge."""

import contextlib
import gzip
import itertools
import json
import tempfile
import threading
from pathlib import Path

import psutil

from tests.support.servers import running_postgres, running_redis
from tests.support.service import running_cluster, until


@contextlib.contextmanager
def durable_cluster(env=None):
    """Two workers, with fsync on as in production."""
    from purify.workers.scheduler.wakeups import live_workers

    with (
        tempfile.TemporaryDirectory() as folder,
        running_postgres(durable=True) as postgres,
        running_redis() as redis,
        running_cluster(postgres, redis, folder, env, workers=2) as cluster,
    ):
        until(lambda: len(live_workers(cluster.service.redis, "purify")) == 2)
        yield cluster


def news_pages(data):
    with gzip.open(Path(data, "news-dev.jsonl.gz")) as rows:
        return [json.loads(row)["text"] for row in rows]


def write_corpus(path, pages, count):
    with path.open("w") as file:
        for number, text in zip(range(count), itertools.cycle(pages)):
            file.write(json.dumps({"id": number, "text": text}, ensure_ascii=False) + "\n")
    return path


@contextlib.contextmanager
def peak_memory(children):
    """Yields each process's largest resident size in MB, by name, filled in as the block runs."""
    peaks, stop = {}, threading.Event()

    def watch():
        while not stop.wait(0.25):
            for child in children:
                size = psutil.Process(child.pid).memory_info().rss / 1e6
                peaks[child.name] = max(peaks.get(child.name, 0), size)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        thread.join()

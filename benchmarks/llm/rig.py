"""What the LLM benchmarks share: corpora from real pages, the command, and the service."""

import contextlib
import gzip
import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.command import PURIFY
from tests.support.servers import running_postgres, running_redis
from tests.support.service import running_cluster, until


def pages(data, name="web-dev"):
    with gzip.open(Path(data, f"{name}.jsonl.gz"), "rt") as file:
        return [json.loads(row) for row in file]


def write_corpus(path, data, documents, *, size=None, lines=None):
    """Distinct documents of about `size` bytes or of `lines` lines, their junk marked JUNK."""
    rows = itertools.cycle(
        f"JUNK {line[:1000]}\n" if number in junk else f"{line[:1000]}\n"
        for page in pages(data)
        for junk in [set(page["junk"])]
        for number, line in enumerate(page["text"].split("\n"), 1)
        if line.strip()
    )
    with open(path, "w") as file:
        for number in range(documents):
            text = f"Item {number} of {path.stem} is kept, whatever else becomes of its page.\n"
            while text.count("\n") < lines if lines else len(text.encode()) < size:
                text += next(rows)
            print(json.dumps({"id": number, "text": text}, ensure_ascii=False), file=file)
    return path


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="purify-benchmark-") as folder:
        yield Path(folder)


def start_clean(server, home, *arguments, **options):
    """A vocabulary is used only if PURIFY_TOKENIZER is set, and it is never downloaded."""
    env = os.environ | server.env | tokenizer_env() | {"PURIFY_HOME": str(home)}
    return subprocess.Popen([*PURIFY, "clean", "-q", *map(str, arguments)], env=env, **options)


def clean(server, home, *arguments):
    """The command's standard output."""
    process = start_clean(server, home, *arguments, stdout=subprocess.PIPE)
    output, _ = process.communicate()
    assert process.returncode == 0, process.returncode
    return output


def tokenizer_env():
    return {
        "PURIFY_TOKENIZER": os.environ.get("PURIFY_TOKENIZER", "estimate"),
        "PURIFY_VOCABULARY_URL": "http://127.0.0.1:9",
    }


@contextlib.contextmanager
def service(server, workers, **variables):
    """Its client, once every worker is up."""
    from purify.workers.scheduler.wakeups import live_workers

    env = (
        server.env | tokenizer_env() | {f"PURIFY_{k.upper()}": str(v) for k, v in variables.items()}
    )
    with (
        scratch() as folder,
        running_postgres(durable=True) as postgres,
        running_redis() as redis,
        running_cluster(postgres, redis, folder, env, workers) as cluster,
    ):
        until(lambda: len(live_workers(cluster.service.redis, "purify")) == workers)
        time.sleep(2)
        yield cluster


def rate(server):
    """Replies a second, from the first request's arrival to the last reply."""
    done = [request for request in server.requests if request.status == 200]
    return len(done) / (done[-1].at + server.latency - done[0].at)

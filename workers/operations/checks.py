"""One check for each thing that the service depends on, with what to do if it fails."""

import asyncio
import os
import re
import socket
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit
from uuid import uuid4

import httpx
from redis import AuthenticationError
from sqlalchemy import text

from purify.db.engine import try_writing
from purify.db.migrate import mismatch
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import JudgeError
from purify.pipelines.core.home import running_service
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.llm.chat.probe import try_a_tool_call
from purify.pipelines.judges.llm.provider.client import shown_url
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from purify.workers.errors.faults import DATABASE_FAULTS, describe
from purify.workers.scheduler import wakeups
from purify.workers.search.index import vectors
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

_LOW_DISK_BYTES = 10**9
_LONG_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL", "skip"]
    text: str
    advice: str = ""


def postgres(service: Service) -> Finding:
    address = shown_url(service.settings.database_url)
    try:
        version = _ask(service, "SHOW server_version")
    except Exception as error:
        advice = "Check that the server runs (`purify up` runs one), and PURIFY_DATABASE_URL."
        return Finding("FAIL", f"{address}: {cause(error)}", advice)
    if (encoding := _ask(service, "SHOW server_encoding")) != "UTF8":
        advice = "Make the database with: CREATE DATABASE purify ENCODING 'UTF8' TEMPLATE template0"
        return Finding("FAIL", f"{address} is in {encoding}", advice)
    if _ask(service, "SHOW transaction_read_only") == "on":
        return Finding("FAIL", f"{address} is read-only", "Name the primary, and not a replica.")
    try:
        try_writing(service.engine)
    except DATABASE_FAULTS as error:
        advice = "Make room on its disk. Jobs wait for an hour, and can then be retried."
        return Finding("FAIL", f"{address}: {describe(error)}", advice)
    used = _ask(service, "SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL")
    most = int(_ask(service, "SHOW max_connections"))
    summary = f"{version} at {address}, {used} of {most} connections in use"
    if used > 0.8 * most:
        return Finding("warn", summary, "Raise max_connections: a process may take 12.")
    return Finding("ok", summary)


def pgvector(service: Service) -> Finding:
    query = """
        SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'vector'
    """
    with service.engine.connect() as connection:
        versions = connection.execute(text(query)).first()
    if versions is None:
        return Finding("FAIL", "not on the server", "Install pgvector 0.8.4 or later there.")
    return pgvector_finding(*versions, may_create=_ask(service, "SHOW is_superuser") == "on")


def pgvector_finding(library: str, installed: str | None, *, may_create: bool) -> Finding:
    """`library` is the version on the server, which has the bug fixes.

    `installed` is the version of the extension in this database, which has the types.
    """

    def numbers(version: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", version)))

    if numbers(version := installed or library) < [0, 8]:
        advice = "Install 0.8.4 or later, then run: ALTER EXTENSION vector UPDATE"
        return Finding("FAIL", f"{version} is too old", advice)
    if not installed and not may_create:
        advice = "If migrating is refused, have a superuser run: CREATE EXTENSION vector"
        return Finding("warn", f"{library} is not yet in this database", advice)
    if not vectors.can_index(library):
        advice = "It is slower for a large owner. With 0.8.4 or later, `purify migrate` adds one."
        return Finding("warn", f"{library}: search by meaning is exact, with no index", advice)
    return Finding("ok", library)


def schema(service: Service) -> Finding:
    if why := mismatch(service.engine):
        return Finding("FAIL", "not that of this release", f"{why[0].upper()}{why[1:]}.")
    return Finding("ok", "that of this release")


def backlog(service: Service) -> Finding:
    waiting = "FROM steps WHERE NOT held AND lease IS NULL AND due_at <= now()"
    count = _ask(service, "SELECT count(*) FROM steps")
    age = _ask(service, f"SELECT extract(epoch FROM now() - min(due_at)) {waiting}") or 0
    if paused := _ask(
        service, "SELECT count(*) FROM jobs WHERE finished_at IS NULL AND status = 'paused'"
    ):
        advice = "`purify jobs` gives the reasons. They wait until they are resumed."
        return Finding("warn", f"paused jobs: {paused:,}; steps to do: {count:,}", advice)
    if age > _LONG_WAIT_SECONDS:
        summary = f"steps to do: {count:,}; one has waited {age / 60:.0f} minutes"
        return Finding("warn", summary, "Start more workers.")
    return Finding("ok", f"steps to do: {count:,}")


def redis(service: Service) -> Finding:
    address = shown_url(service.settings.redis_url)
    try:
        # A write, since a replica or a full server would still answer a ping.
        service.redis.set("purify:doctor", 1, ex=1)
    except AuthenticationError as error:
        advice = "Put the password into PURIFY_REDIS_URL: redis://:PASSWORD@HOST"
        return Finding("FAIL", f"{address}: {cause(error)}", advice)
    except Exception as error:
        advice = "Check that the server runs (`purify up` runs one), and PURIFY_REDIS_URL."
        return Finding("FAIL", f"{address}: {cause(error)}", advice)
    parts = urlsplit(service.settings.redis_url)
    if not parts.password and "password=" not in parts.query:
        advice = "Whoever reaches it can stop the workers. Set requirepass."
        return Finding("warn", f"{address} has no password", advice)
    return Finding("ok", address)


def storage(service: Service) -> Finding:
    url, key = service.settings.storage_url, f"tmp/doctor-{uuid4().hex}"
    try:
        service.store.put(key, b"purify")
        service.store.get(key)
        service.store.delete(key)
    except Exception as error:
        s3 = "that the bucket exists, and the AWS_* variables"
        advice = f"Check PURIFY_STORAGE_URL, {s3 if url.startswith('s3:') else 'space and modes'}."
        return Finding("FAIL", f"{url}: {cause(error)}", advice)
    if (free := service.free_bytes()) is None:
        return Finding("ok", url)
    summary = f"{url}, {free / 1e9:,.1f} GB free"
    if free < _LOW_DISK_BYTES:
        return Finding("warn", summary, "Make room, or set PURIFY_RETENTION_DAYS.")
    return Finding("ok", summary)


def workers(service: Service) -> Finding:
    counts = {queue: len(wakeups.live_workers(service.redis, queue)) for queue in wakeups.QUEUES}
    summary = ", ".join(f"{count} on the queue {queue}" for queue, count in counts.items())
    if not counts["purify"]:
        return Finding("FAIL", summary, "No job will run: start `purify worker`.")
    if not counts["index"]:
        advice = "No text will be searchable: start `purify worker --queue index`."
        return Finding("warn", summary, advice)
    return Finding("ok", summary)


def own_worker(service: Service) -> Finding:
    host = socket.gethostname()
    for queue in wakeups.QUEUES:
        if any(name.endswith(f"@{host}") for name in wakeups.live_workers(service.redis, queue)):
            return Finding("ok", f"a worker on {host} is alive")
    return Finding("FAIL", f"no worker on {host} is alive", "Restart `purify worker` here.")


def api() -> Finding:
    kept = running_service()
    url = (os.environ.get("PURIFY_URL") or kept.get("url") or "").rstrip("/")
    if not url:
        return Finding("skip", "PURIFY_URL is not set")
    if (status := http_status(f"{url}/healthz")) != 200:
        answer = f"answers {status}" if status else "does not answer"
        return Finding("FAIL", f"{url} {answer}", "Start `purify up` or `purify api`; see its log.")
    # The key in service.json is sent only to the address in service.json.
    key = os.environ.get("PURIFY_API_KEY") or (url == kept.get("url") and kept.get("api_key"))
    if key and http_status(f"{url}/api/jobs", key) == 401:
        return Finding("FAIL", f"{url} refuses the key", "Make one with `purify keys create`.")
    return Finding("ok", url)


def flower(service: Service) -> Finding:
    if not service.settings.flower_url:
        return Finding("skip", "PURIFY_FLOWER_URL is not set")
    url = shown_url(service.settings.flower_url).rstrip("/")
    if http_status(f"{url}/healthcheck") != 200:
        return Finding("warn", f"{url} does not answer", "Jobs run without it: `purify flower`.")
    return Finding("ok", url)


def embeddings(_service: Service) -> Finding:
    from purify.workers.search.embedding.base import Loading, NoVectors
    from purify.workers.search.embedding.embedders import embedder

    settings = SearchSettings.read()
    if not settings.wants_vectors:
        return Finding("skip", "PURIFY_EMBEDDING_MODEL is none, so search goes by name and keyword")
    try:
        embedder(settings, wait=15).embed(["The river froze in January."], urgent=True)
    except Loading as error:
        return Finding("warn", str(error), "The first use downloads it. Ask again in a while.")
    except NoVectors as error:
        advice = "Search goes by keyword alone. Check PURIFY_EMBEDDING_MODEL, and the network."
        return Finding("warn", str(error), advice)
    return Finding("ok", settings.embedding_model)


def judge() -> Finding:
    _judge_a_line(JudgeSettings(judge="local"))
    return Finding("ok", "the built-in model loads")


def llm() -> Finding:
    settings = LlmSettings.from_environment(cache=False, batch=False, timeout=30.0)
    if not settings.model:
        return Finding("skip", "PURIFY_MODEL is not set, so the built-in judge decides")
    _judge_a_line(JudgeSettings(judge="llm", llm=settings))
    judged = f"{settings.model} judged a test document"
    if problem := asyncio.run(try_a_tool_call(settings)):
        what, advice = problem
        return Finding("warn", f"{judged}, but cannot serve the assistant: {what}", advice)
    return Finding("ok", f"{judged} and called a tool")


def _judge_a_line(settings: JudgeSettings) -> None:
    with closing(make_judge(settings)) as judge:
        (verdict,) = judge.judge([Document("The river froze in January.\nLog in\n")])
    if isinstance(verdict, NoVerdict):
        raise JudgeError(verdict.reason)


def http_get(url: str, key: str | None = None) -> httpx.Response:
    # A plain address is on our own network: no proxy can reach it, and no certificates need load.
    secure = not url.startswith("http://")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.get(url, headers=headers, timeout=10, trust_env=secure, verify=secure)


def http_status(url: str, key: str | None = None) -> int | None:
    try:
        return http_get(url, key).status_code
    except (httpx.HTTPError, httpx.InvalidURL):
        return None


def cause(error: Exception) -> str:
    lines = str(getattr(error, "orig", None) or error).strip().splitlines()
    return lines[0].rpartition("failed: ")[2] if lines else type(error).__name__


def _ask(service: Service, query: str) -> Any:
    with service.engine.connect() as connection:
        return connection.scalar(text(query))

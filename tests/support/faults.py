"""A seeded run of jobs under faults, on real processes. The tests run a short one."""

import base64
import contextlib
import gzip
import json
import math
import os
import random
import re
import resource
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.support.command import run_purify
from tests.support.corpora import jsonl, page
from tests.support.fault_users import JUDGES, Users
from tests.support.model_server import ModelServer
from tests.support.servers import fresh_database, running_postgres, running_redis
from tests.support.service import Cluster, until


@dataclass
class Findings:
    faults: Counter = field(default_factory=Counter)
    doubled: int = 0
    """Messages that were delivered a second time."""
    accepted: int = 0
    jobs: int = 0
    lost: list = field(default_factory=list)
    stuck: list = field(default_factory=list)
    different: list = field(default_factory=list)
    interrupted: int = 0
    """Steps that were running when a worker was killed."""
    slowest_resume: float = 0
    audit: str = ""
    """What `purify audit` found wrong."""


def write_corpus(folder, jobs, pick):
    """The files, each with its judge."""
    files = {}
    for number in range(jobs):
        judge = pick.choice(["local", "llm"])
        size = pick.choice([1, 1, 10, 150, 700 if judge == "local" else 300])
        in_a_site = jsonl(size, number).replace(b'{"id"', b'{"url": "https://a.example", "id"')
        name, content = pick.choice(
            [
                ("jsonl", in_a_site),
                ("jsonl.gz", gzip.compress(jsonl(size, number))),
                ("txt", "".join(page(f"{number}-{n}") for n in range(size)).encode()),
            ]
        )
        path = folder / f"{number}.{name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        files[path] = judge
    return files


@contextlib.contextmanager
def small_disk(folder):
    """Yields whether `folder` is now a file system of its own, which takes root on Linux."""
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=600m", "purify-test", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Faults:
    """Each method in KINDS does one harm, and then what an operator's supervisor would do."""

    KINDS = (
        *("kill_worker", "kill_api", "kill_sweeper", "empty_redis", "restart_redis"),
        *("kill_postgres", "freeze_worker", "fill_disk", "cut_upload"),
    )

    def __init__(self, cluster, postgres, redis, pick, own_disk, findings):
        self.cluster, self.postgres, self.redis, self.pick = cluster, postgres, redis, pick
        self.own_disk, self.findings = own_disk, findings
        self.workers = [cluster.start_worker("--queue", "purify") for _ in range(2)]
        self.sweeper = cluster.start("sweeper")
        self.watchers, self.answered = [], time.monotonic()
        cluster.start_api()

    def kill_worker(self):
        worker = self._busy_worker()
        worker.kill()
        leases = {lease for (lease,) in self._leases()}
        self._in_background(self._time_resume, leases, time.monotonic())
        worker.start()

    def kill_api(self):
        self.cluster.api.start()

    def kill_sweeper(self):
        self.sweeper.start()

    def empty_redis(self):
        self.cluster.service.redis.flushall()

    def restart_redis(self):
        self.redis.kill()
        time.sleep(self.pick.uniform(0, 1))
        self.redis.start()

    def kill_postgres(self):
        self.postgres.kill()
        self.postgres.start()

    def freeze_worker(self):
        pid = self._busy_worker().pid
        os.kill(pid, signal.SIGSTOP)
        time.sleep(self.cluster.service.settings.lease_seconds + 2)
        os.kill(pid, signal.SIGCONT)

    def fill_disk(self):
        if self.own_disk:
            ballast = self.cluster.folder / "storage/ballast"
            with ballast.open("wb", buffering=0) as file, contextlib.suppress(OSError):
                while True:
                    file.write(bytes(1 << 20))
            time.sleep(2)
            ballast.unlink()
        elif hasattr(resource, "prlimit"):
            # The nearest thing without root: no file of these processes may grow.
            for most, seconds in ((0, 2), (resource.RLIM_INFINITY, 0)):
                for child in (*self.workers, self.cluster.api):
                    resource.prlimit(
                        child.pid, resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY)
                    )
                time.sleep(seconds)

    def cut_upload(self):
        self.let_the_api_answer()
        head = (
            "POST /api/files/upload HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\n"
            f"Authorization: Bearer {self.cluster.key}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="file"; filename="cut.txt"\r\n\r\n'
        )
        with socket.create_connection(("127.0.0.1", self.cluster.port)) as connection:
            connection.sendall(head.encode() + b"line\n" * 9000)

    def restart_the_dead(self):
        """A process that starts while Postgres is down exits, and is started again."""
        for child in self.cluster.children:
            if not child.running:
                child.start()

    def let_the_api_answer(self, after_seconds=0):
        """On a busy machine it may be killed before each start ends, until its clients give up."""
        if time.monotonic() - self.answered >= after_seconds:
            until(lambda: self.restart_the_dead() or self.cluster.answers())
            time.sleep(after_seconds / 10)  # They come back at their own pace.
            self.answered = time.monotonic()

    def _busy_worker(self):
        deadline = time.monotonic() + 0.5
        while not self._leases() and time.monotonic() < deadline:
            time.sleep(0.02)
        return self.pick.choice(self.workers)

    def _leases(self):
        from sqlalchemy.exc import DBAPIError

        while True:
            with contextlib.suppress(DBAPIError):
                return self.cluster.sql("SELECT lease FROM steps WHERE lease IS NOT NULL")
            time.sleep(0.1)

    def _time_resume(self, leases, killed):
        """Until each step that was running has finished or has a new lease."""
        from sqlalchemy.exc import DBAPIError

        query = "SELECT id FROM steps WHERE lease = ANY(:old) OR id = ANY(:ids) AND lease IS NULL"
        waiting = []
        while time.monotonic() < killed + 300:
            with contextlib.suppress(DBAPIError):
                waiting = [id for (id,) in self.cluster.sql(query, old=list(leases), ids=waiting)]
                if not waiting:
                    break
            time.sleep(0.2)
        self.findings.interrupted += len(leases)
        self.findings.slowest_resume = max(self.findings.slowest_resume, time.monotonic() - killed)

    def _in_background(self, work, *arguments):
        self.watchers.append(threading.Thread(target=work, args=arguments, daemon=True))
        self.watchers[-1].start()


def double_every_message(service, findings, stop):
    """Watches what is pushed to Redis, and sends each wake-up once more."""
    import redis

    while not stop.is_set():
        watcher = redis.Redis.from_url(service.settings.redis_url, socket_timeout=5)
        with contextlib.suppress(Exception), watcher, watcher.monitor() as monitor:
            while not stop.is_set():
                command = monitor.next_command()["command"]
                if command.startswith("LPUSH purify") and "the second time" not in command:
                    body = base64.b64decode(re.search(r'"body": "(.*?)"', command)[1])
                    task = re.search(r'"task": "(.*?)"', command)[1]
                    service.celery.send_task(task, json.loads(body)[0], argsrepr="the second time")
                    findings.doubled += 1
        stop.wait(0.05)


WEIGHTS = {
    **dict(zip(Faults.KINDS, [12, 4, 2, 7, 3, 3, 1.5, 1.5, 4], strict=True)),
    **dict(zip(Users.KINDS, [8, 6, 3], strict=True)),
}


def run_under_faults(folder, *, jobs, faults, seed, lease_seconds, pause):
    """Uploads go on all through the faults, which come `pause` seconds apart on average."""
    from purify.workers.files.housekeeping import tidy

    pick, findings, stop = random.Random(seed), Findings(), threading.Event()
    files = write_corpus(folder / "in", jobs, pick)
    kinds = [*WEIGHTS, *pick.choices(list(WEIGHTS), list(WEIGHTS.values()), k=faults)]
    kinds = pick.sample(kinds[:faults], faults)
    with contextlib.ExitStack() as stack:
        model = stack.enter_context(ModelServer())
        for judge in JUDGES:
            arguments = (folder / "in", "-o", folder / judge, "--judge", judge)
            # Each text is uploaded alone, and so is in no folder that could be its site.
            for part in (("--exclude", "*.txt"), ("--include", "*.txt", "--no-sites")):
                run_purify("clean", *arguments, *part, env=model.env, check=True)
        model.latency = 0.5
        postgres = stack.enter_context(running_postgres())
        redis = stack.enter_context(running_redis())
        own_disk = stack.enter_context(small_disk(folder / "storage"))
        env = model.env | {"PURIFY_LEASE_SECONDS": str(lease_seconds)}
        cluster = stack.enter_context(Cluster(fresh_database(postgres), redis.url(0), folder, env))
        harm = Faults(cluster, postgres, redis, pick, own_disk, findings)
        users = Users(cluster, folder, findings)
        senders, actors = (stack.enter_context(ThreadPoolExecutor(6)) for _ in range(2))
        stack.callback(stop.set)
        senders.submit(double_every_message, cluster.service, findings, stop)
        sending, acting = {}, []

        def act(kind, path, *arguments):
            sending[path].result()
            getattr(users, kind)(path, *arguments)

        for number, kind in enumerate(kinds):
            # Spread over the run, with the first before the first fault.
            for path in list(files)[len(sending) : math.ceil((number + 1) * jobs / faults)]:
                sending[path] = senders.submit(users.upload, path, files[path])
            time.sleep(pick.uniform(0, 2 * pause))
            harm.restart_the_dead()
            harm.let_the_api_answer(after_seconds=30)
            if kind in Users.KINDS:
                # One of the newest, which is the likeliest to be at work.
                path = pick.choice(list(sending)[-10:])
                arguments = [pick.choice(JUDGES)] if kind == "rerun" else []
                acting.append((path, actors.submit(act, kind, path, *arguments)))
            else:
                getattr(harm, kind)()
            findings.faults[kind] += 1

        asked = [*sending.items(), *acting]

        def settled():
            harm.restart_the_dead()
            answered = all(future.done() for _, future in asked)
            return answered and cluster.answers() and not cluster.sql("SELECT 1 FROM steps LIMIT 1")

        try:
            until(settled, 300)
        except AssertionError:
            findings.stuck += map(str, cluster.sql("SELECT * FROM steps") or ["a request"])
        for watcher in harm.watchers:
            watcher.join()
        failed = ((path, future.exception()) for path, future in asked if future.done())
        findings.lost += [f"{path.name}: {error!r}" for path, error in failed if error]
        users.check()
        # With the trash emptied, whatever a fault left in the store shows as an orphan.
        cluster.sql("UPDATE trash SET after = now()")
        tidy(cluster.service)
        audit = run_purify("audit", env=cluster.env)
        findings.audit = audit.stdout.decode() + audit.stderr if audit.returncode else ""
    return findings

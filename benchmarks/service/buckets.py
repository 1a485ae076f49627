"""From bucket to bucket, on a loopback S3, with two workers that share no disk.

    python -m benchmarks.service.buckets DATA [speed|faults] [SHARDS] [MB_A_SHARD]

`speed` compares the service with `purify clean --jobs 2` on the same buckets. `faults` kills
workers and S3 during a run, and then submits the source again, unchanged and changed.
"""

import contextlib
import gzip
import json
import os
import random
import re
import resource
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.service.rig import news_pages
from purify.workers.scheduler.wakeups import live_workers
from tests.clean.corpus import files_in
from tests.support.command import run_purify
from tests.support.s3_server import running_s3
from tests.support.servers import running_postgres, running_redis
from tests.support.service import running_cluster, until


def shard(pages, number, size):
    rows, held = [], 0
    while held < size:
        row = {"id": f"{number}-{len(rows)}", "text": next(pages)}
        rows.append(json.dumps(row, ensure_ascii=False).encode() + b"\n")
        held += len(rows[-1])
    return gzip.compress(b"".join(rows), 1)


class Rig:
    def __init__(self, stack, data, shards, megabytes, env):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.s3 = stack.enter_context(running_s3())
        bucket = self.s3.new_bucket()
        self.url, self.files = bucket.url, bucket.filesystem()
        self.disk = self.s3.folder / bucket.url.removeprefix("s3://")
        self.pages, self.size = cycle(news_pages(data)), megabytes * 1e6
        for number in range(shards):
            self.put(number)
        self.source = f"{self.url}/in/**/*.jsonl.gz"
        self.env = bucket.env | env
        self.env["PURIFY_STORAGE_URL"] = f"{self.url}/store"
        self.env["PURIFY_ALLOWED_SOURCES"] = f"{self.url}/in"
        self.env["PURIFY_ALLOWED_DESTINATIONS"] = f"{self.url}/out"
        postgres = stack.enter_context(running_postgres(durable=True))
        redis = stack.enter_context(running_redis())
        self.cluster = stack.enter_context(
            running_cluster(postgres, redis, self.folder, self.env, 0)
        )
        self.workers = [self.worker(), self.worker()]
        until(lambda: len(live_workers(self.cluster.service.redis, "purify")) == 2)
        self.client = self.cluster.client()

    def put(self, number):
        name = f"{self.url}/in/{number % 10}/{number}.jsonl.gz"
        self.files.pipe_file(name, shard(self.pages, number, self.size))

    def worker(self):
        own = tempfile.mkdtemp(dir=self.folder)
        return self.cluster.start_worker(
            "--queue", "purify", env={"PURIFY_HOME": own, "TMPDIR": own}
        )

    def command(self):
        env = self.env | {"PURIFY_HOME": str(self.folder / "command")}
        flags = ("-o", f"{self.url}/command/", "--jobs", 2, "--sync")
        run_purify("clean", self.source, *flags, env=env, check=True)

    def submit(self, folder="all", **settings):
        return self.client.upload_folder(
            self.source, destination=f"{self.url}/out/{folder}", **settings
        )

    def outputs(self, folder):
        return {name: data for name, data in files_in(self.disk / folder).items() if name[0] != "."}

    def compare(self):
        ours, theirs = self.outputs("out/all"), self.outputs("command")
        wrong = sum(ours.get(name) != theirs.get(name) for name in ours | theirs)
        return f"{len(ours)} outputs, {wrong} unlike the command's"

    def cpu(self):
        """Of the API, the workers, Postgres and Redis."""
        return {
            process.pid: sum(process.cpu_times()[:4])
            for process in psutil.Process().children(recursive=True)
            if process.pid != self.s3.child.pid
        }

    def database(self):
        return self.cluster.sql("SELECT pg_database_size(current_database())")[0][0]


def speed(rig):
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    rig.command()
    theirs = time.monotonic() - started
    their_cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    # A service has been up for a while: its processes have loaded the judge and the S3 client.
    first = rig.client.upload_folder(f"{rig.url}/in/0", destination=f"{rig.url}/out/first")
    rig.client.wait_batch(first.batch_id)
    database, before, started = rig.database(), rig.cpu(), time.monotonic()
    batch = rig.client.wait_batch(rig.submit().batch_id)
    ours, after = time.monotonic() - started, rig.cpu()
    our_cpu = sum(after.values()) - sum(before.values())
    each = ", ".join(
        f"{after[one.pid] - before[one.pid]:.1f}" for one in [*rig.workers, rig.cluster.api]
    )
    shards, size = batch.jobs["done"], sum(map(len, files_in(rig.disk / "in").values()))
    print(f"{shards} shards, {size / 1e6:.0f} MB packed, {batch.counts['documents']:,} documents")
    print(f"command: {theirs:.1f} s, {their_cpu:.1f} CPU s")
    print(f"service: {ours:.1f} s, {our_cpu:.1f} CPU s (workers and API: {each}); {rig.compare()}")
    print(f"speed: {theirs / ours:.0%} by the clock, {their_cpu / our_cpu:.0%} by CPU")
    print(f"store: {sum(map(len, files_in(rig.disk / 'store').values())):,} bytes")
    print(f"Postgres: {(rig.database() - database) / shards / 1000:.1f} kB a shard")


def faults(rig):
    rig.command()
    chance, batch, kills, torn = random.Random(0), rig.submit(), {"workers": 0, "S3": 0}, 0
    whole, step = rig.outputs("command"), 0.05
    while (seen := rig.client.batch(batch.batch_id)).status in ("queued", "running"):
        time.sleep(chance.uniform(0.1, 0.5))
        if seen.progress < step:
            continue
        step = seen.progress + 0.08
        if sum(kills.values()) % 3 == 2:
            rig.s3.child.kill()
            time.sleep(chance.choice([1, 15]))
            rig.s3.child.start()
            kills["S3"] += 1
        else:
            rig.workers.pop(0).kill()
            rig.workers.append(rig.worker())
            kills["workers"] += 1
        done = (job for job in rig.client.batch_jobs(batch.batch_id) if job.status == "done")
        there = rig.outputs("out/all")
        torn += sum(there.get(job.output_path) != whole[job.output_path] for job in done)
    print(f"kills: {kills}; {seen.status}, {seen.changes}; {rig.compare()}; {torn} torn on the way")

    rig.s3.child.command.append("--log-level=DEBUG")
    rig.s3.child.start()
    until(rig.s3.answers)

    def again(what):
        start = rig.s3.child.log.stat().st_size
        batch = rig.client.wait_batch(rig.submit(sync=True).batch_id)
        log = rig.s3.child.log.read_bytes()[start:].decode()
        read = set(re.findall(r"GET OBJECT.*?(in/\S+\.gz)", log, re.DOTALL))
        rig.command()
        print(f"{what}: {len(read)} shards read; {batch.changes}; {rig.compare()}")

    again("submitted again")
    for number in (1, 2, 3):
        rig.put(number)
    rig.files.rm_file(f"{rig.url}/in/4/4.jsonl.gz")
    again("three changed and one removed")


def main(data, case="speed", shards="200", megabytes="4"):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    env = {"PURIFY_LEASE_SECONDS": "10"} if case == "faults" else {}
    with contextlib.ExitStack() as stack:
        {"speed": speed, "faults": faults}[case](
            Rig(stack, data, int(shards), float(megabytes), env)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

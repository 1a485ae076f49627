"""Speeds of HTTP, NPLT and RDT on loopback, and of RDT through a relay with delay and loss.

python -m benchmarks.service.transports [--megabytes 100] [--runs 3]
"""

import argparse
import filecmp
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import purify
from purify.client import addresses, fetching, rdt
from purify.workers.transports.window import SendWindow
from tests.support.servers import running_postgres, running_redis
from tests.support.service import running_cluster
from tests.transports.listeners import rdt_port
from tests.transports.relay import Relay

DOWN = ("http", "nplt", "rdt")
ROUGH = {"loss": 0.1, "repeats": 0.1, "reorders": 0.1}


class FixedWindow(SendWindow):
    """Five packets and 100 ms."""

    size = property(lambda self: 5, lambda self, value: None)
    timeout = property(lambda self: 0.1, lambda self, value: None)


def timed(call, *args, **options):
    started = time.perf_counter()
    result = call(*args, **options)
    return time.perf_counter() - started, result


def download(url, key, file_id, target, transport):
    """The seconds it took. A fallback must not pass for the transport that was asked for."""
    with purify.Client(url, key) as client:
        token = client.token(file_id, "original")
        offer = fetching.Offer(token.token, token.size, token.sha256)
        seconds, used = timed(fetching.fetch, client._connection, offer, target, transport)
    assert used == transport, f"{transport} fell back on {used}"
    return seconds


def noise(folder, size):
    (path := folder / f"{size}.bin").write_bytes(random.Random(size).randbytes(size))
    return path


def side_by_side(cluster, folder, size, runs):
    client, back = cluster.client(), folder / "back"
    for sent in (noise(folder, 0), noise(folder, 1), noise(folder, size)):
        seconds = {}
        for up in ("http", "nplt") * runs:
            took, upload = timed(client.upload_file, sent, transport=up)
            seconds.setdefault(f"upload by {up}", []).append(took)
            for down in DOWN:
                took = download(cluster.url, cluster.key, upload.file_id, back, down)
                assert filecmp.cmp(sent, back, shallow=False)
                seconds.setdefault(f"download by {down}", []).append(took)
        print(f"{sent.stat().st_size:,} bytes: intact on every transport")
    for name, taken in sorted(seconds.items(), reverse=True):
        print(f"  {name:<17} {size / statistics.median(taken) / 1e6:5.0f} MB/s")
    return upload.file_id


def http_beside(cluster, folder, file_id):
    """How long /healthz takes while another process downloads."""
    http = cluster.http()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        other.submit(download, cluster.url, cluster.key, file_id, folder / "back", "http").result()
        for down in (None, *DOWN):
            job = (download, cluster.url, cluster.key, file_id, folder / "back", down)
            running = [other.submit(*job if down else (time.sleep, 0.3)) for _ in range(3)]
            waits = []
            while not running[-1].done():
                waits.append(timed(http.get, "/healthz")[0] * 1000)
            for each in running:
                each.result()
            print(
                f"/healthz beside {down or 'nothing':<7}  median {statistics.median(waits):.1f} ms,"
                f" slowest {max(waits):.0f} ms of {len(waits)}"
            )


def _relay_until_told(pipe, port, options):
    with Relay(port, **options) as relay:
        pipe.send(relay.port)
        pipe.poll(200)


@contextmanager
def relay_process(port, **options):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_relay_until_told, args=(theirs, port, options)
    )
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def through_a_relay(cluster, folder, runs):
    client, sent = cluster.client(), noise(folder, 5_000_000)
    token = client.token(client.upload_file(sent).file_id, "original")

    def seconds(port, **path):
        with relay_process(port, **path) as relayed:
            blocks = []
            took, _ = timed(
                rdt.receive, "127.0.0.1", relayed, token.token, token.size, blocks.append
            )
        assert b"".join(blocks) == sent.read_bytes()
        return took

    port = addresses.find(client._connection, "rdt").port
    for delay in (0.01, 0.02):
        with rdt_port(cluster.service, new_window=FixedWindow) as fixed_port:
            fixed = seconds(fixed_port, delay=delay)
        ours = statistics.median(seconds(port, delay=delay) for _ in range(runs))
        print(
            f"5 MB, {delay * 1000:.0f} ms each way: {ours:.2f} s; with a fixed window of 5,"
            f" {fixed:.1f} s: {fixed / ours:.0f} times as fast"
        )
    rough = statistics.median(seconds(port, delay=0.02, **ROUGH) for _ in range(runs))
    print(f"5 MB, 20 ms each way, 10% each lost, repeated and reordered: intact in {rough:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("PURIFY_", "OPENAI_"))]:
        del os.environ[name]
    with (
        tempfile.TemporaryDirectory() as name,
        running_postgres(durable=True) as postgres,
        running_redis() as redis,
        # Without a worker, so that only the bytes' travel is timed.
        running_cluster(postgres, redis, name, workers=0) as cluster,
    ):
        file_id = side_by_side(cluster, Path(name), options.megabytes * 10**6, options.runs)
        http_beside(cluster, Path(name), file_id)
        through_a_relay(cluster, Path(name), options.runs)


if __name__ == "__main__":
    main()

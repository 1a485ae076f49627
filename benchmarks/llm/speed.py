"""Requests a second, as a share of the ideal: the command, the service and two peers.

The stand-in for the model runs in this process, so its CPU time is shown too.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.llm.rig import clean, rate, scratch, service, write_corpus
from tests.support.model_server import ModelServer


async def models(_request):
    from aiohttp import web

    return web.json_response({"data": [{"id": "stand-in"}]})


@contextmanager
def timed(name, server, in_flight):
    server.requests.clear()
    server.most_in_flight = 0
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    own, ideal = time.process_time(), in_flight / server.latency
    yield
    own = time.process_time() - own
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    count, cpu = len(server.requests), sum(after[:2]) - sum(before[:2])
    print(
        f"{name:18} {count} requests, at most {server.most_in_flight} in flight: "
        f"{rate(server):.0f}/s ({rate(server) / ideal:.1%}) from first to last, "
        f"{count / seconds:.0f}/s ({count / seconds / ideal:.1%}) from start to end"
        + (f", {1000 * cpu / count:.2f} ms of CPU each" if cpu else "")
        + f" (the stand-in {1000 * own / count:.2f}; load {os.getloadavg()[0]:.1f})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--in-flight", type=int, default=256)
    parser.add_argument("--latency", type=float, default=1, help="seconds a request")
    parser.add_argument("--size", type=int, default=6000, help="bytes a document")
    parser.add_argument("--datatrove", metavar="PYTHON", help="a Python that has datatrove")
    parser.add_argument("--skip", default="", help="any of: bare,service")
    flags = parser.parse_args()
    in_flight = flags.in_flight
    routes = {("GET", "/v1/models"): models}
    with scratch() as folder, ModelServer(latency=flags.latency, routes=routes) as server:
        documents = in_flight * int(flags.seconds / flags.latency)
        corpus = write_corpus(folder / "corpus.jsonl", flags.data, documents, size=flags.size)
        output = folder / "out.jsonl"
        # A request a document, so that they come in whole rounds and the ideal can be reached.
        one_each = ["--no-share", "--window-tokens", 8000]
        with timed("purify clean", server, in_flight):
            clean(server, folder, corpus, "-o", output, *one_each, "--concurrency", in_flight)

        # The peers get Purify's own requests ready-made, and need not read the replies.
        ready = folder / "ready.jsonl"
        rows = (json.dumps({"text": "-", "messages": r.messages}) + "\n" for r in server.requests)
        ready.write_text("".join(rows))
        script = Path(__file__).with_name("peers.py")
        for peer, python in [("datatrove", flags.datatrove), ("bare", sys.executable)]:
            if python and peer not in flags.skip:
                with timed(peer, server, in_flight):
                    command = [python, script, peer, server.url, ready, str(in_flight)]
                    subprocess.run(command, check=True, capture_output=True)

        if "service" not in flags.skip:
            with service(
                server, 2, concurrency=in_flight // 2, share="no", window_tokens=8000
            ) as cluster:
                client = cluster.client()
                with timed("service, 2 workers", server, in_flight):
                    upload = client.upload_file(corpus, index=False)
                    client.wait(upload.job_id)
                client.download(upload.file_id, folder / "served.jsonl")
            assert (folder / "served.jsonl").read_bytes() == output.read_bytes()


if __name__ == "__main__":
    main()

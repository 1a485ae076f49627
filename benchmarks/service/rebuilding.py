"""What an HTML job costs to run, store and rebuild, beside another checkout that is installed.

python -m benchmarks.service.rebuilding DATA OTHER_CHECKOUT
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = [
    (name, settings)
    for name in ("web-dev", "exports-dev")
    for settings in ({}, {"markdown": True, "metadata": True})
]


def measure(data):
    """In the checkout that is on the path. Prints a line for each case."""
    from purify.workers.files.housekeeping import tidy
    from tests.support.bench import Bench
    from tests.support.servers import fresh_database, fresh_redis, running_postgres, running_redis

    def seconds(bench):
        start = time.process_time()
        bench.drain()
        return time.process_time() - start

    with (
        tempfile.TemporaryDirectory() as folder,
        running_postgres() as postgres,
        running_redis() as redis,
        Bench(fresh_database(postgres), fresh_redis(redis), folder) as bench,
    ):
        api = bench.api()
        bench.add("warm.html", "<p>The model is loaded.", index=False, markdown=True, metadata=True)
        for name, settings in CASES:
            path = Path(data, f"{name}.html.jsonl.zst")
            sent = bench.upload("a.jsonl.zst", path.read_bytes(), index=False, **settings)
            job, rebuilds = seconds(bench), []
            tidy(bench.service)
            files = Path(folder, "storage", "jobs", str(sent.job_id)).rglob("*")
            size = sum(file.stat().st_size for file in files if file.is_file())
            for line in range(1, 6):
                edit = {"row": 1, "delete": [[line, line]]}
                api.post(f"/api/jobs/{sent.job_id}/corrections", json=edit).raise_for_status()
                rebuilds.append(seconds(bench))
            print(json.dumps({"job": job, "rebuild": min(rebuilds), "stored": size}))


def in_checkout(root, data):
    command = [root / ".venv/bin/python", __file__, data.resolve()]
    env = os.environ | {"PYTHONPATH": str(root)}
    output = subprocess.run(command, cwd=root, env=env, check=True, stdout=subprocess.PIPE).stdout
    return map(json.loads, output.splitlines())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    arguments = parser.parse_args()
    if arguments.other is None:
        return measure(arguments.data)
    roots = Path(__file__).resolve().parents[2], arguments.other.resolve()
    is_worse = False
    for case, own, other in zip(
        CASES, *(in_checkout(root, arguments.data) for root in roots), strict=True
    ):
        figures = (f"{k} {own[k]:.3g} / {other[k]:.3g} = {own[k] / other[k]:.2f}" for k in own)
        print(*case, "; ".join(figures))
        is_worse |= own["rebuild"] > other["rebuild"] or own["stored"] > other["stored"]
    return int(is_worse)


if __name__ == "__main__":
    sys.exit(main())

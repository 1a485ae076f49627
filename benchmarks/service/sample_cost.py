"""The price from a sample, against the bill: python -m benchmarks.service.sample_cost DATA

The corpus is 45 HTML pages and one large JSONL file, whose place and order of rows vary. Its rows
are news pages in five languages, and short stories in Latin letters.
"""

import gzip
import json
import re
import sys
import tempfile
from itertools import islice
from pathlib import Path
from random import Random

from purify.pipelines.teaching.evaluation.gold import read_records
from tests.support.browser import running_browser
from tests.support.command import run_purify
from tests.support.model_server import ModelServer
from tests.support.servers import running_postgres, running_redis
from tests.support.service import running_cluster


def corpora(data, folder):
    pages = [row["html"] for _, row in islice(read_records(f"{data}/web-dev.html.jsonl.zst"), 45)]
    rows = [
        json.dumps({"text": row["text"]}, ensure_ascii=False).encode() + b"\n"
        for name in ("news-train", "clean-train")
        for _, row in read_records(f"{data}/{name}.jsonl.gz")
        if name == "news-train" or len(row["text"].encode()) < 1.1 * len(row["text"])
    ]
    for label, name, order in (
        ("first, short rows first", "00.jsonl", sorted(rows, key=len)),
        ("in the middle, shuffled", "22z.jsonl", Random(0).sample(rows, len(rows))),
        ("last, long rows first", "z.jsonl", sorted(rows, key=len, reverse=True)),
        ("last, gzip, short rows first", "z.jsonl.gz", sorted(rows, key=len)),
    ):
        own = Path(tempfile.mkdtemp(dir=folder))
        for number, html in enumerate(pages):
            (own / f"{number + 1:02}.html").write_text(html)
        content = b"".join(order)
        (own / name).write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
        yield f"{len(content) / 1e6:.0f} MB {label}", own


def main(data):
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as model,
        running_postgres() as postgres,
        running_redis() as redis,
        running_cluster(postgres, redis, folder, model.env | {"PURIFY_PRICE": "1,1"}, 0) as cluster,
        running_browser() as browser,
    ):
        page, bill = browser.new_page(base_url=cluster.url), None
        page.set_default_timeout(300_000)
        page.goto("/signin")
        page.locator("input[type=password]").fill(cluster.key)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "signin" not in url)
        for label, corpus in corpora(data, folder):
            if not bill:
                flags = ("-o", f"{folder}/out", "--no-cache", "--budget", "none")
                run_purify("clean", corpus, *flags, env=cluster.env, check=True)
                bill = (
                    sum(one.prompt_tokens + one.completion_tokens for one in model.requests) / 1e6
                )
                requests = len(model.requests)
            dry = cluster.client().estimate(corpus).cost["dollars"]
            page.goto("/upload")
            page.locator("input[type=file]").first.set_input_files(sorted(corpus.iterdir()))
            page.get_by_role("button", name="Try on a sample").click()
            tried = float(re.search(r"\$([\d.]+)", page.locator("#trial .figures").inner_text())[1])
            print(
                f"{label}: the page {tried / bill - 1:+.0%}, --dry-run {dry / bill - 1:+.0%}",
                flush=True,
            )
        print(f"The bill was ${bill:.2f}, for {requests:,} requests.")


if __name__ == "__main__":
    main(sys.argv[1])

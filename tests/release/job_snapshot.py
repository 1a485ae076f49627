"""Keeps jobs of many shapes as a release stored them, and what it showed and wrote of them.

Run it in that release's checkout, with its Python: PYTHONPATH=. python THIS_FILE VERSION
"""

import gzip
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.formats.samples import archive, crawl, write_records
from tests.support.servers import running_postgres, running_redis, server_programs
from tests.support.service import running_cluster, until

PROSE = "The night ferry returns in May, after a winter in dock, and will sail six days a week"
PAGE = f"""<html lang=en><title>Night ferry</title><meta name=author content="Ann Lee">
<link rel=canonical href=https://example.org/news/ferry>
<nav><ul><li><a href=/>Home</a><li><a href=/news>News</a><li><a href=/login>Log in</a></ul></nav>
<article><h1>The night ferry<br>returns</h1><p>{PROSE}, says <a href=port>the <b>port</b></a>.
<p><span style="display:block">{PROSE} from the old pier.</span><span style="display:block">It
takes 10<sup>2</sup> cars, and each costs *less* than it did in the years before.</span>
<p><img src=ferry.jpg alt="The ferry"><h2>How to book</h2>
<ol><li>{PROSE}, so choose a day.<ul><li>Sundays cost <i>more</i> than other days do.</ul>
<li>Pay at the pier, or on board.<br>Children under six travel free of charge.</ol>
<table><tr><th>Pier<th>Leaves<tr><td rowspan=2>North<td>six<tr><td>ten</table>
<pre class=language-python>book("north")

pay(cash=True)</pre><blockquote><p>{PROSE}, at last. 夜班渡轮下月恢复运行。</blockquote></article>
<footer><p><a href=/terms>Terms of use</a><p>© 2024 The Daily. All rights reserved.</footer>"""
TEXT = f"Home | Log in\n{PROSE}.\n\n{PROSE}, twice.\n© 2024 The Daily. All rights reserved.\n"
ROWS = [{"id": f"p{n}", "html": PAGE.replace("May", m)} for n, m in enumerate(("May", "June"))]
ODD_ROWS = [
    {"id": "null", "text": None, "content": TEXT},
    {"id": "nothing", "html": "<script>write()</script>"},
    {"id": "own", "text": TEXT, "purify": "mine"},
]
TYPE = [("Content-Type", "text/html; charset=koi8-r")]


def cases(version):
    """Each file's name, content and settings."""
    jsonl = write_records("jsonl", ROWS)
    members = {"a.html": PAGE.encode(), "b.txt": TEXT.encode(), "c.jsonl": jsonl}
    russian = PAGE.replace("the old pier", "старый причал в центре города")
    fetched = [("response", page, TYPE) for page in (russian.encode("cp1251", "ignore"), b"<p>Hi")]
    yield "page.html", PAGE.encode(), {}
    yield "failed-row.jsonl.gz", gzip.compress(jsonl + b"{broken\n"), {}
    yield "odd.jsonl", write_records("jsonl", ROWS + ODD_ROWS), {"annotate": True}
    yield "array.json", write_records("json", ODD_ROWS[1:] + ROWS), {"drop_empty": True}
    yield "cells.csv", write_records("csv", ROWS), {}
    yield "short.csv", f'id,text,note\n1,"{TEXT}",x\n2,"Hello" she said\n'.encode(), {}
    yield "columns.parquet", write_records("parquet", ROWS), {}
    yield "crawl.warc", crawl(fetched), {}
    yield "site.zip", archive("zip", members), {}
    yield "long.txt", TEXT.encode() * 2500, {"index": False}
    if version != "0.1.0":
        markdown = {"markdown": True, "metadata": True}
        yield "markdown.html", PAGE.encode(), markdown
        yield "markdown.jsonl", jsonl, markdown
        yield "joined.jsonl", jsonl, {"output_format": "txt", "metadata": True}
        yield "joined.zip", archive("zip", members), {"output_format": "md"}
        yield "table.jsonl", jsonl, {"output_format": "csv", "markdown": True}
        nested = [{"id": row["id"], "doc": {"source": row["html"]}} for row in ROWS]
        settings = {"text_field": "doc.source", "html": True}
        yield "nested.jsonl", write_records("jsonl", nested), settings
    if version not in ("0.1.0", "0.2.0"):
        from tests.support.office import report

        yield "report.pdf", report(), markdown
        yield "cut.txt", TEXT.encode() * 2, {"cut": ["night "]}


def edit_of(result, which):
    """Restores the first or the last deleted line, and deletes a kept one."""
    deleted = [n for a, b, _ in result["deleted"] for n in range(a, b + 1)]
    kept = [n for n in range(1, result["lines_in"] + 1) if n not in deleted]
    edit = {"name": result["name"], "row": result["row"]}
    gone = kept[len(kept) // 3 if which == 0 else -1]
    return edit | {"restore": [[deleted[which]] * 2] if deleted else [], "delete": [[gone] * 2]}


def keep(cluster, cases, kept):
    client, http, jobs = cluster.client(), cluster.http(), {}

    def upload(name, content, settings):
        (cluster.folder / name).write_bytes(content)
        return client.upload_file(cluster.folder / name, judge="local", **settings)

    def correct(job, edit):
        http.post(f"/api/jobs/{job['job_id']}/corrections", json=edit).raise_for_status()

    def download(job):
        return client.download(job["file_id"], cluster.folder / "out").read_bytes().hex()

    for name, content, settings in cases:
        job = jobs[name] = vars(upload(name, content, settings))
        assert client.wait(job["job_id"]).status == "done"
        long = [each for each in client.results(job["job_id"]) if each["lines_out"] > 2]
        correct(job, edit_of(long[0], 0))
        job["later"] = edit_of(long[-1], -1)
        if name != "page.html":  # Release 0.1 made a corrected output when it was asked for.
            download(job)
    until(lambda: not cluster.sql("SELECT 1 FROM steps"))

    # A job that is stopped with its parts cleaned, and one that is cancelled there.
    cluster.sql("""
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.held = NEW.held OR NEW.kind = ''merge''; RETURN NEW; END';
        CREATE TRIGGER hold BEFORE INSERT ON steps FOR EACH ROW EXECUTE FUNCTION hold()
    """)
    stopped = [vars(upload(f"{n}.jsonl", write_records("jsonl", ROWS), {})) for n in "ab"]
    until(lambda: len(cluster.sql("SELECT 1 FROM steps WHERE kind = 'merge'")) == 2)
    http.post(f"/api/jobs/{stopped[1]['job_id']}/cancel").raise_for_status()
    cluster.workers[0].stop()
    cluster.sql("DROP FUNCTION hold CASCADE; UPDATE steps SET held = false")
    dump = [server_programs() / "pg_dump", "--no-owner", "--file", kept / "database.sql"]
    subprocess.run([*dump, cluster.env["PURIFY_DATABASE_URL"]], check=True)
    subprocess.run(["cp", "-R", cluster.folder / "storage", kept], check=True)

    cluster.start_worker()
    for job in jobs.values():
        job["results"], job["output"] = list(client.results(job["job_id"])), download(job)
        correct(job, job["later"])
        job["later_output"] = download(job)
        # Only corrected documents are exported, and labels alone have all the lines.
        for result in (each for each in job["results"] if each["lines_in"]):
            correct(job, {"name": result["name"], "row": result["row"], "delete": [[1, 1]]})
        labels = http.get(f"/api/jobs/{job['job_id']}/labels").content.splitlines()
        job["texts"] = [json.loads(label)["text"] for label in labels]
    return {"key": cluster.key, "done": jobs, "unfinished": stopped[0], "cancelled": stopped[1]}


def make(target, cases):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with (
        tempfile.TemporaryDirectory() as name,
        running_postgres() as postgres,
        running_redis() as redis,
        running_cluster(postgres, redis, name) as cluster,
    ):
        (kept := Path(name, "kept")).mkdir()
        (kept / "facts.json").write_text(json.dumps(keep(cluster, cases, kept)))
        with tarfile.open(target, "x:xz") as file:
            file.add(kept, ".", filter=anonymous)


if __name__ == "__main__":
    make(Path(__file__).with_name(f"{sys.argv[1]}-jobs.tar.xz"), cases(sys.argv[1]))

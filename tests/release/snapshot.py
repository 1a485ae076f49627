"""Keeps what this release stores, for later ones to open: python -m tests.release.snapshot

Run it once for a release that changes a stored format. An earlier snapshot is never replaced.
"""

import json
import subprocess
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.support.command import run_purify
from tests.support.corpora import jsonl, page
from tests.support.model_server import ModelServer
from tests.support.scripted_model import follow_script
from tests.support.servers import running_postgres, running_redis, server_programs
from tests.support.service import running_cluster, until

LESSON = "Weather: rain\n"


def with_lesson(seed):
    """Amid the story, where the built-in judge would keep it."""
    lines = page(seed).splitlines(keepends=True)
    return "".join([*lines[:9], LESSON, *lines[9:]])


def keep_local_files(kept, scratch, model):
    """A verdict cache and a student."""
    (kept / "page.txt").write_text(with_lesson("kept"))
    env = model.env | {"PURIFY_HOME": str(scratch / "home")}
    judged = run_purify("clean", kept / "page.txt", env=env, check=True).stdout
    (kept / "home").mkdir()
    for path in (scratch / "home").glob("*.sqlite*"):
        (kept / "home" / path.name).write_bytes(path.read_bytes())

    rows = [{"id": n, "text": with_lesson(n)} for n in range(1, 40)]
    for row in rows:
        lines = enumerate(row["text"].splitlines(), 1)
        row["junk"] = [n for n, line in lines if 0 < len(line) < 40]
    (scratch / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run_purify("train", "--labels", scratch / "labels.jsonl", "-o", kept / "student", check=True)
    taught = run_purify(
        "clean", kept / "page.txt", "--student", kept / "student", check=True
    ).stdout
    assert LESSON not in taught.decode()
    return {
        "model": model.env,
        "judged": judged.decode(),
        "taught": taught.decode(),
        "lesson": LESSON,
    }


def keep_service(kept, scratch, cluster):
    client, http = cluster.client(), cluster.http()
    files = {
        "rows.jsonl": (jsonl(3) + b"{broken\n", {}),
        "说明.txt": ("夜班渡轮下月恢复运行。\nJUNK 广告\n".encode("gb18030"), {}),
        "sections.txt": (page(1).encode() * 400, {"index": False}),
        "page.html": (b"<nav>Home</nav><p>The night ferry returns.</p>", {"judge": "local"}),
    }
    done = {}
    for name, (content, settings) in files.items():
        (scratch / name).write_bytes(content)
        upload = client.upload_file(scratch / name, **settings)
        assert client.wait(upload.job_id).status == "done"
        if name == "rows.jsonl":
            edit = {"row": 2, "restore": [[6, 6]]}
            http.post(f"/api/jobs/{upload.job_id}/corrections", json=edit).raise_for_status()
        token = client.token(upload.file_id)
        results = list(client.results(upload.job_id))
        done[name] = {**vars(upload), "sha256": token.sha256, "results": results}
    talk = http.post("/api/conversations", json={}).json()["conversation_id"]
    http.post(f"/api/conversations/{talk}/messages", json={"message": "hello"}).raise_for_status()
    until(lambda: not cluster.sql("SELECT 1 FROM steps"))

    cluster.workers[0].stop()
    waiting = client.upload_file(kept / "page.txt", judge="local", student=kept / "student")
    dump = [server_programs() / "pg_dump", "--no-owner", "--file", kept / "database.sql"]
    subprocess.run([*dump, cluster.env["PURIFY_DATABASE_URL"]], check=True)
    (cluster.folder / "storage").rename(kept / "storage")
    return {"key": cluster.key, "done": done, "conversation": talk, "waiting": vars(waiting)}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    target = Path(__file__).with_name(f"{version('purify')}.tar.xz")
    with (
        tempfile.TemporaryDirectory() as name,
        ModelServer(rule=follow_script) as model,
        running_postgres() as postgres,
        running_redis() as redis,
    ):
        scratch = Path(name)
        (kept := scratch / "kept").mkdir()
        facts = keep_local_files(kept, scratch, model)
        with running_cluster(postgres, redis, scratch, model.env) as cluster:
            facts |= keep_service(kept, scratch, cluster)
        (kept / "facts.json").write_text(json.dumps(facts))
        with tarfile.open(target, "x:xz") as archive:
            archive.add(kept, ".", filter=anonymous)


if __name__ == "__main__":
    main()

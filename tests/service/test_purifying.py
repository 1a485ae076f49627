"""From upload to download, with the built-in judge."""

import gzip
import io
import json
import zipfile

import pytest

import purify
from tests.support.command import run_purify
from tests.support.corpora import jsonl, page
from tests.support.service import until


@pytest.fixture
def client(cluster):
    return cluster.client(cluster.new_key())


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("in/a.txt", page(1))
        archive.writestr("long.txt", page(2, 2500))
        archive.writestr("in/b.jsonl", jsonl(3))
    return buffer.getvalue()


FILES = {
    "many parts.jsonl.gz": lambda: gzip.compress(jsonl(1500)),
    "sections.txt": lambda: "\n\n".join(page(n) for n in range(1200)).encode(),
    "说明.txt": lambda: page(3).encode("utf-16"),
    "empty.txt": lambda: b"",
    "archive.zip": zipped,
}


@pytest.mark.parametrize("name", FILES)
def test_the_service_gives_the_bytes_of_the_command(client, tmp_path, name):
    source = tmp_path / name
    source.write_bytes(FILES[name]())
    upload = client.upload_file(source, index=False)
    assert run_purify("clean", source, "-o", tmp_path / "command" / name).returncode == 0

    job = client.wait(upload.job_id)
    assert (job.status, job.progress, job.error) == ("done", 1, None)
    output = client.download(upload.file_id, tmp_path / "out").read_bytes()
    assert output == (tmp_path / "command" / name).read_bytes()
    assert (job.counts["lines_out"] < job.counts["lines_in"]) == (name != "empty.txt")
    original = client.download(upload.file_id, tmp_path / "original", "original")
    assert original.read_bytes() == source.read_bytes()
    assert len(list(client.results(upload.job_id))) == job.counts["documents"] > 0


def test_ranges_in_postgres_the_results_and_the_deletions_file_all_explain_the_output(
    cluster, client, tmp_path
):
    (source := tmp_path / "c.jsonl").write_bytes(jsonl(1100, paragraphs=1))
    upload = client.upload_file(source, index=False)
    client.wait(upload.job_id)
    output = client.download(upload.file_id, tmp_path / "out").read_text().splitlines()
    deletions = client.download(upload.file_id, tmp_path / "d", "deletions").read_text()
    stored = cluster.sql(
        "SELECT deleted FROM results WHERE job_id = :job ORDER BY part, piece, row",
        job=upload.job_id,
    )
    rows = source.read_text().splitlines()
    results = client.results(upload.job_id)
    together = zip(rows, output, stored, results, deletions.splitlines(), strict=True)
    for before, after, (ranges,), result, listed in together:
        gone = {n for first, last, _ in ranges for n in range(first, last + 1)}
        lines = json.loads(before)["text"].splitlines(keepends=True)
        text = "".join(line for n, line in enumerate(lines, 1) if n not in gone)
        assert text == json.loads(after)["text"] == result["text"]
        assert json.loads(listed)["deleted"] == result["deleted"] == ranges
    assert any(ranges for (ranges,) in stored)


def test_a_broken_row_is_listed_whole_on_the_job_and_the_others_are_done(client, tmp_path):
    broken = '{"id": "x", "text": "half\\u0000 \x00'
    odd = json.dumps({"id": "nul\0\ud800", "text": "A lone \ud83d surrogate stays.\n"})
    (source := tmp_path / "c.jsonl").write_bytes(jsonl(2) + f"{broken}\n{odd}\n".encode())
    upload = client.upload_file(source)
    job = client.wait(upload.job_id)
    assert (job.status, job.counts["documents"], job.counts["failed"]) == ("done", 3, 1)
    assert (job.failures[0]["name"], job.failures[0]["row"]) == ("c.jsonl", 3)
    (failure,) = client.failures(upload.job_id)
    assert failure["record"].rstrip("\n") == broken
    assert "JSON" in failure["reason"]
    output = client.download(upload.file_id, tmp_path / "out").read_text().splitlines()
    assert [json.loads(row)["id"] for row in output] == ["d0", "d1", "nul\0\ud800"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("photo.txt", bytes(range(256)) * 40, "binary"),
        ("cut.jsonl.gz", gzip.compress(jsonl(300))[:-3000], "truncated"),
        ("paper.pdf", b"%PDF-1.7\n", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_fails_by_name_and_has_no_output(client, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    upload = client.upload_file(tmp_path / name)
    job = client.wait(upload.job_id)
    assert job.status == "failed"
    assert job.error.startswith(name)
    assert cause in job.error
    with pytest.raises(purify.ServiceError, match=cause) as refusal:
        client.download(upload.file_id, tmp_path / "out")
    assert refusal.value.status == 409
    assert not (tmp_path / "out").exists()


def test_criteria_without_a_model_say_how_to_set_one(client, tmp_path):
    (tmp_path / "a.txt").write_text(page(1))
    with pytest.raises(purify.ServiceError, match="PURIFY_MODEL"):
        client.upload_file(tmp_path / "a.txt", criteria="drop prices")
    assert list(client.jobs()) == []


def test_a_folder_goes_up_as_a_batch_and_comes_back_in_its_shape(cluster, tmp_path):
    corpus, env = tmp_path / "corpus", cluster.env | {"PURIFY_API_KEY": cluster.new_key()}
    (corpus / "中文/deep").mkdir(parents=True)
    (corpus / "a.jsonl").write_bytes(jsonl(5))
    (corpus / "中文/deep/b.txt").write_text(page(1))
    (corpus / "page.html").write_text("<p>A page that says one plain thing.</p>")
    (corpus / "bad.txt").write_bytes(bytes(range(256)) * 40)
    (corpus / ".DS_Store").write_bytes(b"\0")

    sent = run_purify("upload", corpus, "--wait", "--json", env=env)
    assert sent.returncode == 1
    assert "bad.txt" in sent.stderr
    batch = json.loads(sent.stdout)
    assert batch["jobs"] == {"done": 3, "failed": 1}
    assert b"7 documents" in run_purify("jobs", batch["batch_id"], env=env).stdout
    assert len(run_purify("jobs", "--status", "done", env=env).stdout.splitlines()) == 3
    fetched = run_purify("download", batch["batch_id"], "-o", tmp_path / "back", env=env)
    assert fetched.returncode == 1
    assert "bad.txt has no output" in fetched.stderr

    run_purify("clean", corpus, "-o", tmp_path / "command")
    back = {path.relative_to(tmp_path / "back") for path in tmp_path.glob("back/**/*.*")}
    assert set(map(str, back)) == {"a.jsonl", "中文/deep/b.txt", "page.txt"}
    for path in back:
        assert (tmp_path / "back" / path).read_bytes() == (tmp_path / "command" / path).read_bytes()


def test_a_batch_tells_what_it_lacks_until_it_is_filled_up(cluster, tmp_path):
    key, corpus = cluster.new_key(), tmp_path / "corpus"
    client, env = cluster.client(key), cluster.env | {"PURIFY_API_KEY": key}
    corpus.mkdir()
    (corpus / "a.txt").symlink_to(tmp_path / "later.txt")
    (corpus / "itself").symlink_to(corpus)
    (corpus / "page.txt").write_text(page(1))
    (corpus / "page.html").write_text("<p>A page that says one plain thing.</p>")
    with pytest.raises(purify.InputError, match=r"a\.txt: no such file"):
        client.upload_folder(corpus)
    (batch_id,) = {job.batch_id for job in client.jobs()}
    for command in (["jobs", batch_id, "--wait"], ["download", batch_id, "-o", tmp_path / "back"]):
        done = run_purify(*command, env=env)
        assert done.returncode == 1
        assert "1 of the folder's files" in done.stderr
    assert sorted(path.name for path in tmp_path.glob("back/*")) == ["page-2.txt", "page.txt"]

    (tmp_path / "later.txt").write_text(page(2))
    client.upload_folder(corpus, batch_id=batch_id)
    batch = client.wait_batch(batch_id)
    assert (batch.jobs, batch.missing) == ({"done": 3}, 0)

    (file_id,) = (job.file_id for job in client.jobs() if job.path == "a.txt")
    client.wait(client.purify_again(file_id, threshold=0.999999).job_id)
    client.download_batch(batch_id, tmp_path / "back")
    newest = client.download(file_id, tmp_path / "newest").read_text()
    assert (tmp_path / "back/a.txt").read_text() == newest != purify.clean(page(2)).text
    client.delete(file_id)
    assert client.batch(batch_id).missing == 0
    for file_id in {job.file_id for job in client.jobs()}:
        client.delete(file_id)
    with pytest.raises(purify.ServiceError, match="no such batch"):
        client.batch(batch_id)


def test_a_pipe_can_be_uploaded(cluster):
    sent = run_purify("upload", "/dev/stdin", "--json", "--wait", input=jsonl(2), env=cluster.env)
    assert json.loads(sent.stdout)["counts"]["documents"] == 2


def test_search_forgets_an_older_job_when_a_newer_one_is_not_indexed(client, tmp_path):
    (tmp_path / "a.txt").write_text(page(1))
    upload = client.upload_file(tmp_path / "a.txt")
    until(lambda: client.search("harbour council"))
    client.wait(client.purify_again(upload.file_id, index=False).job_id)
    assert client.search("harbour council") == []


def test_a_service_that_is_not_there_is_said_at_once(tmp_path):
    (tmp_path / "a.txt").write_text("x")
    done = run_purify("upload", tmp_path / "a.txt", "--url", "http://127.0.0.1:9")
    assert done.returncode == 2
    assert "purify up" in done.stderr

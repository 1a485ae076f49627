"""The store on S3, with processes that share no disk, and a corpus submitted by its prefix."""

import pytest

import purify
from tests.support.command import run_purify
from tests.support.corpora import jsonl, page


def test_a_service_on_s3(own_cluster, s3_bucket, tmp_path, monkeypatch):
    bucket, files = s3_bucket.url, s3_bucket.filesystem()
    env = {"PURIFY_STORAGE_URL": f"{bucket}/store", "PURIFY_ALLOWED_SOURCES": f"{bucket}/crawl"}
    cluster = own_cluster(s3_bucket.env | env, workers=0)
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        cluster.start_worker(env=dict.fromkeys(("PURIFY_HOME", "TMPDIR"), str(tmp_path / name)))
    client = cluster.client()
    corpus = {"a [1]*.jsonl": jsonl(1500), "中文/b.txt": page(1).encode()}
    for name, content in corpus.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        for prefix in ("crawl", "crawl-private"):
            files.pipe_file(f"{bucket}/{prefix}/{name}", content)
    files.pipe_file(f"{bucket}/crawl/_SUCCESS", b"")
    run_purify("clean", tmp_path / "in", "-o", tmp_path / "command")

    for source in (f"{bucket}/crawl/", tmp_path / "in"):
        batch = client.upload_folder(source, index=False)
        assert client.wait_batch(batch.batch_id).jobs == {"done": 2}
        assert client.download_batch(batch.batch_id, tmp_path / batch.batch_id) == []
        for name in corpus:
            fetched = (tmp_path / batch.batch_id / name).read_bytes()
            assert fetched == (tmp_path / "command" / name).read_bytes()

    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    some = client.batch_jobs(batch.batch_id)[1]
    for some_id, out in ((batch.batch_id, "back"), (some.file_id, "one/")):
        assert (
            run_purify("download", some_id, "-o", f"{bucket}/{out}", env=cluster.env).returncode
            == 0
        )
    for key, name in (*((f"back/{n}", n) for n in corpus), ("one/b_purified.txt", some.path)):
        with files.open(f"{bucket}/{key}") as saved:
            assert saved.read() == (tmp_path / "command" / name).read_bytes()
    assert not list((tmp_path / "here").iterdir())

    for source in ("crawl-private", "store", "crawl/../crawl-private"):
        with pytest.raises(purify.ServiceError) as refusal:
            client.upload_folder(f"{bucket}/{source}")
        assert refusal.value.status in (400, 403)
    with pytest.raises(purify.ServiceError, match="s3://"):
        client.upload_folder(f"file://{tmp_path}/in")

    assert not (cluster.folder / "storage").exists()
    for job in list(client.jobs()):
        client.delete(job.file_id)
    assert list(cluster.service.store.keys()) == []
    assert files.exists(f"{bucket}/crawl/中文/b.txt")

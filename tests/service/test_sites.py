from tests.support.sites import manual_page, wanted


def test_a_batch_of_pages_is_learnt_as_one_site(cluster, tmp_path):
    (tmp_path / "in/manual").mkdir(parents=True)
    for number in range(6):
        (tmp_path / f"in/manual/{number}.html").write_text(manual_page(number), "utf-8")
    client = cluster.client(cluster.new_key())
    batch = client.upload_folder(tmp_path / "in", judge="local", index=False)
    client.wait_batch(batch.batch_id)
    client.download_batch(batch.batch_id, tmp_path / "out")
    texts = [path.read_text() for path in sorted((tmp_path / "out").rglob("*.txt"))]
    assert texts == list(map(wanted, range(6)))
    jobs = [client.job(each.job_id) for each in client.batch_jobs(batch.batch_id)]
    assert [(job.sites, job.counts["pages_in_sites"]) for job in jobs] == [(["manual/"], 1)] * 6

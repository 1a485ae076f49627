import json

import pytest

from tests.support.browser import open_page
from tests.support.service import until


class Account:
    """An owner of its own on the shared service, whose model deletes lines that hold JUNK."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.key = cluster.new_key()
        self.http = cluster.http(self.key)

    def upload(self, name, data, **fields):
        data = data.encode() if isinstance(data, str) else data
        fields = {"index": "false"} | fields
        return self.post("/api/files/upload", files={"file": (name, data)}, data=fields)

    def wait(self, job, status="done"):
        def ended():
            now = self.http.get(f"/api/jobs/{job['job_id']}").json()
            return now["status"] not in ("queued", "running") and now

        job = until(ended)
        assert job["status"] == status, job
        return job

    def clean(self, name, data, **fields):
        return self.wait(self.upload(name, data, **fields))

    def post(self, path, **arguments):
        response = self.http.post(path, **arguments)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def correct(self, job, **edit):
        self.post(f"/api/jobs/{job['job_id']}/corrections", json=edit)

    def token(self, job, variant="purified"):
        wanted = {"variant": variant, "job_id": job["job_id"]}
        return self.post(f"/api/files/{job['file_id']}/token", json=wanted)

    def download(self, job, variant="purified"):
        return self.http.get(self.token(job, variant)["url"]).content

    def rows(self, job, what):
        data = (
            self.download(job, what)
            if what == "deletions"
            else self.http.get(f"/api/jobs/{job['job_id']}/{what}").content
        )
        return [json.loads(row) for row in data.splitlines()]


@pytest.fixture
def account(chat_cluster):
    return Account(chat_cluster)


@pytest.fixture
def page(browser, account):
    with open_page(browser, account.cluster.url, account.key) as opened:
        yield opened
        assert opened.faults == []

"""A service whose steps run in the test's own thread, one by one, with its API in this process."""

import contextlib

import pytest

from tests.support.service import Cluster


class Bench(Cluster):
    def upload(self, name, content, key=None, *, batch_id=None, **request):
        from purify.workers.files.uploads import Incoming
        from purify.workers.job_request import JobRequest

        with Incoming(self.service, self.caller(key), name) as incoming:
            incoming.write(content if isinstance(content, bytes) else content.encode())
            path = name if batch_id else None
            return incoming.accept(JobRequest(**request), batch_id=batch_id, path=path)

    def add(self, name, content, key=None, **request):
        accepted = self.upload(name, content, key, **request)
        self.drain()
        return accepted

    def take(self, where="true"):
        """A lease on the step that is due first, without waiting for it. None if there is none."""
        from purify.workers.scheduler import leases

        first = f"""
            SELECT id FROM steps WHERE NOT held AND lease IS NULL AND {where}
            ORDER BY due_at, id LIMIT 1
        """
        found = self.sql(f"UPDATE steps SET due_at = now() WHERE id = ({first}) RETURNING id")
        return leases.take(self.service, found[0].id) if found else None

    def step(self, where="true"):
        from purify.workers.scheduler.attempts import attempt

        lease = self.take(where)
        return lease and attempt(lease)

    def drain(self, where="true"):
        return list(iter(lambda: self.step(where), None))

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]

    def api(self):
        from fastapi.testclient import TestClient

        from purify.workers.api.app import make_app

        headers = {"Authorization": f"Bearer {self.key}"}
        return self._exits.enter_context(TestClient(make_app(self.service), headers=headers))


@pytest.fixture
def make_bench(database_url, redis_url, tmp_path, monkeypatch):
    """`make_bench(env)`, once in a test."""
    with contextlib.ExitStack() as stack:

        def make(env=None, kind=Bench):
            made = stack.enter_context(kind(database_url, redis_url, tmp_path, env))
            for name, value in made.env.items():
                monkeypatch.setenv(name, value)
            return made

        yield make


@pytest.fixture
def bench(make_bench):
    return make_bench()

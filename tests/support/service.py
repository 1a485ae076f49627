"""The service as real processes, on a fresh database."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from tests.support.command import PURIFY
from tests.support.servers import fresh_database, fresh_redis


def until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


class Cluster:
    """`env` goes to every process. `service` is this process's own entry point to the same data."""

    def __init__(self, database_url, redis_url, folder, env=None):
        from purify.db.migrate import upgrade
        from purify.workers.service import Service
        from purify.workers.settings import ServiceSettings
        from purify.workers.stack.ports import free_port

        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            "PURIFY_DATABASE_URL": database_url,
            "PURIFY_REDIS_URL": redis_url,
            "PURIFY_STORAGE_URL": str(self.folder / "storage"),
            "PURIFY_HOME": str(self.folder / "home"),
            "PURIFY_URL": self.url,
            "PURIFY_TOKENIZER": "estimate",
            "PURIFY_EMBEDDING_MODEL": "none",
        } | (env or {})
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.env.items():
                patch.setenv(name, value)
            self.service = Service(ServiceSettings.from_env())
        upgrade(self.service.engine)
        self.children = []
        self._exits = contextlib.ExitStack()
        self.key = self.env["PURIFY_API_KEY"] = self.new_key("default", "admin")

    def new_key(self, owner=None, *scopes):
        """Without an owner, of a new one, who sees nothing that other tests made."""
        from purify.db.keys import ensure_key, new_secret

        secret = new_secret()
        with self.service.transaction() as session:
            ensure_key(session, secret, owner or new_secret("owner"), scopes or ("read", "write"))
        return secret

    def caller(self, key=None):
        from purify.workers.access import authenticate

        return authenticate(self.service, key or self.key)

    def client(self, key=None):
        import purify

        return self._exits.enter_context(purify.Client(self.url, key or self.key))

    def http(self, key=None):
        """An httpx client. With the key "" it sends none."""
        import httpx

        key = self.key if key is None else key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self._exits.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=120)
        )

    def sql(self, statement, **values):
        from sqlalchemy import text

        with self.service.transaction() as session:
            result = session.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def start(self, *arguments, env=None):
        from purify.workers.stack.child import Child

        name = f"{arguments[0]}-{len(self.children)}"
        child = Child(
            name,
            [*PURIFY, *map(str, arguments)],
            log=self.folder / f"{name}.log",
            pid_file=self.folder / f"{name}.pid",
            env=os.environ | self.env | (env or {}),
        )
        self.children.append(child)
        child.start()
        return child

    def start_api(self, *arguments, env=None):
        ports = ("--port", self.port, "--nplt-port", 0, "--rdt-port", 0)
        self.api = self.start("api", *ports, *arguments, env=env)
        self.api.wait_until(self.answers)
        return self.api

    def start_worker(self, *arguments, env=None):
        """It takes both queues unless `--queue` is given."""
        return self.start("worker", *arguments, env=env)

    def answers(self):
        import httpx

        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        return False

    def logs(self):
        return "".join(child.log.read_text() for child in self.children)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._exits.close()
        for child in self.children:
            child.kill()
        self.service.close()
        print(self.logs()[-5000:] if error[0] else "", end="")


@contextlib.contextmanager
def running_cluster(postgres, redis_server, folder, env=None, workers=1):
    with Cluster(fresh_database(postgres), fresh_redis(redis_server), folder, env) as cluster:
        cluster.workers = [cluster.start_worker() for _ in range(workers)]
        cluster.start_api()
        yield cluster


@pytest.fixture(scope="session")
def cluster(no_outside_settings, postgres, redis_server, tmp_path_factory):
    """An API and a worker with no LLM, shared by all tests. Use a key of your own: `new_key()`."""
    with running_cluster(postgres, redis_server, tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def own_cluster(postgres, redis_server, tmp_path_factory):
    """Starts a service for this test alone: `own_cluster(env, workers=1)`."""
    with contextlib.ExitStack() as stack:

        def start(env=None, workers=1):
            folder = tmp_path_factory.mktemp("cluster")
            return stack.enter_context(
                running_cluster(postgres, redis_server, folder, env, workers)
            )

        yield start

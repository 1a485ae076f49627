"""Redis on loopback. It carries only wake-ups and rate limits, so it saves nothing."""

from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from purify.workers.stack.child import Child
from purify.workers.stack.ports import LOOPBACK
from purify.workers.stack.private import write_private
from purify.workers.stack.server import Server


class Redis(Server):
    name = "redis"

    def __init__(
        self, programs: Path, folder: Path, *, log: Path | None = None, databases: int = 16
    ) -> None:
        super().__init__(programs, folder, log=log)
        self._databases = databases

    def url(self, database: int = 0) -> str:
        return f"redis://:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def answers(self) -> bool:
        try:
            with redis.Redis.from_url(
                self.url(), socket_timeout=2, retry=Retry(NoBackoff(), 0)
            ) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False

    def _prepare(self) -> Child:
        # In a file, because every user can read a command line.
        config = self.folder / "redis.conf"
        lines = [
            f"bind {LOOPBACK}",
            f"port {self.port}",
            f"requirepass {self.password}",
            f"databases {self._databases}",
            'save ""',
            "appendonly no",
        ]
        write_private(config, "\n".join(lines) + "\n")
        return Child(
            self.name,
            # Without --dir, Redis would load any dump.rdb that lies in the caller's folder.
            [self.programs / "redis-server", config, "--dir", self.folder],
            log=self.log,
            pid_file=self._pid_file,
            env={"LC_ALL": "C"},
        )

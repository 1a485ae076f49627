"""A real S3-compatible server on loopback: `rclone serve s3`. PYTEST_DONT_REWRITE"""

import contextlib
import secrets
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.servers import CACHE


@dataclass
class Bucket:
    url: str
    endpoint: str
    key: str
    secret: str

    @property
    def env(self):
        """What points s3fs, in another process or not yet used in this one, at the server."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def filesystem(self):
        import s3fs

        return s3fs.S3FileSystem(
            endpoint_url=self.endpoint, key=self.key, secret=self.secret, use_listings_cache=False
        )


class S3Server:
    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.key = "purify"
        self.secret = secrets.token_hex(16)

    def new_bucket(self):
        name = f"bucket-{secrets.token_hex(4)}"
        bucket = Bucket(f"s3://{name}", f"http://127.0.0.1:{self.port}", self.key, self.secret)
        bucket.filesystem().mkdir(name)
        return bucket

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextlib.contextmanager
def running_s3():
    from purify.workers.stack.child import Child
    from purify.workers.stack.ports import free_port
    from purify.workers.stack.programs import install

    rclone = install(CACHE / "rclone", ["rclone"]) / "rclone"
    with tempfile.TemporaryDirectory(prefix="purify-s3-") as name:
        folder = Path(name)
        server = S3Server(folder / "buckets", free_port())
        server.folder.mkdir()
        command = [rclone, "serve", "s3", server.folder, f"--addr=127.0.0.1:{server.port}"]
        command += [f"--auth-key={server.key},{server.secret}"]
        child = server.child = Child(
            "rclone", command, log=folder / "log", pid_file=folder / "pid", env={"HOME": name}
        )
        child.start()
        try:
            child.wait_until(server.answers)
            yield server
        finally:
            child.kill()


@pytest.fixture(scope="session")
def s3_server():
    with running_s3() as server:
        yield server


@pytest.fixture
def s3_bucket(s3_server, monkeypatch):
    """A new, empty bucket, with this process's environment pointed at it."""
    bucket = s3_server.new_bucket()
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)
    return bucket
